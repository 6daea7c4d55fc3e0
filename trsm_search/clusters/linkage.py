"""Average link on a graph, by the nearest-neighbour chain.

Two clusters are as similar as the weight of the edges between them, over the product of their masses. With every pair
joined and sizes as masses, that is group-average link. With degrees as masses it is Paris (Bonald and others, 2018),
which grows no giant cluster.
"""

import heapq
from typing import NamedTuple

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.compiled import kernel


class _Clusters(NamedTuple):
    """By vertex. A cluster goes by one of its vertices, which alone has its number, mass and ceiling."""

    owner: Array  # union-find: a vertex of the same cluster
    number: Array  # SciPy's number for the cluster
    masses: Array
    ceiling: Array  # the similarity at which it was made


def average_link(
    starts: Array, ids: Array, weights: Array, masses: Array, *, unrelated: float = 0.0, power: float = 1.0
) -> tuple[Array, Array]:
    """Merge into one cluster. Returns the pairs, numbered as in SciPy, and their similarities, highest first.

    The graph is a symmetric CSR matrix with int32 ids and float32 weights, both of which are used up as work space.
    Masses are positive. `unrelated` is the weight of the edge that is imagined between parts that have none.
    Masses add up, and count to the given `power`.
    """
    count, masses = len(masses), masses.astype(np.float64) ** power
    pairs, similarities, vertices = np.zeros((count, 2), np.int64), np.zeros(count), np.arange(count, dtype=np.int32)
    owner, number, ceilings = vertices.copy(), vertices.copy(), np.full(count, np.inf)
    graph = starts.astype(np.int64), ids, weights
    done = _chain(graph, _Clusters(owner, number, masses, ceilings), pairs, similarities, power)

    # Parts with no edge between them are joined lightest first, which keeps the tree shallow and the strays together.
    parts = np.flatnonzero(owner == np.arange(count))
    heap = sorted(zip(masses[parts].tolist(), number[parts].tolist(), ceilings[parts].tolist(), strict=True))
    for made in range(done, count - 1):
        (mass, one, ceiling), (other_mass, other, other_ceiling) = heapq.heappop(heap), heapq.heappop(heap)
        pairs[made], similarities[made] = (other, one), min(unrelated / (mass * other_mass), ceiling, other_ceiling)
        heapq.heappush(
            heap, ((mass ** (1 / power) + other_mass ** (1 / power)) ** power, count + made, similarities[made])
        )
    order = np.argsort(-similarities[: count - 1], kind="stable")
    return reordered(pairs, order, count), similarities[order]


def complete_graph(weights: Array) -> tuple[Array, Array, Array]:
    """A square float32 matrix as the graph that `average_link` takes."""
    count = len(weights)
    return np.arange(count + 1) * count, np.tile(np.arange(count, dtype=np.int32), count), weights.ravel()


def roots(pairs: Array, count: int) -> Array:
    """For each of `count` vectors, the cluster that it is in after some merges."""
    above = np.arange(count + len(pairs))
    above[pairs] = count + np.arange(len(pairs))[:, None]
    while not np.array_equal(higher := above[above], above):
        above = higher
    return above[:count]


def reordered(pairs: Array, order: Array, count: int) -> Array:
    """The same merges of `count` vectors in another order, which must still make each cluster before it is used."""
    number = np.arange(count + len(order))
    number[count + order] = count + np.arange(len(order))
    return number[pairs[order]]


@kernel
def _chain(
    graph: tuple[Array, Array, Array], clusters: _Clusters, pairs: Array, similarities: Array, power: float
) -> int:
    """Fill `pairs` and `similarities` with the merges of clusters that an edge joins, and return how many there are."""
    (starts, ids, weights), (owner, number, masses, ceiling), count = graph, clusters, len(clusters.masses)
    # A cluster's edges lie in a linked list of its vertices' slices: the last slice, the next, and the edges in each.
    last, following, filled = owner.copy(), np.full(count, -1, np.int32), (starts[1:] - starts[:-1]).astype(np.int32)
    chain, chained, seen = np.zeros(count, np.int32), np.zeros(count, np.int32), np.zeros(count, np.int32)
    totals, pull = np.zeros(count), np.zeros(count)  # `pull` is the similarity that brought each link into the chain
    done = 0
    for seed in range(len(masses)):
        depth = 0
        while depth or owner[seed] == seed:
            if depth == 0:
                chain[0], chained[seed], pull[0], depth = seed, 1, 0.0, 1
            cluster = chain[depth - 1]

            found, part = 0, cluster
            while part >= 0:
                for edge in range(starts[part], starts[part] + filled[part]):
                    other = ids[edge]
                    while owner[other] != other:
                        owner[other] = owner[owner[other]]
                        other = owner[other]
                    if other != cluster and weights[edge] > 0:
                        seen[found] = other
                        found += totals[other] == 0
                        totals[other] += weights[edge]
                part = following[part]

            # Write the summed edges back, so that the next visit is shorter.
            best, nearest, part, edge = 0.0, cluster, cluster, starts[cluster]
            for place in range(found):
                other = seen[place]
                while edge == starts[part + 1]:
                    filled[part] = edge - starts[part]
                    part = following[part]
                    edge = starts[part]
                ids[edge], weights[edge] = other, totals[other]
                edge += 1
                if totals[other] > best * masses[other]:
                    best, nearest = totals[other] / masses[other], other
                totals[other] = 0
            filled[part], following[part], last[cluster] = edge - starts[part], -1, part
            best /= masses[cluster]

            # Rounding can make a similarity differ between its two ends; the chain must never loop.
            if best > pull[depth - 1] and not chained[nearest]:
                chain[depth], chained[nearest], pull[depth] = nearest, 1, best
                depth += 1
            elif depth == 1:
                break
            else:
                depth -= 2
                kept = chain[depth]
                level = pull[depth + 1]
                level = ceiling[kept] if ceiling[kept] < level else level
                level = ceiling[cluster] if ceiling[cluster] < level else level
                pairs[done, 0], pairs[done, 1], similarities[done] = number[kept], number[cluster], level
                owner[cluster], number[kept], ceiling[kept], chained[kept] = kept, len(masses) + done, level, 0
                following[last[kept]], last[kept] = cluster, last[cluster]
                masses[kept] = (masses[kept] ** (1 / power) + masses[cluster] ** (1 / power)) ** power
                done += 1
    return done
