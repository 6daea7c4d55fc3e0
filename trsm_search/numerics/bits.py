"""Searching and selecting inside kernels, with no sorting. A place is an index into the array that is searched."""

from typing import Any

import numpy as np
from numba.core import config
from numba.extending import intrinsic, register_jitable

from trsm_search.numerics.arrays import Array


@register_jitable
def best_places(scores: Array, count: int) -> Array:
    """The places of the `count` highest positive float32 scores, in rising order. Earlier places win ties."""
    # Positive floats order as their bits do. Bisecting on those only counts, which vectorises as no heap does.
    keys = scores.view(np.int32)
    low, high, above = 0, 2**31 - 1, 0  # `above` keys exceed `high`, and that is not too many
    bar = 0
    while low <= high and above < count:
        limit, exceeding = np.int32(bar), np.int32(0)
        for place in range(len(keys)):
            exceeding = np.int32(exceeding + (keys[place] > limit))
        if exceeding > count:
            low = bar + 1
        else:
            high, above = bar - 1, int(exceeding)
        bar = (low + high) // 2
    bar, ties = high + 1, count - above if high >= 0 else 0
    places, size = np.empty(count, np.int64), 0
    for place in range(len(keys)):
        if keys[place] >= bar and (keys[place] > bar or ties > 0):
            ties -= keys[place] == bar
            places[size] = place
            size += 1
    return places[:size]


@register_jitable
def row_index(rows: Array) -> Array:
    """For each run of 32 rows: which of them are among the rising `rows` (low half), and how many came before.

    The last run is empty, and stands for all later ones.
    """
    index = np.zeros((rows[-1] if len(rows) else 0) // 32 + 2, np.int64)
    for row in rows:
        index[np.uint32(row >> 5)] |= np.int64(1) << (row & 31)
    if 32 * len(rows) < len(index):  # with long gaps, filling them is quicker than counting through them
        first = 0
        for before, row in enumerate(rows):
            index[first : (row >> 5) + 1] |= before << 32
            first = (row >> 5) + 1
        index[first:] = len(rows) << 32
        return index
    before = 0
    for run in range(len(index)):
        held: int = bit_count(index[run])
        index[run] |= before << 32
        before += held
    return index


@register_jitable
def locate(index: Array, row: int) -> tuple[bool, int]:
    """Whether a row is in a `row_index`, and its place, or else that of the next row that is."""
    run, bit = index[np.uint32(min(row >> 5, len(index) - 1))], np.int64(1) << (row & 31)
    return run & bit != 0, (run >> 32) + bit_count(run & (bit - 1))


@register_jitable
def set_bits(bits: Array, places: Array, are_few: bool) -> Any:
    """List the set bits of some uint64s, and return how many. `places` needs room for four more."""
    size, one = np.uint64(0), np.uint64(1)
    for word, left in enumerate(bits):
        if are_few and not left:
            continue
        at = size
        size += bit_count(left)
        # Four at a time, set or not: a loop that ends exactly would be mispredicted once a word.
        while True:
            for _ in range(4):
                places[at] = np.uint64(word) * np.uint64(64) + bit_count(~left & (left - one))
                left, at = left & (left - one), at + one
            if not left:
                break
    return size


@intrinsic
def _compiled_bit_count(typing_context: Any, number: Any = None) -> Any:
    return number(number), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _interpreted_bit_count(number: Any) -> Any:
    return type(number)((int(number) % 2**64).bit_count())


bit_count: Any = _interpreted_bit_count if vars(config)["DISABLE_JIT"] else _compiled_bit_count


@register_jitable
def seek(rows: Array, at: int, stop: int, row: int) -> int:
    """The first place in rows[at:stop] that holds `row` or a later one. Nearby places are found soonest."""
    step = 1
    while at + step <= stop and rows[at + step - 1] < row:
        at += step
        step *= 2
    while step > 1:
        step //= 2
        if at + step <= stop and rows[at + step - 1] < row:
            at += step
    return at


@register_jitable
def seek_all(rows: Array, at: int, stop: int, wanted: Array, places: Array) -> None:
    """Fill `places` with what `seek` gives for each of `wanted`.

    The searches advance in step and never branch, so the processor waits for all their cache misses at once.
    """
    left = stop - at
    for each in range(len(wanted)):
        places[each] = at
    while left:
        half = (left + 1) // 2
        for each in range(len(wanted)):
            places[each] += half * (rows[np.uint64(places[each] + half - 1)] < wanted[each])
        left -= half
