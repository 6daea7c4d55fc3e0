"""The search page, and the completions for its box."""

import re
from typing import TYPE_CHECKING, Any

from flask import g

from trsm_search.web import clusters, columns
from trsm_search.web.links import PAGE_SIZE, Paging, State
from trsm_search.whoosh.parsing import is_empty, parse
from trsm_search.whoosh.selections import Selection

if TYPE_CHECKING:
    from trsm_search import Index

SHARES = (0.25, 0.08, 0.03)
COMPARED_RANKS = 1000
COMPLETIONS = 7
COMPLETED_CHARACTERS = 300


def page(ix: "Index", searcher: Any, state: State) -> dict[str, Any]:
    state = state._replace(q="*") if state.filter and not state.q else state
    cluster, heirs = clusters.found_by(ix, state.cluster) if state.cluster else (None, [])
    state, path = (state._replace(cluster=cluster.id), clusters.path_to(cluster)) if cluster else (state, [])
    g.kept = state._replace(filter=(), sort="")  # a page about a mistake keeps the parts that were found sound
    table = columns.Table(searcher, state)
    g.kept = state
    tree = ix.clusters.to_dict(state.cluster, depth=1 if state.q else 2) if searcher.status.has_model else None
    in_cluster = ix.clusters.query(state.cluster) if path else None
    values: dict[str, Any] = {"state": state, "heirs": heirs, "path": path, "tree": tree, "table": table}
    if not state.q:
        count = tree["size"] if tree else searcher.doc_count()
        return values | {"documents": count, "maps": clusters.maps(tree) if tree else {}}

    q = parse(state.q, searcher)
    results = results_of(searcher, q, state)
    found = Selection(results)
    topics = results.topics() if tree and state.q != "*" else []
    topic = topics[state.topic - 1] if state.topic and state.topic <= len(topics) else None

    # Each list in the margin counts the hits that pass every choice but its own, so a count is what its link shows.
    def chosen(hits: Selection, *, but: str = "") -> Selection:
        hits = hits.among(hit.docnum for hit in topic.hits) if topic and but != "topic" else hits
        hits = hits if but == "cluster" else hits.matching(in_cluster)
        return hits if but == "columns" else hits.matching(table.query())

    shown, in_any_topic, in_any_cluster = chosen(found), chosen(found, but="topic"), chosen(found, but="cluster")
    plain = chosen(Selection(searcher.search(q, expand=False))) if state.plain else None
    paging, counts = Paging.of(max(len(shown), len(plain or ()))), in_any_cluster.by_cluster() if tree else {}
    values |= {"results": results, "is_empty": is_empty(q), "shares": SHARES, "paging": paging, "topic": topic}
    values["state"] = state._replace(page=paging.number if state.page else None)
    values["corrected"] = _corrected(state.q, results.corrections)
    values["ours"] = _listing(table.ordered(shown), paging, table)
    values["plain"] = None if plain is None else _listing(table.ordered(plain), paging, table)
    values["topics"] = [(each, len(in_any_topic.among(hit.docnum for hit in each.hits))) for each in topics]
    values["clusters"] = clusters.fullest(tree, counts) if tree else []
    values |= {"counts": counts, "in_any_cluster": len(in_any_cluster), "found": len(found)}
    values["facets"] = table.facets(chosen(found, but="columns"))
    values["visits"] = clusters.visits(ix, results.clusters_searched, found) if len(found) and state.share else None
    return values


def results_of(searcher: Any, q: Any, state: State) -> Any:
    return searcher.search(q, limit=PAGE_SIZE, expand=True, cluster_share=state.share, without=state.without)


def completions(ix: "Index", searcher: Any, state: State) -> list[str]:
    """Ways to finish the query's last word, from the documents of the chosen cluster that pass the filters."""
    if len(state.q) > COMPLETED_CHARACTERS:
        return []
    allowed = columns.Table(searcher, state).query()
    if state.cluster:
        in_cluster = ix.clusters.query(state.cluster)
        allowed = in_cluster if allowed is None else allowed & in_cluster
    return list(searcher.complete(state.q, limit=COMPLETIONS, filter=allowed))


def _listing(hits: Selection, paging: Paging, table: columns.Table) -> dict[str, Any]:
    """One ranking as the page shows it."""
    rows = list(map(hits.results.marker.preview, hits.docnums[paging.start : paging.stop].tolist()))
    ranks = {docnum: rank for rank, docnum in enumerate(hits.docnums[: paging.stop + COMPARED_RANKS].tolist(), 1)}
    values = {row.docnum: table.values(row.docnum) for row in rows}
    return {"rows": rows, "count": len(hits), "related": hits.related_count, "ranks": ranks, "columns": values}


def _corrected(text: str, corrections: list[tuple[str, str]]) -> str:
    """The query as it was searched for, or nothing if that is as it was typed."""
    searched = dict(corrections)
    return re.sub(r"\w+", lambda word: searched.get(word[0].lower(), word[0]), text) if searched else ""
