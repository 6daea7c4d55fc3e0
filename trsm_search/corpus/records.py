"""The arrays that we keep of documents.

A row is our number for a document. The base is the rows that were learned from, in tree order; the tail is all later
rows. A key is a word in one field.
"""

from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.positions import Positions
from trsm_search.corpus.text import Text
from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Array, Lists, frozen

NO_ROW = -1


def key_of(word: Any, field: Any, field_count: int) -> Any:
    """The key of a word in the field of some number. Dividing it by `field_count` gives the two back."""
    return word * field_count + field


class Postings(NamedTuple):
    """For each key, the rows that hold it, in rising order, with all that the search engine's own score needs."""

    starts: Array  # int64
    rows: Array  # int32
    weights: Array  # float32: term frequency times boosts
    lengths: Array  # uint8: the search engine's byte for the field's length in that row

    def rows_of(self, key: int) -> Array:
        return self.rows[self.starts[key] : self.starts[key + 1]] if key < len(self.starts) - 1 else self.rows[:0]


class Block(NamedTuple):
    """The base or the tail, with each document as one bag of words, whatever fields the words are in."""

    postings: Lists  # word -> rows in rising order, with impacts; the base has no list for a word that is new
    vectors: Lists  # row within the block -> words, heaviest first, with impacts
    norms: Array  # float32, by row within the block: the length of its vector of impact * idf
    borrowers: Lists  # base row -> the rows that count it among their neighbours, with its share of their mean

    @classmethod
    def empty(cls, base_rows: int) -> "Block":
        return cls(Lists.empty(), Lists.empty(), frozen((), np.float32), Lists.empty(base_rows))


class Bags(NamedTuple):
    """All the documents as bags of words: what ranking and clustering compare."""

    base: Block
    tail: Block
    idf: Array  # float32, by word
    burstiness: Array  # float32, by word of the base

    def vector(self, row: int) -> tuple[Array, Array]:
        """A row's words, heaviest first, and their impacts."""
        base_rows = self.base.vectors.size
        return self.base.vectors.at(row) if row < base_rows else self.tail.vectors.at(row - base_rows)


class Fingerprints(NamedTuple):
    """The base's distinct documents, by a hash of their terms: how a document is recognised after a merge."""

    hashes: Array  # uint64, rising
    rows: Array  # int32: the first of its rows
    copies: Array  # int32: how many rows it has, which are adjacent
    text_hashes: Array | None = None  # uint64: the part of each hash that comes from its Text

    def copies_by_row(self, rows: int) -> Array:
        """For the first row of each document, how many rows it has. Any other row has 0."""
        copies = np.zeros(rows, np.int32)
        copies[self.rows] = self.copies
        return frozen(copies, np.int32)


class Base(NamedTuple):
    """The documents that a model was learned from."""

    fields: list[str]
    vocabulary: Vocabulary
    idf: Array
    burstiness: Array
    field_weights: list[float]  # what a word in each field counts for when the fields are added up
    average_length: float
    postings: Postings
    block: Block
    fingerprints: Fingerprints
    positions: Positions | None = None  # a model of format 1 has none

    @property
    def rows(self) -> int:
        return self.block.vectors.size


class Record(NamedTuple):
    """One segment in the model's terms. Its "own" documents are those that are no row of the base."""

    rows: Array  # int32, by docnum: a base row, or base.rows + its number among the own documents, or NO_ROW
    new_words: Vocabulary  # the own documents' words that the base lacks, numbered on from its words
    keys: Array  # int32: every key in the segment...
    frequencies: Array  # int32: ...and its document frequency there, deleted documents included
    terms: Lists  # own document -> keys, with the search engine's weights
    lengths: Array  # uint8, by own document and field
    neighbours: Lists  # own document -> base rows, with cosines
    anchors: Array  # int32, by own document: a base row whose clusters it shares
    text: Text | None = None  # of the own documents, if the base has positions


NO_POSTINGS = Postings(frozen([0], np.int64), frozen((), np.int32), frozen((), np.float32), frozen((), np.uint8))
_NONE = frozen((), np.float32)
NO_BASE = Base([], Vocabulary.of([]), _NONE, _NONE, [], 0, NO_POSTINGS, Block.empty(0), Fingerprints(*[_NONE] * 3))
