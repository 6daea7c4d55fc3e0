"""Following Whoosh's commits: when to store new segments, when to erase, and when to learn.

A model that was asked for is relearned only when asked, so that its cluster ids hold still. One that was learned
unasked, because a rebuilt directory had settings waiting for it, may have seen only the first batch. It is provisional,
and is relearned whenever it has drifted.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from trsm_search.errors import NotAugmentedError, TrsmError
from trsm_search.progress import Progress, silent
from trsm_search.whoosh.internals import IndexBase, despite_commits
from trsm_search.whoosh.locking import write_lock
from trsm_search.whoosh.reader import open_reader
from trsm_search.whoosh.segments import segment_id_of
from trsm_search.whoosh.shared import Shared
from trsm_search.whoosh.status import Status
from trsm_search.whoosh.storing import store_model, store_segments
from trsm_search.whoosh.view import View

# Our writers leave this much to the searchers, which catch up on it faster than it could be stored.
DEFERRED_DOCUMENTS, DEFERRED_SEGMENTS = 50, 20
# A search reads at most this many documents that have not been stored. Past it, terms are read through Whoosh.
CATCH_UP_DOCUMENTS = 20_000
# Past this share of documents new to the model, or gone from it, relearning is due.
DRIFT_LIMIT = 0.3
# An index this small is learned in a fraction of a second, so any commit may do it. A larger one waits for a batch.
SMALL_INDEX = 1000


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

    def learn(self, changes: dict[str, Any], graph: Any, progress: Progress, *, provisional: bool = False) -> None:
        """Learn the model afresh. The caller holds our lock."""
        with self.reader() as reader:
            store_model(reader, self.config, changes, graph, progress, provisional=provisional)
        with self.reader() as reader:  # writers do not wait for our lock, so they have left their commits to us
            if not reader.view.problem and reader.view.unstored:
                store_segments(reader.view, self.config)

    def update(self, progress: Progress = silent, *, may_learn: bool = True, drift_limit: float | None = None) -> None:
        """Store the new segments, and learn a provisional model if one is due. The caller holds our lock."""
        with self.reader() as reader:
            view, is_missing = reader.view, isinstance(reader.view.problem, NotAugmentedError)
            is_open = is_missing if view.problem else view.usable.stored.manifest.provisional
            changes = self._unasked_changes() if may_learn and is_open else None
            if changes is None or not view.problem:
                progress("Storing new documents", 0, None)
                store_segments(view, self.config)
                if changes is None or drift(view) <= (DRIFT_LIMIT if drift_limit is None else drift_limit):
                    return
        self.learn(changes, None, progress, provisional=True)

    def after_commit(self, before: list[Any], added: int) -> None:
        """What our writers do once they have added some documents to the segments `before`."""
        with self.never_failing():
            after = self.ix.contents().segments
            count, earlier = (sum(segment.doc_count() for segment in segments) for segments in (after, before))
            may_learn = count <= SMALL_INDEX or count - earlier >= DEFERRED_DOCUMENTS
            if self._is_due(after, count if may_learn else 0) or self._may_have_dropped(before, added, after):
                with self.locked(wait=False) as had:
                    if had:
                        self.update(may_learn=may_learn)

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

    def _is_due(self, segments: list[Any], learnable: int) -> bool:
        """Decided from the counts alone, so that most commits read no postings."""
        try:
            stored = self.shared.store.load()
        except NotAugmentedError:
            if learnable and self._unasked_changes() is not None:
                return True
            raise
        seen, known = stored.model.base.rows + stored.manifest.left_out, set(map(segment_id_of, stored.records))
        sizes = [segment.doc_count_all() for segment in segments if segment.segment_id() not in known]
        is_outgrown = stored.manifest.provisional and learnable * (1 - DRIFT_LIMIT) > seen
        return is_outgrown or sum(sizes) >= DEFERRED_DOCUMENTS or len(sizes) >= DEFERRED_SEGMENTS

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


def drift(view: View) -> float:
    """The share of today's documents that the model has not seen or, if larger, the share of its own that are gone."""
    snapshot = view.membership().snapshot
    unseen = max(0, snapshot.live_count - snapshot.live_base_count - view.usable.stored.manifest.left_out)
    gone = 1 - snapshot.live_base_count / snapshot.base_rows if snapshot.base_rows else 0.0
    return max(unseen / max(snapshot.live_count, 1), gone)


def status_of(view: View) -> Status:
    if problem := view.problem:
        return Status(problem.state, f"{problem.path} {problem.problem}", problem.remedy)
    if view.behind:
        cause = f"{view.unstored:,} documents were added or merged since the last update, so searches go through Whoosh"
        return Status("behind", cause, "call ix.update() or run `trsm-search update DIR`")
    if (share := drift(view)) >= DRIFT_LIMIT:
        cause = f"{share:.0%} of the documents have changed since the model was learned"
        return Status("drifted", cause, "call trsm_search.augment(ix) or run `trsm-search augment DIR` to relearn")
    return Status("ready")
