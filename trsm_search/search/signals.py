"""The signals that reorder the head of a ranking, and the weight of every step. docs/ranking.md measures each.

A signal gives a number for each document of the head, on the scale of `head.scores`. The blend adds weight * number.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.compiled import kernel
from trsm_search.search.head import Head
from trsm_search.search.word_scores import with_coverage

Signal: TypeAlias = Callable[[Head], Array]

SIGNALS: dict[str, Signal] = {}
WEIGHTS = {
    "rarity": 1.5,  # the power of idf in a word's weight
    "burstiness": 1.0,  # the power of its burstiness
    "plain": 0.2,  # the share of the words' score that is the search engine's own, field by field
    "coverage": 0.5,  # the share of that score which depends on how much of the query a document covers
    "neighbours": 1.0,  # their mean squared score, against 1 for a document's own
}


def signal(weight: float) -> Callable[[Signal], Signal]:
    """Make a function a signal. `weights=` knows it by the function's name, and a weight of 0 skips it."""

    def register(function: Signal) -> Signal:
        SIGNALS[function.__name__], WEIGHTS[function.__name__] = function, weight
        return function

    return register


@signal(weight=1.0)
def stand_ins(head: Head) -> Array:
    """A document that lacks a word earns part of it for the words that it tolerates, in score and in coverage."""
    words = head.words
    return _gains(words.head, words.own, words.covered, head.reading.credit, words.weights, head.weights["coverage"])


@signal(weight=0.7)
def feedback(head: Head) -> Array:
    """A document rises when it holds the heaviest words of the best matches."""
    return head.reading.feedback


@kernel
def _gains(places: Array, own: Array, covered: Array, credit: Array, weights: Array, coverage: float) -> Array:
    gains, whole = np.empty(len(places), np.float32), weights.sum() + 1e-30
    for at, place in enumerate(places):
        credited = with_coverage(own[place] + credit[at], covered[place] + credit[at] / whole, coverage)
        gains[at] = credited - with_coverage(own[place], covered[place], coverage)
    return gains
