"""Why two words are related, or are not: the documents or the company that they share, and a passage that shows it."""

import re
from itertools import islice, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.affixes import shared_start
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.excerpts import SNIPPET_CHARACTERS, Mark, Piece, excerpt
from trsm_search.corpus.records import NO_ROW
from trsm_search.corpus.source import Entry
from trsm_search.corpus.uses import uses_of
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array
from trsm_search.thesaurus.learned import Member
from trsm_search.thesaurus.relation import Kind, Origin
from trsm_search.thesaurus.spelled import SpelledRelation

DOCUMENTS_READ, USES_READ = 8, 50  # and of each entry in each text
CONTEXT_CHARACTERS = 50


class Evidence(NamedTuple):
    """Why two words are related, or are not.

    `kind` is "synonym", "variant", "acronym", "topic", "edit" or None, and `source` is "learned", "given", "edit",
    "blocked" or "none". `shared` documents hold both, where chance would give `expected`. `passage` is a list of
    (text, kind) from `document`, in which `word` has the kind "typed" and `other` the kind "added".
    """

    word: str
    other: str
    strength: float  # 0 unless they are related
    source: str
    shared: int  # live documents that hold both
    word_documents: int
    other_documents: int
    expected: float  # what `shared` would be by chance
    passage: list[Piece]  # empty if no stored text shows them
    document: str | None  # the id of the document that the passage starts in...
    docnum: int | None  # ...and its number
    kind: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"passage": [piece._asdict() for piece in self.passage]}


class _Use(NamedTuple):
    row: int
    text: str
    mark: Mark


