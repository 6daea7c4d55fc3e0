from math import log

import numpy as np
import pytest
from scipy.sparse import csr_array

from trsm_search.corpus import weighting
from trsm_search.corpus.weighting import idf, saturate
from trsm_search.numerics.arrays import Lists
from trsm_search.numerics.strongest import strongest
from trsm_search.paper.equations import extended_weights, paper_relation
from trsm_search.thesaurus import enriching
from trsm_search.thesaurus.enriching import enrich


def sparse(rows):
    return csr_array(np.array(rows, np.float32))


def unit(vector):
    return np.array(vector) / (np.linalg.norm(vector) or 1)


def test_saturation_by_hand():
    impacts = saturate(sparse([[1, 3], [0, 0], [8, 0]]), 4).toarray()
    assert impacts == pytest.approx(np.array([[1, 6.6 / 4.2], [0, 0], [17.6 / 10.1, 0]]))


def test_idf_by_hand():
    assert idf([1, 10], 10) == pytest.approx([log(1 + 9.5 / 1.5), log(1 + 0.5 / 10.5)])


def test_equation_4_by_hand():
    classes = Lists.of([0, 2, 3, 4, 4], [1, 2, 0, 0], np.ones(4))
    weights = extended_weights(sparse([[2, 1, 0, 0], [0, 0, 0, 3], [0] * 4]), np.array([2, 4, 1, 2]), 8, classes)
    first = [(1 + log(2)) * log(4), log(2), log(2) * log(8) / (1 + log(8)), 0]
    assert weights.toarray() == pytest.approx(np.array([unit(first), [0, 0, 0, 1], [0] * 4]))


def test_words_newer_than_the_classes_tolerate_nothing():
    classes, counts = Lists.of([0, 1, 2], [1, 0], [0.5, 0.5]), sparse([[1, 0, 0], [0, 0, 1]])
    enriched = enrich(counts, np.ones(3), classes).toarray()
    assert enriched == pytest.approx(np.array([unit([1, enriching.ADDED_LENGTH, 0]), [0, 0, 1]]))
    assert np.array_equal(extended_weights(counts, np.ones(3), 2, classes).toarray() > 0, enriched > 0)


@pytest.mark.parametrize("shape", [(0, 0), (0, 2), (2, 0), (2, 2)])
def test_no_text(shape):
    counts, classes = csr_array(shape, dtype=np.float32), Lists.empty(shape[1])
    assert enrich(saturate(counts, 0), idf(np.zeros(shape[1]), shape[0]), classes).shape == shape
    assert extended_weights(counts, np.zeros(shape[1]), shape[0], classes).shape == shape


@pytest.mark.parametrize("seed", range(3))
def test_enrichment_equals_the_slow_one(seed):
    random = np.random.default_rng(seed)
    impacts = sparse(random.random((60, 150)) * (random.random((60, 150)) < 0.08))
    rarity, classes = 1 + random.random(150), paper_relation(impacts, 1).classes
    relation = strongest(classes, enriching.ENRICHING_MEMBERS).matrix(150).toarray()
    for row, found in zip(impacts.toarray() * rarity, enrich(impacts, rarity, classes).toarray(), strict=True):
        added = (row @ relation) * rarity * (row == 0)
        added[np.argsort(-added)[enriching.ADDED_WORDS :]] = 0
        assert found == pytest.approx(unit(unit(row) + enriching.ADDED_LENGTH * unit(added)), abs=1e-5)


def test_strongest_breaks_ties_by_id():
    kept = strongest(Lists.of([0, 4, 4, 5], [9, 3, 5, 1, 7], [1, 1, 2, 0.5, 1]), 2)
    assert (kept.starts.tolist(), kept.ids.tolist(), kept.weights.tolist()) == ([0, 2, 2, 3], [5, 3, 7], [2, 1, 1])


def test_burstiness_by_hand():
    # The mean count is 3, once 100 has been cut to 8.
    assert weighting.burstiness(sparse([[1, 2, 0], [1, 100, 0]])) == pytest.approx(
        [(2 / 3 + 1) / 3, (10 / 3 + 1) / 3, 1]
    )
