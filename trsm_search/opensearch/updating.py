"""Bringing the documents' cluster fields up to date with the model, and the model with the documents that are left."""

import json

import numpy as np

from trsm_search.corpus.collection import Collection
from trsm_search.model.erasing import erased
from trsm_search.opensearch.following import State
from trsm_search.opensearch.learning import check_prefix
from trsm_search.opensearch.mapping import WRITTEN_MARK
from trsm_search.opensearch.placing import Placer
from trsm_search.opensearch.roster import GONE, ROSTER
from trsm_search.opensearch.server import Action, Json
from trsm_search.opensearch.store import CONFIG, CURSORS
from trsm_search.opensearch.streaming import EVERYTHING, searchable_writes, stream
from trsm_search.progress import Progress
from trsm_search.storage.configs import blank_gone_words
from trsm_search.storage.layout import MODEL

CHANGED_MEANWHILE = (404, 409)  # such a document has gone, or has a later _seq_no and so waits for the next update


def cluster_mapping(names: list[str]) -> Json:
    return {name: {"type": "keyword", "meta": WRITTEN_MARK} for name in names}


def write_fields(state: State, progress: Progress) -> int:
    """Give each document its cluster fields, and return how many had others or none.

    Each shard's cursor is stored as the work goes on, so the next call reads only what has been written since.
    """
    server, store, mapping, placer = state.server, state.store, state.mapping, Placer(state)
    mapping.check_source_is_whole()
    check_prefix(mapping, state.learned.settings.prefix)
    if not all(map(mapping.has_written, placer.names)):
        server.call("PUT", "/_mapping", {"properties": cluster_mapping(placer.names)})
    saved, edition = store.read(CURSORS)[0], state.manifest.edition
    cursors = saved["after"] if saved.get("edition") == edition else [-1] * mapping.shards

    def save(shard: int, cursor: int) -> None:
        cursors[shard] = max(cursor, cursors[shard])
        store.overwrite(CURSORS, {"edition": edition, "after": cursors})

    before, source = searchable_writes(server, mapping), [*mapping.paths(state.learned.fields), *placer.names]
    spans, written, read = list(zip(cursors, before.last, strict=True)), [0] * mapping.shards, 0
    total = min(sum(last - after for after, last in spans), state.documents)
    for shard, span in enumerate(spans):
        for hits in stream(server, mapping, shard, span, source):
            wanted = zip(hits, map(placer.fields, placer.anchors(hits).tolist()), strict=True)
            stale = (_update(hit, new) for hit, new in wanted if any(hit["_source"].get(n) != new[n] for n in new))
            written[shard] += server.bulk(stale, CHANGED_MEANWHILE)
            save(shard, min(hits[-1]["_seq_no"], before.settled[shard]))
            read += len(hits)
            progress("Writing the cluster fields", read, max(total, read))
    for shard, last in enumerate(searchable_writes(server, mapping).last):
        # If every write since was ours, none needs to be read again.
        is_ours = last - written[shard] == before.last[shard] == before.settled[shard]
        if (cursor := last if is_ours else before.settled[shard]) > cursors[shard]:
            save(shard, cursor)
    return sum(written)


def erase(state: State) -> int:
    """Take out of the model the documents that have been deleted, given other text or put outside `learn_from`."""
    server, store, learned, manifest = state.server, state.store, state.learned, state.manifest
    removals = searchable_writes(server, state.mapping).removals(server.count(EVERYTHING))
    model, seq_nos, gone = learned.model, learned.roster.seq_nos, 0
    if removals != manifest.removals:
        learnable = [json.loads(learned.settings.learn_from)] if learned.settings.learn_from else []
        found = learned.found(server, state.mapping, list(learned.rows.values()), learnable)
        seq_nos, gone = np.full(len(seq_nos), GONE), len(learned.rows) - len(found)
        seq_nos[list(found)] = list(found.values())
        roster = learned.roster.seen_at(seq_nos)
        manifest = manifest._replace(roster=store.upload(roster, ROSTER), removals=removals)
        if changed := erased(model, learned.settings, Collection(model.base, [roster.record(model.base)])):
            manifest = manifest._replace(model=store.upload(changed[0], MODEL))
            had, has = model.base.vocabulary.holds, changed[0].base.vocabulary.holds
            store.edit(CONFIG, lambda table: blank_gone_words(table, list(learned.analyzers.values()), had, has))
        store.commit(manifest, state.versions[0])
    return gone


def _update(hit: Json, fields: Json) -> Action:
    target = {"_id": hit["_id"], "if_seq_no": hit["_seq_no"], "if_primary_term": hit["_primary_term"]}
    return Action("update", target | ({"routing": hit["_routing"]} if "_routing" in hit else {}), {"doc": fields})
