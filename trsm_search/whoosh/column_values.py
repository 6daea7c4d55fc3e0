"""The values that documents have in a column, read once so that any list of them can be counted and sorted."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from whoosh import fields

from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Array
from trsm_search.whoosh.column_fields import COLUMN_MARK, folded, plain_value

_Values = Callable[[int], list[Any]]  # from a docnum to its values in a field


class ColumnValues(NamedTuple):
    """Many documents have the same values, so each different tuple of them is kept once."""

    places: Array  # by docnum: where its values are in `tuples`
    tuples: Array  # the first is empty
    ranks: Array  # beside `tuples`: their order, in which case makes no difference

    @classmethod
    def read(cls, searcher: Any, name: str, docnums: Array) -> "ColumnValues":
        """For some rising docnums. Any other document seems to have no value."""
        values, seen = values_reader(searcher, name), dict[tuple[Any, ...], int]({(): 0})
        places = np.zeros(searcher.doc_count_all(), np.int32)
        places[docnums] = [seen.setdefault(tuple(values(docnum)), len(seen)) for docnum in docnums.tolist()]
        keys = [tuple(map(_comparable, each)) for each in seen]
        ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
        return cls(places, np.fromiter(seen, object, len(seen)), np.array([ranks[key] for key in keys], np.int32))

    @classmethod
    def whole(cls, searcher: Any, name: str) -> "ColumnValues":
        """For all documents. It is remembered, which repays a process that searches many times."""
        source = searcher.view.source
        key = tuple(segment.identity for segment in source.segments), "column values", name
        found: ColumnValues = source.cache.fetch(
            key, lambda: cls.read(searcher, name, np.fromiter(searcher.reader().all_doc_ids(), np.int64))
        )
        return found

    def order(self, docnums: Array, is_falling: bool) -> Array:
        """The places of some docnums when they are sorted. Equals keep their order, and those with no value go last.

        Whoosh's own sorting would replace the scores, tell cases apart, and put missing values first when reversed.
        """
        ranks = self.ranks[self.places[docnums]]
        return np.argsort(-ranks if is_falling else np.where(ranks, ranks, len(self.ranks)), kind="stable")

    def counts(self, docnums: Array, *, any_case: bool = True) -> dict[Any, int]:
        """How many of some documents have each value, the commonest first.

        With `any_case`, spellings that differ only in case are one value, which is shown in its commonest.
        """
        spellings: dict[Any, Counter[Any]] = defaultdict(Counter)
        places, sizes = np.unique(self.places[docnums], return_counts=True)
        for values, size in zip(self.tuples[places], sizes.tolist(), strict=True):
            for key, value in {_comparable(value, any_case): value for value in values}.items():
                spellings[key][value] += size
        ordered = sorted(spellings.items(), key=lambda each: (-each[1].total(), each[0]))
        return {plain_value(counts.most_common(1)[0][0]): counts.total() for _, counts in ordered}


def _comparable(value: Any, any_case: bool = True) -> tuple[bool, Any]:
    """An application may store values of several types in one field. Numbers go first, and dates sort as their text."""
    if isinstance(value, int | float | Decimal):
        return False, value
    return True, folded(str(value)) if any_case else str(value)


def values_reader(searcher: Any, name: str) -> _Values:
    field = searcher.schema[name]
    if name in searcher.schema.cluster_fields or (field.column_type and not field.stored):
        leaves = searcher.reader().leaf_readers()
        readers, offsets = [_column_reader(reader, name) for reader, _ in leaves], [offset for _, offset in leaves]
        return lambda docnum: readers[at := bisect_right(offsets, docnum) - 1](docnum - offsets[at])
    if field.stored:
        return lambda docnum: _listed(searcher.stored_fields(docnum).get(name))
    raise OptionError("A column to sort or count by", "a stored or sortable field", name)


def _column_reader(reader: Any, name: str) -> _Values:
    field = reader.schema[name]
    if not reader.has_column(name):
        return lambda docnum: []
    if not hasattr(field, COLUMN_MARK):
        translated = reader.column_reader(name)
        return lambda docnum: _listed(translated[docnum])
    column, missing = reader.column_reader(name, translate=False), field.column_type.default_value()
    if isinstance(field, fields.NUMERIC):
        return lambda docnum: [] if (value := column[docnum]) == missing else [field.from_column_value(value)]
    return lambda docnum: bytes(column[docnum]).decode().splitlines()


def _listed(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [] if value in (None, "") else [value]
    values = [each.decode(errors="replace") if isinstance(each, bytes) else each for each in values]
    return [each if isinstance(each, str | int | float | Decimal | date) else str(each) for each in values]
