"""Placing a new document in the tree, beside its nearest neighbours among the documents that were learned from."""

import numpy as np

from trsm_search.clusters.graph import NEIGHBOURS
from trsm_search.clusters.tree import Tree
from trsm_search.corpus import weighting
from trsm_search.corpus.records import Base
from trsm_search.corpus.similar import nearest_base_rows
from trsm_search.corpus.terms import heaviest_first, word_counts
from trsm_search.numerics.arrays import Array, Lists, Matrix


def place(base: Base, tree: Tree, weights: Matrix) -> tuple[Lists, Array]:
    """Each document's nearest base rows, and the one among them whose clusters it joins."""
    neighbours = nearest(base, word_counts(weights, base.field_weights))
    return neighbours, _anchors(tree, neighbours) if base.rows else np.zeros(neighbours.size, np.int32)


def nearest(base: Base, counts: Matrix) -> Lists:
    """The nearest base rows of some documents, given by their words' counts, with the cosines, nearest first."""
    if not counts.shape[0] or not base.rows:
        return Lists.empty(counts.shape[0])
    # Only the base's words count, so that a document is placed alike in any segment.
    impacts = weighting.saturate(counts, base.average_length)[:, : base.vocabulary.size]
    return nearest_base_rows(base.block, base.idf, heaviest_first(impacts, base.idf), NEIGHBOURS)


def _anchors(tree: Tree, neighbours: Lists) -> Array:
    """The nearest neighbour in the top-level cluster that the neighbours vote for; row 0 if there are none."""
    top_starts = tree.start[tree.top]
    owners = np.repeat(np.arange(neighbours.size), np.diff(neighbours.starts))
    ballots = owners * len(top_starts) + top_starts.searchsorted(neighbours.ids, "right") - 1
    votes = np.bincount(ballots, neighbours.weights**2)[ballots]
    ranked = np.lexsort((-votes, owners))
    anchors = np.zeros(neighbours.size, np.int32)
    placed = np.flatnonzero(np.diff(neighbours.starts))
    anchors[placed] = neighbours.ids[ranked[neighbours.starts[placed]]]
    return anchors
