"""A config as a file: checked when it is read, and changed all at once."""

import os
import tomllib
from collections.abc import Callable, Hashable, MutableMapping
from pathlib import Path
from typing import Any, TypeAlias

from trsm_search.checks import is_share
from trsm_search.clusters.names import Name
from trsm_search.errors import DamagedError, OptionError, WriteError
from trsm_search.model.settings import Config, Settings
from trsm_search.storage import formats, toml_lists
from trsm_search.storage.folder import ConfigFolder, Folder
from trsm_search.thesaurus.edits import MAX_EDITS, WrittenEdits

Table: TypeAlias = MutableMapping[str, Any]  # of TOML or JSON


class ConfigFile:
    """Sealed JSON in the index directory: the home of a Config when the user has named no file for it."""

    remedy = "restore it, or run augment to set it aside and lose its edits"

    def __init__(self, folder: Folder, name: str) -> None:
        self.folder, self.name, self.path = folder, name, folder.path(name)
        self._loaded: tuple[Hashable, Config] = None, Config()

    def exists(self) -> bool:
        return self.folder.stamp(self.name) is not None

    def latest(self) -> Config:
        """The content when it was last loaded or edited in this process."""
        return self._loaded[1]

    def load(self) -> Config:
        """The file's content now. A file that does not exist is empty."""
        loaded, stamp = self._loaded, self.folder.stamp(self.name)
        if stamp != loaded[0]:
            try:
                self._loaded = loaded = stamp, checked_config(self.table())
            except OptionError as error:
                raise DamagedError(self.path, f"has a bad entry ({str(error).rstrip('.')})", self.remedy) from None
        return loaded[1]

    def table(self) -> Table:
        try:
            return self._parsed(self.folder.read(self.name)[:]) if self.exists() else {}
        except OSError as error:
            raise DamagedError(self.path, f"cannot be read ({error.strerror})", self.remedy) from None

    def edit(self, change: Callable[[Table], None]) -> None:
        """Change the file atomically. The caller holds the index's lock."""
        self.load()
        content = self._changed(change)
        checked_config(self._parsed(content))
        if not self.exists() or content != self.folder.read(self.name)[:]:
            try:
                self.folder.replace(self.name, content)
            except OSError as error:
                raise WriteError(self.path, error.strerror or error) from error
        self.load()

    def _parsed(self, data: bytes) -> Table:
        return formats.unsealed(data, self.path, self.remedy)

    def _changed(self, change: Callable[[Table], None]) -> bytes:
        table = self.table()
        change(table)
        return formats.sealed(dict(table))


class UserConfigFile(ConfigFile):
    """TOML at a path of the user's choice. Our edits keep their comments and layout."""

    remedy = "correct it"

    def __init__(self, path: str | os.PathLike[str], index: Folder | None = None) -> None:
        real = Path(path).resolve()  # so that replacing the file does not replace a link to it
        super().__init__(ConfigFolder(real.parent, index), real.name)

    def _parsed(self, data: bytes) -> Table:
        try:
            return tomllib.loads(data.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise DamagedError(self.path, f"is not valid TOML in UTF-8 ({error})", self.remedy) from None

    def _changed(self, change: Callable[[Table], None]) -> bytes:
        text = self.folder.read(self.name)[:].decode("utf-8-sig") if self.exists() else ""
        return toml_lists.changed(text, change).encode()


def write_edits(table: Table, edits: WrittenEdits) -> None:
    """A relation that has not changed keeps the form in which it was written, with or without its strength."""
    lists = table.setdefault("thesaurus", {})
    before = {_relation(entry): entry for entry in lists.get("relations", ())}
    relations = [before.get(each) or list(each if each[2] < 1 else each[:2]) for each in edits.relations]
    after = {"relations": relations, "blocked": list(map(list, edits.blocked)), "blocked_words": [*edits.blocked_words]}
    lists.update({name: entries for name, entries in after.items() if entries or name in lists})


def replace_names(table: Table, stale: list[Name], new: Name | None) -> None:
    """The list is changed in place, so that the comments on other names stay."""
    entries = table.get("clusters", [])
    for place in reversed(range(len(entries))):
        if dict(entries[place]) in stale:
            del entries[place]
    if new and len(entries):
        entries.append(new)
    elif new:
        table["clusters"] = [new]
    elif not len(entries):
        table.pop("clusters", None)


def checked_config(table: Table) -> Config:
    _only(table, "A section", ("settings", "thesaurus", "clusters"))
    settings, lists = table.get("settings"), table.get("thesaurus", {})
    if not isinstance(settings, dict | None) or not isinstance(lists, dict):
        raise OptionError("[settings] and [thesaurus]", "tables", lists if isinstance(settings, dict) else settings)
    Settings.from_record(settings or {})
    _only(lists, "A key of [thesaurus]", ("relations", "blocked", "blocked_words"))
    relations = _items(lists, "relations", '["word", "word"] with a strength from 0 to 1 or none', _is_relation)
    blocked = [(entry[0], entry[1]) for entry in _items(lists, "blocked", '["word", "word"]', _is_pair)]
    edits = WrittenEdits(list(map(_relation, relations)), blocked, _items(lists, "blocked_words", "a word", _is_text))
    return Config(settings, edits, _items(table, "clusters", "a table with a name", _is_named))


def _relation(entry: list[Any]) -> tuple[str, str, float]:
    return entry[0], entry[1], float(entry[2]) if len(entry) > 2 else 1.0


def _only(table: Table, what: str, known: tuple[str, ...]) -> None:
    for name in table.keys() - known:
        raise OptionError(what, "one of " + ", ".join(known), name)


def _items(table: Table, name: str, allowed: str, is_allowed: Callable[[Any], bool]) -> list[Any]:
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
