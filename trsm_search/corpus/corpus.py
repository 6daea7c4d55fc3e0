"""The documents as one reader has them: the shared arrays, and the source for their text."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trsm_search.corpus.snapshot import Snapshot
from trsm_search.corpus.source import Analyzer, Entry, Source
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy


class Corpus:
    """Like the source's reader, it belongs to one thread. `fields` are the modelled ones."""

    def __init__(self, snapshot: Snapshot, source: Source, fields: list[str]) -> None:
        self.snapshot, self.collection, self.source, self.fields = snapshot, snapshot.collection, source, fields

    @lazy
    def analyzers(self) -> list[tuple[Analyzer, list[str]]]:
        return grouped_analyzers(self.source, self.fields)

    @lazy
    def stored_names(self) -> list[str]:
        """The modelled fields whose text is stored."""
        return list(filter(self.source.stores, self.fields))

    def entries(self, text: str) -> tuple[Entry, ...]:
        """What a word or phrase becomes under each analyzer. A stop word becomes an empty entry."""
        return tuple(tuple(analyzer.terms(text)) for analyzer, _ in self.analyzers)

    def rows_holding(self, field: str, *entry: bytes) -> Array:
        """The rows that hold a term or a phrase in one field, in rising order. Some may not be live."""
        if len(entry) == 1 and field in self.collection.field_numbers:
            return self.collection.rows_holding(field, self.collection.find(entry[0]))
        cache, matches_of = self.snapshot.matches, self.snapshot.matches_of
        return cache.fetch((field, entry), lambda: matches_of(self.source.holders(field, entry))).rows

    def holders(self, *entry: bytes) -> Array:
        """The rows that hold a term or a phrase in any modelled field, in rising order. Some may not be live."""
        if len(entry) == 1 and self.collection.field_count:
            return self.collection.holders(self.collection.find(entry[0]))
        return np.unique(np.concatenate([self.rows_holding(field, *entry) for field in self.fields]))

    def stored_fields(self, row: int) -> dict[str, Any]:
        return self.source.stored_fields(int(self.snapshot.docnums[row]))

    def stored_texts(self, row: int) -> Iterator[tuple[Analyzer, str]]:
        """The stored text of each modelled field of a live row, with its analyzer."""
        values = self.stored_fields(row)
        for analyzer, names in self.analyzers:
            yield from ((analyzer, values[name]) for name in names if isinstance(values.get(name), str))


def grouped_analyzers(source: Source, fields: list[str]) -> list[tuple[Analyzer, list[str]]]:
    """The distinct analyzers of some fields, each with the fields that have it."""
    found: dict[Any, tuple[Analyzer, list[str]]] = {}
    for name in fields:
        analyzer = source.analyzer(name)
        found.setdefault(analyzer.key, (analyzer, []))[1].append(name)
    return list(found.values())
