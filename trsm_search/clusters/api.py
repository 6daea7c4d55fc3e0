"""The cluster tree in people's words: `ix.clusters`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from trsm_search.checks import checked_count
from trsm_search.clusters.described import DescribedTree, Member
from trsm_search.clusters.names import Name, name_of, named_nodes, new_name, orphans
from trsm_search.clusters.placing import place
from trsm_search.corpus.records import NO_ROW, key_of
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.errors import OptionError, UnknownClusterError
from trsm_search.numerics.arrays import Array, csr

if TYPE_CHECKING:
    import networkx

NAME_CHARACTERS = 200


class Home(Protocol):
    """The index that a Clusters belongs to."""

    def tree(self) -> AbstractContextManager[DescribedTree]:
        """The tree as it is now."""

    def replace_names(self, stale: list[Name], new: Name | None) -> None: ...

    def cluster_query(self, cluster_id: str) -> Any:
        """The search engine's query for a cluster's documents."""


@dataclass(frozen=True)
class Cluster:
    """One cluster. It holds no file open, and follows its id through relearning."""

    id: str
    size: int = field(compare=False)  # its live documents when it was fetched
    span: range = field(repr=False, compare=False)  # where it lies in tree order, among the documents learned from
    _home: Home = field(repr=False, compare=False)

    @property
    def label(self) -> str:
        """The user's name for it, or else a few words or phrases that tell it from its siblings."""
        with self._opened() as (tree, node):
            return name_of(tree, node) or tree.label(node)

    @property
    def name(self) -> str | None:
        """The user's name for it, if it has one."""
        with self._opened() as (tree, node):
            return name_of(tree, node)

    @property
    def children(self) -> list["Cluster"]:
        """The clusters one level down that hold documents. A leaf has none."""
        with self._opened() as (tree, node):
            return _clusters(self._home, tree, tree.children(node))

    @property
    def ancestors(self) -> list["Cluster"]:
        """The clusters above it, the root first."""
        with self._opened() as (tree, node):
            return _clusters(self._home, tree, tree.tree.ancestors(node))

    @property
    def parent(self) -> "Cluster | None":
        return next(reversed(self.ancestors), None)

    @property
    def representative(self) -> list[tuple[str, float]]:
        """(word, weight), heaviest first: the top of its centroid, or the paper preset's own representative."""
        with self._opened() as (tree, node):
            return tree.representative(node)

    def typical(self, count: int = 3) -> list[Member]:
        """The documents nearest to its centroid, nearest first."""
        with self._opened() as (tree, node):
            return tree.typical(node, checked_count("count", count, 0))

    @contextmanager
    def _opened(self) -> Iterator[tuple[DescribedTree, int]]:
        with self._home.tree() as tree:
            yield tree, tree.node(self.id)


