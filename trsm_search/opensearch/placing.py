"""The clusters of the server's documents."""

from collections.abc import Iterator

import numpy as np

from trsm_search.clusters.placing import place
from trsm_search.corpus.field_names import CLUSTER_FIELDS
from trsm_search.corpus.terms import renumbered
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array
from trsm_search.opensearch.following import State
from trsm_search.opensearch.server import Json
from trsm_search.opensearch.source import Documents
from trsm_search.opensearch.streaming import Writes, stream


class Placer:
    def __init__(self, state: State) -> None:
        self.state, self.model, self.membership = state, state.learned.model, state.engine().membership
        self.names = [state.learned.settings.prefix + kind for kind in CLUSTER_FIELDS]

    def anchors(self, hits: list[Json]) -> Array:
        """For each hit with its _source, the base row whose clusters it shares: its own, if it has one."""
        learned, mapping, base = self.state.learned, self.state.mapping, self.model.base
        rows = [learned.row_of(hit, mapping) for hit in hits]
        anchors, new = np.array([row or 0 for row in rows]), [at for at, row in enumerate(rows) if row is None]
        if new:
            texts = [mapping.texts(hits[at].get("_source", {}), base.fields) for at in new]
            matrix = Documents(learned.analyzers, [""] * len(new), texts.__getitem__).term_matrix(0, base.fields, False)
            # Unknown words share one new id: they only add to a document's length.
            ids = base.vocabulary.find_all(matrix.words)
            ids[ids == UNKNOWN] = base.vocabulary.size
            weights = renumbered(matrix.weights, ids, base.vocabulary.size + 1, len(base.fields))
            anchors[new] = place(base, self.model.tree, weights)[1]
        return anchors

    def fields(self, anchor: int) -> Json:
        """The cluster fields of a document."""
        path = self.membership.paths[self.membership.leaf_of[anchor]]
        return dict(zip(self.names, (path[-1], path[0], path), strict=True))

    def everyone(self, writes: Writes, source: bool | list[str]) -> Iterator[tuple[Json, int]]:
        """Each document of the index, with its anchor."""
        for shard, last in enumerate(writes.last):
            for hits in stream(self.state.server, self.state.mapping, shard, (-1, last), source):
                yield from zip(hits, self.anchors(hits).tolist(), strict=True)
