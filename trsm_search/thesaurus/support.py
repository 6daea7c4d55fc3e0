"""Whether the documents that are left, or that a search may see, still support a learned pair.

A pair that only hidden or deleted documents support would give them away. So a topical pair must pass the test of
learning again, on the passages that are seen, and keeps the lesser of its two strengths. A substitute must keep enough
of its grounds.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.collection import Collection
from trsm_search.corpus.records import NO_ROW
from trsm_search.numerics.arrays import Array, Lists, frozen, starts_of
from trsm_search.numerics.bits import seek
from trsm_search.numerics.compiled import kernel, over_blocks
from trsm_search.numerics.strongest import strongest
from trsm_search.thesaurus.relation import Kind, Passages, Relation, Substitutes, strength_beyond_chance

LEAST_CONTEXTS = 5  # that a synonym needs among the stored ones; one ground is enough for the other kinds
FAR_COMMONER = 16  # times
_SEEN, _UNSEEN = 1, 2


class Population(NamedTuple):
    """The passages that a pair is judged among, and the test that it has to pass.

    Each row of the tail is one more passage, numbered on from the base's.
    """

    passages: Passages
    tail: Lists  # word of the base -> rows
    copies: Array  # by base row: how many rows from this one on are copies of one document, which any of them shows
    counted: Array  # bool, by row: the documents that belong to the population
    counts_whole_base: bool
    size: int
    theta: int
    allows_for_chance: bool  # otherwise a pair's strength is its cosine, as in the paper

    @classmethod
    def of(cls, collection: Collection, relation: Relation, counted: Array, allows_for_chance: bool) -> "Population":
        base, tail, passages = collection.base, collection.bags.tail.postings, relation.passages
        if passages:
            copies = base.fingerprints.copies_by_row(base.rows)
        else:
            passages = Passages(*base.block.postings[:2], frozen(np.arange(base.rows), np.int32))
            copies = frozen(np.ones(base.rows), np.int32)
        before = starts_of(counted)
        size = np.count_nonzero(before[passages.rows + copies[passages.rows]] > before[passages.rows])
        tail = tail._replace(starts=tail.starts[: base.vocabulary.size + 1])
        total, is_whole = int(size + counted[base.rows :].sum()), bool(before[base.rows] == base.rows)
        return cls(passages, tail, copies, counted, is_whole, total, relation.theta, allows_for_chance)


def supported_classes(population: Population, classes: Lists) -> Lists:
    """All the topical pairs, as the population supports them. They stay symmetric."""

    def block(start: int, stop: int) -> Array:
        return supported(population, population.counted, np.arange(start, stop), classes.part(start, stop))

    strengths = np.concatenate(over_blocks(block, classes.size, 4096))
    if np.array_equal(strengths, classes.weights):
        return classes
    return strongest(classes._replace(weights=strengths).where(strengths > 0), len(strengths))


def are_grounded(substitutes: Substitutes, pairs: Array, seen: Array, copies: Array) -> Array:
    """For some pairs of substitutes, by number: whether the rows that are seen give enough of their grounds."""
    needed = np.where(substitutes.kinds[pairs] == Kind.SYNONYM, LEAST_CONTEXTS, 1)
    return seen_grounds(substitutes, pairs, seen, copies) >= needed


def witness_rows(substitutes: Substitutes, pair: int, grounds: int, copies: Array) -> Array:
    """Every row that `seen_grounds` reads for a pair's first grounds."""
    firsts = np.setdiff1d(substitutes.witnesses_of(pair)[:grounds], NO_ROW)
    counts = copies[firsts]
    return np.arange(counts.sum()) + np.repeat(firsts - starts_of(counts)[:-1], counts)


@kernel
def seen_grounds(substitutes: Substitutes, pairs: Array, seen: Array, copies: Array) -> Array:
    """For some pairs: how many grounds have a witness that is seen on each side."""
    counts = np.zeros(len(pairs), np.int64)
    for at, pair in enumerate(pairs):
        for ground in range(substitutes.ground_starts[pair], substitutes.ground_starts[pair + 1]):
            sides = 0
            for side in range(2):
                for row in substitutes.witnesses[ground, side]:
                    if row != NO_ROW and _is_any(seen, row, copies):
                        sides += 1
                        break
            counts[at] += sides == 2
    return counts


