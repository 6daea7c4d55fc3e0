"""What a new model takes from the one before it: its clusters and their ids."""

import zlib
from itertools import count

import numpy as np

from trsm_search.clusters import placing
from trsm_search.clusters.lineage import NO_LINEAGE, Lineage, inherit, inherited_ids
from trsm_search.clusters.tree import Tree
from trsm_search.corpus.records import NO_ROW, Base
from trsm_search.corpus.terms import NEAR_COPY, TermMatrix, fingerprints, word_counts
from trsm_search.model.fitting import numbered_as, twins_of
from trsm_search.model.model import Model
from trsm_search.numerics.arrays import Array

TAG_LETTERS = "bcdfghjklmnpqrstvwxz"


def origins_in(base: Base, matrix: TermMatrix, fields: list[str], text_hashes: Array | None) -> Array:
    """For each of some distinct documents: its row in an earlier base, or that of its former version, or NO_ROW."""
    (weights, _), known = numbered_as(base, matrix), base.fingerprints
    twins = np.full(weights.shape[0], NO_ROW)
    if fields == base.fields:
        twins = twins_of(
            base, fingerprints(weights, matrix.lengths, None if known.text_hashes is None else text_hashes)
        )
    origins = np.append(known.rows, NO_ROW)[twins].astype(np.int64)
    others, gone = np.flatnonzero(twins == NO_ROW), np.setdiff1d(known.rows, origins)
    if len(others) and len(gone):
        by_field = dict(zip(base.fields, base.field_weights, strict=True))
        nearest = placing.nearest(base, word_counts(weights[others], [by_field.get(name, 1.0) for name in fields]))
        nearest = nearest.where((nearest.weights > NEAR_COPY) & np.isin(nearest.ids, gone))
        found = np.diff(nearest.starts) > 0
        origins[others[found]] = nearest.ids[nearest.starts[:-1][found]]
    return origins


def is_unchanged(base: Base, origins: Array, copies: Array) -> bool:
    """Whether some distinct documents are just those of a base."""
    order, known = np.argsort(origins), np.argsort(base.fingerprints.rows)
    is_same = np.array_equal(origins[order], base.fingerprints.rows[known]) and copies.sum() == base.rows
    return bool(is_same and np.array_equal(copies[order], base.fingerprints.copies[known]))


def identity(previous: Model | None, tree: Tree, origins: Array, rows: Array, hashes: Array) -> tuple[str, Lineage]:
    """A new model's tag and lineage. The arrays are by distinct document: its old row, its new row and its hash."""
    checksum = zlib.crc32(b"".join(array.tobytes() for array in (hashes, rows, tree.start)))
    tags = ("".join(TAG_LETTERS[(checksum + n) // 20**place % 20] for place in range(4)) for n in count())
    if previous is None:
        return next(tags), NO_LINEAGE
    if all(map(np.array_equal, (rows, *tree), (origins, *previous.tree))):
        return previous.tag, previous.lineage
    ids, known = inherited_ids(previous.lineage), origins != NO_ROW

    def id_of(node: int) -> str:
        return ids.get(node) or f"{previous.tag}{node}"

    lineage = inherit(previous.tree, id_of, previous.lineage, tree, origins[known], rows[known])
    return next(tag for tag in tags if not lineage.ids.starting(tag.encode()) and tag != previous.tag), lineage
