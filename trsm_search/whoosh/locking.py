"""The lock under which our files are written. It is one of Whoosh's kind, but never Whoosh's own write lock."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from trsm_search.errors import WriteError
from trsm_search.numerics.forking import in_forked_child
from trsm_search.storage.access import grant
from trsm_search.storage.folder import Folder

_in_use: dict[object, Any] = {}  # the lock of each call that holds one or waits for one


@contextmanager
def write_lock(ix: Any, folder: Folder, wait: bool) -> Iterator[bool]:
    """Yields whether the lock was had, which with `wait` it always is."""
    if getattr(ix.storage, "readonly", False):
        raise WriteError(folder.directory, "the index was opened read-only")
    call, process, had = object(), os.getpid(), False
    lock = _in_use[call] = ix.lock("TRSM")
    path = getattr(lock, "filename", None)  # an index in memory has a lock in memory
    try:
        try:
            had = lock.acquire(wait)
            while wait and not had:  # on Windows, Whoosh's lock gives up after ten seconds
                had = lock.acquire(wait)
            # Otherwise a lock file that root made would shut out the index's owner for good.
            if had and path and (access := folder.access("")):
                grant(path, access._replace(mode=access.mode | 0o600))
        except OSError as error:
            raise WriteError(path or folder.directory, error.strerror or error) from error
        yield had
    finally:
        if os.getpid() == process:  # a forked child may also come here, and the lock is not its own
            if had:
                lock.release()
            del _in_use[call]


def _leave_locks_to_parent() -> None:
    """A child that kept a copy of a lock file's descriptor would keep the lock, if its parent were killed."""
    for lock in _in_use.values():
        if getattr(lock, "fd", None) is not None:
            with suppress(OSError):
                os.close(lock.fd)  # releasing it would release the parent's too
            lock.fd = None
        elif not hasattr(lock, "fd") and lock.locked():
            lock.release()
    _in_use.clear()


in_forked_child(_leave_locks_to_parent)
