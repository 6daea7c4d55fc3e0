"""The base together with the tail of one list of segments: the arrays that searches read."""

from functools import partial

import numpy as np

from trsm_search.corpus import weighting
from trsm_search.corpus.phrases import rows_with_run
from trsm_search.corpus.positions import NO_POSITIONS, positions_of
from trsm_search.corpus.records import NO_POSTINGS, NO_ROW, Bags, Base, Block, Record, key_of
from trsm_search.corpus.speller import Speller
from trsm_search.corpus.terms import block_of, postings_of, word_counts
from trsm_search.corpus.text import joined_texts
from trsm_search.corpus.vocabulary import UNKNOWN, Vocabulary
from trsm_search.numerics.arrays import Array, Lists, Matrix, frozen
from trsm_search.numerics.cache import Cache, lazy

REMEMBERED_TERMS = 200_000


class Collection:
    """Shared by all threads. Deletions do not change it."""

    def __init__(self, base: Base, records: list[Record]) -> None:
        self.base, self.records, self.field_count = base, records, len(base.fields)
        self.field_numbers = {name: number for number, name in enumerate(base.fields)}
        self._found = Cache[int](REMEMBERED_TERMS)
        self._new_ids: dict[bytes, int] = {}
        new_ids = [self._numbered(record) for record in records]
        self._new_terms = list(self._new_ids)
        self.word_count = base.vocabulary.size + len(self._new_ids)
        # A record leaves out the new words of deleted documents, which the search engine still counts. So only below
        # this id are `frequencies` sure to be the engine's own.
        is_whole = not self._new_ids or all(record.rows.min(initial=0) != NO_ROW for record in records)
        self.counted_words = self.word_count if is_whole else base.vocabulary.size

        self.frequencies = np.zeros(self.word_count * self.field_count, np.int32)  # by key
        for record, ids in zip(records, new_ids, strict=True):
            self.frequencies[self._keys(record.keys, ids)] += record.frequencies
        self.anchors = np.concatenate([np.arange(base.rows, dtype=np.int32), *(record.anchors for record in records)])
        self.row_count = len(self.anchors)
        idf = np.pad(base.idf, (0, len(self._new_ids))) if self._new_ids else base.idf
        statistics = frozen(idf, np.float32), frozen(base.burstiness, np.float32)
        self.bags = Bags(base.block, Block.empty(base.rows), *statistics)
        self.tail_postings = NO_POSTINGS
        if self.row_count > base.rows:
            self._add_tail(new_ids)

    def find(self, term: bytes) -> int:
        """A term's word id, or UNKNOWN."""
        word = self._found.get(term)
        if word is None:
            word = self._found.keep(term, self._new_ids.get(term, self.base.vocabulary.find(term)))
        return word

    def term(self, word: int) -> bytes:
        return _term(self.base.vocabulary, self._new_terms, word)

    def holders(self, word: int) -> Array:
        """The rows that hold a word in any field, in rising order."""
        base, tail = self.bags.base.postings, self.bags.tail.postings
        rows = base.at(word)[0] if 0 <= word < base.size else base.ids[:0]
        return np.concatenate([rows, tail.at(word)[0]]) if tail.size and word != UNKNOWN else rows

    def phrase_holders(self, entry: tuple[bytes, ...]) -> Array:
        """The rows in which some terms stand side by side, in rising order. Only fields with positions count."""
        words = np.array(list(map(self.find, entry)), np.int32)
        base, tail = self.speller.blocks
        return NO_POSTINGS.rows if UNKNOWN in words else rows_with_run(base, tail, words)

    def rows_holding(self, field: str, word: int) -> Array:
        """The rows that hold a word in one field, in rising order."""
        if word == UNKNOWN:
            return NO_POSTINGS.rows
        key = key_of(word, self.field_numbers[field], self.field_count)
        return np.concatenate([self.base.postings.rows_of(key), self.tail_postings.rows_of(key)])

    def rows_with_field(self, field: str) -> Array:
        """The rows that hold any word in one field, in rising order."""
        held = np.zeros(self.row_count, bool)
        for part in (self.base.postings, self.tail_postings):
            is_its_key = np.arange(len(part.starts) - 1) % self.field_count == self.field_numbers[field]
            held[part.rows[is_its_key.repeat(np.diff(part.starts))]] = True
        return np.flatnonzero(held).astype(np.int32)

    def by_row(self, column: str = "weights") -> Matrix:
        """One column of the postings, as a matrix of rows by keys."""
        parts = []
        for postings in (self.base.postings, self.tail_postings):
            parts.append(Lists.of(postings.starts, postings.rows, getattr(postings, column)).matrix(self.row_count))
            parts[-1].resize(len(self.frequencies), self.row_count)
        return (parts[0] + parts[1]).T.tocsr()

    def holder_counts(self, counted: Array) -> Array:
        """By word: how many of the marked rows hold it."""
        counts = np.zeros(self.word_count, np.int64)
        for block, first in ((self.bags.base, 0), (self.bags.tail, self.base.rows)):
            left_out = block.vectors.entries(np.flatnonzero(~counted[first : first + block.vectors.size]))
            counts[: block.postings.size] += np.diff(block.postings.starts)
            counts -= np.bincount(block.vectors.ids[left_out], minlength=len(counts))
        return counts

    @lazy
    def speller(self) -> Speller:
        """It has the positions of the base and of the tail."""
        texts, tail = [record.text for record in self.records if record.text and len(record.anchors)], NO_POSITIONS
        if texts:
            tail = positions_of(
                joined_texts(texts), lambda terms: np.fromiter(map(self.find, terms), int), self.word_count
            )
        # A reference to this object would be a cycle, and keep a replaced model's file mapped until a collection.
        term_of, holders = (
            partial(_term, self.base.vocabulary, self._new_terms),
            self.holder_counts(np.ones(self.row_count, bool)),
        )
        return Speller((self.base.positions or NO_POSITIONS, tail), term_of, holders)

    @lazy
    def numbers(self) -> Array:
        """By word of the base: whether it is a bare number."""
        return self.base.vocabulary.numbers()

    def _numbered(self, record: Record) -> Array:
        """The ids that a record's new words have in this collection."""
        ids, known = self._new_ids, self.base.vocabulary.size
        return np.array([ids.setdefault(term, known + len(ids)) for term in record.new_words.terms()], np.int32)

    def _keys(self, keys: Array, new_ids: Array) -> Array:
        keys, known = keys.copy(), self.base.vocabulary.size
        new = np.flatnonzero(keys >= known * self.field_count)
        words, fields = np.divmod(keys[new], self.field_count)
        keys[new] = key_of(new_ids[words - known], fields, self.field_count)
        return keys

    def _add_tail(self, new_ids: list[Array]) -> None:
        base, records = self.base, self.records
        own = [r.terms._replace(ids=self._keys(r.terms.ids, ids)) for r, ids in zip(records, new_ids, strict=True)]
        weights = _chained(own).matrix(len(self.frequencies))
        self.tail_postings = postings_of(weights, np.vstack([record.lengths for record in records]), base.rows)
        counts = word_counts(weights, base.field_weights)
        holders = np.bincount(counts.indices, minlength=self.word_count)
        holders[: base.vocabulary.size] += np.diff(base.block.postings.starts)
        idf = frozen(weighting.idf(holders, self.row_count), np.float32)
        total_length = base.average_length * base.rows + float(counts.data.sum())
        impacts = weighting.saturate(counts, total_length / self.row_count)
        neighbours = _chained([record.neighbours for record in records])
        self.bags = self.bags._replace(tail=block_of(impacts, idf, neighbours, base.rows, base.rows), idf=idf)


def _term(known: Vocabulary, new: list[bytes], word: int) -> bytes:
    return known.term(word) if word < known.size else new[word - known.size]


def _chained(parts: list[Lists]) -> Lists:
    return Lists.joined([(np.diff(part.starts), part.ids, part.weights) for part in parts])
