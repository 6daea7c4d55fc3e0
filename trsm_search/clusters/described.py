"""The cluster tree with its words: representatives, labels and typical documents."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from trsm_search.clusters import description
from trsm_search.clusters.labels import Labeller
from trsm_search.clusters.membership import Membership
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.excerpts import title_of
from trsm_search.corpus.spelling import spellings_for
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy
from trsm_search.thesaurus.tolerance import Tolerance

ROOT_LABEL = "All documents"
REPRESENTATIVE_WORDS = 20


class Member(NamedTuple):
    """A document of a cluster."""

    docnum: int
    id: str
    title: str
    fields: dict[str, Any]  # all that is stored


class Descriptions:
    """What has been worked out about a tree, for one snapshot and one config. It is shared by all threads."""

    def __init__(
        self, names: list[dict[str, Any]], representative: Callable[[Array], tuple[Array, Array]] | None
    ) -> None:
        self.names = names  # as the config has them
        self.representative = representative  # the preset's own, from a cluster's rows, if it has one
        self.labels: dict[int, str] = {}  # by node
        self.named: dict[int, dict[str, Any]] | None = None  # by node: the entry of `names` that it has


class DescribedTree:
    """Words come only from the live documents that the model learned from. It lasts as long as the corpus's reader."""

    def __init__(self, membership: Membership, tolerance: Tolerance, corpus: Corpus, known: Descriptions) -> None:
        self.membership, self.tolerance, self.corpus, self.known = membership, tolerance, corpus, known
        self.tree, self.snapshot, self.base = membership.tree, corpus.snapshot, corpus.collection.base

    def node(self, cluster_id: str) -> int:
        """The node that has an id, or else the chief of its successors."""
        return self.membership.nodes_of(cluster_id)[0]

    def children(self, node: int) -> list[int]:
        return list(filter(self.membership.size, self.tree.children(node).tolist()))

    def walk(self, node: int, depth: int | None, level: int = 0) -> Iterator[tuple[int, int]]:
        """(levels below `node`, node), each cluster before its children."""
        yield level, node
        for child in self.children(node) if depth is None or level < depth else ():
            yield from self.walk(child, depth, level + 1)

    def rows(self, node: int) -> Array:
        """A cluster's live base rows."""
        start = self.tree.start[node]
        return (start + np.flatnonzero(self.snapshot.live[start : self.tree.stop[node]])).astype(np.int32)

    def profile(self, rows: Array) -> description.Profile:
        return description.profile(self.base.block.vectors, self.base.idf, rows)

    def representative(self, node: int) -> list[tuple[str, float]]:
        if self.known.representative:
            return self.spelled(node, *self.known.representative(self.rows(node)))
        profile = self.profile(self.rows(node))
        words, weights = description.representative(profile, REPRESENTATIVE_WORDS + len(self.tolerance.blocked_ids))
        return self.spelled(node, words, weights / (np.linalg.norm(profile.centroid) or 1), REPRESENTATIVE_WORDS)

    def spelled(self, node: int, words: Array, weights: Array, most: int | None = None) -> list[tuple[str, float]]:
        """Words as a cluster's documents spell them, with their weights, leaving out those that are blocked."""
        kept = np.flatnonzero(~np.isin(words, self.tolerance.blocked_ids))[:most]
        start, stop, live = self.tree.start[node], self.tree.stop[node], self.snapshot.live
        terms = map(self.corpus.collection.term, words[kept].tolist())
        found = spellings_for(self.corpus, terms, lambda rows: (start <= rows) & (rows < stop) & live[rows])
        return [(word.usual, weight) for word, weight in zip(found.values(), weights[kept].tolist(), strict=True)]

    def label(self, node: int) -> str:
        """Browsable siblings are labelled together, and any other node against the rest of its parent."""
        if node and node not in self.known.labels:
            parent = self.tree.ancestors(node)[-1]
            nodes = self.tree.children(parent).tolist()
            if node in nodes:
                groups = list(map(self.rows, nodes))
            else:
                nodes, rows = [node], self.rows(parent)
                groups = [self.rows(node), rows[(rows < self.tree.start[node]) | (rows >= self.tree.stop[node])]]
            labeller = Labeller(self.corpus, self.tolerance, above=self.label(parent))
            labels = labeller.labels(groups, list(map(self.profile, groups)), len(nodes))
            self.known.labels.update(zip(nodes, labels, strict=True))
        return self.known.labels[node] if node else ROOT_LABEL

    def member(self, row: int) -> Member:
        docnum, stored = int(self.snapshot.docnums[row]), self.corpus.stored_fields(row)
        return Member(docnum, self.corpus.source.document_id(docnum, stored), title_of(stored), stored)

    def typical(self, node: int, count: int) -> list[Member]:
        """The documents nearest to a cluster's centroid. Copies of one document are shown once."""
        rows = self.rows(node)
        _, distinct = np.unique(self._first_copies.searchsorted(rows, "right"), return_index=True)
        nearest = description.typical_rows(self.base.block.vectors, self.base.idf, rows[distinct], count)
        return list(map(self.member, nearest))

    @lazy
    def _first_copies(self) -> Array:
        return np.sort(self.base.fingerprints.rows)