@kernel
def supported(population: Population, seen: Array, entries: Array, classes: Lists) -> Array:
    """The strengths of `classes`, one class for each of `entries`, given the rows that are seen. A failed pair has 0.

    `seen` is read only where a row holds one of `entries`, since an application's permission check can be slow. So the
    unseen documents that hold just the other one still count towards how common that is, as they do in Whoosh's idf.
    """
    passages, copies, counted = population.passages, population.copies, population.counted
    to_passage = len(passages.rows) - len(copies)  # from a row of the tail
    strengths, marks = classes.weights.copy(), np.zeros(len(seen) + to_passage, np.uint8)
    for at, entry in enumerate(entries):
        own, own_tail = _holders(population, entry)
        hidden, count = np.empty(len(own), np.int32), 0
        for passage in own if classes.starts[at] < classes.starts[at + 1] else own[:0]:
            hidden[count] = passage
            count += not (
                _is_any(seen, passages.rows[passage], copies) and _is_any(counted, passages.rows[passage], copies)
            )
        if not count:
            continue
        for passage in own:
            marks[passage] = _SEEN
        for passage in hidden[:count]:
            marks[passage] = _UNSEEN
        for row in own_tail:
            marks[row + to_passage] = _SEEN if seen[row] else _UNSEEN
        a, unseen, _ = _tally(population, marks, own, entry)
        for place in range(classes.starts[at], classes.starts[at + 1]):
            if _meet(hidden[:count], _holders(population, classes.ids[place])[0]):
                n, _, others = _tally(population, marks, own, classes.ids[place])
                strength = 0.0
                if n >= max(population.theta, 1):
                    beyond_chance = float(strength_beyond_chance(n, a, n + others, population.size - unseen))
                    strength = beyond_chance if population.allows_for_chance else n / math.sqrt(a * (n + others))
                strengths[place] = min(strengths[place], strength)
        for passage in own:
            marks[passage] = 0
        for row in own_tail:
            marks[row + to_passage] = 0
    return strengths


@register_jitable
def _is_any(marked: Array, row: int, copies: Array) -> bool:
    """Whether any copy of a document is marked."""
    stop = row + copies[row]
    while row < stop and not marked[row]:
        row += 1
    return row < stop


@register_jitable
def _holders(population: Population, entry: int) -> tuple[Array, Array]:
    """An entry's passages in the base, and its rows in the tail."""
    (starts, ids, _), tail = population.passages, population.tail
    first, stop = (tail.starts[entry], tail.starts[entry + 1]) if entry < len(tail.starts) - 1 else (0, 0)
    return ids[starts[entry] : starts[entry + 1]], tail.ids[first:stop]


@register_jitable
def _tally(population: Population, marks: Array, marked: Array, entry: int) -> tuple[int, int, int]:
    """Of the population's passages that hold an entry: how many are marked as seen, as unseen, and not at all.

    `marked` lists the base's passages that have a mark, so that a far commoner entry's need not all be read.
    """
    rows, copies, counted = population.passages.rows, population.copies, population.counted
    (own, own_tail), counts = _holders(population, entry), np.zeros(3, np.int64)
    if not population.counts_whole_base:
        for passage in own:
            counts[marks[passage]] += _is_any(counted, rows[passage], copies)
    else:
        seen = unseen = at = 0
        if len(own) > FAR_COMMONER * len(marked):
            for passage in marked:
                at = seek(own, at, len(own), passage)
                mark = marks[passage] * (at < len(own) and own[at] == passage)
                seen, unseen = seen + (mark == _SEEN), unseen + (mark == _UNSEEN)
        else:
            for passage in own:
                seen, unseen = seen + (marks[passage] == _SEEN), unseen + (marks[passage] == _UNSEEN)
        counts[0], counts[_SEEN], counts[_UNSEEN] = len(own) - seen - unseen, seen, unseen
    for row in own_tail:
        counts[marks[row + len(rows) - len(copies)]] += counted[row]
    return counts[_SEEN], counts[_UNSEEN], counts[0]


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
