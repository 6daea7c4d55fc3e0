"""The tolerance relation as it holds now: what was learned, less what deletions undermine, with the edits over it."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.snapshot import Snapshot
from trsm_search.corpus.source import Entry
from trsm_search.corpus.spelling import Spelling
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.numerics.cache import Cache, lazy
from trsm_search.thesaurus.edits import Edits
from trsm_search.thesaurus.relation import Origin, Relation
from trsm_search.thesaurus.support import Population, supported, supported_relation

STAND_INS = 20  # of each class, strongest first, may stand in for the word in ranking
CLOSE_MEMBERS = 10  # of those may bring related documents
REMEMBERED_CLASSES = 50_000


class Members(NamedTuple):
    """The tolerance class of a word or phrase, without itself. Every list has the strongest first."""

    learned: tuple[Array, Array]  # words and strengths
    usable: tuple[Array, Array]  # the part of that which searches use
    edited: dict[Entry, float]
    close: list[tuple[int, float]]  # the close members that were learned...
    close_edits: list[tuple[Entry, float]]  # ...and those that were added
    stand_ins: tuple[Array, Array]  # words and strengths, learned or added
    blocked: list[int]  # the words that must not be added to a search for this one


class Pairs(NamedTuple):
    """The whole relation. Phrases, and edited words that the index lacks, are numbered on from the index's words."""

    classes: Lists  # strongest first
    edited: Array  # bool, beside classes.ids
    documents: Array  # by id: the readable documents that hold it; 0 for a phrase
    known: Array  # bool, by id: such a document holds it, or an edit names it
    extras: dict[Entry, int]

    @property
    def ranks(self) -> Array:
        """Beside classes.ids: how many members of the class are before it."""
        return np.arange(len(self.classes.ids)) - self.classes.starts[self.classes.owners]