def evidence(relation: SpelledRelation, word: str, other: str) -> Evidence:
    corpus, firsts, seconds = relation.corpus, relation.meanings(word), relation.meanings(other)
    rows, other_rows = _rows(relation, firsts), _rows(relation, seconds)
    shared = np.intersect1d(rows, other_rows, assume_unique=True)
    expected = len(rows) * len(other_rows) / max(1, int(np.count_nonzero(relation.tolerance.readable)))
    source, entry, member = _how_related(relation, firsts, seconds)
    witnesses = _witnesses(relation, entry, member) if member else shared[:0]
    if member and member.kind in (Kind.SYNONYM, Kind.VARIANT):
        uses = _in_like_company(corpus, witnesses, firsts, seconds)
    else:
        read = witnesses[:, 0] if len(witnesses) else shared[:: max(1, len(shared) // DOCUMENTS_READ)]
        uses = _nearest(corpus, read[:DOCUMENTS_READ], firsts, seconds) if word != other else None
    docnum = int(corpus.snapshot.docnums[uses[0].row]) if uses else None
    document = (
        corpus.source.document_id(docnum, corpus.stored_fields(uses[0].row)) if uses and docnum is not None else None
    )
    strength, kind = (member.strength, str(member.kind)) if member else (0.0, None)
    counts = len(shared), len(rows), len(other_rows), expected
    return Evidence(word, other, strength, source, *counts, _passage(*uses) if uses else [], document, docnum, kind)


def _how_related(
    relation: SpelledRelation, firsts: list[Entry], seconds: list[Entry]
) -> tuple[str, Entry, Member | None]:
    """The source; and the strongest relation, as one of `firsts` and its member."""
    edits, learned, found = relation.edits, relation.tolerance.learned, list[tuple[Entry, Member]]()
    for first, second in product(firsts, seconds):
        if edits.blocked_words.intersection((first, second)) or second in edits.blocked.get(first, ()):
            return "blocked", first, None
        members, substitutes = relation.members(first)
        found += [(first, member) for member in substitutes if member.entry == second]
        strengths = members.topic[1][members.topic[0] == learned.number(second)].tolist()
        found += [(first, Member(second, strength, Kind.TOPIC)) for strength in strengths if relation.is_live(second)]
    if not found:
        return "none", (), None
    entry, member = max(
        found, key=lambda each: (each[1].kind is Kind.EDIT, each[1].kind is not Kind.TOPIC, each[1].strength)
    )
    source = "edit" if member.kind is Kind.EDIT else "given" if relation.tolerance.origin is Origin.GIVEN else "learned"
    return source, entry, member


def _rows(relation: SpelledRelation, entries: list[Entry]) -> Array:
    parts = list(map(relation.readable_rows, entries))
    return parts[0] if len(parts) == 1 else np.unique(np.concatenate([np.zeros(0, np.int32), *parts]))


def _witnesses(relation: SpelledRelation, entry: Entry, member: Member) -> Array:
    """For some grounds of a learned substitute: a readable row that has the entry, and one that has the member."""
    tolerance = relation.tolerance
    if member.pair == UNKNOWN:
        return np.zeros((0, 2), np.int32)
    rows = tolerance.relation.substitutes.witnesses_of(member.pair)
    rows = np.where((rows != NO_ROW) & tolerance.readable[rows], rows, NO_ROW).max(axis=2)
    rows = rows[(rows != NO_ROW).all(axis=1)][:DOCUMENTS_READ]
    return (
        rows
        if tolerance.relation.substitutes.pairs[member.pair, 0] == tolerance.learned.number(entry)
        else rows[:, ::-1]
    )


def _uses(corpus: Corpus, row: int, kinds: dict[Entry, str]) -> list[_Use]:
    """In the order of the row's text."""
    return [
        _Use(row, text, mark)
        for analyzer, text in corpus.stored_texts(row)
        for mark in sorted(
            Mark(*span, entry[0], kind)
            for entry, kind in kinds.items()
            for span in islice(uses_of(analyzer, text, entry), USES_READ)
        )
    ]


def _nearest(corpus: Corpus, rows: Array, firsts: list[Entry], seconds: list[Entry]) -> tuple[_Use, _Use] | None:
    """The two uses, one of each, that stand nearest together in one of some rows."""
    kinds = dict.fromkeys(seconds, "added") | dict.fromkeys(firsts, "typed")
    pairs = (pair for row in rows.tolist() for pair in pairwise(_uses(corpus, row, kinds)))
    return min(
        (pair for pair in pairs if pair[0].mark.kind != pair[1].mark.kind),
        key=lambda pair: _distance(*pair),
        default=None,
    )


def _in_like_company(
    corpus: Corpus, rows: Array, firsts: list[Entry], seconds: list[Entry]
) -> tuple[_Use, _Use] | None:
    """The two uses, one of each, that have the most text in common just before and after them."""

    def sides(rows: Array, entries: list[Entry], kind: str) -> list[tuple[_Use, str, str]]:
        uses = (use for row in np.unique(rows).tolist() for use in _uses(corpus, row, dict.fromkeys(entries, kind)))
        return [
            (
                use,
                use.text[max(start - CONTEXT_CHARACTERS, 0) : start][::-1],
                use.text[stop : stop + CONTEXT_CHARACTERS],
            )
            for use in islice(uses, 2 * USES_READ)
            for start, stop in [use.mark[:2]]
        ]

    def in_common(one: tuple[_Use, str, str], other: tuple[_Use, str, str]) -> int:
        return shared_start(one[1], other[1]) + shared_start(one[2], other[2])

    every = product(sides(rows[:, 0], firsts, "typed"), sides(rows[:, 1], seconds, "added"))
    pairs = (
        (a, b) for a, b in every if a[0].row != b[0].row or abs(a[0].mark.start - b[0].mark.start) > SNIPPET_CHARACTERS
    )
    best = max(pairs, key=lambda pair: in_common(*pair), default=None)
    return best and (best[0][0], best[1][0])


def _distance(first: _Use, second: _Use) -> float:
    is_after = first.text is second.text and first.mark.start <= second.mark.start
    return second.mark.stop - first.mark.start if is_after else np.inf


def _passage(first: _Use, second: _Use) -> list[Piece]:
    if _distance(first, second) <= SNIPPET_CHARACTERS - CONTEXT_CHARACTERS:
        return _around(first.text, [first.mark, second.mark])
    before, after = _around(first.text, [first.mark]), _around(second.text, [second.mark])
    return [*before[: -1 if before[-1].text == "…" else None], Piece(" … "), *after[after[0].text == "…" :]]


def _around(text: str, marks: list[Mark]) -> list[Piece]:
    start = max(0, marks[0].start - CONTEXT_CHARACTERS)
    if start and (gap := re.search(r"\s+", text[start : marks[0].start])):
        start += gap.end()
    return excerpt(text, marks, start, max(mark.stop for mark in marks) - start + CONTEXT_CHARACTERS)
