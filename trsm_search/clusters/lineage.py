"""Cluster ids that last: which clusters of a new tree inherit the ids of the last, and what the other ids stand for.

A cluster's id is the tag of the model that first had it, and the number of its node there. The ids that last are those
of the browsable clusters and of the broader cuts. Any other is unknown to the next model.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trsm_search.clusters.tree import Tree
from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Array, Lists, Matrix, csr, frozen

LASTING_CUT = 100
# A cluster inherits an id if it has this share of the old cluster's documents, and they are this share of its own.
LEAST_KEPT, LEAST_SHARE = 2 / 3, 1 / 2
RETIRED = -1
_TOP, _BROWSABLE, _IN_A_CUT = range(3)  # a node's standing


class Lineage(NamedTuple):
    """The ids that come from earlier models."""

    ids: Vocabulary
    heirs: Array  # int32, by id: the node that has it now, or RETIRED
    successors: Lists  # by id: the nodes that it stands for, with how many of its documents each took


NO_LINEAGE = Lineage(Vocabulary.of([]), frozen((), np.int32), Lists.empty())


def lasting_nodes(tree: Tree) -> Array:
    """The nodes whose ids are handed on, in rising order."""
    return np.union1d(tree.browsable, np.arange(min(2 * LASTING_CUT - 1, len(tree.start))))


def inherited_ids(lineage: Lineage) -> dict[int, str]:
    """By node, for those that have the id of an earlier model's cluster."""
    held = np.flatnonzero(lineage.heirs != RETIRED).tolist()
    return {int(lineage.heirs[place]): lineage.ids.term(place).decode() for place in held}


def inherit(
    old: Tree, id_of: Callable[[int], str], lineage: Lineage, new: Tree, old_rows: Array, new_rows: Array
) -> Lineage:
    """The lineage of a new tree, from the last one with its ids and lineage.

    The rows are those that the documents which both trees hold have in each. An id is dropped, and so becomes an
    error, when none of its documents is left: it must never come to stand for nothing in silence.
    """
    olds, news = lasting_nodes(old), lasting_nodes(new)
    shared = _shared(old, olds, old_rows, new, news, new_rows)
    heirs = _heirs(shared, _standing(old, olds), _standing(new, news))
    retired = np.flatnonzero(lineage.heirs == RETIRED)
    ids = [*(id_of(node).encode() for node in olds.tolist()), *map(lineage.ids.term, retired.tolist())]
    stood_for = lineage.successors.matrix(len(old.start))[retired][:, olds].astype(bool)
    by_leaf = csr(shared[:, news.searchsorted(new.leaves)])
    found = [
        _successors(taken, shared[0, news.searchsorted(new.leaves)], new) for taken in (by_leaf, stood_for @ by_leaf)
    ]
    lists = Lists.joined([(np.diff(each.indptr), each.indices, each.data) for each in found])
    nodes = np.append(np.where(heirs == RETIRED, RETIRED, news[heirs]), np.full(len(retired), RETIRED))
    lists = lists.where(nodes[lists.owners] == RETIRED)
    kept = sorted(np.flatnonzero((nodes != RETIRED) | (np.diff(lists.starts) > 0)).tolist(), key=ids.__getitem__)
    successors = Lists.from_matrix(lists.matrix(len(new.start))[kept])
    return Lineage(Vocabulary.of([ids[place] for place in kept]), frozen(nodes[kept], np.int32), successors)


def _shared(old: Tree, olds: Array, old_rows: Array, new: Tree, news: Array, new_rows: Array) -> Array:
    """By old node and new node: how many documents are in both. The first row and column are the roots'."""
    edges = [np.union1d(tree.start[nodes], tree.stop[nodes]) for tree, nodes in ((old, olds), (new, news))]
    before = np.zeros((len(edges[0]), len(edges[1])), np.int64)
    np.add.at(before, (edges[0].searchsorted(old_rows, "right"), edges[1].searchsorted(new_rows, "right")), 1)
    before = before.cumsum(axis=0).cumsum(axis=1)
    inside = before[edges[0].searchsorted(old.stop[olds])] - before[edges[0].searchsorted(old.start[olds])]
    return inside[:, edges[1].searchsorted(new.stop[news])] - inside[:, edges[1].searchsorted(new.start[news])]


def _standing(tree: Tree, nodes: Array) -> Array:
    return np.where(np.isin(nodes, tree.top), _TOP, np.where(np.isin(nodes, tree.browsable), _BROWSABLE, _IN_A_CUT))


def _heirs(shared: Array, was: Array, now: Array) -> Array:
    """For each old node, the new one that inherits its id, or RETIRED. What could be browsed still can."""
    had, has = shared[:, :1], shared[:1]
    fits = (shared > 0) & (shared >= LEAST_KEPT * had)
    fits &= (shared >= LEAST_SHARE * has) | ((was[:, None] == _TOP) & (now == _TOP))  # a small subject may grow fast
    olds, news = np.nonzero(fits & ((now != _IN_A_CUT) | (was[:, None] == _IN_A_CUT)))
    jaccard = shared[olds, news] / (had[olds, 0] + has[0, news] - shared[olds, news])
    heirs, taken = np.full(len(shared), RETIRED), {0}
    heirs[0] = 0
    for place in np.lexsort((-jaccard, np.maximum(was[olds], now[news]))):
        if heirs[olds[place]] == RETIRED and news[place] not in taken:
            heirs[olds[place]] = news[place]
            taken.add(news[place])
    return heirs


def _successors(taken: Matrix, known: Array, tree: Tree) -> Matrix:
    """By id and node: how many of the id's documents each of its successors took.

    `taken` has that count for every leaf, and `known` is how many documents each leaf has from the last tree. The
    successors are the leaves that come mostly from the id, and the one that took most, merged where they fill
    a browsable cluster.
    """
    owners = Lists.from_matrix(taken).owners
    is_chosen = 2 * taken.data >= known[taken.indices]
    is_chosen[np.lexsort((-taken.data, owners))[taken.indptr[:-1][np.diff(taken.indptr) > 0]]] = True
    chosen = Lists.from_matrix(taken).where(is_chosen).matrix(len(tree.leaves))

    paths = [[0, *path] for path in tree.paths()] if len(tree.leaves) > 1 else [[0]] * len(tree.leaves)
    nodes = np.array([node for path in paths for node in path], np.int64)
    under = Lists.of(np.cumsum([0, *map(len, paths)]), nodes, np.ones(len(nodes))).matrix(len(tree.start))
    whole = chosen.astype(bool) @ under
    whole.data = (whole.data == np.bincount(nodes)[whole.indices]).astype(np.float32)
    pairs = np.array(sorted({pair for path in paths for pair in pairwise(path)}), int).reshape(-1, 2)
    children = csr((np.ones(len(pairs), np.float32), tuple(pairs.T)), shape=(len(tree.start),) * 2)
    successors = csr((whole - whole @ children).multiply(chosen @ under))
    successors.eliminate_zeros()
    successors.sort_indices()
    return successors
