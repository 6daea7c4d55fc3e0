import numpy as np
import pytest

from tests.clusters.samples import planted, unit
from trsm_search.clusters.neighbours import nearest_neighbours


def cosines_of(vectors):
    cosines = (vectors @ vectors.T).toarray()
    np.fill_diagonal(cosines, 0)
    return cosines


@pytest.mark.parametrize("seed", range(3))
def test_small_input_gets_the_true_neighbours(seed):
    vectors, _ = planted(300, 5, seed)
    found, cosines = nearest_neighbours(vectors, 10), cosines_of(vectors)
    for row in range(300):
        ids, weights = found.at(row)
        assert len(set(ids)) == 10 and row not in ids
        assert weights == pytest.approx(np.sort(cosines[row])[::-1][:10], abs=1e-6)
        assert weights == pytest.approx(cosines[row, ids], abs=1e-6)


def test_few_postings_still_give_exact_cosines_and_most_of_the_similarity():
    vectors, _ = planted(1000, 10)
    found, cosines = nearest_neighbours(vectors, 5, postings=250), cosines_of(vectors)
    assert found.weights == pytest.approx(cosines[np.repeat(np.arange(1000), 5), found.ids], abs=1e-6)
    assert 0.9 < found.weights.sum() / np.sort(cosines)[:, -5:].sum() < 1


def test_empty_and_unrelated_rows_have_no_neighbours():
    found = nearest_neighbours(unit([[1, 0, 0], [0, 0, 0], [1, 1, 0], [0, 0, 1]]), 3)
    assert [found.at(row)[0].tolist() for row in range(4)] == [[2], [], [0], []]
    assert nearest_neighbours(unit(np.zeros((0, 0))), 3).size == 0


def test_equal_rows_fill_the_list():
    found = nearest_neighbours(unit(np.ones((200, 3))), 7)
    assert (np.diff(found.starts) == 7).all() and found.weights == pytest.approx(1)
