import math

import numpy as np
import pytest
from scipy.sparse import csr_array

from trsm_search.errors import OptionError
from trsm_search.paper.equations import paper_relation
from trsm_search.thesaurus.learning import cooccurrence, whole


def matrix(documents, word_count):
    dense = np.zeros((len(documents), word_count), np.float32)
    for row, words in enumerate(documents):
        np.add.at(dense[row], words, 1)
    return csr_array(dense)


def learn_relation(counts, theta=None):
    """With no text, each document is one passage."""
    return whole.learn_relation(counts, [b"%09d" % word for word in range(counts.shape[1])], None, theta)


def listed(classes):
    return [classes.at(word)[0].tolist() for word in range(classes.size)]


def topical(seed):
    random = np.random.default_rng(seed)
    return matrix([(random.integers(8) * 10 + random.zipf(1.4, 12)) % 90 for _ in range(300)], 90)


def slow_relation(counts, theta, class_size):
    held = (counts.toarray() > 0).astype(int)
    total, frequency, shared = len(held), held.sum(axis=0), held.T @ held
    usable = np.flatnonzero(frequency <= max(0.2 * total, 100))
    best = {}
    for word in usable:
        pairs = []
        for other in usable:
            n, a, b = shared[word, other], frequency[word], frequency[other]
            chance = a * b / total
            deviation = math.sqrt(chance * (1 - a / total) * (1 - b / total))
            if other != word and n >= theta and n - chance > max(0.5, 2 * deviation):
                pairs.append((-np.float32((n - chance - 0.5) / math.sqrt(a * b)), other))
        best[word] = [other for _, other in sorted(pairs)[:class_size]]
    return [[other for other in best.get(word, []) if word in best[other]] for word in range(held.shape[1])]


def test_ten_documents_by_hand():
    relation = learn_relation(matrix([[0, 1, 4]] * 3 + [[2, 3, 4]] * 2 + [[0, 4]] + [[4]] * 4, 5))
    assert relation.theta == 2
    assert listed(relation.classes) == [[1], [0], [3], [2], []]
    assert relation.classes.at(0)[1] == pytest.approx([(3 - 1.2 - 0.5) / math.sqrt(12)])
    assert relation.classes.at(2)[1] == pytest.approx([(2 - 0.4 - 0.5) / 2])


@pytest.mark.parametrize(("seed", "theta", "class_size"), [(0, 2, 100), (1, 1, 3), (2, 4, 5), (3, 2, 1)])
def test_equals_the_slow_relation(seed, theta, class_size, monkeypatch):
    monkeypatch.setattr(cooccurrence, "CLASS_SIZE", class_size)
    found = listed(learn_relation(topical(seed), theta=theta).classes)
    assert any(found)
    assert found == slow_relation(topical(seed), theta, class_size)


def test_a_long_document_is_represented_by_its_heaviest_words():
    book = [*range(5000), 4000, 4001]
    classes = listed(learn_relation(matrix([book, book] + [[5000]] * 8, 5001)).classes)
    assert max(map(len, classes)) == cooccurrence.CLASS_SIZE
    assert not any(classes[cooccurrence.PASSAGE_ENTRIES :][:3000])


@pytest.mark.parametrize("learn", [learn_relation, paper_relation])
@pytest.mark.parametrize(("documents", "word_count"), [([], 0), ([], 3), ([[], []], 0), ([[0, 1]], 2)])
def test_too_little_text_gives_empty_classes(learn, documents, word_count):
    assert listed(learn(matrix(documents, word_count), theta=2).classes) == [[]] * word_count


def test_identical_documents_show_nothing_above_chance():
    assert listed(learn_relation(matrix([[0, 1]] * 20, 2)).classes) == [[], []]


def test_theta_grows_with_the_collection():
    assert [learn_relation(csr_array((count, 1), dtype=np.float32)).theta for count in (5, 200_000)] == [2, 3]


@pytest.mark.parametrize("learn", [learn_relation, paper_relation])
@pytest.mark.parametrize("theta", [0, -1, 2.5, "2", True])
def test_bad_theta_is_refused(learn, theta):
    with pytest.raises(OptionError, match="theta"):
        learn(matrix([[0]], 1), theta=theta)


def test_equation_1_by_hand():
    counts = matrix([[0, 1, 1, 2], [0, 1], [0, 2], [0, 1, 3]], 4)
    classes = paper_relation(counts, 2).classes
    assert listed(classes) == [[1, 2], [0], [0], []]
    assert classes.at(0)[1] == pytest.approx([3 / math.sqrt(12), 2 / math.sqrt(8)])
    assert listed(paper_relation(counts, 3).classes) == [[1], [0], [], []]


def test_equation_1_across_blocks():
    held = (np.random.default_rng(0).random((30, 1100)) < 0.1).astype(np.float32)
    expected = held.T @ held >= 3
    np.fill_diagonal(expected, False)
    assert np.array_equal(paper_relation(csr_array(held), 3).classes.matrix(1100).toarray() > 0, expected)
