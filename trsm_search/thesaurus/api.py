"""The thesaurus in people's words."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol

from trsm_search.checks import listed
from trsm_search.errors import InputError
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.sources.synonyms import read_synonyms
from trsm_search.thesaurus import approximations
from trsm_search.thesaurus.editing import Edit, Editor, Imported
from trsm_search.thesaurus.evidence import Evidence, evidence
from trsm_search.thesaurus.spelled import SpelledRelation

if TYPE_CHECKING:
    import networkx


class Home(Protocol):
    """The index that a Thesaurus belongs to."""

    def relation(self) -> AbstractContextManager[SpelledRelation]:
        """The relation as it is now."""

    def editor(self) -> AbstractContextManager[Editor]:
        """An editor of the latest edits. Its result is saved unless the block raises."""

    def topics(self, field: str, keywords: str | None, stem: bool, largest: int | None) -> Any: ...


class Thesaurus:
    """Describes the whole index as it is now: edits count, and what only deleted documents support does not.

    Example:
        ix.thesaurus.add("heart attack", "myocardial infarction")
        print(ix.thesaurus.related("kidney"))
    """

    def __init__(self, home: Home) -> None:
        self._home = home

    @property
    def theta(self) -> int:
        """The fewest passages that a topical pair shares."""
        with self._home.relation() as relation:
            return relation.tolerance.relation.theta

    def related(self, word: str) -> list[tuple[str, float]]:
        """A word's ten closest members as (word, strength), strongest first. They are of every kind, phrases too.

        Those that may be luck are left out, unless it has no other. So are bare numbers that you did not add. A phrase
        takes the place of its words. Words are spelled as the documents usually spell them; one that only unstored
        fields hold is shown, and taken, as a stem.
        """
        with self._home.relation() as relation:
            return relation.close(word)

    def synonyms(self, word: str) -> list[tuple[str, float]]:
        """What can stand in a word's place, as (word, strength): its synonyms, variants, acronyms and edits."""
        with self._home.relation() as relation:
            return relation.substitutes(word)

    def evidence(self, word: str, other: str) -> Evidence:
        """How two words or phrases are related, how many documents they share, and a passage that shows why.

        Counts are of live documents that were learned from. A strength dates from the last learning, and can only fall
        with deletions.
        """
        with self._home.relation() as relation:
            return evidence(relation, word, other)

    def tolerance_class(self, word: str) -> set[str]:
        """The word and all that it tolerates. A word that neither the index nor an edit has, has an empty class."""
        return self.upper([word])

    def lower(self, words: Iterable[str]) -> set[str]:
        """The lower approximation: the words whose whole class lies among `words`."""
        with self._home.relation() as relation:
            return _lower(relation, relation.ids(words))

    def upper(self, words: Iterable[str]) -> set[str]:
        """The upper approximation: the words whose class has one of `words`."""
        with self._home.relation() as relation:
            return _approximate(relation, approximations.upper, relation.ids(words))

    def boundary(self, words: Iterable[str]) -> set[str]:
        """The upper approximation less the lower."""
        with self._home.relation() as relation:
            given = relation.ids(words)
            return _approximate(relation, approximations.upper, given) - _lower(relation, given)

    def membership(self, word: str, words: Iterable[str]) -> float:
        """The share of a word's class that lies among `words`; 0 for an unknown word."""
        with self._home.relation() as relation:
            its_class = approximations.upper(relation.pairs.classes, list(relation.ids([word])))
            return approximations.vague_inclusion(its_class, list(relation.ids(words))) if len(its_class) else 0.0

    def vague_inclusion(self, part: Iterable[str], whole: Iterable[str]) -> float:
        """The share of the words of `part` that are in `whole`, inflections aside."""
        with self._home.relation() as relation:
            numbers: dict[object, int] = {}

            def number(word: str) -> int:
                return numbers.setdefault(next(iter(relation.meanings(word)), word), len(numbers))

            return approximations.vague_inclusion(*([*map(number, listed(words))] for words in (part, whole)))

    def topics(
        self,
        field: str = "topics",
        *,
        keywords: str | None = "keywords",
        theta: int | None = None,
        stem: bool = True,
        largest: int | None = None,
    ) -> Any:
        """The rough sets of the topics that a field labels, with co-occurrence counted over topics.

        Labels come from the terms of a KEYWORD or ID field, or from any stored field, where a list is several labels.
        Deleted documents, those outside `learn_from` and blocked words are left out, and edited pairs do not apply.

        Each call reads the whole index. It is refused past 20,000 topics, 500 million topics times words (1 GB), or 100
        billion pairs of words within topics. Words that are in exactly the same topics count as one.

        Args:
            field: The field of labels. A document may have several.
            keywords: The field of keywords that the sets are judged against, if the index has one.
            theta: The fewest topics that two tolerant words share. By default, chosen from the data.
            stem: False takes words as they are written, which needs the text to be stored.
            largest: Use only this many topics, those with the most documents.
        """
        topics = self._home.topics(field, keywords, stem, largest)
        topics.theta = theta
        return topics

    @property
    def graph(self) -> "networkx.Graph":
        """A frozen graph of the words and phrases that tolerate any other. Edges have a `weight` and a `kind`."""
        with self._home.relation() as relation:
            return relation.graph()

    def add(self, word: str, other: str, strength: float = 1.0) -> None:
        """Relate two words or phrases in both directions, or give a relation a new strength. Lifts a block on it.

        An edit covers every form that the analyzer treats alike, and neither word need be in the index. Several words
        match as a phrase, less their stop words; in a field without positions, as all of those words. A relation at
        strength 1 is always a close member. An edit that could have no effect raises EditError.

        An entry has at most 500 characters. There may be 500,000 each of relations, blocked pairs and blocked words.
        """
        with self._home.editor() as editor:
            editor.add(word, other, strength)

    def remove(self, word: str, other: str) -> None:
        """Undo `add`. If the pair was also learned, it has its learned strength again."""
        with self._home.editor() as editor:
            editor.remove(word, other)

    def block(self, word: str, other: str | None = None) -> None:
        """Never add one of two words to a search for the other. With one word, relate it to nothing at all.

        A word that is blocked alone is in no label either. Typing it still finds it.
        """
        with self._home.editor() as editor:
            editor.block(word) if other is None else editor.block(word, other)

    def unblock(self, word: str, other: str | None = None) -> None:
        """Undo `block`."""
        with self._home.editor() as editor:
            editor.unblock(word) if other is None else editor.unblock(word, other)

    def import_synonyms(self, path: str | PathLike[str], *, encoding: str | None = None) -> Imported:
        """Add the pairs of a Solr synonym file. If a line is not a rule, this raises and nothing is added.

        `tv, telly` relates every pair. `i-pod, i pod => ipod` relates each on the left with each on the right, in both
        directions. In `feline|0.6` the weight is the strength, up to 1. A backslash makes the next character part of
        the word. A pair that is blocked or could have no effect is skipped and reported.
        """
        lone: list[InputError] = []
        synonyms = read_synonyms(path, encoding=encoding, on_note=lone.append)
        with self._home.editor() as editor:
            done = editor.import_synonyms(synonyms, path)
        return done._replace(skipped=sorted(lone + done.skipped, key=lambda skipped: skipped.line or 0))

    @property
    def edits(self) -> list[Edit]:
        """What has been added and blocked, each with the reason if it has no effect."""
        with self._home.relation() as relation:
            return Editor(relation.corpus, relation.edits.written).edits()


def _approximate(
    relation: SpelledRelation, approximate: Callable[[Lists, list[int]], Array], given: dict[int, str]
) -> set[str]:
    """Words that were given keep the spelling that they were given in."""
    found = approximate(relation.pairs.classes, list(given)).tolist()
    names = relation.names(relation.entries(word for word in found if word not in given))
    return {given[word] for word in found if word in given}.union(names)


def _lower(relation: SpelledRelation, given: dict[int, str]) -> set[str]:
    """A word that is several terms, under several analyzers, is inside only if they all are."""
    inside = set(approximations.lower(relation.pairs.classes, list(given)).tolist())
    return set(given.values()) - {word for number, word in given.items() if number not in inside}
