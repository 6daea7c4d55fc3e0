"""The tolerance relation as it holds now: what was learned, less what deletions undermine, with the edits over it."""

import copy
from collections.abc import Callable, Iterable
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from trsm_search.corpus.snapshot import Snapshot
from trsm_search.corpus.source import Entry
from trsm_search.corpus.spelling import Spelling
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.numerics.cache import Cache, lazy
from trsm_search.thesaurus.edits import Edits
from trsm_search.thesaurus.learned import Learned, Member
from trsm_search.thesaurus.members import Members, closest
from trsm_search.thesaurus.relation import MOST_GROUNDS, Kind, Origin, Relation
from trsm_search.thesaurus.support import Population, are_grounded, supported, witness_rows

STAND_INS = 20  # of the words of each topic, strongest first, may stand in for the entry in ranking
FIRST_GROUNDS = 8
REMEMBERED_CLASSES = 50_000


class Tolerance:
    """Shared by all threads, for one snapshot under one set of edits.

    `readable` marks the rows that may be counted and quoted: the live ones, less those that `learn_from` left out.
    """

    def __init__(self, snapshot: Snapshot, readable: Array, relation: Relation, origin: Origin, edits: Edits) -> None:
        self.collection, self.readable, self.relation = snapshot.collection, readable, relation
        self.origin, self.edits, self.learned = origin, edits, Learned(relation, snapshot.collection)
        self.blocked_words = edits.blocked_words
        self.blocked_ids = np.unique(self._ids(self.blocked_words)).astype(np.int32)
        self.lacks_documents = origin is not Origin.GIVEN and snapshot.live_base_count < snapshot.base_rows
        self.known = Cache[Members](REMEMBERED_CLASSES)
        self.spellings: dict[Entry, Spelling] = {}  # of the entries shown so far, which are at most all that it has
        self.pairs: Any = None  # these two are made on first use
        self.graph: Any = None

    def without(self, entries: list[Entry]) -> "Tolerance":
        """The same relation, in which some more words are nobody's members."""
        other = copy.copy(self)
        other.blocked_words, other.known = self.blocked_words.union(entries), Cache(REMEMBERED_CLASSES)
        other.blocked_ids = np.unique(self._ids(other.blocked_words)).astype(np.int32)
        return other

    def members(self, entry: Entry, learned: bool = True) -> Members:
        """With `learned` false, only what the owner added: that tells nothing about any document."""
        return self.known.get((entry, learned)) or self.known.keep((entry, learned), self._class_of(entry, learned))

    def seen_members(self, entry: Entry, members: Members, seen: Callable[[Iterable[Array]], Array]) -> Members:
        """An entry's members, less those that only hidden documents support. `seen` is a Visibility's."""
        topic, substitutes = members.stand_ins, members.substitutes
        if not (len(topic[0]) or substitutes):
            return members
        if len(topic[0]):
            holders = self.collection.holders(self.collection.find(entry[0]))
            topic = self._supported(self.learned.number(entry), *topic, seen([holders]))
        # An application's permission check may be slow, and a pair's first few grounds are usually enough.
        unsure, copies = [member for member in substitutes if member.kind is not Kind.EDIT], self.population.copies
        for count in (FIRST_GROUNDS, MOST_GROUNDS):
            witnesses = (witness_rows(self.relation.substitutes, member.pair, count, copies) for member in unsure)
            unsure = unsure and self._ungrounded(unsure, seen(witnesses))
        return members.narrowed(topic, [member for member in substitutes if member not in unsure])

    def phrases_in(self, terms: Entry) -> list[Entry]:
        """The runs of some terms that are phrases with substitutes."""
        known = self.edits.phrases, self.learned.replaceable_phrases
        return [
            phrase
            for at, term in enumerate(terms[:-1])
            for phrases in known
            for phrase in phrases.get(term, ())
            if phrase[1] == terms[at + 1] and terms[at : at + len(phrase)] == phrase
        ]

    def is_blocked(self, entry: Entry) -> bool:
        """A phrase is blocked with any of its words."""
        return entry in self.blocked_words or any((term,) in self.blocked_words for term in entry)

    def are_overruled(self, entry: Entry, other: Entry) -> bool:
        """Whether an edit blocks or replaces what was learned of a pair."""
        edits = self.edits
        is_edited = other in edits.added.get(entry, ()) or other in edits.blocked.get(entry, ())
        return is_edited or entry in edits.blocked_words or self.is_blocked(other)

    @lazy
    def population(self) -> Population:
        return Population.of(self.collection, self.relation, self.readable, self.origin is Origin.LEARNED)

    def _class_of(self, entry: Entry, learned: bool) -> Members:
        edits, number = self.edits, self.learned.number(entry) if learned else UNKNOWN
        (numbers, strengths), substitutes = self.learned.topic(number), self.learned.substitutes(number)
        if self.lacks_documents and number != UNKNOWN:
            numbers, strengths = self._supported(number, numbers, strengths, self.readable)
            failed = self._ungrounded(substitutes, self.readable)
            substitutes = [member for member in substitutes if member not in failed]
        if self.blocked_words or entry in edits.added or entry in edits.blocked:
            kept = [not self.are_overruled(entry, self.learned.entry(other)) for other in numbers.tolist()]
            numbers, strengths = numbers[kept], strengths[kept]
            substitutes = [member for member in substitutes if not self.are_overruled(entry, member.entry)]
            added = ((other, s) for other, s in edits.allowed(entry).items() if other not in self.blocked_words)
            substitutes = sorted([*(Member(*each, Kind.EDIT) for each in added), *substitutes], key=lambda m: -m[1])
        places = self._can_stand_in[numbers].nonzero()[0][: STAND_INS if self._is_word(number) else 0]
        stand_ins = numbers[places], strengths[places]
        blocked = self._ids(edits.blocked.get(entry, ()))
        return Members((numbers, strengths), stand_ins, substitutes, blocked, partial(closest, self.learned))

    def _is_word(self, number: int) -> bool:
        return number != UNKNOWN and (number >= self.learned.word_count or self._can_stand_in[number])

    @lazy
    def _can_stand_in(self) -> Array:
        """By entry. Numbers meet by accident, and one is no good in place of another: "Windows 10" for "Windows 11"."""
        words = ~self.collection.numbers | (self.origin is not Origin.LEARNED)
        return np.pad(words, (0, self.relation.phrases.size))

    def _supported(self, number: int, numbers: Array, strengths: Array, seen: Array) -> tuple[Array, Array]:
        topic = Lists.of([0, len(numbers)], numbers, strengths)
        strengths = supported(self.population, seen, np.array([number]), topic)
        order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)]
        return numbers[order], strengths[order]

    def _ungrounded(self, learned: list[Member], seen: Array) -> list[Member]:
        pairs = np.array([member.pair for member in learned], np.int64)
        return list(compress(learned, ~are_grounded(self.relation.substitutes, pairs, seen, self.population.copies)))

    def _ids(self, entries: Iterable[Entry]) -> list[int]:
        """The word ids of those entries that are single words of the index."""
        words = (self.collection.find(entry[0]) for entry in entries if len(entry) == 1)
        return [word for word in words if word != UNKNOWN]
