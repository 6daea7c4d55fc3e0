import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import eye_array, hstack

from tests.clusters.samples import cut_of, parts, planted, purity, sizes, tree_of, unit
from trsm_search.clusters import agglomeration, layout
from trsm_search.clusters.centroids import Centroids
from trsm_search.clusters.layout import lay_out
from trsm_search.corpus.weighting import unit_rows
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Lists

SHAPES = {
    "one": lambda: unit([[1]]),
    "two": lambda: unit([[1, 0], [1, 1]]),
    "ten": lambda: planted(10, 2)[0],
    "topics": lambda: planted(600, 7)[0],
    "empty documents": lambda: unit(np.zeros((100, 4))),
    "some empty": lambda: unit(planted(200, 3)[0].toarray() * (np.arange(200) % 3 > 0)[:, None]),
    "unrelated": lambda: unit(np.eye(300)),
    "unrelated pairs": lambda: unit(np.repeat(np.eye(200), 2, axis=0)),
    "near duplicates": lambda: unit_rows(hstack([unit(np.ones((3000, 5))), 0.1 * eye_array(3000)], format="csr")),
}


def path_of(tree, row):
    """The clusters that hold a row, from the top level down."""
    leaf = tree.holding(np.array([row]), tree.leaves)[0]
    return [*tree.ancestors(leaf)[1:], leaf] if len(tree.leaves) else []


def covers(tree, nodes, node=0):
    return [tree.start[node], *tree.stop[nodes]] == [*tree.start[nodes], tree.stop[node]]


@pytest.mark.parametrize("shape", SHAPES)
def test_any_input_gives_a_sound_and_browsable_tree(shape):
    vectors = SHAPES[shape]()
    count = vectors.shape[0]
    copies = np.random.default_rng(0).integers(1, 3, count)
    order, tree = tree_of(vectors, copies)
    assert sorted(order) == list(range(count)) and tree.vector_count == count
    assert sizes(tree, tree.cut(count)).tolist() == copies[order].tolist()
    assert (tree.parent < np.arange(2 * count - 1)).all()
    for k in range(2, min(count, 70)):
        assert len(tree.cut(k)) == k and covers(tree, tree.cut(k))
        assert len(set(tree.cut(k - 1)) - set(tree.cut(k))) == 1
    assert covers(tree, tree.leaves) and covers(tree, tree.top)
    for node in tree.browsable:
        children = tree.children(node)
        assert not len(children) if node in tree.leaves else covers(tree, children, node)
        assert len(children) <= (12 if node else 20)
    for row in range(0, copies.sum(), 37):
        path = path_of(tree, row)
        assert path[0] in tree.top and path[-1] in tree.leaves and len(path) < 8
        assert all(child in tree.children(parent) for parent, child in itertools.pairwise(path))
    if count >= 100:
        assert len(tree.top) >= 6 and sizes(tree, tree.top).max() < 0.45 * copies.sum()
        assert sizes(tree, tree.leaves).mean() > max(8, copies.sum() // 400) / 3


def test_no_vectors():
    order, tree = tree_of(unit(np.zeros((0, 0))))
    assert len(order) == len(tree.top) == len(path_of(tree, 0)) == len(tree.linkage()) == tree.vector_count == 0


def test_a_tree_worked_by_hand():
    order, tree = lay_out(np.array([[0, 2], [3, 1], [5, 4]]), np.array([1, 2, 1, 3]), 2)
    assert order.tolist() == [3, 1, 0, 2]
    assert tree.start.tolist() == [0, 0, 5, 0, 3, 5, 6] and tree.stop.tolist() == [7, 5, 7, 3, 5, 6, 7]
    assert tree.cut(3).tolist() == tree.leaves.tolist() == tree.top.tolist() == [3, 4, 2]
    assert tree.children(1).tolist() == [3, 4] and tree.children(5).tolist() == []
    assert tree.ancestors(5).tolist() == [0, 2] and path_of(tree, 4) == [4]
    for k in (0, 5, 2.0, True):
        with pytest.raises(OptionError, match="from 1 to 4"):
            tree.cut(k)


@pytest.mark.parametrize("rows", [None, np.random.default_rng(0).integers(160, size=90)])
def test_scipy_cuts_the_linkage_as_we_do(rows):
    _, tree = tree_of(planted(80, 4)[0], np.full(80, 2))
    matrix, rows = tree.linkage(rows), np.arange(160) if rows is None else rows
    assert hierarchy.is_valid_linkage(matrix) and hierarchy.is_monotonic(matrix)
    assert hierarchy.to_tree(matrix).count == len(rows)
    for k in (2, 5, 33, 80):
        ours = parts(tree.start[tree.cut(k)].searchsorted(rows, "right"))
        assert parts(hierarchy.fcluster(matrix, len(ours), "maxclust")) == ours


@pytest.mark.parametrize("topics", [3, 9, 25])
def test_planted_topics_are_found(topics):
    vectors, truth = planted(60 * topics, topics)
    assert purity(cut_of(*tree_of(vectors), topics), truth) > 0.95


def test_topics_learned_from_a_sample_take_in_the_rest_on_any_thread_count(monkeypatch):
    monkeypatch.setattr(agglomeration, "SAMPLED", 700)
    vectors, truth = planted(6000, 6)
    built = []
    for threads in "13":
        monkeypatch.setenv("TRSM_THREADS", threads)
        built.append(tree_of(vectors))
    assert purity(cut_of(*built[0], 6), truth) > 0.95
    assert all(map(np.array_equal, (built[0][0], *built[0][1]), (built[1][0], *built[1][1])))


def test_a_stray_document_is_no_cluster_of_its_own(monkeypatch):
    monkeypatch.setattr(layout, "leaf_size_for", lambda rows: 30)
    dense = np.pad(planted(300, 3)[0].toarray(), (0, 1))
    dense[-1, -1] = 1
    _, tree = tree_of(unit(dense))
    assert sizes(tree, tree.leaves).min() > 1 and sizes(tree, tree.cut(10)).min() > 1


def test_leaf_size(monkeypatch):
    monkeypatch.setattr(layout, "leaf_size_for", lambda rows: 40)
    vectors, _ = planted(500, 5)
    _, tree = tree_of(vectors)
    assert 20 < sizes(tree, tree.leaves).max() <= 60


def test_a_row_is_left_out_of_its_own_centroid():
    vectors, truth = planted(60, 3)
    rows, dense = Lists.from_matrix(vectors), vectors.toarray()
    cosines = Centroids.of(rows, 120, truth).cosines(rows, truth)
    for row, group in np.ndindex(60, 3):
        centroid = dense[(truth == group) & (np.arange(60) != row)].sum(axis=0) ** 0.75
        assert cosines[row, group] == pytest.approx(dense[row] @ centroid / np.linalg.norm(centroid), abs=1e-4)


def test_browsing_needs_no_scipy():
    code = "import sys, trsm_search.clusters.tree, trsm_search.clusters.description; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
