"""The cluster tree, as flat arrays that are stored and memory-mapped as they are."""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Array, frozen


class Tree(NamedTuple):
    """A full binary tree over rows, which are numbered so that every cluster is a range of them.

    Node 0 is the root and the j-th split creates nodes 2j+1 and 2j+2, in row order. Splitting ends at single vectors,
    each of which covers the rows of its copies. People browse a subset of the nodes, which ends in `leaves`.
    All arrays are int32. A tree of no rows has only its root, which is not browsable.
    """

    start: Array  # a node's first row
    stop: Array  # the row after its last
    parent: Array  # in the binary tree; -1 for the root
    browsable: Array  # nodes in row order, each before its descendants, the root first
    leaves: Array  # the browsable nodes with no children, in row order: a partition of the rows

    @property
    def vector_count(self) -> int:
        """How many distinct vectors there are, and so the largest cut."""
        return (len(self.start) + 1) // 2 if self.stop[0] else 0

    @property
    def top(self) -> Array:
        """The top level, in row order: the root's children, or the root if it is the only cluster."""
        return self.children(0) if len(self.leaves) > 1 else self.leaves

    def leaf_of_rows(self) -> Array:
        """By row: the number of its leaf, counting the leaves in row order."""
        return np.repeat(np.arange(len(self.leaves), dtype=np.int32), (self.stop - self.start)[self.leaves])

    def paths(self) -> list[list[int]]:
        """By leaf: the browsable nodes from the top level down to it."""
        paths: list[list[int]] = [[] for _ in self.leaves]
        nodes = self.browsable[1:] if len(self.leaves) > 1 else self.browsable
        bounds = self.start[self.leaves].searchsorted([self.start[nodes], self.stop[nodes]])
        for node, first, last in zip(nodes.tolist(), *bounds.tolist(), strict=True):
            for path in paths[first:last]:
                path.append(node)
        return paths

    def holding(self, rows: Array, nodes: Array) -> Array:
        """For each row, the one that holds it among `nodes`, which share out the rows in order."""
        return nodes[self.start[nodes].searchsorted(rows, "right") - 1] if len(nodes) else rows * 0

    def cut(self, k: int) -> Array:
        """The k nodes left by the first k - 1 splits, in row order."""
        if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= self.vector_count:
            allowed = f"a whole number from 1 to {self.vector_count} (the distinct documents)"
            raise OptionError("k", allowed if self.vector_count else "left out while the model has no documents", k)
        whole = np.ones(2 * k - 1, bool)
        whole[self.parent[1 : 2 * k - 1]] = False
        nodes = np.flatnonzero(whole)
        return nodes[np.argsort(self.start[nodes])]

    def children(self, node: int) -> Array:
        """The largest browsable nodes strictly inside any node, in row order: they cover it, or there are none."""
        nodes = self.browsable
        nodes = nodes[(self.start[nodes] >= self.start[node]) & (self.stop[nodes] <= self.stop[node]) & (nodes != node)]
        covered = np.maximum.accumulate(np.append(0, self.stop[nodes]))[:-1]
        return nodes[self.start[nodes] >= covered]

    def ancestors(self, node: int) -> Array:
        """The browsable nodes strictly above any node, the root first."""
        nodes = self.browsable
        return nodes[(self.start[nodes] <= self.start[node]) & (self.stop[nodes] >= self.stop[node]) & (nodes != node)]

    def linkage(self, rows: Array | None = None) -> Array:
        """A SciPy linkage matrix whose observation i is rows[i], by default every row. Rows may repeat.

        Heights give the order of the splits, not distances: the split that makes k + 1 clusters of n vectors is at
        log(n / k), and copies join at 0.
        """
        rows = np.arange(self.stop[0]) if rows is None else rows
        count, vectors = len(rows), self.vector_count
        if count < 2 or not vectors:
            rows, vectors = np.zeros(count, int), 1
        order = np.argsort(rows, kind="stable")
        split_after = np.full(max(self.stop[0], 1), vectors - 1)
        split_after[self.start[2 : 2 * vectors : 2] - 1] = np.arange(vectors - 1)
        # Observations that are adjacent in row order part at the earliest split between their rows.
        parted = np.where(np.diff(rows[order]), np.minimum.reduceat(split_after, rows[order])[:-1], vectors - 1)
        gaps = np.argsort(-parted, kind="stable")
        number, other_end, merges = order.tolist(), list(range(count)), []  # kept at both ends of each run
        for made, gap in enumerate(gaps.tolist(), count):
            first, last = other_end[gap], other_end[gap + 1]
            merges.append((number[gap], number[gap + 1], 0.0, last - first + 1))
            number[first], number[last], other_end[first], other_end[last] = made, made, last, first
        matrix = np.array(merges).reshape(-1, 4)
        matrix[:, 2] = np.log(vectors / (parted[gaps] + 1))
        return matrix


NO_TREE = Tree(*(frozen(values, np.int32) for values in ([0], [0], [-1], [], [])))
