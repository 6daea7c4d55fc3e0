"""What stands between the indexed words of a text: stop words and punctuation, which are called fillers here.

Phrases, acronyms and synonyms are learned from it. It is never stored.
"""

import re
import zlib
from typing import NamedTuple

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.compiled import kernel

# A token's marks: how it is written, and what is just before it.
CAPITAL, CAPITALS = 1, 2  # it starts with a capital; it has two or more
AFTER_PAUSE = 4  # punctuation or a line end
AFTER_ARTICLE = 8
AFTER_OPENING, AFTER_CLOSING = 16, 32  # a bracket
AFTER_CONJUNCTION = 64  # or a comma or a slash
MARK_BITS = 7
LINE_END = "\0"  # stands for one among the runs of characters between spaces

# Of the languages that have them. What follows one is a noun phrase.
_ARTICLES = "the a an of le la les un une des du l der die das dem den ein eine el los las una del il lo gli della"
_ARTICLES += " de het een o os um uma do da"
_MARKS = dict.fromkeys(_ARTICLES.split(), AFTER_ARTICLE)
_CONJUNCTIONS = "and or nor to than vs versus und oder et ou y e och eller og dan atau ve veya ja tai и или"
_MARKS |= dict.fromkeys(_CONJUNCTIONS.split(), AFTER_CONJUNCTION) | dict.fromkeys(
    ",/|", AFTER_CONJUNCTION | AFTER_PAUSE
)
_MARKS |= {"(": AFTER_OPENING | AFTER_PAUSE, ")": AFTER_CLOSING | AFTER_PAUSE}
_FILLER = re.compile(r"[^\W_]+|\S")


class Gaps(NamedTuple):
    """By token. Both are 0 where the text is not stored."""

    fillers: Array  # uint32: a byte for each of the first two and the last two fillers before it, the first lowest
    marks: Array  # uint8

    def take(self, tokens: Array) -> "Gaps":
        return Gaps(self.fillers[tokens], self.marks[tokens])


def filler_code(filler: str) -> int:
    """A byte for a filler. It is never 0, and two fillers may have the same."""
    return zlib.crc32(filler.encode(errors="replace")) % 255 + 1


def filler_items(between: str) -> list[int]:
    """The fillers in some text, as items. An item is a number and marks in its low bits; a filler's is inverted."""
    found = () if between == "-" else _FILLER.findall(between.lower())
    return [
        ~(filler_code(filler) << MARK_BITS | marks)
        for filler in found
        for marks in [_MARKS.get(filler, 0 if filler.isalnum() else AFTER_PAUSE)]
    ]


def token_item(form: int, written: str) -> int:
    return form << MARK_BITS | CAPITAL * written[:1].isupper() | CAPITALS * (sum(map(str.isupper, written)) > 1)


def tokens_of(items: Array) -> tuple[Array, Gaps]:
    """The form and the gap of each token among some items."""
    count = np.count_nonzero(items >= 0)
    forms, gaps = np.empty(count, np.int32), Gaps(np.empty(count, np.uint32), np.empty(count, np.uint8))
    _tokens(items, forms, *gaps)
    return forms, gaps


@kernel
def _tokens(items: Array, forms: Array, fillers: Array, marks: Array) -> None:
    token = count = packed = marked = 0
    for item in items:
        own = (item if item >= 0 else ~item) & (2**MARK_BITS - 1)
        if item >= 0:
            forms[token], fillers[token], marks[token] = item >> MARK_BITS, packed, marked | own
            token, count, packed, marked = token + 1, 0, 0, 0
            continue
        if count == 4:
            packed, count = packed & 0xFFFF | packed >> 24 << 16, 3
        packed |= ~item >> MARK_BITS << 8 * count
        # An article counts only as the last filler, and a closing bracket only as the first.
        marked = marked & ~AFTER_ARTICLE | own & ~(AFTER_CLOSING if count else 0)
        count += 1
