"""Every entry's class at once, for approximations, graphs and exports."""

from typing import NamedTuple

import numpy as np

from trsm_search.corpus.phrases import SEPARATOR
from trsm_search.corpus.source import Entry
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.thesaurus.relation import Kind
from trsm_search.thesaurus.support import are_grounded, supported_classes
from trsm_search.thesaurus.tolerance import Tolerance


class Pairs(NamedTuple):
    """Ids are those of the index's words, and then of `extras`: phrases, and edited words that the index lacks."""

    classes: Lists  # strongest first
    kinds: Array  # uint8, beside classes.ids
    documents: Array  # by id: the readable documents that hold it; 0 for a phrase
    known: Array  # bool, by id: such a document holds it, or an edit names it
    extras: dict[Entry, int]

    @property
    def ranks(self) -> Array:
        """Beside classes.ids: how many members of the class are before it."""
        return np.arange(len(self.classes.ids)) - self.classes.starts[self.classes.owners]


def all_pairs(tolerance: Tolerance) -> Pairs:
    edits, collection, relation = tolerance.edits, tolerance.collection, tolerance.relation
    phrases = [tuple(term.split(SEPARATOR)) for term in relation.phrases.terms()]
    outside = [entry for entry in edits.added if len(entry) > 1 or collection.find(entry[0]) == UNKNOWN]
    extras = {entry: number for number, entry in enumerate(dict.fromkeys(phrases + outside), collection.word_count)}

    def id_of(entry: Entry) -> int:
        return extras.get(entry, collection.find(entry[0]) if len(entry) == 1 else UNKNOWN)

    documents = np.pad(collection.holder_counts(tolerance.readable), (0, len(extras)))
    known = documents > 0
    for phrase in phrases:
        known[extras[phrase]] = (
            not tolerance.lacks_documents or tolerance.readable[collection.phrase_holders(phrase)].any()
        )
    is_usable = known.copy()
    blocked = [*tolerance.blocked_words, *filter(tolerance.is_blocked, phrases if tolerance.blocked_words else ())]
    is_usable[[number for number in map(id_of, blocked) if number != UNKNOWN]] = False
    known[list(map(id_of, edits.added))] = True

    owners, members, strengths, kinds = _learned(tolerance)
    edited = [
        (id_of(a), id_of(b)) for edit in (edits.added, edits.blocked) for a, others in edit.items() for b in others
    ]
    kept = is_usable[owners] & is_usable[members]
    kept &= ~np.isin(owners * len(known) + members, [a * len(known) + b for a, b in edited if UNKNOWN not in (a, b)])
    added = [(id_of(a), id_of(b), s, Kind.EDIT) for a in edits.added for b, s in edits.allowed(a).items()]
    owners, members, strengths, kinds = (
        np.concatenate([column.astype(part.dtype), part[kept]])
        for column, part in zip(np.reshape(added, (-1, 4)).T, (owners, members, strengths, kinds), strict=True)
    )
    # Positive floats order as their bits do. Most pairs are in order already, which a stable sort makes use of.
    order = np.argsort((owners << 32) - strengths.view(np.int32), kind="stable")
    classes = Lists.of(owners[order].searchsorted(np.arange(len(known) + 1)), members[order], strengths[order])
    return Pairs(classes, kinds[order], documents, known, extras)


def _learned(tolerance: Tolerance) -> tuple[Array, Array, Array, Array]:
    """The learned pairs that still have support, in both directions: their ids, strengths and kinds."""
    topics, substitutes = tolerance.relation.classes, tolerance.relation.substitutes
    if tolerance.lacks_documents:
        population, every = tolerance.population, np.arange(len(substitutes.kinds))
        topics = supported_classes(population, topics)
        substitutes = substitutes.where(are_grounded(substitutes, every, population.counted, population.copies))
    ends = np.hstack([substitutes.pairs.T, substitutes.pairs.T[::-1]]).astype(np.int64)
    topics = topics.where(~np.isin(topics.owners.astype(np.int64) << 32 | topics.ids, ends[0] << 32 | ends[1]))
    ends = np.hstack([ends, (topics.owners, topics.ids)])
    ends[ends >= tolerance.learned.word_count] += tolerance.collection.word_count - tolerance.learned.word_count
    kinds = np.pad(np.tile(substitutes.kinds, 2), (0, len(topics.ids)), constant_values=Kind.TOPIC)
    return ends[0], ends[1], np.concatenate([np.tile(substitutes.strengths, 2), topics.weights]), kinds
