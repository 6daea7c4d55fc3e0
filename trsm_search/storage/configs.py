"""Which config file an index has: its own, or one that the user named."""

import logging
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from trsm_search.corpus.source import Analyzer
from trsm_search.errors import DamagedError, WriteError
from trsm_search.model.settings import Settings
from trsm_search.storage.config import ConfigFile, Table, UserConfigFile
from trsm_search.storage.folder import IndexFolder
from trsm_search.storage.locating import Location, locate
from trsm_search.storage.store import Manifest, Store

log = logging.getLogger("trsm_search")


class Configs:
    """The config files of one index. Where a method takes `named`, that is the path given with `config=`, if any."""

    def __init__(self, store: Store) -> None:
        self._store, self.own = store, ConfigFile(store.folder, f"{store.stem}.config.json")
        self._files: dict[str, ConfigFile] = {}
        self._located: dict[tuple[str | None, str | None], str] = {}

    def file(self, named: str | None, manifest: Manifest | None = None) -> ConfigFile:
        """The named file, or else the one that the index was augmented with, or else the index's own."""
        if named:
            return self._files.get(named) or self._files.setdefault(named, UserConfigFile(named, self._store.folder))
        if not manifest or not manifest.config:
            return self.own
        key = manifest.config, manifest.home
        path = self._located.get(key) or self._located.setdefault(key, self._locate(manifest).path)
        if not (file := self.file(path)).exists():
            self._located.clear()
            raise DamagedError(path, "is missing", "restore it, or name this index's config file with config=")
        return file

    def is_borrowed(self, named: str | None, manifest: Manifest | None) -> bool:
        """Whether the file is that of the index which this one is a copy of."""
        return bool(not named and manifest and manifest.config and self._locate(manifest).is_borrowed)

    def file_to_change(self, named: str | None, manifest: Manifest | None) -> ConfigFile:
        """A copy of an index first takes the content of the original's file into its own. The caller holds our lock."""
        file = self.file(named, manifest)
        if not manifest or not self.is_borrowed(named, manifest):
            return file
        file.load()

        def take_over(table: Table) -> None:
            table.clear()
            table.update({"settings": {}}, **file.table())

        self.own.edit(take_over)
        self._store.commit(manifest._replace(config=None, home=None))
        log.warning("trsm_search: this index is a copy, so it now has its own config and leaves %s alone.", file.path)
        return self.own

    def naming(self, file: ConfigFile) -> dict[str, Any]:
        """The manifest's fields that name a file."""
        folder, is_users = self._store.folder, file is not self.own
        home = str(Path(folder.directory).resolve()) if is_users and isinstance(folder, IndexFolder) else None
        return {"config": file.path if is_users else None, "home": home}

    def last_settings(self, file: ConfigFile, manifest: Manifest | None) -> dict[str, Any]:
        """The settings that the index last had. A damaged config of its own is set aside, so that it can relearn."""
        own = self.own
        try:
            own.load()
        except DamagedError:
            try:
                own.folder.rename(own.name, f"{own.name}.damaged")
            except OSError as error:
                raise WriteError(own.path, error.strerror or error) from error
            log.warning("%s was damaged and has been set aside as %s.damaged; its edits are lost.", own.path, own.name)
        saved = (file.load().settings, manifest.settings if manifest else None, own.load().settings)
        return dict(next((settings for settings in saved if settings is not None), {}))

    def save_settings(self, file: ConfigFile, settings: Settings) -> None:
        """Only what differs is changed, so that the user's comments stay."""

        def save(table: Table) -> None:
            if not file.exists():  # a new file takes over the edits that were made without one
                table.update(self.own.table())
            table.setdefault("settings", {})
            saved, record = table["settings"], settings.record()
            for name in [name for name in saved if name not in record and saved[name] != getattr(settings, name)]:
                del saved[name]
            saved.update({name: value for name, value in record.items() if saved.get(name) != value})

        file.edit(save)

    def _locate(self, manifest: Manifest) -> Location:
        folder, config = self._store.folder, manifest.config or ""
        if not isinstance(folder, IndexFolder):
            return Location(config, False)
        return locate(config, manifest.home, folder.directory, self._store.manifest_name)


def forget_words(
    file: ConfigFile, analyzers: list[Analyzer], had: Callable[[bytes], bool], has: Callable[[bytes], bool]
) -> None:
    """`blank_gone_words` in a file, which is written only if that changes it."""
    blank_gone_words({"clusters": (names := deepcopy(file.load().names))}, analyzers, had, has)
    if names != file.load().names:
        file.edit(lambda table: blank_gone_words(table, analyzers, had, has))


def blank_gone_words(
    table: Table, analyzers: Sequence[Analyzer], had: Callable[[bytes], bool], has: Callable[[bytes], bool]
) -> None:
    """Among the words kept with clusters' names, blank those that the index had and no longer has.

    Their weights stay, so that the words which are left count for no more than they did.
    """

    def is_gone(word: object) -> bool:
        terms = [str(word).encode(errors="replace"), *(term for each in analyzers for term in each.terms(str(word)))]
        return bool(word) and any(map(had, terms)) and not any(map(has, terms))

    for words in (name["words"] for name in table.get("clusters", ()) if isinstance(name.get("words"), list)):
        for place in [place for place, word in enumerate(words) if is_gone(word)]:
            words[place] = ""
