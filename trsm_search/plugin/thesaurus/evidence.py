"""Why two words are related, or are not: the documents that they share, and a passage from one."""

import re
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from whoosh import searching

from trsm_search.arrays import Array
from trsm_search.plugin.passages import SNIPPET_CHARACTERS, Mark, Piece, document_id, excerpt
from trsm_search.plugin.thesaurus.curation import entry_query
from trsm_search.plugin.thesaurus.wording import Wording
from trsm_search.reading.analysis import Analysis
from trsm_search.reading.view import View
from trsm_search.reading.words import Entry, stored_texts

DOCUMENTS_READ = 8
CONTEXT_CHARACTERS = 50


class Evidence(NamedTuple):
    word: str
    other: str
    strength: float  # 0 unless they are related
    source: str  # "learned", "given", "edit", "blocked" or "none"
    shared: int  # live documents that hold both
    word_documents: int
    other_documents: int
    expected: float  # what `shared` would be by chance
    passage: list[Piece]  # `word` is marked "typed" and `other` "added"; empty if no stored text has both
    document: str | None  # the id of the passage's document...
    docnum: int | None  # ...and its number

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"passage": [piece._asdict() for piece in self.passage]}


def evidence(wording: Wording, word: str, other: str) -> Evidence:
    view, firsts, seconds = wording.view, wording.meanings(word), wording.meanings(other)
    rows, other_rows = _rows(wording, firsts), _rows(wording, seconds)
    shared = np.intersect1d(rows, other_rows, assume_unique=True)
    expected = len(rows) * len(other_rows) / max(1, int(np.count_nonzero(wording.readable)))
    sample = shared[:: max(1, len(shared) // DOCUMENTS_READ)][:DOCUMENTS_READ].tolist()
    found = [(*passage, row) for row in sample if (passage := _passage(view, row, firsts, seconds))]
    pieces, document, docnum = list[Piece](), None, None
    if found:
        _, pieces, row = min(found)
        docnum = int(view.snapshot.docnums[row])
        document = document_id(view.stored_fields(row), view.schema, docnum)
    strength, source = _relation(wording, firsts, seconds)
    counts = len(shared), len(rows), len(other_rows), expected
    return Evidence(word, other, strength, source, *counts, pieces, document, docnum)


def _relation(wording: Wording, firsts: list[Entry], seconds: list[Entry]) -> tuple[float, str]:
    edits, lexicon, learned = wording.edits, wording.lexicon, 0.0
    pairs = [(first, second) for first in firsts for second in seconds]
    if any(edits.blocked_words.intersection(pair) or pair[1] in edits.blocked.get(pair[0], ()) for pair in pairs):
        return 0.0, "blocked"
    for first, second in pairs:
        members = wording.thesaurus.members(first, wording.is_live(first))
        if second in members.edited:
            return members.edited[second], "edit"
        if len(second) == 1 and wording.is_live(second):
            learned = float(members.strengths[members.words == lexicon.find(second[0])].max(initial=learned))
    return learned, "none" if not learned else "given" if lexicon.settings.given_thesaurus else "learned"


def _rows(wording: Wording, entries: list[Entry]) -> Array:
    view = wording.view
    parts = [view.holders(entry[0]) if len(entry) == 1 else _phrase_rows(view, entry) for entry in entries]
    rows = parts[0] if len(parts) == 1 else np.unique(np.concatenate([np.zeros(0, np.int32), *parts]))
    return rows[wording.readable[rows]]


def _phrase_rows(view: View, entry: Entry) -> Array:
    if not len(reduce(np.intersect1d, map(view.holders, entry))):
        return np.zeros(0, np.int32)
    phrases, docnums = [entry_query(view.schema, field, entry) for field in view.fields], set[int]()
    for reader, offset in zip(view.readers, view.offsets, strict=False):
        searcher = searching.Searcher(reader, closereader=False)
        docnums.update(offset + docnum for phrase in phrases for docnum in searcher.docs_for_query(phrase))
    return view.matches_of(np.array(list(docnums), np.int32), np.zeros(len(docnums))).rows


def _passage(view: View, row: int, firsts: list[Entry], seconds: list[Entry]) -> tuple[float, list[Piece]] | None:
    """How far apart the two words are where they are nearest in a document, and the text around them."""
    kinds = dict.fromkeys(seconds, "added") | dict.fromkeys(firsts, "typed")
    found = [(text, mark) for chain, text in stored_texts(view, row) for mark in _marks(chain, text, kinds)]
    pairs = [
        (second.stop - first.start if text is other_text else np.inf, text, first, other_text, second)
        for (text, first), (other_text, second) in pairwise(found)
        if first.kind != second.kind
    ]
    if not pairs:
        return None
    distance, text, first, other_text, second = min(pairs, key=lambda pair: pair[0])
    if distance <= SNIPPET_CHARACTERS - CONTEXT_CHARACTERS:
        return distance, _around(text, [first, second])
    before, after = _around(text, [first]), _around(other_text, [second])
    return distance, [*before[: -1 if before[-1].text == " …" else None], Piece(" … "), *after[after[0].text == "… " :]]


def _marks(chain: Analysis, text: str, kinds: dict[Entry, str]) -> list[Mark]:
    tokens = chain.tokens(text)
    terms = tuple(term for term, _, _ in tokens)
    return sorted(
        Mark(tokens[at][1], tokens[at + len(entry) - 1][2], term, kind)
        for entry, kind in kinds.items()
        for at, term in enumerate(terms)
        if term == entry[0] and terms[at : at + len(entry)] == entry
    )


def _around(text: str, marks: list[Mark]) -> list[Piece]:
    start = max(0, marks[0].start - CONTEXT_CHARACTERS)
    if start and (gap := re.search(r"\s+", text[start : marks[0].start])):
        start += gap.end()
    return excerpt(text, marks, start, max(mark.stop for mark in marks) - start + CONTEXT_CHARACTERS)
