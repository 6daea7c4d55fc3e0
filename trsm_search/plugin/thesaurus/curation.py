"""The thesaurus as searches use it: the learned relation with the user's edits laid over it."""

import re
import weakref
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from whoosh import query

from trsm_search.arrays import Array, Lists
from trsm_search.model.collection import Collection
from trsm_search.model.vocabulary import UNKNOWN
from trsm_search.ranking.clauses import Bare
from trsm_search.ranking.evidence import CLASS_MEMBERS
from trsm_search.reading.snapshot import Snapshot
from trsm_search.reading.view import View
from trsm_search.reading.words import Entry, stem_shown_as
from trsm_search.storage.config import Config
from trsm_search.thesaurus.support import supported

CLOSE_MEMBERS = 10
REMEMBERED_CLASSES = 50_000


class Edits:
    """A config's edits, in index terms."""

    def __init__(self, config: Config, view: View) -> None:
        self.config, self.tag = config, view.stored and view.stored.model.tag
        readings = cache(partial(readings_of, view))
        self.added: dict[Entry, dict[Entry, float]] = defaultdict(dict)
        self.blocked: dict[Entry, set[Entry]] = defaultdict(set)
        self.blocked_words = {entry for word in config.blocked_words for entry in readings(word) if entry}
        self.texts: dict[Entry, str] = {}  # as the user wrote them
        self.phrases: dict[bytes, list[Entry]] = defaultdict(list)  # by their first term
        for word, other, strength in config.relations:
            for first, second in pairs_of(readings(word), readings(other)):
                self.added[first][second] = self.added[second][first] = strength
                for entry, text in ((first, word), (second, other)):
                    # Where "vitamin a" loses a stop word, its term is still just "vitamin".
                    parts = re.findall(r"\w+", text) if len(entry) == 1 and " " in text else ()
                    self.texts[entry] = next((part for part in parts if entry in readings(part)), text)
        for word, other in config.blocked:
            for first, second in product(readings(word), readings(other)):
                if first and second:
                    self.blocked[first].add(second)
                    self.blocked[second].add(first)
        for entry in self.added:
            if len(entry) > 1:
                self.phrases[entry[0]].append(entry)

    def allowed(self, entry: Entry) -> dict[Entry, float]:
        """The relations that were added to an entry and are not blocked."""
        added, blocked = {} if entry in self.blocked_words else self.added.get(entry, {}), self.blocked.get(entry, ())
        return {other: s for other, s in added.items() if other not in blocked and other not in self.blocked_words}


def readings_of(view: View, text: str) -> tuple[Entry, ...]:
    """An edited word's terms under each analyzer, and then under each again but with a stem that we showed kept."""
    analysed = tuple(tuple(chain.terms(text)) for chain in view.analyses.values())
    stem = () if (text.encode(errors="replace"),) in analysed else stem_shown_as(view, text)
    return analysed + ((stem,) * len(analysed) if stem else analysed)


def pairs_of(firsts: tuple[Entry, ...], seconds: tuple[Entry, ...]) -> set[tuple[Entry, Entry]]:
    """The relations between two words' readings. Stop words and two forms of one word have none."""
    return {
        (first, second) for first, second in zip(firsts, seconds, strict=True) if first and second != first and second
    }


class Members(NamedTuple):
    """The tolerance class of a word or phrase, without itself."""

    words: Array  # int32: the learned members, strongest first
    strengths: Array  # float32
    usable: tuple[Array, Array]  # those of them that searches use: the strongest, and no bare numbers
    close: list[tuple[int, float]]  # the close members that were learned...
    close_edits: list[tuple[Entry, float]]  # ...and those that were added
    edited: dict[Entry, float]
    banned: list[int]
    stand_ins: tuple[bytes, bytes]  # words and strengths, learned or added: bytes join faster than small arrays


