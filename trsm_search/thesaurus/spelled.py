"""The way between the tolerance relation's ids and people's words."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from trsm_search.checks import listed
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.source import Entry
from trsm_search.corpus.spelling import Spelling, meanings_of, spellings_for
from trsm_search.corpus.uses import phrase_spelling
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Array
from trsm_search.thesaurus.learned import Member
from trsm_search.thesaurus.members import CLOSE_MEMBERS, Members, beyond_doubt
from trsm_search.thesaurus.pairs import Pairs, all_pairs
from trsm_search.thesaurus.relation import Kind
from trsm_search.thesaurus.tolerance import Tolerance

if TYPE_CHECKING:
    import networkx

ROWS_AT_ONCE = 65_536
PHRASE_FAVOUR = 1.5  # a phrase is shown in place of its words unless one is this much stronger


class Edges(NamedTuple):
    """From words to members of their classes, by word and then strongest first. Ends are places in `words`."""

    words: list[Spelling]  # in alphabetical order
    firsts: Array
    seconds: Array
    strengths: Array
    kinds: Array

    def take(self, places: Array) -> "Edges":
        return Edges(self.words, *(column[places] for column in self[1:]))

    def once(self) -> "Edges":
        """Each pair of a symmetric relation in one direction only."""
        return self.take(self.firsts < self.seconds)

    def rows(self, names: list[str]) -> Iterator[tuple[str, str, float, int]]:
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
        if self.tolerance.pairs is None:
            self.tolerance.pairs = all_pairs(self.tolerance)
        return cast(Pairs, self.tolerance.pairs)

    def meanings(self, word: str) -> list[Entry]:
        """The entries that a word or phrase may stand for."""
        if not isinstance(word, str):
            raise OptionError("A word", "a string", word)
        edited = (entry for entry in self.corpus.entries(word) if entry in self.edits.added)
        return list(dict.fromkeys([*meanings_of(self.corpus, word), *edited]))

    def is_live(self, entry: Entry) -> bool:
        return len(self.readable_rows(entry)) > 0

    def readable_rows(self, entry: Entry) -> Array:
        """Those that hold a word or a phrase."""
        is_learned = len(entry) > 1 and self.tolerance.learned.number(entry) != UNKNOWN
        rows = self.collection.phrase_holders(entry) if is_learned else self.corpus.holders(*entry)
        return rows[self.tolerance.readable[rows]]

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
            if len(entry) > 1 and not text:
                spelling = phrase_spelling(self.corpus, entry, self.readable_rows(entry))
            known[entry] = Spelling(text, sorted({text, *spelling.forms})) if text else spelling
        return [known[entry] for entry in entries]

    def close(self, word: str) -> list[tuple[str, float]]:
        """What is shown of a word's class. Under several analyzers a word is several terms, taken together."""
        meanings = self.meanings(word)
        close = self._named(word, meanings, [member for entry in meanings for member in self._close(entry)])
        return close[: max(CLOSE_MEMBERS, sum(strength >= 1 for _, strength in close))]

    def substitutes(self, word: str) -> list[tuple[str, float]]:
        meanings = self.meanings(word)
        return self._named(word, meanings, [member for entry in meanings for member in self.members(entry)[1]])

    def members(self, entry: Entry) -> tuple[Members, list[Member]]:
        """An entry's class, and those of its substitutes that an edit names or a document still has."""
        members = self.tolerance.members(entry, self.is_live(entry))
        return members, [each for each in members.substitutes if each.kind is Kind.EDIT or self.is_live(each.entry)]

    def _close(self, entry: Entry) -> list[Member]:
        """A phrase says more to a person than its words do, so it takes their places unless one is much stronger."""
        (members, live), learned = self.members(entry), self.tolerance.learned
        sure, sure_phrases = beyond_doubt(learned, learned.number(entry), members)
        substitutes = [member for member in sure.substitutes if member in live]
        taken = {term for member in substitutes for term in member.entry}
        words = {learned.entry(number)[0]: strength for number, strength in sure.words}
        words, phrases = {term: strength for term, strength in words.items() if term not in taken}, list[Member]()
        for number, strength in sure_phrases:
            phrase = learned.entry(number)
            replaced = [words[term] for term in phrase if term in words]
            has_room = len(substitutes) + len(words) + len(phrases) < CLOSE_MEMBERS
            fits = max(replaced) <= PHRASE_FAVOUR * strength if replaced else has_room
            if fits and taken.isdisjoint(phrase) and self.is_live(phrase):
                phrases.append(Member(phrase, strength, Kind.TOPIC))
                taken.update(phrase)
                words = {term: strength for term, strength in words.items() if term not in phrase}
        rest = [Member((term,), strength, Kind.TOPIC) for term, strength in words.items() if self.is_live((term,))]
        return substitutes + phrases + rest

    def edges(self, chosen: Array | slice = slice(None)) -> Edges:
        """Some of `pairs`, in words. Terms that are spelled alike become one word, and a substitute comes first."""
        pairs = self.pairs
        owners, members, strengths, kinds = (
            part[chosen] for part in (pairs.classes.owners, *pairs.classes[1:], pairs.kinds)
        )
        place_of = np.zeros(pairs.classes.size, np.int64)
        place_of[owners] = place_of[members] = 1
        ids = np.flatnonzero(place_of)
        spellings = self.spellings(self.entries(ids.tolist()))
        words = sorted({spelling.usual: spelling for spelling in spellings}.values())
        places = {word.usual: place for place, word in enumerate(words)}
        place_of[ids] = [places[spelling.usual] for spelling in spellings]
        edges = Edges(words, place_of[owners], place_of[members], strengths, kinds)
        if len(words) == len(ids):
            return edges.take(np.argsort(edges.firsts, kind="stable"))
        edges = edges.take(np.lexsort((-strengths, kinds == Kind.TOPIC)))
        kept = np.unique(edges.firsts * len(words) + edges.seconds, return_index=True)[1]
        edges = edges.take(kept[edges.firsts[kept] != edges.seconds[kept]])
        return edges.take(np.lexsort((-edges.strengths, edges.firsts)))

    def graph(self) -> "networkx.Graph":
        import networkx  # slow to import, and only this needs it

        if self.tolerance.graph is None:
            edges, graph = self.edges().once(), networkx.Graph()
            names = [word.usual for word in edges.words]
            kinds = list(map(str, Kind))
            graph.add_edges_from(
                (a, b, {"weight": weight, "kind": kinds[kind]}) for a, b, weight, kind in edges.rows(names)
            )
            graph.add_edges_from((row[:2] for row in edges.take(edges.kinds == Kind.EDIT).rows(names)), edited=True)
            self.tolerance.graph = networkx.freeze(graph)
        return self.tolerance.graph

    def _named(self, word: str, meanings: list[Entry], members: list[Member]) -> list[tuple[str, float]]:
        """Some members of a word's meanings, strongest first. Those that are spelled alike are given once."""
        members = sorted(members, key=lambda member: (member.kind is Kind.TOPIC, -member.strength))
        own = {word, *self.names([entry for entry in meanings if len(entry) == 1])} if members else set()
        named: dict[str, float] = {}
        for name, member in zip(self.names([member.entry for member in members]), members, strict=True):
            if name not in own:
                named.setdefault(name, member.strength)
        return sorted(named.items(), key=lambda each: -each[1])

    def _id_of(self, entry: Entry) -> int:
        return self.pairs.extras.get(entry, self.collection.find(entry[0]) if len(entry) == 1 else UNKNOWN)
