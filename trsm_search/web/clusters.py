"""The page of one cluster, and the pictures of the tree."""

from typing import TYPE_CHECKING, Any, NamedTuple

from flask import request

from trsm_search.web.layout import Box, treemap
from trsm_search.web.links import Paging
from trsm_search.whoosh.previews import Marker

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


def page(ix: "Index", searcher: Any) -> dict[str, Any]:
    cluster = ix.clusters[request.args["id"]] if request.args.get("id") else ix.clusters.root
    tree, path = ix.clusters.to_dict(cluster, depth=2), path_to(cluster)
    typical = cluster.typical(TYPICAL_DOCUMENTS) if path or tree["leaf"] else []
    paging, marker = Paging.of(len(typical)), Marker(searcher)
    rows = [marker.preview(member.docnum) for member in typical[paging.start : paging.stop]]
    values: dict[str, Any] = {"cluster": tree, "path": path, "children": coloured(tree), "maps": maps(tree)}
    values["every"] = str(ix.clusters.query(cluster))
    return values | {"rows": rows, "paging": paging, "words": cluster.representative if typical else []}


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


def visits(ix: "Index", searched: list[str]) -> dict[str, Any]:
    """Where the leaves of a cluster-first search lie. A cluster is a range in tree order, so each is a strip."""
    clusters = {cluster.id: cluster for cluster in (*ix.clusters.leaves, *ix.clusters.root.children)}
    leaves, top, strips = (
        [clusters[leaf] for leaf in searched if leaf in clusters],
        coloured(ix.clusters.to_dict(depth=1)),
        [],
    )
    for record in top:
        span = clusters[record["id"]].span
        if turns := [turn for turn, leaf in enumerate(leaves) if leaf.span.start in span]:
            ranges = [(leaves[turn].span.start - span.start, len(leaves[turn].span)) for turn in turns]
            strips.append(Visit(record, turns[0], len(span), ranges, sum(size for _, size in ranges) / len(span)))
    strips.sort(key=lambda strip: strip.turn)
    return {"strips": strips, "skipped": len(top) - len(strips), "nearest": leaves[:NEAREST_LEAVES]}


def _tiles(tree: Record, shape: float) -> list[Tile]:
    children = coloured(tree)
    placed = zip(children, treemap([child["size"] for child in children], shape), strict=True)
    return [Tile(child, box, _tiles(child, shape * box.width / box.height)) for child, box in placed]
