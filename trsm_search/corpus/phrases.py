"""Phrases as terms, and where a run of words stands."""

from collections.abc import Iterable

import numpy as np
from numba.extending import register_jitable

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.bits import seek
from trsm_search.numerics.compiled import kernel

SEPARATOR = b"\0"


def phrase_term(terms: Iterable[bytes]) -> bytes:
    """A phrase's terms as one, which sorts beside all that begin with the same words."""
    return SEPARATOR.join(terms)


@kernel
def rows_with_run(base: tuple[Array, ...], tail: tuple[Array, ...], words: Array) -> Array:
    """The rows in which some words stand side by side, in rising order. The blocks are a Speller's."""
    found, first_row = [np.int32(row) for row in range(0)], 0
    for row_starts, starts, places, _, _ in (base, tail):
        if words.max() < len(starts) - 1:
            rarest, row = np.argmin(starts[words + 1] - starts[words]), 0
            for entry in range(starts[words[rarest]], starts[words[rarest] + 1]):
                if places[entry] >= row_starts[row] and is_run(starts, places, words, places[entry] - rarest):
                    row = seek(row_starts, row, len(row_starts), places[entry] + 1)
                    found.append(np.int32(first_row + row - 1))
        first_row = len(row_starts) - 1
    return np.array(found, np.int32)


@register_jitable
def is_run(starts: Array, places: Array, words: Array, first: int) -> bool:
    """Whether some words of a block stand side by side from a place on."""
    for offset, word in enumerate(words):
        at = seek(places, starts[word], starts[word + 1], first + offset)
        if at == starts[word + 1] or places[at] != first + offset:
            return False
    return True
