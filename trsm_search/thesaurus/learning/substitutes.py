"""The pairs that can replace each other, of all three kinds, with the grounds that they rest on."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Array, Lists, starts_of
from trsm_search.thesaurus.learning import variants
from trsm_search.thesaurus.learning.acronyms import LEAST_IN_CAPITALS, Definition
from trsm_search.thesaurus.learning.company import company_of
from trsm_search.thesaurus.learning.cooccurrence import TopicalPairs
from trsm_search.thesaurus.learning.entries import Entries
from trsm_search.thesaurus.learning.prose import Prose, Uses
from trsm_search.thesaurus.learning.synonyms import LEAST_USES, LISTED, find_synonyms, likeness
from trsm_search.thesaurus.relation import MOST_GROUNDS, WITNESSES, Kind, Substitutes

# The likeness of company that confirms a pair: the more their spelling says, the less is needed.
RESPELLED, DERIVED, CLIPPED = 0.25, 0.5, 0.65
RESPELLING, KIN, ACRONYM = 0.9, 0.7, 0.9  # strengths
LEAST_MEANT = 0.2  # of an acronym's definitions


class _Pair(NamedTuple):
    strength: float
    kind: Kind
    documents: Array  # in which the two are seen together


def find_substitutes(
    prose: Prose, entries: Entries, phrases: Uses, topics: TopicalPairs, definitions: dict[Definition, list[int]]
) -> Substitutes:
    """Where a pair is of two kinds, the more particular one is kept."""
    company = company_of(prose, phrases, entries.count)
    nearest, usual = company.nearest(entries.is_content & (company.counts >= LEAST_USES), entries.word_count)
    synonyms, apart = find_synonyms(entries, company, topics, nearest, usual), np.zeros(0, np.int32)
    chosen = zip(synonyms.owners.tolist(), synonyms.ids.tolist(), synonyms.weights.tolist(), strict=True)
    found = {_ordered(first, second): _Pair(strength, Kind.SYNONYM, apart) for first, second, strength in chosen}

    def confirm(candidates: Iterable[tuple[int, int]], least: float, strength: float, by_topic: bool = True) -> None:
        firsts, seconds = np.array(sorted(set(candidates)), np.int32).reshape(-1, 2).T.copy()
        alike, shared = likeness(company, usual, firsts, seconds)
        is_alike = (alike > least) & (shared > 2)
        is_listed = company.listed_shares(firsts, seconds) > LISTED
        for first, second, confirmed in np.column_stack([firsts, seconds, is_alike])[~is_listed].tolist():
            if confirmed or (by_topic and topics.hold(first, second)):
                found[first, second] = _Pair(strength, Kind.VARIANT, topics.shared_documents(first, second))

    derived, clipped = variants.sharing_a_root(prose, *_beginning_alike(prose, [nearest, topics.classes]))
    confirm(clipped, CLIPPED, KIN, by_topic=False)
    confirm(derived, DERIVED, KIN)
    confirm(variants.prefixed(prose), RESPELLED, KIN)
    confirm(variants.respellings(prose), RESPELLED, RESPELLING)
    found |= _acronyms(prose, entries, topics, definitions)

    pairs = np.array(sorted(found), np.int32).reshape(-1, 2)
    described = [found[first, second] for first, second in pairs.tolist()]
    counts, witnesses = company.grounds(*pairs.T.copy())
    grounds = [
        np.concatenate([np.broadcast_to(pair.documents[:, None, None], (len(pair.documents), 2, WITNESSES)), kept])
        for pair, shared in zip(described, np.split(witnesses, counts.cumsum()), strict=False)
        for kept in [shared[:0] if pair.kind is Kind.ACRONYM else shared]
    ]
    grounds = [each[:MOST_GROUNDS] for each in grounds]
    columns = (np.array([pair[column] for pair in described]) for column in (0, 1))
    starts = starts_of(np.array(list(map(len, grounds)), np.int64))
    return Substitutes.of(pairs, *columns, starts, np.concatenate([witnesses[:0], *grounds]))


def _acronyms(
    prose: Prose, entries: Entries, topics: TopicalPairs, definitions: dict[Definition, list[int]]
) -> dict[tuple[int, int], _Pair]:
    """Those that are defined, and the initials of a phrase where the two share a topic."""
    found, totals = {}, Counter[int]()
    for (word, _), tokens in definitions.items():
        totals[word] += len(tokens)
    could_be = prose.is_content & ((prose.in_capitals >= LEAST_IN_CAPITALS) | (not prose.is_stored))
    by_letters = {prose.written[word][0]: word for word in np.flatnonzero(could_be).tolist()}
    for phrase, number in entries.numbers.items():
        short = by_letters.get("".join(prose.written[part][0][0] for part in phrase))
        is_telling = short not in totals and (len(phrase) > 2 or prose.is_stored)
        if short is not None and is_telling and topics.hold(short, number):
            found[short, number] = _Pair(KIN, Kind.ACRONYM, topics.shared_documents(short, number))
    for (word, long), tokens in definitions.items():
        if (share := len(tokens) / totals[word]) >= LEAST_MEANT:
            documents = np.unique(prose.documents_of(np.array(tokens)))
            found[_ordered(word, entries.number(long))] = _Pair(ACRONYM * share**0.5, Kind.ACRONYM, documents)
    return found


def _beginning_alike(prose: Prose, relations: list[Lists]) -> tuple[Array, Array]:
    """The related pairs of content words whose terms start with the same three bytes."""
    beginnings = np.where(prose.is_content, Vocabulary.of(prose.terms).prefixes >> np.uint64(40), 0)
    beginnings = np.pad(beginnings, (0, relations[0].size - len(beginnings)))
    alike = [
        each.where((beginnings[each.owners] == beginnings[each.ids]) & (beginnings[each.ids] > 0)) for each in relations
    ]
    firsts, seconds = np.unique(np.sort(np.hstack([(each.owners, each.ids) for each in alike]), axis=0), axis=1)
    return firsts, seconds


def _ordered(first: int, second: int) -> tuple[int, int]:
    return min(first, second), max(first, second)
