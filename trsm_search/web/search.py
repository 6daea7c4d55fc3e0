"""The search page."""

from typing import TYPE_CHECKING, Any

from trsm_search.web import clusters
from trsm_search.web.links import PAGE_SIZE, Paging, SearchState, whole_number
from trsm_search.whoosh.parsing import is_empty, parse
from trsm_search.whoosh.previews import Marker, remarks, summary

if TYPE_CHECKING:
    from trsm_search import Index

SHARES = (0.25, 0.08, 0.03)
COMPARED_RANKS = 1000


def page(ix: "Index", searcher: Any) -> dict[str, Any]:
    state, has_model = SearchState.asked(), searcher.status.has_model
    path = clusters.path_to(ix.clusters[state.cluster]) if state.cluster else []
    tree = ix.clusters.to_dict(state.cluster, depth=1 if state.q else 2) if has_model else None
    values = {"state": state, "path": path, "tree": tree, "documents": searcher.doc_count()}
    if not state.q:
        return values | {"maps": clusters.maps(tree) if tree else {}}

    q, options = parse(state.q, searcher), {"expand": True, "cluster_share": state.share, "without": state.without}
    depth = (whole_number("page", 1) or 1) * PAGE_SIZE
    results = searcher.search(q, limit=depth, **options)

    # A cluster or a topic selects from these results and does not search again, so its count is what it shows.
    groups = results.by_cluster(counts=not path) if tree else {}
    topics = results.topics() if tree and not path and not state.plain else []
    topic = topics[state.topic - 1] if state.topic and state.topic <= len(topics) else None
    selected = groups.get(state.cluster, []) if path else [hit.docnum for hit in topic.hits] if topic else None
    docnums = [docnum for _, docnum in results.top_n] if selected is None else selected
    count = len(results if selected is None else selected)

    paging, beside = Paging.of(count), None
    if state.plain:
        allowed = ix.clusters.query(state.cluster) if path else None
        plain = searcher.search(q, expand=False, filter=allowed, limit=depth + COMPARED_RANKS)
        paging = Paging.of(max(count, len(plain)))
        ranked = [docnum for _, docnum in plain.top_n]
        ranks = {docnum: rank for rank, docnum in enumerate(ranked, 1)}
        beside = {"summary": summary(plain), "rows": _rows(plain, ranked, paging), "ranks": ranks}

    searched = results.clusters_searched
    values |= {"results": results, "summary": summary(results), "is_empty": is_empty(q), "shares": SHARES}
    values["remarks"] = remarks(results)
    values |= {"facets": _facets(tree, groups) if tree else [], "topics": topics, "topic": topic}
    values |= {"visits": clusters.visits(ix, searched) if searched else None}
    return values | {"rows": _rows(results, docnums, paging), "count": count, "paging": paging, "plain": beside}


def _rows(results: Any, docnums: list[int], paging: Paging) -> list[Any]:
    return list(map(Marker(results.searcher, results).preview, docnums[paging.start : paging.stop]))


def _facets(tree: clusters.Record, groups: dict[str, Any]) -> list[tuple[clusters.Record, int]]:
    """The clusters one level down that hold results, each with how many, fullest first."""
    found = [(child, groups[child["id"]]) for child in clusters.coloured(tree) if child["id"] in groups]
    counts = [(child, group if isinstance(group, int) else len(group)) for child, group in found]
    return sorted(counts, key=lambda facet: -facet[1])
