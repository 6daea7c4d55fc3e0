"""Sorting by columns. A segment never changes, so the order of its documents in a column is worked out once."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from whoosh import sorting

from trsm_search.numerics.arrays import Array

# Columns are read whole once sorted searches have read this share of them singly, so one rare search never pays for it.
READ_SINGLY = 0.1


class Column(NamedTuple):
    """Whoosh's sort keys for one segment. Both arrays are empty if the keys have no strict order, as with NaN."""

    ranks: Array  # int32, by docnum within the segment: where its key is in `keys`
    keys: Array  # the distinct ones, rising


class ColumnOrder:
    """Whoosh's sort keys for any document. It holds no reader, so it outlives the searcher."""

    def __init__(self, offsets: list[int], columns: list[list[Column]]) -> None:
        self._segments = list(zip(pairwise(offsets), columns, strict=True))

    def keys(self, docnums: Array) -> list[Any]:
        """The key of each of some rising docnums."""
        return [key for _, own, columns in self._by_segment(docnums) for key in _keys(columns, own)]

    def first(self, docnums: Array, limit: int, reverse: bool) -> list[tuple[Any, int]]:
        """The (key, docnum) of the first hits among some docnums, which may be in any order."""
        hits: list[tuple[Any, int]] = []
        sign = -1 if reverse else 1
        for offset, own, columns in self._by_segment(docnums):
            if len(own) > limit:
                leading = sign * columns[0].ranks[own]
                own = own[leading <= np.partition(leading, limit - 1)[limit - 1]]
                own = own[np.lexsort([own, *(column.ranks[own] for column in reversed(columns))])[::sign][:limit]]
            hits += zip(_keys(columns, own), (own + offset).tolist(), strict=True)
        return sorted(hits, reverse=reverse)[:limit]

    def _by_segment(self, docnums: Array) -> Iterator[tuple[int, Array, list[Column]]]:
        for (start, stop), columns in self._segments:
            own = docnums[(docnums >= start) & (docnums < stop)] - start if len(self._segments) > 1 else docnums
            yield start, own, columns


def column_order(searcher: Any, facets: list[Any], categorizer: Any, count: int) -> ColumnOrder | None:
    """None unless all the facets are plain columns, and worth reading whole to sort `count` documents.

    `categorizer` is that of all the facets together.
    """
    categorizers, source = getattr(categorizer, "catters", [categorizer]), searcher.view.source
    if not count or not all(map(_is_column, facets, categorizers)):
        return None
    if any(facet.fieldname in searcher.schema.cluster_fields for facet in facets):  # these change with the model
        return None
    names = [("column", facet.fieldname, bool(facet.reverse)) for facet in facets]
    unread = sum(s.size for s in source.segments for name in names if (s.identity, *name) not in source.cache)
    if unread:
        (read_singly,) = source.cache.fetch(tuple(names), lambda: (np.zeros(1),))
        read_singly += count * len(names)
        if read_singly[0] < READ_SINGLY * unread:
            return None
        read_singly[0] = 0
    by_segment = []
    for number, (leaf, offset) in enumerate(searcher.leaf_searchers()):
        columns = [
            source.cached(number, lambda *_, each=each, at=(leaf, offset): _read(each, *at), *name)
            for each, name in zip(categorizers, names, strict=True)
        ]
        if any(len(column.ranks) < leaf.doc_count_all() for column in columns):
            return None
        by_segment.append(columns)
    return ColumnOrder(source.offsets, by_segment)


def _is_column(facet: Any, categorizer: Any) -> bool:
    return type(facet) is sorting.FieldFacet and type(categorizer) is sorting.ColumnCategorizer


def _read(categorizer: Any, leaf: Any, offset: int) -> Column:
    categorizer.set_searcher(leaf, offset)
    keys = [categorizer.key_for(None, docnum) for docnum in range(leaf.doc_count_all())]
    if not {*map(type, keys)} <= {bytes, int, float, bool} or any(key != key for key in keys):
        keys = []
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return Column(np.fromiter(map(ranks.get, keys), np.int32, len(keys)), np.fromiter(ranks, object, len(ranks)))


def _keys(columns: list[Column], docnums: Array) -> list[Any]:
    """As in Whoosh, the key for several columns is a tuple."""
    by_column = [column.keys[column.ranks[docnums]].tolist() for column in columns]
    return by_column[0] if len(columns) == 1 else list(zip(*by_column, strict=True))
