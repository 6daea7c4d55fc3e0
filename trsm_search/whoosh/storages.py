"""A Whoosh storage as the folder that our files are kept in."""

import weakref
from collections.abc import Hashable
from typing import Any

from whoosh.filedb.filestore import FileStorage

from trsm_search.storage.access import Access
from trsm_search.storage.folder import Chunks, Folder, IndexFolder


class StorageFolder(Folder):
    """Any other Whoosh storage, such as RamStorage."""

    def __init__(self, storage: Any) -> None:
        # What a process knows of an index lasts as long as its storage does, so this must not keep that alive.
        self.storage, self.directory = weakref.proxy(storage), type(storage).__name__

    def names(self) -> list[str]:
        return list(self.storage.list())

    def stamp(self, name: str) -> Hashable:
        if not self.storage.file_exists(name):
            return None
        # RamStorage keeps no times, so what can be replaced is compared whole.
        return self.storage.file_length(name) if name.endswith(".npy") else self.read(name)

    def read(self, name: str) -> bytes:
        if not self.storage.file_exists(name):
            raise FileNotFoundError(2, "No such file")
        with self.storage.open_file(name) as file:
            return bytes(file.read())

    def access(self, name: str) -> Access | None:
        return None

    def write(self, name: str, chunks: Chunks) -> None:
        with self.storage.create_file(name) as file:
            for chunk in chunks:
                file.write(chunk)

    def sync(self, name: str) -> None:
        pass

    def rename(self, name: str, new_name: str) -> None:
        self.storage.rename_file(name, new_name)

    def remove(self, name: str) -> None:
        if self.storage.file_exists(name):
            self.storage.delete_file(name)


def folder_of(storage: Any, indexname: str) -> Folder:
    return IndexFolder(storage.folder, indexname) if isinstance(storage, FileStorage) else StorageFolder(storage)
