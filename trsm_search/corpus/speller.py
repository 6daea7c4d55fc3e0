"""Looking words up by how they are written: exactly, loosely, by their beginning, or despite a slip.

It describes every row, so a caller must ask `uses` which of the forms found a search may know of.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.edit_distance import Letters
from trsm_search.corpus.positions import Positions, loose, spelling_key
from trsm_search.corpus.vocabulary import UNKNOWN, Vocabulary
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.bits import seek
from trsm_search.numerics.cache import Cache, lazy
from trsm_search.numerics.compiled import kernel

REMEMBERED_SPELLINGS = 100_000
USES_READ = 200  # a word's other uses are taken to be like these


class Form(NamedTuple):
    """A word in one spelling. Where no text is stored, a term stands for itself."""

    text: str
    word: int
    numbers: tuple[int, int]  # of the spelling, in the base and in the tail; 0 for a term, and -1 where it is not used


class Speller:
    """Shared by all threads. `holders` counts each word's rows."""

    def __init__(self, positions: tuple[Positions, Positions], term_of: Callable[[int], bytes], holders: Array) -> None:
        self.positions, self.term_of, self.holders = positions, term_of, holders
        self.blocks = [(part.row_starts, *part.occurrences) for part in positions]  # as kernels take them
        self._alike = Cache[list[Form]](REMEMBERED_SPELLINGS)

    def alike(self, spelling: str) -> list[Form]:
        """The forms that differ from a spelling only in accents, hyphens and the like, or not at all."""
        found = self._alike.get(spelling)
        if found is None:
            key = f"{loose(spelling)}\0".encode(errors="replace")
            forms: dict[tuple[str, int], list[int]] = {}
            for part, (_, _, spellings) in enumerate(self.positions):
                for at in spellings.keys.starting(key) if len(spellings.words) else ():
                    forms.setdefault((spellings.text(at), spellings.words.item(at)), [-1, -1])[part] = (
                        spellings.forms.item(at)
                    )
            found = self._alike.keep(spelling, [Form(*form, (base, tail)) for form, (base, tail) in forms.items()])
        return found

    def near(self, spelling: str, term: bytes, slips: int) -> Iterator[tuple[Form, int]]:
        """The forms within some slips of a spelling, and the terms as near to its term, with the slips' cost.

        A term whose word has a spelling is a candidate only if the spelling that was typed is not known.
        """
        stem = term.decode(errors="replace")
        for positions, letters in zip(self.positions, self._spelled_letters, strict=True):
            for at, cost in letters.near(loose(spelling or stem), slips):
                yield self._form(positions, at), cost
        words, letters = self._unspelled_letters if spelling else self._term_letters
        for at, cost in letters.near(stem, slips):
            yield self._stem(words.item(at)), cost

    def starting(self, prefix: str, most: int | None = None) -> list[Form]:
        """The forms and unspelled terms that start with some letters: all, or the `most` commonest of each kind."""
        key, found = loose(prefix).encode(errors="replace"), list[Form]()
        for positions in self.positions:
            span = positions.spellings.keys.starting(key)
            commonest = _commonest(positions.spellings.counts[span.start : span.stop], most)
            found += [self._form(positions, span[at]) for at in commonest]
        words, terms = self._unspelled
        span = terms.starting(key)
        words = words[span.start : span.stop]
        found += map(self._stem, words[_commonest(self.holders[words], most)].tolist())
        return list(dict.fromkeys(found))

    def uses(self, forms: list[Form], seen: Array, before: int = UNKNOWN) -> Array:
        """For each form: about how often the `seen` rows use it, and how often just after the word `before`."""
        table = np.array([(form.word, *form.numbers) for form in forms], np.int64).reshape(-1, 3)
        base, tail = self.blocks
        return _uses(base, table, 1, seen, before) + _uses(tail, table, 2, seen[len(base[0]) - 1 :], before)

    def _form(self, positions: Positions, at: int) -> Form:
        text, word = positions.spellings.text(at), positions.spellings.words.item(at)
        if not len(self.positions[1].spellings.words):
            return Form(text, word, (positions.spellings.forms.item(at), -1))
        base, tail = (part.spelled(spelling_key(text)).get(word, -1) for part in self.positions)
        return Form(text, word, (base, tail))

    def _stem(self, word: int) -> Form:
        return Form(self.term_of(word).decode(errors="replace"), word, (0, 0))

    def _sorted(self, words: Array) -> tuple[Array, Vocabulary]:
        pairs = sorted((self.term_of(word), word) for word in words.tolist())
        return np.array([word for _, word in pairs], np.int64), Vocabulary.of([term for term, _ in pairs])

    @lazy
    def _unspelled(self) -> tuple[Array, Vocabulary]:
        """The words that no stored text spells, and their terms."""
        spelled = np.concatenate([part.spellings.words for part in self.positions])
        return self._sorted(np.flatnonzero(np.bincount(spelled, minlength=len(self.holders)) == 0))

    @lazy
    def _spelled_letters(self) -> list[Letters]:
        return [Letters.of(part.spellings.keys) for part in self.positions]

    @lazy
    def _unspelled_letters(self) -> tuple[Array, Letters]:
        return self._unspelled[0], Letters.of(self._unspelled[1])

    @lazy
    def _term_letters(self) -> tuple[Array, Letters]:
        words, terms = self._sorted(np.arange(len(self.holders)))
        return words, Letters.of(terms)


def _commonest(counts: Array, most: int | None) -> list[int]:
    return (
        list(range(len(counts)))
        if most is None or len(counts) <= most
        else np.argpartition(-counts, most)[:most].tolist()
    )


@kernel
def _uses(block: tuple[Array, ...], table: Array, column: int, seen: Array, before: int) -> Array:
    (row_starts, starts, places, forms, _), found = block, np.zeros((len(table), 2))
    for at in range(len(table)):
        word, form = table[at, 0], table[at, column]
        if word >= len(starts) - 1 or form < 0:
            continue
        first, stop = starts[word], starts[word + 1]
        entry, row = first, 0
        while entry < stop and (entry - first < USES_READ or not found[at, 0]):
            if not form or forms[entry] == form:
                row = seek(row_starts, row, len(row_starts), places[entry] + 1)
                found[at, 0] += seen[row - 1]
            entry += 1
        found[at, 0] *= (stop - first) / max(entry - first, 1)
        entry, other, row, steps = first, starts[before] if 0 <= before < len(starts) - 1 else -1, 0, 0
        while other >= 0 and entry < stop and steps < 4 * USES_READ:
            other, steps = seek(places, other, starts[before + 1], max(places[entry], 1) - 1), steps + 1
            if other == starts[before + 1]:
                entry = stop
            elif places[other] + 1 == places[entry]:
                row = seek(row_starts, row, len(row_starts), places[entry] + 1)
                found[at, 1] += seen[row - 1] and (not form or forms[entry] == form)
                entry += 1
            else:
                entry = seek(places, entry, stop, places[other] + 1)
        found[at, 1] *= (stop - first) / max(entry - first, 1)
    return found
