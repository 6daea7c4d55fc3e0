"""Matching, and the plain score: BM25 field by field, as the search engine itself computes it."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.records import Postings
from trsm_search.numerics.arrays import NO_MATCHES, Array, Matches
from trsm_search.numerics.bits import seek, seek_all, set_bits
from trsm_search.numerics.compiled import kernel

# Rows are scored this many at a time, so that the sums stay in the processor's cache.
WINDOW = 16384
MANY_RANGES = 8
LEAP = 6  # seeking a row costs about as much as reading this many
# Boosts and foreign scores are cut to this size: infinity leads to NaN, which has no place in a ranking.
HUGE = 1e100


class Scoring(NamedTuple):
    """All that BM25 needs. The statistics are the live index's, deleted documents included."""

    base: Postings
    tail: Postings
    base_rows: int
    frequencies: Array  # int32, by key
    document_count: int
    damping: Array  # float64, by field and length byte: K1 (1 - B + B length / average length)
    k1: float


_NO_STARTS = np.zeros(1, np.int64)


@register_jitable
def plain_idf(frequency: int, document_count: int) -> float:
    """The idf of Whoosh's WeightingModel."""
    return np.log(document_count / (frequency + 1)) + 1


@register_jitable
def plain_bm25(idf: float, weight: Any, damping: Any, k1: float) -> Any:
    """Whoosh's bm25, with its operations in the same order so that ties stay ties."""
    return idf * (weight * (k1 + 1) / (weight + damping))


def match(
    scoring: Scoring,
    keys: list[int],
    boosts: list[float],
    ends: list[int],
    listed: list[Matches],
    visible: Array,
    ranges: Array,
) -> Matches:
    """The visible rows within `ranges` that match a conjunction of clauses, each of which is a union of keys.

    `ends` says where each clause ends in `keys`: one required clause or more, then the prohibited one and the optional
    one. Key -1 - n stands for listed[n], which is already scored. `ranges` holds rising (start, stop) pairs, none of
    which crosses from the base to the tail.
    """
    starts, (rows, scores) = _NO_STARTS, NO_MATCHES
    if listed:
        starts = np.cumsum([0] + [len(matches.rows) for matches in listed])
        rows, scores = listed[0] if len(listed) == 1 else map(np.concatenate, zip(*listed, strict=True))
    plan = np.array((*keys, *ends), np.int64)
    return Matches(*_match(scoring, plan, np.array(boosts, np.float64), starts, rows, scores, visible, ranges))


def bounded(boost: float) -> float:
    return boost if -HUGE <= boost <= HUGE else float(bounded_scores([boost])[0])


def bounded_scores(scores: Any) -> Array:
    return np.nan_to_num(np.array(scores, np.float64).clip(-HUGE, HUGE), copy=False)


@register_jitable
def open_lists(scoring: Scoring, keys: Array) -> tuple[Array, Array, Array, Array]:
    """Where each key's list starts and stops in each part (base, then tail), and each key's idf and field."""
    cursors, stops = np.zeros((2, len(keys)), np.int64), np.zeros((2, len(keys)), np.int64)
    idfs, fields = np.zeros(len(keys)), np.zeros(len(keys), np.uint64)
    for at, key in enumerate(keys):
        if key >= 0:
            idfs[at] = plain_idf(scoring.frequencies[key], scoring.document_count)
            fields[at] = key % len(scoring.damping)  # see key_of
            for part, starts in enumerate((scoring.base.starts, scoring.tail.starts)):
                if key < len(starts) - 1:
                    cursors[part, at], stops[part, at] = starts[key], starts[key + 1]
    return cursors, stops, idfs, fields


