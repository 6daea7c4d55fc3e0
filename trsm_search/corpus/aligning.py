"""Making a Text from the search engine's positions and the stored text that they were made from.

The index decides which tokens there are. Stored text only adds spellings, headings and gaps, and only where it gives
the same tokens, so nothing is learned from text that was stored but not indexed.
"""

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.excerpts import TITLE_FIELDS
from trsm_search.corpus.gaps import (
    AFTER_ARTICLE,
    CAPITAL,
    CAPITALS,
    LINE_END,
    Gaps,
    filler_items,
    token_item,
    tokens_of,
)
from trsm_search.corpus.source import Analyzer, Token
from trsm_search.corpus.text import FIELD_GAP, HEADING, LONGEST_ROLE, TITLE, Text
from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Array, starts_of
from trsm_search.sources.outlines import headings_of

LONGEST_SPELLING = 64
LAST_POSITION = 2**22  # an analyzer may count in steps of any size
REMEMBERED_CHUNKS = 1_000_000

_OPENING, _CLOSING, _PROBE = "([{\"'\\", ")]}\"'\\,.;:!?", "kidney"
_COMPOUND = re.compile(r"(?:\w|(?<=\w)[-.](?=\w))+")


class FieldTokens(NamedTuple):
    """Every token of one field in a segment, in any order."""

    docnums: Array
    positions: Array
    words: Array


def spelled(text: str, tokens: list[Token]) -> Iterator[tuple[bytes, str]]:
    """Each token's term and lower-case spelling. The first part of "Wi-Fi" or "__name__" is spelled as the whole."""
    done = 0
    for term, start, stop in tokens:
        if start >= done:
            while start > done and text[start - 1] == "_":
                start -= 1
            whole = _COMPOUND.match(text, start)
            stop = done = max(stop, whole.end() if whole else 0)
        yield term, text[start:stop].lower() if stop - start <= LONGEST_SPELLING else ""


def aligned_text(
    words: list[bytes],
    tokens: dict[str, FieldTokens],
    analyzers: Mapping[str, Analyzer],
    stored: Iterable[Any],
    count: int,
) -> Text:
    """`tokens` has every modelled field, and `analyzers` those whose text is in `stored`, which has each document's."""
    forms: dict[tuple[bytes, str], int] = {}
    readers = {name: _Reader(name, analyzer, forms) for name, analyzer in analyzers.items()}
    for values in stored if readers else ():
        for reader in readers.values():
            reader.add(values)
    table = _FormTable(words, list(forms))
    sizes = [np.bincount(field.docnums, minlength=count) for field in tokens.values()]
    starts = starts_of(np.sum(sizes, axis=0))
    places, its_forms, roles = (np.zeros(starts[-1], kind) for kind in (np.int32, np.int32, np.uint8))
    gaps = Gaps(np.zeros(starts[-1], np.uint32), np.zeros(starts[-1], np.uint8))
    cursors, next_places = starts[:-1].copy(), np.zeros(count, np.int32)
    for (name, field), size in zip(tokens.items(), sizes, strict=True):
        positions = field.positions.clip(0, LAST_POSITION)
        order = np.argsort(field.docnums.astype(np.int64) << 32 | positions, kind="stable")
        bounds = starts_of(size)
        at = np.arange(len(order)) + np.repeat(cursors - bounds[:-1], size)
        places[at] = positions[order] + np.repeat(next_places, size)
        read = np.full(len(at), -1, np.int32)
        if name in readers:
            read, roles[at], gaps.fillers[at], gaps.marks[at] = readers.pop(name).beside(size)
        its_forms[at] = table.forms_of(field.words[order], read)
        if name in TITLE_FIELDS:
            roles[at] = np.repeat((TITLE + size.clip(max=LONGEST_ROLE)).astype(np.uint8), size)
        cursors += size
        next_places[size > 0] = places[cursors[size > 0] - 1] + FIELD_GAP
    return Text(starts, places, its_forms, roles, *table.columns(), gaps)


