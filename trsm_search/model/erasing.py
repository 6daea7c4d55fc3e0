"""Erasing from a model the documents that the index no longer holds, so that deleted means erased.

Their rows stay, empty, so the tree and its ids do not change. Their words go, unless another document holds them.
"""

from itertools import compress

import numpy as np
from scipy.sparse import csr_array

from trsm_search.arrays import Array, Lists, frozen
from trsm_search.clustering import paper
from trsm_search.model.collection import Collection
from trsm_search.model.records import Fingerprints, Model, Segment
from trsm_search.model.terms import fingerprints, word_counts
from trsm_search.model.vocabulary import Vocabulary
from trsm_search.ranking.matching import Postings
from trsm_search.ranking.selection import leaf_weights
from trsm_search.thesaurus.strongest import starts_of
from trsm_search.thesaurus.support import supported_relation
from trsm_search.thesaurus.weighting import extended_weights


def erased(collection: Collection, segments: list[Segment]) -> tuple[Model, list[Segment]] | None:
    """The model and the segments' records without what no segment holds, or None if there is no such thing."""
    model, field_count = collection.model, collection.field_count
    is_held = np.zeros(collection.row_count, bool)
    is_held[model.rows :] = True
    for segment in segments:
        is_held[segment.rows[(segment.rows >= 0) & (segment.rows < model.rows)]] = True
    # Copies of a document hold the same words, so they are erased only when the last one has gone.
    _, firsts, copies = model.fingerprints
    held_before = starts_of(is_held)
    documents = held_before[firsts + copies] > held_before[firsts]
    words = collection.frequencies.reshape(-1, field_count)[: model.vocabulary.size].sum(axis=1) > 0
    if documents.all() and words.all():
        return None

    edges = np.zeros(model.rows + 1, np.int32)
    edges[firsts[documents]] += 1
    edges[(firsts + copies)[documents]] -= 1
    rows = edges.cumsum()[:-1] > 0
    classes = model.relation.classes
    if not collection.settings.given_thesaurus:
        if collection.settings.learn_from:
            is_held[model.rows :] = False
        classes = supported_relation(collection.population(is_held), classes)
    keys, new_ids = words.repeat(field_count), words.cumsum() - 1
    postings = Postings(*_kept(model.postings, keys, rows[model.postings.rows]))
    block, vectors = model.documents, model.documents.vectors
    vectors = Lists(*_kept(vectors, np.ones(model.rows, bool), rows.repeat(np.diff(vectors.starts))))
    classes = Lists(*_kept(classes, words, words[classes.ids]))
    model = model._replace(
        vocabulary=Vocabulary.of(list(compress(model.vocabulary.terms(), words))),
        relation=model.relation._replace(classes=Lists.of(classes.starts, new_ids[classes.ids], classes.weights)),
        idf=model.idf[words],
        burstiness=model.burstiness[words],
        postings=postings,
        documents=block._replace(
            postings=Lists(*_kept(block.postings, words, rows[block.postings.ids])),
            vectors=Lists.of(vectors.starts, new_ids[vectors.ids], vectors.weights),
            norms=block.norms * rows,
        ),
    )
    weights, lengths = _by_row(model)
    hashes = fingerprints(weights, lengths)[firsts[documents]]  # they are made from the words' ids
    order = hashes.argsort()
    model = model._replace(
        fingerprints=Fingerprints(hashes[order], firsts[documents][order], copies[documents][order]),
        leaves=_leaves(collection, model, weights),
    )
    kept_keys = np.append(
        keys, np.ones(max(segment.new_words.size for segment in segments) * field_count if segments else 0, bool)
    )
    new_keys = kept_keys.cumsum() - 1
    return model, [
        segment._replace(
            keys=frozen(new_keys[segment.keys], np.int32),
            terms=segment.terms._replace(ids=frozen(new_keys[segment.terms.ids], np.int32)),
        )
        for segment in segments
    ]


def _kept(lists: Lists | Postings, kept_lists: Array, kept_entries: Array) -> tuple[Array, ...]:
    """The fields of some lists, without the lists and the entries that are not marked."""
    kept = kept_entries & kept_lists.repeat(np.diff(lists.starts))
    starts = starts_of(kept)[lists.starts[np.append(kept_lists, True)]]
    return frozen(starts, np.int64), *(frozen(column[kept], column.dtype) for column in lists[1:])


def _by_row(model: Model) -> tuple[csr_array, Array]:
    """The postings, turned back into the weights and lengths of a term matrix."""
    starts, rows, weights, length_bytes = model.postings
    lengths = np.zeros((model.rows, len(model.fields)), np.uint8)
    lengths[rows, (np.arange(len(starts) - 1) % len(model.fields)).repeat(np.diff(starts))] = length_bytes
    return Lists(starts, rows, weights).matrix(model.rows).T.tocsr(), lengths


def _leaves(collection: Collection, model: Model, weights: csr_array) -> Lists:
    if collection.settings.preset == "paper":
        counts = word_counts(weights, model.field_weights)
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        enriched = extended_weights(counts, holders, model.rows, model.relation.classes)
        own_terms = Lists.from_matrix(enriched.multiply(counts.astype(bool)).tocsr())
        return paper.representatives(own_terms, model.tree, sigma=collection.settings.sigma)
    impacts, leaf_of = model.documents.vectors.matrix(model.vocabulary.size), collection.leaf_of[: model.rows]
    return leaf_weights(impacts, leaf_of, np.bincount(leaf_of))
