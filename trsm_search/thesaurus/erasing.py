"""The relation without the documents and the words that have been erased."""

import numpy as np

from trsm_search.corpus.collection import Collection
from trsm_search.corpus.keeping import kept_lists
from trsm_search.corpus.phrases import SEPARATOR
from trsm_search.corpus.records import NO_ROW
from trsm_search.numerics.arrays import Array, Lists, frozen
from trsm_search.thesaurus.relation import Origin, Relation
from trsm_search.thesaurus.support import Population, are_grounded, supported_classes


def erased_relation(
    relation: Relation, origin: Origin, collection: Collection, is_held: Array, rows: Array, words: Array
) -> Relation:
    """`is_held` marks the collection's rows that stand for a document. `rows` and `words` mark the base's that stay."""
    classes, substitutes, passages = relation.classes, relation.substitutes, relation.passages
    if origin is not Origin.GIVEN:
        population = Population.of(collection, relation, is_held, origin is Origin.LEARNED)
        classes = supported_classes(population, classes)
        every = np.arange(len(substitutes.kinds))
        substitutes = substitutes.where(are_grounded(substitutes, every, is_held, population.copies))
    entries = np.append(words, _held_phrases(relation, collection, is_held, rows))
    new_numbers = entries.cumsum() - 1

    starts, members, strengths = kept_lists(classes, entries, entries[classes.ids])
    substitutes = substitutes.where(entries[substitutes.pairs[:, 0]] & entries[substitutes.pairs[:, 1]])
    witnesses = np.where(rows[substitutes.witnesses], substitutes.witnesses, NO_ROW)
    if passages:
        entry_starts, ids = kept_lists(passages[:2], entries, rows[passages.rows[passages.ids]])
        passages = passages._replace(entry_starts=entry_starts, ids=ids)
    return Relation(
        Lists.of(starts, new_numbers[members], strengths),
        relation.theta,
        relation.phrases.where(entries[len(words) :]),
        substitutes.of(new_numbers[substitutes.pairs], *substitutes[1:4], witnesses),
        passages,
        None if relation.nouns is None else frozen(relation.nouns[words], np.float32),
    )


def _held_phrases(relation: Relation, collection: Collection, is_held: Array, rows: Array) -> Array:
    """By phrase: whether a document that stays has it. For nearly all, their passages show that at once."""
    held = np.zeros(relation.phrases.size, bool)
    if passages := relation.passages:
        bounds = passages.entry_starts[len(passages.entry_starts) - len(held) - 1 :]
        staying = np.flatnonzero(rows[passages.rows[passages.ids[bounds[0] :]]]) + bounds[0]
        held = np.diff(staying.searchsorted(bounds)) > 0
    for phrase in np.flatnonzero(~held).tolist():
        held[phrase] = is_held[collection.phrase_holders(tuple(relation.phrases.term(phrase).split(SEPARATOR)))].any()
    return held
