"""Reading a whole segment into a term matrix."""

from array import array
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from trsm_search.corpus.aligning import FieldTokens, aligned_text
from trsm_search.corpus.records import key_of
from trsm_search.corpus.source import Analyzer
from trsm_search.corpus.terms import TermMatrix
from trsm_search.numerics.arrays import Array, csr
from trsm_search.numerics.cache import Cache
from trsm_search.whoosh.internals import PostingBuffer, field_matchers, length_bytes, raw_stored_fields

REPORT_EVERY = 4096  # terms
REMEMBERED_VALUES = 200_000


def read_segment(
    reader: Any,
    fields: list[str],
    analyzers: Mapping[str, Analyzer] | None = None,
    advance: Callable[[int], None] = lambda postings: None,
) -> TermMatrix:
    """Every document, deleted or not. With the `analyzers` of the stored fields, the matrix has its text."""
    buffer, terms, field_numbers, positions = PostingBuffer(), list[bytes](), list[int](), _PositionBuffer()
    for number, field in enumerate(fields):
        has_positions = analyzers is not None and field in reader.schema and reader.schema[field].supports("positions")
        positions.start_field(reader.schema[field].format if has_positions else None)
        for term, matcher in field_matchers(reader, field):
            values = list[bytes]() if has_positions else None
            buffer.add(matcher, values)
            positions.add(values, buffer.sizes[-1])
            terms.append(term)
            field_numbers.append(number)
            if not len(terms) % REPORT_EVERY:
                advance(sum(buffer.sizes[-REPORT_EVERY:]))
    words, count = sorted(set(terms)), reader.doc_count_all()
    ids = {term: word for word, term in enumerate(words)}
    keys = key_of(np.array([ids[term] for term in terms], np.int32), np.array(field_numbers, np.int32), len(fields))
    (docnums, weights), keys = buffer.arrays(), np.repeat(keys, buffer.sizes)
    matrix = csr((weights, (docnums, keys)), shape=(count, len(words) * len(fields)))
    lengths = np.column_stack([length_bytes(reader, field) for field in fields])
    if analyzers is None:
        return TermMatrix(words, matrix, lengths)
    tokens = dict(zip(fields, positions.tokens(docnums, keys // len(fields)), strict=True))
    del buffer, weights, docnums, keys
    stored = (raw_stored_fields(reader, docnum) for docnum in range(count))
    return TermMatrix(words, matrix, lengths, aligned_text(words, tokens, analyzers, stored, count))


class _PositionBuffer:
    """The positions of each field's postings, end to end. Most encoded values recur, so each is decoded once."""

    def __init__(self) -> None:
        self._fields: list[tuple[array[int], array[int]]] = []  # the bytes that each posting takes, and the positions

    def start_field(self, posting_format: Any) -> None:
        self._fields.append((array("i"), array("i")))
        self._decode, self._known = (
            posting_format and posting_format.decoder("positions"),
            Cache[bytes](REMEMBERED_VALUES),
        )

    def add(self, values: list[bytes] | None, count: int) -> None:
        (sizes, positions), known = self._fields[-1], self._known.get
        decoded = [b""] * count if values is None else [known(value) or self._decoded(value) for value in values]
        sizes.extend(map(len, decoded))
        positions.frombytes(b"".join(decoded))

    def tokens(self, docnums: Array, words: Array) -> list[FieldTokens]:
        """Given the docnum and word of every posting."""
        found, first = [], 0
        for sizes, positions in self._fields:
            counts, its = np.array(sizes, np.int32) // positions.itemsize, slice(first, first + len(sizes))
            found.append(
                FieldTokens(docnums[its].repeat(counts), np.frombuffer(positions, np.int32), words[its].repeat(counts))
            )
            first = its.stop
        return found

    def _decoded(self, value: bytes) -> bytes:
        return self._known.keep(value, array("i", self._decode(value)).tobytes())
