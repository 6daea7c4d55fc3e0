import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import csr_array

from tests.clusters.samples import cut_of, parts, unit
from trsm_search.errors import LimitError, OptionError
from trsm_search.numerics.arrays import Lists
from trsm_search.paper import clustering


def lists(dense):
    return Lists.from_matrix(csr_array(np.array(dense, float)))


@pytest.mark.parametrize(("measure", "value"), [("cosine", 2 / 50**0.5), ("dice", 4 / 15), ("jaccard", 2 / 13)])
def test_the_three_measures(measure, value):
    # x = (1, 2, 0) and y = (0, 1, 3): x.y = 2, x.x = 5, y.y = 10. The second x is zero.
    found = clustering.similarity(np.array([2, 0]), np.array([5, 0]), 10, measure=measure)
    assert found == pytest.approx([value, 0])


def test_figure_1_by_hand():
    # Angles 0, 20, 50 and 90 degrees. After {0, 1}, their mean cosine with 2 is 0.754, less than cos 40 = 0.766.
    angles = np.radians([0, 20, 50, 90])
    vectors = unit(np.column_stack([np.cos(angles), np.sin(angles)]))
    built = clustering.build_tree(vectors, copies=np.ones(4, int))
    assert cut_of(*built, 3) == {frozenset({0, 1}), frozenset({2}), frozenset({3})}
    assert cut_of(*built, 2) == {frozenset({0, 1}), frozenset({2, 3})}
    # With three copies of 1, that mean is 0.810.
    order, tree = clustering.build_tree(vectors, copies=np.array([1, 3, 1, 1]))
    assert sorted(tree.stop[1:3] - tree.start[1:3]) == [1, 5] and 3 in order[[0, -1]]


@pytest.mark.parametrize("measure", ["cosine", "dice", "jaccard"])
def test_figure_1_is_scipys_average_link(measure):
    vectors = unit(np.random.default_rng(1).random((200, 12)) ** 4)
    cosines = (vectors @ vectors.T).toarray()[np.triu_indices(200, 1)].astype(float)
    expected = hierarchy.linkage(1 - (cosines / (2 - cosines) if measure == "jaccard" else cosines), "average")
    built = clustering.build_tree(vectors, copies=np.ones(200, int), measure=measure)
    for k in (2, 7, 50, 150):
        assert cut_of(*built, k) == parts(hierarchy.fcluster(expected, k, "maxclust"))


def test_the_three_rules_for_a_representative():
    own = [[0.2, 0.9, 0, 0], [0.4, 0, 0, 0], [0.6, 0, 0, 0], [0, 0, 0.1, 0.5], [0, 0, 0.3, 0.1]]
    enriched = np.array(own)
    enriched[3, 0] = 1.2  # the fourth row only tolerates term 0
    # Term 0 is in 3 of 5 rows. The fourth row has none of it and brings term 3, which then covers the fifth.
    terms, weights = clustering.representative(lists(own), csr_array(enriched), sigma=0.4)
    assert terms.tolist() == [0, 3] and weights == pytest.approx(np.array([2.4 / 3, 0.6 / 2]) / np.hypot(0.8, 0.3))
    assert clustering.representative(lists(own), csr_array(enriched), sigma=0.39)[0].tolist() == [0, 2, 3]


def test_refusals():
    count = clustering.MAX_DOCUMENTS + 1
    with pytest.raises(LimitError, match='"default" preset'):
        clustering.build_tree(csr_array((count, 1)), copies=np.ones(count, int))
    with pytest.raises(OptionError, match="measure"):
        clustering.build_tree(unit([[1]]), copies=np.ones(1, int), measure="euclid")
    with pytest.raises(OptionError, match="sigma"):
        clustering.representative(lists([[1]]), unit([[1]]), sigma=2)
