"""Searching for many queries, and writing the rankings as a TREC run."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from trsm_search.checks import checked_count
from trsm_search.errors import EvaluationError, OptionError
from trsm_search.evaluation.subjects import augmented, subject_of
from trsm_search.numerics.arrays import Array
from trsm_search.progress import Progress, silent
from trsm_search.sources import read_queries
from trsm_search.whoosh.index import PathLike

DEPTH = 1000
_UNWRITABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]")

Queries = PathLike | Mapping[Any, Any]  # texts or Whoosh queries, by id


def run(
    ix: Any,
    queries: Queries,
    *,
    depth: int = DEPTH,
    tag: str = "trsm",
    id_field: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Iterator[str]:
    """A TREC run, as one string of lines for each query, which trec_eval reads in the order that we rank.

    A line is `query Q0 document rank score tag`. trec_eval sorts by score in single precision, so tied scores are
    lowered by the least amount that keeps our order. An id with whitespace is an error. A query with no hits has no
    lines; `trec_eval -c` counts it as zero, as `evaluate` does.

    Args:
        ix: An augmented index, of Whoosh or OpenSearch.
        queries: A file of queries, or a mapping from query id to free text or to a Whoosh query.
        depth: The most hits for one query.
        tag: The run's name, in its last column.
        id_field: The stored field that names documents. By default `id`, or else a unique one.
        progress: Called with (stage, done, total) as the work goes on.
        options: Any that `search` takes, such as `expand` and `cluster_share`.

    Example:
        Path("expanded.run").write_text("".join(trsm_search.run(ix, "queries.jsonl")))
    """
    asked = as_queries(queries)
    _check_words("tag", [tag])
    _check_words("query id", asked)
    checked_count("depth", depth)
    return _lines(augmented(ix), asked, depth, tag, id_field, progress, options)


def _lines(
    ix: Any, asked: dict[str, Any], depth: int, tag: str, id_field: str | None, progress: Progress, options: Any
) -> Iterator[str]:
    with subject_of(ix, id_field) as subject:
        for done, (name, ranking, _, _) in enumerate(subject.outcomes(asked, depth, options), 1):
            _check_words("document id", ranking)
            hits = enumerate(zip(ranking, untied(list(ranking.values())).tolist(), strict=True), 1)
            yield "".join([f"{name} Q0 {document} {rank} {score:.9g} {tag}\n" for rank, (document, score) in hits])
            progress("Searching", done, len(asked))


def as_queries(queries: Queries) -> dict[str, Any]:
    if isinstance(queries, str | os.PathLike):
        return read_queries(queries)
    if not isinstance(queries, Mapping):
        raise OptionError("queries", "a file, or a mapping from id to text", type(queries).__name__)
    return {str(name): query for name, query in queries.items()}


def untied(scores: list[float]) -> Array:
    """Single-precision scores, each lowered as little as makes them fall strictly.

    trec_eval ignores ranks: it sorts by score in single precision, and breaks ties by document id.
    """

    def reflected(bits: Array) -> Array:  # between a float's bits and its place among all floats, either way
        return np.where(bits < 0, -(2**31) - bits, bits)

    steps = np.arange(len(scores))
    places = reflected(np.array(scores, np.float32).view(np.int32).astype(np.int64))
    return reflected(np.minimum.accumulate(places + steps) - steps).astype(np.int32).view(np.float32)


def _check_words(kind: str, words: Iterable[str]) -> None:
    if _UNWRITABLE.search("".join(words)) or not all(words):
        word = next(word for word in words if not word or _UNWRITABLE.search(word))
        raise EvaluationError(
            f"A TREC run cannot hold the {kind} {word!r}: use one that is not empty and has no space or control "
            "character."
        )
