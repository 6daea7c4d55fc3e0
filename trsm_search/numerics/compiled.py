"""How hot loops are compiled and spread over cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


def kernel(function: Function) -> Function:
    """Compile a loop that releases the GIL. It checks no bounds, so callers pass only verified arrays."""
    try:
        compiled = numba.njit(function, nogil=True, cache=True, error_model="numpy")
    except RuntimeError:  # a read-only installation and no home directory: nowhere to cache
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))
    if cache := getattr(compiled, "_cache", None):
        cache.save_overload = partial(_save_if_possible, cache.save_overload)
    return cast(Function, compiled)


def _save_if_possible(save: Callable[..., None], *arguments: Any) -> None:
    """On a full disk, numba would fail the search that had the code compiled."""
    with suppress(OSError):
        save(*arguments)


def core_count() -> int:
    """The threads to build with: TRSM_THREADS, or else every core that this process may use."""
    if threads := os.environ.get("TRSM_THREADS"):
        return max(1, int(threads))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def over_blocks(work: Callable[[int, int], Result], count: int, block: int) -> list[Result]:
    """Call work(start, stop) for each block of range(count), on all cores, and return the results in order.

    The blocks do not depend on the number of threads, so neither do the results. There is always one block or more.
    """
    starts = range(0, max(count, 1), block)
    if len(starts) == 1:
        return [work(0, count)]
    with ThreadPoolExecutor(core_count()) as pool:
        return list(pool.map(lambda start: work(start, min(start + block, count)), starts))
