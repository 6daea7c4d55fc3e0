"""Random vectors for the clustering tests."""

import numpy as np
from scipy.sparse import csr_array

from trsm_search.clusters.agglomeration import build_tree
from trsm_search.clusters.neighbours import nearest_neighbours
from trsm_search.corpus.weighting import unit_rows


def unit(dense):
    return unit_rows(csr_array(np.asarray(dense, np.float32)))


def planted(count, topics, seed=0, noise=6):
    """Vectors with eight words of their topic's forty and some words of any, and their topics."""
    rng = np.random.default_rng(seed)
    truth, dense = rng.integers(topics, size=count), np.zeros((count, 40 * topics))
    for row, topic in enumerate(truth):
        words = np.append(40 * topic + rng.integers(40, size=8), rng.integers(40 * topics, size=noise))
        dense[row, words] = rng.uniform(0.5, 1.5, len(words))
    return unit(dense), truth


def tree_of(vectors, copies=None):
    copies = np.ones(vectors.shape[0], int) if copies is None else copies
    return build_tree(vectors, nearest_neighbours(vectors, 15), copies=copies)


def sizes(tree, nodes):
    return tree.stop[nodes] - tree.start[nodes]


def cut_of(order, tree, k):
    """The vectors of each cluster, where no vector has copies."""
    return {frozenset(order[tree.start[node] : tree.stop[node]].tolist()) for node in tree.cut(k)}


def parts(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels.tolist())}


def purity(clusters, truth):
    return sum(np.bincount(truth[list(cluster)]).max() for cluster in clusters) / len(truth)
