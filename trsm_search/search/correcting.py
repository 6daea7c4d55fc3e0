"""Words that were mistyped, typed loosely or not finished, and what the visible documents have in their place."""

import re
from math import log
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.aligning import are_stems_alike
from trsm_search.corpus.edit_distance import SLIP
from trsm_search.corpus.source import Entry
from trsm_search.corpus.speller import Form
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.search.clauses import AllOf, AnyOf, BareWord
from trsm_search.search.matcher import split_unfinished
from trsm_search.search.visibility import Visibility

ONE_SLIP_FROM, TWO_SLIPS_FROM = 4, 6  # letters
SLIP_ODDS = 7.0  # the log of how much commoner a word must be to make up for one more slip
MOST_CORRECTED = 10  # words of one query
COMPLETED = 24  # of the commonest words with a beginning are looked into, and more if hidden ones leave too few
COMPLETIONS_SEARCHED = 8
VARIANT_WEIGHT = 0.5  # the plain score of another way to write a word, against 1 for the way that was typed

# A word that stands alone, unlike the parts of file_name, os.path, camelCase or x86.
_PLAIN_WORD = re.compile(r"(?<![\w$@])(?<!\w[./\\:])[^\W\d_]+(?![\w(]|[./\\:]\w)")


class Correction(NamedTuple):
    typed: str
    searched: str


class Corrector:
    """For one search. `text` is what was typed; without it, only the query's terms are known."""

    def __init__(self, visibility: Visibility, text: str | None) -> None:
        self.visibility, self.matcher, self.text = visibility, visibility.matcher, text
        self.collection = self.matcher.collection
        self.speller, self.spellings = self.collection.speller, self.matcher.spellings(text)
        self.corrections: list[Correction] = []
        self.replaced: dict[bytes, Entry] = {}  # unknown terms
        self.variants: dict[bytes, list[Entry]] = {}  # what is searched for besides

    def look_at(self, terms: list[bytes], unfinished: str) -> None:
        """Fill the three attributes above. The last of the terms was typed as `unfinished`, if that is given."""
        before, tried = UNKNOWN, 0
        for term in terms:
            word, typed = self.collection.find(term), self.spellings.get(term) or term.decode(errors="replace")
            is_known = self.visibility.knows(term)
            forms = [form for form in self.speller.alike(typed) if form.word != word]
            forms = self._likeliest(dict.fromkeys(forms, 0), before) if forms else forms
            if unfinished and term is terms[-1]:
                typed, forms = unfinished, self.completions(unfinished, before, COMPLETIONS_SEARCHED)
            if not (is_known or forms) and tried < MOST_CORRECTED:
                forms, tried = self._restemmed(term, before) or self._corrected(typed, term, before)[:1], tried + 1
            entries = [entry for entry in dict.fromkeys(map(self._entry, forms)) if entry != (term,)] if forms else []
            if entries and not is_known:
                self.replaced[term], word = entries.pop(0), forms[0].word
                self.spellings[self.replaced[term][0]] = forms[0].text
                if forms[0].text != typed:
                    self.corrections.append(Correction(typed, forms[0].text))
            if entries:
                self.variants[term] = entries
            before = word

    def applied(self, clause: AllOf) -> AllOf:
        """The clause with "or what was meant" after each word that may be relaxed."""
        required = []
        for union in clause.required:
            required.append(copy := union.changed(self.applied))
            copy.is_text, relaxable = union.is_text, set(self.matcher.relaxable(union))
            for word in union.bare:
                copy.bare += self._add(word, copy) if word in relaxable else [word]
        return clause.requiring(required)

    def completions(self, prefix: str, before: int, count: int) -> list[Form]:
        """The likeliest words with a beginning, each in its likeliest spelling. They follow the word `before`."""
        most = max(COMPLETED, 2 * count)
        while True:
            forms, best = self.speller.starting(prefix, most), dict[Entry, Form]()
            for form in self._likeliest(dict.fromkeys(forms, 0), before):
                best.setdefault(self._entry(form), form)
            if len(best) >= count or len(forms) < most:
                return list(best.values())[:count]
            most *= 4

    def _add(self, word: BareWord, union: AnyOf) -> list[BareWord]:
        for entry in self.variants.get(word.term, ()):
            self.matcher.add_entry(union, word.field, entry, word.boost * VARIANT_WEIGHT)
        if word.term in self.replaced:
            self.matcher.add_entry(union, word.field, self.replaced[word.term], word.boost)
        return [word._replace(term=term) for term in self.replaced.get(word.term, [word.term])]

    def _restemmed(self, term: bytes, before: int) -> list[Form]:
        """The forms that the analyzer now makes a term of, but that an earlier release of its stemmer indexed."""
        text, analyzer = term.decode(errors="replace"), self.matcher.analyzers[0][0]
        forms = self.speller.starting(text[:-1], COMPLETED) if len(text) >= ONE_SLIP_FROM else []
        forms = [form for form in forms if any(form.numbers) and are_stems_alike(self.collection.term(form.word), term)]
        return self._likeliest({form: 0 for form in forms if analyzer.terms(form.text) == [term]}, before)

    def _corrected(self, typed: str, term: bytes, before: int) -> list[Form]:
        written = [word for word in _PLAIN_WORD.findall(self.text or typed) if word.lower() == typed]
        is_plain = any(word[1:].islower() or (word.isupper() and len(word) >= TWO_SLIPS_FROM) for word in written)
        if not is_plain or len(typed) < ONE_SLIP_FROM:
            return []
        slips, costs = 1 + (len(typed) >= TWO_SLIPS_FROM), dict[Form, float]()
        for form, cost in self.speller.near(typed if term in self.spellings else "", term, slips):
            # A stem is shorter than its word, so it lies near others by chance.
            is_chance = not any(form.numbers) and cost > SLIP and len(term) < TWO_SLIPS_FROM
            if form.text.isalpha() and not is_chance:
                costs[form] = cost
        return self._likeliest(costs, before)

    def _likeliest(self, costs: dict[Form, float], before: int) -> list[Form]:
        """Those of some forms that a visible document uses, best first. A term gives way to a spelling of its word."""
        forms = list(costs)
        if not forms:
            return []
        seen = self.visibility.seen(self.collection.holders(form.word) for form in forms)
        uses = dict(zip(forms, self.speller.uses(forms, seen, before).tolist(), strict=True))
        spelled, odds = {form.word for form in forms if any(form.numbers) and uses[form][0]}, {}
        for form, (count, after) in uses.items():
            if not any(form.numbers):  # a field may keep no positions
                count = (
                    0 if form.word in spelled else count or np.count_nonzero(seen[self.collection.holders(form.word)])
                )
            if count:
                odds[form] = log(count) + 3 * log(1 + 4 * after) - SLIP_ODDS * costs[form] / SLIP
        return sorted(odds, key=lambda form: (-odds[form], form))

    def _entry(self, form: Form) -> Entry:
        """A form that is spelled as a whole compound stands for all its parts."""
        term = self.collection.term(form.word)
        entries = () if form.text.isalnum() else self.matcher.corpus.entries(form.text)
        return next((entry for entry in entries if entry[:1] == (term,)), (term,))


def completed(visibility: Visibility, text: str, count: int) -> list[str]:
    """Some ways to finish a text's last word, best first."""
    start, prefix = split_unfinished(text)
    if not prefix or not visibility.matcher.collection.field_count:
        return []
    terms = visibility.matcher.analyzers[0][0].terms(start)
    before = visibility.matcher.collection.find(terms[-1]) if terms else UNKNOWN
    return [start + form.text for form in Corrector(visibility, None).completions(prefix, before, count)]