@kernel
def _match(
    scoring: Scoring,
    plan: Array,
    boosts: Array,
    listed_starts: Array,
    listed_rows: Array,
    listed_scores: Array,
    visible: Array,
    ranges: Array,
) -> tuple[Array, Array]:
    keys, ends = plan[: len(boosts)], plan[len(boosts) :]
    prohibited = len(ends) - 2
    cursors, stops, idfs, fields = open_lists(scoring, keys)
    room = 0
    for at, key in enumerate(keys):
        for part in range(2):
            if key < 0:
                cursors[part, at], stops[part, at] = listed_starts[-1 - key], listed_starts[-key]
            if at < ends[0]:
                room += stops[part, at] - cursors[part, at]
    sizes = stops - cursors
    room = min(room, len(visible)) + 1
    found_rows, found_scores, found = np.empty(room, np.int32), np.empty(room), np.uint64(0)

    widest = 0
    for pair in range(0, len(ranges), 2):
        widest = max(widest, min(WINDOW, ranges[pair + 1] - ranges[pair]))
    sums, offsets = np.zeros(widest), np.empty(widest + 4, np.int32)
    # Bit sets over a window: the rows that are still standing, and those that this clause has matched.
    standing, met = np.zeros(WINDOW // 64, np.uint64), np.zeros(WINDOW // 64, np.uint64)
    # By key: where each of the base's ranges starts in its list, if seeking so many in turn would be slow.
    firsts = ranges[::2][ranges[::2] < scoring.base_rows] if len(ranges) > 2 * MANY_RANGES else ranges[:0]
    entries = np.empty((len(keys), len(firsts)), np.int64)
    for at in range(len(keys) if len(firsts) else 0):
        if keys[at] >= 0:
            seek_all(scoring.base.rows, cursors[0, at], stops[0, at], firsts, entries[at])
    one, low_bits, word_shift = np.uint64(1), np.uint64(63), np.uint64(6)
    for pair in range(0, len(ranges), 2):
        part = 1 if ranges[pair] >= scoring.base_rows else 0
        _, rows, weights, lengths = scoring.tail if part else scoring.base
        for start in range(ranges[pair], ranges[pair + 1], WINDOW):
            stop = min(start + WINDOW, ranges[pair + 1])
            words = np.uint64((stop - start + 63) // 64)
            first, opened = 0, np.int64(0)  # `offsets` lists the `opened` rows that the first clause matched
            for clause, end in enumerate(ends):
                if first == end and clause >= prohibited:
                    continue
                for at in range(first, end):
                    key, boost, last = keys[at], boosts[at], np.uint64(stops[part, at])
                    # Unsigned places spare numba a test for negative indices at every step.
                    if key < 0:
                        place = np.uint64(seek(listed_rows, cursors[part, at], stops[part, at], start))
                        while place < last and listed_rows[place] < stop:
                            offset = np.uint64(listed_rows[place] - start)
                            word, bit = offset >> word_shift, one << (offset & low_bits)
                            if clause == 0 or standing[word] & bit:
                                met[word] |= bit
                                sums[offset] += listed_scores[place] * boost
                            place += one
                    else:
                        idf, field = idfs[at], fields[at]
                        if pair // 2 < len(firsts) and start == ranges[pair]:
                            place = np.uint64(entries[at, pair // 2])
                        else:
                            place = np.uint64(seek(rows, cursors[part, at], stops[part, at], start))
                        # Where few rows are still standing, it is quicker to seek each than to read the whole list.
                        leaps = clause > 0 and LEAP * opened * len(visible) < sizes[part, at] * (stop - start)
                        entry = 0
                        while place < last and rows[place] < stop:
                            if leaps:
                                while entry < opened and start + offsets[entry] < rows[place]:
                                    entry += 1
                                if entry == opened:
                                    break
                                if start + offsets[entry] > rows[place]:
                                    leapt: Any = np.int64(place)
                                    place = np.uint64(seek(rows, leapt, stops[part, at], start + offsets[entry]))
                                    continue
                            offset = np.uint64(rows[place] - start)
                            word, bit = offset >> word_shift, one << (offset & low_bits)
                            if clause == 0 or standing[word] & bit:
                                met[word] |= bit
                                weight, damping = np.float64(weights[place]), scoring.damping[field, lengths[place]]
                                sums[offset] += plain_bm25(idf, weight, damping, scoring.k1) * boost
                            place += one
                    cursors[part, at] = place
                first = end
                if clause < prohibited:
                    for slot in range(words):
                        standing[slot], met[slot] = met[slot], 0
                else:
                    barred = ~np.uint64(0) if clause == prohibited else np.uint64(0)
                    for slot in range(words):
                        standing[slot], met[slot] = standing[slot] & ~(met[slot] & barred), 0
                left = np.uint64(0)
                for slot in range(words):
                    left |= standing[slot]
                if clause == 0 and left:
                    opened = np.int64(set_bits(standing[:words], offsets, 256 * room < len(visible)))
                if not left:
                    break
            for entry in range(opened):
                offset = np.uint64(offsets[entry])
                row = np.uint64(start) + offset
                found_rows[found], found_scores[found], sums[offset] = row, sums[offset], 0
                found += (standing[offset >> word_shift] >> (offset & low_bits)) & np.uint64(visible[row])
    return found_rows[:found], found_scores[:found]


@kernel
def holding_all(scoring: Scoring, keys: Array, visible: Array) -> tuple[Array, Array]:
    """What `match` makes of keys that are all required, at a cost that follows the rarest of them."""
    cursors, stops, idfs, fields = open_lists(scoring, keys)
    rarest = (stops - cursors).sum(axis=0).argmin()
    room = (stops[:, rarest] - cursors[:, rarest]).sum()
    found_rows, found_scores, found = np.empty(room, np.int32), np.empty(room), 0
    for part, (_, rows, weights, lengths) in enumerate((scoring.base, scoring.tail)):
        for row in rows[cursors[part, rarest] : stops[part, rarest]]:
            is_held = visible[row]
            for at in range(len(keys)):
                cursors[part, at] = place = seek(rows, cursors[part, at], stops[part, at], row)
                is_held = is_held and place < stops[part, at] and rows[place] == row
            if is_held:
                found_rows[found], found_scores[found] = row, 0
                for at, place in enumerate(cursors[part]):
                    weight, damping = np.float64(weights[place]), scoring.damping[fields[at], lengths[place]]
                    found_scores[found] += plain_bm25(idfs[at], weight, damping, scoring.k1)
                found += 1
    return found_rows[:found], found_scores[:found]
