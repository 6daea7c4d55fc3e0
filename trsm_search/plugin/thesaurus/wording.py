"""One view's tolerance relation, edits included, and the way between its ids and people's words."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from trsm_search.arrays import Array, Lists
from trsm_search.errors import OptionError
from trsm_search.lazy import lazy
from trsm_search.model.vocabulary import UNKNOWN
from trsm_search.plugin.thesaurus.curation import CLOSE_MEMBERS, curated
from trsm_search.reading.view import View
from trsm_search.reading.words import Entry, Spelling, meanings_of, spellings_for
from trsm_search.thesaurus.support import supported_relation

ROWS_AT_ONCE = 65_536


class Pairs(NamedTuple):
    """A symmetric relation. Phrases, and edited words that the index lacks, are numbered on from the index's words."""

    classes: Lists  # strongest first
    edited: Array  # bool, beside classes.ids
    documents: Array  # by id: the live documents that hold it; 0 for a phrase
    known: Array  # bool, by id: a live document holds it, or an edit names it
    extras: dict[Entry, int]

    @property
    def owners(self) -> Array:
        """Beside classes.ids: the word whose class it is."""
        return np.repeat(np.arange(self.classes.size, dtype=np.int32), np.diff(self.classes.starts))

    @property
    def ranks(self) -> Array:
        """Beside classes.ids: how many members of the class are before it."""
        return np.arange(len(self.classes.ids)) - self.classes.starts[self.owners]


class Edges(NamedTuple):
    """From words to members of their classes, by word and then strongest first. Ends are places in `words`."""

    words: list[Spelling]  # in alphabetical order
    firsts: Array
    seconds: Array
    strengths: Array
    edited: Array

    def take(self, places: Array) -> "Edges":
        return Edges(self.words, *(column[places] for column in self[1:]))

    def once(self) -> "Edges":
        """Each pair of a symmetric relation in one direction only."""
        return self.take(self.firsts < self.seconds)

    def rows(self, names: list[str]) -> Iterator[tuple[str, str, float, bool]]:
        """With each word's name from a list beside `words`."""
        for start in range(0, len(self.firsts), ROWS_AT_ONCE):
            firsts, seconds, *rest = (column[start : start + ROWS_AT_ONCE].tolist() for column in self[1:])
            yield from zip(map(names.__getitem__, firsts), map(names.__getitem__, seconds), *rest, strict=True)


