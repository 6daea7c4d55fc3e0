"""trec_eval's measures of one ranking, and the paired comparison of two systems."""

from collections.abc import Mapping, Sequence
from math import log2
from typing import NamedTuple

import numpy as np

MEASURES = ("nDCG@10", "MAP", "P@10", "R@100", "MRR")
TIE = 1e-9


class Difference(NamedTuple):
    """One system against the baseline, by one measure."""

    gain: float | None  # relative to the baseline's mean; None if that is zero
    wins: int
    losses: int
    ties: int
    p: float


def measure(ranking: Sequence[str], grades: Mapping[str, int]) -> dict[str, float]:
    """The measures of one query's distinct document ids, best first, as trec_eval defines them. No hits score zero."""
    found = {rank: grades[document] for rank, document in enumerate(ranking, 1) if grades.get(document, 0) > 0}
    if not found:
        return dict.fromkeys(MEASURES, 0.0)
    ideal = dict(enumerate(sorted((grade for grade in grades.values() if grade > 0), reverse=True), 1))
    return {
        "nDCG@10": _discounted_gain(found, 10) / _discounted_gain(ideal, 10),
        "MAP": sum(count / rank for count, rank in enumerate(found, 1)) / len(ideal),
        "P@10": sum(rank <= 10 for rank in found) / 10,
        "R@100": sum(rank <= 100 for rank in found) / len(ideal),
        "MRR": 1 / min(found),
    }


def _discounted_gain(grades_by_rank: Mapping[int, int], depth: int) -> float:
    return sum(grade / log2(rank + 1) for rank, grade in grades_by_rank.items() if rank <= depth)


def difference(values: Sequence[float], baseline: Sequence[float]) -> Difference:
    """Wins, losses and the two-sided paired t-test, from two systems' values for the same queries."""
    from scipy.special import stdtr

    changes = np.subtract(values, baseline)
    count, wins, losses = len(changes), int((changes > TIE).sum()), int((changes < -TIE).sum())
    p = 1.0
    if count > 1 and wins + losses:
        error = changes.std(ddof=1) / np.sqrt(count)
        p = float(2 * stdtr(count - 1, -abs(changes.mean()) / error)) if error else 0.0
    gain = float(changes.sum() / sum(baseline)) if sum(baseline) else None
    return Difference(gain, wins, losses, count - wins - losses, p)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, for testing several systems against one baseline."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [min(p, 1.0) for p in corrected.tolist()]
