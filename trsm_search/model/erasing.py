"""Erasing from a model the documents that the index no longer holds, so that deleted means erased.

Their rows stay, empty, so the tree and its ids do not change. Their words go, unless another document holds them.
"""

import numpy as np

from trsm_search.corpus.collection import Collection
from trsm_search.corpus.keeping import kept_lists
from trsm_search.corpus.records import NO_ROW, Base, Fingerprints, Postings, Record
from trsm_search.corpus.terms import fingerprints, key_table
from trsm_search.model.model import Model
from trsm_search.model.presets import origin_of, preset_of
from trsm_search.model.settings import Settings
from trsm_search.numerics.arrays import Array, Lists, starts_of
from trsm_search.thesaurus.erasing import erased_relation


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

    rows, new_ids = _rows_of(base, documents), words.cumsum() - 1
    relation = erased_relation(model.relation, origin_of(settings), collection, is_held, rows, words)
    base = _without(base, documents, rows, words)
    leaf_words = preset_of(settings).leaf_words(base, relation.classes, model.tree)
    links = model.links and model.links.without(rows, words)
    model = model._replace(base=base, relation=relation, leaf_words=leaf_words, links=links)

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
    postings = Postings(*kept_lists(base.postings, words.repeat(field_count), rows[base.postings.rows]))
    vectors = block.vectors.where(rows[block.vectors.owners])
    base = base._replace(
        vocabulary=base.vocabulary.where(words),
        idf=base.idf[words],
        burstiness=base.burstiness[words],
        postings=postings,
        positions=base.positions and base.positions.without(rows, words),
        block=block._replace(
            postings=Lists(*kept_lists(block.postings, words, rows[block.postings.ids])),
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
