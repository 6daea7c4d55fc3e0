"""A document as people read it: a name, a snippet with typed and added words told apart, and why it matched."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from trsm_search.ranking.matching import among
from trsm_search.reading.analysis import Analysis

SNIPPET_CHARACTERS = 230
TITLE_CHARACTERS = 160
LEAD_IN = 70  # at most this much comes before a snippet's first mark
TITLE_FIELDS = ("title", "subject", "name", "heading")

Kinds = dict[str, dict[bytes, str]]  # by field and term: the kind of its mark


class Piece(NamedTuple):
    """Text and marks are kept apart, so that no document can pass its text off as a mark."""

    text: str
    kind: str = ""  # or "typed" or "added"


class Mark(NamedTuple):
    start: int
    stop: int
    term: bytes
    kind: str


class Passage(NamedTuple):
    docnum: int
    id: str
    title: list[Piece]
    snippet: list[Piece]
    matched: list[str]  # the typed words that the document holds, as it spells them
    added: list[str]  # in a related document, the words that stood in for typed ones, heaviest first


def document_id(stored: dict[str, Any], schema: Any, docnum: int) -> str:
    """The stored field `id`, or else a stored unique field, or else the document's number."""
    name = id_field(stored, schema)
    return str(stored[name] if name else docnum)


def id_field(stored: dict[str, Any], schema: Any) -> str | None:
    names = ("id", *(name for name, field in schema.items() if field.unique))
    return next((name for name in names if stored.get(name) is not None), None)


def title_field(stored: dict[str, Any]) -> str | None:
    return next((name for name in TITLE_FIELDS if stored.get(name)), None)


def title_of(stored: dict[str, Any]) -> str:
    name = title_field(stored)
    return str(stored[name]) if name else ""


def unmarked(pieces: list[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def summary(results: Any) -> str:
    """How many documents were found, and where."""
    text = counted(len(results) - results.related_count, "match", "matches")
    text += f" and {results.related_count:,} related" if results.related_count else ""
    if searched := len(results.clusters_searched):
        text += f" in {counted(searched, 'cluster')}, {results.share_searched:.1%} of the documents"
    return text


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class Marker:
    """Marks the words of one search's results, if any are given, in the searcher's documents."""

    def __init__(self, searcher: Any, results: Any = None) -> None:
        self.searcher = searcher
        self.chains: dict[str, Analysis] = {name: chain for chain in searcher.planner.chains for name in chain.names}
        self.results = results
        self.typed: dict[str, dict[bytes, str]] = {name: {} for name in self.chains}
        for field, term in () if results is None else sorted(results.query_terms(expand=True)):
            if field in self.typed:
                self.typed[field][term] = "typed"

    def passage(self, docnum: int) -> Passage:
        stored = self.searcher.stored_fields(docnum)
        texts = {name: stored[name] for name in self.chains if isinstance(stored.get(name), str)}
        kinds = self._kinds(docnum)
        marks = {name: self._marks(name, text, kinds) for name, text in texts.items()}
        heading = title_field(stored) or ""
        title = excerpt(title_of(stored), marks.get(heading, []), 0, TITLE_CHARACTERS)
        bodies = [name for name in texts if name != heading]
        body = max(bodies, key=lambda name: (_worth(marks[name])[0], len(texts[name])), default=None)
        snippet = _best_excerpt(texts[body], marks[body]) if body else []

        words: dict[bytes, str] = {}
        for name, text in texts.items():
            for mark in marks[name]:
                word = text[mark.start : mark.stop]
                words.setdefault(mark.term, word.lower() if mark.term == mark.term.lower() else word)
        for term in self._held(docnum, {name: kinds[name] for name in self.chains if name not in texts}):
            words.setdefault(term, term.decode(errors="replace"))
        added = [words.pop(term) for _, term in self._stand_ins(docnum) if term in words]
        name = document_id(stored, self.searcher.schema, docnum)
        return Passage(docnum, name, title, snippet, list(words.values()), added)

    def marked(self, docnum: int, field: str, text: str) -> list[Piece]:
        """The whole of a field's text."""
        return _pieces(text, self._marks(field, text, self._kinds(docnum)), 0, len(text))

    def _stand_ins(self, docnum: int) -> list[tuple[str, bytes]]:
        return [] if self.results is None else self.results.stand_ins(docnum)

    def _kinds(self, docnum: int) -> Kinds:
        added = self._stand_ins(docnum)
        return {
            name: {term: "added" for field, term in added if field == name} | self.typed[name] for name in self.typed
        }

    def _marks(self, field: str, text: str, kinds: Kinds) -> list[Mark]:
        tokens = self.chains[field].tokens(text) if kinds[field] else []
        return [Mark(start, stop, term, kinds[field][term]) for term, start, stop in tokens if term in kinds[field]]

    def _held(self, docnum: int, kinds: Kinds) -> Iterator[bytes]:
        """Where no text is stored, the postings still tell which terms a document has."""
        view = self.searcher.view
        row = view.snapshot.rows[docnum : docnum + 1]
        return (term for field in kinds for term in kinds[field] if among(row, view.rows_holding(field, term))[0])


def _worth(marks: Iterable[Mark]) -> tuple[int, int]:
    """Different typed words count first, and then different added ones."""
    kinds = Counter(kind for _, kind in {(mark.term, mark.kind) for mark in marks})
    return kinds["typed"], kinds["added"]


def _best_excerpt(text: str, marks: list[Mark]) -> list[Piece]:
    best, start, last = (0, 0), 0, 0
    for first, mark in enumerate(marks):
        while last < len(marks) and marks[last].stop <= mark.start + SNIPPET_CHARACTERS - LEAD_IN:
            last += 1
        if (worth := _worth(marks[first : max(last, first + 1)])) > best:
            best, start = worth, mark.start
    earliest = min(start - LEAD_IN, len(text) - SNIPPET_CHARACTERS + 20)
    if earliest <= 0:
        return excerpt(text, marks, 0, SNIPPET_CHARACTERS)
    # Begin with a sentence if one is near, and otherwise with a word.
    lead_in = text[earliest:start]
    gap = re.search(r"[.!?]\s+|\n\s*\n", lead_in) or re.search(r"\s+", lead_in)
    return excerpt(text, marks, earliest + (gap.end() if gap else 0), SNIPPET_CHARACTERS)


def excerpt(text: str, marks: list[Mark], start: int, length: int) -> list[Piece]:
    """About `length` characters on one line, ending with a whole word."""
    stop = end = len(text.rstrip())
    if start + length < end:
        stop = start + len(re.sub(r"\s+\S{0,30}\Z", "", text[start : start + length + 1]))
    pieces = [Piece("…" if start else ""), *_pieces(text, marks, start, stop), Piece("…" if stop < end else "")]
    return [Piece(re.sub(r"\s+", " ", piece.text), piece.kind) for piece in pieces if piece.text]


def _pieces(text: str, marks: Iterable[Mark], at: int, stop: int) -> list[Piece]:
    pieces = []
    for mark in marks:
        first, last = max(mark.start, at), min(mark.stop, stop)  # n-grams overlap
        if first < last:
            pieces += [Piece(text[at:first]), Piece(text[first:last], mark.kind)]
            at = last
    return [piece for piece in (*pieces, Piece(text[at:stop])) if piece.text]
