"""Several ways of searching one index, measured on the same judged queries."""

import os
from collections.abc import Collection, Mapping
from itertools import islice
from numbers import Integral
from typing import Any

from trsm_search.checks import checked_count
from trsm_search.errors import EvaluationError, OptionError
from trsm_search.evaluation.measures import measure
from trsm_search.evaluation.report import Evaluation
from trsm_search.evaluation.runs import DEPTH, Queries, as_queries
from trsm_search.evaluation.subjects import augmented, is_remote, subject_of
from trsm_search.progress import Progress, silent
from trsm_search.sources import read_judgements
from trsm_search.whoosh.index import PathLike

Judgements = PathLike | Mapping[Any, Mapping[Any, int]]
Systems = Mapping[str, Mapping[str, Any] | None]


def usual_systems(ix: Any, *cluster_shares: float) -> dict[str, dict[str, Any] | None]:
    """Stock Whoosh, then our search without and with expansion, then cluster-first at each share."""
    systems: dict[str, dict[str, Any] | None] = {"whoosh": None, "unexpanded": {"expand": False}}
    if is_remote(ix):  # its unexpanded search is the server's own, and only a routed index has shards to choose
        systems, cluster_shares = {"opensearch": None}, cluster_shares if ix.info()["routed"] else ()
    systems["expanded"] = {"expand": True}
    for share in cluster_shares:
        systems["cluster-first" + (f" {share:g}" if len(cluster_shares) > 1 else "")] = {
            "expand": True,
            "cluster_share": share,
        }
    return systems


def evaluate(
    ix: Any,
    queries: Queries,
    judgements: Judgements,
    *,
    cluster_share: float = 0.08,
    systems: Systems | None = None,
    baseline: str | None = None,
    depth: int = DEPTH,
    id_field: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Compare stock Whoosh with unexpanded, expanded and cluster-first search, on the queries that have judgements.

    A query is free text, of which any word may match. nDCG@10, MAP, P@10, R@100 and MRR are as trec_eval defines them:
    a grade above 0 is relevant, and is nDCG's gain. Documents that share an id count once, at the best rank.

    A query with no hits or no relevant document counts as zero, and a relevant document that the index lacks as missed.
    A query with no judgements is left out. Files that do not fit each other are warned of, or are an error if no query
    id or no relevant document meets.

    Args:
        ix: An augmented index. On OpenSearch, the baseline is the server's own BM25.
        queries: A file of queries, or a mapping from query id to free text or to a Whoosh query.
        judgements: A file of judgements, or a mapping from query id to {document id: grade}.
        cluster_share: The share of the documents that cluster-first search is asked to search.
        systems: In place of those four, a mapping from a name to options of `search`, or to None for stock Whoosh.
        baseline: The name of the system that the others are compared with. By default the first.
        depth: The most hits for one query.
        id_field: The stored field that the judgements name documents by. By default `id`, or else a unique one.
        progress: Called with (stage, done, total) as the work goes on.

    Example:
        print(trsm_search.evaluate(ix, "queries.jsonl", "qrels.tsv"))
    """
    systems = usual_systems(ix, cluster_share) if systems is None else systems
    if not isinstance(systems, Mapping) or not all(isinstance(o, Mapping | None) for o in systems.values()):
        raise OptionError("systems", "a mapping from a name to options of search, or to None", systems)
    baseline = next(iter(systems), "") if baseline is None else baseline
    if baseline not in systems:
        raise OptionError("baseline", f"one of the systems ({', '.join(systems)})", baseline)
    checked_count("depth", depth)
    asked, grades = as_queries(queries), _as_judgements(judgements)
    warnings = _check_queries(asked, grades)
    asked = {name: query for name, query in asked.items() if name in grades}

    with subject_of(augmented(ix), id_field) as subject:
        for options in systems.values():  # finds a bad option early, and keeps loading and compiling out of the times
            list(subject.outcomes(dict(islice(asked.items(), 1)), depth, options or {}))
        warnings += _check_documents([grades[name] for name in asked], subject)
        per_query: dict[str, dict[str, dict[str, float]]] = {system: {} for system in systems}
        for system, options in systems.items():
            for done, (name, hits, share, seconds) in enumerate(subject.outcomes(asked, depth, options), 1):
                facts = {"hits": len(hits), "share_searched": share, "milliseconds": 1000 * seconds}
                per_query[system][name] = measure(list(hits), grades[name]) | facts
                progress(system, done, len(asked))
    return Evaluation(per_query, baseline, warnings)


def _as_judgements(judgements: Judgements) -> dict[str, dict[str, int]]:
    if isinstance(judgements, str | os.PathLike):
        return read_judgements(judgements)
    allowed = "a file, or a mapping from query id to {document id: whole-number grade}"
    if not isinstance(judgements, Mapping):
        raise OptionError("judgements", allowed, type(judgements).__name__)
    for name, grades in judgements.items():
        if not isinstance(grades, Mapping) or not all(isinstance(grade, Integral) for grade in grades.values()):
            raise OptionError("judgements", allowed, {name: grades})
    return {str(q): {str(d): int(g) for d, g in grades.items()} for q, grades in judgements.items() if grades}


def _check_queries(queries: dict[str, Any], grades: dict[str, dict[str, int]]) -> list[str]:
    unjudged, absent = [name for name in queries if name not in grades], [n for n in grades if n not in queries]
    # Cranfield's files do this. Some ids meet by accident, and every figure would be wrong.
    by_position = bool(absent) and grades.keys() == set(map(str, range(1, len(queries) + 1)))
    advice = "the judgements seem to number the queries 1, 2, 3... in their order, so renumber them (--renumber)"
    if len(unjudged) == len(queries) or by_position:
        raise EvaluationError(
            f"The queries' ids ({_some(unjudged)}) are not those in the judgements ({_some(absent)}): "
            f"{advice if by_position else 'give both the same ids'}."
        )
    barren = [name for name in queries if name in grades and max(grades[name].values()) <= 0]
    groups = {
        "Queries without judgements, left out": unjudged,
        "Judged queries that are not among the queries, left out": absent,
        "Queries with no relevant document, counted as zero": barren,
    }
    return [f"{what}: {len(names):,} ({_some(names)})." for what, names in groups.items() if names]


def _check_documents(grades: list[dict[str, int]], subject: Any) -> list[str]:
    relevant = {document for judged in grades for document, grade in judged.items() if grade > 0}
    if not relevant:
        raise EvaluationError("The judgements call no document relevant to these queries: that takes a grade above 0.")
    held = subject.ids(relevant)
    missing = sorted(relevant - held)
    if len(missing) == len(relevant):
        raise EvaluationError(
            f"No relevant document ({_some(missing)}) is in the index, whose field {subject.id_field!r} holds "
            f"{_some(sorted(held))}: give both the same ids, or name another field with --id-field or id_field."
        )
    what = "Relevant documents that are not in the index, counted as missed"
    return [f"{what}: {len(missing):,} of {len(relevant):,} ({_some(missing)})."] if missing else []


def _some(names: Collection[str]) -> str:
    return ", ".join(map(repr, islice(names, 3))) + (", ..." if len(names) > 3 else "") or "none"
