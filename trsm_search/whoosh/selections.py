"""Narrowing a search's hits without searching again.

A search under a filter can correct other words and find other related documents, so a count that was taken before it
would not hold. A selection only leaves hits out.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.whoosh.cluster_fields import PATH, cluster_levels
from trsm_search.whoosh.column_values import ColumnValues


class Selection:
    """Some of the hits of one search, in order. At first it has them all, whatever the search's limit."""

    def __init__(self, results: Any, docnums: Array | None = None) -> None:
        self.results, self._searcher = results, results.searcher
        self.docnums: Array = results.ranked_docnums() if docnums is None else docnums

    def __len__(self) -> int:
        return len(self.docnums)

    @property
    def related_count(self) -> int:
        return len(self.among(self.results.related_docs))

    def among(self, docnums: Iterable[int]) -> "Selection":
        is_wanted = np.zeros(self._searcher.doc_count_all(), bool)
        is_wanted[np.fromiter(docnums, np.int64)] = True
        return Selection(self.results, self.docnums[is_wanted[self.docnums]])

    def matching(self, q: Any) -> "Selection":
        """Those that match a Whoosh query, or all for None."""
        return self if q is None else self.among(self._searcher.docs_for_query(q))

    def sorted_by(self, field: str, is_falling: bool) -> "Selection":
        places = ColumnValues.whole(self._searcher, field).order(self.docnums, is_falling)
        return Selection(self.results, self.docnums[places])

    def by_cluster(self) -> dict[str, int]:
        """For the id of each cluster that has some of them, at any depth, how many."""
        membership = self._searcher.view.membership()
        leaves, counts = membership.leaves_of(self.docnums), dict[str, int]()
        for level in cluster_levels(membership, PATH):
            sizes = np.bincount(level.by_leaf[leaves])[: len(level.ids)]
            counts |= {level.ids[place]: int(sizes[place]) for place in np.flatnonzero(sizes)}
        return counts
