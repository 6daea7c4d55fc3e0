"""The weight of a word in a document."""

import numpy as np
from numpy.typing import ArrayLike

from trsm_search.numerics.arrays import Array, Matrix, csr

K1, B = 1.2, 0.75
MOST_REPEATS = 8  # that count towards burstiness, so that one long document cannot decide it


def saturate(counts: Matrix, average_length: float) -> Matrix:
    """The impacts of documents' counts. A document's length is its row's sum."""
    return with_data(counts, impact(counts.data, per_entry(counts, impact_damping(_row_sums(counts), average_length))))


def impact(counts: Array, dampings: Array) -> Array:
    """BM25's tf (k1 + 1) / (tf + damping)."""
    return counts * (K1 + 1) / (counts + dampings)


def damping(k1: float, b: float, average_length: float, lengths: Array) -> Array:
    """BM25's k1 (1 - b + b length / average length), for each of some lengths."""
    return k1 * (1 - b + b * lengths / average_length)


def impact_damping(lengths: Array, average_length: float) -> Array:
    """The damping that impacts have, whatever the search engine's own scores use."""
    return damping(K1, B, average_length or 1, lengths).astype(np.float32)


def idf(document_frequency: ArrayLike, document_count: int) -> Array:
    """Lucene's log(1 + (N - df + 1/2) / (df + 1/2)), which is never negative."""
    return np.log((document_count + 1) / (np.asarray(document_frequency) + 0.5)).astype(np.float32)


def burstiness(counts: Matrix) -> Array:
    """How often a document that holds a word repeats it, against 1 for the average word.

    This is collection frequency over document frequency, with one average document added to steady rare words.
    """
    repeats = np.minimum(counts.data, MOST_REPEATS, dtype=np.float64)
    usual = repeats.mean() if len(repeats) else 1.0
    totals = np.bincount(counts.indices, repeats, counts.shape[1]) / usual
    return ((totals + 1) / (np.bincount(counts.indices, minlength=counts.shape[1]) + 1)).astype(np.float32)


def unit_rows(matrix: Matrix) -> Matrix:
    """Each row divided by its length. A row of zeros stays so."""
    lengths = np.sqrt(_row_sums(csr((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)))
    return with_data(matrix, matrix.data / per_entry(matrix, np.where(lengths > 0, lengths, 1)))


def _row_sums(matrix: Matrix) -> Array:
    return matrix @ np.ones(matrix.shape[1], np.float32)


def per_entry(matrix: Matrix, row_values: Array) -> Array:
    return np.repeat(row_values, np.diff(matrix.indptr))


def with_data(matrix: Matrix, data: Array) -> Matrix:
    # scipy sorts indices in place, so two matrices must not share them.
    return csr((np.asarray(data, np.float32), matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape)
