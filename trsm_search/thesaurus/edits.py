"""The owner's edits to the thesaurus: as they were written, and in the index's terms."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.source import Entry
from trsm_search.corpus.spelling import stem_shown_as

MAX_EDITS = 500_000  # in each list


class WrittenEdits(NamedTuple):
    relations: Sequence[tuple[str, str, float]] = ()
    blocked: Sequence[tuple[str, str]] = ()
    blocked_words: Sequence[str] = ()


class Edits:
    """Written edits, analysed. A process does this once for each model, since it is slow for a long list."""

    def __init__(self, written: WrittenEdits, corpus: Corpus) -> None:
        self.written = written
        readings = cache(partial(readings_of, corpus))
        self.added: dict[Entry, dict[Entry, float]] = defaultdict(dict)
        self.blocked: dict[Entry, set[Entry]] = defaultdict(set)
        self.blocked_words = {entry for word in written.blocked_words for entry in readings(word) if entry}
        self.texts: dict[Entry, str] = {}  # as the user wrote them
        self.phrases: dict[bytes, list[Entry]] = defaultdict(list)  # by their first term
        for word, other, strength in written.relations:
            for first, second in pairs_of(readings(word), readings(other)):
                self.added[first][second] = self.added[second][first] = strength
                for entry, text in ((first, word), (second, other)):
                    # Where "vitamin a" loses a stop word, its term is still just "vitamin".
                    parts = re.findall(r"\w+", text) if len(entry) == 1 and " " in text else ()
                    self.texts[entry] = next((part for part in parts if entry in readings(part)), text)
        for word, other in written.blocked:
            for first, second in product(readings(word), readings(other)):
                if first and second:
                    self.blocked[first].add(second)
                    self.blocked[second].add(first)
        self.terms = {term for entry in self.added for term in entry}
        for entry in self.added:
            if len(entry) > 1:
                self.phrases[entry[0]].append(entry)

    def allowed(self, entry: Entry) -> dict[Entry, float]:
        """The relations that were added to an entry and are not blocked."""
        added, blocked = {} if entry in self.blocked_words else self.added.get(entry, {}), self.blocked.get(entry, ())
        return {other: s for other, s in added.items() if other not in blocked and other not in self.blocked_words}


def readings_of(corpus: Corpus, text: str) -> tuple[Entry, ...]:
    """An edited word's terms under each analyzer, and then under each again but with a stem that we showed kept."""
    analysed = corpus.entries(text)
    stem = () if (text.encode(errors="replace"),) in analysed else stem_shown_as(corpus, text)
    return analysed + ((stem,) * len(analysed) if stem else analysed)


def pairs_of(firsts: tuple[Entry, ...], seconds: tuple[Entry, ...]) -> set[tuple[Entry, Entry]]:
    """The relations between two words' readings. Stop words and two forms of one word have none."""
    return {
        (first, second) for first, second in zip(firsts, seconds, strict=True) if first and second != first and second
    }