class Wording:
    def __init__(self, view: View) -> None:
        self.view, self.thesaurus = view, curated(view)
        self.lexicon, self.edits = self.thesaurus.lexicon, self.thesaurus.edits
        self.readable = view.snapshot.readable

    def meanings(self, word: str) -> list[Entry]:
        if not isinstance(word, str):
            raise OptionError("A word", "a string", word)
        analysed = meanings_of(self.view, word)
        edited = (tuple(chain.terms(word)) for chain in self.view.analyses.values())
        return list(dict.fromkeys([*analysed, *(entry for entry in edited if entry in self.edits.added)]))

    def is_live(self, entry: Entry) -> bool:
        return all(self.readable[self.view.holders(term)].any() for term in entry)

    def ids(self, words: Iterable[str]) -> dict[int, str]:
        """The ids of the known ones, each with the word as it was given."""
        ids = {self._id_of(entry, self.pairs.extras): word for word in listed(words) for entry in self.meanings(word)}
        return {number: word for number, word in ids.items() if number != UNKNOWN and self.pairs.known[number]}

    def entries(self, ids: Iterable[int]) -> list[Entry]:
        extras, count = list(self.pairs.extras), self.lexicon.word_count
        return [(self.lexicon.term(number),) if number < count else extras[number - count] for number in ids]

    def names(self, entries: list[Entry]) -> list[str]:
        return [spelling.usual for spelling in self.spellings(entries)]

    def spellings(self, entries: list[Entry]) -> list[Spelling]:
        """An entry that the user has edited is spelled as they wrote it."""
        known: dict[Entry, Spelling] = self.remembered("spellings", dict)
        missing = [entry for entry in entries if entry not in known]
        terms = [entry[0] for entry in missing if len(entry) == 1]
        found = spellings_for(self.view, terms, self.readable.__getitem__)
        for entry in missing:
            text, spelling = self.edits.texts.get(entry), found[entry[0]] if len(entry) == 1 else Spelling("", [])
            known[entry] = Spelling(text, sorted({text, *spelling.forms})) if text else spelling
        return [known[entry] for entry in entries]

    def close(self, word: str) -> list[tuple[str, float]]:
        """A word's close members. Under several analyzers, a word is several terms, which are taken together."""
        meanings = self.meanings(word)
        close: list[tuple[Entry, float]] = []
        for entry in meanings:
            members = self.thesaurus.members(entry, self.is_live(entry))
            learned = [((self.lexicon.term(member),), strength) for member, strength in members.close]
            close += members.close_edits + [member for member in learned if self.is_live(member[0])]
        close.sort(key=lambda member: -member[1])
        own = {word, *self.names([entry for entry in meanings if len(entry) == 1])} if close else set()
        named: dict[str, float] = {}
        for name, (_, strength) in zip(self.names([entry for entry, _ in close]), close, strict=True):
            if name not in own:
                named.setdefault(name, strength)
        most = max(CLOSE_MEMBERS, sum(strength >= 1 for _, strength in close))
        return list(named.items())[:most]

    def edges(self, chosen: Array | slice = slice(None)) -> Edges:
        """Some of `pairs`, in words. Terms that are spelled alike become one word, with their strongest pairs."""
        pairs = self.pairs
        owners, members, strengths, edited = (part[chosen] for part in (pairs.owners, *pairs.classes[1:], pairs.edited))
        place_of = np.zeros(pairs.classes.size, np.int64)
        place_of[owners] = place_of[members] = 1
        ids = np.flatnonzero(place_of)
        spellings = self.spellings(self.entries(ids.tolist()))
        words = sorted({spelling.usual: spelling for spelling in spellings}.values())
        places = {word.usual: place for place, word in enumerate(words)}
        place_of[ids] = [places[spelling.usual] for spelling in spellings]
        edges = Edges(words, place_of[owners], place_of[members], strengths, edited)
        if len(words) == len(ids):
            return edges.take(np.argsort(edges.firsts, kind="stable"))
        edges = edges.take(np.lexsort((-strengths, edges.firsts)))
        kept = np.sort(np.unique(edges.firsts * len(words) + edges.seconds, return_index=True)[1])
        return edges.take(kept[edges.firsts[kept] != edges.seconds[kept]])

    def remembered(self, name: str, compute: Callable[[], Any]) -> Any:
        """A value that holds until the documents or the edits change."""
        memos, key = self.view.snapshot.memos, (Wording, name)
        kept = memos.get(key)
        if kept is None or kept[0] is not self.thesaurus:
            kept = memos[key] = self.thesaurus, compute()
        return kept[1]

    @lazy
    def pairs(self) -> Pairs:
        """The learned pairs of live words that no edit touches, and the added pairs that are not blocked."""
        return Pairs(*self.remembered("pairs", self._pairs))

    def _pairs(self) -> Pairs:
        edits, learned = self.edits, self.lexicon.model.relation.classes
        if self.thesaurus.lacks_documents:
            learned = supported_relation(self.view.snapshot.population, learned)
        outside = [entry for entry in edits.added if self._id_of(entry, {}) == UNKNOWN]
        extras = {entry: number for number, entry in enumerate(outside, self.lexicon.word_count)}
        size = self.lexicon.word_count + len(extras)
        ids = {entry: self._id_of(entry, extras) for entry in (*edits.added, *edits.blocked)}

        documents = np.pad(self.view.snapshot.population.holders, (0, len(extras)))
        known, usable = documents > 0, documents > 0
        usable[self.thesaurus.banned] = False
        owners = np.repeat(np.arange(learned.size), np.diff(learned.starts))
        kept = usable[owners] & usable[learned.ids]
        touched = [(ids[a], ids[b]) for table in (edits.added, edits.blocked) for a in table for b in table[a]]
        if touched:
            kept &= ~np.isin(owners * size + learned.ids, [a * size + b for a, b in touched if UNKNOWN not in (a, b)])

        added = [(ids[a], ids[b], strength) for a in edits.added for b, strength in edits.allowed(a).items()]
        columns = np.array(added, np.float64).reshape(-1, 3).T
        known[[ids[entry] for entry in edits.added]] = True
        owners, members, strengths = (
            np.concatenate([column.astype(part.dtype), part[kept]])
            for column, part in zip(columns, (owners, learned.ids, learned.weights), strict=True)
        )
        order = np.lexsort((-strengths, owners)) if added else np.arange(len(owners))
        classes = Lists.of(owners[order].searchsorted(np.arange(size + 1)), members[order], strengths[order])
        return Pairs(classes, order < len(added), documents, known, extras)

    def _id_of(self, entry: Entry, extras: dict[Entry, int]) -> int:
        return extras.get(entry, self.lexicon.find(entry[0]) if len(entry) == 1 else UNKNOWN)


def listed(words: Iterable[str]) -> list[str]:
    """One string is a word, not a list of letters."""
    if not isinstance(words, Iterable):
        raise OptionError("A set of words", "a list of strings", words)
    return [words] if isinstance(words, str) else list(words)
