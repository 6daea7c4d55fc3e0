"""One state of an index, numbered by rows: which rows are live, and which docnum each has."""

from collections.abc import Sequence

import numpy as np

from trsm_search.checks import is_count
from trsm_search.corpus.collection import Collection
from trsm_search.corpus.records import NO_ROW
from trsm_search.corpus.source import Segment
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Array, Matches
from trsm_search.numerics.cache import array_cache


class Snapshot:
    """Shared by all threads. With a collection of no fields, as when there is no model, rows are simply docnums."""

    def __init__(self, segments: Sequence[Segment], collection: Collection) -> None:
        self.collection, self.base_rows = collection, collection.base.rows
        self.document_count = sum(segment.size for segment in segments)
        row_count = collection.row_count if collection.field_count else self.document_count
        self.rows = self._rows() if collection.field_count else np.arange(row_count, dtype=np.int32)  # by docnum
        self.rows[~np.concatenate([np.zeros(0, bool), *(segment.live() for segment in segments)])] = NO_ROW
        live = np.flatnonzero(self.rows != NO_ROW)
        self.docnums = np.full(row_count, -1, np.int32)  # by row
        self.docnums[self.rows[live]] = live
        self.live = self.docnums >= 0  # by row
        self.live_count, self.live_base_count = len(live), int(np.count_nonzero(self.live[: self.base_rows]))
        self.all_live = self.live_count == row_count and bool(collection.field_count)
        self.all_ranges = np.array([0, self.base_rows, self.base_rows, row_count], np.int64)
        self.matches = array_cache()  # of the terms and queries that the collection's arrays cannot answer

    def matches_of(self, docnums: Array, scores: Array | None = None) -> Matches:
        """The live ones among some distinct documents, as rows. They score 1 unless scores are given."""
        rows = self.rows[docnums]
        order = rows.argsort()
        return Matches(rows, np.ones(len(rows)) if scores is None else scores).take(order[rows[order] != NO_ROW])

    def row_of(self, docnum: int) -> int:
        """The row of a docnum that a user gave."""
        if not is_count(docnum, 0) or docnum >= len(self.rows) or self.rows[docnum] == NO_ROW:
            raise OptionError("docnum", "the number of a document that is not deleted", docnum)
        return int(self.rows[docnum])

    def _rows(self) -> Array:
        parts, own_before = [np.zeros(0, np.int32)], 0
        for record in self.collection.records:
            parts.append(np.where(record.rows >= self.base_rows, record.rows + own_before, record.rows))
            own_before += len(record.anchors)
        return np.concatenate(parts)
