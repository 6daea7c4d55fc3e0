"""Erasing from a model the documents that the index no longer holds, so that deleted means erased.

Their rows stay, empty, so the tree and its ids do not change. Their words go, unless another document holds them.
"""

import numpy as np

from trsm_search.corpus.collection import Collection
from trsm_search.corpus.records import NO_ROW, Base, Fingerprints, Postings, Record
from trsm_search.corpus.terms import fingerprints, key_table
from trsm_search.model.model import Model
from trsm_search.model.presets import origin_of, preset_of
from trsm_search.model.settings import Settings
from trsm_search.numerics.arrays import Array, Lists, frozen, starts_of
from trsm_search.thesaurus.relation import Origin
from trsm_search.thesaurus.support import Population, supported_relation


def erased(model: Model, settings: Settings, collection: Collection) -> tuple[Model, list[Record]] | None:
    """The model and the collection's records without what no record stands for, or None if there is no such thing."""
    base, records, field_count = model.base, collection.records, collection.field_count
    is_held = np.zeros(collection.row_count, bool)
    is_held[base.rows :] = not settings.learn_from
    for record in records:
        is_held[record.rows[(record.rows != NO_ROW) & (record.rows < base.rows)]] = True
    # Copies of a document hold the same words, so they are erased only when the last one has gone.
    firsts, copies = base.fingerprints.rows, base.fingerprints.copies
    held_before = starts_of(is_held)
    documents = held_before[firsts + copies] > held_before[firsts]
    words = collection.frequencies.reshape(-1, field_count)[: base.vocabulary.size].sum(axis=1) > 0
    if documents.all() and words.all():
        return None

    classes, origin, new_ids = model.relation.classes, origin_of(settings), words.cumsum() - 1
    if origin is not Origin.GIVEN:
        population = Population.of(collection, is_held, model.relation.theta, origin is Origin.LEARNED)
        classes = supported_relation(population, classes)
    starts, members, strengths = _kept(classes, words, words[classes.ids])
    rows = _rows_of(base, documents)
    classes, base = Lists.of(starts, new_ids[members], strengths), _without(base, documents, rows, words)
    model = model._replace(links=model.links and model.links.without(rows, words))
    leaf_words = preset_of(settings).leaf_words(base, classes, model.tree)
    model = model._replace(base=base, relation=model.relation._replace(classes=classes), leaf_words=leaf_words)

    # A record's own new words are numbered on from the base's, so they move down with them.
    new_words = max((record.new_words.size for record in records), default=0)
    new_keys = key_table(np.append(new_ids, base.vocabulary.size + np.arange(new_words)), field_count)
    return model, [
        record._replace(keys=new_keys[record.keys], terms=record.terms._replace(ids=new_keys[record.terms.ids]))
        for record in records
    ]


def _rows_of(base: Base, documents: Array) -> Array:
    """By base row: whether it is one of the marked distinct documents."""
    firsts, copies = (column[documents] for column in base.fingerprints[1:3])
    edges = np.zeros(base.rows + 1, np.int32)
    edges[firsts] += 1
    edges[firsts + copies] -= 1
    return edges.cumsum()[:-1] > 0


def _without(base: Base, documents: Array, rows: Array, words: Array) -> Base:
    """The base with only the marked distinct documents, their rows, and the marked words."""
    firsts, copies = (column[documents] for column in base.fingerprints[1:3])
    block, field_count = base.block, len(base.fields)
    postings = Postings(*_kept(base.postings, words.repeat(field_count), rows[base.postings.rows]))
    vectors = block.vectors.where(rows[block.vectors.owners])
    base = base._replace(
        vocabulary=base.vocabulary.where(words),
        idf=base.idf[words],
        burstiness=base.burstiness[words],
        postings=postings,
        positions=base.positions and base.positions.without(rows, words),
        block=block._replace(
            postings=Lists(*_kept(block.postings, words, rows[block.postings.ids])),
            vectors=Lists.of(vectors.starts, (words.cumsum() - 1)[vectors.ids], vectors.weights),
            norms=block.norms * rows,
        ),
    )
    # Fingerprints are made from the words' ids, which have changed.
    lengths = np.zeros((base.rows, field_count), np.uint8)
    lengths[postings.rows, Lists(*postings[:3]).owners % field_count] = postings.lengths
    of_texts = None if base.fingerprints.text_hashes is None else base.fingerprints.text_hashes[documents]
    hashes = fingerprints(Collection(base, []).by_row()[firsts], lengths[firsts], of_texts)
    order = hashes.argsort()
    columns = (column[order] for column in (hashes, firsts, copies, of_texts) if column is not None)
    return base._replace(fingerprints=Fingerprints(*columns))


def _kept(lists: Lists | Postings, kept_lists: Array, kept_entries: Array) -> tuple[Array, ...]:
    """The fields of some lists, without the lists and the entries that are not marked."""
    kept = kept_entries & kept_lists.repeat(np.diff(lists.starts))
    starts = starts_of(kept)[lists.starts[np.append(kept_lists, True)]]
    return frozen(starts, np.int64), *(frozen(column[kept], column.dtype) for column in lists[1:])
