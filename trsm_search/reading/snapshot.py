"""One generation of a Whoosh index, numbered by the model's rows."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from trsm_search.arrays import Array, frozen
from trsm_search.lazy import lazy
from trsm_search.model.collection import Collection
from trsm_search.model.records import NO_ROW, Model, Segment
from trsm_search.ranking.matching import Scoring, no_postings
from trsm_search.reading.cache import ArrayCache
from trsm_search.reading.postings import LENGTHS, deleted_docnums, identity
from trsm_search.thesaurus.support import Population


class Leaf(NamedTuple):
    """What tells one state of a Whoosh segment from another."""

    identity: str
    size: int
    deleted: frozenset[int]

    @classmethod
    def of(cls, reader: Any) -> "Leaf":
        return cls(identity(reader), reader.doc_count_all(), deleted_docnums(reader))

    def live(self) -> Array:
        live = np.ones(self.size, bool)
        live[list(self.deleted)] = False
        return live


def claim(model: Model, segment: Segment, leaf: Leaf, learnable: Array, taken: Array) -> bool:
    """Mark the base rows that a segment stands for, unless its record does not fit this state of the index.

    A record leaves out the documents that were deleted when it was made, and may reuse their rows. So it does not fit
    an older reader. Nor does one that gives a base row to a document which `learn_from` leaves out.
    """
    live = leaf.live()
    rows = segment.rows[live]
    base = rows[rows < model.rows]
    if (rows == NO_ROW).any() or taken[base].any() or not learnable[live][rows < model.rows].all():
        return False
    taken[base] = True
    return True


class Snapshot:
    """Shared by all threads. Without a collection, rows are simply docnums and every term is read through Whoosh."""

    def __init__(self, leaves: tuple[Leaf, ...], collection: Collection | None, segments: list[Segment]) -> None:
        self.collection = collection
        self.document_count = sum(leaf.size for leaf in leaves)
        self.base_rows = collection.model.rows if collection else 0
        row_count = collection.row_count if collection else self.document_count
        self.rows = self._rows(segments) if collection else np.arange(row_count, dtype=np.int32)  # by docnum
        self.rows[~np.concatenate([np.zeros(0, bool), *(leaf.live() for leaf in leaves)])] = NO_ROW
        live = np.flatnonzero(self.rows != NO_ROW)
        self.docnums = np.full(row_count, -1, np.int32)  # by row
        self.docnums[self.rows[live]] = live
        self.live = self.docnums >= 0  # by row
        self.live_count = len(live)
        self.live_base_count = int(np.count_nonzero(self.live[: self.base_rows]))
        self.all_live = self.live_count == row_count and collection is not None
        self.all_ranges = np.array([0, self.base_rows, self.base_rows, row_count], np.int64)
        self.lists = ArrayCache()  # of terms that the model does not hold
        self.memos: dict[Hashable, Any] = {}  # for the layers above
        self._scorings: dict[Hashable, Scoring] = {}

    @lazy
    def leaf_sizes(self) -> Array:
        """The live documents in each leaf of the tree."""
        assert self.collection
        return np.bincount(self.collection.leaf_of[self.live], minlength=len(self.collection.model.tree.leaves))

    @lazy
    def readable(self) -> Array:
        """By row: the documents that may be counted and quoted. What `learn_from` left out stays out."""
        if self.collection is None or self.collection.settings.learn_from is None:
            return self.live
        return self.live & (np.arange(len(self.live)) < self.base_rows)

    @lazy
    def population(self) -> Population:
        assert self.collection
        return self.collection.population(self.readable)

    def scoring(self, k1: float, fields: tuple[tuple[float, float], ...]) -> Scoring:
        """The kernel's input, given K1 and each modelled field's B and average length."""
        scoring = self._scorings.get((k1, fields))
        if scoring is None:
            found, none = self.collection, no_postings()
            scoring = self._scorings[k1, fields] = Scoring(
                found.model.postings if found else none,
                found.tail_postings if found else none,
                self.base_rows,
                found.frequencies if found else np.zeros(0, np.int32),
                self.document_count,
                frozen([damping(k1, *field) for field in fields] or [LENGTHS], np.float64),
                float(k1),
            )
        return scoring

    def _rows(self, segments: list[Segment]) -> Array:
        parts, own_before = [np.zeros(0, np.int32)], 0
        for segment in segments:
            parts.append(np.where(segment.rows >= self.base_rows, segment.rows + own_before, segment.rows))
            own_before += len(segment.anchors)
        return np.concatenate(parts)


def damping(k1: float, b: float, average_length: float) -> Array:
    """The part of BM25's denominator that depends on the length, for each length byte."""
    return k1 * (1 - b + b * LENGTHS / average_length)
