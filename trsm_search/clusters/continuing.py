"""The warm start: a tree that keeps the last model's clusters, and follows a freshly learned tree where it must.

Two trees of nearly the same documents differ in half of their leaves, so ids cannot last by matching alone. Here a
document stays in its leaf, and the fresh tree only advises: where new documents go, which documents are under the wrong
subject, which subjects lack a top cluster, and in what order the clusters split.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from trsm_search.clusters import layout
from trsm_search.clusters.graph import link_groups
from trsm_search.clusters.linkage import average_link, complete_graph, roots
from trsm_search.clusters.tree import Tree
from trsm_search.corpus.records import NO_ROW
from trsm_search.numerics.arrays import Array, Lists, starts_of

MOST_CHANGE = 0.5  # when more than this share of the documents has come or gone, the fresh tree is taken whole
MOST_LOST = 0.3  # of a cluster's documents, at one relearning: few enough for it to keep its id
MOVES = 0.8  # documents that may change their top cluster, for each that has come or gone
SUBJECTS = 0.7  # the fresh tree is cut into this many subjects for each of its top clusters
THEMES = 2  # likewise, for the finer cut by which documents move between the leaves of a top cluster
LEAF_MOVES = 1.0  # how many may do that, for each that has come or gone
NEW_SHARE = 0.7  # a fresh cluster is taken over if this share of its documents have no leaf yet
DWINDLED = 1 / 20  # of the leaf size: a smaller leaf is dissolved
BALANCE = 1.2  # the power of the clusters' sizes: above 1, a small cluster is split off only in a finer cut
LOOSE = -1

Path = tuple[int, ...]  # a leaf's clusters from the top down, itself last


class _Advice(NamedTuple):
    """What the fresh tree says."""

    leaves: Array  # by vector: its fresh leaf
    subjects: Array  # by fresh leaf
    themes: Array  # by fresh leaf
    parted: Array  # by two fresh leaves: how many splits among the leaves it takes to part them

    @classmethod
    def of(cls, order: Array, tree: Tree, copies: Array, is_new: Array) -> "_Advice":
        """A subject is a cluster of a broad cut, or a top cluster whose documents are nearly all new."""
        leaves, count = np.empty(len(order), np.int64), len(tree.leaves)
        leaves[order] = tree.leaf_of_rows()[np.cumsum(copies[order]) - 1]
        firsts, splits = tree.start[tree.leaves], tree.start[2::2]
        gaps = np.argsort(splits[np.isin(splits, firsts)]) + 1
        parted = np.full((count, count), float(count))
        for leaf in range(count - 1):
            parted[leaf, leaf + 1 :] = parted[leaf + 1 :, leaf] = np.minimum.accumulate(gaps[leaf:])
        tops = tree.start[tree.top].searchsorted(firsts, "right") - 1
        is_novel = np.bincount(tops[leaves], is_new) >= NEW_SHARE * np.bincount(tops[leaves])
        broad = np.append(0, np.cumsum(gaps < np.ceil(SUBJECTS * len(tree.top))))
        subjects = np.unique(np.where(is_novel[tops], -1 - tops, broad), return_inverse=True)[1]
        return cls(leaves, subjects, np.append(0, np.cumsum(gaps < THEMES * len(tree.top))), parted)

    def counts(self, groups: Array, count: int, copies: Array) -> Array:
        """By fresh leaf and group: the documents in both. They are whole numbers, so any order of adding agrees."""
        held = groups != LOOSE
        cells = self.leaves[held] * count + groups[held]
        return np.bincount(cells, copies[held], len(self.parted) * count).reshape(-1, count)

    def mean_nearness(self, counts: Array) -> Array:
        """By fresh leaf and group: how late the fresh tree parts the leaf from the group's documents, on average."""
        return np.rint(16 * np.log(self.parted)) @ counts / np.maximum(counts.sum(axis=0), 1)


def _homes(counts: Array, kinds: Array) -> Array:
    """For each group, the kind of fresh leaf that most of its documents are in, or -1 if it is empty."""
    by_kind = np.zeros((kinds.max() + 1, counts.shape[1]))
    np.add.at(by_kind, kinds, counts)
    return np.where(by_kind.any(axis=0), by_kind.argmax(axis=0), -1)


