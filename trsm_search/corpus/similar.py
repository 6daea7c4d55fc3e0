"""The rows nearest to one document: for "more like this", and for placing a new document."""

import numpy as np

from trsm_search.corpus.records import Bags, Block
from trsm_search.numerics.arrays import Array, Lists, Matches
from trsm_search.numerics.compiled import kernel, over_blocks
from trsm_search.numerics.strongest import insert_ranked

# A document is compared by its heaviest words, until their postings pass this number.
HEAVIEST_WORDS = 48
POSTINGS_READ = 10_000


def similar_rows(bags: Bags, words: Array, impacts: Array) -> Matches:
    """Every row that shares one of a document's heaviest words, with the cosine over those words."""
    rows, cosines = [], []
    for block, first in ((bags.base, 0), (bags.tail, bags.base.vectors.size)):
        sums, met = np.zeros(len(block.norms), np.float32), np.empty(len(block.norms) + 1, np.int32)
        found = np.sort(met[: _cosines(block, first, bags.idf, words, impacts, sums, met)])
        rows.append(found + first)
        cosines.append(sums[found].astype(np.float64))
    return Matches(np.concatenate(rows), np.concatenate(cosines))


def nearest_base_rows(base: Block, idf: Array, documents: Lists, count: int) -> Lists:
    """For each document (words heaviest first), its `count` nearest base rows with their cosines, nearest first."""

    def block(start: int, stop: int) -> tuple[Array, Array, Array]:
        lengths = np.zeros(stop - start, np.int64)
        rows, cosines = np.empty((stop - start) * count, np.int32), np.empty((stop - start) * count, np.float32)
        size = _nearest(base, idf, documents, start, count, lengths, rows, cosines)
        return lengths, rows[:size], cosines[:size]

    return Lists.joined(over_blocks(block, documents.size, 512))


@kernel
def _cosines(block: Block, first: int, idf: Array, words: Array, impacts: Array, sums: Array, met: Array) -> int:
    """Fill `sums` for the rows met, counted from `first`, list those in `met`, and return how many there are."""
    postings = block.postings
    size, read, square = 0, 0, 0.0
    for at, word in enumerate(words):
        weight = impacts[at] * idf[word]
        square += weight**2
        if at < HEAVIEST_WORDS and read < POSTINGS_READ and word < len(postings.starts) - 1 and weight > 0:
            read += postings.starts[word + 1] - postings.starts[word]
            for place in range(postings.starts[word], postings.starts[word + 1]):
                row = postings.ids[place] - first
                if postings.weights[place] > 0:
                    met[size] = row
                    size += sums[row] == 0
                    sums[row] += max(weight * idf[word] * postings.weights[place], 1e-30)
    for row in met[:size]:
        sums[row] /= block.norms[row] * np.sqrt(square)
    return size


@kernel
def _nearest(
    base: Block, idf: Array, documents: Lists, start: int, count: int, lengths: Array, rows: Array, cosines: Array
) -> int:
    sums, met = np.zeros(len(base.norms), np.float32), np.empty(len(base.norms) + 1, np.int32)
    size = 0
    for at in range(len(lengths)):
        first, last = documents.starts[start + at], documents.starts[start + at + 1]
        own_rows, own_cosines = rows[size : size + count], cosines[size : size + count]
        for row in met[: _cosines(base, 0, idf, documents.ids[first:last], documents.weights[first:last], sums, met)]:
            if lengths[at] < count or sums[row] >= own_cosines[-1]:
                lengths[at] = insert_ranked(own_rows, own_cosines, lengths[at], row, sums[row])
            sums[row] = 0
        size += lengths[at]
    return size
