"""The cluster tree in people's words: `ix.clusters`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from whoosh import query

from trsm_search.arrays import Array
from trsm_search.clustering.description import typical_rows
from trsm_search.errors import OptionError
from trsm_search.model.records import NO_ROW
from trsm_search.model.settings import is_count
from trsm_search.model.vocabulary import UNKNOWN
from trsm_search.plugin.cluster_fields import PATH
from trsm_search.plugin.clusters import names as cluster_names
from trsm_search.plugin.clusters.outline import Outline
from trsm_search.plugin.passages import document_id, title_of

if TYPE_CHECKING:
    import networkx

    from trsm_search.plugin.index import Index

NAME_CHARACTERS = 200


class Member(NamedTuple):
    """A document of a cluster."""

    docnum: int
    id: str
    title: str
    fields: dict[str, Any]  # all that is stored


@dataclass(frozen=True)
class Cluster:
    """One cluster. It holds no file open, and lasts until the model is relearned."""

    id: str
    size: int = field(compare=False)  # its live documents when it was fetched
    _clusters: "Clusters" = field(repr=False, compare=False)

    @property
    def label(self) -> str:
        """The user's name for it, or else a few words or phrases that tell it from its siblings."""
        with self._opened() as (outline, node):
            return _name(outline, node) or outline.label(node)

    @property
    def name(self) -> str | None:
        """The user's name for it, if it has one."""
        with self._opened() as (outline, node):
            return _name(outline, node)

    @property
    def children(self) -> list["Cluster"]:
        """The clusters one level down that hold documents. A leaf has none."""
        with self._opened() as (outline, node):
            return self._clusters._of(outline, outline.children(node))

    @property
    def ancestors(self) -> list["Cluster"]:
        """The clusters above it, the root first."""
        with self._opened() as (outline, node):
            return self._clusters._of(outline, outline.tree.ancestors(node))

    @property
    def parent(self) -> "Cluster | None":
        return next(reversed(self.ancestors), None)

    @property
    def representative(self) -> list[tuple[str, float]]:
        """(word, weight), heaviest first: the top of its centroid, or the paper preset's own representative."""
        with self._opened() as (outline, node):
            return outline.representative(node)

    def typical(self, count: int = 3) -> list[Member]:
        """The documents nearest to its centroid, nearest first."""
        with self._opened() as (outline, node):
            return _typical(outline, node, _checked("count", count))

    @contextmanager
    def _opened(self) -> Iterator[tuple[Outline, int]]:
        with self._clusters._opened() as outline:
            yield outline, outline.node(self.id)


