"""The terms of a vocabulary that are a slip or two away from what was typed."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.bits import bit_count
from trsm_search.numerics.compiled import kernel

LONGEST = 64  # letters
# Two likely slips cost more than any one, and three more than any two.
SLIP, LIKELY_SLIP, FIRST_LETTER = 10, 7, 4


class Letters(NamedTuple):
    """A vocabulary as code points. A term ends at its first zero."""

    starts: Array
    points: Array  # uint32
    lengths: Array  # uint8, by term
    sets: Array  # uint32, by term: a bit for each letter that it has, which rules most terms out at once

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "Letters":
        points = _points(vocabulary.text.tobytes().decode(errors="replace"))
        starts = np.append(0, np.cumsum(vocabulary.text & 0xC0 != 0x80))[vocabulary.starts].clip(max=len(points))
        return cls(starts, points, *_summaries(starts, points))

    def near(self, typed: str, slips: int) -> list[tuple[int, int]]:
        """The id and the cost of each term within some slips: a letter added, dropped, changed, or swapped."""
        return _near(*self, _points(typed), slips) if len(typed) <= LONGEST else []


def _points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


@kernel
def _summaries(starts: Array, points: Array) -> tuple[Array, Array]:
    lengths, sets = np.zeros(len(starts) - 1, np.uint8), np.zeros(len(starts) - 1, np.uint32)
    for term in range(len(lengths)):
        for point in points[starts[term] : min(starts[term + 1], starts[term] + 255)]:
            if not point:
                break
            lengths[term] += 1
            sets[term] |= 1 << (point & 31)
    return lengths, sets


@kernel
def _near(starts: Array, points: Array, lengths: Array, sets: Array, typed: Array, slips: int) -> list[tuple[int, int]]:
    own, table = np.uint32(0), np.empty((LONGEST + 4, LONGEST + 4), np.int64)
    for point in typed:
        own = np.uint32(own | 1 << (point & 31))
    is_possible, size, most = np.empty(len(sets), np.bool_), np.int32(len(typed)), np.int32(slips)
    for term in range(len(sets)):
        lacking: int = bit_count(np.uint32(own & ~sets[term]))
        extra: int = bit_count(np.uint32(sets[term] & ~own))
        is_possible[term] = (np.int32(max(lacking, extra)) <= most) & (abs(np.int32(lengths[term] - size)) <= most)
    found = []
    for place in np.flatnonzero(is_possible):
        term = int(place)
        cost = _cost(typed, points[starts[term] : starts[term] + lengths[term]], SLIP * slips, table)
        if cost <= SLIP * slips:
            found.append((term, cost + FIRST_LETTER * (cost > 0 and points[starts[term]] != typed[0])))
    return found


@register_jitable
def _cost(typed: Array, word: Array, limit: int, table: Array) -> int:
    """The cheapest slips from a word to what was typed, or more than `limit`.

    People most often drop a letter, double one, or swap two.
    """
    for j in range(len(word) + 1):
        table[0, j] = LIKELY_SLIP * j
    for i in range(1, len(typed) + 1):
        added = LIKELY_SLIP if i > 1 and typed[i - 1] == typed[i - 2] else SLIP
        least = table[i, 0] = table[i - 1, 0] + added
        for j in range(1, len(word) + 1):
            changed = table[i - 1, j - 1] + SLIP * (typed[i - 1] != word[j - 1])
            table[i, j] = min(changed, table[i - 1, j] + added, table[i, j - 1] + LIKELY_SLIP)
            if i > 1 and j > 1 and typed[i - 1] == word[j - 2] and typed[i - 2] == word[j - 1]:
                table[i, j] = min(table[i, j], table[i - 2, j - 2] + LIKELY_SLIP)
            least = min(least, table[i, j])
        if least > limit:
            return least
    return table[len(typed), len(word)]
