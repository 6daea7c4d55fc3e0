"""From text to the terms of the modelled fields, by the fields' own analyzers."""

import copy
import pickle
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from inspect import isfunction
from typing import Any, NamedTuple

from whoosh import analysis, fields

REMEMBERED_TOKENS = 200_000
_NEW = object()
# Each of these makes at most one token of each token, whatever comes before or after it. Subclasses may not.
_TOKENWISE = (
    analysis.LowercaseFilter,
    analysis.StripFilter,
    analysis.CharsetFilter,
    analysis.SubstitutionFilter,
    analysis.StopFilter,
    analysis.StemFilter,
    analysis.PyStemmerFilter,
)


class Token(NamedTuple):
    """A term, and where the text that it was made from starts and stops."""

    term: bytes
    start: int
    stop: int


class Analysis:
    """One analyzer, and the modelled fields that share it.

    Whoosh takes longer to analyse a query than we take to answer it. So where the analyzer is a regular expression and
    then filters that look at one token at a time, the expression is run on the whole text and the filters' answer for
    each token is remembered. Any other analyzer is simply called.
    """

    def __init__(self, field: Any, names: list[str], memo: dict[str, bytes | None]) -> None:
        self.field, self.names, self._memo = field, names, memo
        is_chain = type(field.analyzer) is analysis.CompositeAnalyzer
        steps: list[Any] = field.analyzer.items if is_chain else [field.analyzer]
        tokenizer, self._filters = steps[0], steps[1:]
        is_tokenwise = (
            type(field) in (fields.TEXT, fields.KEYWORD)
            and type(tokenizer) is analysis.RegexTokenizer
            and not tokenizer.gaps
            and all(type(step) in _TOKENWISE for step in self._filters)
        )
        self._find = tokenizer.expression.finditer if is_tokenwise else None
        for step in self._filters:
            # Whoosh starts an empty cache of stems for every reader, and highlighting stems each word of each hit.
            if type(step) is analysis.StemFilter and step.cachesize and not step.lang and isfunction(step.stemfn):
                step._stem = _remembering(step.stemfn)

    def terms(self, text: str) -> list[bytes]:
        """The terms of a query's text."""
        if self._find is None:
            return [self.field.to_bytes(term) for term in self.field.process_text(text, mode="query")]
        return [term for term in self._filtered([found[0] for found in self._find(text)]) if term is not None]

    def tokens(self, text: str) -> list[Token]:
        """The tokens of a document's text."""
        if self._find is None:
            found = self.field.analyzer(text, chars=True, positions=True, mode="index")
            return [Token(self.field.to_bytes(token.text), token.startchar, token.endchar) for token in found]
        found = list(self._find(text))
        terms = self._filtered([each[0] for each in found])
        return [Token(term, *each.span()) for term, each in zip(terms, found, strict=True) if term is not None]

    def unstemmed(self) -> "Analysis":
        """The same analysis without its stemming."""
        field = copy.copy(self.field)
        if type(field.analyzer) is analysis.CompositeAnalyzer:
            steps = field.analyzer.items
            field.analyzer = analysis.CompositeAnalyzer(*(s for s in steps if not getattr(s, "is_morph", False)))
        return Analysis(field, self.names, {})

    def spellings(self, text: str, terms: list[bytes]) -> set[tuple[bytes, str]]:
        """Each of the terms that a document's text holds, with each way in which it is written there."""
        if self._find is None:
            return {(term, text[start:stop]) for term, start, stop in self.tokens(text) if term in terms}
        words = {found[0] for found in self._find(text)}
        # Filtering a new word is slow, so those that begin as a term does go first. A stem's last letter may differ.
        beginnings = tuple(term.decode(errors="ignore").lower()[:-1] for term in terms)
        spelled = self._spelled([word for word in words if word.lower().startswith(beginnings)], set(terms))
        missing = set(terms).difference(term for term, _ in spelled)
        return spelled | self._spelled(list(words), missing) if missing else spelled

    def _spelled(self, words: list[str], terms: set[bytes]) -> set[tuple[bytes, str]]:
        return {(term, word) for term, word in zip(self._filtered(words), words, strict=True) if term in terms}

    def _filtered(self, words: list[str]) -> list[Any]:
        """The term that the filters make of each of the tokenizer's words, or None where they drop it."""
        memo = self._memo
        try:
            return [memo[word] for word in words]
        except KeyError:
            pass
        found: dict[str, Any] = {word: memo.get(word, _NEW) for word in words}
        token, current = analysis.Token(), ""

        def new_tokens() -> Iterator[Any]:
            nonlocal current
            for current, term in found.items():
                if term is _NEW:
                    found[current], token.text, token.stopped = None, current, False
                    yield token

        stream = new_tokens()
        for step in self._filters:
            stream = step(stream)
        for made in stream:
            found[current] = self.field.to_bytes(made.text)
        if len(memo) > REMEMBERED_TOKENS:
            memo.clear()
        memo.update(found)
        return [found[word] for word in words]


def analyses(schema: Any, fields: list[str], memos: dict[Hashable, Any]) -> dict[bytes, Analysis]:
    """The distinct analyzers of some fields, by their pickles: each reader has its own copy of the schema."""
    found: dict[bytes, Analysis] = {}
    for name in fields:
        try:
            key = pickle.dumps((type(schema[name]), schema[name].analyzer))
        except (pickle.PicklingError, AttributeError, TypeError):  # a `schema=` that only searches need not pickle
            found[name.encode()] = Analysis(schema[name], [name], {})
            continue
        if key in found:
            found[key].names.append(name)
        else:
            found[key] = Analysis(schema[name], [name], memos.setdefault(key, {}))
    return found


def entries_for(text: str, chains: list[Analysis]) -> list[tuple[bytes, ...]]:
    """What a word or phrase becomes under each analyzer, leaving out those that make nothing of it."""
    return [entry for entry in dict.fromkeys(tuple(chain.terms(text)) for chain in chains) if entry]


@lru_cache(8)
def _remembering(stem: Callable[[str], str]) -> Callable[[str], str]:
    return lru_cache(REMEMBERED_TOKENS)(stem)
