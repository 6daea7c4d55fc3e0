"""The stored relation, looked up by entries."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.collection import Collection
from trsm_search.corpus.phrases import SEPARATOR, phrase_term
from trsm_search.corpus.source import Entry
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array, Lists, starts_of
from trsm_search.numerics.cache import lazy
from trsm_search.thesaurus.relation import Kind, Relation

SURE = 0.8
_KINDS = list(Kind)
_NO_CLASS = Lists.empty(1).at(0)


class Member(NamedTuple):
    entry: Entry
    strength: float
    kind: Kind
    pair: int = UNKNOWN  # its number among the learned substitutes

    @property
    def is_sure(self) -> bool:
        """Whether a document that holds it is as good as a match: an edit, another spelling, or a plain acronym."""
        return self.kind is Kind.EDIT or (self.kind in (Kind.VARIANT, Kind.ACRONYM) and self.strength >= SURE)


class Learned:
    """An entry's number is its word's id, or comes after those of all the base's words. Shared by all threads."""

    def __init__(self, relation: Relation, collection: Collection) -> None:
        self.relation, self.collection, self.word_count = relation, collection, collection.base.vocabulary.size

    def number(self, entry: Entry) -> int:
        """UNKNOWN for an entry that was not learned from."""
        if len(entry) == 1:
            return word if (word := self.collection.find(entry[0])) < self.word_count else UNKNOWN
        phrase = self.relation.phrases.find(phrase_term(entry))
        return UNKNOWN if phrase == UNKNOWN else self.word_count + phrase

    def entry(self, number: int) -> Entry:
        if number < self.word_count:
            return (self.collection.base.vocabulary.term(number),)
        return tuple(self.relation.phrases.term(number - self.word_count).split(SEPARATOR))

    def topic(self, number: int) -> tuple[Array, Array]:
        return _NO_CLASS if number == UNKNOWN else self.relation.classes.at(number)

    def substitutes(self, number: int) -> list[Member]:
        """Strongest first."""
        starts, pairs, others = self._by_entry
        if number == UNKNOWN or (first := starts.item(number)) == (stop := starts.item(number + 1)):
            return []
        strengths, kinds = self.relation.substitutes.strengths, self.relation.substitutes.kinds
        found = zip(pairs[first:stop].tolist(), others[first:stop].tolist(), strict=True)
        return [
            Member(self.entry(other), strengths.item(pair), _KINDS[kinds.item(pair)], pair) for pair, other in found
        ]

    def phrases_with(self, word: int) -> list[int]:
        """The numbers of the phrases that a word is part of."""
        return self._phrases_by_word.get(self.collection.term(word), []) if word < self.word_count else []

    def passage_counts(self, numbers: Array, marked: Array) -> Array:
        """For some entries: in how many passages of the marked rows each was counted."""
        if not (passages := self.relation.passages):
            return np.zeros(len(numbers), np.int64)
        starts, ids, rows = passages
        marked_before = starts_of(marked[rows[ids[Lists(starts, ids, ids).entries(numbers)]]])
        return np.diff(marked_before[starts_of(starts[numbers + 1] - starts[numbers])])

    @lazy
    def replaceable_phrases(self) -> dict[bytes, list[Entry]]:
        """The phrases that have substitutes, by their first terms."""
        found, numbers = defaultdict[bytes, list[Entry]](list), np.unique(self.relation.substitutes.pairs)
        for entry in map(self.entry, numbers[numbers >= self.word_count].tolist()):
            found[entry[0]].append(entry)
        return dict(found)

    @lazy
    def _by_entry(self) -> tuple[Array, Array, Array]:
        """Where each entry's substitutes start; and of each, the number of the pair and of the other entry."""
        ends, strengths = self.relation.substitutes[:2]
        order = np.lexsort((-strengths.repeat(2), ends.ravel()))
        starts = starts_of(np.bincount(ends.ravel(), minlength=self.relation.classes.size))
        return starts, order // 2, ends.ravel()[order ^ 1]

    @lazy
    def _phrases_by_word(self) -> dict[bytes, list[int]]:
        found = defaultdict[bytes, list[int]](list)
        for number, phrase in enumerate(self.relation.phrases.terms(), self.word_count):
            for term in phrase.split(SEPARATOR):
                found[term].append(number)
        return found