class Tolerance:
    """Shared by all threads, for one snapshot under one set of edits.

    `readable` marks the rows that may be counted and quoted: the live ones, less those that `learn_from` left out.
    """

    def __init__(self, snapshot: Snapshot, readable: Array, relation: Relation, origin: Origin, edits: Edits) -> None:
        self.collection, self.readable, self.relation = snapshot.collection, readable, relation
        self.origin, self.edits = origin, edits
        self.blocked_words = edits.blocked_words
        self.blocked_ids = self._unrelated_ids = np.unique(self._ids(self.blocked_words)).astype(np.int32)
        self._lacks_documents = origin is not Origin.GIVEN and snapshot.live_base_count < snapshot.base_rows
        self.known = Cache[Members](REMEMBERED_CLASSES)
        self.spellings: dict[Entry, Spelling] = {}  # of the words shown so far, which are at most all that it has
        self.graph: Any = None  # made on first use

    def without(self, entries: list[Entry]) -> "Tolerance":
        """The same relation, in which some more words are nobody's members."""
        other = copy.copy(self)
        other.blocked_words, other.known = self.blocked_words.union(entries), Cache(REMEMBERED_CLASSES)
        other.blocked_ids = np.unique(self._ids(other.blocked_words)).astype(np.int32)
        return other

    def members(self, entry: Entry, learned: bool = True) -> Members:
        """With `learned` false, only what the owner added: that tells nothing about any document."""
        return self.known.get((entry, learned)) or self.known.keep((entry, learned), self._class_of(entry, learned))

    def seen_members(self, word: int, members: Members, seen: Array) -> Members:
        """A word's members, less those that only documents which are not `seen` support."""
        words, strengths = self._supported(word, *members.usable, seen)
        usable, close = zip(words.tolist(), strengths.tolist(), strict=True), dict(members.close)
        return members._replace(
            close=[member for member in usable if member[0] in close],
            stand_ins=self._stand_ins(words, strengths, members.edited),
        )

    @lazy
    def pairs(self) -> Pairs:
        """Every word's class at once, for approximations, graphs and exports."""
        edits, learned, word_count = self.edits, self.relation.classes, self.collection.word_count
        if self._lacks_documents:
            learned = supported_relation(self._population, learned)
        outside = [entry for entry in edits.added if not self._ids([entry])]
        extras = {entry: number for number, entry in enumerate(outside, word_count)}
        ids = {entry: extras[entry] if entry in extras else self._ids([entry])[0] for entry in edits.added}
        documents = np.pad(self._population.holders, (0, len(extras)))
        known, owners = documents > 0, learned.owners
        kept = known[owners] & known[learned.ids] & self._unedited({*edits.added, *edits.blocked}, owners, learned.ids)
        known[list(ids.values())] = True

        added = [(ids[a], ids[b], strength) for a in edits.added for b, strength in edits.allowed(a).items()]
        owners, members, strengths = (
            np.concatenate([column.astype(part.dtype), part[kept]])
            for column, part in zip(np.reshape(added, (-1, 3)).T, (owners, learned.ids, learned.weights), strict=True)
        )
        order = np.lexsort((-strengths, owners)) if added else np.arange(len(owners))
        classes = Lists.of(owners[order].searchsorted(np.arange(len(known) + 1)), members[order], strengths[order])
        return Pairs(classes, order < len(added), documents, known, extras)

    def _class_of(self, entry: Entry, learned: bool) -> Members:
        edits, classes = self.edits, self.relation.classes
        word = self.collection.find(entry[0]) if learned and len(entry) == 1 else UNKNOWN
        words, strengths = classes.at(word) if 0 <= word < classes.size else (classes.ids[:0], classes.weights[:0])
        if len(words) and self._lacks_documents:
            words, strengths = self._supported(word, words, strengths, self.readable)
        if len(words) and (len(self.blocked_ids) or entry in edits.added or entry in edits.blocked):
            kept = self._unedited([entry], np.full(len(words), word), words)
            words, strengths = words[kept], strengths[kept]
        usable = words[:STAND_INS], strengths[:STAND_INS]
        if len(words) and self.origin is Origin.LEARNED:
            # Numbers meet by accident, and one is no good in place of another: "Windows 10" for "Windows 11".
            numbers = self.collection.numbers
            if numbers[word] or numbers[usable[0]].any():
                places = np.flatnonzero(~numbers[words] & ~numbers[word])[:STAND_INS]
                usable = words[places], strengths[places]

        edited = {other: s for other, s in edits.allowed(entry).items() if other not in self.blocked_words}
        close, close_edits = list(zip(usable[0].tolist(), usable[1].tolist(), strict=True))[:CLOSE_MEMBERS], []
        if edited:
            ranked = sorted([*edited.items(), *close], key=lambda member: -member[1])
            # A synonym at full strength is always close, however many there are.
            ranked = ranked[: max(CLOSE_MEMBERS, sum(strength >= 1 for strength in edited.values()))]
            close = [(other, strength) for other, strength in ranked if isinstance(other, int)]
            close_edits = [(other, strength) for other, strength in ranked if isinstance(other, tuple)]
        stand_ins, blocked = self._stand_ins(*usable, edited), self._ids(edits.blocked.get(entry, ()))
        return Members((words, strengths), usable, edited, close, close_edits, stand_ins, blocked)

    def _unedited(self, entries: Iterable[Entry], words: Array, members: Array) -> Array:
        """Which learned pairs still hold: neither word is blocked, and no edit of `entries` blocks or replaces them."""
        edits, size = self.edits, self.collection.word_count
        edited = [
            word * size + other
            for entry in entries
            for word in self._ids([entry])
            for other in self._ids([*edits.added.get(entry, ()), *edits.blocked.get(entry, ())])
        ]
        is_blocked = np.isin(words, self._unrelated_ids) | np.isin(members, self.blocked_ids)
        return ~is_blocked & ~np.isin(words.astype(np.int64) * size + members, edited)

    def _stand_ins(self, words: Array, strengths: Array, edited: dict[Entry, float]) -> tuple[Array, Array]:
        if added := {word: strength for other, strength in edited.items() for word in self._ids([other])}:
            words, strengths = np.append(list(added), words), np.append(list(added.values()), strengths)
            order = np.argsort(-strengths, kind="stable")[:STAND_INS]
            return words[order].astype(np.int32), strengths[order].astype(np.float32)
        return words, strengths

    def _supported(self, word: int, words: Array, strengths: Array, seen: Array) -> tuple[Array, Array]:
        strengths = supported(self._population, seen, np.array([word]), Lists.of([0, len(words)], words, strengths))
        order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)]
        return words[order], strengths[order]

    @lazy
    def _population(self) -> Population:
        return Population.of(self.collection, self.readable, self.relation.theta, self.origin is Origin.LEARNED)

    def _ids(self, entries: Iterable[Entry]) -> list[int]:
        """The word ids of those entries that are single words of the index."""
        words = (self.collection.find(entry[0]) for entry in entries if len(entry) == 1)
        return [word for word in words if word != UNKNOWN]
