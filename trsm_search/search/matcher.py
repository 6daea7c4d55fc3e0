"""From words to clauses, and from clauses to matches. An adapter extends this with its engine's own queries."""

import re
from itertools import product
from typing import Any

import numpy as np

from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.records import key_of
from trsm_search.corpus.source import Analyzer, Entry
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import NO_MATCHES, Array, Matches, among, frozen
from trsm_search.numerics.cache import lazy
from trsm_search.search.clauses import AllOf, AnyOf, BareWord, Prescored, evaluate
from trsm_search.search.matching import Scoring, holding_all


class Matcher:
    """Matches against one corpus under one formula for the plain score.

    `damping` is by field of the collection and length byte. Terms of the fields in `scored` are scored from the arrays.
    """

    reranks = True  # whether our order may replace that of the plain scores
    finishes = False  # whether `finish` changes any score

    def __init__(self, corpus: Corpus, damping: Array, k1: float, scored: list[str]) -> None:
        self.corpus, self.snapshot, self.collection = corpus, corpus.snapshot, corpus.collection
        collection, snapshot = self.collection, self.snapshot
        self.scored = {name: collection.field_numbers[name] for name in scored}
        self.scoring = Scoring(
            collection.base.postings,
            collection.tail_postings,
            snapshot.base_rows,
            collection.frequencies,
            snapshot.document_count,
            frozen(damping, np.float64),
            float(k1),
        )

    @lazy
    def unnamed(self) -> tuple[Any, ...]:
        """`scoring` as plain tuples. Named ones take a microsecond more to pass, which the quickest search notices."""
        return self.scoring.base[:], self.scoring.tail[:], self.scoring[2:]

    @lazy
    def analyzers(self) -> list[tuple[Analyzer, list[str]]]:
        """The fields that free text searches, by their analyzers."""
        return self.corpus.analyzers

    def any_word(self, text: str, notes_words: bool, partial: bool = False) -> AllOf:
        """Any word of a text, in any of the fields. A repeated word scores once, as a query parser has it."""
        union, collection = AnyOf(), self.collection
        union.is_text = True
        for analyzer, names, numbers in self._numbered_analyzers:
            # Where every word is a stop word, they are meant as names: "who", "if".
            terms = analyzer.terms(text) or analyzer.terms(text.upper())
            if partial and (last := split_unfinished(text)[1]) and not analyzer.terms(last):
                terms.append(last.encode(errors="replace"))  # a stop word may be the start of another word
            words = list(map(collection.find, dict.fromkeys(terms))) if numbers else ()
            if words and max(words) < collection.counted_words:  # what the loop below does, in a tenth of its time
                count = collection.field_count
                union.keys += [word * count + number for word in words if word != UNKNOWN for number in numbers]
                union.boosts = [1.0] * len(union.keys)
            else:
                for term, field in product(dict.fromkeys(terms), names):
                    self.add_term(union, field, term, 1.0)
            if notes_words and self.corpus.fields:
                union.bare += [BareWord(field, term, 1.0) for term in terms for field in names]
        return AllOf(union)

    def spellings(self, text: str | None) -> dict[bytes, str]:
        """How each term of a query's text was typed."""
        found = ((chunk, analyzer) for analyzer, _ in self.analyzers for chunk in (text or "").split())
        return {term: spelling for chunk, analyzer in found for term, spelling in analyzer.spelled(chunk)}

    def add_term(self, union: AnyOf, field: str, term: bytes, boost: float, scores: bool = True) -> None:
        """Make a term one more alternative of a union. Without `scores`, only its rows are wanted."""
        collection = self.collection
        number = (self.scored if scores else collection.field_numbers).get(field)
        if number is None or (word := collection.find(term)) >= collection.counted_words:
            union.nested.append(Prescored(self.term_matches(field, term, scores), boost))
        elif word != UNKNOWN:
            union.keys.append(key_of(word, number, collection.field_count))
            union.boosts.append(boost)

    def add_entry(self, union: AnyOf, field: str, entry: Entry, boost: float) -> None:
        """Make a word or a phrase one more alternative of a union. A phrase scores as all its words do."""
        if len(entry) == 1:
            return self.add_term(union, field, entry[0], boost)
        union.nested.append(Prescored(self.with_phrase(field, entry), boost))
        return None

    def with_phrase(self, field: str, terms: Entry) -> Matches:
        """In a field without positions, a phrase is all of its words."""
        found = self.with_all(field, terms)
        return found.take(among(found.rows, self.corpus.rows_holding(field, *terms)))

    def with_all(self, field: str, terms: Entry) -> Matches:
        collection, number = self.collection, self.scored.get(field)
        words = list(map(collection.find, terms))
        if UNKNOWN in words and number is not None:
            return NO_MATCHES
        if number is not None and max(words) < collection.counted_words:
            keys = np.array([key_of(word, number, collection.field_count) for word in words], np.int64)
            return Matches(*holding_all(self.scoring, keys, self.snapshot.live))
        clause = AllOf(*(AnyOf() for _ in terms))
        for union, term in zip(clause.required, terms, strict=True):
            self.add_term(union, field, term, 1.0)
        return self.matches(clause)

    def matches(self, clause: AllOf) -> Matches:
        """The live rows that match a clause."""
        return evaluate(clause, self.scoring, self.snapshot.live, self.snapshot.all_ranges)

    def term_matches(self, field: str, term: bytes, scores: bool) -> Matches:
        """A term that the arrays cannot score. An adapter asks its engine; here every holder scores 1."""
        return self.snapshot.matches_of(self.corpus.source.holders(field, (term,)))

    def relaxable(self, union: AnyOf) -> list[BareWord]:
        """Those of a union's bare words that surely are no permission."""
        return union.bare

    def named(self, text: str) -> Array:
        """The live rows whose id is a text."""
        return NO_MATCHES.rows

    def finish(self, found: Matches) -> Matches:
        """The application's own last step of scoring."""
        return found

    @lazy
    def _numbered_analyzers(self) -> list[tuple[Analyzer, list[str], list[int]]]:
        """Each analyzer with its fields and their numbers, or with no numbers unless the arrays score every field."""
        in_arrays = all(name in self.scored for _, names in self.analyzers for name in names)
        return [(each, names, [self.scored[name] for name in names if in_arrays]) for each, names in self.analyzers]


def split_unfinished(text: str) -> tuple[str, str]:
    """A text up to its last word, and that word in lower case. After a space, no word is unfinished."""
    last = re.match(r"[\w.-]*\w|", text[::-1])
    cut = len(text) - (last.end() if last else 0)
    return text[:cut], text[cut:].lower()
