"""What a process knows about one index, shared by every searcher and thread so that opening one costs nothing."""

import logging
import os
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np
from whoosh.filedb.filestore import FileStorage

from trsm_search.errors import DamagedError, StoredFileError, TrsmError, WriteError
from trsm_search.model.collection import Collection
from trsm_search.model.records import Model, Segment
from trsm_search.reading.cache import ArrayCache
from trsm_search.reading.snapshot import Leaf, Snapshot, claim
from trsm_search.storage.config import ConfigFile, Document, UserConfigFile
from trsm_search.storage.folder import IndexFolder, folder_of
from trsm_search.storage.locating import Location, locate
from trsm_search.storage.store import Store, Stored

if TYPE_CHECKING:
    from trsm_search.model.placing import Fitter
    from trsm_search.reading.view import View

log = logging.getLogger("trsm_search")

KEPT_INDEXES = 64
KEPT_SNAPSHOTS = 3


class Mirror:
    def __init__(self, storage: Any, indexname: str) -> None:
        self.store = Store(folder_of(storage, indexname), indexname)
        self.own_config = ConfigFile(self.store.folder, f"{self.store.stem}.config.json")
        self.postings = ArrayCache()  # by segment, which never changes
        self.memos: dict[Hashable, Any] = {}  # for the layers above, by the analyzers that they hold for
        self._user_configs: dict[str, ConfigFile] = {}
        self.lossless: set[str] = set()  # segments that are known to hold every document that we have stored
        self._located: dict[Hashable, str] = {}
        self._fitters: dict[str, Fitter] = {}
        self._copies: tuple[Model | None, dict[str, Segment]] = None, {}
        self._collection: tuple[list[Segment], Collection] | None = None
        self._snapshots: dict[tuple[Stored | None, tuple[Leaf, ...]], Snapshot] = {}
        self._warned: set[str] = set()
        self._lock, self._warning = threading.Lock(), threading.Lock()
        _alive.add(self)

    def config_file(self, path: str | None, manifest: dict[str, Any] | None) -> ConfigFile:
        """The file at `path`, or else the one that the index was augmented with, or else the index's own."""
        chosen = path or self._named_config(manifest or {})
        if not chosen:
            return self.own_config
        file = self._user_configs.get(chosen)
        file = file or self._user_configs.setdefault(chosen, UserConfigFile(chosen, self.store.folder))
        if not path and not file.exists():
            self._located.clear()
            raise DamagedError(chosen, "is missing", "restore it, or name this index's config file with config=")
        return file

    def borrows_config(self, path: str | None, manifest: dict[str, Any]) -> bool:
        """Whether the config file is that of the index which this one is a copy of."""
        return not path and bool(manifest.get("config")) and self._locate(manifest).is_borrowed

    def config_to_change(self, path: str | None, manifest: dict[str, Any]) -> ConfigFile:
        """The config file. A copy of an index first takes its own copy of the original's. The caller holds our lock."""
        file = self.config_file(path, manifest)
        if not self.borrows_config(path, manifest):
            return file
        file.load()

        def take_over(document: Document) -> None:
            document.clear()
            document.update({"settings": {}}, **file.document())

        self.own_config.edit(take_over)
        self.store.commit(manifest | self.naming(self.own_config), None, dict.fromkeys(manifest["segments"]))
        log.warning("trsm_search: this index is a copy, so it now has its own config and leaves %s alone.", file.path)
        return self.own_config

    def naming(self, config_file: ConfigFile) -> dict[str, str | None]:
        """What the manifest says of a config file."""
        if config_file is self.own_config:
            return {"config": None, "home": None}
        is_on_disk = isinstance(self.store.folder, IndexFolder)
        return {
            "config": config_file.path,
            "home": str(Path(self.store.folder.directory).resolve()) if is_on_disk else None,
        }

    def _named_config(self, manifest: dict[str, Any]) -> str | None:
        key = manifest.get("config"), manifest.get("home")
        if key[0] and key not in self._located:
            self._located[key] = self._locate(manifest).path
        return self._located.get(key)

    def _locate(self, manifest: dict[str, Any]) -> Location:
        if not isinstance(self.store.folder, IndexFolder):
            return Location(manifest["config"], False)
        return locate(manifest["config"], manifest.get("home"), self.store.folder.directory, self.store.manifest_name)

    def snapshot(self, stored: Stored | None, view: "View") -> Snapshot:
        """The snapshot of some segments. Those that are not stored are read, once."""
        key = stored, view.leaves
        snapshot = self._snapshots.get(key)
        if snapshot is None:
            with self._lock:
                snapshot = self._snapshots.get(key) or self._new_snapshot(stored, view)
                # Those of a replaced model would keep its deleted file on the disk.
                kept = [item for item in self._snapshots.items() if item[0][0] in (stored, None)]
                self._snapshots = dict([*kept, (key, snapshot)][-KEPT_SNAPSHOTS:])
        return snapshot

    def fit(self, stored: Stored, view: "View") -> list[Segment]:
        """A record for each segment: the stored one, or else the one that a process just started would make."""
        model, readers, leaves = stored.model, view.readers, view.leaves
        learnable = view.learnable(stored.settings.learn_from)
        copies = self._copies[1] if self._copies[0] is model else {}
        taken = np.zeros(model.rows, bool)
        found: dict[str, Segment] = {}
        for known in (stored.segments, copies):
            for leaf, allowed in zip(leaves, learnable, strict=True):
                segment = known.get(leaf.identity)
                if segment and leaf.identity not in found and claim(model, segment, leaf, allowed, taken):
                    found[leaf.identity] = segment
        fitters = {}
        for reader, leaf, allowed in zip(readers, leaves, learnable, strict=True):
            if leaf.identity not in found:
                fitter = fitters[leaf.identity] = self._fitter(model, reader, leaf)
                found[leaf.identity] = fitter.record(leaf.live(), allowed, taken)
                claim(model, found[leaf.identity], leaf, allowed, taken)
        self._fitters, self._copies = fitters, (None, {})
        return [found[leaf.identity] for leaf in leaves]

    def remember(self, stored: Stored, segments: dict[str, Segment]) -> None:
        """Give the next `fit` the records of segments that are copies of others, by identity."""
        self._copies = stored.model, segments

    def collection(self, stored: Stored, segments: list[Segment]) -> Collection:
        kept = self._collection
        if not kept or kept[1].model is not stored.model or list(map(id, kept[0])) != list(map(id, segments)):
            kept = self._collection = segments, Collection(stored.model, stored.settings, segments)
        return kept[1]

    def warn(self, topic: str | None, message: str = "") -> None:
        """Log a state once, however many requests meet it. None says that all is well."""
        with self._warning:
            is_new = topic not in self._warned
            self._warned = self._warned | {topic} if topic else set()
        if topic and is_new:
            log.warning("trsm_search: %s", message)

    def warn_of(self, error: TrsmError) -> None:
        self.warn(str(error), f"{error.state}: {error}" if isinstance(error, StoredFileError) else str(error))

    @contextmanager
    def locked(self, ix: Any, *, wait: bool = True) -> Iterator[bool]:
        """Hold our own write lock, never Whoosh's. Yields whether it was had."""
        if getattr(ix.storage, "readonly", False):
            raise WriteError(self.store.folder.directory, "the index was opened read-only")
        lock = ix.lock("TRSM")
        try:
            had = lock.acquire(wait)
            while wait and not had:  # on Windows, Whoosh's lock gives up after ten seconds
                had = lock.acquire(wait)
        except OSError as error:
            raise WriteError(self.store.folder.directory, error.strerror or error) from error
        try:
            yield had
        finally:
            if had:
                lock.release()

    def _fitter(self, model: Model, reader: Any, leaf: Leaf) -> "Fitter":
        # These load scipy, which a search of a stored state never needs.
        from trsm_search.model.placing import Fitter
        from trsm_search.reading.segments import read_segment

        kept = self._fitters.get(leaf.identity)
        return kept if kept and kept.model is model else Fitter(model, read_segment(reader, model.fields))

    def _new_snapshot(self, stored: Stored | None, view: "View") -> Snapshot:
        leaves = view.leaves
        if stored is None:
            return Snapshot(leaves, None, [])
        segments = self.fit(stored, view)
        return Snapshot(leaves, self.collection(stored, segments), segments)


_by_directory: dict[tuple[str, str], Mirror] = {}
_alive: "WeakSet[Mirror]" = WeakSet()


def mirror_of(ix: Any) -> Mirror:
    if not isinstance(ix.storage, FileStorage):
        mirrors = vars(ix.storage).setdefault("_trsm_mirrors", {})
        return mirrors.get(ix.indexname) or mirrors.setdefault(ix.indexname, Mirror(ix.storage, ix.indexname))
    key = os.path.abspath(ix.storage.folder), ix.indexname  # noqa: PTH100
    mirror = _by_directory.get(key) or _by_directory.setdefault(key, Mirror(ix.storage, ix.indexname))
    for old in list(_by_directory)[:-KEPT_INDEXES]:
        _by_directory.pop(old, None)
    return mirror


def _unlock_after_fork() -> None:
    """The thread that held a lock does not exist in the child."""
    for mirror in _alive:
        mirror._lock, mirror._warning, mirror.store.loading = (threading.Lock() for _ in range(3))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)
