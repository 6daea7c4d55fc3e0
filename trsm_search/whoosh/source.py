"""An open Whoosh reader, as the engine's Source."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from whoosh import searching

from trsm_search.corpus.collection import Collection
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.records import NO_BASE
from trsm_search.corpus.snapshot import Snapshot
from trsm_search.corpus.source import Entry
from trsm_search.corpus.terms import TermMatrix
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import Cache
from trsm_search.whoosh import matrices
from trsm_search.whoosh.analysis import FieldAnalyzer, analyzer_of
from trsm_search.whoosh.ids import document_id
from trsm_search.whoosh.query_text import query_from_text
from trsm_search.whoosh.segments import Segments
from trsm_search.whoosh.translating import Translator


class WhooshSource(Segments):
    """`tokens` is shared by all the readers of an index, and keeps each analyzer's answers."""

    def __init__(self, schema: Any, cache: Cache[Any], tokens: Cache[Any]) -> None:
        super().__init__(schema, cache)
        self._tokens, self._analyzers = tokens, dict[str, FieldAnalyzer]()

    def analyzer(self, field: str) -> FieldAnalyzer:
        if field not in self._analyzers:
            self._analyzers[field] = analyzer_of(self.schema[field], self._tokens)
        return self._analyzers[field]

    def term_matrix(
        self, number: int, fields: list[str], with_text: bool, advance: Callable[[int], None] = lambda postings: None
    ) -> TermMatrix:
        stored = {name: self.analyzer(name) for name in fields if self.stores(name)} if with_text else None
        return matrices.read_segment(self.readers[number], fields, stored, advance)

    def stores(self, field: str) -> bool:
        return bool(self.schema[field].stored)

    def document_id(self, docnum: int, stored: dict[str, Any]) -> str:
        return document_id(stored, self.schema, docnum)

    def holders(self, field: str, entry: Entry) -> Array:
        """In a field without positions, a phrase is all of its words."""
        docnums = reduce(np.intersect1d, (self.postings(field, term)[0] for term in entry))
        is_checked = len(entry) > 1 and len(docnums) and self.schema[field].supports("positions")
        return docnums[self.hold_phrase(field, entry, 1, docnums)] if is_checked else docnums

    def matching(self, number: int, query: str) -> Array:
        return self.cached(number, self._matching, query)[0]

    def _matching(self, reader: Any, query: str) -> tuple[Array]:
        """By our own matching, since Whoosh's can return documents that a NOT excludes."""
        alone = WhooshSource(self.schema, self.cache, self._tokens)
        searcher = searching.Searcher(reader, closereader=False)
        alone.add_reader(reader)
        corpus = Corpus(Snapshot(alone.segments, Collection(NO_BASE, [])), alone, [])
        marked = np.zeros(reader.doc_count_all(), bool)
        marked[Translator(searcher, corpus, alone).rows(query_from_text(query))] = True
        return (marked,)
