"""A document as people read it: a name, a snippet with typed and added words told apart, and why it matched."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from trsm_search.corpus.excerpts import Mark, Piece, best_excerpt, excerpt, pieces_of, title_field, title_of, worth_of
from trsm_search.corpus.passages import Passage, best_passage
from trsm_search.corpus.source import Token
from trsm_search.corpus.spelling import folded
from trsm_search.corpus.weighting import idf
from trsm_search.numerics.arrays import among
from trsm_search.sources.outlines import headings_of
from trsm_search.whoosh.column_fields import TAGS
from trsm_search.whoosh.ids import document_id

TITLE_CHARACTERS = 160

Kinds = dict[str, dict[bytes, str]]  # by field and term: the kind of its mark


class Preview(NamedTuple):
    docnum: int
    id: str
    title: list[Piece]
    snippet: list[Piece]
    matched: list[str]  # the typed words that the document holds, as it spells them
    added: list[str]  # in a related document, the words that stood in for typed ones, heaviest first
    passage: Passage


def summary(results: Any) -> str:
    """How many documents were found, and where."""
    text = counted(len(results) - results.related_count, "match", "matches")
    text += f" and {results.related_count:,} related" if results.related_count else ""
    if searched := len(results.clusters_searched):
        text += f" in {counted(searched, 'cluster')}, {results.share_searched:.1%} of the documents"
    return text


def remarks(results: Any) -> list[str]:
    """What became of the typed words that the documents lack."""
    corrected = [f'Searched for "{searched}" in place of "{typed}".' for typed, searched in results.corrections]
    return corrected + [f'No document has "{word}".' for word in results.unmatched]


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class Marker:
    """Marks the words of one search's results, if any are given, in the searcher's documents."""

    def __init__(self, searcher: Any, results: Any = None) -> None:
        self.searcher = searcher
        self.analyzers = {name: searcher.view.source.analyzer(name) for name in searcher.text_fields}
        self.results = results
        self.typed: dict[str, dict[bytes, str]] = {name: {} for name in self.analyzers}
        for field, term in () if results is None else sorted(results.query_terms(expand=True)):
            if field in self.typed:
                self.typed[field][term] = "typed"

    def preview(self, docnum: int) -> Preview:
        stored = self.searcher.stored_fields(docnum)
        texts = {name: stored[name] for name in self.analyzers if isinstance(stored.get(name), str)}
        kinds = self._kinds(docnum)
        tokens = {name: self._tokens(name, text, kinds) for name, text in texts.items()}
        marks = {name: _marks(tokens[name], kinds[name]) for name in texts}
        heading = title_field(stored) or ""
        title = excerpt(title_of(stored), marks.get(heading, []), 0, TITLE_CHARACTERS)
        bodies = [name for name in texts if name not in (heading, TAGS)]
        body = max(bodies, key=lambda name: (worth_of(marks[name])[0], len(texts[name])), default=None)
        passage, snippet = Passage("", None, None, 0, 0), []
        if body:
            passage = best_passage(texts[body], headings_of(stored, body), tokens[body], self._idfs(kinds[body]))
            snippet = best_excerpt(texts[body], marks[body], passage.start, passage.stop)

        words: dict[bytes, str] = {}
        for name, text in texts.items():
            for mark in marks[name]:
                word = text[mark.start : mark.stop]
                words.setdefault(mark.term, folded(word, mark.term))
        for term in self._held(docnum, {name: kinds[name] for name in self.analyzers if name not in texts}):
            words.setdefault(term, term.decode(errors="replace"))
        added = [words.pop(term) for _, term in self._stand_ins(docnum) if term in words]
        name = document_id(stored, self.searcher.schema, docnum)
        return Preview(docnum, name, title, snippet, list(words.values()), added, passage)

    def passage(self, docnum: int) -> Passage:
        return self.preview(docnum).passage

    def marked(self, docnum: int, field: str, text: str) -> list[Piece]:
        """The whole of a field's text."""
        kinds = self._kinds(docnum)
        return pieces_of(text, _marks(self._tokens(field, text, kinds), kinds[field]), 0, len(text))

    def _tokens(self, field: str, text: str, kinds: Kinds) -> list[Token]:
        return list(self.analyzers[field].tokens_near(text, kinds[field].keys())) if kinds[field] else []

    def _stand_ins(self, docnum: int) -> list[tuple[str, bytes]]:
        return [] if self.results is None else self.results.stand_ins(docnum)

    def _kinds(self, docnum: int) -> Kinds:
        added = self._stand_ins(docnum)
        return {
            name: {term: "added" for field, term in added if field == name} | self.typed[name] for name in self.typed
        }

    def _idfs(self, terms: Iterable[bytes]) -> dict[bytes, float]:
        """In the query's order."""
        corpus, order = (
            self.searcher.view.search_engine().corpus,
            self.results.searched_terms if self.results is not None else [],
        )
        ordered, count = dict.fromkeys([*(term for term in order if term in terms), *terms]), len(corpus.snapshot.live)
        return {term: float(idf(len(corpus.holders(term)) if corpus.fields else 1, count)) for term in ordered}

    def _held(self, docnum: int, kinds: Kinds) -> Iterator[bytes]:
        """Where no text is stored, the postings still tell which terms a document has."""
        corpus = self.searcher.view.search_engine().corpus
        row = corpus.snapshot.rows[docnum : docnum + 1]
        return (term for field in kinds for term in kinds[field] if among(row, corpus.rows_holding(field, term))[0])


def _marks(tokens: list[Token], kinds: dict[bytes, str]) -> list[Mark]:
    return [Mark(start, stop, term, kinds[term]) for term, start, stop in tokens if term in kinds]
