"""Testing learned pairs again, for a search that cannot see every document that they were learned from.

A pair that no unseen document helped to learn keeps its strength. Any other must pass the test of learning again, on
the documents that are seen, and keeps the lesser of its two strengths.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.collection import Collection
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.numerics.bits import seek
from trsm_search.numerics.compiled import kernel, over_blocks
from trsm_search.numerics.strongest import strongest
from trsm_search.thesaurus.relation import strength_beyond_chance

_SEEN, _UNSEEN = 1, 2


class Population(NamedTuple):
    """The documents that a pair is judged among, and the test that it has to pass."""

    base: Lists  # word -> the rows that were learned from
    tail: Lists  # word -> the other rows
    counted: Array  # bool, by row: the documents that belong to the population
    holders: Array  # by word: how many of them hold it
    size: int
    theta: int
    allows_for_chance: bool  # otherwise a pair's strength is its cosine, as in the paper

    @classmethod
    def of(cls, collection: Collection, counted: Array, theta: int, allows_for_chance: bool) -> "Population":
        base, tail, holders = collection.bags.base, collection.bags.tail, collection.holder_counts(counted)
        return cls(base.postings, tail.postings, counted, holders, int(counted.sum()), theta, allows_for_chance)


def supported_relation(population: Population, classes: Lists) -> Lists:
    """A whole relation as the population supports it. It stays symmetric."""

    def block(start: int, stop: int) -> Array:
        return supported(population, population.counted, np.arange(start, stop), classes.part(start, stop))

    strengths = np.concatenate(over_blocks(block, classes.size, 4096))
    if np.array_equal(strengths, classes.weights):
        return classes
    return strongest(classes._replace(weights=strengths).where(strengths > 0), len(strengths))


@kernel
def supported(population: Population, seen: Array, words: Array, classes: Lists) -> Array:
    """The strengths of `classes`, one class for each of `words`, given the rows that are seen. A failed pair has 0.

    `seen` is read only where a row holds one of `words`, since an application's permission check can be slow. So the
    unseen documents that hold just the other word still count towards how common that is, as they do in Whoosh's idf.
    """
    strengths, marks = classes.weights.copy(), np.zeros(len(seen), np.uint8)
    for at, word in enumerate(words):
        first, last = classes.starts[at], classes.starts[at + 1]
        if first == last:
            continue
        base_rows, tail_rows = _rows(population.base, word), _rows(population.tail, word)
        hidden, count = np.empty(len(base_rows), np.int32), 0
        for row in base_rows:
            hidden[count] = row
            count += not (seen[row] and population.counted[row])
        if not count:
            continue
        for rows in (base_rows, tail_rows):
            for row in rows:
                marks[row] = population.counted[row] * (_SEEN if seen[row] else _UNSEEN)
        a, unseen = _tally(population, marks, word)
        for entry in range(first, last):
            member = classes.ids[entry]
            if _meet(hidden[:count], _rows(population.base, member)):
                n, shared_unseen = _tally(population, marks, member)
                b, strength = population.holders[member] - shared_unseen, 0.0
                if n >= max(population.theta, 1):
                    total = population.size - unseen
                    beyond_chance = float(strength_beyond_chance(n, a, b, total))
                    strength = beyond_chance if population.allows_for_chance else n / math.sqrt(a * b)
                strengths[entry] = min(strengths[entry], strength)
        for rows in (base_rows, tail_rows):
            for row in rows:
                marks[row] = 0
    return strengths


@register_jitable
def _rows(postings: Lists, word: int) -> Array:
    if word >= len(postings.starts) - 1:
        return postings.ids[:0]
    return postings.ids[postings.starts[word] : postings.starts[word + 1]]


@register_jitable
def _tally(population: Population, marks: Array, word: int) -> tuple[int, int]:
    """How many of the rows that hold a word are marked as seen, and how many as unseen."""
    seen = unseen = 0
    for postings in (population.base, population.tail):
        for row in _rows(postings, word):
            mark = marks[np.uint32(row)]
            seen, unseen = seen + (mark == _SEEN), unseen + (mark == _UNSEEN)
    return seen, unseen


@register_jitable
def _meet(rows: Array, others: Array) -> bool:
    """Whether two rising lists share a row."""
    at = other = 0
    while at < len(rows) and other < len(others):
        if rows[at] == others[other]:
            return True
        if rows[at] < others[other]:
            at = seek(rows, at, len(rows), others[other])
        else:
            other = seek(others, other, len(others), rows[at])
    return False
