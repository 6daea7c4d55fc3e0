"""The term matrix: documents as the search engine indexed them, before anything is learned."""

from typing import NamedTuple

import numpy as np
import scipy

from trsm_search.corpus.records import Block, Postings, key_of
from trsm_search.corpus.text import Text, joined_texts
from trsm_search.numerics.arrays import Array, Lists, Matrix, csr, frozen, mixed

HEAVIEST_FIELD = 3.0
NEAR_COPY = 0.75  # above this cosine, a neighbour only repeats the document, and is no further evidence for it


class TermMatrix(NamedTuple):
    words: list[bytes]  # in byte order
    weights: Matrix  # documents by keys
    lengths: Array  # uint8, by document and field
    text: Text | None = None

    @property
    def field_count(self) -> int:
        return int(self.lengths.shape[1])

    def take(self, documents: Array) -> "TermMatrix":
        return TermMatrix(
            self.words, self.weights[documents], self.lengths[documents], self.text and self.text.take(documents)
        )


def stacked(parts: list[TermMatrix], field_count: int) -> TermMatrix:
    """The documents of all the parts, over just the words that they hold."""
    held = [np.unique(np.flatnonzero(np.bincount(part.weights.indices)) // field_count) for part in parts]
    words = sorted({part.words[word] for part, used in zip(parts, held, strict=True) for word in used.tolist()})
    ids = {term: word for word, term in enumerate(words)}
    weights = [csr((0, len(words) * field_count), dtype=np.float32)]
    for part in parts:
        new_ids = np.array([ids.get(term, 0) for term in part.words], np.int64)
        weights.append(renumbered(part.weights, new_ids, len(words), field_count))
    lengths = np.vstack([np.zeros((0, field_count), np.uint8), *(part.lengths for part in parts)])
    texts = [part.text for part in parts if part.text]
    text = joined_texts(texts) if len(texts) == len(parts) else None
    return TermMatrix(words, scipy.sparse.vstack(weights, format="csr"), lengths, text)


def key_table(new_ids: Array, field_count: int) -> Array:
    """Old key -> new key, when word w becomes new_ids[w]."""
    return key_of(new_ids[:, None], np.arange(field_count), field_count).ravel().astype(np.int32)


def renumbered(weights: Matrix, new_ids: Array, word_count: int, field_count: int) -> Matrix:
    keys = key_table(new_ids, field_count)[weights.indices]
    shape = (weights.shape[0], word_count * field_count)
    return csr((weights.data.copy(), keys, weights.indptr.copy()), shape=shape)


def field_weights(matrix: TermMatrix) -> list[float]:
    """What a word counts for in each field: more in one that is shorter than the main field, as a title is.

    Lengths include boosts, so a field that the application has already boosted gains less.
    """
    weights, count = matrix.weights, matrix.field_count
    by_field = (np.maximum(weights.data, 0), weights.indices % count, weights.indptr)
    masses = csr(by_field, shape=(weights.shape[0], count)).toarray()
    totals = masses.sum(axis=0, dtype=np.float64)
    lengths = np.maximum(totals / np.maximum(np.count_nonzero(masses, axis=0), 1), 1e-9)
    # Rounding hides the order in which the documents were added up.
    return np.sqrt(lengths[totals.argmax()] / lengths).clip(1, HEAVIEST_FIELD).round(1).tolist()


def word_counts(weights: Matrix, by_field: list[float]) -> Matrix:
    """Documents by words: the fields added up. A weight that a boost has made zero or less counts a little."""
    shape = (weights.shape[0], weights.shape[1] // len(by_field))
    words, fields = np.divmod(weights.indices, len(by_field))
    data = np.maximum(weights.data * np.array(by_field, np.float32)[fields], np.float32(1e-3))
    counts = csr((data, words, weights.indptr.copy()), shape=shape)
    counts.sum_duplicates()
    return counts


def fingerprints(weights: Matrix, lengths: Array, text_hashes: Array | None = None) -> Array:
    """A 64-bit hash of all that scoring can see of each document."""
    entries = weights.indices.astype(np.uint64) << np.uint64(32) | weights.data.view(np.uint32)
    sums = np.zeros(len(entries) + 1, np.uint64)
    np.cumsum(mixed(entries), out=sums[1:])
    hashes = np.diff(sums[weights.indptr])
    for column in lengths.T:
        hashes = mixed(hashes + column)
    return hashes if text_hashes is None else hashes + text_hashes


def postings_of(weights: Matrix, lengths: Array, first_row: int) -> Postings:
    inverted = weights.tocsc()
    fields = np.repeat((np.arange(weights.shape[1]) % lengths.shape[1]).astype(np.int16), np.diff(inverted.indptr))
    lists = Lists.of(inverted.indptr, inverted.indices + first_row, inverted.data)
    return Postings(*lists, frozen(lengths[inverted.indices, fields], np.uint8))


def heaviest_first(impacts: Matrix, idf: Array) -> Lists:
    """Each document's words by falling impact * idf, with their impacts."""
    # Positive floats order as their bits do, and scipy sorts each row by its indices in compiled code.
    ranks = np.int32(2**31 - 2) - (impacts.data * idf[impacts.indices]).view(np.int32)
    entries = csr((np.arange(impacts.nnz), ranks, impacts.indptr), shape=(impacts.shape[0], 2**31 - 1))
    entries.sort_indices()
    return Lists.of(impacts.indptr, impacts.indices[entries.data], impacts.data[entries.data])


def block_of(impacts: Matrix, idf: Array, neighbours: Lists, base_rows: int, first_row: int) -> Block:
    """The ranker's view of some documents, given their nearest base rows."""
    inverted = impacts.tocsc()
    norms = np.sqrt(impacts.power(2) @ idf**2)
    borrowers = lent_shares(neighbours).matrix(base_rows).tocsc()
    return Block(
        Lists.of(inverted.indptr, inverted.indices + first_row, inverted.data),
        heaviest_first(impacts, idf),
        frozen(norms, np.float32),
        Lists.of(borrowers.indptr, borrowers.indices + first_row, borrowers.data),
    )


def lent_shares(neighbours: Lists) -> Lists:
    """Each neighbour's share of a document's mean over its neighbours, by squared cosine. Near-copies have none."""
    kept = neighbours.where((neighbours.weights > 0) & (neighbours.weights <= NEAR_COPY))
    squares, owners = kept.weights**2, kept.owners
    totals = np.bincount(owners, squares, kept.size).astype(np.float32)
    return Lists.of(kept.starts, kept.ids, squares / np.maximum(totals, 1e-12)[owners])


class Counts(NamedTuple):
    """What presets learn from: documents by words, with the fields added up."""

    every: Matrix
    distinct: Matrix  # identical documents are learned from once: they say nothing more, and belong in one cluster
    copies: Array  # by distinct document
    impacts: Matrix  # of the distinct documents
    holders: Array  # by word, among all the documents
    idf: Array
    terms: list[bytes]  # by word
    text: Text | None  # of the distinct documents
