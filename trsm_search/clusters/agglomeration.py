"""The default preset's cluster tree: themes at the top, and the neighbour graph agglomerated inside each."""

import numpy as np

from trsm_search.clusters import layout
from trsm_search.clusters.description import sample
from trsm_search.clusters.graph import NEIGHBOURS, link_groups
from trsm_search.clusters.linkage import roots
from trsm_search.clusters.neighbours import nearest_neighbours
from trsm_search.clusters.themes import DRAFT_GROUPS, learn_themes
from trsm_search.clusters.tree import Tree
from trsm_search.numerics.arrays import Array, Lists, Matrix
from trsm_search.numerics.compiled import over_blocks

LEAST_GROUP = 25  # documents for each group of the draft
SAMPLED, SAMPLED_ENTRIES = 20_000, 3_000_000  # themes are learned from an even sample of at most this size
THEME_WORDS = 30_000  # the commonest; a rarer word says little about a broad theme
SAMPLED_POSTINGS = 1000


def build_tree(vectors: Matrix, neighbours: Lists, *, copies: Array) -> tuple[Array, Tree]:
    """The vectors in tree order, and their tree. Vector i has unit or zero length and stands for copies[i] rows."""
    leaf_size = layout.leaf_size_for(int(copies.sum()))
    count = vectors.shape[0]
    themes, theme_merges = _themes(vectors, neighbours)
    merges = link_groups(neighbours, themes, leaf_size / 3)
    number = np.zeros(len(theme_merges) + 1, np.int64)
    number[themes] = roots(merges, count)
    number = np.append(number, count + len(merges) + np.arange(len(theme_merges)))
    return layout.lay_out(np.vstack([merges, number[theme_merges]]), copies, leaf_size)


def _themes(vectors: Matrix, neighbours: Lists) -> tuple[Array, Array]:
    """Each vector's theme, and the merges of the themes."""
    count = vectors.shape[0]
    linked = np.flatnonzero(np.diff(neighbours.starts))
    sampled = sample(linked, min(SAMPLED, max(1000, SAMPLED_ENTRIES * count // max(vectors.nnz, 1))))
    groups = min(DRAFT_GROUPS, len(sampled) // LEAST_GROUP)
    if groups < 4:
        return np.zeros(count, np.int64), np.zeros((0, 2), np.int64)
    examples = vectors[sampled]
    if len(sampled) < len(linked):
        neighbours = nearest_neighbours(examples, NEIGHBOURS, postings=SAMPLED_POSTINGS)
    else:
        neighbours = Lists.from_matrix(neighbours.matrix(count)[sampled][:, sampled])
    merges = link_groups(neighbours, np.zeros(len(sampled), np.int64), LEAST_GROUP / 3)
    draft = roots(merges[: len(sampled) - groups], len(sampled))

    holders = np.bincount(examples.indices, minlength=vectors.shape[1])
    words = np.sort(np.argsort(-holders, kind="stable")[: min(THEME_WORDS, np.count_nonzero(holders > 2))])
    learned = learn_themes(Lists.from_matrix(examples[:, words]), len(words), draft)
    themes = np.zeros(count, np.int64)
    themes[sampled] = learned.groups
    others = np.setdiff1d(np.arange(count), sampled, assume_unique=True)

    def assign(start: int, stop: int) -> None:
        themes[others[start:stop]] = learned.assign(Lists.from_matrix(vectors[others[start:stop]][:, words]))

    over_blocks(assign, len(others), 4096)
    return themes, learned.merges
