"""Grouping a query's top hits by sense."""

from collections.abc import Set
from typing import Any, NamedTuple

import numpy as np

from trsm_search.clusters.description import profile
from trsm_search.clusters.labels import Labeller
from trsm_search.clusters.linkage import average_link, complete_graph, roots
from trsm_search.corpus.corpus import Corpus
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.thesaurus.tolerance import Tolerance

HEAVIEST_WORDS = 80  # of each hit
COMMON_SHARE = 0.8  # a word in this share of the hits is the query's, or as good as: it tells no sense from another
MOST_GROUPS = 15
MOST_HITS = 1000  # every pair is compared
UNGROUPED, OTHER_LABEL = -1, "Other"


class HitGroup(NamedTuple):
    label: str
    hits: list[Any]  # in the order of the results
    other: bool = False  # whether these are just the hits that fit no group

    @property
    def size(self) -> int:
        return len(self.hits)


def labelled_groups(corpus: Corpus, tolerance: Tolerance, hits: list[Any], typed: Set[bytes]) -> list[HitGroup]:
    """Some hits, each with a `docnum`: the largest group first and the other hits last. `typed` terms make no label."""
    if not corpus.collection.field_count or not hits:
        return [HitGroup(OTHER_LABEL, hits, other=True)] if hits else []
    rows, bags = corpus.snapshot.rows[[hit.docnum for hit in hits]], corpus.collection.bags
    vectors = list(map(bags.vector, rows.tolist()))
    groups = group([(words, impacts * bags.idf[words]) for words, impacts in vectors])
    count = int(groups.max()) + 1
    members = [np.flatnonzero(groups == number) for number in (*range(count), UNGROUPED)]
    lists = Lists.joined([(np.array([len(words)]), words, impacts) for words, impacts in vectors])
    profiles = [profile(lists, bags.idf, places) for places in members]
    labels = Labeller(corpus, tolerance, typed).labels([np.sort(rows[places]) for places in members], profiles, count)
    return [
        HitGroup(label, [hits[place] for place in places], other=number == count)
        for number, (label, places) in enumerate(zip([*labels, OTHER_LABEL], members, strict=True))
        if len(places)
    ]


def group(vectors: list[tuple[Array, Array]]) -> Array:
    """A group number for each hit, given as words (heaviest first) and weights. Group 0 is the largest.

    Groups are merged by average link for as long as they are more similar than two hits taken at random, so their
    number follows from the hits. A hit that is left alone, or in a group too small to show, is UNGROUPED.
    """
    count = len(vectors)
    if count < 2:
        return np.full(count, UNGROUPED)
    cosines = _cosines(vectors)
    chance = (cosines.sum(dtype=np.float64) - cosines.trace()) / (count * (count - 1))
    pairs, similarities = average_link(*complete_graph(cosines), np.ones(count))
    pairs = pairs[similarities > 0.999 * chance]  # hits that are all equally alike are one group
    clusters = roots(pairs, count)
    _, firsts, groups, sizes = np.unique(clusters, return_index=True, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.lexsort((firsts, -sizes)))
    return np.where((sizes > 1) & (ranks < MOST_GROUPS), ranks, UNGROUPED)[groups]


def _cosines(vectors: list[tuple[Array, Array]]) -> Array:
    count = len(vectors)
    words, weights = (np.concatenate([vector[part][:HEAVIEST_WORDS] for vector in vectors]) for part in (0, 1))
    owners = np.repeat(np.arange(count), [min(len(its_words), HEAVIEST_WORDS) for its_words, _ in vectors])
    _, columns, holders = np.unique(words, return_inverse=True, return_counts=True)
    telling = holders < COMMON_SHARE * count
    if not (telling & (holders > 1)).any():
        telling[:] = True
    lengths = np.sqrt(np.bincount(owners, (weights * telling[columns]) ** 2, count))
    shared = telling & (holders > 1)
    kept = shared[columns] & (weights > 0)
    matrix = np.zeros((count, np.count_nonzero(shared)))
    matrix[owners[kept], (np.cumsum(shared) - 1)[columns[kept]]] = weights[kept] / lengths[owners[kept]]
    return (matrix @ matrix.T).astype(np.float32)  # rounding hides the order in which BLAS adds
