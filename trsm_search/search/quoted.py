"""Which rows hold a quoted phrase, from our own positions. Within a field, those are the search engine's."""

from collections.abc import Callable

import numpy as np

from trsm_search.corpus.aligning import LAST_POSITION
from trsm_search.corpus.collection import Collection
from trsm_search.corpus.excerpts import TITLE_FIELDS
from trsm_search.corpus.source import Entry
from trsm_search.corpus.text import FIELD_GAP, TITLE
from trsm_search.numerics.arrays import Array, among
from trsm_search.numerics.bits import seek
from trsm_search.numerics.compiled import kernel

_NO, _YES, _UNSURE = range(3)


def hold_phrase(
    collection: Collection, field: str, terms: Entry, slop: int, rows: Array, ask_engine: Callable[[Array], Array]
) -> Array:
    """For rising rows whose field holds all the terms, whether each comes 1 to `slop` positions after the one before.

    A place tells whether it is in a title, but not in which field it is. So where a second field could be the one that
    has the phrase, `ask_engine` is given those rows to decide.
    """
    if collection.base.positions is None or not 1 <= slop < FIELD_GAP:
        return ask_engine(rows)
    words, in_title = np.array([collection.find(term) for term in terms]), field in TITLE_FIELDS
    answers, first_rows = np.zeros(len(rows), np.int8), (0, collection.base.rows)
    for block, first in zip(collection.speller.blocks, first_rows, strict=True):
        if len(block[0]) > 1:
            _answer(block, first, words, int(slop), in_title, rows, answers)
    for other in collection.field_numbers:
        if other != field and (other in TITLE_FIELDS) == in_title:
            in_both = [among(rows, collection.rows_holding(other, word)) for word in words.tolist()]
            answers[np.all([answers == _YES, *in_both], axis=0)] = _UNSURE
    held, unsure = answers == _YES, answers == _UNSURE
    if np.count_nonzero(unsure):
        held[unsure] = ask_engine(rows[unsure])
    return held


@kernel
def _answer(
    block: tuple[Array, ...], first: int, words: Array, slop: int, in_title: bool, rows: Array, answers: Array
) -> None:
    """Fill in the answers for those of `rows` that are in a block of positions, which starts at row `first`."""
    row_starts, starts, places, _, roles = block
    if words.max() >= len(starts) - 1:  # a word that only later rows have
        return
    cursors, stops = starts[words], starts[words + 1]
    for at, row in enumerate(rows):
        if not first <= row < first + len(row_starts) - 1:
            continue
        start, stop = row_starts[row - first], row_starts[row - first + 1]
        if stop - start >= LAST_POSITION:  # positions past that were not kept apart
            answers[at] = _UNSURE
            continue
        ends, count = np.empty(0, np.int64), 0  # where the phrase so far ends
        for number in range(len(words)):
            low = seek(places, cursors[number], stops[number], start)
            cursors[number] = high = seek(places, low, stops[number], stop)
            earlier, before, ends, count = ends[:count], 0, np.empty(high - low, np.int64), 0
            for entry in range(low, high):
                place = np.int64(places[entry])
                while before < len(earlier) and earlier[before] < place - slop:
                    before += 1
                follows = before < len(earlier) and earlier[before] < place
                if follows or (number == 0 and (roles[entry] >= TITLE) == in_title):
                    ends[count] = place
                    count += 1
            if not count:
                break
        answers[at] = _YES if count else _NO
