import random
from math import log2

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy import stats

from tests import support
from trsm_search.evaluation.measures import MEASURES, difference, holm, measure
from trsm_search.evaluation.runs import untied


def test_measures_worked_by_hand():
    found = measure(["x", "a b\0", "spam", "é"], {"a b\0": 1, "é": 2, "unfound": 1, "spam": -2, "x": 0})
    ndcg = (1 / log2(3) + 2 / log2(5)) / (2 + 1 / log2(3) + 1 / log2(4))
    assert found == pytest.approx({"nDCG@10": ndcg, "MAP": 1 / 3, "P@10": 0.2, "R@100": 2 / 3, "MRR": 0.5})


@pytest.mark.parametrize(("ranking", "grades"), [([], {"a": 1}), (["a"], {"a": -1}), (["a"], {})])
def test_no_hits_or_nothing_relevant_is_zero(ranking, grades):
    assert measure(ranking, grades) == dict.fromkeys(MEASURES, 0)


def test_measures_equal_trec_evals():
    pytrec_eval, rng = pytest.importorskip("pytrec_eval"), random.Random(0)
    theirs = support.TREC_NAMES
    for _ in range(300):
        documents = [f"d{number}" for number in range(rng.choice([5, 30, 300]))]
        ranking = rng.sample(documents, rng.randint(1, len(documents)))
        grades = {name: rng.choice([0, 0, 1, 1, 2, 7]) for name in rng.sample(documents, rng.randint(1, len(ranking)))}
        run = {"q": {name: -float(rank) for rank, name in enumerate(ranking)}}
        expected = pytrec_eval.RelevanceEvaluator({"q": grades}, theirs.values()).evaluate(run)["q"]
        assert measure(ranking, grades) == pytest.approx({ours: expected[name] for ours, name in theirs.items()})


def test_difference_is_the_paired_t_test():
    values, baseline = [0.5, 0.9, 0.2, 0.4, 0.7], [0.3, 0.5, 0.3, 0.4, 0.5]
    assert difference(values, baseline) == pytest.approx((0.35, 3, 1, 1, stats.ttest_rel(values, baseline).pvalue))
    assert difference(values, values) == (0, 0, 0, 5, 1)
    assert difference([1.0], [0.0]) == (None, 1, 0, 0, 1)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@settings(derandomize=True, deadline=None)
@given(strategies.lists(strategies.sampled_from([7.0, 7 - 1e-12, 1e-50, 0.0, -0.0, -3.0]) | strategies.floats(-9, 9)))
def test_written_scores_fall_in_single_precision(scores):
    scores.sort(reverse=True)
    read = np.array([float(f"{score:.9g}") for score in untied(scores).tolist()], np.float32)
    assert (read[1:] < read[:-1]).all()
    assert read.tolist() == pytest.approx(scores, abs=1e-3)
