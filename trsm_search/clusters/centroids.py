"""Groups of documents seen through their centroids: which one a document is nearest to, and which are alike."""

from typing import NamedTuple

import numpy as np

from trsm_search.numerics.arrays import Array, Lists
from trsm_search.numerics.compiled import kernel, over_blocks

BLOCK = 4096
SIZE_PENALTY = 0.15  # a power of Ward's factor: enough that a large group does not swallow all the small ones


class Centroids(NamedTuple):
    """Weights are damped to the power 3/4, so that a group's broad vocabulary counts, not just its few top words."""

    sums: Array  # float32, by word and group
    damped: Array
    squares: Array  # by group: the squared length of `damped`
    sizes: Array

    @classmethod
    def of(cls, vectors: Lists, word_count: int, groups: Array) -> "Centroids":
        """`groups` numbers each row's group from 0, and none is empty."""
        sizes = np.bincount(groups)
        sums = np.zeros((word_count, len(sizes)), np.float32)
        _add_up(*vectors, groups, sums)
        damped = np.sqrt(sums * np.sqrt(sums))
        return cls(sums, damped, np.einsum("wg,wg->g", damped, damped, dtype=np.float64), sizes)

    def cosines(self, vectors: Lists, groups: Array) -> Array:
        """By row and group. A row is left out of its own group (-1 for none), which would otherwise never lose it."""
        cosines = np.zeros((vectors.size, len(self.sizes)), np.float32)
        arrays = *vectors, groups, self.sums, self.damped, self.squares, cosines
        over_blocks(lambda start, stop: _compare(start, stop, *arrays), vectors.size, BLOCK)
        return cosines

    def merges(self, families: Array) -> Array:
        """Merge the groups, numbered as in SciPy: first within families, then across them.

        Groups are alike when they depart from the collection's mean in the same direction. Plain cosines would merge
        the groups that are closest to that mean, into a catch-all.
        """
        count, sizes = len(self.sizes), self.sizes.astype(np.float64)
        departures = self.damped * (sizes**0.25).astype(np.float32)
        departures -= np.outer(departures.sum(axis=1), (sizes / sizes.sum()).astype(np.float32))
        # einsum adds in a fixed order, where BLAS follows its thread count.
        departures = np.ascontiguousarray(departures.T)
        products = np.einsum("gw,hw->gh", departures, departures).astype(np.float64)
        barred = np.where(np.eye(count), np.inf, 1e6 * (families[:, None] != families))
        number, pairs = list(range(count)), []
        for made in range(count, 2 * count - 1):
            lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
            ward = sizes[:, None] * sizes / (sizes[:, None] + sizes)
            costs = (1 - products / (lengths[:, None] * lengths)) * ward**SIZE_PENALTY + barred
            kept, gone = divmod(int(costs.argmin()), count)
            pairs.append((number[kept], number[gone]))
            products[kept] += products[gone]
            products[:, kept] += products[:, gone]
            sizes[kept] += sizes[gone]
            number[kept] = made
            barred[gone] = barred[:, gone] = np.inf
        return np.array(pairs, np.int64).reshape(-1, 2)


@kernel
def _add_up(starts: Array, words: Array, weights: Array, groups: Array, sums: Array) -> None:
    for row in range(len(groups)):
        for at in range(starts[row], starts[row + 1]):
            sums[words[at], groups[row]] += weights[at]


@kernel
def _compare(
    first: int,
    stop: int,
    starts: Array,
    words: Array,
    weights: Array,
    groups: Array,
    sums: Array,
    damped: Array,
    squares: Array,
    cosines: Array,
) -> None:
    for row in range(first, stop):
        own, scores, product, lost = groups[row], cosines[row], 0.0, 0.0
        for at in range(starts[row], starts[row + 1]):
            weight, by_group = weights[at], damped[words[at]]
            for group in range(len(scores)):
                scores[group] += weight * by_group[group]
            if own >= 0:
                rest = abs(sums[words[at], own] - weight)
                rest = np.sqrt(rest * np.sqrt(rest))
                product += weight * rest
                lost += by_group[own] * by_group[own] - rest * rest
        for group in range(len(scores)):
            scores[group] /= np.sqrt(squares[group] + 1e-3)
        if own >= 0:
            scores[own] = product / np.sqrt(abs(squares[own] - lost) + 1e-3)
