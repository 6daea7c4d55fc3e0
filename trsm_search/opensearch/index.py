"""An OpenSearch index, with a thesaurus, clusters and our ranking."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from trsm_search.checks import checked_count
from trsm_search.clusters.api import Clusters
from trsm_search.errors import LimitError, OptionError
from trsm_search.opensearch import routing, updating
from trsm_search.opensearch.following import Follower, State
from trsm_search.opensearch.home import RemoteClusters, RemoteHome
from trsm_search.opensearch.learning import settings_changed, store_model
from trsm_search.opensearch.queries import filters_of
from trsm_search.opensearch.results import Results
from trsm_search.opensearch.searching import Search
from trsm_search.opensearch.server import Json, Server
from trsm_search.opensearch.streaming import hits_with_ids
from trsm_search.progress import Progress, silent
from trsm_search.search.options import Options
from trsm_search.thesaurus.api import Thesaurus

LONGEST_TEXT = 100_000  # characters of a query


class Updated(NamedTuple):
    written: int  # documents that were given cluster fields
    erased: int  # documents that were taken out of the model


class RemoteIndex:
    """Get one from `opensearch.augment` or `opensearch.attach`, and share it among a process's threads."""

    def __init__(self, client: Any, name: str) -> None:
        self.client, self.name, self._follower = client, name, Follower(Server(client, name))
        self._follower.latest()

    @property
    def thesaurus(self) -> Thesaurus:
        """The tolerance relation, in words. Edits reach other processes within a second."""
        return Thesaurus(RemoteHome(self._follower))

    @property
    def clusters(self) -> Clusters:
        """The cluster tree. `of` takes an _id, `query` gives a filter, and sizes count the documents learned from."""
        return RemoteClusters(RemoteHome(self._follower))

    def search(
        self,
        text: str | None = None,
        *,
        limit: int = 10,
        offset: int = 0,
        filter: Any = None,
        sort: str | Sequence[str] | None = None,
        **options: Any,
    ) -> Results:
        """One page of hits, as plain dicts.

        Args:
            text: Words, of which any may match. Nothing is query syntax. Without it, every document is a hit.
            limit: The most hits.
            offset: How many hits come before this page.
            filter: One of the server's own queries, a condition such as "price<50", or a list of them, all to be met.
            sort: A field or several, in place of our order. "-price" puts the largest first.
            options: `expand`, `related`, `without`, `partial`, `weights` and `cluster_share`, as for Whoosh.

        Example:
            rows = remote.search("kidny failure", filter={"term": {"owner": "alice"}})
        """
        start = checked_count("offset", offset, 0)
        stop, search = start + checked_count("limit", limit, 0), self._search(text, filter, options)
        column, names = search.state.mapping.column, [sort] if isinstance(sort, str) else sort or ()
        order = [{column(n.removeprefix("-"), "A column to sort by"): "desc" if n[:1] == "-" else "asc"} for n in names]
        return Results(search, search.hits(start, stop, order))

    def facet(self, column: str, text: str | None = None, *, filter: Any = None, **options: Any) -> dict[Any, int]:
        """How many hits have each value of a field, such as cluster_top. The arguments are those of `search`."""
        return Results(self._search(text, filter, options), []).facet(column)

    def ranking(self, text: str, depth: int, *, filter: Any = None, **options: Any) -> tuple[dict[str, float], float]:
        """The first hits' scores by _id, without their documents, and the share of the shards that was searched."""
        search = self._search(text, filter, options)
        scores = {hit.found["_id"]: hit.score for hit in search.hits(0, checked_count("depth", depth))}
        return scores, Results(search, []).share_searched

    def existing(self, ids: Sequence[str]) -> set[str]:
        state = self._follower.state()
        return {hit["_id"] for hit in hits_with_ids(state.server, state.mapping, ids, False)}

    def update(self, *, write: bool = True, progress: Progress = silent) -> Updated:
        """Write the cluster fields of the documents that need them, and erase deleted documents from the model.

        This is the only call that changes the index's mapping and documents, and with `write=False` it does not. If it
        is interrupted, the next call goes on from there.
        """
        written = updating.write_fields(self._for_long_work(), progress) if write else 0
        erased = updating.erase(self._for_long_work())
        self._follower.latest()
        return Updated(written, erased)

    def route(self, name: str, *, shards: int = 16, progress: Progress = silent) -> "RemoteIndex":
        """Copy the index, its model and its edits into a new index in which each shard holds neighbouring clusters.

        Searches of the copy take `cluster_share`. The original must not be written to meanwhile.
        """
        if checked_count("shards", shards) > routing.MOST_SHARDS:
            raise OptionError("shards", f"at most {routing.MOST_SHARDS:,}", shards)
        state = self._for_long_work()
        routing.copy_routed(state, state.server.patient(name), shards, progress)
        (copy := RemoteIndex(self.client, name)).update(write=False)
        return copy

    def routing(self, id: str, document: Json) -> str:
        """In a routed index, the `routing` with which to write or delete a document: its own, if it exists."""
        return routing.routing_of(self._follower.state(), str(id), document)

    def info(self) -> dict[str, Any]:
        """The index's size, and the model's settings and size, as plain values."""
        state = self._follower.latest()
        model, manifest = state.learned.model, state.manifest
        return {
            "documents": state.documents,
            "shards": state.mapping.shards,
            "routed": bool(manifest.routing),
            "fields": model.base.fields,
            "theta": model.relation.theta,
            "learned_from": len(state.learned.rows),
            "words": model.base.vocabulary.size,
            "related_pairs": len(model.relation.classes.ids) // 2,
            "top_clusters": len(model.tree.top),
            "leaf_clusters": len(model.tree.leaves),
            "cluster_fields": list(filter(state.mapping.has_written, state.mapping.fields)),
            "store": state.store.server.name,
            "bytes": manifest.model["bytes"] + manifest.roster["bytes"],
        }

    def _search(self, text: str | None, filter: Any, given: dict[str, Any]) -> Search:
        if not isinstance(text, str | None):
            raise OptionError("text", "a string", text)
        if text and len(text) > LONGEST_TEXT:
            raise LimitError(f"A query may have {LONGEST_TEXT:,} characters, and this one has {len(text):,}.")
        options = Options(expand=True).taking(given)
        for name in [*given, *["gamma"] * (options.gamma is not None)]:
            raise OptionError("An option", "one that OpenSearch searches take", name)
        state = self._follower.state()
        return Search(state, text, filters_of(filter, mapping=state.mapping), options)

    def _for_long_work(self) -> State:
        state = self._follower.latest()
        return state._replace(server=state.server.patient())


