"""Short stretches of a document's text, with some of its words marked."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

SNIPPET_CHARACTERS = 230
LEAD_IN = 70  # at most this much comes before a snippet's first mark
TITLE_FIELDS = ("title", "subject", "name", "heading")


class Piece(NamedTuple):
    """Text and marks are kept apart, so that no document can pass its text off as a mark."""

    text: str
    kind: str = ""  # or "typed" or "added"


class Mark(NamedTuple):
    start: int
    stop: int
    term: bytes
    kind: str


def title_field(stored: dict[str, Any]) -> str | None:
    return next((name for name in TITLE_FIELDS if stored.get(name)), None)


def title_of(stored: dict[str, Any]) -> str:
    name = title_field(stored)
    return str(stored[name]) if name else ""


def unmarked(pieces: list[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def worth_of(marks: Iterable[Mark]) -> tuple[int, int]:
    """Different typed words count first, and then different added ones."""
    kinds = Counter(kind for _, kind in {(mark.term, mark.kind) for mark in marks})
    return kinds["typed"], kinds["added"]


def best_excerpt(text: str, marks: list[Mark], begin: int, end: int) -> list[Piece]:
    """The stretch of text[begin:end] that has the most marks."""
    best, start, last = (0, 0), begin, 0
    marks = [mark for mark in marks if begin <= mark.start < end]
    for first, mark in enumerate(marks):
        while last < len(marks) and marks[last].stop <= mark.start + SNIPPET_CHARACTERS - LEAD_IN:
            last += 1
        if (worth := worth_of(marks[first : max(last, first + 1)])) > best:
            best, start = worth, mark.start
    earliest = min(start - LEAD_IN, end - SNIPPET_CHARACTERS + 20)
    if earliest <= begin:
        return excerpt(text, marks, begin, SNIPPET_CHARACTERS)
    # Begin with a sentence if one is near, and otherwise with a word.
    lead_in = text[earliest:start]
    gap = re.search(r"[.!?]\s+|\n\s*\n", lead_in) or re.search(r"\s+", lead_in)
    return excerpt(text, marks, earliest + (gap.end() if gap else 0), SNIPPET_CHARACTERS)


def excerpt(text: str, marks: list[Mark], start: int, length: int) -> list[Piece]:
    """About `length` characters on one line, ending with a whole word."""
    stop = end = len(text.rstrip())
    if start + length < end:
        stop = start + len(re.sub(r"\s+\S{0,30}\Z", "", text[start : start + length + 1]))
    pieces = [Piece("…" if start else ""), *pieces_of(text, marks, start, stop), Piece("…" if stop < end else "")]
    return [Piece(re.sub(r"\s+", " ", piece.text), piece.kind) for piece in pieces if piece.text]


def pieces_of(text: str, marks: Iterable[Mark], at: int, stop: int) -> list[Piece]:
    pieces = []
    for mark in marks:
        first, last = max(mark.start, at), min(mark.stop, stop)  # n-grams overlap
        if first < last:
            pieces += [Piece(text[at:first]), Piece(text[first:last], mark.kind)]
            at = last
    return [piece for piece in (*pieces, Piece(text[at:stop])) if piece.text]
