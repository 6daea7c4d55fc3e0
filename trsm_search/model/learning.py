"""Learning the whole model from a source."""

from collections.abc import Callable
from itertools import count

import numpy as np

from trsm_search.clusters.continuing import continued
from trsm_search.corpus import weighting
from trsm_search.corpus.links import read_links
from trsm_search.corpus.positions import positions_of
from trsm_search.corpus.records import NO_ROW, Base, Fingerprints, Record
from trsm_search.corpus.source import Source
from trsm_search.corpus.terms import Counts, TermMatrix, block_of, fingerprints, postings_of, stacked, word_counts
from trsm_search.corpus.text import HEADING
from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.model.fitting import Fitter, learnable_documents
from trsm_search.model.model import Model
from trsm_search.model.presets import preset_of
from trsm_search.model.settings import Settings
from trsm_search.model.succeeding import identity, is_unchanged, origins_in
from trsm_search.numerics.arrays import Array, Lists, frozen
from trsm_search.progress import Progress, silent
from trsm_search.thesaurus.given import Edge, given_classes
from trsm_search.thesaurus.relation import Relation

STAGE, STEPS = "Learning the thesaurus and clusters", 5


def learn(
    source: Source,
    fields: list[str],
    settings: Settings,
    given: Callable[[list[bytes]], list[Edge]] | None = None,
    progress: Progress = silent,
    *,
    previous: Model | None = None,
    former_rows: Array | None = None,
) -> tuple[Model, dict[str, Record]]:
    """The model of a source's documents, and the record of each segment by its identity.

    `given` takes the documents' terms, and returns the edges of a relation to use in place of a learned one.
    The clusters of a `previous` model are kept, with their ids, as far as the documents allow. Its documents are
    recognised by their terms, unless `former_rows` gives, for each that is learned from, its row there or NO_ROW.
    """
    segments, learnable = source.segments, learnable_documents(source, settings)
    chosen = [np.flatnonzero(segment.live() & allowed) for segment, allowed in zip(segments, learnable, strict=True)]
    preset_of(settings).check_size(sum(map(len, chosen)))
    read = 0

    def advance(postings: int) -> None:
        nonlocal read
        read += postings
        progress("Reading the index", read, None)

    advance(0)
    parts = [source.term_matrix(number, fields, True, advance) for number in range(len(segments))]
    matrix = stacked([part.take(docnums) for part, docnums in zip(parts, chosen, strict=True)], len(fields))
    progress("Reading the index", read, read)
    classes = given and given_classes(given(matrix.words), matrix.words)
    model = learn_model(matrix, fields, settings, classes, progress, previous, former_rows)
    del matrix

    records, taken = {}, np.zeros(model.base.rows, bool)
    for number, segment in enumerate(segments):
        progress("Storing", number, len(segments))
        records[segment.identity] = Fitter(model, parts[number]).record(segment.live(), learnable[number], taken)
    if model.base.positions and (model.base.positions.occurrences.roles & HEADING).any():
        # Links come with pages, which have headings, so a collection with none is not read again.
        rows = np.concatenate([records[segment.identity].rows for segment in segments]).tolist()
        learned = {docnum: row for docnum, row in enumerate(rows) if 0 <= row < model.base.rows}
        model = model._replace(links=read_links(source, fields[-1], learned, model.base.vocabulary))
    return model, records


def learn_model(
    matrix: TermMatrix,
    fields: list[str],
    settings: Settings,
    given: Lists | None,
    progress: Progress,
    previous: Model | None = None,
    former_rows: Array | None = None,
) -> Model:
    preset, steps = preset_of(settings), count()

    def advance() -> None:
        progress(STAGE, next(steps), STEPS)

    advance()
    # Taking documents in hash order makes the model independent of how the index has merged them.
    text_hashes = matrix.text and matrix.text.hashes()
    hashes = fingerprints(matrix.weights, matrix.lengths, text_hashes)
    hashes, firsts, copies = np.unique(hashes, return_index=True, return_counts=True)
    by_field = preset.field_weights(matrix)
    every = word_counts(matrix.weights, by_field)
    document_count, holders = every.shape[0], np.bincount(every.indices, minlength=len(matrix.words))
    average_length = float(every.data.sum(dtype=np.float64) / max(document_count, 1))
    distinct, idf = every[firsts], weighting.idf(holders, document_count)
    impacts, text = weighting.saturate(distinct, average_length), matrix.text and matrix.text.take(firsts)
    counts = Counts(every, distinct, copies, impacts, holders, idf, matrix.words, text)
    relation = preset.relation(counts, settings.theta) if given is None else Relation(given, settings.theta or 0)
    counts, matrix = counts._replace(text=None), matrix._replace(text=matrix.text and matrix.text._replace(gaps=None))
    del text
    advance()
    order, tree, neighbours = preset.tree(counts, relation, advance)
    origins = np.full(len(firsts), NO_ROW) if former_rows is None else former_rows[firsts]
    if previous and former_rows is None:
        documents = matrix._replace(text=None).take(firsts)
        origins = origins_in(previous.base, documents, fields, None if text_hashes is None else text_hashes[firsts])
        del documents
    # The paper's tree is as printed, whatever came before.
    if previous and previous.preset == settings.preset == "default":
        if is_unchanged(previous.base, origins, copies):
            order, tree = np.argsort(origins), previous.tree
        else:
            order, tree = continued(previous.tree, origins, order, tree, neighbours, copies)
    advance()

    by_row = np.repeat(order, copies[order])  # the distinct document of each row
    first_rows = np.empty(len(order), np.int32)
    first_rows[order] = np.cumsum(copies[order]) - copies[order]
    impacts, burstiness = impacts[by_row], weighting.burstiness(distinct)
    del counts, every, distinct
    neighbours = Lists.from_matrix(neighbours.matrix(len(order))[by_row])
    neighbours = Lists.of(neighbours.starts, first_rows[neighbours.ids], neighbours.weights)
    rows, vocabulary = matrix.take(firsts[by_row]), Vocabulary.of(matrix.words)
    base = Base(
        fields=fields,
        vocabulary=vocabulary,
        idf=idf,
        burstiness=burstiness,
        field_weights=by_field,
        average_length=average_length,
        postings=postings_of(rows.weights, rows.lengths, 0),
        block=block_of(impacts, idf, neighbours, document_count, 0),
        fingerprints=Fingerprints(
            hashes, first_rows, frozen(copies, np.int32), None if text_hashes is None else text_hashes[firsts]
        ),
        positions=rows.text and positions_of(rows.text, vocabulary.find_all, vocabulary.size),
    )
    del rows, impacts
    leaf_words = preset.leaf_words(base, relation.classes, tree)
    progress(STAGE, STEPS, STEPS)
    tag, lineage = identity(previous, tree, origins, first_rows, hashes)
    return Model(tag, base, relation.in_rows(first_rows), tree, leaf_words, lineage=lineage, preset=settings.preset)
