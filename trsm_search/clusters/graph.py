"""Agglomerating the neighbour graph inside groups of vectors."""

from collections import deque

import numpy as np

from trsm_search.clusters.linkage import average_link, reordered
from trsm_search.numerics.arrays import Array, Lists, Matrix, csr, starts_of
from trsm_search.numerics.compiled import over_blocks

NEIGHBOURS = 15  # more are ignored
BALANCE = 1.5  # the power of the masses: above 1, small clusters merge sooner, and few are left as tiny leaves
LEAST_MASS = 0.1
MOST_FOLLOWERS = 256  # edges that may lead to one vector
THREADED = 5000  # vectors


def link_groups(neighbours: Lists, groups: Array, sliver: float) -> Array:
    """The merges that make one cluster of each group, the closest first. No group is empty.

    A part of fewer than `sliver` vectors would be a tiny leaf beside a large cluster. So such parts are gathered into
    one, or moved down until they are inside a leaf.
    """
    count, members = len(groups), np.argsort(groups, kind="stable")
    bounds = starts_of(np.bincount(groups, minlength=1))
    places = np.empty(count, np.int32)
    places[members] = np.arange(count) - bounds[groups[members]]

    def link(group: int) -> tuple[Array, Array]:
        rows = members[bounds[group] : bounds[group + 1]]
        graph = _graph(neighbours, rows, groups, places)
        edges = graph.indptr, graph.indices.astype(np.int32), graph.data
        linked = average_link(*edges, graph.sum(axis=1) + LEAST_MASS, unrelated=1.0, power=BALANCE)
        pairs, similarities = _gathered(*linked, sliver)
        return np.append(rows, count + bounds[group] - group + np.arange(len(pairs)))[pairs], similarities

    block = 1 if count > THREADED else len(bounds)
    blocks = over_blocks(lambda start, stop: list(map(link, range(start, stop))), len(bounds) - 1, block)
    pairs, similarities = map(np.concatenate, zip(*(linked for part in blocks for linked in part), strict=True))
    return reordered(pairs, np.argsort(-similarities, kind="stable"), count)


def _graph(neighbours: Lists, rows: Array, groups: Array, places: Array) -> Matrix:
    """The symmetric graph of one group, whose vectors are `rows`. `places` numbers each vector within its group."""
    entries = neighbours.starts[rows, None] + np.arange(NEIGHBOURS)
    owners, ranks = np.nonzero(entries < neighbours.starts[rows + 1, None])
    entries = entries[owners, ranks]
    others = neighbours.ids[entries]
    inside = groups[others] == groups[rows[:1]]
    starts = starts_of(np.bincount(owners[inside], minlength=len(rows)))
    weights = neighbours.weights[entries[inside]]
    targets = _without_hubs(owners[inside], places[others[inside]], weights)
    graph = csr((weights, targets, starts), shape=(len(rows),) * 2)
    return graph + graph.T


def _without_hubs(sources: Array, targets: Array, weights: Array) -> Array:
    """The targets of some edges, where those past a vector's strongest lead instead to one of its other followers.

    Templated documents all have the same few neighbours. Linking reads all of a hub's edges for each one that joins it,
    which would take quadratic time.
    """
    crowded = np.flatnonzero(np.bincount(targets)[targets] > MOST_FOLLOWERS)
    crowded = crowded[np.lexsort((-weights[crowded], targets[crowded]))]
    firsts = targets[crowded].searchsorted(targets[crowded])
    ranks = np.arange(len(crowded)) - firsts
    is_excess = ranks >= MOST_FOLLOWERS
    targets[crowded[is_excess]] = sources[crowded[(firsts + ranks // MOST_FOLLOWERS - 1)[is_excess]]]
    return targets


def _gathered(pairs: Array, similarities: Array, sliver: float) -> tuple[Array, Array]:
    """Turn each run of slivers into a balanced subtree.

    Near-duplicates all have the same few neighbours, so they join their cluster one by one, and would each be a leaf.
    """
    count, merges = len(pairs) + 1, pairs.tolist()
    sizes, runs = [1] * count, dict[int, list[int]]()  # by a run's last cluster: the run's merges
    for merge, pair in enumerate(merges):
        if sizes[pair[0]] < sizes[pair[1]]:
            pair.reverse()
        sizes.append(sizes[pair[0]] + sizes[pair[1]])
        if sizes[pair[1]] < sliver < sizes[pair[0]] / 2:
            runs[count + merge] = runs.pop(pair[0], [])
            runs[count + merge].append(merge)
    levels = [np.inf] * count + similarities.tolist()
    for run in runs.values():
        core, waiting = merges[run[0]][0], deque(merges[merge][1] for merge in run)
        level, size = levels[count + run[-1]], sizes[count + run[-1]]
        for merge in run[:-1]:
            merges[merge] = one, other = waiting.popleft(), waiting.popleft()
            sizes[count + merge] = sizes[one] + sizes[other]
            levels[count + merge] = min(level * size / sizes[count + merge], levels[one], levels[other])
            waiting.append(count + merge)
        merges[run[-1]] = core, waiting[0]
    for top in sorted(runs):
        # What is still a sliver sinks down the smaller branches, until it is part of a leaf.
        core, stray = merges[top - count]
        while sizes[stray] < sliver < sizes[core] / 2 and core >= count:
            small, large = sorted(merges[core - count], key=sizes.__getitem__)
            merges[top - count], merges[core - count] = (large, core), (small, stray)
            sizes[core], level = sizes[small] + sizes[stray], min(levels[small], levels[stray])
            levels[top], levels[core] = min(levels[core], level), level
            top, core = core, small
    order = np.lexsort((sizes[count:], np.negative(levels[count:])))
    return reordered(np.array(merges, np.int64).reshape(-1, 2), order, count), np.array(levels[count:])[order]
