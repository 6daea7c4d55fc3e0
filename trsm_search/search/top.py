"""The best matches, in order: by falling score, and by rising docnum among equals."""

import numpy as np
from numba.extending import register_jitable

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
    scoring: Scoring, keys: Array, boosts: Array, visible: Array, docnums: Array, count: int
) -> tuple[Hits, int]:
    """What `best` makes of a match of one clause, and the number of matches, in half the time: none is listed."""
    cursors, stops, idfs, fields = open_lists(scoring, keys)
    sums, met = np.zeros(min(WINDOW, len(visible))), np.zeros(min(WINDOW, len(visible)), np.bool_)
    reached = np.empty(len(keys), np.uint64)
    top, least, total, one = _no_hits(count), -np.inf, 0, np.uint64(1)
    for part, (_, rows, weights, lengths) in enumerate((scoring.base, scoring.tail)):
        for start in range(part * scoring.base_rows, len(visible) if part else scoring.base_rows, WINDOW):
            for at in range(len(keys)):
                place, last = np.uint64(cursors[part, at]), np.uint64(stops[part, at])
                idf, field, boost = idfs[at], fields[at], boosts[at]
                while place < last and rows[place] < start + WINDOW:
                    offset, damping = np.uint64(rows[place] - start), scoring.damping[field, lengths[place]]
                    sums[offset] += plain_bm25(idf, np.float64(weights[place]), damping, scoring.k1) * boost
                    met[offset] = True
                    place += one
                reached[at] = place
            for at in range(len(keys)):
                for entry in range(np.uint64(cursors[part, at]), reached[at]):
                    row, offset = np.uint64(rows[entry]), np.uint64(rows[entry] - start)
                    score, is_new = sums[offset], met[offset] & visible[row]
                    sums[offset], met[offset] = 0, False
                    total += is_new
                    if score >= least and is_new:
                        least = _insert(top, score, docnums[row])
                cursors[part, at] = reached[at]
    return top[:total], total


@kernel
def _best(rows: Array, scores: Array, docnums: Array, count: int) -> Hits:
    top, least = _no_hits(count), -np.inf
    for at in range(len(rows)):
        if scores[at] >= least:
            least = _insert(top, scores[at], docnums[rows[at]])
    return top[: len(rows)]


@register_jitable
def _no_hits(count: int) -> Hits:
    return [(-np.inf, 2**31) for _ in range(count)]


@register_jitable
def _insert(top: Hits, score: float, docnum: int) -> float:
    """Put a hit in its place if it has one, and return the score of the last."""
    place = len(top)
    while place and (score > top[place - 1][0] or (score == top[place - 1][0] and docnum < top[place - 1][1])):
        if place < len(top):
            top[place] = top[place - 1]
        place -= 1
    if place < len(top):
        top[place] = (float(score), int(docnum) + 0)  # adding widens it to the type of the list
    return top[-1][0]
