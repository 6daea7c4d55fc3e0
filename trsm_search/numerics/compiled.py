"""How hot loops are compiled and spread over cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
import numpy as np

from trsm_search.numerics import forking  # noqa: F401 (it makes a fork wait for the compiler)
from trsm_search.numerics.compile_cache import CompileCache

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
CACHES: list[CompileCache] = []  # one for each kernel that has been imported


def kernel(function: Function) -> Function:
    """Compile a loop that releases the GIL. It checks no bounds, so callers pass only verified arrays."""
    compiled: Any = numba.njit(function, **_OPTIONS)
    if (
        compiled is function
    ):  # NUMBA_DISABLE_JIT is set. Integers wrap round in silence when compiled, and so must here.
        return cast(Function, np.errstate(all="ignore")(function))
    compiled._cache = CompileCache(function, _OPTIONS)  # noqa: SLF001 (numba has no public way to replace its cache)
    CACHES.append(compiled._cache)  # noqa: SLF001
    return cast(Function, compiled)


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
