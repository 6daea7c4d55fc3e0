"""The last steps of scoring: neighbours lend to each other, and a look-up keeps its answer ahead."""

import numpy as np
from numba.extending import register_jitable

from trsm_search.numerics.arrays import Array, Lists
from trsm_search.numerics.bits import best_places, locate
from trsm_search.numerics.compiled import kernel
from trsm_search.search.word_scores import WordScores

LENDERS = 48  # only this many of the best matches lend to their neighbours
WHOLE = 0.999  # a candidate that covers this share of the query holds every word


@kernel
def with_neighbours(
    borrowers: tuple[Lists, Lists],
    words: WordScores,
    head: tuple[Array, Array],
    given: tuple[Array, Array] | None,
    weight: float,
    shrink: float,
) -> tuple[Array, Array, Array]:
    """A document rises when documents like it also match well.

    Its score becomes shrink * sqrt(its own squared + weight * the mean of its neighbours' squared), plus the part that
    is kept. `head` has the head's rows and blended scores. The best of those lend, unless the lenders and their scores
    are `given`. Returns the scores, and those two.
    """
    rows, blended = head
    if given is None:
        best = best_places(blended, LENDERS)
        lenders, lent = rows[best], blended[best]
    else:
        lenders, lent = given
    final = np.zeros(len(words.scores))
    for part in borrowers:
        _add_borrowed(part, lenders, lent, words.places, final)
    scores = words.scores.copy()
    for at, place in enumerate(words.head):
        scores[place] = blended[at]
    for place in range(len(final)):
        final[place] = words.kept[place] + shrink * np.sqrt(np.float64(scores[place]) ** 2 + weight * final[place])
    if given is None:
        for part in borrowers:
            _keep_lenders_ahead(part, lenders, lent, words, final)
    return final, lenders, lent


def put_first(scores: Array, places: Array) -> None:
    """Raise some scores above all the others, in the order that they have: someone is looking those documents up."""
    others = np.delete(scores, places).max(initial=-np.inf)
    if (least := scores[places].min(initial=np.inf)) <= others:
        scores[places] += others - least + 0.01 * (abs(others) or 1)


@register_jitable
def _add_borrowed(borrowers: Lists, lenders: Array, lent: Array, index: Array, sums: Array) -> None:
    """Add to each candidate its shares of its neighbours' squared scores. Only base rows are anyone's neighbour."""
    starts, rows, shares = borrowers
    for at, lender in enumerate(lenders):
        if lender < len(starts) - 1:
            for entry in range(np.uint64(starts[lender]), np.uint64(starts[lender + 1])):
                matched, place = locate(index, rows[entry])
                if matched:
                    sums[np.uint64(place)] += np.float64(lent[at]) ** 2 * shares[entry]


@register_jitable
def _keep_lenders_ahead(borrowers: Lists, lenders: Array, lent: Array, words: WordScores, final: Array) -> None:
    """A match with every word is not overtaken by a neighbour that lacks one and has borrowed from it.

    Two near-twins would otherwise end up level, as "Windows 10 setup" and "Windows 11 setup" do.
    """
    for at, lender in enumerate(lenders):
        _, place = locate(words.places, lender)
        if words.covered[place] > WHOLE and lender < len(borrowers.starts) - 1:
            before = words.kept[place] + words.scores[place]
            for entry in range(borrowers.starts[lender], borrowers.starts[lender + 1]):
                matched, other = locate(words.places, borrowers.ids[entry])
                if matched and words.covered[other] <= WHOLE and words.kept[other] + words.scores[other] < before:
                    final[other] = min(final[other], final[place] - 0.01 * lent[at])
