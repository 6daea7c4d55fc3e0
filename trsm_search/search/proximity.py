"""What the places of a query's words in a document say: how near they are, in what order, and in which heading."""

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.phrases import is_run
from trsm_search.corpus.text import LONGEST_ROLE, TITLE
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.bits import best_places, seek, seek_all
from trsm_search.numerics.compiled import kernel
from trsm_search.search.substituting import MOST_WORDS, Replacements

PLACED = 100  # only this many of the head's best documents are looked into
WINDOW, NEAR = 60, 8  # words
HALF_COUNT = 0.7  # the count that is worth half of all that repeating a word can earn
WHOLE = 128  # the strength of a word that was typed, in the eight bits that a use has for it
# The rows of what `measure` returns. Each value is from 0 to 1.
IN_WINDOW, NEAR_PAIRS, ORDERED_PAIRS, IN_HEADING, IN_TITLE, AS_TYPED, IS_TITLE = range(7)


@kernel
def measure(
    base: tuple[Array, ...],
    tail: tuple[Array, ...],
    words: Array,
    forms: Array,
    weights: Array,
    replacements: Replacements,
    trust: float,
    rows: Array,
    scores: Array,
) -> Array:
    """Each measure for each of some rising rows.

    `base` and `tail` have a block's row starts and then its Occurrences. `forms` has, for each word and block, the
    number of the spelling that was typed, or -1. A substitute counts as its words, by its strength times `trust`.
    """
    count, base_rows = min(len(words), MOST_WORDS), len(base[0]) - 1
    found, shares = np.zeros((7, len(rows)), np.float32), weights[:count] / (weights[:count].sum() + 1e-30)
    totals, uses, placed = np.zeros((5, count)), np.empty((2, 256), np.int64), best_places(scores, PLACED)
    leading = np.concatenate((words[:count], replacements.words[replacements.starts[:-1]]))
    firsts, stops = _entries(base, tail, leading, rows[placed])
    for rank, at in enumerate(placed):
        part, size = int(rows[at] >= base_rows), 0
        _, starts, places, their_forms, roles = tail if part else base
        for number in range(count):
            first, stop = firsts[number, rank], stops[number, rank]
            if first == stop:
                continue
            if size + stop - first > uses.shape[1]:
                uses = _grown(uses, 2 * (size + stop - first))
            as_typed = 0
            for entry in range(first, stop):
                uses[1, entry - first] = _use(places[entry], roles[entry], WHOLE, number)
                as_typed += their_forms[entry] == forms[number, part]
            size = _merge(uses[0], size, uses[1], stop - first)
            found[AS_TYPED, at] += shares[number] * _saturated(as_typed)
        for number, replaced in enumerate(replacements.replaced):
            first, stop = firsts[count + number, rank], stops[count + number, rank]
            if first == stop:
                continue
            run = replacements.words[replacements.starts[number] : replacements.starts[number + 1]]
            strength, offset = int(min(replacements.strengths[number] * trust, 1) * (WHOLE - 1)), 0
            for word in range(count if strength and run.max() < len(starts) - 1 else 0):
                if replaced >> word & 1:
                    if size + stop - first > uses.shape[1]:
                        uses = _grown(uses, 2 * (size + stop - first))
                    added = 0
                    for entry in range(first, stop):
                        if len(run) == 1 or is_run(starts, places, run, places[entry]):
                            uses[1, added], added = (
                                _use(places[entry] + offset, roles[entry], strength, word),
                                added + 1,
                            )
                    size, offset = _merge(uses[0], size, uses[1], added), offset + 1
        found[IN_WINDOW, at] = _best_window(uses[0, :size], shares, totals[0])
        _pairs(uses[0, :size], shares, totals[1:], found[:, at])
        _headings(uses[0, :size], shares, found[:, at])
    return found


@register_jitable
def _entries(base: tuple[Array, ...], tail: tuple[Array, ...], words: Array, rows: Array) -> tuple[Array, Array]:
    """By word and by row: where the word's uses in that row start and stop, among the places of the row's block."""
    firsts, stops = np.zeros((len(words), len(rows)), np.int64), np.zeros((len(words), len(rows)), np.int64)
    base_rows, done = len(base[0]) - 1, 0
    for part in range(2):
        row_starts, starts, places, _, _ = tail if part else base
        end = seek(rows, done, len(rows), part * base_rows + len(row_starts) - 1)
        own = rows[done:end] - part * base_rows
        openings, closings = row_starts[own], row_starts[own + 1]
        for number, word in enumerate(words):
            if len(own) and word < len(starts) - 1:
                last = starts[word + 1]
                seek_all(places, starts[word], last, openings, firsts[number, done:end])
                for at in range(len(own)):
                    stop = firsts[number, done + at]
                    while stop < last and places[stop] < closings[at]:
                        stop += 1
                    stops[number, done + at] = stop
        done = end
    return firsts, stops


