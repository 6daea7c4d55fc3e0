"""Making a Text from the search engine's positions and the stored text that they were made from.

The index decides which tokens there are. Stored text only adds spellings and headings, and only where it gives the same
tokens, so nothing is learned from text that was stored but not indexed.
"""

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.excerpts import TITLE_FIELDS
from trsm_search.corpus.source import Analyzer, Token
from trsm_search.corpus.text import FIELD_GAP, HEADING, LONGEST_ROLE, TITLE, Text
from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Array, starts_of
from trsm_search.numerics.cache import Cache
from trsm_search.sources.outlines import headings_of

LONGEST_SPELLING = 64
LAST_POSITION = 2**22  # an analyzer may count in steps of any size
REMEMBERED_CHUNKS = 500_000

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
    cursors, next_places = starts[:-1].copy(), np.zeros(count, np.int32)
    for (name, field), size in zip(tokens.items(), sizes, strict=True):
        positions = field.positions.clip(0, LAST_POSITION)
        order = np.argsort(field.docnums.astype(np.int64) << 32 | positions, kind="stable")
        bounds = starts_of(size)
        at = np.arange(len(order)) + np.repeat(cursors - bounds[:-1], size)
        places[at] = positions[order] + np.repeat(next_places, size)
        read, roles[at] = readers[name].beside(size) if name in readers else (np.full(len(at), -1), 0)
        its_forms[at] = table.forms_of(field.words[order], read)
        if name in TITLE_FIELDS:
            roles[at] = np.repeat((TITLE + size.clip(max=LONGEST_ROLE)).astype(np.uint8), size)
        cursors += size
        next_places[size > 0] = places[cursors[size > 0] - 1] + FIELD_GAP
    return Text(starts, places, its_forms, roles, *table.columns())


class _Reader:
    """The forms of one field's stored text. Each distinct run of characters between spaces is analysed once."""

    def __init__(self, name: str, analyzer: Analyzer, forms: dict[tuple[bytes, str], int]) -> None:
        self.name, self.analyzer, self._numbers = name, analyzer, forms
        self.forms, self.sizes, self.headings = array("i"), array("q"), list[tuple[int, int]]()
        self._chunks = Cache[bytes](REMEMBERED_CHUNKS)

    def add(self, values: dict[str, Any]) -> None:
        text, before, done = values.get(self.name), len(self.forms), 0
        if isinstance(text, str):
            for heading in headings_of(values, self.name):
                self._read(text[done : heading.start])
                first, done = len(self.forms), heading.stop
                self._read(text[heading.start : done])
                self.headings.append((first, len(self.forms)))
            self._read(text[done:])
        self.sizes.append(len(self.forms) - before)

    def beside(self, sizes: Array) -> tuple[Array, Array]:
        """The form and role of each indexed token, given how many each document has. A form that is unsure is -1."""
        roles = np.zeros(len(self.forms), np.uint8)
        for first, stop in self.headings:
            roles[first:stop] = HEADING + min(stop - first, LONGEST_ROLE)
        agrees = sizes == self.sizes
        ours, theirs = agrees.repeat(self.sizes), agrees.repeat(sizes)
        found = np.full(len(theirs), -1, np.int32), np.zeros(len(theirs), np.uint8)
        found[0][theirs], found[1][theirs] = np.frombuffer(self.forms, np.int32)[ours], roles[ours]
        return found

    def _read(self, text: str) -> None:
        known = self._chunks.get
        self.forms.frombytes(b"".join([self._analysed(c) if (f := known(c)) is None else f for c in text.split()]))

    def _analysed(self, chunk: str) -> bytes:
        numbers, forms = self._numbers, spelled(chunk, self.analyzer.tokens(chunk))
        return self._chunks.keep(chunk, array("i", [numbers.setdefault(f, len(numbers)) for f in forms]).tobytes())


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