class Curated:
    def __init__(self, lexicon: Collection, snapshot: Snapshot, edits: Edits, without: Iterable[Entry] = ()) -> None:
        self.lexicon, self.edits = lexicon, edits
        self.snapshot = weakref.proxy(snapshot)  # the snapshot keeps this object
        self.blocked_words = edits.blocked_words.union(without)
        self.banned = np.unique(np.array(self._ids(self.blocked_words), np.int32))
        self._members: dict[tuple[Entry, bool], Members] = {}
        # A graph that the owner gave needs no documents to support it.
        self.is_learned = not lexicon.settings.given_thesaurus
        self.lacks_documents = self.is_learned and snapshot.live_base_count < snapshot.base_rows
        self.is_tested = self.is_learned and lexicon.settings.preset != "paper"

    def members(self, entry: Entry, learned: bool = True) -> Members:
        """With `learned` false, only what the user added: that tells nothing about any document."""
        members = self._members.get((entry, learned))
        if members is None:
            if len(self._members) > REMEMBERED_CLASSES:
                self._members.clear()
            members = self._members[entry, learned] = self._merged(entry, learned)
        return members

    def phrases_in(self, bare: list[Bare]) -> list[Entry]:
        """The phrases with added relations that a query's words spell out, in order and in one field."""
        by_field: dict[str, list[bytes]] = defaultdict(list)
        for word in bare:
            by_field[word.field].append(word.term)
        found = (
            phrase
            for terms in by_field.values()
            for at, term in enumerate(terms)
            for phrase in self.edits.phrases.get(term, ())
            if tuple(terms[at : at + len(phrase)]) == phrase
        )
        return list(dict.fromkeys(found))

    def visible_members(self, word: int, members: Members, seen: Array) -> Members:
        """A word's members, less those that only documents which are not `seen` support."""
        words, strengths = self._supported(word, *members.usable, seen)
        if len(words) == len(members.usable[0]) and np.array_equal(strengths, members.usable[1]):
            return members
        close = dict(members.close)
        return members._replace(
            close=[member for member in zip(words.tolist(), strengths.tolist(), strict=True) if member[0] in close],
            stand_ins=self._stand_ins(words, strengths, members.edited),
        )

    def _supported(self, word: int, words: Array, strengths: Array, seen: Array) -> tuple[Array, Array]:
        classes = Lists.of([0, len(words)], words, strengths)
        strengths = supported(self.snapshot.population, seen, np.array([word]), classes)
        order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)]
        return words[order], strengths[order]

    def _merged(self, entry: Entry, learned: bool) -> Members:
        classes, is_blocked = self.lexicon.model.relation.classes, entry in self.edits.blocked_words
        words, strengths, is_number = classes.ids[:0], classes.weights[:0], False
        for word in self._ids([entry]):
            if learned and not is_blocked and word < classes.size:
                words, strengths = classes.at(word)
                is_number = self.is_tested and self.lexicon.numbers[word]
                if self.lacks_documents:
                    words, strengths = self._supported(word, words, strengths, self.snapshot.readable)
        edited = {other: s for other, s in self.edits.allowed(entry).items() if other not in self.blocked_words}
        banned = self._ids(self.edits.blocked.get(entry, ()))
        if edited or banned or len(self.banned):
            kept = ~np.isin(words, [*banned, *self.banned, *self._ids(edited)])
            words, strengths = words[kept], strengths[kept]

        # Numbers meet by accident, and one is no good in place of another: "Windows 10" for "Windows 11".
        places = np.flatnonzero(~self.lexicon.numbers[words]) if self.is_tested else np.arange(len(words))
        places = places[: 0 if is_number else CLASS_MEMBERS]
        usable = words[places], strengths[places]
        close = list(zip(*(column[:CLOSE_MEMBERS].tolist() for column in usable), strict=True))
        close_edits = []
        if edited:
            ranked = sorted([*edited.items(), *close], key=lambda member: -member[1])
            # A synonym at full strength is always close, however many there are.
            ranked = ranked[: max(CLOSE_MEMBERS, sum(strength >= 1 for strength in edited.values()))]
            close = [(other, strength) for other, strength in ranked if isinstance(other, int)]
            close_edits = [(other, strength) for other, strength in ranked if isinstance(other, tuple)]
        return Members(words, strengths, usable, close, close_edits, edited, banned, self._stand_ins(*usable, edited))

    def _stand_ins(self, words: Array, strengths: Array, edited: dict[Entry, float]) -> tuple[bytes, bytes]:
        if edited:
            single = [(word, strength) for other, strength in edited.items() for word in self._ids([other])]
            words = np.append(np.array([word for word, _ in single], np.int32), words)
            strengths = np.append(np.array([strength for _, strength in single], np.float32), strengths)
            order = np.argsort(-strengths, kind="stable")[:CLASS_MEMBERS]
            words, strengths = words[order], strengths[order]
        return words.tobytes(), strengths.tobytes()

    def _ids(self, entries: Iterable[Entry]) -> list[int]:
        words = (self.lexicon.find(entry[0]) for entry in entries if len(entry) == 1)
        return [word for word in words if word != UNKNOWN]


def curated(view: View) -> Curated:
    """The view's thesaurus under the latest edits that this process has seen. The view must have a model."""
    assert view.lexicon and view.config_file
    config, key = view.config_file.latest, (view.config_file, *view.analyses)
    found: Curated | None = view.snapshot.memos.get(key)
    if found is None or found.edits.config is not config or found.lexicon is not view.lexicon:
        edits = view.mirror.memos.get(key)
        if edits is None or edits.config is not config or edits.tag != view.lexicon.model.tag:
            edits = view.mirror.memos[key] = Edits(config, view)
        found = view.snapshot.memos[key] = Curated(view.lexicon, view.snapshot, edits)
    return found


def entry_query(schema: Any, field: str, entry: Entry, boost: float = 1.0) -> query.Query:
    """A word, or a phrase; in a field without positions, all of its words."""
    kind = schema[field]
    words = [kind.from_bytes(term) for term in entry]
    if len(words) == 1:
        return query.Term(field, words[0], boost=boost)
    if kind.supports("positions"):
        return query.Phrase(field, words, boost=boost)
    return query.And([query.Term(field, word) for word in words], boost=boost)