@register_jitable
def _use(place: int, role: int, strength: int, word: int) -> np.int64:
    """One use of a query's word, packed so that uses sort by place."""
    return np.int64(place) << 24 | np.int64(role) << 16 | strength << 8 | word


@register_jitable
def _unpacked(use: int) -> tuple[int, int, float, int]:
    return use >> 24, use >> 16 & 255, (use >> 8 & 255) / WHOLE, use & 255


@register_jitable
def _grown(uses: Array, room: int) -> Array:
    larger = np.empty((2, room), np.int64)
    for at in range(uses.shape[1]):
        larger[0, at] = uses[0, at]
    return larger


@register_jitable
def _merge(uses: Array, size: int, more: Array, count: int) -> int:
    """Merge rising values into rising `uses`, from the end."""
    ours, theirs = size - 1, count - 1
    while theirs >= 0:
        if ours >= 0 and uses[ours] > more[theirs]:
            uses[ours + theirs + 1], ours = uses[ours], ours - 1
        else:
            uses[ours + theirs + 1], theirs = more[theirs], theirs - 1
    return size + count


@register_jitable
def _saturated(count: float) -> float:
    return count / (count + HALF_COUNT)


@register_jitable
def _best_window(uses: Array, shares: Array, counts: Array) -> float:
    """The most that any WINDOW words in a row hold of the query."""
    counts[:] = 0
    best, held, first = 0.0, 0.0, 0
    for use in uses:
        place, _, strength, word = _unpacked(use)
        while place - _unpacked(uses[first])[0] >= WINDOW:
            _, _, leaving, other = _unpacked(uses[first])
            held -= shares[other] * (_saturated(counts[other]) - _saturated(counts[other] - leaving))
            counts[other], first = counts[other] - leaving, first + 1
        held += shares[word] * (_saturated(counts[word] + strength) - _saturated(counts[word]))
        counts[word] += strength
        best = max(best, held)
    return best


@register_jitable
def _pairs(uses: Array, shares: Array, totals: Array, found: Array) -> None:
    """How often words that are side by side in the query stand near each other, and side by side in that order."""
    last, strengths, near, ordered = totals[0], totals[1], totals[2], totals[3]
    last[:], strengths[:], near[:], ordered[:] = 0, 0, 0, 0
    for use in uses:
        place, _, strength, word = _unpacked(use)
        if word:
            both = min(strength, strengths[word - 1])
            near[word - 1] += both * (place - last[word - 1] <= NEAR)
            ordered[word - 1] += both * (place - last[word - 1] == 1)
        if word + 1 < len(shares):
            near[word] += min(strength, strengths[word + 1]) * (place - last[word + 1] <= NEAR)
        if strength >= strengths[word] or place - last[word] > NEAR:
            last[word], strengths[word] = place, strength
    for word in range(len(shares) - 1):
        share = (shares[word] + shares[word + 1]) / 2
        found[NEAR_PAIRS] += share * _saturated(near[word])
        found[ORDERED_PAIRS] += share * _saturated(ordered[word])


@register_jitable
def _headings(uses: Array, shares: Array, found: Array) -> None:
    """For the best heading and the title: its share of the query, times the root of the query's share of it."""
    start, current, held, covered, matched, in_order = 0, 0, 0, 0.0, 0.0, True
    for use in uses:
        place, role, strength, word = _unpacked(use)
        length = role & LONGEST_ROLE
        if not length:
            continue
        if role != current or place - start >= length:
            start, current, held, covered, matched, in_order = place, role, 0, 0.0, 0.0, True
        is_new = not held >> word & 1
        in_order &= strength == 1 and (not is_new or held == (1 << word) - 1)
        covered += shares[word] * strength * is_new
        held, matched = held | 1 << word, matched + strength
        fit = covered * np.sqrt(min(matched / length, 1.0))
        if role >= TITLE:
            found[IN_TITLE] = max(found[IN_TITLE], fit)
            if in_order and matched == length and held == (1 << len(shares)) - 1:
                found[IS_TITLE] = 1
        else:
            found[IN_HEADING] = max(found[IN_HEADING], fit)
