"""Verifying what is stored beyond its checksums: the bounds that compiled loops trust, and agreement with the index."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trsm_search.corpus.aligning import LAST_POSITION
from trsm_search.corpus.collection import Collection
from trsm_search.corpus.records import NO_ROW, Record
from trsm_search.corpus.source import Source
from trsm_search.corpus.terms import TermMatrix, renumbered
from trsm_search.corpus.text import FIELD_GAP
from trsm_search.corpus.vocabulary import UNKNOWN, Vocabulary
from trsm_search.errors import DamagedError, StoredFileError
from trsm_search.model.model import Model
from trsm_search.numerics.arrays import Array
from trsm_search.progress import Progress
from trsm_search.storage.formats import value_at
from trsm_search.storage.layout import MODEL, RECORD, Layout
from trsm_search.storage.store import Store, Stored
from trsm_search.thesaurus.relation import Kind

STAGE = "Comparing with Whoosh's postings"


def check(store: Store, stored: Stored, source: Source, progress: Progress) -> list[StoredFileError]:
    """All that is wrong with a state that has just been read from the disk."""
    model, manifest = stored.model, stored.manifest
    files = [(manifest.model, _unsound(model, MODEL, _sizes(model)))]
    files += [
        (manifest.segments[name], _unsound(each, RECORD, _sizes(model, each))) for name, each in stored.records.items()
    ]
    problems: list[StoredFileError] = [
        DamagedError(store.folder.path(entry["file"]), f"has an unsound array, {faults[0]}")
        for entry, faults in files
        if faults
    ]
    return problems or list(_disagreements(store, stored, source, progress))


def _sizes(model: Model, record: Record | None = None) -> dict[str, int]:
    """The sizes that the layouts name."""
    base = model.base
    rows, words, fields = base.rows, base.vocabulary.size, len(base.fields)
    sizes = {"rows": rows, "words": words, "fields": fields, "keys": words * fields, "nodes": len(model.tree.start)}
    sizes |= {"distinct": len(base.fingerprints.hashes), "words or leaves": max(words, len(model.tree.leaves))}
    phrases, substitutes, passages = model.relation[2:5]
    sizes |= {"phrases": phrases.size, "entries": words + phrases.size, "kinds": Kind.EDIT}
    sizes |= {"substitutes": len(substitutes.pairs), "grounds": len(substitutes.witnesses)}
    sizes["ids"] = model.lineage.ids.size
    if passages:
        sizes |= {"passages": len(passages.rows), "passage entries": len(passages.ids)}
    if base.positions:
        sizes |= {"spellings": base.positions.spellings.keys.size, "places": int(base.positions.row_starts[-1])}
    if record and record.text:
        sizes |= {"forms": record.text.terms.size, "places in a row": (LAST_POSITION + FIELD_GAP) * fields}
    if record:
        own, keys = len(record.anchors), (words + record.new_words.size) * fields
        sizes |= {"own": own, "rows and own": rows + own, "rows or 1": rows or 1}
        sizes |= {"keys and new": keys, "held keys": len(record.keys)}
    return sizes | {f"{name} + 1": size + 1 for name, size in sizes.items()}


def _unsound(record: Any, layout: Layout, sizes: dict[str, int]) -> list[str]:
    faults = list(_malformed(record, ""))
    for name, part in layout.items():
        if (values := value_at(record, part.path)) is not None:
            is_beyond = part.limit and ((values < part.least) | (values >= sizes[part.limit])).any()
            if is_beyond or (part.length and len(values) != sizes[part.length]):
                faults.append(name)
    return faults


def _malformed(record: Any, prefix: str) -> Iterator[str]:
    """The numbers that are not finite, and the `starts` that do not cut up the arrays beside them."""
    for name, value in record._asdict().items():
        if hasattr(value, "_fields"):
            yield from _malformed(value, f"{prefix}{name}.")
        elif name.endswith("_starts"):
            if not len(value) or value[0] or (np.diff(value) < 0).any() or value[-1] >= 2**32:
                yield prefix + name
        elif name == "starts":
            parts = [record.text] if isinstance(record, Vocabulary) else record[1:4]
            ends = {len(part) for part in parts}
            if not len(value) or value[0] or (np.diff(value) < 0).any() or ends != {value[-1]}:
                yield prefix + name
        elif isinstance(value, np.ndarray) and not np.isfinite(value).all():
            yield prefix + name


def _disagreements(store: Store, stored: Stored, source: Source, progress: Progress) -> Iterator[StoredFileError]:
    """The stored segments for which the index's postings, lengths or document frequencies are not ours."""
    for number, segment in enumerate(source.segments):
        progress(STAGE, number, len(source.segments))
        record, name = stored.records.get(segment.identity), segment.identity.rpartition("-")[0]
        try:
            matrix = source.term_matrix(number, stored.model.base.fields, False)
        except Exception as error:  # Whoosh unpickles its postings, and damage can raise anything
            problem = f"is a segment that Whoosh cannot read ({error!r})"
            yield DamagedError(store.folder.path(name), problem, "index it again")
            continue
        if record and not _agrees(Collection(stored.model.base, [record]), matrix, segment.live()):
            path = store.folder.path(stored.manifest.segments[segment.identity]["file"])
            yield DamagedError(path, f"and the model do not agree with Whoosh's segment {name}")
    progress(STAGE, len(source.segments), len(source.segments))


def _agrees(collection: Collection, matrix: TermMatrix, live: Array) -> bool:
    rows, key_count = collection.records[0].rows, len(collection.frequencies)
    if len(rows) != len(live):
        return False
    # The words that we lack share one more id. Only deleted documents may hold them.
    ids = np.array([collection.find(term) for term in matrix.words], np.int64)
    ids[ids == UNKNOWN] = collection.word_count
    theirs = renumbered(matrix.weights, ids, collection.word_count + 1, collection.field_count)
    docnums = np.flatnonzero(live & (rows != NO_ROW))  # a later update may have left out more
    frequencies = np.bincount(theirs.indices, minlength=key_count)[:key_count]
    if theirs[docnums][:, key_count:].nnz or not np.array_equal(frequencies, collection.frequencies):
        return False
    theirs = theirs[docnums][:, :key_count]
    lengths = theirs.copy()
    lengths.data[:] = matrix.lengths[docnums.repeat(np.diff(theirs.indptr)), theirs.indices % collection.field_count]
    expected = {"weights": theirs, "lengths": lengths}
    return not any((collection.by_row(column)[rows[docnums]] != expected[column]).nnz for column in expected)
