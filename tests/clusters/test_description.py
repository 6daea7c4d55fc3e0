import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.clusters.samples import parts, planted, purity
from trsm_search.clusters import description
from trsm_search.clusters.hit_groups import UNGROUPED, group
from trsm_search.numerics.arrays import Lists


def test_representative_and_typical_rows_follow_the_centroid():
    vectors, truth = planted(90, 3)
    idf, rows = np.random.default_rng(0).uniform(1, 3, 120), np.flatnonzero(truth == 1)
    dense = vectors.toarray()[rows] * idf
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)
    centroid, lists = dense.mean(axis=0), Lists.from_matrix(vectors)
    words, weights = description.representative(description.profile(lists, idf, rows), 5)
    assert words.tolist() == np.argsort(-centroid)[:5].tolist() and weights == pytest.approx(centroid[words])
    assert description.typical_rows(lists, idf, rows, 4).tolist() == rows[np.argsort(-dense @ centroid)[:4]].tolist()


def test_a_word_that_siblings_share_labels_neither():
    lists = Lists.from_matrix(csr_array(np.array([[5, 1, 0], [5, 1, 0], [5, 0, 1], [5, 0, 1]], float)))
    profiles = [description.profile(lists, np.ones(3), rows) for rows in (range(2), range(2, 4), range(0))]
    assert [words.tolist() for words, _ in description.label_words(profiles, 1)] == [[1], [2], []]


def test_a_large_set_is_sampled_evenly():
    assert description.sample(range(10, 200_010), 4).tolist() == [10, 50_010, 100_010, 150_010]


def hits(*texts):
    return [(np.array(words, int), np.ones(len(words))) for words in texts]


def test_hits_fall_into_senses_despite_the_word_they_all_have():
    senses = hits([0, 5, 6], [0, 1, 2], [0, 2, 3], [0, 9], [0, 6, 7], [0, 1, 3])
    assert group(senses).tolist() == [1, 0, 0, UNGROUPED, 1, 0]


@pytest.mark.parametrize("topics", [2, 4, 8])
def test_the_number_of_groups_follows_the_hits(topics):
    vectors, truth = planted(100, topics, noise=1)
    groups = group(list(map(Lists.from_matrix(vectors).at, range(100))))
    assert groups.max() + 1 == topics and purity(parts(groups), truth) > 0.95


def test_degenerate_hits():
    assert group([]).tolist() == [] and group(hits([1])).tolist() == [UNGROUPED]
    assert group(hits([], [], [])).tolist() == group(hits([1], [2], [3])).tolist() == [UNGROUPED] * 3
    assert group(hits([1, 2], [1, 2], [1, 2])).tolist() == [0, 0, 0]
