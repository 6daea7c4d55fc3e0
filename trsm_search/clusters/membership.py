"""Which clusters each document is in, and which cluster an id stands for."""

from typing import Any, NamedTuple

import numpy as np

from trsm_search.clusters.lineage import RETIRED, Lineage, inherited_ids
from trsm_search.clusters.tree import Tree
from trsm_search.corpus.snapshot import Snapshot
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.errors import UnknownClusterError
from trsm_search.numerics.arrays import Array, starts_of
from trsm_search.numerics.cache import lazy


class Level(NamedTuple):
    """The clusters at one depth, as a partition of the leaves."""

    ids: list[str]
    by_leaf: Array  # a place in `ids`, or its length for a leaf that ends above this level


class Membership:
    """Shared by all threads. Without a model the tag is empty, and every document is in one leaf that has no id."""

    def __init__(self, tree: Tree, tag: str, lineage: Lineage, snapshot: Snapshot) -> None:
        self.tree, self.tag, self.snapshot, self.anchors = tree, tag, snapshot, snapshot.collection.anchors
        self._lineage, self._levels = lineage, dict[int, Level]()

    def id_of(self, node: int) -> str:
        return self._inherited.get(node) or f"{self.tag}{node}"

    def node_of(self, cluster_id: str | bytes) -> int | None:
        """The node that has an id now. A retired id has none."""
        text = _text(cluster_id)
        if (place := self._lineage.ids.find(text.encode(errors="replace"))) != UNKNOWN:
            return None if self._lineage.heirs[place] == RETIRED else int(self._lineage.heirs[place])
        number = text.removeprefix(self.tag)[:12]
        is_node = self.tag and number.isdecimal() and int(number) < len(self.tree.start)
        return int(number) if is_node and self.id_of(int(number)) == text else None

    def nodes_of(self, cluster_id: str | bytes) -> list[int]:
        """The node that has an id, or else its successors, the one that took most of its documents first."""
        if (node := self.node_of(cluster_id)) is not None:
            return [node]
        if (place := self._lineage.ids.find(_text(cluster_id).encode(errors="replace"))) == UNKNOWN:
            raise UnknownClusterError(_text(cluster_id))
        nodes, taken = self._lineage.successors.at(place)
        return nodes[np.argsort(-taken, kind="stable")].tolist()

    def docnums_in(self, cluster_id: str | bytes) -> Array:
        """The live documents that an id stands for. Without a model there are none."""
        parts, first = [np.zeros(0, np.int64)], self.snapshot.base_rows
        for node in self.nodes_of(cluster_id) if self.tag else ():
            start, stop, anchors = self.tree.start[node], self.tree.stop[node], self.anchors[first:]
            parts += np.arange(start, stop), np.flatnonzero((anchors >= start) & (anchors < stop) | (node == 0)) + first
        docnums = self.snapshot.docnums[np.concatenate(parts)]
        return docnums[docnums >= 0]

    def leaves_of(self, docnums: Any) -> Any:
        """The leaf of a docnum, or those of an array of them."""
        return self.leaf_of[self.snapshot.rows[docnums]]

    def size(self, node: int) -> int:
        """The live documents in a cluster."""
        before = self._live_before
        return int(before[self.tree.stop[node]] - before[self.tree.start[node]] if node else self.snapshot.live_count)

    def level(self, depth: int) -> Level:
        """The top level at depth 0, and the leaves at -1."""
        if depth not in self._levels:
            numbers: dict[str, int] = {}
            paths = self.paths if self.tag else [[""]]
            by_leaf = [numbers.setdefault(p[depth], len(numbers)) if depth < len(p) else len(paths) for p in paths]
            small = np.uint16 if len(paths) < 2**16 else int  # numpy sorts 16-bit numbers by radix
            self._levels[depth] = Level(list(numbers), np.minimum(by_leaf, len(numbers)).astype(small))
        return self._levels[depth]

    @lazy
    def leaf_of(self) -> Array:
        """By row: the number of its leaf, counting the leaves in tree order."""
        if not self.snapshot.base_rows:
            return np.zeros(max(len(self.snapshot.live), 1), np.int32)
        return self.tree.leaf_of_rows()[self.anchors]

    @lazy
    def leaf_bounds(self) -> Array:
        """By leaf: its first base row and the one after its last."""
        return np.column_stack([self.tree.start[self.tree.leaves], self.tree.stop[self.tree.leaves]]).astype(np.int64)

    @lazy
    def leaf_sizes(self) -> Array:
        """By leaf: its live documents."""
        return np.bincount(self.leaf_of[self.snapshot.live], minlength=len(self.tree.leaves))

    @lazy
    def paths(self) -> list[list[str]]:
        """By leaf: the cluster ids from the top level down to it. A model of no documents has just its root."""
        paths = [list(map(self.id_of, path)) for path in self.tree.paths()]
        return paths or [[self.id_of(0)] if self.tag else []]

    @lazy
    def _inherited(self) -> dict[int, str]:
        return inherited_ids(self._lineage)

    @lazy
    def _live_before(self) -> Array:
        """By base row: how many live documents are anchored to earlier rows."""
        return starts_of(np.bincount(self.anchors[self.snapshot.live], minlength=self.snapshot.base_rows))


def _text(cluster_id: str | bytes) -> str:
    return cluster_id.decode(errors="replace") if isinstance(cluster_id, bytes) else str(cluster_id)
