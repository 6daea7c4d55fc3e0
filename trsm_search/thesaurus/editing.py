"""Making, checking and listing the owner's edits to the thesaurus."""

from collections.abc import Hashable, Iterable
from functools import cache, partial
from typing import Any, NamedTuple

from trsm_search.checks import is_share
from trsm_search.corpus.corpus import Corpus
from trsm_search.errors import EditError, InputError, OptionError
from trsm_search.sources.synonyms import LONGEST_ENTRY, Synonym, is_entry
from trsm_search.thesaurus.edits import MAX_EDITS, WrittenEdits, pairs_of, readings_of


class Edit(NamedTuple):
    action: str  # "add" or "block"
    word: str
    other: str | None  # None where the word itself is blocked
    strength: float | None
    problem: str | None  # why it has no effect, if it has none


class Imported(NamedTuple):
    added: int
    reweighted: int
    unchanged: int
    skipped: list[InputError]  # what could have no effect, each with its line


class Editor:
    """Changes written edits, which are then its `result`. Forms of a word that the index treats alike are one word."""

    def __init__(self, corpus: Corpus, written: WrittenEdits) -> None:
        self._readings = cache(partial(readings_of, corpus))
        self._relations = list(written.relations)
        self._blocks: list[tuple[str, ...]] = [*written.blocked, *((word,) for word in written.blocked_words)]

    @property
    def result(self) -> WrittenEdits:
        pairs = [(block[0], block[1]) for block in self._blocks if len(block) > 1]
        return WrittenEdits(self._relations, pairs, [block[0] for block in self._blocks if len(block) == 1])

    def add(self, word: str, other: str, strength: float) -> None:
        word, other = _checked(word), _checked(other)
        if not (is_share(strength) and strength > 0):
            raise OptionError("strength", "above 0 and at most 1", strength)
        _refuse(self.problem(word, other) or self._blocked_word(self._block_keys(), word, other))
        self._blocks = self._others(self._blocks, word, other)
        self._relate([(word, other, float(strength))])

    def remove(self, word: str, other: str) -> None:
        before, self._relations = self._relations, self._others(self._relations, _checked(word), _checked(other))
        if len(before) == len(self._relations):
            raise EditError(f"No edit relates {word!r} and {other!r}; to drop a learned relation, block it.")

    def block(self, *words: str) -> None:
        words = tuple(map(_checked, words))
        _refuse(self.problem(*words))
        if self._key(*words) not in self._block_keys():
            self._blocks.append(words)

    def unblock(self, *words: str) -> None:
        before, self._blocks = self._blocks, self._others(self._blocks, *map(_checked, words))
        if len(before) == len(self._blocks):
            raise EditError(f"No edit blocks {' with '.join(map(repr, words))}; `thesaurus list` shows the edits.")

    def import_synonyms(self, synonyms: list[Synonym], path: Any) -> Imported:
        """Unlike `add`, this never lifts a block: a block is a judgement on one pair, and a file is not."""
        blocks, skipped, strongest = self._block_keys(), [], dict[Hashable, tuple[str, str, float]]()
        for word, other, strength, line in synonyms:
            if problem := self._problem_under(blocks, word, other):
                skipped.append(InputError(path, f"{problem}.", line))
            elif strength > strongest.get(key := self._key(word, other), ("", "", 0.0))[2]:
                strongest[key] = word, other, strength
        added, reweighted = self._relate(strongest.values())
        return Imported(added, reweighted, len(strongest) - added - reweighted, skipped)

    def edits(self) -> list[Edit]:
        blocks, written = self._block_keys(), self.result
        return [
            *(Edit("add", a, b, strength, self._problem_under(blocks, a, b)) for a, b, strength in written.relations),
            *(Edit("block", word, other, None, self.problem(word, other)) for word, other in written.blocked),
            *(Edit("block", word, None, None, self.problem(word)) for word in written.blocked_words),
        ]

    def problem(self, *words: str) -> str | None:
        """Why an edit of one word, or of a pair, could never have an effect."""
        for word in words:
            if not any(self._readings(word)):
                return f"{word!r} is never indexed or searched (it is a stop word, too short, or punctuation)"
        if len(words) == 1 or pairs_of(*map(self._readings, words)):
            return None
        if self._key(words[0]) == self._key(words[1]):
            return f"{words[0]!r} and {words[1]!r} are already the same word to this index"
        return f"no field indexes both {words[0]!r} and {words[1]!r} as different words"

    def _problem_under(self, blocks: set[Hashable], word: str, other: str) -> str | None:
        blocked = f"{word!r} with {other!r} is blocked" if blocks and self._key(word, other) in blocks else None
        return self.problem(word, other) or blocked or self._blocked_word(blocks, word, other)

    def _blocked_word(self, blocks: set[Hashable], *words: str) -> str | None:
        return next((f"the word {word!r} is blocked" for word in words if blocks and self._key(word) in blocks), None)

    def _block_keys(self) -> set[Hashable]:
        return {self._key(*block) for block in self._blocks}

    def _key(self, *words: str) -> Hashable:
        """The same for any forms of the same words, in either order."""
        return frozenset(readings if any(readings := self._readings(word)) else word.casefold() for word in words)

    def _others(self, edits: list[Any], *words: str) -> list[Any]:
        """The edits that are not of just these words."""
        key = self._key(*words)
        return [edit for edit in edits if len(edit[:2]) != len(words) or self._key(*edit[:2]) != key]

    def _relate(self, relations: Iterable[tuple[str, str, float]]) -> tuple[int, int]:
        """Add or reweight some distinct pairs, and count each kind."""
        entries = self._relations
        places = {self._key(*entry[:2]): place for place, entry in enumerate(entries)}  # the last of equals counts
        before, reweighted = len(entries), 0
        for word, other, strength in relations:
            if (place := places.get(self._key(word, other))) is None:
                entries.append((word, other, strength))
            elif entries[place][2] != strength:
                entries[place] = *entries[place][:2], strength
                reweighted += 1
        if len(entries) > MAX_EDITS:
            raise EditError(f"That would make {len(entries):,} added relations, and the limit is {MAX_EDITS:,}.")
        return len(entries) - before, reweighted


def _checked(word: object) -> str:
    text = " ".join(word.split()) if isinstance(word, str) else ""
    if not is_entry(text):
        raise OptionError("A word or phrase", f"text of 1 to {LONGEST_ENTRY} characters", word)
    return text


def _refuse(problem: str | None) -> None:
    if problem:
        raise EditError(f"That edit would have no effect: {problem}.")
