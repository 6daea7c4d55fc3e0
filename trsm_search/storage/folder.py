"""Every read and write of our files goes through here, so that a test can make any of them fail."""

import math
import os
import re
import secrets
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

from trsm_search.storage.access import Access, grant, strictest
from trsm_search.storage.mapping import Mapping

Chunks: TypeAlias = Iterable[bytes | memoryview]

# A smaller file is read, not mapped. Windows cannot delete or replace a file while it is mapped, so there all are read.
MAPPED_BYTES = math.inf if os.name == "nt" else 128 << 10


class Folder:
    """A directory on disk."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.directory = os.path.abspath(path)  # noqa: PTH100 (this runs at every request, and Path is slow)

    def path(self, name: str) -> str:
        return f"{self.directory}{os.sep}{name}"

    def names(self) -> list[str]:
        return [path.name for path in Path(self.directory).iterdir()]

    def stamp(self, name: str) -> Hashable:
        """A value that changes whenever the file does; None if there is no such file."""
        try:
            status = os.stat(self.path(name))  # noqa: PTH116
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def read(self, name: str) -> bytes | Mapping:
        with Path(self.path(name)).open("rb") as file:
            if os.fstat(file.fileno()).st_size < MAPPED_BYTES:
                return file.read()
            return Mapping(file.fileno(), self.path(name))

    def access(self, name: str) -> Access | None:
        """Who may read a file that is written under this name. One that its owner has made private stays so."""
        return strictest([self.path(name)])

    def restrict(self, names: Iterable[str]) -> None:
        """Give files that exist the access that a new one would get."""
        if access := self.access(""):
            for name in names:
                with suppress(FileNotFoundError):
                    grant(self.path(name), access)

    def write(self, name: str, chunks: Chunks) -> None:
        """Make a new file, durably."""
        access = self.access(re.sub(r"\.[0-9a-f]{16}\.tmp$", "", name))
        private = partial(os.open, mode=0o600 if access else 0o666)
        with open(self.path(name), "xb", opener=private) as file:
            if access:
                grant(file.fileno(), access)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())

    def sync(self, name: str) -> None:
        """Make a file durable, or with an empty name the directory's list of files."""
        descriptor = os.open(self.path(name), os.O_RDWR if name else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def rename(self, name: str, new_name: str) -> None:
        """Replace a file atomically, and only after the files written before it can be found."""
        with suppress(OSError):  # Windows and some network file systems cannot sync a directory
            self.sync("")
        Path(self.path(name)).replace(self.path(new_name))
        with suppress(OSError):
            self.sync("")

    def remove(self, name: str) -> None:
        """Delete a file if that is possible: one left behind is only clutter, which the next commit clears."""
        with suppress(OSError):
            Path(self.path(name)).unlink()

    def replace(self, name: str, content: bytes | Chunks) -> None:
        """Give a file new content, all at once or not at all."""
        temporary = f"{name}.{secrets.token_hex(8)}.tmp"
        try:
            self.write(temporary, [content] if isinstance(content, bytes) else content)
            self.rename(temporary, name)
        except BaseException:
            self.remove(temporary)
            raise


class IndexFolder(Folder):
    """An index's directory. A file of ours is as private as the most private of Whoosh's and of ours."""

    def __init__(self, path: str | os.PathLike[str], indexname: str) -> None:
        super().__init__(path)
        name = re.escape(indexname)
        ours = rf"trsm\.{name}\.([0-9a-f]{{16}}\.npy|(config\.)?json)"
        self._holds_words = re.compile(rf"_{name}_\d+\.toc|{name}_[0-9a-z]+\.[\w.]+|{ours}").fullmatch

    def access(self, name: str) -> Access | None:
        # Whoosh's table of contents comes first, since that is whose owners we take.
        names = sorted(filter(self._holds_words, self.names()), key=lambda name: not name.endswith(".toc"))
        return strictest(map(self.path, names))


class ConfigFolder(Folder):
    """The directory of a user's config file. A new one holds words too, so it starts as private as the index."""

    def __init__(self, path: str | os.PathLike[str], index: Folder | None) -> None:
        super().__init__(path)
        self._index = index

    def access(self, name: str) -> Access | None:
        return super().access(name) or (self._index.access(name) if self._index else None)
