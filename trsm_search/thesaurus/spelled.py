"""The way between the tolerance relation's ids and people's words."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trsm_search.checks import listed
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.source import Entry
from trsm_search.corpus.spelling import Spelling, meanings_of, spellings_for
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Array
from trsm_search.thesaurus.tolerance import CLOSE_MEMBERS, Pairs, Tolerance

if TYPE_CHECKING:
    import networkx

ROWS_AT_ONCE = 65_536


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


class SpelledRelation:
    """The tolerance relation in people's words. It reads stored text, so it lasts as long as the corpus's reader."""

    def __init__(self, tolerance: Tolerance, corpus: Corpus) -> None:
        self.tolerance, self.corpus, self.collection, self.edits = tolerance, corpus, corpus.collection, tolerance.edits

    @property
    def pairs(self) -> Pairs:
        return self.tolerance.pairs

    def meanings(self, word: str) -> list[Entry]:
        """The entries that a word or phrase may stand for."""
        if not isinstance(word, str):
            raise OptionError("A word", "a string", word)
        edited = (entry for entry in self.corpus.entries(word) if entry in self.edits.added)
        return list(dict.fromkeys([*meanings_of(self.corpus, word), *edited]))

    def is_live(self, entry: Entry) -> bool:
        return all(self.tolerance.readable[self.corpus.holders(term)].any() for term in entry)

    def ids(self, words: Iterable[str]) -> dict[int, str]:
        """The ids of the known ones, each with the word as it was given."""
        ids = {self._id_of(entry): word for word in listed(words) for entry in self.meanings(word)}
        return {number: word for number, word in ids.items() if number != UNKNOWN and self.pairs.known[number]}

    def entries(self, ids: Iterable[int]) -> list[Entry]:
        extras, count = list(self.pairs.extras), self.collection.word_count
        return [(self.collection.term(number),) if number < count else extras[number - count] for number in ids]

    def names(self, entries: list[Entry]) -> list[str]:
        return [spelling.usual for spelling in self.spellings(entries)]

    def spellings(self, entries: list[Entry]) -> list[Spelling]:
        """An entry that the user has edited is spelled as they wrote it."""
        known = self.tolerance.spellings
        missing = [entry for entry in entries if entry not in known]
        terms = [entry[0] for entry in missing if len(entry) == 1]
        found = spellings_for(self.corpus, terms, self.tolerance.readable.__getitem__)
        for entry in missing:
            text, spelling = self.edits.texts.get(entry), found[entry[0]] if len(entry) == 1 else Spelling("", [])
            known[entry] = Spelling(text, sorted({text, *spelling.forms})) if text else spelling
        return [known[entry] for entry in entries]

    def close(self, word: str) -> list[tuple[str, float]]:
        """A word's close members. Under several analyzers, a word is several terms, which are taken together."""
        meanings = self.meanings(word)
        close: list[tuple[Entry, float]] = []
        for entry in meanings:
            members = self.tolerance.members(entry, self.is_live(entry))
            learned = [((self.collection.term(member),), strength) for member, strength in members.close]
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
        owners, members, strengths, edited = (
            part[chosen] for part in (pairs.classes.owners, *pairs.classes[1:], pairs.edited)
        )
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

    def graph(self) -> "networkx.Graph":
        import networkx  # slow to import, and only this needs it

        if self.tolerance.graph is None:
            edges, graph = self.edges().once(), networkx.Graph()
            names = [word.usual for word in edges.words]
            graph.add_edges_from((word, other, {"weight": strength}) for word, other, strength, _ in edges.rows(names))
            graph.add_edges_from((row[:2] for row in edges.take(edges.edited).rows(names)), edited=True)
            self.tolerance.graph = networkx.freeze(graph)
        return self.tolerance.graph

    def _id_of(self, entry: Entry) -> int:
        return self.pairs.extras.get(entry, self.collection.find(entry[0]) if len(entry) == 1 else UNKNOWN)
