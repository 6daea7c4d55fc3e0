"""What a process knows about one index. Every searcher and thread shares it, so that opening one costs little."""

import logging
import os
import threading
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from whoosh.filedb.filestore import FileStorage

from trsm_search.errors import StoredFileError, TrsmError
from trsm_search.model.engine import LiveModel
from trsm_search.model.model import NO_MODEL
from trsm_search.model.settings import Settings
from trsm_search.numerics.cache import Cache, array_cache
from trsm_search.storage.configs import Configs
from trsm_search.storage.store import Store, Stored
from trsm_search.whoosh.storages import folder_of

log = logging.getLogger("trsm_search")

KEPT_INDEXES = 64
KEPT_ANALYZERS = 32


class Shared:
    def __init__(self, storage: Any, indexname: str) -> None:
        self.store = Store(folder_of(storage, indexname), indexname)
        self.configs = Configs(self.store)
        self.postings, self.tokens = array_cache(), Cache[Any](KEPT_ANALYZERS)
        self.no_model = self._live = LiveModel(NO_MODEL, Settings())
        self.relaxed_fields = Cache[list[str]](1)  # by tag, for a model whose manifest does not name them
        self.lossless: set[str] = set()  # Whoosh's segments when they were last known to hold all that we have stored
        self._warned: set[str] = set()
        self._lock = threading.Lock()
        _alive.add(self)

    def live(self, stored: Stored) -> LiveModel:
        """Only the latest is kept, since that of a replaced model would keep its deleted file on the disk."""
        with self._lock:
            if self._live.model is not stored.model:
                self._live = LiveModel(stored.model, stored.settings)
            return self._live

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


_by_directory: dict[tuple[str, str], Shared] = {}
_by_storage: WeakKeyDictionary[Any, dict[str, Shared]] = WeakKeyDictionary()
_alive: WeakSet[Shared] = WeakSet()


def shared_by(storage: Any, indexname: str) -> Shared:
    if not isinstance(storage, FileStorage):
        by_name = _by_storage.setdefault(storage, {})
        return by_name.get(indexname) or by_name.setdefault(indexname, Shared(storage, indexname))
    key = os.path.abspath(storage.folder), indexname  # noqa: PTH100
    shared = _by_directory.get(key) or _by_directory.setdefault(key, Shared(storage, indexname))
    for old in list(_by_directory)[:-KEPT_INDEXES]:
        _by_directory.pop(old, None)
    return shared


def _unlock_after_fork() -> None:
    for shared in _alive:
        shared.unlock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)