def augment(
    client: Any,
    index: str,
    *,
    fields: Sequence[str] | str | None = None,
    theta: int | str | None = None,
    prefix: str | None = None,
    learn_from: Any = None,
    sample: int | None = None,
    fresh: bool = False,
    progress: Progress = silent,
) -> RemoteIndex:
    """Learn a thesaurus and clusters from an OpenSearch index, and store them in the cluster. The index is not changed.

    An option that is left out keeps the value that it last had for this index.

    Args:
        client: An `opensearchpy.OpenSearch`.
        index: The name of an index, or of an alias of one.
        fields: The text fields to model and search. By default, or with "auto", those that hold prose.
        theta: The fewest passages that two related words share. By default, or with "auto", chosen from the data.
        prefix: Goes before the names of the cluster fields, if the index has fields of those names.
        learn_from: A query; only its documents teach the thesaurus and shape the clusters. `match_all` undoes it.
        sample: The most documents to learn from, at first a million. Their text is at most 100 million characters,
            or in proportion for a larger sample.
        fresh: Ignore the last model, and so its clusters and their ids.
        progress: Called with (stage, done, total) as the work goes on.

    Example:
        remote = opensearch.augment(client, "articles", fields=["title", "text"])
    """
    (server := Server(client, index)).call("GET", "/_alias")  # so that a wrong address is reported at once
    changes = settings_changed(server, {"fields": fields, "theta": theta, "prefix": prefix, "learn_from": learn_from})
    store_model(
        server.patient(), changes, sample if sample is None else checked_count("sample", sample), fresh, progress
    )
    return RemoteIndex(client, index)


def attach(client: Any, index: str) -> RemoteIndex:
    """An OpenSearch index with the model that `augment` stored for it, which this loads into memory.

    Example:
        remote = opensearch.attach(client, "articles")
    """
    return RemoteIndex(client, index)