class Clusters:
    """Describes the whole index as it is now, whatever a search may have filtered out."""

    def __init__(self, ix: "Index") -> None:
        self._ix = ix

    def __getitem__(self, cluster_id: str) -> Cluster:
        with self._opened() as outline:
            return self._of(outline, [outline.node(cluster_id)])[0]

    def __contains__(self, cluster_id: str) -> bool:
        with self._opened() as outline:
            return outline.places.node_of(cluster_id) is not None

    def __iter__(self) -> Iterator[Cluster]:
        return (cluster for _, cluster in self.walk())

    @property
    def root(self) -> Cluster:
        """The cluster of all documents. Its children are the top level."""
        with self._opened() as outline:
            return self._of(outline, [0])[0]

    @property
    def leaves(self) -> list[Cluster]:
        """The smallest browsable clusters: the values of the field `cluster`."""
        with self._opened() as outline:
            return self._of(outline, filter(outline.size, outline.tree.leaves))

    def walk(self, *, depth: int | None = None) -> list[tuple[int, Cluster]]:
        """(level, cluster) from the root, at level 0, down to `depth`; each cluster comes before its children."""
        with self._opened() as outline:
            levels, nodes = zip(*outline.walk(0, _checked_depth(depth)), strict=True)
            return list(zip(levels, self._of(outline, nodes), strict=True))

    def cut(self, k: int) -> list[Cluster]:
        """Exactly k clusters that share out the documents. The cut at k + 1 splits one of them."""
        with self._opened() as outline:
            return self._of(outline, outline.tree.cut(k))

    def query(self, cluster_id: "str | Cluster") -> query.Query:
        """A Whoosh query for a cluster's documents."""
        with self._opened() as outline:
            return query.Term(outline.view.prefix + PATH, outline.places.id_of(_node(outline, cluster_id)))

    def of(self, docnum: int) -> Cluster:
        """The leaf that holds a document."""
        with self._opened() as outline:
            rows = outline.snapshot.rows
            if not is_count(docnum, 0) or docnum >= len(rows) or rows[docnum] == NO_ROW:
                raise OptionError("docnum", "the number of a document that is not deleted", docnum)
            return self._leaf(outline, outline.collection.anchors[rows[docnum : docnum + 1]])

    def place(self, text: str) -> Cluster | None:
        """The leaf that a new document with this text would join, or None if no known word relates it to any."""
        from scipy.sparse import csr_array

        from trsm_search.model.placing import place

        if not isinstance(text, str):
            raise OptionError("text", "a string", text)
        with self._opened() as outline:
            model = outline.model
            main = int(np.argmin(model.field_weights))
            chain = next(chain for chain in outline.view.analyses.values() if model.fields[main] in chain.names)
            counts = Counter(model.vocabulary.find(token.term) for token in chain.tokens(text))
            # Unknown words share one new id: they add to the document's length, as they would if it were indexed.
            words = np.array([model.vocabulary.size if word == UNKNOWN else word for word in counts], np.int32)
            row = np.array(list(counts.values()), np.float32), words * len(model.fields) + main, [0, len(words)]
            neighbours, anchors = place(model, csr_array(row, (1, (model.vocabulary.size + 1) * len(model.fields))))
            return self._leaf(outline, anchors) if outline.snapshot.live[neighbours.ids].any() else None

    def assignments(self, k: int | None = None) -> list[tuple[str, str]]:
        """(document id, cluster id) for every document, in Whoosh's order: its leaf, or its cluster in the cut at k."""
        with self._opened() as outline:
            rows = _live_rows(outline)
            nodes = outline.tree.leaves if k is None else outline.tree.cut(k)
            holders = outline.nodes_at(outline.collection.anchors[rows], nodes).tolist()
            return [(_member(outline, r).id, outline.places.id_of(n)) for r, n in zip(rows, holders, strict=True)]

    def rename(self, cluster_id: "str | Cluster", name: str | None) -> None:
        """Name a cluster, or with None give it back its learned label. The name follows it through relearning."""
        if name is not None and not (isinstance(name, str) and 0 < len(name.strip()) <= NAME_CHARACTERS):
            raise OptionError("name", f"text of 1 to {NAME_CHARACTERS} characters", name)
        name = name and name.strip()
        with self._opened() as outline:
            node, named = _node(outline, cluster_id), cluster_names.named_nodes(outline)
            entry = cluster_names.entry_of(outline, node, name) if name else None
            stale = [outline.names[named[node]]] if node in named else []
            stale += cluster_names.orphans(outline, name) if name else []
        self._ix.edit_config(lambda document: cluster_names.replace(document, stale, entry))

    @property
    def names(self) -> dict[str, str]:
        """The users' names, by the ids of the clusters that have them now."""
        with self._opened() as outline:
            named = sorted(cluster_names.named_nodes(outline).items())
            return {outline.places.id_of(node): outline.names[place]["name"] for node, place in named}

    @property
    def orphaned(self) -> list[str]:
        """The names that fit no cluster now. They are kept, and come back if a later model has their clusters."""
        with self._opened() as outline:
            return [entry["name"] for entry in cluster_names.orphans(outline)]

    def forget(self, name: str) -> None:
        """Drop an orphaned name."""
        with self._opened() as outline:
            stale = cluster_names.orphans(outline, name)
        if not stale:
            raise OptionError("The name to forget", "an orphaned one", name)
        self._ix.edit_config(lambda document: cluster_names.replace(document, stale, None))

    def to_dict(
        self, cluster_id: "str | Cluster | None" = None, *, depth: int | None = None, typical: int = 0
    ) -> dict[str, Any]:
        """The tree below a cluster, by default the root, as nested plain values.

        Each has `id`, `label`, `named`, `size`, `leaf` and `children`, and if asked, `typical` documents.
        """
        _checked("typical", typical)
        with self._opened() as outline:
            path: list[dict[str, Any]] = []
            for level, node in outline.walk(_node(outline, cluster_id) if cluster_id else 0, _checked_depth(depth)):
                path[level:] = [_record(outline, node, typical) | {"children": []}]
                if level:
                    path[level - 1]["children"].append(path[level])
            return path[0]

    def to_json(self, *, depth: int | None = None, typical: int = 0) -> str:
        """`to_dict` as JSON text."""
        return json.dumps(self.to_dict(depth=depth, typical=typical), indent=2)

    def to_networkx(self, *, depth: int | None = None) -> "networkx.DiGraph":
        """Cluster ids as nodes with `label`, `named`, `size` and `leaf`, and an edge from each to its children."""
        import networkx

        return networkx.tree_graph(self.to_dict(depth=depth))

    def linkage(self) -> Array:
        """The whole binary tree as a SciPy linkage matrix. Observation i is the i-th document of `assignments()`."""
        with self._opened() as outline:
            return outline.tree.linkage(outline.collection.anchors[_live_rows(outline)])

    @contextmanager
    def _opened(self) -> Iterator[Outline]:
        with self._ix.viewing() as view:
            yield Outline(view)

    def _of(self, outline: Outline, nodes: Iterable[int]) -> list[Cluster]:
        return [Cluster(outline.places.id_of(node), outline.size(node), self) for node in nodes]

    def _leaf(self, outline: Outline, anchor: Array) -> Cluster:
        return self._of(outline, outline.nodes_at(anchor, outline.tree.leaves))[0]