class Clusters:
    """Describes the whole index as it is now, whatever a search may have filtered out.

    Example:
        for cluster in ix.clusters.root.children:
            print(cluster.id, cluster.size, cluster.label)
    """

    def __init__(self, home: Home) -> None:
        self._home = home

    def __getitem__(self, cluster_id: str) -> Cluster:
        return self.successors(cluster_id)[0]

    def __contains__(self, cluster_id: str) -> bool:
        try:
            return bool(self.successors(cluster_id))
        except UnknownClusterError:
            return False

    def __iter__(self) -> Iterator[Cluster]:
        return (cluster for _, cluster in self.walk())

    @property
    def root(self) -> Cluster:
        """The cluster of all documents. Its children are the top level."""
        with self._home.tree() as tree:
            return _clusters(self._home, tree, [0])[0]

    @property
    def leaves(self) -> list[Cluster]:
        """The smallest browsable clusters: the values of the field `cluster`."""
        with self._home.tree() as tree:
            return _clusters(self._home, tree, filter(tree.membership.size, tree.tree.leaves))

    def walk(self, *, depth: int | None = None) -> list[tuple[int, Cluster]]:
        """(level, cluster) from the root, at level 0, down to `depth`; each cluster comes before its children."""
        with self._home.tree() as tree:
            levels, nodes = zip(*tree.walk(0, _checked_depth(depth)), strict=True)
            return list(zip(levels, _clusters(self._home, tree, nodes), strict=True))

    def cut(self, k: int) -> list[Cluster]:
        """Exactly k clusters that share out the documents. The cut at k + 1 splits one of them."""
        with self._home.tree() as tree:
            return _clusters(self._home, tree, tree.tree.cut(k))

    def successors(self, cluster_id: "str | Cluster") -> list[Cluster]:
        """The clusters that an id stands for: the one that has it or, if it is retired, those that took its documents.

        The one that took most comes first, and is what `clusters[cluster_id]` gives.
        """
        with self._home.tree() as tree:
            return _clusters(self._home, tree, tree.membership.nodes_of(_id(cluster_id)))

    def query(self, cluster_id: "str | Cluster") -> Any:
        """A Whoosh query for a cluster's documents. It can be stored, since it holds only the id."""
        self.successors(cluster_id)
        return self._home.cluster_query(_id(cluster_id))

    def of(self, docnum: int) -> Cluster:
        """The leaf that holds a document."""
        with self._home.tree() as tree:
            return self._leaf(tree, tree.membership.anchors[[tree.snapshot.row_of(docnum)]])

    def place(self, text: str) -> Cluster | None:
        """The leaf that a new document with this text would join, or None if no known word relates it to any."""
        if not isinstance(text, str):
            raise OptionError("text", "a string", text)
        with self._home.tree() as tree:
            base = tree.base
            main, size, field_count = int(np.argmin(base.field_weights)), base.vocabulary.size, len(base.fields)
            tokens = tree.corpus.source.analyzer(base.fields[main]).tokens(text)
            counts = Counter(base.vocabulary.find(token.term) for token in tokens)
            # Unknown words share one new id: they add to the document's length, as they would if it were indexed.
            words = np.array([size if word == UNKNOWN else word for word in counts], np.int32)
            row = np.array(list(counts.values()), np.float32), key_of(words, main, field_count), [0, len(words)]
            neighbours, anchors = place(base, tree.tree, csr(row, (1, (size + 1) * field_count)))
            return self._leaf(tree, anchors) if tree.snapshot.live[neighbours.ids].any() else None

    def assignments(self, k: int | None = None) -> list[tuple[str, str]]:
        """(document id, cluster id) for every document, in Whoosh's order: its leaf, or its cluster in the cut at k."""
        with self._home.tree() as tree:
            rows = _live_rows(tree)
            nodes = tree.tree.leaves if k is None else tree.tree.cut(k)
            holders = tree.tree.holding(tree.membership.anchors[rows], nodes).tolist()
            return [(tree.member(r).id, tree.membership.id_of(n)) for r, n in zip(rows, holders, strict=True)]

    def rename(self, cluster_id: "str | Cluster", name: str | None) -> None:
        """Name a cluster, or with None give it back its learned label. The name follows it through relearning."""
        if name is not None and not (isinstance(name, str) and 0 < len(name.strip()) <= NAME_CHARACTERS):
            raise OptionError("name", f"text of 1 to {NAME_CHARACTERS} characters", name)
        name = name and name.strip()
        with self._home.tree() as tree:
            node, named = _node(tree, cluster_id), named_nodes(tree)
            entry = new_name(tree, node, name) if name else None
            stale = [named[node]] if node in named else []
            stale += orphans(tree, name) if name else []
        self._home.replace_names(stale, entry)

    @property
    def names(self) -> dict[str, str]:
        """The users' names, by the ids of the clusters that have them now."""
        with self._home.tree() as tree:
            named = sorted(named_nodes(tree).items())
            return {tree.membership.id_of(node): entry["name"] for node, entry in named}

    @property
    def orphaned(self) -> list[str]:
        """The names that fit no cluster now. They are kept, and come back if a later model has their clusters."""
        with self._home.tree() as tree:
            return [entry["name"] for entry in orphans(tree)]

    def forget(self, name: str) -> None:
        """Drop an orphaned name."""
        with self._home.tree() as tree:
            stale = orphans(tree, name)
        if not stale:
            raise OptionError("The name to forget", "an orphaned one", name)
        self._home.replace_names(stale, None)

    def to_dict(
        self, cluster_id: "str | Cluster | None" = None, *, depth: int | None = None, typical: int = 0
    ) -> dict[str, Any]:
        """The tree below a cluster, by default the root, as nested plain values.

        Each has `id`, `label`, `named`, `size`, `leaf` and `children`, and if asked, `typical` documents.
        """
        checked_count("typical", typical, 0)
        with self._home.tree() as tree:
            path: list[dict[str, Any]] = []
            for level, node in tree.walk(_node(tree, cluster_id) if cluster_id else 0, _checked_depth(depth)):
                path[level:] = [_record(tree, node, typical) | {"children": []}]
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
        with self._home.tree() as tree:
            return tree.tree.linkage(tree.membership.anchors[_live_rows(tree)])

    def _leaf(self, tree: DescribedTree, anchor: Array) -> Cluster:
        return _clusters(self._home, tree, tree.tree.holding(anchor, tree.tree.leaves))[0]


def _clusters(home: Home, tree: DescribedTree, nodes: Iterable[int]) -> list[Cluster]:
    size, start, stop = tree.membership.size, tree.tree.start, tree.tree.stop
    return [Cluster(tree.membership.id_of(node), size(node), range(start[node], stop[node]), home) for node in nodes]


def _id(cluster: str | Cluster) -> str:
    return cluster.id if isinstance(cluster, Cluster) else cluster


def _node(tree: DescribedTree, cluster: str | Cluster) -> int:
    return tree.node(_id(cluster))


def _checked_depth(depth: int | None) -> int | None:
    return None if depth is None else checked_count("depth", depth, 0)


def _live_rows(tree: DescribedTree) -> Array:
    return tree.snapshot.rows[tree.snapshot.rows != NO_ROW]


def _record(tree: DescribedTree, node: int, typical: int) -> dict[str, Any]:
    name = name_of(tree, node)
    record = {"id": tree.membership.id_of(node), "label": name or tree.label(node), "named": name is not None}
    record |= {"size": tree.membership.size(node), "leaf": not tree.children(node)}
    if typical:
        record["typical"] = [{"id": member.id, "title": member.title} for member in tree.typical(node, typical)]
    return record
