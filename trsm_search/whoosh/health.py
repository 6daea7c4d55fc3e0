"""How far an index has moved on from its model and from the cluster fields written into it, and so its status."""

from string import digits
from typing import Any

import numpy as np

from trsm_search.errors import LimitError
from trsm_search.model.presets import preset_of
from trsm_search.numerics.arrays import Array
from trsm_search.storage.store import Stored
from trsm_search.whoosh.fields import CLUSTER_FIELDS, WRITTEN_MARK
from trsm_search.whoosh.internals import declared_fields, field_matchers, term_postings
from trsm_search.whoosh.segments import segment_id_of
from trsm_search.whoosh.status import Status
from trsm_search.whoosh.view import View

# Past this share of documents new to the model, or gone from it, relearning is due.
DRIFT_LIMIT = 0.3


def may_relearn(stored: Stored, count: int) -> bool:
    """An index that has been emptied keeps its model, and so its cluster ids, for the documents that are to come."""
    try:
        preset_of(stored.settings).check_size(count - stored.manifest.left_out)
    except LimitError:
        return False
    return stored.settings.relearn and count > 0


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
        if may_relearn(view.usable.stored, view.membership().snapshot.live_count):
            return Status("drifted", cause, "call ix.update() or run `trsm-search update DIR` to relearn")
        return Status("drifted", cause, "call trsm_search.augment(ix) or run `trsm-search augment DIR` to relearn")
    if cause := _why_fields_are_stale(view):
        return Status("stale fields", cause, "call ix.write_cluster_fields() or run `trsm-search write-fields DIR`")
    return Status("ready")


def _why_fields_are_stale(view: View) -> str:
    """Why the cluster fields that were written into the index no longer agree with the model, if they do not."""
    name, tag = view.prefix + CLUSTER_FIELDS[1], view.usable.stored.model.tag
    mark = getattr(declared_fields(view.schema).get(name), WRITTEN_MARK, None)
    if not mark:
        return ""
    written_tag, whole = mark if isinstance(mark, tuple) else (None, ())  # format 1 wrote only that the field is ours
    for number, segment in enumerate(view.source.segments):
        if segment_id_of(segment.identity) not in whole and segment.size > len(segment.deleted):
            holders, tags = view.source.cached(number, _written_values, name)
            if holders.sum() < segment.size - (0 if whole else len(segment.deleted)):
                return "documents have been added since the cluster fields were written"
            written_tag = written_tag or next((each for each in tags.tolist() if each != tag), None)
    return "the model has been relearned since the cluster fields were written" * (written_tag not in (None, tag))


def _written_values(reader: Any, name: str) -> tuple[Array, Array]:
    """For each value of a field in a segment's own files: how many documents have it, and its model's tag."""
    found = [(len(term_postings(reader, name, term)[0]), term) for term, _ in field_matchers(reader, name)]
    return np.array([count for count, _ in found], int), np.array([term.decode().rstrip(digits) for _, term in found])
