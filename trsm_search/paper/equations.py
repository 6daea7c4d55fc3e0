"""The relation and the weights of Kawasaki, Nguyen and Ho (2000), as printed."""

import numpy as np

from trsm_search.checks import checked_count
from trsm_search.corpus.weighting import per_entry, unit_rows, with_data
from trsm_search.numerics.arrays import Array, Lists, Matrix
from trsm_search.numerics.compiled import over_blocks
from trsm_search.thesaurus.relation import Relation


def paper_relation(counts: Matrix, theta: int) -> Relation:
    """Kawasaki's equation 1 as printed: words that share at least theta rows. A pair's strength is its cosine."""
    theta = checked_count("theta", theta)
    rows = (counts > 0).astype(np.int32)
    words = rows.T.tocsr()
    frequency = np.diff(words.indptr).astype(np.float64)

    def block(start: int, stop: int) -> tuple[Array, Array, Array]:
        pairs = (words[start:stop] @ rows).tocoo()
        kept = (pairs.data >= theta) & (pairs.row + start != pairs.col)
        row, other = pairs.row[kept], pairs.col[kept]
        strengths = (pairs.data[kept] / np.sqrt(frequency[row + start] * frequency[other])).astype(np.float32)
        order = np.lexsort((other, -strengths, row))
        return np.bincount(row, minlength=stop - start), other[order], strengths[order]

    return Relation(Lists.joined(over_blocks(block, counts.shape[1], 512)), theta)


def extended_weights(counts: Matrix, document_frequency: Array, document_count: int, classes: Lists) -> Matrix:
    """Kawasaki's equation 4 over each document's upper approximation, normalised to unit length.

    Logarithms are natural. A count below 1, which only a boost can give, is taken as 1.
    """
    word_count = counts.shape[1]
    rarity = np.log(max(document_count, 1) / np.maximum(document_frequency, 1))
    own = with_data(counts, (1 + np.log(np.maximum(counts.data, 1))) * rarity[counts.indices])
    lightest = np.full(counts.shape[0], np.inf)
    np.minimum.at(lightest, per_entry(own, np.arange(counts.shape[0])), own.data)

    relation = classes.matrix(word_count).astype(bool)
    relation.resize(word_count, word_count)
    held = counts.astype(bool)
    added = (held @ relation) > held
    tolerated = with_data(added, per_entry(added, lightest) * (rarity / (1 + rarity))[added.indices])
    return unit_rows(own + tolerated)
