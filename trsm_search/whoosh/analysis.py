"""From text to the terms of the modelled fields, by the fields' own analyzers."""

import copy
import pickle
import re
from collections.abc import Hashable, Iterator, Set
from functools import lru_cache
from typing import Any

from whoosh import analysis, fields
from whoosh.analysis.analyzers import CompositeAnalyzer
from whoosh.lang import porter

from trsm_search.corpus.aligning import spelled
from trsm_search.corpus.source import Token
from trsm_search.numerics.cache import Cache, lazy

REMEMBERED_TOKENS = 200_000
LONG_TEXT = 3000  # characters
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
_STANDARD_FILTERS = (analysis.LowercaseFilter, analysis.StopFilter, analysis.StemFilter)
_STANDARD_PATTERNS = (r"\w+(\.?\w+)*", r"[\w\*]+(\.?[\w\*]+)*")  # Whoosh's, and that of its forks


class FieldAnalyzer:
    """A field's analyzer.

    Whoosh takes longer to analyse a query than we take to answer it. So where the analyzer is a regular expression and
    then filters that look at one token at a time, the expression is run on the whole text and the filters' answer for
    each token is remembered. Any other analyzer is simply called.
    """

    def __init__(self, field: Any, key: Hashable, memo: Cache[Any]) -> None:
        self.field, self.key, self._memo = field, key, memo
        is_chain = type(field.analyzer) is CompositeAnalyzer
        steps: list[Any] = field.analyzer.items if is_chain else [field.analyzer]
        tokenizer, self._filters = steps[0], steps[1:]
        is_tokenwise = (
            type(field) in (fields.TEXT, fields.KEYWORD)
            and type(tokenizer) is analysis.RegexTokenizer
            and not tokenizer.gaps
            and all(type(step) in _TOKENWISE for step in self._filters)
        )
        self._tokenizer = tokenizer
        self._find = tokenizer.expression.finditer if is_tokenwise else None

    @lazy
    def is_chunkwise(self) -> bool:
        """Whether the runs of characters between spaces can be analysed one by one, and remembered under `key`."""
        return bool(self._find) and isinstance(self.key, bytes) and _keeps_within_chunks(self._tokenizer.expression)

    @lazy
    def is_standard(self) -> bool:
        """Whether this is Whoosh's StandardAnalyzer, or its StemmingAnalyzer with Porter's stemmer. Neither changes."""
        if not self._find or self._tokenizer.expression.pattern not in _STANDARD_PATTERNS:
            return False
        stems_as_porter = all(
            step.stemfn is porter.stem and not step.lang and not step.ignore
            for step in self._filters
            if type(step) is analysis.StemFilter
        )
        return stems_as_porter and tuple(map(type, self._filters)) in (_STANDARD_FILTERS, _STANDARD_FILTERS[:2])

    def unstopped(self, text: str) -> list[str]:
        """The words that a standard analyzer would go on to stem."""
        stop = self._filters[1]
        stops, shortest, longest = stop.stops, stop.min, stop.max or len(text)
        if text.isascii() and text.replace(" ", "").isalnum():  # as most queries are, and this is far quicker
            words = text.lower().split()
        else:
            words = [found[0].lower() for found in self._tokenizer.expression.finditer(text)]
        return [word for word in words if word not in stops and shortest <= len(word) <= longest]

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
        if len(found) == 1:  # as when a text is read a word at a time
            term: Any = self._memo.get(word := found[0][0], _NEW)
            term = self._filtered_alone(word) if term is _NEW else term
            return [] if term is None else [Token(term, *found[0].span())]
        terms = self._filtered([each[0] for each in found])
        return [Token(term, *each.span()) for term, each in zip(terms, found, strict=True) if term is not None]

    def tokens_near(self, text: str, terms: Set[bytes]) -> list[Token]:
        """The tokens of the lines that hold any of some terms, which in a long page are few.

        A token with no term stands for those that are left out, so that two tokens are neighbours only if they were.
        """
        if not self.is_chunkwise or len(text) < LONG_TEXT:
            return self.tokens(text)
        held = {chunk: self._terms_of_chunk(chunk) for chunk in set(text.split())}
        wanted = {chunk for chunk, its_terms in held.items() if not terms.isdisjoint(its_terms)}
        tokens, at = list[Token](), 0
        for line in text.split("\n"):
            if not wanted.isdisjoint(chunks := line.split()):
                tokens += [Token(term, at + start, at + stop) for term, start, stop in self.tokens(line)]
            elif tokens and tokens[-1].term and any(map(held.__getitem__, chunks)):
                tokens.append(Token(b"", at, at))
            at += len(line) + 1
        return tokens

    def spelled(self, chunk: str) -> list[tuple[bytes, str]]:
        if self._find and chunk.isalnum() and len(terms := self.terms(chunk)) == 1:
            return [(terms[0], chunk.lower())]
        return list(spelled(chunk, self.tokens(chunk))) if self._find else []

    def unstemmed(self) -> "FieldAnalyzer":
        """The same analyzer without its stemming."""
        field = copy.copy(self.field)
        if type(field.analyzer) is CompositeAnalyzer:
            steps = field.analyzer.items
            field.analyzer = CompositeAnalyzer(*(s for s in steps if not getattr(s, "is_morph", False)))
        return FieldAnalyzer(field, (self.key, "unstemmed"), Cache(REMEMBERED_TOKENS))

    def spellings(self, text: str, terms: list[bytes]) -> set[tuple[bytes, str]]:
        """Each of the terms that a document's text holds, with each way in which it is written there."""
        if self._find is None:
            return {(term, text[start:stop]) for term, start, stop in self.tokens(text) if term in terms}
        # Filtering a new word is slow, so those that begin as a term does go first. A stem's last letter may differ.
        beginnings = tuple(term.decode(errors="ignore").lower()[:-1] for term in terms)
        chunks = set(text.split()) if self.is_chunkwise else {text}
        may_hold = re.compile("|".join(map(re.escape, beginnings))).search
        words = {found[0] for found in self._find(" ".join(chunk for chunk in chunks if may_hold(chunk.lower())))}
        spelled = self._spelled([word for word in words if word.lower().startswith(beginnings)], set(terms))
        missing = set(terms).difference(term for term, _ in spelled)
        words = {found[0] for found in self._find(" ".join(chunks))} if missing else set()
        return spelled | self._spelled(list(words), missing)

    def _terms_of_chunk(self, chunk: str) -> tuple[bytes, ...]:
        """They are remembered beside the tokenizer's words, under a key that none of those can be."""
        found: tuple[bytes, ...] | None = self._memo.get(key := f" {chunk}")
        if found is None:
            self._memo.keep(key, found := tuple(self.terms(chunk)))
        return found

    def _spelled(self, words: list[str], terms: set[bytes]) -> set[tuple[bytes, str]]:
        return {(term, word) for term, word in zip(self._filtered(words), words, strict=True) if term in terms}

    def _filtered_alone(self, word: str) -> bytes | None:
        token = analysis.Token()
        token.text, stream = word, (token,)
        for step in self._filters:
            stream = step(stream)
        made = [self.field.to_bytes(token.text) for token in stream]
        return self._memo.keep(word, made[0] if made else None)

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
                    yield token  # when this returns, the filters have finished with it
                    memo.keep(current, found[current])

        stream = new_tokens()
        for step in self._filters:
            stream = step(stream)
        for made in stream:
            found[current] = self.field.to_bytes(made.text)
        return [found[word] for word in words]


@lru_cache(32)
def _keeps_within_chunks(expression: re.Pattern[str]) -> bool:
    """Whether a tokenizer's expression is made only of parts that can neither match a space nor tell it from an end."""
    escape, character = r"\\[wd]|\\[^\w\s]", r"[^\0- \\\]]"
    parts = [escape, r"\\b|\\[1-9](?!\d)", rf"\[(?:\^\\W|(?!\^))(?:{escape}|{character})*\]", r"[^\0- \\\[.^$]"]
    return bool(re.fullmatch(f"(?:{'|'.join(parts)})*", expression.pattern)) and not expression.search("")


def analyzer_of(field: Any, memos: Cache[Cache[Any]]) -> FieldAnalyzer:
    """Each reader has its own copy of the schema, so analyzers that pickle alike share what they remember."""
    try:
        key = pickle.dumps((type(field), field.analyzer))
    except (pickle.PicklingError, AttributeError, TypeError):  # a `schema=` that only searches need not pickle
        return FieldAnalyzer(field, id(field), Cache(REMEMBERED_TOKENS))
    return FieldAnalyzer(field, key, memos.fetch(key, lambda: Cache(REMEMBERED_TOKENS)))
