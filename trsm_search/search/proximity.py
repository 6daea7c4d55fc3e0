"""What the places of a query's words in a document say: how near they are, in what order, and in which heading."""

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.text import LONGEST_ROLE, TITLE
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.bits import best_places, seek
from trsm_search.numerics.compiled import kernel

PLACED = 100  # only this many of the head's best documents are looked into
WINDOW, NEAR = 60, 8  # words
HALF_COUNT = 0.7  # the count that is worth half of all that repeating a word can earn
MOST_WORDS = 62  # of the query; a set of them fits one integer
# The rows of what `measure` returns. Each value is from 0 to 1.
IN_WINDOW, NEAR_PAIRS, ORDERED_PAIRS, IN_HEADING, IN_TITLE, AS_TYPED, IS_TITLE = range(7)


@kernel
def measure(
    base: tuple[Array, ...],
    tail: tuple[Array, ...],
    words: Array,
    forms: Array,
    weights: Array,
    rows: Array,
    scores: Array,
) -> Array:
    """Each measure for each of some rising rows.

    `base` and `tail` have a block's row starts and then its Occurrences. `forms` has, for each word and block, the
    number of the spelling that was typed, or -1.
    """
    count, base_rows = min(len(words), MOST_WORDS), len(base[0]) - 1
    found, shares = np.zeros((7, len(rows)), np.float32), weights[:count] / (weights[:count].sum() + 1e-30)
    cursors, totals = np.zeros((2, count), np.int64), np.zeros((4, count), np.int64)
    uses = np.empty((2, 256), np.int64)
    for at in best_places(scores, PLACED):
        part = int(rows[at] >= base_rows)
        row_starts, starts, places, their_forms, roles = tail if part else base
        row, size = rows[at] - part * base_rows, 0
        if row >= len(row_starts) - 1:
            continue
        for number in range(count):
            if words[number] >= len(starts) - 1:
                continue
            last = starts[words[number] + 1]
            first = seek(places, max(cursors[part, number], starts[words[number]]), last, row_starts[row])
            stop = cursors[part, number] = seek(places, first, last, row_starts[row + 1])
            if size + stop - first > uses.shape[1]:
                uses = _grown(uses, 2 * (size + stop - first))
            as_typed = 0
            for entry in range(first, stop):
                uses[1, entry - first] = np.int64(places[entry]) << 16 | np.int64(roles[entry]) << 8 | number
                as_typed += their_forms[entry] == forms[number, part]
            size = _merge(uses[0], size, uses[1], stop - first)
            found[AS_TYPED, at] += shares[number] * _saturated(as_typed)
        found[IN_WINDOW, at] = _best_window(uses[0, :size], shares, totals[0])
        _pairs(uses[0, :size], shares, totals[1:], found[:, at])
        _headings(uses[0, :size], shares, found[:, at])
    return found


@register_jitable
def _grown(uses: Array, room: int) -> Array:
    larger = np.empty((2, room), np.int64)
    for at in range(uses.shape[1]):
        larger[0, at] = uses[0, at]
    return larger


@register_jitable
def _merge(uses: Array, size: int, more: Array, count: int) -> int:
    """Merge rising values into rising `uses`, from the end. A use is a place, a role and a word's number, in bits."""
    ours, theirs = size - 1, count - 1
    while theirs >= 0:
        if ours >= 0 and uses[ours] > more[theirs]:
            uses[ours + theirs + 1], ours = uses[ours], ours - 1
        else:
            uses[ours + theirs + 1], theirs = more[theirs], theirs - 1
    return size + count


@register_jitable
def _saturated(count: int) -> float:
    return count / (count + HALF_COUNT)


@register_jitable
def _best_window(uses: Array, shares: Array, counts: Array) -> float:
    """The most that any WINDOW words in a row hold of the query."""
    counts[:] = 0
    best, held, first = 0.0, 0.0, 0
    for use in uses:
        while (use >> 16) - (uses[first] >> 16) >= WINDOW:
            word, first = uses[first] & 255, first + 1
            counts[word] -= 1
            held -= shares[word] * (_saturated(counts[word] + 1) - _saturated(counts[word]))
        word = use & 255
        held += shares[word] * (_saturated(counts[word] + 1) - _saturated(counts[word]))
        counts[word] += 1
        best = max(best, held)
    return best


@register_jitable
def _pairs(uses: Array, shares: Array, totals: Array, found: Array) -> None:
    """How often words that are side by side in the query stand near each other, and side by side in that order."""
    last, near, ordered = totals[0], totals[1], totals[2]
    last[:], near[:], ordered[:] = -NEAR - 1, 0, 0
    for use in uses:
        place, word = use >> 16, use & 255
        if word:
            near[word - 1] += place - last[word - 1] <= NEAR
            ordered[word - 1] += place - last[word - 1] == 1
        if word + 1 < len(shares):
            near[word] += place - last[word + 1] <= NEAR
        last[word] = place
    for word in range(len(shares) - 1):
        share = (shares[word] + shares[word + 1]) / 2
        found[NEAR_PAIRS] += share * _saturated(near[word])
        found[ORDERED_PAIRS] += share * _saturated(ordered[word])


@register_jitable
def _headings(uses: Array, shares: Array, found: Array) -> None:
    """For the best heading and the title: its share of the query, times the root of the query's share of it."""
    start, current, held, covered, matched, in_order = 0, 0, 0, 0.0, 0, True
    for use in uses:
        place, role, word = use >> 16, use >> 8 & 255, use & 255
        length = role & LONGEST_ROLE
        if not length:
            continue
        if role != current or place - start >= length:
            start, current, held, covered, matched, in_order = place, role, 0, 0.0, 0, True
        is_new = not held >> word & 1
        in_order &= not is_new or held == (1 << word) - 1
        covered += shares[word] * is_new
        held, matched = held | 1 << word, matched + 1
        fit = covered * np.sqrt(min(matched / length, 1.0))
        if role >= TITLE:
            found[IN_TITLE] = max(found[IN_TITLE], fit)
            if in_order and matched == length and held == (1 << len(shares)) - 1:
                found[IS_TITLE] = 1
        else:
            found[IN_HEADING] = max(found[IN_HEADING], fit)
