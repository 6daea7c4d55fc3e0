"""The signals that reorder the head of a ranking.

A signal gives a number for each document of the head, on the scale of `head.scores`. The blend adds weight * number.
It gives None when it has nothing to say.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from trsm_search.corpus.links import Links
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.bits import locate, row_index
from trsm_search.numerics.compiled import kernel
from trsm_search.search import proximity
from trsm_search.search.head import Head
from trsm_search.search.weights import BY_PLACE, WEIGHTS
from trsm_search.search.word_scores import with_coverage

Signal: TypeAlias = Callable[[Head], Array | None]

SIGNALS: dict[str, Signal] = {}


def signal(weight: float, by_place: bool = False) -> Callable[[Signal], Signal]:
    """Make a function a signal. `weights=` knows it by the function's name, and a weight of 0 skips it."""

    def register(function: Signal) -> Signal:
        SIGNALS[function.__name__], WEIGHTS[function.__name__] = function, weight
        BY_PLACE.update([function.__name__] if by_place else [])
        return function

    return register


@signal(weight=0.6)
def stand_ins(head: Head) -> Array | None:
    """A document that lacks a word earns part of it for the words that it tolerates, in score and in coverage."""
    return _credited(head, head.reading.credit, head.reading.credit) if len(head.query.weighted.stand_ins.ids) else None


@signal(weight=1.0)
def substitutes(head: Head) -> Array | None:
    """A synonym, variant, acronym or edit counts as the word itself, as far as it is trusted."""
    return _credited(head, *head.substituted) if len(head.query.replacements.words) else None


@signal(weight=0.7)
def feedback(head: Head) -> Array:
    """A document rises when it holds the heaviest words of the best matches."""
    return head.reading.feedback


@signal(weight=1.6, by_place=True)
def window(head: Head) -> Array:
    """One passage holds the query's words."""
    return head.placed[proximity.IN_WINDOW]


@signal(weight=1.0, by_place=True)
def nearness(head: Head) -> Array:
    """Words that were typed side by side stand near each other."""
    return head.placed[proximity.NEAR_PAIRS]


@signal(weight=1.0, by_place=True)
def order(head: Head) -> Array:
    """They stand side by side, in the order typed."""
    return head.placed[proximity.ORDERED_PAIRS]


@signal(weight=0.7, by_place=True)
def heading(head: Head) -> Array:
    """A heading or a defined term is like the query."""
    return head.placed[proximity.IN_HEADING]


@signal(weight=0.35, by_place=True)
def title(head: Head) -> Array:
    """The title is like the query."""
    return head.placed[proximity.IN_TITLE]


@signal(weight=0.5, by_place=True)
def spelling(head: Head) -> Array:
    """The words are written as they were typed: with the same endings, and identifiers whole."""
    return head.placed[proximity.AS_TYPED]


@signal(weight=0.7, by_place=True)
def links(head: Head) -> Array | None:
    """Other documents link to this one with the query's words."""
    if not head.links:
        return None
    (starts, _, sources, _), words = head.links, head.query.weighted.words
    linking = (sources[starts[word] : starts[word + 1]] for word in words if word < len(starts) - 1)
    return _linked(head.links, head.query.visibility.seen(linking), words, head.words.weights, head.rows) * head.unit


@kernel
def _linked(links: Links, seen: Array, words: Array, weights: Array, rows: Array) -> Array:
    index, found, counts = row_index(rows), np.zeros(len(rows), np.float32), np.zeros(len(rows), np.float32)
    for at, word in enumerate(words):
        for link in range(links.starts[word], links.starts[word + 1]) if word < len(links.starts) - 1 else range(0):
            is_candidate, place = locate(index, links.targets[link])
            if is_candidate and seen[links.sources[link]]:
                counts[place] += links.weights[link]
        for place in range(len(rows)):
            found[place] += weights[at] * counts[place] / (counts[place] + 1)
            counts[place] = 0
    return found / np.float32(weights.sum() + 1e-30)


def _credited(head: Head, score: Array, weight: Array) -> Array:
    """What each document gains from more score for its words, and more of the query's weight covered."""
    words = head.words
    return _gains(words.head, words.own, words.covered, (score, weight), words.weights, head.weights["coverage"])


@kernel
def _gains(
    places: Array, own: Array, covered: Array, more: tuple[Array, Array], weights: Array, coverage: float
) -> Array:
    gains, whole = np.empty(len(places), np.float32), weights.sum() + 1e-30
    for at, place in enumerate(places):
        credited = with_coverage(own[place] + more[0][at], covered[place] + more[1][at] / whole, coverage)
        gains[at] = credited - with_coverage(own[place], covered[place], coverage)
    return gains
