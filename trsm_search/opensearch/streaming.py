"""Reading many documents: a shard's in the order in which they were written, or those with some ids.

A shard numbers its writes, and a document keeps the number of its last one, its _seq_no, on every copy of the shard.
So a stream is only a number. It holds nothing open on the server, and goes on from a replica when a node dies.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from trsm_search.errors import ServerError
from trsm_search.opensearch.mapping import Mapping
from trsm_search.opensearch.server import Json, Server

FIRST_PAGE, LARGEST_PAGE = 50, 5000
PAGE_CHARACTERS = 4_000_000
EVERYTHING: Json = {"match_all": {}}
# Even a hit's _id is a stored field, and unpacking those is most of what a long list of hits costs the server.
NUMBERS_ONLY: Json = {"stored_fields": "_none_", "seq_no_primary_term": True}


class Writes(NamedTuple):
    """By shard, numbers of writes. Both are -1 before the first."""

    last: list[int]
    settled: list[int]  # every copy has all the writes up to this one

    def removals(self, documents: int) -> int:
        """The writes that deleted or replaced a document, given how many documents there are."""
        return sum(self.last) + len(self.last) - documents


def writes_of(server: Server, mapping: Mapping) -> Writes | None:
    """None if the name now stands for another index."""

    def attempt() -> Writes | None:
        wanted = "error,indices.*.uuid,indices.*.shards.*.seq_no,indices.*.shards.*.routing.primary"
        indices = server.once("GET", "/_stats/docs", level="shards", filter_path=wanted).get("indices", {})
        if any(each["uuid"] != mapping.uuid for each in indices.values()):
            return None
        shards = indices.get(mapping.index, {}).get("shards", {})
        copies = (copy for number in range(mapping.shards) for copy in shards.get(str(number), ()))
        numbers = [copy["seq_no"] for copy in copies if copy["routing"]["primary"] and "seq_no" in copy]
        if len(numbers) != mapping.shards:
            raise ServerError(server.name, f"has only {len(numbers)} of its {mapping.shards} shards available", 503)
        return Writes([each["max_seq_no"] for each in numbers], [each["global_checkpoint"] for each in numbers])

    return server.retried(attempt)


def searchable_writes(server: Server, mapping: Mapping) -> Writes:
    """The writes so far, which this makes searchable."""
    writes = writes_of(server, mapping)
    if writes is None:
        raise ServerError(server.name, "was replaced by another index while it was being read")
    server.refresh()
    return writes


def stream(
    server: Server, mapping: Mapping, shard: int, span: tuple[int, int], source: Any, query: Json = EVERYTHING
) -> Iterator[list[Json]]:
    """Pages of a shard's hits whose last write is after the start of `span` and not after its end."""
    (after, last), size = span, FIRST_PAGE
    while after < last:
        size = min(size, mapping.window)
        wanted = {"bool": {"filter": [query, {"range": {"_seq_no": {"gt": after, "lte": last}}}]}}
        body = {"query": wanted, "sort": ["_seq_no"], "size": size, "_source": source, "seq_no_primary_term": True}
        hits = server.search(body | {"track_total_hits": False}, preference=f"_shards:{shard}")["hits"]["hits"]
        if hits:
            yield hits
        if len(hits) < size:
            return
        some = hits[:: len(hits) // FIRST_PAGE + 1]
        after, size = (
            hits[-1]["_seq_no"],
            min(PAGE_CHARACTERS * len(some) // len(str(some)) + 1, LARGEST_PAGE, 4 * size),
        )


def hits_with_ids(
    server: Server, mapping: Mapping, ids: Sequence[str], source: Any, filters: Sequence[Json] = ()
) -> Iterator[Json]:
    """Those of some documents that pass the filters. Unlike a GET, a search needs no routing."""
    size = max(min(mapping.window // 2, 500 if source else LARGEST_PAGE), 1)
    for start in range(0, len(ids), size):
        some = list(ids[start : start + size])
        query = {"bool": {"filter": [{"ids": {"values": some}}, *filters]}}
        # With routing, two shards may have one id.
        body = {"query": query, "size": min(2 * len(some), mapping.window), "_source": source}
        yield from server.search(body | {"seq_no_primary_term": True, "track_total_hits": False})["hits"]["hits"]
