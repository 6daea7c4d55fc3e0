"""A file mapped into memory, which processes share, and which needs no file descriptor while it lies idle."""

import ctypes
import mmap
import os
import sys
import weakref
import zlib

import numpy as np

# This many mappings keep their file open, and so can check it even after it has been renamed. The rest go by its path.
KEPT_DESCRIPTORS = 64
_MAP_FIXED = 0x10  # on Linux, macOS and the BSDs

_descriptors: set[int] = set()


class Mapping(mmap.mmap):
    """A mapped file that can tell whether it has been altered in place. Not for Windows."""

    def __new__(cls, descriptor: int, path: str) -> "Mapping":
        if sys.version_info >= (3, 13):
            return super().__new__(cls, descriptor, 0, access=mmap.ACCESS_READ, trackfd=False)
        # An older Python keeps a descriptor for each file that it maps. So it maps blank memory, which we replace.
        mapping = super().__new__(cls, -1, os.fstat(descriptor).st_size, access=mmap.ACCESS_READ)
        _replace_with_file(mapping, descriptor)
        return mapping

    def __init__(self, descriptor: int, path: str) -> None:
        self._file: int | str = path
        if len(_descriptors) < KEPT_DESCRIPTORS:
            self._file = os.dup(descriptor)
            _descriptors.add(self._file)
            weakref.finalize(self, _close, self._file)
        self._verified = os.fstat(descriptor)

    def has_checksum(self, checksum: int) -> bool:
        """Whether the file, which had this checksum when we mapped it, still has.

        Its size is looked at first, since reading a mapping past the end of its file would kill the process.
        """
        try:
            status, verified = os.stat(self._file), self._verified  # noqa: PTH116
        except OSError:  # a deleted file stays as it was
            return True
        if status.st_ino != verified.st_ino:  # and so does one that has been replaced
            return True
        if status.st_size != len(self):
            return False
        if status.st_mtime_ns != verified.st_mtime_ns and zlib.crc32(self) == checksum:
            self._verified = status
        return status.st_mtime_ns == self._verified.st_mtime_ns


def _close(descriptor: int) -> None:
    _descriptors.discard(descriptor)
    os.close(descriptor)


def _replace_with_file(mapping: mmap.mmap, descriptor: int) -> None:
    address = np.frombuffer(mapping, np.uint8).ctypes.data
    map_file = ctypes.CDLL(None, use_errno=True).mmap
    map_file.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_ssize_t]
    map_file.restype = ctypes.c_void_p
    if map_file(address, len(mapping), mmap.PROT_READ, mmap.MAP_SHARED | _MAP_FIXED, descriptor, 0) != address:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
