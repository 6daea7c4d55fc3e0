"""Verifying everything that is stored: checksums, the bounds that compiled loops trust, and agreement with Whoosh."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trsm_search.arrays import Array, Lists
from trsm_search.errors import DamagedError, StoredFileError
from trsm_search.model.collection import Collection
from trsm_search.model.records import NO_ROW, Model, Segment
from trsm_search.model.terms import renumbered
from trsm_search.model.vocabulary import UNKNOWN, Vocabulary
from trsm_search.progress import Progress
from trsm_search.reading.segments import read_segment
from trsm_search.reading.view import View
from trsm_search.storage.store import Stored

STAGE = "Comparing with Whoosh's postings"


def check(view: View, progress: Progress) -> list[StoredFileError]:
    """All that is wrong. The view has a mirror of its own, so that every file has just been read from the disk."""
    store = view.mirror.store
    if view.stored is None:
        assert view.problem
        return [view.problem, *(error for error in store.damaged_bundles() if error.path != view.problem.path)]
    problems: list[StoredFileError] = [
        DamagedError(store.folder.path(name), f"has an unsound array, {fault}") for name, fault in _faults(view.stored)
    ]
    return problems or list(_disagreements(view, progress))


def _faults(stored: Stored) -> Iterator[tuple[str, str]]:
    model, manifest = stored.model, stored.manifest
    files: list[tuple[str, Any, Limits]] = [(manifest["model"]["file"], model, _model_limits(model))]
    for identity, segment in stored.segments.items():
        files.append((manifest["segments"][identity]["file"], segment, _segment_limits(model, segment)))
    for name, record, (sizes, ranges) in files:
        faults = list(_malformed(record, ""))
        faults += [path for path, size in sizes.items() if len(_part(record, path)) != size]
        faults += [path for path, bounds in ranges.items() if not _is_within(_part(record, path), *bounds)]
        if faults:
            yield name, faults[0]


Limits = tuple[dict[str, int], dict[str, tuple[int, int]]]  # arrays' lengths, and the ranges of their values


def _model_limits(model: Model) -> Limits:
    rows, words, nodes = model.rows, model.vocabulary.size, len(model.tree.start)
    sizes = {
        **dict.fromkeys(["idf", "burstiness", "vocabulary.prefixes"], words),
        "field_weights": len(model.fields),
        "relation.classes.starts": words + 1,
        "postings.starts": words * len(model.fields) + 1,
        "documents.postings.starts": words + 1,
        "documents.borrowers.starts": rows + 1,
        "documents.norms": rows,
        "fingerprints.rows": len(model.fingerprints.hashes),
        "fingerprints.copies": len(model.fingerprints.hashes),
        "tree.stop": nodes,
        "tree.parent": nodes,
    }
    ranges = {
        **dict.fromkeys(["relation.classes.ids", "documents.vectors.ids"], (0, words)),
        **dict.fromkeys(["postings.rows", "documents.postings.ids", "documents.borrowers.ids"], (0, rows)),
        **dict.fromkeys(["tree.start", "tree.stop", "fingerprints.copies"], (0, rows + 1)),
        **dict.fromkeys(["tree.browsable", "tree.leaves"], (0, nodes)),
        "fingerprints.rows": (0, rows),
        "tree.parent": (-1, nodes),
        "leaves.ids": (0, max(words, len(model.tree.leaves))),  # which of the two depends on the preset
    }
    return sizes, ranges


def _segment_limits(model: Model, segment: Segment) -> Limits:
    own, keys = len(segment.anchors), (model.vocabulary.size + segment.new_words.size) * len(model.fields)
    sizes = {"frequencies": len(segment.keys), "terms.starts": own + 1, "neighbours.starts": own + 1, "lengths": own}
    ranges = {
        "rows": (NO_ROW, model.rows + own),
        "keys": (0, keys),
        "terms.ids": (0, keys),
        "neighbours.ids": (0, model.rows),
        "anchors": (0, max(model.rows, 1)),
    }
    return sizes, ranges


def _malformed(record: Any, prefix: str) -> Iterator[str]:
    """The numbers that are not finite, and the `starts` that do not cut up the arrays beside them."""
    for name, value in record._asdict().items():
        if hasattr(value, "_fields"):
            yield from _malformed(value, f"{prefix}{name}.")
        elif name == "starts":
            parts = [record.text] if isinstance(record, Vocabulary) else record[1:]
            ends = {len(part) for part in parts}
            if not len(value) or value[0] or (np.diff(value) < 0).any() or ends != {value[-1]}:
                yield prefix + name
        elif isinstance(value, np.ndarray) and not np.isfinite(value).all():
            yield prefix + name


def _part(record: Any, path: str) -> Any:
    for name in path.split("."):
        record = getattr(record, name)
    return record


def _is_within(values: Array, least: int, limit: int) -> bool:
    return not values.size or bool(least <= values.min() and values.max() < limit)


def _disagreements(view: View, progress: Progress) -> Iterator[StoredFileError]:
    """The stored segments for which Whoosh's postings, lengths or document frequencies are not ours."""
    assert view.stored
    folder, entries = view.mirror.store.folder, view.stored.manifest["segments"]
    for place, (reader, leaf) in enumerate(zip(view.readers, view.leaves, strict=True)):
        progress(STAGE, view.offsets[place], view.offsets[-1])
        segment, name = view.stored.segments.get(leaf.identity), reader.segment().segment_id()
        try:
            matrix = read_segment(reader, view.fields)
        except Exception as error:  # Whoosh unpickles its postings, and damage can raise anything
            yield DamagedError(folder.path(name), f"is a segment that Whoosh cannot read ({error!r})", "index it again")
            continue
        if segment and not _agrees(view.stored, segment, matrix, leaf.live()):
            path = folder.path(entries[leaf.identity]["file"])
            yield DamagedError(path, f"and the model do not agree with Whoosh's segment {name}")
    progress(STAGE, view.offsets[-1], view.offsets[-1])


def _agrees(stored: Stored, segment: Segment, matrix: Any, live: Array) -> bool:
    collection = Collection(stored.model, stored.settings, [segment])
    if len(segment.rows) != len(live):
        return False
    # The words that we lack share one more id. Only deleted documents may hold them.
    ids = np.array([collection.find(term) for term in matrix.words], np.int64)
    ids[ids == UNKNOWN] = collection.word_count
    theirs = renumbered(matrix.weights, ids, collection.word_count + 1, collection.field_count)
    key_count = len(collection.frequencies)
    docnums = np.flatnonzero(live & (segment.rows != NO_ROW))  # a later update may have left out more
    frequencies = np.bincount(theirs.indices, minlength=key_count)[:key_count]
    if theirs[docnums][:, key_count:].nnz or not np.array_equal(frequencies, collection.frequencies):
        return False
    theirs, rows = theirs[docnums][:, :key_count], segment.rows[docnums]
    their_lengths = theirs.copy()
    owners = np.repeat(docnums, np.diff(theirs.indptr))
    their_lengths.data[:] = matrix.lengths[owners, theirs.indices % collection.field_count]
    return not any(
        (_by_row(collection, column)[rows] != expected).nnz
        for column, expected in (("weights", theirs), ("lengths", their_lengths))
    )


def _by_row(collection: Collection, column: str) -> Any:
    """One column of the postings, as a matrix of rows by keys."""
    parts = []
    for postings in (collection.model.postings, collection.tail_postings):
        parts.append(Lists.of(postings.starts, postings.rows, getattr(postings, column)).matrix(collection.row_count))
        parts[-1].resize(len(collection.frequencies), collection.row_count)
    return (parts[0] + parts[1]).T.tocsr()
