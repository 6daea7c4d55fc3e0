"""What people decide, as against what is learned: settings, thesaurus edits and cluster names."""

import os
import tomllib
from collections.abc import Callable, Hashable, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from trsm_search.errors import DamagedError, OptionError, WriteError
from trsm_search.model.settings import Settings, is_share
from trsm_search.storage import formats, toml_lists
from trsm_search.storage.folder import ConfigFolder, Folder

MAX_EDITS = 500_000
Document: TypeAlias = MutableMapping[str, Any]


@dataclass(frozen=True, eq=False)
class Config:
    settings: dict[str, Any] | None = None  # None until the index has been augmented with this file
    relations: list[tuple[str, str, float]] = field(default_factory=list)
    blocked: list[tuple[str, str]] = field(default_factory=list)
    blocked_words: list[str] = field(default_factory=list)
    clusters: list[dict[str, Any]] = field(default_factory=list)  # each has a name, an id and words

    @classmethod
    def checked(cls, document: Document) -> "Config":
        _only(document, "A section", ("settings", "thesaurus", "clusters"))
        settings, edits = document.get("settings"), document.get("thesaurus", {})
        if not isinstance(settings, dict | None) or not isinstance(edits, dict):
            raise OptionError("[settings] and [thesaurus]", "tables", edits if isinstance(settings, dict) else settings)
        Settings.from_record(settings or {})
        _only(edits, "A key of [thesaurus]", ("relations", "blocked", "blocked_words"))
        relations = _items(edits, "relations", '["word", "word"] with a strength from 0 to 1 or none', _is_relation)
        return cls(
            settings,
            [(entry[0], entry[1], float(entry[2]) if len(entry) > 2 else 1.0) for entry in relations],
            [(entry[0], entry[1]) for entry in _items(edits, "blocked", '["word", "word"]', _is_pair)],
            _items(edits, "blocked_words", "a word", _is_text),
            _items(document, "clusters", "a table with a name", _is_named),
        )


class ConfigFile:
    """Sealed JSON in the index directory: the home of a Config when the user has named no file for it."""

    remedy = "restore it, or run augment to set it aside and lose its edits"

    def __init__(self, folder: Folder, name: str) -> None:
        self.folder, self.name, self.path = folder, name, folder.path(name)
        self._loaded: tuple[Hashable, Config] = None, Config()

    def exists(self) -> bool:
        return self.folder.stamp(self.name) is not None

    @property
    def latest(self) -> Config:
        """The content when it was last loaded or edited in this process."""
        return self._loaded[1]

    def load(self) -> Config:
        """The file's content now. A file that does not exist is empty."""
        loaded, stamp = self._loaded, self.folder.stamp(self.name)
        if stamp != loaded[0]:
            try:
                self._loaded = loaded = stamp, Config.checked(self.document())
            except OptionError as error:
                raise DamagedError(self.path, f"has a bad entry ({str(error).rstrip('.')})", self.remedy) from None
        return loaded[1]

    def document(self) -> Document:
        try:
            return self._parsed(self.folder.read(self.name)[:]) if self.exists() else {}
        except OSError as error:
            raise DamagedError(self.path, f"cannot be read ({error.strerror})", self.remedy) from None

    def edit(self, change: Callable[[Document], None]) -> None:
        """Change the file atomically. The caller holds the index's lock."""
        self.load()
        content = self._changed(change)
        Config.checked(self._parsed(content))
        if not self.exists() or content != self.folder.read(self.name)[:]:
            try:
                self.folder.replace(self.name, content)
            except OSError as error:
                raise WriteError(self.path, error.strerror or error) from error
        self.load()

    def _parsed(self, data: bytes) -> Document:
        return formats.unsealed(data, self.path, self.remedy)

    def _changed(self, change: Callable[[Document], None]) -> bytes:
        document = self.document()
        change(document)
        return formats.sealed(dict(document))


class UserConfigFile(ConfigFile):
    """TOML at a path of the user's choice. Our edits keep their comments and layout."""

    remedy = "correct it"

    def __init__(self, path: str | os.PathLike[str], index: Folder | None = None) -> None:
        real = Path(path).resolve()  # so that replacing the file does not replace a link to it
        super().__init__(ConfigFolder(real.parent, index), real.name)

    def _parsed(self, data: bytes) -> Document:
        try:
            return tomllib.loads(data.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise DamagedError(self.path, f"is not valid TOML in UTF-8 ({error})", self.remedy) from None

    def _changed(self, change: Callable[[Document], None]) -> bytes:
        text = self.folder.read(self.name)[:].decode("utf-8-sig") if self.exists() else ""
        return toml_lists.changed(text, change).encode()


def _only(table: Document, what: str, known: tuple[str, ...]) -> None:
    for name in table.keys() - known:
        raise OptionError(what, "one of " + ", ".join(known), name)


def _items(table: Document, name: str, allowed: str, is_allowed: Callable[[Any], bool]) -> list[Any]:
    items = table.get(name, [])
    if not isinstance(items, list):
        raise OptionError(name, "a list", items)
    if len(items) > MAX_EDITS:
        raise OptionError(f"The length of {name}", f"at most {MAX_EDITS:,}", len(items))
    for item in items:
        if not is_allowed(item):
            raise OptionError(f"Each entry of {name}", allowed, item)
    return items


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_pair(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_is_text, value))


def _is_relation(value: object) -> bool:
    return _is_pair(value) or (
        isinstance(value, list) and len(value) == 3 and _is_pair(value[:2]) and is_share(value[2]) and value[2] > 0
    )


def _is_named(value: object) -> bool:
    return isinstance(value, dict) and _is_text(value.get("name"))
