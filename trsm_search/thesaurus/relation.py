"""The tolerance relation, as it is learned and stored."""

import math
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Array, Lists, frozen, starts_of

DEVIATIONS = 2.0  # how far above chance a pair must be
MOST_GROUNDS, WITNESSES = 32, 3  # that are stored for a pair, and for each side of a ground


class Kind(IntEnum):
    """Why two entries tolerate each other. All but a topic can stand in each other's place. The numbers are stored."""

    TOPIC = 0  # they share passages
    SYNONYM = 1  # they keep the same company
    VARIANT = 2  # they are two ways to write one word
    ACRONYM = 3
    EDIT = 4

    def __str__(self) -> str:
        return self.name.lower()


class Origin(Enum):
    """Where a relation came from, which decides how far searches trust it."""

    LEARNED = "learned"  # pairs need support, related documents need evidence, and numbers are left out
    PRINTED = "printed"  # by the paper's equation 1: pairs need support, and nothing more is asked
    GIVEN = "given"  # the owner's own graph, which is taken as it is


class Passages(NamedTuple):
    """The passages that topical pairs were counted in, so that they can be counted again without some documents."""

    entry_starts: Array  # int64, by entry: where its passages start in `ids`
    ids: Array  # int32, rising within each entry
    rows: Array  # int32, by passage: the first row of its document


class Substitutes(NamedTuple):
    """The synonyms, variants and acronyms, each pair once.

    A ground is one reason for a pair: a context that both keep, a passage that both are in, or a definition. Its
    witnesses are, for each of the two, the first rows of some documents that give it.
    """

    pairs: Array  # int32, by pair and side: entries
    strengths: Array  # float32
    kinds: Array  # uint8
    ground_starts: Array  # int64, by pair
    witnesses: Array  # int32, by ground, side and witness; NO_ROW for a document that has been erased

    @classmethod
    def of(cls, *columns: Array) -> "Substitutes":
        return cls(*map(frozen, columns, (np.int32, np.float32, np.uint8, np.int64, np.int32)))

    def witnesses_of(self, pair: int) -> Array:
        return self.witnesses[self.ground_starts[pair] : self.ground_starts[pair + 1]]

    def where(self, kept: Array) -> "Substitutes":
        """Only the pairs that are marked."""
        counts = np.diff(self.ground_starts)
        columns = (column[kept] for column in self[:3])
        return Substitutes.of(*columns, starts_of(counts[kept]), self.witnesses[kept.repeat(counts)])


NO_SUBSTITUTES = Substitutes.of(*(np.zeros(shape) for shape in [(0, 2), (0,), (0,), (1,), (0, 2, WITNESSES)]))


class Relation(NamedTuple):
    """A symmetric relation between entries: the base's words, and then its phrases.

    Every entry also tolerates itself, which is not stored. A pair that is both a substitute and of one topic is shown
    as the substitute, and stays topical for a search that may not see the substitute's grounds.
    """

    classes: Lists  # entry -> those of its topic, strongest first, with strengths in (0, 1]
    theta: int  # the fewest passages that such a pair shares
    phrases: Vocabulary = Vocabulary.of([])
    substitutes: Substitutes = NO_SUBSTITUTES
    passages: Passages | None = None  # None where each document counts as one passage
    nouns: Array | None = None  # float32, by word: how well it would name a subject, from 0 to 1

    def in_rows(self, rows: Array) -> "Relation":
        """From a relation that names documents by other numbers, given the row of each."""
        substitutes = self.substitutes._replace(witnesses=frozen(rows[self.substitutes.witnesses], np.int32))
        passages = self.passages and self.passages._replace(rows=frozen(rows[self.passages.rows], np.int32))
        return self._replace(substitutes=substitutes, passages=passages)


@register_jitable
def strength_beyond_chance(n: int, a: int, b: int, total: int) -> np.float32:
    """The strength of two words that are in a and b of `total` passages and share n, or 0 if chance explains that.

    It is (n - ab/total - 1/2) / sqrt(ab): their cosine, less what chance gives and half a passage, which holds back
    pairs that are seen only a few times.
    """
    chance = a * b / total
    variance = chance * ((total - a) * (total - b) / total**2)
    if n - chance > 0.5 and (n - chance) ** 2 > DEVIATIONS**2 * variance:
        return np.float32((n - chance - 0.5) / math.sqrt(a * b))
    return np.float32(0)
