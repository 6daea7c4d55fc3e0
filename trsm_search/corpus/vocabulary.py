"""The model's words, as arrays that need no loading."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trsm_search.numerics.arrays import Array, frozen, starts_of

UNKNOWN = -1


class Vocabulary(NamedTuple):
    """Index terms in byte order. A word's id is its place."""

    starts: Array  # int64
    text: Array  # uint8
    prefixes: Array  # uint64: each term's first bytes, which compiled code can bisect

    @classmethod
    def of(cls, terms: Sequence[bytes]) -> "Vocabulary":
        starts = np.cumsum([0, *map(len, terms)])
        text = np.frombuffer(b"".join(terms), np.uint8)
        prefixes = np.array(terms, "S8").view(">u8")
        return cls(frozen(starts, np.int64), frozen(text, np.uint8), frozen(prefixes, np.uint64))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def term(self, word: int) -> bytes:
        return self.text.data[self.starts.item(word) : self.starts.item(word + 1)].tobytes()

    def terms(self) -> list[bytes]:
        text = self.text.tobytes()
        return [text[start:stop] for start, stop in pairwise(self.starts.tolist())]

    def where(self, kept: Array) -> "Vocabulary":
        """Only the terms that are marked."""
        lengths = np.diff(self.starts)
        columns = starts_of(lengths[kept]), self.text[kept.repeat(lengths)], self.prefixes[kept]
        return Vocabulary(*(frozen(column, column.dtype) for column in columns))

    def starting(self, prefix: bytes) -> range:
        """The ids of the terms that start with some bytes."""
        prefixes, terms = self.prefixes.data, range(len(self.prefixes))
        first = bisect_left(prefixes, int.from_bytes(prefix[:8].ljust(8, b"\0")))
        stop = bisect_right(prefixes, int.from_bytes(prefix[:8].ljust(8, b"\xff")), first)
        if len(prefix) > 8:
            first = bisect_left(terms, prefix, first, stop, key=self.term)
            stop = bisect_left(terms, prefix + b"\xff", first, stop, key=self.term)
        return range(first, stop)

    def numbers(self) -> Array:
        """By word: whether it has no letter, as "1999" and "3.5" have none. Such terms sort before all others."""
        count = int(self.prefixes.searchsorted(np.uint64(ord("A") << 56)))
        letters = np.append(0, np.cumsum(self.text[: self.starts[count]] >= ord("A")))
        return np.pad(np.diff(letters[self.starts[: count + 1]]) == 0, (0, self.size - count))

    def find(self, term: bytes) -> int:
        """A term's id, or UNKNOWN."""
        prefixes, prefix = self.prefixes.data, int.from_bytes(term[:8].ljust(8, b"\0"))
        word = bisect_left(prefixes, prefix)
        if word + 1 < len(prefixes) and prefixes[word + 1] == prefix:
            word = bisect_left(range(len(prefixes)), term, word, bisect_right(prefixes, prefix, word), key=self.term)
        return word if word < len(prefixes) and self.term(word) == term else UNKNOWN

    def holds(self, term: bytes) -> bool:
        return self.find(term) != UNKNOWN

    def find_all(self, terms: Sequence[bytes]) -> Array:
        """The id of each term, or UNKNOWN."""
        if len(terms) * 10 < self.size:
            return np.array([self.find(term) for term in terms], np.int64)
        ids = {term: word for word, term in enumerate(self.terms())}
        return np.array([ids.get(term, UNKNOWN) for term in terms], np.int64)
