"""From a sequence of merges to a Tree: the order of the rows, the leaves, and the levels that people browse."""

from collections.abc import Sequence

import numpy as np

from trsm_search.clusters.tree import NO_TREE, Tree
from trsm_search.numerics.arrays import Array, frozen
from trsm_search.numerics.compiled import kernel

MOST_CHILDREN = 12
MOST_TOP_CLUSTERS = 20
OUTGROWN = 2  # a leaf that is kept from the last model is divided only at this many times the leaf size


def leaf_size_for(rows: int) -> int:
    """The most rows that a leaf should hold. It grows with the collection, so the tree stays fit to browse."""
    return max(8, rows // 400)


def lay_out(merges: Array, copies: Array, leaf_size: int, kept: Sequence[int] = ()) -> tuple[Array, Tree]:
    """The vectors in tree order, and their tree. As in SciPy, merge m of n vectors makes cluster n + m.

    `kept` are clusters that must be browsable. The smallest of them share out the vectors.
    """
    count = len(copies)
    if not count:
        return np.zeros(0, np.int32), NO_TREE
    cluster = np.append(2 * count - 2, merges[::-1]).astype(np.int64)  # of each node
    node = np.argsort(cluster)  # of each cluster
    parent = np.append(-1, np.repeat(node[count:][::-1], 2))
    start, size = np.zeros((2, len(node)), np.int64)
    size[node[:count]] = copies
    _measure(parent, start, size)

    left = np.zeros(len(node), np.int64)  # a node's first half, or 0 for a single vector
    left[parent[1::2]] = np.arange(1, len(node), 2)
    browsable, leaves = _browsable(left, size, leaf_size, parent, set(node[list(kept)].tolist()))
    tree = Tree(*(frozen(values, np.int32) for values in (start, start + size, parent, browsable, leaves)))
    return np.argsort(start[node[:count]]).astype(np.int32), tree


@kernel
def _measure(parent: Array, start: Array, size: Array) -> None:
    for node in range(len(parent) - 1, 0, -1):
        size[parent[node]] += size[node]
    for node in range(1, len(parent), 2):
        start[node] = start[parent[node]]
        start[node + 1] = start[node] + size[node]


def _browsable(left: Array, size: Array, leaf_size: int, parent: Array, kept: set[int]) -> tuple[list[int], list[int]]:
    # A node a little over the leaf size stays whole rather than shed a sliver.
    sliver = 4 * np.minimum(size[left], size[left + (left > 0)]) < leaf_size
    divisible = (left > 0) & (size > np.where(sliver, 1.5 * leaf_size, leaf_size))
    divisible[list(kept)] &= size[list(kept)] > OUTGROWN * leaf_size
    above: set[int] = set()  # the nodes that have kept ones inside
    for node in kept:
        while (node := int(parent[node])) >= 0 and node not in above:
            above.add(node)

    def divide_into_kept(node: int, most: int) -> list[int]:
        """If there are too many, the closest stay together, and make a level of their own."""
        parts = [int(left[node]), int(left[node]) + 1]
        while len(parts) < most and (candidates := [part for part in parts if part not in kept]):
            at = parts.index(part := max(candidates, key=size.__getitem__))
            parts[at : at + 1] = int(left[part]), int(left[part]) + 1
        return parts

    def divide(node: int, wanted: int, most: int) -> list[int]:
        """Follow the order of the splits up to `wanted` parts; go on to `most` while one part is a catch-all."""
        parts = [node]
        while len(parts) < most and (candidates := [part for part in parts if divisible[part]]):
            part = max(candidates, key=size.__getitem__)
            if size[part] * wanted <= 2.5 * size[node]:
                if len(parts) >= wanted:
                    break
                part = min(candidates, key=left.__getitem__)
            at = parts.index(part)
            parts[at : at + 1] = int(left[part]), int(left[part]) + 1
        return parts

    browsable, leaves, waiting = [], [], [0]
    while waiting:
        node = waiting.pop()
        browsable.append(node)
        if node in above:
            waiting += divide_into_kept(node, MOST_CHILDREN if node else MOST_TOP_CLUSTERS)[::-1]
        elif not divisible[node]:
            leaves.append(node)
        elif node == 0:
            wanted = int(np.clip(1.4 * size[0] ** 0.25, 6, MOST_TOP_CLUSTERS - 2))
            waiting += divide(0, wanted, MOST_TOP_CLUSTERS)[::-1]
        else:
            parts = divide(node, MOST_CHILDREN, MOST_CHILDREN)
            if any(divisible[parts]):  # another level follows: leave it enough to divide
                parts = divide(node, int(np.clip(size[node] / leaf_size / 4, 4, 8)), MOST_CHILDREN)
            waiting += parts[::-1]
    return browsable, leaves
