"""A stored text as a page shows it: in blocks, with its headings, and with the passage that answers the query."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from trsm_search.corpus.excerpts import Piece
from trsm_search.corpus.passages import Passage
from trsm_search.sources.outlines import PAGE, Heading

SHOWN_CHARACTERS = 500_000  # of each field
SENTENCE_CHARACTERS = 300

_SENTENCE_END = re.compile(r"[.!?]\s|\n")


class Block(NamedTuple):
    start: int
    pieces: list[Piece]
    level: int = 0  # that of a heading; 0 for running text
    page: str = ""  # the number of the page or slide that starts with it
    is_passage: bool = False
    is_target: bool = False  # where a link to the passage leads: the passage, or a heading just before it


class Text(NamedTuple):
    blocks: list[Block]
    before: int  # the characters that are not shown
    after: int


def laid_out(text: str, headings: list[Heading], passage: Passage | None, mark: Callable[[str], list[Piece]]) -> Text:
    """Of a very long text, the part that holds the passage."""
    first = 0 if not passage or passage.stop <= SHOWN_CHARACTERS else passage.start - SHOWN_CHARACTERS // 2
    last = min(len(text), first + SHOWN_CHARACTERS)
    pages = {each.start: (each.anchor or "").removeprefix("page=") for each in headings if each.level == PAGE}
    levels = {each.start: each.level for each in headings if each.level != PAGE}
    chosen = range(passage.start, _end_of(passage, text)) if passage else range(0)
    edges = {first, last, chosen.start, chosen.stop, *(edge for each in headings for edge in each[:2])}
    cuts = sorted(edge for edge in edges if first <= edge <= last)
    blocks = [
        Block(start, pieces, levels.get(start, 0), pages.get(start, ""), start in chosen)
        for start, pieces in zip(cuts, _split(mark(text[first:last]), cuts), strict=False)
        if pieces
    ]
    if (target := next((place for place, block in enumerate(blocks) if block.is_passage), None)) is not None:
        target -= bool(target and blocks[target - 1].level)
        blocks[target] = blocks[target]._replace(is_target=True)
    if all(block.is_passage for block in blocks):  # there is nothing to tell it from
        blocks = [block._replace(is_passage=False, is_target=False) for block in blocks]
    return Text(blocks, first, len(text) - last)


def _end_of(passage: Passage, text: str) -> int:
    """A long passage is cut at a word. The page breaks its text there, so it goes on to the end of the sentence."""
    end = _SENTENCE_END.search(text, max(passage.stop - 1, passage.start), passage.stop + SENTENCE_CHARACTERS)
    return max(end.end(), passage.stop) if end else passage.stop


def _split(pieces: list[Piece], cuts: list[int]) -> Iterator[list[Piece]]:
    """The pieces between each cut and the next, without the space around them. The pieces start at the first cut."""
    rest = pieces[::-1]
    for start, stop in pairwise(cuts):
        taken, room = [], stop - start
        while room and rest:
            text, kind = rest.pop()
            if len(text) > room:
                rest.append(Piece(text[room:], kind))
            taken.append(Piece(text[:room], kind))
            room -= len(taken[-1].text)
        if taken:
            taken[0] = taken[0]._replace(text=taken[0].text.lstrip())
            taken[-1] = taken[-1]._replace(text=taken[-1].text.rstrip())
        yield [piece for piece in taken if piece.text]
