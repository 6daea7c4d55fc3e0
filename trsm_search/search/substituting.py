"""Synonyms, variants, acronyms and edits, counted as the words that they replace."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.phrases import is_run
from trsm_search.corpus.source import Entry
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.numerics.bits import seek, seek_all
from trsm_search.numerics.compiled import kernel
from trsm_search.search.word_scores import WeightedQuery
from trsm_search.thesaurus.learned import Member
from trsm_search.thesaurus.members import Members
from trsm_search.thesaurus.relation import Kind

MOST_WORDS = 62  # of the query; a set of them fits one integer
MOST_SYNONYMS, MOST_LEARNED = 2, 6  # of each entry's substitutes, strongest first
SYNONYM_TRUST = 0.6  # many are only nearly synonyms, so they count for this share of their strength


class Replacements(NamedTuple):
    """The substitutes of a query's words and phrases, as kernels take them."""

    starts: Array  # int64: where each one's words start
    words: Array  # int32
    replaced: Array  # int64: a bit for each word of the query that it stands for
    strengths: Array  # float32

    @classmethod
    def of(cls, *columns: Sequence[float]) -> "Replacements":
        return cls(*map(np.array, columns, (np.int64, np.int32, np.int64, np.float32)))


_NONE = Replacements.of([0], [], [], [])


def chosen(members: Mapping[Entry, Members], synonym_trust: float) -> list[tuple[Entry, Member]]:
    """The substitutes that count in ranking, each after what it replaces, and with the strength that it counts for."""
    return [
        (entry, member._replace(strength=member.strength * synonym_trust) if member.kind is Kind.SYNONYM else member)
        for entry, each in members.items()
        for rank, member in enumerate(each.substitutes)
        if member.kind is Kind.EDIT or rank < (MOST_SYNONYMS if member.kind is Kind.SYNONYM else MOST_LEARNED)
    ]


def replacements(
    substitutes: list[tuple[Entry, Member]], query: WeightedQuery, find: Callable[[bytes], int]
) -> Replacements:
    if not substitutes:
        return _NONE
    bits = {word: 1 << at for at, word in enumerate(query.words[:MOST_WORDS].tolist())}
    starts, words, replaced, strengths, unwanted = [0], list[int](), [], [], {*bits, *query.blocked.tolist()}
    for entry, member in substitutes:
        own, its = sum({bits.get(find(term), 0) for term in entry}), list(map(find, member.entry))
        # A word that was typed has been counted for itself.
        if own and UNKNOWN not in its and not unwanted.issuperset(its):
            words += its
            starts.append(len(words))
            replaced.append(own)
            strengths.append(member.strength)
    return Replacements.of(starts, words, replaced, strengths)


@kernel
def substituted(
    postings: tuple[Lists, Lists],
    blocks: tuple[tuple[Array, ...], ...],
    words: Array,
    weights: Array,
    replacements: Replacements,
    rows: Array,
) -> tuple[Array, Array]:
    """For some rising rows: what their substitutes add to the words' score, and to the weight that is covered.

    A row has each word with the greater of its own impact and that of its best substitute, times the strength.
    """
    gains, covered = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.float32)
    for at in range(min(len(words), MOST_WORDS)):
        best, strongest = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.float32)
        for number, strength in enumerate(replacements.strengths):
            if replacements.replaced[number] >> at & 1:
                run = replacements.words[replacements.starts[number] : replacements.starts[number + 1]]
                for place, impact in enumerate(_impacts(postings, blocks, run, rows)):
                    best[place] = max(best[place], strength * impact)
                    strongest[place] = max(strongest[place], strength * (impact > 0))
        if best.any():
            for place, own in enumerate(_impacts(postings, blocks, words[at : at + 1], rows)):
                gains[place] += weights[at] * max(best[place] - own, 0)
                covered[place] += weights[at] * strongest[place] * (own == 0)
    return gains, covered


@register_jitable
def _impacts(postings: tuple[Lists, Lists], blocks: tuple[tuple[Array, ...], ...], run: Array, rows: Array) -> Array:
    """The impact of a word in each row. A phrase has the least of its words', in the rows where they stand together."""
    impacts, found = np.full(len(rows), np.inf, np.float32), np.empty(len(rows), np.int64)
    for word in run:
        held = np.zeros(len(rows), np.float32)
        for starts, holders, their_impacts in postings:
            first, stop = (starts[word], starts[word + 1]) if word < len(starts) - 1 else (0, 0)
            if stop - first < len(rows):  # each of the fewer is sought among the more
                seek_all(rows, 0, len(rows), holders[first:stop], found)
                for at in range(stop - first):
                    if found[at] < len(rows) and rows[found[at]] == holders[first + at]:
                        held[found[at]] = their_impacts[first + at]
            else:
                seek_all(holders, first, stop, rows, found)
                for at in range(len(rows)):
                    if found[at] < stop and holders[found[at]] == rows[at]:
                        held[at] = their_impacts[found[at]]
        for place in range(len(rows)):
            impacts[place] = min(impacts[place], held[place])
    base_rows = len(blocks[0][0]) - 1
    for place in range(len(rows) if len(run) > 1 and base_rows else 0):
        if impacts[place]:
            part = int(rows[place] >= base_rows)
            impacts[place] *= _holds_run(blocks[part], run, rows[place] - part * base_rows)
    return impacts


@register_jitable
def _holds_run(block: tuple[Array, ...], run: Array, row: int) -> bool:
    row_starts, starts, places, _, _ = block
    entry, stop = seek(places, starts[run[0]], starts[run[0] + 1], row_starts[row]), starts[run[0] + 1]
    while entry < stop and places[entry] < row_starts[row + 1]:
        if is_run(starts, places, run, places[entry]):
            return True
        entry += 1
    return False
