"""Keeping the few heaviest of many weighted ids."""

import numpy as np

from trsm_search.numerics.arrays import Array, Lists, starts_of
from trsm_search.numerics.compiled import kernel, over_blocks


@kernel
def insert_ranked(ids: Array, weights: Array, size: int, candidate: int, weight: float | np.float32) -> int:
    """Insert into a list of `size` entries, heaviest first and then by id, and return its new size.

    A full list drops its lightest entry.
    """
    place = size
    while place and (weights[place - 1] < weight or (weights[place - 1] == weight and ids[place - 1] > candidate)):
        if place < len(ids):
            ids[place], weights[place] = ids[place - 1], weights[place - 1]
        place -= 1
    if place < len(ids):
        ids[place], weights[place] = candidate, weight
    return min(size + 1, len(ids))


def strongest(lists: Lists, limit: int) -> Lists:
    """The `limit` heaviest entries of each list, heaviest first."""
    starts = starts_of(np.minimum(np.diff(lists.starts), limit))
    ids, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    over_blocks(lambda start, stop: _strongest(lists, start, stop, starts, ids, weights), lists.size, 8192)
    return Lists.of(starts, ids, weights)


@kernel
def _strongest(lists: Lists, start: int, stop: int, starts: Array, ids: Array, weights: Array) -> None:
    for number in range(start, stop):
        kept_ids, kept_weights = ids[starts[number] : starts[number + 1]], weights[starts[number] : starts[number + 1]]
        size = 0
        for entry in range(lists.starts[number], lists.starts[number + 1]):
            size = insert_ranked(kept_ids, kept_weights, size, lists.ids[entry], lists.weights[entry])
