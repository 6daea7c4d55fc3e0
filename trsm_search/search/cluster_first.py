"""Cluster-first search: which leaves of the tree a query searches."""

import numpy as np

from trsm_search.numerics.arrays import Array, Lists, Matrix, csr
from trsm_search.numerics.compiled import kernel
from trsm_search.search.word_scores import WeightedQuery, word_weights

# However small the share, the chosen leaves hold this many matches if the index has them.
LEAST_MATCHES = 10


def leaf_weights(impacts: Matrix, leaf_of: Array, sizes: Array) -> Lists:
    """For each word, its weight in each leaf, given each row's leaf and each leaf's size.

    The weight lies between a centroid's, which hides one good document in a large leaf, and the largest impact's,
    which ignores how many documents hold the word: it is the cube root of the mean cubed impact.
    """
    rows = np.arange(len(leaf_of), dtype=np.int32)
    members = csr(((1 / sizes[leaf_of]).astype(np.float32), (leaf_of, rows)), shape=(len(sizes), len(rows)))
    return Lists.from_matrix((members @ impacts.power(3)).power(1 / 3).T.tocsr())


@kernel
def leaf_nearness(
    leaves: tuple[Lists, Lists],
    leaf_count: int,
    query: WeightedQuery,
    idf: Array,
    bursts: Array,
    rarity: float,
    burstiness: float,
) -> Array:
    """The inner product of the query words' weights with each leaf's, from the base's rows and from the tail's."""
    weights, scores = word_weights(query, idf, bursts, rarity, burstiness), np.zeros(leaf_count)
    for starts, places, leaf_weights in leaves:
        for at, word in enumerate(query.words):
            if word < len(starts) - 1:
                for entry in range(starts[word], starts[word + 1]):
                    scores[places[entry]] += weights[at] * leaf_weights[entry]
    # Of the leaves that hold no query word, those beside the nearest in the tree are likeliest to hold related ones.
    nearest = 0
    for leaf in range(leaf_count):
        nearest = leaf if scores[leaf] > scores[nearest] else nearest
    for leaf in range(leaf_count):
        scores[leaf] = scores[leaf] or -abs(leaf - nearest)
    return scores


@kernel
def nearest_leaves(scores: Array, least: float, sizes: Array, wanted: float) -> Array:
    """Leaves that score `least` or more, nearest first and equals in tree order, until they hold `wanted` documents."""
    chosen, left = np.empty(len(scores), np.int64), scores.copy()
    count, held = 0, 0
    while count < len(scores) and held < wanted:
        nearest, score = 0, -np.inf
        for leaf in range(len(left)):
            if left[leaf] > score:
                nearest, score = leaf, left[leaf]
        if score < least or score == -np.inf:
            break
        chosen[count], left[nearest] = nearest, -np.inf
        count, held = count + 1, held + sizes[nearest]
    return chosen[:count]


@kernel
def ranges_of(leaves: Array, bounds: Array, row_count: int) -> Array:
    """The rising (start, stop) pairs of some leaves' base rows, and then of the whole tail."""
    is_chosen = np.zeros(len(bounds), np.bool_)
    for leaf in leaves:
        is_chosen[leaf] = True
    ranges, size = np.empty(2 * len(leaves) + 2, np.int64), 0
    for leaf in range(len(bounds)):
        if is_chosen[leaf]:
            if not leaf or not is_chosen[leaf - 1]:
                ranges[size] = bounds[leaf, 0]
                size += 2
            ranges[size - 1] = bounds[leaf, 1]
    ranges[size], ranges[size + 1] = bounds[-1, 1], row_count
    return ranges[: size + 2]


def topped_up(chosen: Array, scores: Array, match_leaves: Array) -> Array:
    """`chosen`, and the next nearest leaves that hold matches, until there are enough. Each match has its leaf."""
    counts = np.bincount(match_leaves, minlength=len(scores))
    others = np.where(counts > 0, scores, -np.inf)
    others[chosen] = -np.inf
    return np.append(chosen, nearest_leaves(others, -np.inf, counts, float(LEAST_MATCHES - counts[chosen].sum())))
