"""Following Whoosh's commits: when to store new segments, when to erase, and when to learn.

A model is relearned whenever it has drifted, by `update` or after a commit. One small commit never waits long for that:
it leaves the work to a thread.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from trsm_search.errors import NotAugmentedError, TrsmError
from trsm_search.progress import Progress, silent
from trsm_search.whoosh.health import DRIFT_LIMIT, drift, may_relearn
from trsm_search.whoosh.internals import IndexBase, despite_commits
from trsm_search.whoosh.locking import write_lock
from trsm_search.whoosh.reader import open_reader
from trsm_search.whoosh.segments import segment_id_of
from trsm_search.whoosh.shared import Shared
from trsm_search.whoosh.storing import Start, store_model, store_segments
from trsm_search.whoosh.view import View

# Our writers leave this much to the searchers, which catch up on it faster than it could be stored.
DEFERRED_DOCUMENTS, DEFERRED_SEGMENTS = 50, 20
# A search reads at most this many documents that have not been stored. Past it, terms are read through Whoosh.
CATCH_UP_DOCUMENTS = 20_000
# A commit waits for learning if the index is this small, since that takes a second or so.
SMALL_INDEX = 1000
# So does a batch of DEFERRED_DOCUMENTS or more, unless the index is over this many times as large.
LARGEST_BATCH_RATIO = 200
RETRY_SECONDS = 600  # after learning has failed in a thread, as on a full disk


class _Due(NamedTuple):
    changes: dict[str, Any]  # of the settings
    provisional: bool


class Follower:
    """Keeps our files in step with one index.

    `config` is the path that was given with `config=`. With `unasked` settings, a model is always learned unasked.
    """

    def __init__(
        self, ix: IndexBase, shared: Shared, config: str | None, strict: bool, unasked: dict[str, Any] | None = None
    ) -> None:
        self.ix, self.shared, self.config, self.strict, self.unasked = ix, shared, config, strict, unasked

    def reader(self) -> Any:
        """A reader of the latest commit."""

        def latest() -> Any:
            toc = self.ix.contents()
            return self.reader_of(toc.schema, toc.segments, toc.generation)

        return despite_commits(latest, pause=0.05)

    def reader_of(self, schema: Any, segments: list[Any], generation: int) -> Any:
        view = View(self.shared, schema, self.config, CATCH_UP_DOCUMENTS)
        return open_reader(view, self.ix.storage, segments, generation)

    @contextmanager
    def viewing(self) -> Iterator[View]:
        """The latest documents. This raises if there is no usable model."""
        with self.reader() as reader:
            if reader.view.problem:
                raise reader.view.problem
            yield reader.view

    def locked(self, *, wait: bool = True) -> AbstractContextManager[bool]:
        """Hold our own write lock, never Whoosh's. Yields whether it was had."""
        return write_lock(self.ix, self.shared.store.folder, wait)

    def learn(
        self,
        changes: dict[str, Any],
        graph: Any,
        progress: Progress,
        *,
        provisional: bool = False,
        start: Start = "last",
    ) -> None:
        """Learn the model again. The caller holds our lock."""
        with self.reader() as reader:
            store_model(reader, self.config, changes, graph, progress, provisional=provisional, start=start)
        with self.reader() as reader:  # writers do not wait for our lock, so they have left their commits to us
            if not reader.view.problem and reader.view.unstored:
                store_segments(reader.view, self.config)

    def update(self, progress: Progress = silent) -> bool:
        """Store the new segments, and learn if that is due. Returns whether it was. The caller holds our lock."""
        if due := self._store(progress):
            self.learn(due.changes, None, progress, provisional=due.provisional)
        return due is not None

    def after_commit(self, before: list[Any], added: int) -> None:
        """What our writers do once they have added some documents to the segments `before`."""
        with self.never_failing():
            after = self.ix.contents().segments
            count = sum(segment.doc_count() for segment in after)
            if self._has_work(after, count) or self._may_have_dropped(before, added, after):
                with self.locked(wait=False) as had:
                    due = self._store(silent) if had else None
                    is_batch = added >= max(DEFERRED_DOCUMENTS, count / LARGEST_BATCH_RATIO)
                    if due and (count <= SMALL_INDEX or is_batch):
                        self.learn(due.changes, None, silent, provisional=due.provisional)
                        return
                if due and time.monotonic() >= self.shared.retry_at:
                    # A process that ends does not wait for it. Our commit is atomic, and a later one tries again.
                    threading.Thread(target=self._update_aside, name="trsm_search relearning", daemon=True).start()

    def _update_aside(self) -> None:
        try:
            with self.locked(wait=False) as had:
                while had and self.update():  # commits go on meanwhile, and may have made it due again
                    pass
        except Exception as error:
            self.shared.retry_at = time.monotonic() + RETRY_SECONDS
            if threading.main_thread().is_alive():  # no thread can be started while Python is shutting down
                self.shared.warn_of(TrsmError(f"Could not relearn: {error!r}."))

    def _store(self, progress: Progress) -> "_Due | None":
        """Store the new segments, and say what learning is due, if any."""
        with self.reader() as reader:
            view, count = reader.view, reader.doc_count()
            if isinstance(view.problem, NotAugmentedError) and (changes := self._unasked_changes()) is not None:
                return _Due(changes, True)
            progress("Storing new documents", 0, None)
            store_segments(view, self.config)
            stored = view.usable.stored
            if not may_relearn(stored, count) or drift(view) < DRIFT_LIMIT:
                return None
            return _Due(self.unasked or {}, True) if stored.manifest.provisional else _Due({}, False)

    @contextmanager
    def never_failing(self) -> Iterator[None]:
        """Work of ours that follows a commit must not make the application think that its commit failed."""
        try:
            yield
        except Exception as error:
            if self.strict:
                raise
            self.shared.warn_of(error if isinstance(error, TrsmError) else TrsmError(f"Could not update: {error!r}."))

    def _unasked_changes(self) -> dict[str, Any] | None:
        """The changes of settings with which a model may be learned unasked, or None if none may.

        One may when the user's config shows that the index had a model before its directory was rebuilt.
        """
        if self.unasked is not None:
            return self.unasked
        return {} if self.config and self.shared.configs.file(self.config).load().settings is not None else None

    def _has_work(self, segments: list[Any], count: int) -> bool:
        """Decided from the counts alone, so that most commits read no postings."""
        try:
            stored = self.shared.store.load()
        except NotAugmentedError:
            if count and self._unasked_changes() is not None:
                return True
            raise
        rows, known = stored.model.base.rows, set(map(segment_id_of, stored.records))
        sizes = [segment.doc_count_all() for segment in segments if segment.segment_id() not in known]
        has_drifted = count * (1 - DRIFT_LIMIT) > rows + stored.manifest.left_out or count < rows * (1 - DRIFT_LIMIT)
        is_due = has_drifted and may_relearn(stored, count) and time.monotonic() >= self.shared.retry_at
        return is_due or sum(sizes) >= DEFERRED_DOCUMENTS or len(sizes) >= DEFERRED_SEGMENTS

    def _may_have_dropped(self, before: list[Any], added: int, after: list[Any]) -> bool:
        """Whether a merge may have dropped a document whose words we have stored. Most merges drop none."""
        stored = set(map(segment_id_of, self.shared.store.load().records))
        earlier, now = ({segment.segment_id() for segment in segments} for segments in (before, after))
        was_whole = stored <= earlier or earlier == self.shared.lossless
        grown = sum(s.doc_count_all() for s in after) - sum(s.doc_count_all() for s in before)
        kept_all = grown >= added and not any(s.has_deletions() for s in before if s.segment_id() not in now)
        if stored <= now or (was_whole and kept_all):
            self.shared.lossless = now
            return False
        return True
