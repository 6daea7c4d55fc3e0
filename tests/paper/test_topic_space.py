import numpy as np
import pytest
from scipy.sparse import csr_array

from trsm_search.corpus import weighting
from trsm_search.errors import LimitError
from trsm_search.paper import topic_space
from trsm_search.paper.equations import paper_relation
from trsm_search.thesaurus import approximations


@pytest.mark.parametrize("seed", range(12))
def test_every_theta_agrees_with_the_relation_built_in_full(seed):
    rng = np.random.default_rng(seed)
    held = csr_array(rng.random((rng.integers(1, 12), 40)) < rng.random(40) ** rng.integers(1, 4), dtype=np.float32)
    space, among = topic_space.TopicSpace(held), np.arange(0, 40, 3)
    for theta in range(1, space.last_theta + 1):
        classes = paper_relation(held, theta).classes
        for topic in range(held.shape[0]):
            approximate = approximations.upper, approximations.lower
            sets = [function(classes, space.words(topic)) for function in approximate]
            sets.append(np.setdiff1d(*sets))
            assert np.flatnonzero(space.boundary(topic, theta)).tolist() == sets[2].tolist()
            assert space.sizes(topic)[:, theta - 1].tolist() == [len(words) for words in sets]
            assert space.sizes(topic, among)[:, theta - 1].tolist() == [np.isin(words, among).sum() for words in sets]
            assert theta < space.last_theta or not len(sets[2])


def test_the_knee_is_where_the_fall_ends():
    assert topic_space.knee(np.array([1000, 600, 300, 120, 110, 105, 102, 100.0])) == 4
    assert topic_space.knee(np.array([7.0])) == 1


def test_weights_worked_by_hand():
    # The topic is 6 of 24 documents. Word 0 is in just those, always in a phrase; word 1 is in all, never in one.
    counts = csr_array(np.array([[2, 1]] * 6 + [[0, 1]] * 18, np.float32))
    in_phrases = csr_array(np.array([[2, 0]] * 6 + [[0, 0]] * 18, np.float32))
    members = csr_array(np.array([[1] * 6 + [0] * 18], np.float32))
    bursts, usual = weighting.burstiness(counts), 13 / 37
    first = np.log(13) * np.log(25 / 6.5) * bursts[0] ** 2 * (12 + (12 + 2 * usual) / 14) / 13 * (6 - 1.5 - 1.5**0.5)
    second = np.log(7) * np.log(25 / 24.5) * bursts[1] ** 2 * (2 * usual / 26) / 7
    found = topic_space.topic_weights(members, counts, in_phrases, counts).toarray()
    assert found[0].tolist() == pytest.approx([1, second / first], rel=1e-4)


@pytest.mark.parametrize("limit", ["MAX_CELLS", "MAX_PAIRS"])
def test_too_much_is_refused(monkeypatch, limit):
    monkeypatch.setattr(topic_space, limit, 2)
    with pytest.raises(LimitError, match="largest"):
        topic_space.TopicSpace(csr_array(np.eye(3)))
