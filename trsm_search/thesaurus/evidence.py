"""Why two words are related, or are not: the documents that they share, and a passage from one."""

import re
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.excerpts import SNIPPET_CHARACTERS, Mark, Piece, excerpt
from trsm_search.corpus.source import Analyzer, Entry
from trsm_search.numerics.arrays import Array
from trsm_search.thesaurus.relation import Origin
from trsm_search.thesaurus.spelled import SpelledRelation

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


def evidence(relation: SpelledRelation, word: str, other: str) -> Evidence:
    corpus, firsts, seconds = relation.corpus, relation.meanings(word), relation.meanings(other)
    rows, other_rows = _rows(relation, firsts), _rows(relation, seconds)
    shared = np.intersect1d(rows, other_rows, assume_unique=True)
    expected = len(rows) * len(other_rows) / max(1, int(np.count_nonzero(relation.tolerance.readable)))
    sample = shared[:: max(1, len(shared) // DOCUMENTS_READ)][:DOCUMENTS_READ].tolist()
    found = [(*passage, row) for row in sample if (passage := _passage(corpus, row, firsts, seconds))]
    pieces, document, docnum = list[Piece](), None, None
    if found:
        _, pieces, row = min(found)
        docnum = int(corpus.snapshot.docnums[row])
        document = corpus.source.document_id(docnum, corpus.stored_fields(row))
    strength, source = _strength(relation, firsts, seconds)
    counts = len(shared), len(rows), len(other_rows), expected
    return Evidence(word, other, strength, source, *counts, pieces, document, docnum)


def _strength(relation: SpelledRelation, firsts: list[Entry], seconds: list[Entry]) -> tuple[float, str]:
    edits, collection, learned = relation.edits, relation.collection, 0.0
    pairs = [(first, second) for first in firsts for second in seconds]
    if any(edits.blocked_words.intersection(pair) or pair[1] in edits.blocked.get(pair[0], ()) for pair in pairs):
        return 0.0, "blocked"
    for first, second in pairs:
        members = relation.tolerance.members(first, relation.is_live(first))
        if second in members.edited:
            return members.edited[second], "edit"
        if len(second) == 1 and relation.is_live(second):
            learned = float(members.learned[1][members.learned[0] == collection.find(second[0])].max(initial=learned))
    return learned, "none" if not learned else "given" if relation.tolerance.origin is Origin.GIVEN else "learned"


def _rows(relation: SpelledRelation, entries: list[Entry]) -> Array:
    parts = [relation.corpus.holders(*entry) for entry in entries]
    rows = parts[0] if len(parts) == 1 else np.unique(np.concatenate([np.zeros(0, np.int32), *parts]))
    return rows[relation.tolerance.readable[rows]]


def _passage(corpus: Corpus, row: int, firsts: list[Entry], seconds: list[Entry]) -> tuple[float, list[Piece]] | None:
    """How far apart the two words are where they are nearest in a document, and the text around them."""
    kinds = dict.fromkeys(seconds, "added") | dict.fromkeys(firsts, "typed")
    found = [(text, mark) for analyzer, text in corpus.stored_texts(row) for mark in _marks(analyzer, text, kinds)]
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


def _marks(analyzer: Analyzer, text: str, kinds: dict[Entry, str]) -> list[Mark]:
    tokens = analyzer.tokens(text)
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
