"""Fitting a Whoosh segment to the model: documents are recognised, or else placed in the tree."""

from itertools import compress

import numpy as np
from scipy.sparse import csr_array

from trsm_search.arrays import Array, Lists, frozen
from trsm_search.model.records import NO_ROW, Model, Segment
from trsm_search.model.terms import TermMatrix, fingerprints, heaviest_first, key_table, renumbered, word_counts
from trsm_search.model.vocabulary import UNKNOWN, Vocabulary
from trsm_search.ranking.similar import nearest_base_rows
from trsm_search.thesaurus import weighting

NEIGHBOURS = 15


class Fitter:
    """One segment's documents, kept so that its record can follow deletions without reading or placing them again."""

    def __init__(self, model: Model, matrix: TermMatrix) -> None:
        ids = model.vocabulary.find_all(matrix.words)
        new = np.flatnonzero(ids == UNKNOWN)
        ids[new] = model.vocabulary.size + np.arange(len(new))
        self.model, self.lengths = model, matrix.lengths
        self.weights = renumbered(matrix.weights, ids, model.vocabulary.size + len(new), matrix.field_count)
        self.twins = _twins(model, fingerprints(self.weights, matrix.lengths))
        self.frequencies = np.bincount(self.weights.indices, minlength=self.weights.shape[1])
        self.new_terms = [matrix.words[word] for word in new]
        self._last: Segment | None = None

    def record(self, live: Array, learnable: Array, taken: Array) -> Segment:
        """The segment's record, which follows from these three masks alone.

        Args:
            live: By docnum, the documents that are not deleted.
            learnable: By docnum, those that may be taken for a document that the model learned from.
            taken: By base row, those that other segments' documents have been taken for.
        """
        model, last = self.model, self._last
        rows = _free_rows(model, np.where(live & learnable, self.twins, NO_ROW), taken)
        own = np.flatnonzero(live & (rows == NO_ROW))
        rows[own] = model.rows + np.arange(len(own))
        if last and np.array_equal(last.rows, rows):
            return last
        weights = self.weights[own]
        if last and ((places := last.rows[own] - model.rows) >= 0).all():
            neighbours, anchors = Lists.from_matrix(last.neighbours.matrix(model.rows)[places]), last.anchors[places]
        else:
            neighbours, anchors = place(model, weights)
            copied = self.twins[own] != NO_ROW
            anchors[copied] = model.fingerprints.rows[self.twins[own][copied]]

        # A new word that only deleted documents hold is left out, so that it does not outlast Whoosh's copy of it.
        known, field_count = model.vocabulary.size, len(model.fields)
        kept = np.arange(known + len(self.new_terms)) < known
        kept[weights.indices // field_count] = True
        new_keys = key_table(kept.cumsum() - 1, field_count)
        keys = np.flatnonzero(self.frequencies * kept.repeat(field_count))
        self._last = record = Segment(
            rows=frozen(rows, np.int32),
            new_words=Vocabulary.of(list(compress(self.new_terms, kept[known:]))),
            keys=frozen(new_keys[keys], np.int32),
            frequencies=frozen(self.frequencies[keys], np.int32),
            terms=Lists.of(weights.indptr, new_keys[weights.indices], weights.data),
            lengths=frozen(self.lengths[own], np.uint8),
            neighbours=neighbours,
            anchors=frozen(anchors, np.int32),
        )
        return record


def place(model: Model, weights: csr_array) -> tuple[Lists, Array]:
    """Each document's nearest base rows, and the one among them whose clusters it joins."""
    counts = word_counts(weights, model.field_weights)
    if not counts.shape[0] or not model.rows:
        return Lists.empty(counts.shape[0]), np.zeros(counts.shape[0], np.int32)
    # Only the model's words count, so that a document is placed alike in any segment.
    impacts = weighting.saturate(counts, model.average_length)[:, : model.vocabulary.size]
    neighbours = nearest_base_rows(model.documents, model.idf, heaviest_first(impacts, model.idf), NEIGHBOURS)
    return neighbours, _anchors(model, neighbours)


def _anchors(model: Model, neighbours: Lists) -> Array:
    """The nearest neighbour in the top-level cluster that the neighbours vote for; row 0 if there are none."""
    top_starts = model.tree.start[model.tree.top]
    owners = np.repeat(np.arange(neighbours.size), np.diff(neighbours.starts))
    ballots = owners * len(top_starts) + top_starts.searchsorted(neighbours.ids, "right") - 1
    votes = np.bincount(ballots, neighbours.weights**2)[ballots]
    ranked = np.lexsort((-votes, owners))
    anchors = np.zeros(neighbours.size, np.int32)
    placed = np.flatnonzero(np.diff(neighbours.starts))
    anchors[placed] = neighbours.ids[ranked[neighbours.starts[placed]]]
    return anchors


def _twins(model: Model, hashes: Array) -> Array:
    """For each hash, its place among the model's fingerprints, or NO_ROW."""
    known = model.fingerprints.hashes
    if not len(known):
        return np.full(len(hashes), NO_ROW)
    places = np.minimum(known.searchsorted(hashes), len(known) - 1)
    return np.where(known[places] == hashes, places, NO_ROW)


def _free_rows(model: Model, twins: Array, taken: Array) -> Array:
    """Pair documents, in order, with those rows of their twins that are not taken."""
    documents = np.flatnonzero(twins != NO_ROW)
    documents = documents[np.argsort(twins[documents], kind="stable")]
    groups = twins[documents]
    first = model.fingerprints.rows[groups]
    free = np.flatnonzero(~taken)
    places = free.searchsorted(first) + np.arange(len(groups)) - groups.searchsorted(groups)
    fits = places < free.searchsorted(first + model.fingerprints.copies[groups])
    rows = np.full(len(twins), NO_ROW)
    rows[documents[fits]] = free[places[fits]]
    return rows
