"""Keeping an index's files up to date: learning, storing new documents, and what our writers do after a commit.

A model that was asked for is relearned only when asked, so that its cluster ids hold still. One that was learned
unasked, because a rebuilt directory had settings waiting for it, may have seen only the first batch. It is provisional,
and is relearned whenever it has drifted.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from trsm_search.building import updating
from trsm_search.errors import NotAugmentedError, TrsmError
from trsm_search.plugin.status import DRIFT_LIMIT, drift
from trsm_search.progress import Progress, silent
from trsm_search.reading.postings import segment_id_of
from trsm_search.reading.view import View

if TYPE_CHECKING:
    from trsm_search.plugin.index import Index

# An index this small is learned in a fraction of a second, so any commit may do it. A larger one waits for a batch.
SMALL_INDEX = 1000


def learn(ix: "Index", changes: dict[str, Any], graph: Any, progress: Progress, *, provisional: bool = False) -> None:
    """Learn the model afresh. The caller holds our lock."""
    from trsm_search.building import augmenting
    from trsm_search.plugin.search.searcher import Searcher

    reader = ix.reader()
    reader.view.drop_model()  # there is no point in catching up on the old one
    with Searcher(reader) as searcher:
        augmenting.augment(ix.mirror, searcher, changes, graph, ix.config, progress, provisional)
    with ix.reader() as reader:  # writers do not wait for our lock, so they have left their commits to us
        if reader.view.unstored:
            updating.update(reader.view)


def update(ix: "Index", progress: Progress, *, may_learn: bool = True, drift_limit: float = DRIFT_LIMIT) -> None:
    """Store the new segments, and learn a provisional model if one is due. The caller holds our lock."""
    with ix.reader() as reader:
        view = reader.view
        changes = ix.standing_settings() if may_learn and _is_open_to_learning(view) else None
        if view.stored or changes is None:
            progress("Storing new documents", 0, None)
            updating.update(view)
        if changes is None or (view.stored and (drift(view.complete()) or 0) <= drift_limit):
            return
    learn(ix, changes, None, progress, provisional=True)


def after_commit(ix: "Index", before: list[Any], added: int) -> None:
    """The application's commit has succeeded, whatever happens here. It added documents to the segments `before`."""
    with never_failing(ix):
        segments = ix._segments()
        count = sum(segment.doc_count() for segment in segments)
        may_learn = count <= SMALL_INDEX or count - sum(s.doc_count() for s in before) >= updating.DEFERRED_DOCUMENTS
        if _is_due(ix, segments, count if may_learn else 0) or _may_have_dropped(ix, before, added, segments):
            with ix.mirror.locked(ix, wait=False) as had:
                if had:
                    update(ix, silent, may_learn=may_learn)


@contextmanager
def never_failing(ix: "Index") -> Iterator[None]:
    """Work of ours that follows a commit must not make the application think that its commit failed."""
    try:
        yield
    except Exception as error:
        if ix.strict:
            raise
        ix.mirror.warn_of(error if isinstance(error, TrsmError) else TrsmError(f"Could not update: {error!r}."))


def _is_due(ix: "Index", segments: list[Any], learnable: int) -> bool:
    """Decided from the counts alone, so that most commits read no postings."""
    try:
        stored = ix.mirror.store.load()
    except NotAugmentedError:
        if learnable and ix.standing_settings() is not None:
            return True
        raise
    seen = stored.model.rows + stored.manifest["left_out"]
    outgrown = stored.manifest["provisional"] and learnable * (1 - DRIFT_LIMIT) > seen
    return outgrown or updating.is_due(list(stored.segments), segments)


def _may_have_dropped(ix: "Index", before: list[Any], added: int, after: list[Any]) -> bool:
    """Whether a merge may have dropped a document whose words we have stored. Most merges drop none."""
    stored = set(map(segment_id_of, ix.mirror.store.load().segments))
    earlier, now = ({segment.segment_id() for segment in segments} for segments in (before, after))
    was_whole = stored <= earlier or earlier == ix.mirror.lossless
    grown = sum(s.doc_count_all() for s in after) - sum(s.doc_count_all() for s in before)
    kept_all = grown >= added and not any(s.has_deletions() for s in before if s.segment_id() not in now)
    if stored <= now or (was_whole and kept_all):
        ix.mirror.lossless = now
        return False
    return True


def _is_open_to_learning(view: View) -> bool:
    return bool(view.stored.manifest["provisional"]) if view.stored else isinstance(view.problem, NotAugmentedError)
