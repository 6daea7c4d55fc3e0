"""The distinct documents as one run of words, which is what the relation is learned from."""

import re
from collections.abc import Set
from functools import partial
from typing import NamedTuple

import numpy as np

from trsm_search.analyzers import stop_words
from trsm_search.corpus.gaps import AFTER_CLOSING, AFTER_PAUSE, CAPITAL, CAPITALS, Gaps
from trsm_search.corpus.text import FIELD_GAP, Text
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy
from trsm_search.numerics.compiled import kernel

REPEAT = 6  # this many words in a row that have been seen before are a copy, not a coincidence
NAME_SHARE = 0.85  # of a name's uses inside sentences start with a capital
SHORTEST = 4  # letters of a word that has another spelling, or takes a prefix

_FIRST_PART = re.compile(r"[^\W_]+")


class Uses(NamedTuple):
    """Where some words or phrases stand."""

    entries: Array  # int32: a word's id, or the number of words plus a phrase's number
    firsts: Array  # tokens
    lasts: Array

    def take(self, chosen: Array) -> "Uses":
        return Uses(*(column[chosen] for column in self))

    def with_words(self, words: Array, tokens: Array) -> "Uses":
        """These, after the uses of single words at some tokens."""
        return Uses(
            np.append(words[tokens], self.entries), np.append(tokens, self.firsts), np.append(tokens, self.lasts)
        )


class Prose:
    """Arrays are by token. The documents are in the order of their hashes, so any first part is a fair sample."""

    def __init__(self, text: Text, terms: list[bytes]) -> None:
        ids = {term: word for word, term in enumerate(terms)}
        by_form = np.array([ids[term] for term in text.terms.terms()], np.int32)
        self.terms, self.starts, self.forms, self.words = terms, text.starts, text.forms, by_form[text.forms]
        self.is_fresh = _fresh(self.words, self.starts)  # not part of a repeat
        count = len(self.words)
        self.fillers, self.marks = text.gaps or Gaps(np.zeros(count, np.uint32), np.zeros(count, np.uint8))
        self.is_stored = bool(self.fillers.any())  # otherwise nothing is known of gaps and capitals
        is_first = np.diff(text.places, prepend=-FIELD_GAP) >= FIELD_GAP
        is_first[self.starts[:-1][np.diff(self.starts) > 0]] = True
        # No token follows a bracket that closes a field, so the next field's first stands in for one.
        self.marks = self.marks | is_first * np.uint8(AFTER_PAUSE | AFTER_CLOSING)
        self.fillers = self.fillers | is_first

        # By form. The first part of a compound is spelled as the whole, which is of no use here.
        words, self.spellings = by_form.tolist(), list(map(bytes.decode, text.spellings.terms()))
        for form in [form for form, spelling in enumerate(self.spellings) if not spelling.isalnum()]:
            part = _FIRST_PART.search(self.spellings[form])
            self.spellings[form] = part[0] if part else terms[words[form]].decode()
        self.written: list[list[str]] = [[] for _ in terms]  # by word: its spellings, commonest first
        alphabetical = np.array(sorted(range(len(words)), key=self.spellings.__getitem__), np.int64)
        uses = np.bincount(self.forms, minlength=len(words))
        for form in alphabetical[np.argsort(-uses[alphabetical], kind="stable")].tolist():
            if self.spellings[form] not in (known := self.written[words[form]]):
                known.append(self.spellings[form])

        self.counts = self.count(self.is_fresh)  # by word, as are the rest
        self.is_content = np.array(list(map(partial(_is_content, stop_words("en")), terms, self.written)), bool)
        inside = self.marks & AFTER_PAUSE == 0
        self.is_name = self.count(inside & (self.marks & CAPITAL > 0)) > NAME_SHARE * self.count(inside)
        self.in_capitals = self.count(self.marks & CAPITALS > 0) / np.maximum(self.count(slice(None)), 1)

    @lazy
    def plain_spellings(self) -> list[tuple[int, str]]:
        """Content words that are used more than once, with each of their spellings that is only letters."""
        words = (self.is_content & (self.counts > 1)).nonzero()[0].tolist()
        return [(word, s) for word in words for s in self.written[word] if len(s) >= SHORTEST and s.isalpha()]

    def count(self, tokens: Array | slice) -> Array:
        """By word: its uses among some tokens."""
        return np.bincount(self.words[tokens], minlength=len(self.terms))

    def documents_of(self, tokens: Array) -> Array:
        return (self.starts.searchsorted(tokens, "right") - 1).astype(np.int32)


def _is_content(stopped: Set[str], term: bytes, spellings: list[str]) -> bool:
    """Not a number, a lone letter, or one of the English function words that Whoosh's own analyzers keep."""
    usual = spellings[0] if spellings else ""
    is_word = term.decode().isalnum() and usual[:1].isalpha() and (len(usual) > 1 or not usual.isascii())
    return is_word and usual not in stopped


@kernel
def _fresh(words: Array, starts: Array) -> Array:
    """Licences, templates and navigation count the first time that they are seen, and never again."""
    is_fresh, size = np.ones(len(words), np.bool_), np.uint64(len(words) * 3 // 2 + 1)
    seen = np.zeros(size, np.uint32)  # open addressing, of the hashes' low halves
    for document in range(len(starts) - 1):
        for first in range(starts[document], starts[document + 1] - REPEAT + 1):
            hashed = np.uint64(0)
            for token in range(first, first + REPEAT):
                hashed = (hashed + np.uint64(words[token] + 1)) * np.uint64(0x9E3779B97F4A7C15)
                hashed ^= hashed >> np.uint64(29)
            slot, mark = (hashed >> np.uint64(32)) * size >> np.uint64(32), np.uint32(hashed) | np.uint32(1)
            while seen[slot] and seen[slot] != mark:
                slot = (slot + np.uint64(1)) % size
            if seen[slot]:
                is_fresh[first : first + REPEAT] = False
            seen[slot] = mark
    return is_fresh
