import numpy as np
import pytest
from scipy.sparse import csr_array

from trsm_search.numerics.arrays import Lists
from trsm_search.thesaurus.approximations import lower, upper, vague_inclusion

# The chain 0 - 1 - 2 - 3, and 4 alone.
CHAIN = Lists.of([0, 1, 3, 5, 6, 6], [1, 0, 2, 1, 3, 2], np.ones(6))


def membership(classes, word, words):
    return vague_inclusion([word, *classes.at(word)[0]], words)


def test_a_class_holds_its_own_word():
    assert upper(CHAIN, [1]).tolist() == [0, 1, 2]
    assert upper(CHAIN, [4]).tolist() == [4]


def test_inclusion_by_hand():
    assert vague_inclusion([0, 1, 1, 2, 3], [1, 4]) == 0.25
    assert vague_inclusion([], [1]) == 1


def test_approximations_by_hand():
    assert lower(CHAIN, [0, 1, 4]).tolist() == [0, 4]
    assert upper(CHAIN, [0, 1, 4]).tolist() == [0, 1, 2, 4]
    assert lower(CHAIN, []).size == upper(CHAIN, []).size == 0


@pytest.mark.parametrize("seed", range(5))
def test_approximations_equal_their_definitions(seed):
    random = np.random.default_rng(seed)
    half = np.triu(random.random((30, 30)) < 0.06, 1)
    classes = Lists.from_matrix(csr_array(half | half.T))
    words = random.choice(30, 15)
    assert lower(classes, words).tolist() == [word for word in range(30) if membership(classes, word, words) == 1]
    assert upper(classes, words).tolist() == [word for word in range(30) if membership(classes, word, words) > 0]
