"""A forked child has only the thread that forked, so a lock that another thread held would never be released.

A fork therefore waits until no other thread is compiling a kernel or importing a module for us.
"""

import os
import sys
import threading
import time
import traceback
from collections.abc import Callable

from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock

LONGEST_IMPORT = 10.0  # seconds; the import might itself be waiting for the thread that forks

# numba takes them in this order. LLVM's is also taken alone, when its objects are collected.
_LOCKS = (global_compiler_lock, ffi.lib._lock)  # noqa: SLF001


def in_forked_child(reset: Callable[[], None]) -> None:
    """Have a function called in every child, on the systems that fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)


def _is_importing() -> bool:
    """Whether another thread is in an import that this package began, as it does for scipy at first use."""
    for thread, frame in sys._current_frames().items():  # noqa: SLF001
        packages = {str(each.f_globals.get("__name__")).partition(".")[0] for each, _ in traceback.walk_stack(frame)}
        if thread != threading.get_ident() and "trsm_search" in packages and "importlib" in packages:
            return True
    return False


def _hold() -> None:
    deadline = time.monotonic() + LONGEST_IMPORT
    while True:
        for lock in _LOCKS:
            lock.__enter__()
        if not _is_importing() or time.monotonic() > deadline:
            return
        _release()  # the import may need the compiler
        time.sleep(0.01)


def _release() -> None:
    for lock in reversed(_LOCKS):
        lock.__exit__(None, None, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_release)
