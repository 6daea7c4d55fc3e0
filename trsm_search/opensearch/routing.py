"""Copying an index into one whose shards are runs of the cluster tree."""

from collections.abc import Iterator
from itertools import count
from math import ceil

import numpy as np

from trsm_search.errors import ServerError, TrsmError
from trsm_search.opensearch.following import State
from trsm_search.opensearch.learning import check_prefix
from trsm_search.opensearch.mapping import Mapping
from trsm_search.opensearch.placing import Placer
from trsm_search.opensearch.roster import GONE, ROSTER
from trsm_search.opensearch.server import Action, Json, Server
from trsm_search.opensearch.store import CONFIG, CURSORS, new_index
from trsm_search.opensearch.streaming import EVERYTHING, searchable_writes, stream
from trsm_search.opensearch.updating import cluster_mapping
from trsm_search.progress import Progress
from trsm_search.storage.layout import MODEL

FULLEST = 1.4  # times the mean. A document whose shard is this full goes to the nearest that is not.
MOST_SHARDS = 1024  # the server's own limit
# What the server sets itself, what follows from the number of shards, and what would stop or alter the copying.
_NOT_COPIED = """uuid version creation_date provided_name history resize verified_before_close number_of_shards
number_of_routing_shards routing_partition_size routing blocks default_pipeline final_pipeline""".split()  # noqa: SIM905


def copy_routed(state: State, target: Server, shards: int, progress: Progress) -> None:
    server, mapping, placer = state.server, state.mapping, Placer(state)
    mapping.check_source_is_whole()
    check_prefix(mapping, state.learned.settings.prefix)
    if any(field["type"] == "join" for field in mapping.fields.values()):
        raise TrsmError(f"The index {server.name} has a join field, whose documents must keep their own routing.")
    writes, total = searchable_writes(server, mapping), server.count(EVERYTHING)
    settings = {name: value for name, value in mapping.settings.items() if name not in _NOT_COPIED}
    # Routing is required, since a write without it would put a second copy of a document on another shard.
    mappings = mapping.mappings | {"_routing": {"required": True}}
    mappings["properties"] = mappings.get("properties", {}) | cluster_mapping(placer.names)
    with new_index(target, {"settings": settings | {"number_of_shards": shards}, "mappings": mappings}) as store:
        routing, sizes = _routing_values(target, shards), [0] * shards
        rows, most = state.learned.model.base.rows, max(int(FULLEST * total / shards), ceil(total / shards))
        nearest_first = [sorted(range(shards), key=lambda other: abs(other - shard)) for shard in range(shards)]
        kept = np.zeros(rows, bool)

        def actions() -> Iterator[Action]:
            for done, (hit, anchor) in enumerate(placer.everyone(writes, True), 1):
                shard = next((s for s in nearest_first[anchor * shards // rows] if sizes[s] < most), 0)
                sizes[shard] += 1
                kept[anchor] |= state.learned.row_of(hit, mapping) is not None
                yield Action(
                    "index", {"_id": hit["_id"], "routing": routing[shard]}, hit["_source"] | placer.fields(anchor)
                )
                progress("Copying", done, max(total, done))

        target.bulk(actions())
        if pipelines := {name: value for name, value in mapping.settings.items() if name.endswith("_pipeline")}:
            target.call("PUT", "/_settings", pipelines)
        copy = Mapping(target)
        copied, documents = searchable_writes(target, copy), target.count(EVERYTHING)
        if searchable_writes(server, mapping).last != writes.last:
            raise ServerError(server.name, "was written to while it was being copied; pause its writers, and try again")
        if documents != total:
            raise ServerError(server.name, f"has {total:,} documents, but only {documents:,} ids; nothing was kept")

        seq_nos, homes = np.full(rows, GONE), np.zeros(rows, np.int32)
        for shard, last in enumerate(copied.last):
            for hit in (hit for hits in stream(target, copy, shard, (-1, last), False) for hit in hits):
                if (row := state.learned.rows.get(hit["_id"])) is not None and kept[row]:
                    seq_nos[row], homes[row] = hit["_seq_no"], shard
        version, config = store.versions()[0], state.store.read(CONFIG)[0]
        store.overwrite(CONFIG, config)
        store.overwrite(CURSORS, {"edition": state.manifest.edition, "after": copied.last})
        manifest = state.manifest._replace(
            uuid=copy.uuid,
            model=store.upload(state.learned.model, MODEL),
            roster=store.upload(state.learned.roster.seen_at(seq_nos)._replace(shards=homes), ROSTER),
            removals=copied.removals(documents) if state.is_whole else -1,  # -1: the copy has yet to erase
            routing=routing,
        )
        store.commit(manifest, version)


def routing_of(state: State, name: str, document: Json) -> str:
    """The routing that a document has, or else that of the shard which has its nearest neighbour."""
    if not state.manifest.routing:
        raise TrsmError(f"The index {state.server.name} is not routed by cluster: `route` makes a copy that is.")
    # A search would miss a document that was written a moment ago, so each shard is asked in real time.
    asked = {"docs": [{"_id": name, "routing": value} for value in state.manifest.routing]}

    def attempt() -> list[Json]:
        answers: list[Json] = state.server.once("POST", "/_mget", asked, _source="false")["docs"]
        if any("error" in each for each in answers):
            raise ServerError(state.server.name, "has a shard that is unavailable", 503)
        return answers

    for value, answer in zip(state.manifest.routing, state.server.retried(attempt), strict=True):
        if answer["found"]:
            return value
    anchor = Placer(state).anchors([{"_id": "", "_seq_no": GONE, "_source": document}])[0]
    return state.manifest.routing[state.learned.roster.shards[anchor]]


def _routing_values(server: Server, shards: int) -> list[str]:
    """For each shard, a value that the server sends to it."""
    found, values = dict[int, str](), map(str, count())
    while len(found) < shards:
        answer = server.call("GET", "/_search_shards", routing=(value := next(values)))
        found.setdefault(answer["shards"][0][0]["shard"], value)
    return [found[shard] for shard in range(shards)]
