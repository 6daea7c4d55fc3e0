"""Each document's nearest neighbours by cosine, without comparing all pairs."""

from typing import Any

import numpy as np

from trsm_search.numerics.arrays import Array, Lists, Matrix, starts_of
from trsm_search.numerics.compiled import kernel, over_blocks
from trsm_search.numerics.strongest import insert_ranked

# Postings read for each document: as many as the whole job may read, but never fewer than the least.
TOTAL_POSTINGS = 200_000_000
LEAST_POSTINGS = 1500
SPARE = 15  # candidates that are scored in full, beyond those asked for
GRADES = 256
BLOCK = 2048


def nearest_neighbours(vectors: Matrix, count: int, *, postings: int | None = None) -> Lists:
    """Up to `count` other rows for each row, with their cosines, strongest first. Rows have unit or zero length.

    Candidates come from the heaviest postings of a row's terms, and the best of them are scored in full. So every
    cosine is exact, and on large input some true neighbours are missed. `postings` is how many to read for a row.
    """
    size, terms = vectors.shape
    rows, columns = Lists.from_matrix(vectors), _heaviest_first(vectors)
    budget = postings or max(LEAST_POSTINGS, TOTAL_POSTINGS // max(size, 1))
    ids, cosines = np.zeros((size, count), np.int32), np.zeros((size, count), np.float32)

    def search(start: int, stop: int) -> None:
        scores, dense = np.zeros(size, np.float32), np.zeros(terms, np.float32)
        space = np.empty(size + 1, np.uint32), np.empty(size, np.uint8), np.zeros(GRADES, np.int32)
        work: list[Any] = [start, stop, budget, count + SPARE, scores, dense, *space, ids, cosines]
        _search(*_unsigned(rows), *_unsigned(columns), *work)

    if count:
        over_blocks(search, size, BLOCK)
    found = cosines > 0
    return Lists.of(starts_of(found.sum(axis=1)), ids[found], np.minimum(cosines[found], 1))


def _unsigned(lists: Lists) -> tuple[Array, Array, Array]:
    """numba checks every signed index for being negative, which slows the inner loops."""
    return lists.starts.view(np.uint64), lists.ids.view(np.uint32), lists.weights


def _heaviest_first(vectors: Matrix) -> Lists:
    """Each term's rows, by falling weight."""
    columns = vectors.tocsc()
    starts, ids, weights = columns.indptr, columns.indices, columns.data

    def sort(start: int, stop: int) -> None:
        part = slice(starts[start], starts[stop])
        term = np.repeat(np.arange(stop - start, dtype=np.int64), np.diff(starts[start : stop + 1]))
        # One sort of packed keys is several times faster than an indirect sort.
        lightness = (0xFFFF * (1 - np.clip(weights[part], 0, 1))).astype(np.int64)
        order = np.sort(term << 52 | lightness << 36 | np.arange(len(term))) & (1 << 36) - 1
        ids[part], weights[part] = ids[part][order], weights[part][order]

    over_blocks(sort, vectors.shape[1], 1024)
    return Lists.of(starts, ids, weights)


@kernel
def _search(
    starts: Array,
    terms: Array,
    weights: Array,
    posting_starts: Array,
    posting_rows: Array,
    posting_weights: Array,
    first: int,
    stop: int,
    budget: int,
    shortlist: int,
    scores: Array,
    dense: Array,
    seen: Array,
    grades: Array,
    histogram: Array,
    ids: Array,
    cosines: Array,
) -> None:
    for row in range(first, stop):
        found = np.uint64(0)
        for at in range(starts[row], starts[row + 1]):
            term, weight = terms[at], weights[at]
            dense[term] = weight
            begin, end = posting_starts[term], posting_starts[term + 1]
            share = begin + np.uint64(budget * weight * weight + 2)  # the squares sum to 1
            for posting in range(begin, end if end < share else share):
                other = posting_rows[posting]
                score = scores[other]
                seen[found] = other
                found += np.uint64(score == 0)
                scores[other] = score + weight * posting_weights[posting] + np.float32(1e-30)

        # A histogram finds the best candidates without sorting them. Ties at the last grade are taken as they come.
        scores[row] = 0
        for place in range(found):
            other = seen[place]
            grade = np.uint8(np.sqrt(scores[other]) * np.float32(GRADES - 2))
            grades[place], scores[other] = grade, 0
            histogram[grade] += 1
        least, room = GRADES - 1, shortlist
        while least and histogram[least] < room:
            room -= histogram[least]
            least -= 1
        for place in range(GRADES):
            histogram[place] = 0
        kept = 0
        for place in range(found):
            if grades[place] >= least and seen[place] != row and (grades[place] > least or room > 0):
                room -= grades[place] == least
                seen[kept] = seen[place]
                kept += 1

        # Touching every candidate's cache lines first lets the waits for memory overlap.
        touched = np.float32(0)
        for place in range(kept):
            for at in range(starts[seen[place]], starts[seen[place] + 1], np.uint64(16)):
                touched += weights[at] + np.float32(terms[at])
        grades[0] = touched > 0  # or the compiler would drop that loop

        size, best_ids, best_cosines = 0, ids[row], cosines[row]
        for place in range(kept):
            other, cosine = seen[place], np.float32(0)
            for at in range(starts[other], starts[other + 1]):
                cosine += weights[at] * dense[terms[at]]
            if cosine > best_cosines[-1]:
                size = insert_ranked(best_ids, best_cosines, size, int(other), cosine)
        for at in range(starts[row], starts[row + 1]):
            dense[terms[at]] = 0
