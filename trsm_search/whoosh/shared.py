"""What a process knows about one index. Every searcher and thread shares it, so that opening one costs little."""

import logging
import os
import random
import threading
import time
from typing import Any
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

from whoosh.filedb.filestore import FileStorage

from trsm_search.errors import StoredFileError, TrsmError
from trsm_search.model.engine import LiveModel
from trsm_search.model.model import NO_MODEL
from trsm_search.model.settings import Settings
from trsm_search.numerics.cache import Cache, array_cache
from trsm_search.numerics.forking import in_forked_child
from trsm_search.storage.configs import Configs
from trsm_search.storage.store import Store, Stored
from trsm_search.whoosh.storages import folder_of

log = logging.getLogger("trsm_search")

KEPT_ANALYZERS = 32
# The models that a process keeps loaded take about this much of its own memory at most, beside the files that it maps.
KEPT_BYTES = 1 << 30
INDEX_BYTES = 64 << 10  # what even the smallest takes
DERIVED_SHARE = 0.25  # what searches derive from a file, against its size

_TOKENS = Cache[Any](KEPT_ANALYZERS)  # indexes that have the same analyzer share what it has answered


class Shared:
    def __init__(self, storage: Any, indexname: str) -> None:
        self.store = Store(folder_of(storage, indexname), indexname)
        self.configs = Configs(self.store)
        self.postings, self.tokens = array_cache(), _TOKENS
        self.no_model = self._live = LiveModel(NO_MODEL, Settings())
        self.relaxed_fields = Cache[list[str]](1)  # by tag, for a model whose manifest does not name them
        self.lossless: set[str] = set()  # Whoosh's segments when they were last known to hold all that we have stored
        self.last_used = 0.0
        self.retry_at = 0.0  # by the monotonic clock: when relearning that failed in a thread may be tried again
        self._warned: set[str] = set()
        self._lock = threading.Lock()
        _alive.add(self)

    def live(self, stored: Stored) -> LiveModel:
        """Only the latest is kept, since that of a replaced model would keep its deleted file on the disk."""
        if _by_directory.get((self.store.folder.directory, self.store.indexname)) is self:
            _keep(self, stored)
        with self._lock:
            if self._live.model is not stored.model:
                self._live = LiveModel(stored.model, stored.settings)
            return self._live

    def unload(self) -> None:
        """Free the model's memory, even if the application keeps the index. Its next search loads it again."""
        self.store.unload()
        self.postings.clear()
        with self._lock:
            self.no_model = self._live = LiveModel(NO_MODEL, Settings())

    def warn(self, state: str | None, message: str = "") -> None:
        """Log a state once, however many requests meet it. None says that all is well."""
        with self._lock:
            is_new = state not in self._warned
            self._warned = self._warned | {state} if state else set()
        if state and is_new:
            log.warning("trsm_search: %s", message)

    def warn_of(self, error: TrsmError) -> None:
        self.warn(str(error), f"{error.state}: {error}" if isinstance(error, StoredFileError) else str(error))

    def unlock(self) -> None:
        """After a fork, the thread that held a lock does not exist in the child."""
        self._lock, self._live.lock, self.no_model.lock, self.store.loading = (threading.Lock() for _ in range(4))


_by_directory: WeakValueDictionary[tuple[str, str], Shared] = WeakValueDictionary()
_by_storage: WeakKeyDictionary[Any, dict[str, Shared]] = WeakKeyDictionary()
_alive: WeakSet[Shared] = WeakSet()
_kept: dict[Shared, int] = {}  # the directories that stay loaded between requests, and the bytes that each takes
_chance = random.Random(0)  # not the application's generator, whose sequence we must not disturb


def shared_by(storage: Any, indexname: str) -> Shared:
    if not isinstance(storage, FileStorage):
        by_name = _by_storage.setdefault(storage, {})
        return by_name.get(indexname) or by_name.setdefault(indexname, Shared(storage, indexname))
    key = os.path.abspath(storage.folder), indexname  # noqa: PTH100
    shared = _by_directory.get(key) or _by_directory.setdefault(key, Shared(storage, indexname))
    if shared not in _kept:
        try:
            _keep(shared, shared.store.load())
        except StoredFileError:
            _keep(shared, None)
    return shared


def _keep(shared: Shared, stored: Stored | None) -> None:
    """Note that an index is in use, and unload others if there is no room for it.

    Of two that are drawn by chance, the one used longer ago goes. If the oldest of all went, requests that go round one
    index too many would each have to load theirs.
    """
    size, shared.last_used = INDEX_BYTES, time.monotonic()
    if stored:
        files = sum(entry["bytes"] for entry in stored.manifest.bundles)
        size += int(files * (1 + DERIVED_SHARE)) - sum(len(mapping) for _, mapping, _ in stored.mapped)
    if _kept.get(shared) != size:
        _kept[shared] = size
        while sum(list(_kept.values())) > KEPT_BYTES and (others := [one for one in list(_kept) if one is not shared]):
            leaving = min(_chance.choices(others, k=2), key=lambda one: one.last_used)
            _kept.pop(leaving, None)
            leaving.unload()


def _unlock_all() -> None:
    for shared in _alive:
        shared.unlock()


in_forked_child(_unlock_all)