def _node(outline: Outline, cluster: str | Cluster) -> int:
    return outline.node(cluster.id if isinstance(cluster, Cluster) else cluster)


def _checked(option: str, count: int) -> int:
    if not is_count(count, 0):
        raise OptionError(option, "a whole number, 0 or more", count)
    return count


def _checked_depth(depth: int | None) -> int | None:
    return None if depth is None else _checked("depth", depth)


def _name(outline: Outline, node: int) -> str | None:
    place = cluster_names.named_nodes(outline).get(node)
    return None if place is None else outline.names[place]["name"]


def _live_rows(outline: Outline) -> Array:
    return outline.snapshot.rows[outline.snapshot.rows != NO_ROW]


def _member(outline: Outline, row: int) -> Member:
    docnum, stored = int(outline.snapshot.docnums[row]), outline.view.stored_fields(row)
    return Member(docnum, document_id(stored, outline.view.schema, docnum), title_of(stored), stored)


def _typical(outline: Outline, node: int, count: int) -> list[Member]:
    rows, model = outline.rows(node), outline.model
    firsts = outline.remembered("first copies", lambda: np.sort(model.fingerprints.rows))
    # Copies of one document are shown once.
    _, distinct = np.unique(firsts.searchsorted(rows, "right"), return_index=True)
    return [_member(outline, row) for row in typical_rows(model.documents.vectors, model.idf, rows[distinct], count)]


def _record(outline: Outline, node: int, typical: int) -> dict[str, Any]:
    name = _name(outline, node)
    record = {"id": outline.places.id_of(node), "label": name or outline.label(node), "named": name is not None}
    facts = {"size": outline.size(node), "leaf": not outline.children(node)}
    members = (
        [{"id": member.id, "title": member.title} for member in _typical(outline, node, typical)] if typical else []
    )
    return record | facts | ({"typical": members} if typical else {})
