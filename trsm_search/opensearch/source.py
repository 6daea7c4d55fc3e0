"""Documents that have been fetched from the server, as the engine's Source."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from itertools import chain

import numpy as np

from trsm_search.corpus.aligning import FieldTokens, aligned_text
from trsm_search.corpus.collection import Collection
from trsm_search.corpus.records import key_of
from trsm_search.corpus.source import Entry, Segment
from trsm_search.corpus.terms import TermMatrix
from trsm_search.numerics.arrays import Array, csr, starts_of
from trsm_search.opensearch.analysis import FieldAnalyzer
from trsm_search.opensearch.server import Json

SEGMENT = "documents"
_STEPS = 12  # of a length byte, for each doubling
LENGTHS = 2 ** (np.arange(256) / _STEPS) - 1  # by length byte


def length_bytes(lengths: Array) -> Array:
    return np.rint(np.log2(lengths + 1) * _STEPS).clip(max=255).astype(np.uint8)


class Documents:
    """One segment, whose docnums are places in `ids`. `read` gives a docnum's texts.

    `collection` is that of a model whose rows are these docnums, if there is one yet.
    """

    def __init__(
        self,
        analyzers: Mapping[str, FieldAnalyzer],
        ids: Sequence[str],
        read: Callable[[int], Json],
        deleted: frozenset[int] = frozenset(),
    ) -> None:
        self.analyzers, self.ids, self.stored_fields = analyzers, ids, read
        self.segments = [Segment(SEGMENT, len(ids), deleted)]
        self.collection: Collection

    def term_matrix(
        self, number: int, fields: list[str], with_text: bool, advance: Callable[[int], None] = lambda postings: None
    ) -> TermMatrix:
        """Positions count the indexed tokens alone, as Whoosh's do, so a stop word does not break a phrase."""
        count, numbers = len(self.ids), dict[bytes, int]()
        stored = list(map(self.stored_fields, range(count)))
        read = [self._numbered([each[name] for each in stored], self.analyzers[name], numbers) for name in fields]
        words, ids = sorted(numbers), np.empty(len(numbers), np.int32)
        ids[[numbers[term] for term in words]] = np.arange(len(words))
        tokens = {}
        for name, (its_numbers, sizes) in zip(fields, read, strict=True):
            positions = np.arange(len(its_numbers), dtype=np.int32) - starts_of(sizes)[:-1].astype(np.int32).repeat(
                sizes
            )
            tokens[name] = FieldTokens(np.arange(count, dtype=np.int32).repeat(sizes), positions, ids[its_numbers])
            advance(len(positions))
        docnums = np.concatenate([each.docnums for each in tokens.values()])
        keys = np.concatenate([key_of(each.words, at, len(fields)) for at, each in enumerate(tokens.values())])
        weights = csr((np.ones(len(keys), np.float32), (docnums, keys)), shape=(count, len(words) * len(fields)))
        lengths = length_bytes(np.column_stack([sizes for _, sizes in read]))
        del docnums, keys, read
        text = aligned_text(words, tokens, self.analyzers, stored, count) if with_text else None
        return TermMatrix(words, weights, lengths, text)

    def matching(self, number: int, query: str) -> Array:
        """The server has applied `learn_from` already."""
        return np.ones(len(self.ids), bool)

    def holders(self, field: str, entry: Entry) -> Array:
        rows = self.collection.phrase_holders(entry) if len(entry) > 1 else None
        for term in entry:
            holding = self.collection.rows_holding(field, self.collection.find(term))
            rows = holding if rows is None else np.intersect1d(rows, holding, assume_unique=True)
        return np.asarray(rows)

    def analyzer(self, field: str) -> FieldAnalyzer:
        return self.analyzers[field]

    def stores(self, field: str) -> bool:
        return True

    def document_id(self, docnum: int, stored: Json) -> str:
        return self.ids[docnum]

    @staticmethod
    def _numbered(texts: list[str], analyzer: FieldAnalyzer, numbers: dict[bytes, int]) -> tuple[Array, Array]:
        """Each token's term, as its number in `numbers`, which grows; and how many tokens each text has."""
        chunks = set(chain.from_iterable(map(str.split, texts)))
        table = analyzer.table(chunks)
        packed = {c: array("i", [numbers.setdefault(t.term, len(numbers)) for t in table[c]]).tobytes() for c in chunks}
        runs = [b"".join(map(packed.__getitem__, text.split())) for text in texts]
        return np.frombuffer(b"".join(runs), np.int32), np.array([len(run) // 4 for run in runs], np.int64)
