"""Whoosh's segment files, mapped without being copied.

Whoosh maps a segment and then copies its terms and postings onto the heap, so opening a searcher takes time and memory
in proportion to the index.
"""

import mmap
from contextlib import suppress
from typing import Any

from whoosh.filedb.filestore import FileStorage
from whoosh.filedb.structfile import StructFile


class Window(StructFile):
    """Part of a mapped file, with a position of its own."""

    def __init__(self, mapping: mmap.mmap, start: int, length: int, name: str | None, owner: bool = False) -> None:
        super().__init__(mapping, name=name)
        self._title = name
        self._start, self._stop, self._at, self._owner = start, start + length, start, owner

    def subset(self, offset: int, length: int, name: str | None = None) -> "Window":
        return Window(self.file, self._start + offset, length, name or self._title)

    def get(self, position: int, length: int) -> bytes:
        start = self._start + position
        return self.file[start : start + length]

    def read(self, size: int | None = -1) -> bytes:
        start = self._at
        self._at = self._stop if size is None or not 0 <= size < self._stop - start else start + size
        return self.file[start : self._at]

    def seek(self, position: int, whence: int = 0) -> None:
        self._at = position + (self._start, self._at, self._stop)[whence]

    def tell(self) -> int:
        return self._at - self._start

    def read_pickle(self) -> Any:
        self.file.seek(self._at)
        value = super().read_pickle()
        self._at = self.file.tell()
        return value

    def close(self) -> None:
        self.is_closed = True
        if self._owner:
            self.file.close()


class MappedStorage(FileStorage):
    """A read-only view of an index directory, whose files open as Windows."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder, supports_mmap=False, readonly=True)
        self.maps_all = True

    def open_file(self, name: str, **kwargs: Any) -> StructFile:
        file = super().open_file(name, **kwargs)
        with suppress(OSError, ValueError):  # an empty file cannot be mapped, nor can one on some file systems
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            file.close()
            return Window(mapping, 0, len(mapping), name, owner=True)
        self.maps_all = self.maps_all and not self.file_length(name)
        return file


def mapped(storage: Any) -> Any:
    """The storage to read segments from. A subclass may read its files in its own way, and is left alone."""
    return MappedStorage(storage.folder) if type(storage) is FileStorage and storage.supports_mmap else storage