def continued(
    old: Tree, origins: Array, order: Array, fresh: Tree, neighbours: Lists, copies: Array
) -> tuple[Array, Tree]:
    """The vectors in tree order, and their tree.

    Args:
        old: The last model's tree.
        origins: By vector, its row in that tree, or NO_ROW.
        order: The vectors in the order of `fresh`, the tree that was learned from them alone.
    """
    rows, known = int(copies.sum()), int(copies[origins != NO_ROW].sum())
    change = 1 - known / max(rows, old.stop[0], 1)
    if change > MOST_CHANGE or len(old.leaves) < 2 or len(fresh.leaves) < 2:
        return order, fresh
    advice, leaf_size = _Advice.of(order, fresh, copies, origins == NO_ROW), layout.leaf_size_for(rows)
    # A top cluster that is a leaf is written twice, so that it can gain other leaves.
    paths = [tuple(path * 2 if len(path) == 1 else path) for path in old.paths()]
    leaves = np.where(origins == NO_ROW, LOOSE, old.leaf_of_rows()[origins])
    sizes = np.bincount(leaves + 1, copies, len(paths) + 1)[1:]
    leaves[np.isin(leaves, np.flatnonzero(sizes < DWINDLED * leaf_size))] = LOOSE
    if (leaves == LOOSE).all():
        return order, fresh
    tops = _tops(advice, leaves, paths, copies, MOVES * change * known)
    _loosen(advice, leaves, paths, tops, copies, LEAF_MOVES * change * known)
    _settle(advice, leaves, paths, tops, neighbours, copies, leaf_size)
    used, leaves = np.unique(leaves, return_inverse=True)
    merges, kept = _merges(advice, leaves, [paths[leaf] for leaf in used], neighbours, copies, leaf_size)
    return layout.lay_out(merges, copies, leaf_size, kept)


def _tops(advice: _Advice, leaves: Array, paths: list[Path], copies: Array, most_moved: float) -> Array:
    """By fresh leaf: the top cluster that its loose documents join. Documents that are to move are made loose.

    A top cluster belongs to the subject that most of its documents have. A subject that has none gets a new one,
    numbered below 0, and its documents move there a few at each relearning.
    """
    names, top_of = np.unique([path[0] for path in paths], return_inverse=True)
    tops = np.where(leaves == LOOSE, LOOSE, top_of[leaves])
    counts = advice.counts(tops, len(names), copies)
    homes = _homes(counts, advice.subjects)
    lacking = np.setdiff1d(advice.subjects, homes)
    largest_first = np.argsort(-np.bincount(advice.subjects[advice.leaves], copies)[lacking], kind="stable")
    founded = lacking[largest_first][: max(layout.MOST_TOP_CLUSTERS - np.count_nonzero(homes >= 0), 0)]

    fits = advice.subjects[:, None] == homes
    votes = advice.parted**2 @ counts
    chosen = names[np.where(fits | ~fits.any(axis=1, keepdims=True), votes, -1).argmax(axis=1)]
    is_founded = np.isin(advice.subjects, founded)
    chosen[is_founded] = -1 - advice.subjects[is_founded]

    can_move = (fits.any(axis=1) | is_founded)[advice.leaves]
    strays = np.flatnonzero((tops != LOOSE) & ~fits[advice.leaves, tops] & can_move)
    # Those that lie furthest from the rest of their top cluster go first, a fresh leaf at a time.
    nearness = advice.mean_nearness(counts * fits)
    strays = strays[np.lexsort((advice.leaves[strays], nearness[advice.leaves[strays], tops[strays]]))]
    leaves[_affordable(strays, tops, counts.sum(axis=0), copies, most_moved)] = LOOSE
    return chosen


def _loosen(advice: _Advice, leaves: Array, paths: list[Path], tops: Array, copies: Array, most_moved: float) -> None:
    """Make loose some documents that are in the right top cluster, but in a leaf of another theme."""
    counts, top_of = advice.counts(leaves, len(paths), copies), np.array([path[0] for path in paths])
    fits, inside = advice.themes[:, None] == _homes(counts, advice.themes), tops[:, None] == top_of
    is_stray = inside & ~fits & (fits & inside).any(axis=1, keepdims=True)
    strays = np.flatnonzero((leaves != LOOSE) & is_stray[advice.leaves, leaves])
    strays = strays[np.argsort(advice.mean_nearness(counts)[advice.leaves[strays], leaves[strays]], kind="stable")]
    leaves[_affordable(strays, leaves, counts.sum(axis=0), copies, most_moved)] = LOOSE


def _affordable(strays: Array, groups: Array, sizes: Array, copies: Array, most_moved: float) -> Array:
    """The first of some vectors, as far as the whole and each one's group can spare them."""
    by_group = np.argsort(groups[strays], kind="stable")
    theirs, lost = groups[strays[by_group]], starts_of(copies[strays[by_group]])
    strays = strays[np.sort(by_group[lost[1:] - lost[theirs.searchsorted(theirs)] <= MOST_LOST * sizes[theirs]])]
    return strays[np.cumsum(copies[strays]) <= most_moved]


