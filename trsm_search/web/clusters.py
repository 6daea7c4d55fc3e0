"""The page of one cluster, and the pictures of the tree."""

from typing import TYPE_CHECKING, Any, NamedTuple

from flask import request

from trsm_search.web.layout import Box, treemap
from trsm_search.web.links import Paging, State
from trsm_search.whoosh.previews import Marker
from trsm_search.whoosh.selections import Selection

if TYPE_CHECKING:
    from trsm_search import Index

HUES = 12  # as many as the style sheet has
TYPICAL_DOCUMENTS = 100
NEAREST_LEAVES = 5
# A map's width over its height, on a desktop and on a phone.
SHAPES = {"wide": 2.1, "tall": 0.6}

Record = dict[str, Any]  # as `ix.clusters.to_dict` gives


class Tile(NamedTuple):
    cluster: Record
    box: Box
    parts: list["Tile"]  # its children, placed within it


class Visit(NamedTuple):
    """The part of a top-level cluster that a search looked at."""

    cluster: Record
    turn: int  # when its first leaf was reached
    rows: int
    ranges: list[tuple[int, int]]  # (first row, rows) of each leaf visited
    share: float


def page(ix: "Index", searcher: Any, state: State) -> dict[str, Any]:
    cluster, heirs = found_by(ix, request.args["id"]) if request.args.get("id") else (ix.clusters.root, [])
    tree, path = ix.clusters.to_dict(cluster, depth=2), path_to(cluster)
    is_listed = bool(path or tree["leaf"])
    docnums = _members(ix, searcher, cluster) if is_listed else []
    paging = Paging.of(len(docnums))
    rows = list(map(Marker(searcher).preview, docnums[paging.start : paging.stop]))
    values: dict[str, Any] = {"cluster": tree, "path": path, "children": coloured(tree), "maps": maps(tree)}
    values["heirs"] = heirs
    values["names"], values["orphaned"] = ({}, []) if path else (ix.clusters.names, ix.clusters.orphaned)
    return values | {"rows": rows, "paging": paging, "words": cluster.representative if is_listed else []}


def found_by(ix: "Index", cluster_id: str) -> tuple[Any, list[Any]]:
    """The cluster to show for an id; and if relearning has retired the id, all those that took its documents."""
    successors = ix.clusters.successors(cluster_id)
    return successors[0], [] if successors[0].id == cluster_id else successors


def path_to(cluster: Any) -> list[Any]:
    """The clusters from the top level down to one. The root has none."""
    return [*cluster.ancestors, cluster][1:]


def coloured(tree: Record) -> list[Record]:
    """A cluster's children, largest first, each with the `hue` that it has on every page."""
    children = sorted(tree["children"], key=lambda child: -child["size"])
    return [child | {"hue": place % HUES} for place, child in enumerate(children)]


def maps(tree: Record) -> dict[str, list[Tile]]:
    """Two levels below a cluster as a treemap, in each shape. Areas are numbers of documents."""
    return {name: _tiles(tree, shape) for name, shape in SHAPES.items() if tree["children"]}


def fullest(tree: Record, counts: dict[str, int]) -> list[tuple[Record, int]]:
    """The clusters one level down that hold hits, each with how many, fullest first."""
    found = [(child, counts[child["id"]]) for child in coloured(tree) if child["id"] in counts]
    return sorted(found, key=lambda each: -each[1])


def visits(ix: "Index", searched: list[str], found: Selection) -> dict[str, Any] | None:
    """Where the leaves of a cluster-first search lie. A cluster is a range in tree order, so each is a strip."""
    if not searched:
        return None
    clusters = {cluster.id: cluster for cluster in (*ix.clusters.leaves, *ix.clusters.root.children)}
    leaves = [clusters[leaf] for leaf in searched if leaf in clusters]
    top, strips, counts = coloured(ix.clusters.to_dict(depth=1)), [], found.by_cluster()
    for record in top:
        span = clusters[record["id"]].span
        if turns := [turn for turn, leaf in enumerate(leaves) if leaf.span.start in span]:
            ranges = [(leaves[turn].span.start - span.start, len(leaves[turn].span)) for turn in turns]
            strips.append(Visit(record, turns[0], len(span), ranges, sum(size for _, size in ranges) / len(span)))
    strips.sort(key=lambda strip: strip.turn)
    # A leaf with no hit may have been searched only to make up the share.
    nearest = [leaf for leaf in leaves if leaf.id in counts][:NEAREST_LEAVES]
    return {"strips": strips, "skipped": len(top) - len(strips), "nearest": nearest}


def _members(ix: "Index", searcher: Any, cluster: Any) -> list[int]:
    """All of a cluster's documents: the most typical, and then the rest, which include any added since learning."""
    typical = [member.docnum for member in cluster.typical(TYPICAL_DOCUMENTS)]
    return list(dict.fromkeys([*typical, *searcher.docs_for_query(ix.clusters.query(cluster))]))


def _tiles(tree: Record, shape: float) -> list[Tile]:
    children = coloured(tree)
    placed = zip(children, treemap([child["size"] for child in children], shape), strict=True)
    return [Tile(child, box, _tiles(child, shape * box.width / box.height)) for child, box in placed]
