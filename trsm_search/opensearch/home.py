"""What `remote.thesaurus` and `remote.clusters` ask of their index."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from trsm_search.clusters.api import Cluster, Clusters
from trsm_search.clusters.described import DescribedTree
from trsm_search.clusters.membership import Membership
from trsm_search.clusters.names import Name
from trsm_search.corpus.field_names import CLUSTER_FIELDS
from trsm_search.errors import EditError, OptionError, TrsmError
from trsm_search.numerics.arrays import Array
from trsm_search.opensearch.following import Follower
from trsm_search.opensearch.placing import Placer
from trsm_search.opensearch.results import check_written
from trsm_search.opensearch.server import Json
from trsm_search.opensearch.store import CONFIG
from trsm_search.opensearch.streaming import EVERYTHING, hits_with_ids, searchable_writes
from trsm_search.storage.config import checked_config, replace_names, write_edits
from trsm_search.thesaurus.editing import Editor
from trsm_search.thesaurus.spelled import SpelledRelation


class RemoteHome:
    def __init__(self, follower: Follower) -> None:
        self.follower = follower

    @contextmanager
    def relation(self) -> Iterator[SpelledRelation]:
        yield self.follower.state().engine().relation

    @contextmanager
    def tree(self) -> Iterator[DescribedTree]:
        yield self.follower.state().engine().tree

    @contextmanager
    def editor(self) -> Iterator[Editor]:
        state = self.follower.latest()
        yield (editor := Editor(state.engine().corpus, state.config.edits))

        def save(table: Json) -> None:
            if checked_config(table).edits not in (state.config.edits, editor.result):
                raise EditError("Another process edited the thesaurus at the same moment: make the edit again.")
            write_edits(table, editor.result)

        state.store.edit(CONFIG, save)
        self.follower.latest()

    def replace_names(self, stale: list[Name], new: Name | None) -> None:
        self.follower.state().store.edit(CONFIG, lambda table: replace_names(table, stale, new))
        self.follower.latest()

    def cluster_query(self, cluster_id: str) -> Json:
        """It has the id itself too, which documents keep from a relearning until the next update."""
        check_written(state := self.follower.state())
        membership, ids = state.engine().membership, {cluster_id}
        for node in membership.nodes_of(cluster_id):
            if not node:
                return dict(EVERYTHING)
            written = [node] if node in membership.tree.browsable else membership.tree.children(node).tolist()
            if not written:
                raise OptionError("A cluster to search in", "a leaf or larger", cluster_id)
            ids.update(map(membership.id_of, written))
        return {"terms": {state.learned.settings.prefix + CLUSTER_FIELDS[2]: sorted(ids)}}

    def topics(self, field: str, keywords: str | None, stem: bool, largest: int | None) -> Any:
        raise TrsmError("The rough sets of topics need a Whoosh index.")


class RemoteClusters(Clusters):
    """Sizes and typical documents are the sample's. These methods cover every document."""

    _home: RemoteHome

    def of(self, docnum: Any) -> Cluster:
        """The leaf that holds the document with some _id."""
        state = self._home.follower.state()
        if not (hits := list(hits_with_ids(state.server, state.mapping, [str(docnum)], True))):
            raise OptionError("The document", "the _id of one in the index", docnum)
        return self._leaf(state.engine().tree, Placer(state).anchors(hits[:1]))

    def assignments(self, k: int | None = None) -> list[tuple[str, str]]:
        ids, anchors, membership = self._everyone()
        nodes = membership.tree.leaves if k is None else membership.tree.cut(k)
        return list(zip(ids, map(membership.id_of, membership.tree.holding(anchors, nodes).tolist()), strict=True))

    def linkage(self) -> Array:
        _, anchors, membership = self._everyone()
        return membership.tree.linkage(anchors)

    def _everyone(self) -> tuple[list[str], Array, Membership]:
        """Each document's _id and anchor."""
        state = self._home.follower.latest()
        placer, writes = Placer(state), searchable_writes(state.server, state.mapping)
        found = {hit["_id"]: row for hit, row in placer.everyone(writes, state.mapping.paths(state.learned.fields))}
        return list(found), np.fromiter(found.values(), int), placer.membership
