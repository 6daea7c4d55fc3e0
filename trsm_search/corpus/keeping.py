"""Dropping parts of ragged lists."""

import numpy as np

from trsm_search.numerics.arrays import Array, frozen, starts_of


def kept_lists(lists: tuple[Array, ...], are_kept: Array, kept_entries: Array) -> tuple[Array, ...]:
    """Some lists, given as their starts and columns, without the lists and the entries that are not marked."""
    kept = kept_entries & are_kept.repeat(np.diff(lists[0]))
    starts = starts_of(kept)[lists[0][np.append(are_kept, True)]]
    return frozen(starts, np.int64), *(frozen(column[kept], column.dtype) for column in lists[1:])