class _Reader:
    """One field's stored text, as the items of corpus/gaps.py. Each distinct run between spaces is analysed once."""

    def __init__(self, name: str, analyzer: Analyzer, forms: dict[tuple[bytes, str], int]) -> None:
        self.name, self._chunks = name, _Chunks(analyzer, forms)
        self.items, self.starts, self.headings = array("i"), array("q", [0]), array("q")

    def add(self, values: dict[str, Any]) -> None:
        text, done = values.get(self.name), 0
        if isinstance(text, str):
            for heading in headings_of(values, self.name):
                self._read(text[done : heading.start])
                first, done = len(self.items), heading.stop
                self._read(text[heading.start : done])
                self.headings.extend((first, len(self.items)))
            self._read(text[done:])
        self.starts.append(len(self.items))

    def beside(self, sizes: Array) -> list[Array]:
        """The form, role and gap of each indexed token, given how many each document has. An unsure form is -1."""
        items = np.frombuffer(self.items, np.int32)
        (forms, gaps), tokens = tokens_of(items), np.flatnonzero(items >= 0)
        roles, own_sizes = np.zeros(len(forms), np.uint8), np.diff(tokens.searchsorted(self.starts))
        firsts = starts_of(own_sizes)[:-1][own_sizes > 0]
        # A field's first gap holds the end of the document before, which depends on how segments were merged.
        gaps.fillers[firsts], gaps.marks[firsts] = 1, gaps.marks[firsts] & (CAPITAL | CAPITALS | AFTER_ARTICLE)
        for first, stop in tokens.searchsorted(self.headings).reshape(-1, 2).tolist():
            roles[first:stop] = HEADING + min(stop - first, LONGEST_ROLE)
        ours, theirs = (sizes == own_sizes).repeat(own_sizes), (sizes == own_sizes).repeat(sizes)
        found = [np.full(len(theirs), -1, np.int32), *(np.zeros(len(theirs), each.dtype) for each in (roles, *gaps))]
        for column, own in zip(found, (forms, roles, *gaps), strict=True):
            column[theirs] = own[ours]
        return found

    def _read(self, text: str) -> None:
        chunks = f"\n{text}".replace("\n", f" {LINE_END} ").split()
        self.items.frombytes(b"".join(map(self._chunks.__getitem__, chunks)))


class _Chunks(dict[str, bytes]):
    """The items of each run of characters between spaces. A run is analysed when it is first asked for."""

    def __init__(self, analyzer: Analyzer, forms: dict[tuple[bytes, str], int]) -> None:
        self._tokens, self._numbers = analyzer.tokens, forms
        # Half of the distinct runs are a known word with punctuation, which most analyzers leave outside the token.
        alone = analyzer.tokens(_PROBE)
        after = [Token(term, start + 1, stop + 1) for term, start, stop in alone]
        self._opening = "".join(mark for mark in _OPENING if analyzer.tokens(mark + _PROBE) == after)
        self._closing = "".join(mark for mark in _CLOSING if analyzer.tokens(_PROBE + mark) == alone)
        self._fillers = {mark: array("i", filler_items(mark)).tobytes() for mark in _OPENING + _CLOSING}

    def __missing__(self, chunk: str) -> bytes:
        if len(self) >= REMEMBERED_CHUNKS:
            self.clear()
        rest = chunk.lstrip(self._opening)
        word = rest.rstrip(self._closing)
        if len(word) < len(chunk) and word.isalpha():
            before, after = chunk[: len(chunk) - len(rest)], rest[len(word) :]
            found = b"".join(
                [*map(self._fillers.__getitem__, before), self[word], *map(self._fillers.__getitem__, after)]
            )
        else:
            found = array("i", self._analysed(chunk)).tobytes()
        self[chunk] = found
        return found

    def _analysed(self, chunk: str) -> list[int]:
        tokens, items, done = [] if chunk == LINE_END else self._tokens(chunk), list[int](), 0
        if len(tokens) == 1 and tokens[0].stop - tokens[0].start == len(chunk) <= LONGEST_SPELLING:  # the usual case
            return [token_item(self._numbers.setdefault((tokens[0].term, chunk.lower()), len(self._numbers)), chunk)]
        for (_, start, stop), form in zip(tokens, spelled(chunk, tokens), strict=True):
            if start > done:
                items += filler_items(chunk[done:start])
            items.append(token_item(self._numbers.setdefault(form, len(self._numbers)), chunk[start:stop]))
            done = stop
        return items + filler_items(chunk[done:]) if done < len(chunk) else items


class _FormTable:
    """Starts with each word unspelled, and then the forms that were read."""

    def __init__(self, words: list[bytes], read: list[tuple[bytes, str]]) -> None:
        ids = {term: word for word, term in enumerate(words)}
        self.words, self.forms = words, [*((term, "") for term in words), *read]
        self._word_of = np.array([*(ids.get(term, -1) for term, _ in read), -1], np.int32)

    def forms_of(self, words: Array, read: Array) -> Array:
        """A token takes the spelling that was read for it, if that gave its term or another release's stem of it."""
        is_same, first = self._word_of[read] == words, len(self.words)
        forms, others = np.where(is_same, read + first, words), np.flatnonzero(~is_same & (read >= 0))
        pairs, places = np.unique(words[others].astype(np.int64) << 32 | read[others], return_inverse=True)
        restemmed = []
        for word, form in zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True):
            indexed, (term, spelling) = self.words[word], self.forms[first + form]
            restemmed.append(len(self.forms) if are_stems_alike(indexed, term) else word)
            self.forms.append((indexed, spelling))
        forms[others] = np.array(restemmed, np.int32)[places]
        return forms

    def columns(self) -> tuple[Vocabulary, Vocabulary]:
        spellings = [spelling.encode(errors="replace") for _, spelling in self.forms]
        return Vocabulary.of([term for term, _ in self.forms]), Vocabulary.of(spellings)


def are_stems_alike(term: bytes, other: bytes) -> bool:
    """Whether two terms differ only in how much of an ending has been cut."""
    shared = max(min(len(term), len(other)) - 1, 2)
    return term[:shared] == other[:shared]
