"""Fitting a segment to the model: each document is recognised as a base row, or else placed in the tree."""

from itertools import compress

import numpy as np

from trsm_search.clusters import placing
from trsm_search.corpus.records import NO_ROW, Base, Record
from trsm_search.corpus.source import Source
from trsm_search.corpus.terms import TermMatrix, fingerprints, key_table, renumbered
from trsm_search.corpus.vocabulary import UNKNOWN, Vocabulary
from trsm_search.model.model import Model
from trsm_search.model.settings import Settings
from trsm_search.numerics.arrays import Array, Lists, Matrix, frozen


class Fitter:
    """One segment's documents, kept so that its record can follow deletions without reading or placing them again."""

    def __init__(self, model: Model, matrix: TermMatrix) -> None:
        base = model.base
        self.model, self.lengths, self.text = model, matrix.lengths, matrix.text
        self.weights, new = numbered_as(base, matrix)
        self.twins = twins_of(base, fingerprints(self.weights, matrix.lengths, self.text and self.text.hashes()))
        self.frequencies = np.bincount(self.weights.indices, minlength=self.weights.shape[1])
        self.new_terms = [matrix.words[word] for word in new]
        self._last: Record | None = None

    def record(self, live: Array, learnable: Array, taken: Array) -> Record:
        """The segment's record, which follows from these three masks alone.

        Args:
            live: By docnum, the documents that are not deleted.
            learnable: By docnum, those that may be taken for a document that the model learned from.
            taken: By base row, those that other segments' documents have been taken for. Ours are marked too.
        """
        base, last = self.model.base, self._last
        rows = _free_rows(base, np.where(live & learnable, self.twins, NO_ROW), taken)
        taken[rows[rows != NO_ROW]] = True
        own = np.flatnonzero(live & (rows == NO_ROW))
        rows[own] = base.rows + np.arange(len(own))
        if last and np.array_equal(last.rows, rows):
            return last
        weights = self.weights[own]
        if last and ((places := last.rows[own] - base.rows) >= 0).all():
            neighbours, anchors = Lists.from_matrix(last.neighbours.matrix(base.rows)[places]), last.anchors[places]
        else:
            neighbours, anchors = placing.place(base, self.model.tree, weights)
            copied = self.twins[own] != NO_ROW
            anchors[copied] = base.fingerprints.rows[self.twins[own][copied]]

        # A new word that only deleted documents hold is left out, so that it does not outlast the index's copy of it.
        known, field_count = base.vocabulary.size, len(base.fields)
        kept = np.arange(known + len(self.new_terms)) < known
        kept[weights.indices // field_count] = True
        new_keys = key_table(kept.cumsum() - 1, field_count)
        keys = np.flatnonzero(self.frequencies * kept.repeat(field_count))
        self._last = record = Record(
            rows=frozen(rows, np.int32),
            new_words=Vocabulary.of(list(compress(self.new_terms, kept[known:]))),
            keys=frozen(new_keys[keys], np.int32),
            frequencies=frozen(self.frequencies[keys], np.int32),
            terms=Lists.of(weights.indptr, new_keys[weights.indices], weights.data),
            lengths=frozen(self.lengths[own], np.uint8),
            neighbours=neighbours,
            anchors=frozen(anchors, np.int32),
            text=self.text and self.text._replace(gaps=None).take(own),
        )
        return record


def learnable_documents(source: Source, settings: Settings) -> list[Array]:
    """For each segment, by docnum: whether `learn_from` lets the model learn from the document."""
    query = settings.learn_from
    return [source.matching(n, query) if query else np.ones(each.size, bool) for n, each in enumerate(source.segments)]


def claim(record: Record, live: Array, learnable: Array, taken: Array) -> bool:
    """Mark the base rows that a record stands for as taken, unless it does not fit this state of the index.

    A record leaves out the documents that were deleted when it was made, and may reuse their rows. So it does not fit
    an older reader. Nor does one that gives a base row to a document which `learn_from` leaves out.
    """
    rows = record.rows[live]
    in_base = rows < len(taken)
    if (rows == NO_ROW).any() or taken[rows[in_base]].any() or not learnable[live][in_base].all():
        return False
    taken[rows[in_base]] = True
    return True


def numbered_as(base: Base, matrix: TermMatrix) -> tuple[Matrix, Array]:
    """A matrix's weights by the base's word ids, and which of its own words the base lacks. Those are numbered on."""
    ids = base.vocabulary.find_all(matrix.words)
    new = np.flatnonzero(ids == UNKNOWN)
    ids[new] = base.vocabulary.size + np.arange(len(new))
    return renumbered(matrix.weights, ids, base.vocabulary.size + len(new), matrix.field_count), new


def twins_of(base: Base, hashes: Array) -> Array:
    """For each hash, its place among the model's fingerprints, or NO_ROW."""
    known = base.fingerprints.hashes
    if not len(known):
        return np.full(len(hashes), NO_ROW)
    places = np.minimum(known.searchsorted(hashes), len(known) - 1)
    return np.where(known[places] == hashes, places, NO_ROW)


def _free_rows(base: Base, twins: Array, taken: Array) -> Array:
    """Pair documents, in order, with those rows of their twins that are not taken."""
    documents = np.flatnonzero(twins != NO_ROW)
    documents = documents[np.argsort(twins[documents], kind="stable")]
    groups = twins[documents]
    first = base.fingerprints.rows[groups]
    free = np.flatnonzero(~taken)
    places = free.searchsorted(first) + np.arange(len(groups)) - groups.searchsorted(groups)
    fits = places < free.searchsorted(first + base.fingerprints.copies[groups])
    rows = np.full(len(twins), NO_ROW)
    rows[documents[fits]] = free[places[fits]]
    return rows
