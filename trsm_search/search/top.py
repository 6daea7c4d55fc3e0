"""The best matches, in order: by falling score, and by rising docnum among equals."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.records import Postings
from trsm_search.numerics.arrays import Array, Matches
from trsm_search.numerics.compiled import kernel
from trsm_search.search.matching import Scoring, open_lists, plain_bm25

Hits = list[tuple[float, int]]  # (score, docnum)

# Past this many hits, sorting beats inserting them one by one.
INSERTED_HITS = 128
WINDOW = 8192  # as in matching.py, but with no bit sets to scan, a smaller one is faster


def best(matches: Matches, docnums: Array, count: int | None) -> Hits:
    """The first `count` hits."""
    if count is not None and count <= INSERTED_HITS:
        return _best(matches.rows, matches.scores, docnums, count)
    rows, scores = matches.take(ranked(matches, docnums, count))
    return list(zip(scores.tolist(), docnums[rows].tolist(), strict=True))


def ranked(matches: Matches, docnums: Array, count: int | None) -> Array:
    """The places in `matches` of the first `count`."""
    rows, scores = matches
    if count is None or count >= len(rows):
        return falling(scores, docnums[rows])
    places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[falling(scores[places], docnums[rows[places]])[:count]]


def falling(scores: Array, docnums: Array) -> Array:
    """The order of falling scores, and of rising docnums among equals. Two fast sorts beat one stable sort."""
    order = scores.argsort()
    ordered, levels = scores[order], np.zeros(len(scores), np.int64)
    np.cumsum(ordered[1:] != ordered[:-1], out=levels[1:])
    return order[(docnums[order] - (levels << 32)).argsort()]


@kernel
def best_of_union(
    unnamed: tuple[Any, ...], keys: Array, boosts: Array, visible: Array, docnums: Array, count: int
) -> tuple[Hits, int]:
    """What `best` makes of a match of one clause, and the number of matches, in half the time: none is listed.

    `unnamed` is a Matcher's.
    """
    scoring = Scoring(Postings(*unnamed[0]), Postings(*unnamed[1]), *unnamed[2])
    cursors, stops, idfs, fields = open_lists(scoring, keys)
    sums, met = np.zeros(min(WINDOW, len(visible))), np.zeros(min(WINDOW, len(visible)), np.bool_)
    offsets, one = np.empty(len(sums) + 1, np.uint16), np.uint64(1)  # of the rows met in a window
    (scores, found), least, total = _no_hits(count), -np.inf, 0
    for part, (_, rows, weights, lengths) in enumerate((scoring.base, scoring.tail)):
        for start in range(part * scoring.base_rows, len(visible) if part else scoring.base_rows, WINDOW):
            size = np.uint64(0)
            for at in range(len(keys)):
                place, last = np.uint64(cursors[part, at]), np.uint64(stops[part, at])
                idf, field, boost = idfs[at], fields[at], boosts[at]
                while place < last and rows[place] < start + WINDOW:
                    offset, damping = np.uint64(rows[place] - start), scoring.damping[field, lengths[place]]
                    sums[offset] += plain_bm25(idf, np.float64(weights[place]), damping, scoring.k1) * boost
                    offsets[size] = offset
                    size += np.uint64(not met[offset])
                    met[offset] = True
                    place += one
                cursors[part, at] = place
            for entry in range(size):
                offset = np.uint64(offsets[entry])
                score, row = sums[offset], np.uint64(start) + offset
                sums[offset], met[offset] = 0, False
                total += visible[row]
                if score >= least and visible[row]:
                    least = _insert(scores, found, score, docnums[row])
    return _listed(scores, found, total), total


@kernel
def _best(rows: Array, scores: Array, docnums: Array, count: int) -> Hits:
    (best_scores, found), least = _no_hits(count), -np.inf
    for at in range(len(rows)):
        if scores[at] >= least:
            least = _insert(best_scores, found, scores[at], docnums[rows[at]])
    return _listed(best_scores, found, len(rows))


@register_jitable
def _no_hits(count: int) -> tuple[Array, Array]:
    return np.full(count, -np.inf), np.full(count, 2**31)


@register_jitable(inline="always")
def _insert(scores: Array, docnums: Array, score: float, docnum: int) -> float:
    """Put a hit in its place if it has one, and return the score of the last."""
    place = len(scores)
    while place and (score > scores[place - 1] or (score == scores[place - 1] and docnum < docnums[place - 1])):
        if place < len(scores):
            scores[place], docnums[place] = scores[place - 1], docnums[place - 1]
        place -= 1
    if place < len(scores):
        scores[place], docnums[place] = score, docnum
    return float(scores[-1])


@register_jitable
def _listed(scores: Array, docnums: Array, count: int) -> Hits:
    return [(float(scores[at]), int(docnums[at])) for at in range(min(count, len(scores)))]
