"""Enriching documents with the words that their own words tolerate, before they are compared."""

import numpy as np

from trsm_search.corpus.weighting import unit_rows
from trsm_search.numerics.arrays import Array, Lists, Matrix
from trsm_search.numerics.compiled import kernel, over_blocks
from trsm_search.numerics.strongest import insert_ranked

ENRICHING_MEMBERS = 10  # how much of each word's class enriches a document
ADDED_WORDS = 20
ADDED_LENGTH = 0.3  # of the added words' vector, against 1 for the document's own


def enrich(impacts: Matrix, idf: Array, classes: Lists) -> Matrix:
    """Unit vectors of each document's words and the strongest part of its upper approximation.

    Unlike equation 4, a tolerated word weighs more the more of the document's words tolerate it, and the more strongly.
    `idf` covers every column; words past the end of `classes` tolerate nothing.
    """
    documents = Lists.from_matrix(impacts)
    word_weights = np.array(idf, np.float32)

    def block(start: int, stop: int) -> tuple[Array, Array, Array]:
        room = documents.starts[stop] - documents.starts[start] + (stop - start) * ADDED_WORDS
        lengths, ids, weights = np.empty(stop - start, np.int64), np.empty(room, np.int32), np.empty(room, np.float32)
        size = _enrich(documents, word_weights, classes, start, lengths, ids, weights)
        return lengths, ids[:size], weights[:size]

    return unit_rows(Lists.joined(over_blocks(block, documents.size, 8192)).matrix(impacts.shape[1]))


@kernel
def _enrich(
    documents: Lists, idf: Array, classes: Lists, start: int, lengths: Array, ids: Array, weights: Array
) -> int:
    """Write the rows from `start` on, not yet normalised, and return the number of entries."""
    support = np.zeros(len(idf), np.float32)
    met = np.zeros(len(idf) + 1, np.int32)
    size = 0
    for row in range(len(lengths)):
        first, last = documents.starts[start + row], documents.starts[start + row + 1]
        met_count, added, own_square, added_square = 0, 0, 0.0, 0.0
        for entry in range(first, last):
            word = documents.ids[entry]
            weight = documents.weights[entry] * idf[word]
            ids[size], weights[size] = word, weight
            size += 1
            own_square += weight**2
            if weight > 0 and word < len(classes.starts) - 1:
                best = classes.starts[word]
                for member in range(best, min(best + ENRICHING_MEMBERS, classes.starts[word + 1])):
                    other = classes.ids[member]
                    if support[other] == 0:
                        met[met_count] = other
                        met_count += 1
                    support[other] += weight * classes.weights[member]
        for entry in range(first, last):
            support[documents.ids[entry]] = 0
        added_ids, added_weights = ids[size : size + ADDED_WORDS], weights[size : size + ADDED_WORDS]
        for place in range(met_count):
            other = met[place]
            weight, support[other] = support[other] * idf[other], 0
            if weight > 0 and (added < ADDED_WORDS or weight >= added_weights[-1]):
                added = insert_ranked(added_ids, added_weights, added, other, weight)
        for place in range(added):
            added_square += added_weights[place] ** 2
        for place in range(added):
            added_weights[place] *= ADDED_LENGTH * np.sqrt(own_square / added_square)
        size += added
        lengths[row] = last - first + added
    return size