def _settle(
    advice: _Advice, leaves: Array, paths: list[Path], tops: Array, neighbours: Lists, copies: Array, leaf_size: int
) -> None:
    """Give every loose document a leaf of its top cluster: its neighbours', or else a new one, added to `paths`."""
    counts, top_of = advice.counts(leaves, len(paths), copies), np.array([path[0] for path in paths])
    loose = np.flatnonzero(leaves == LOOSE)
    waiting = np.bincount(advice.leaves[loose], copies[loose], len(tops))
    inside = tops[:, None] == top_of
    fits = inside & (advice.themes[:, None] == _homes(counts, advice.themes))
    fits |= inside & ~fits.any(axis=1, keepdims=True)
    votes = (advice.parted**2 @ counts) * fits
    nearest, has_host = votes.argmax(axis=1), votes.any(axis=1)
    is_new = (waiting >= leaf_size / 2) & (waiting >= NEW_SHARE * (waiting + (counts * inside).sum(axis=1)))
    is_new = (waiting > 0) & (is_new | ~has_host)

    linked = Lists.from_matrix(neighbours.matrix(len(leaves))[loose])
    theirs = leaves[linked.ids]
    counted = (theirs != LOOSE) & fits[advice.leaves[loose][linked.owners], theirs]
    ballots = Lists(linked.starts, theirs, linked.weights**2).where(counted).matrix(len(paths))
    ballots.sum_duplicates()
    has_votes, ranked = np.diff(ballots.indptr) > 0, np.lexsort((-ballots.data, Lists.from_matrix(ballots).owners))
    leaves[loose] = nearest[advice.leaves[loose]]
    leaves[loose[has_votes]] = ballots.indices[ranked[ballots.indptr[:-1][has_votes]]]

    founders = loose[is_new[advice.leaves[loose]]]
    leaves[founders] = (len(paths) + np.cumsum(is_new) - 1)[advice.leaves[founders]]
    for leaf in np.flatnonzero(is_new).tolist():
        paths.append((*(paths[nearest[leaf]][:-1] if has_host[leaf] else [int(tops[leaf])]), -1 - leaf))


def _merges(
    advice: _Advice, leaves: Array, paths: list[Path], neighbours: Lists, copies: Array, leaf_size: int
) -> tuple[Array, list[int]]:
    """The merges of all the vectors, numbered as in SciPy, and the numbers of the clusters that are in the paths.

    Siblings merge by average link, and two documents are as alike as the fresh tree is slow to part them.
    """
    count = len(paths)
    counts = advice.counts(leaves, count, copies)
    sums, sizes = counts.T @ np.rint(16 * np.log(2 * advice.parted)) @ counts, counts.sum(axis=0).tolist()
    pairs, levels, kept = list[list[int]](), list[float](), list[int]()

    def merged(members: list[int], depth: int) -> int:
        if len(members) == 1:
            return members[0]
        children = defaultdict(list)
        for leaf in members:
            children[paths[leaf][depth]].append(leaf)
        numbers = [merged(child, depth + 1) for child in children.values()]
        kept.extend(numbers)
        ordered, firsts = np.concatenate(list(children.values())), np.cumsum([0, *map(len, children.values())])[:-1]
        between = np.add.reduceat(np.add.reduceat(sums[np.ix_(ordered, ordered)], firsts), firsts, axis=1)
        linked = average_link(*complete_graph(between.astype(np.float32)), np.array(sizes)[numbers], power=BALANCE)
        for (one, other), level in zip(*linked, strict=True):
            pairs.append([numbers[one], numbers[other]])
            levels.append(level)
            numbers.append(len(sizes))
            sizes.append(sizes[numbers[one]] + sizes[numbers[other]])
        return numbers[-1]

    merged(list(range(count)), 0)
    for made in reversed(range(len(pairs))):  # no cluster splits before its parent
        for part in (part - count for part in pairs[made] if part >= count):
            levels[part] = max(levels[part], levels[made])
    order = np.argsort(np.negative(levels), kind="stable")
    inner = link_groups(neighbours, leaves, leaf_size / 3)
    number = np.zeros(count + len(pairs), np.int64)
    number[leaves] = roots(inner, len(leaves))
    number[count + order] = len(leaves) + len(inner) + np.arange(len(pairs))
    return np.vstack([inner, number[np.array(pairs, int).reshape(-1, 2)[order]]]), number[kept].tolist()
