"""Who may read a file. Ours hold the index's words, so they are never more readable than Whoosh's."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple


class Access(NamedTuple):
    mode: int
    user: int
    group: int


def strictest(paths: Iterable[str]) -> Access | None:
    """What all of some files allow, with the owners of the first. None if none exists, or on Windows."""
    found = []
    for path in paths if os.name == "posix" else ():
        with suppress(OSError):  # a commit may have just removed it
            found.append(os.stat(path))  # noqa: PTH116
    if not found:
        return None
    mode, first = 0o777, found[0]
    for status in found:
        mode &= status.st_mode if status.st_gid == first.st_gid else _group_as_others(status.st_mode)
    return Access(mode, first.st_uid, first.st_gid)


def grant(file: int | str, access: Access) -> None:
    """Give a file an access. If we may not give it that group, the group that it has gets what everyone gets."""
    status = os.stat(file)  # noqa: PTH116
    if (status.st_uid, status.st_gid) != (access.user, access.group):
        with suppress(OSError):  # only root may give a file to another user
            os.chown(file, access.user if os.geteuid() == 0 else -1, access.group)
        status = os.stat(file)  # noqa: PTH116
    mode = access.mode if status.st_gid == access.group else _group_as_others(access.mode)
    if status.st_mode & 0o777 != mode:
        with suppress(PermissionError):  # another user's file, or a file system that has no modes
            os.chmod(file, mode)  # noqa: PTH101


def _group_as_others(mode: int) -> int:
    return mode & ~0o070 | mode & (mode & 0o007) << 3
