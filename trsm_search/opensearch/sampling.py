"""Choosing and reading the documents to learn from, in bounded memory."""

import heapq
import zlib
from typing import NamedTuple

from trsm_search.corpus.excerpts import TITLE_FIELDS
from trsm_search.corpus.field_names import is_named_for_access
from trsm_search.errors import TrsmError
from trsm_search.opensearch.mapping import Mapping
from trsm_search.opensearch.server import Json, Server
from trsm_search.opensearch.streaming import Writes, stream
from trsm_search.progress import Progress

SAMPLE = 1_000_000  # documents
CHARACTERS = 100_000_000  # of their text, which memory follows. A larger sample raises this in proportion.
PILOT = 200  # documents, which tell the fields and the length of the rest
SPARE = 1.2  # the server sends this many times what is wanted, since it chooses by chance
PROSE_WORDS = 3


class Sampled(NamedTuple):
    priority: int  # the lowest is dropped first. It follows from the id, so that relearning keeps the same documents.
    id: str
    shard: int
    seq_no: int
    texts: Json


def pilot(server: Server, mapping: Mapping, query: Json) -> list[Json]:
    """The _source of a few documents, taken at random."""
    hits = server.search({"query": _by_chance(query, 0), "size": min(PILOT, mapping.window)})["hits"]["hits"]
    return [hit.get("_source", {}) for hit in hits]


def prose_fields(mapping: Mapping, sources: list[Json]) -> list[str]:
    """The titles, and the text fields that have a few words in the documents that have any."""
    found, read = [], set[str]()
    # Of the fields that index one text, that with an analyzer of its own is likeliest to stem.
    for name in sorted(mapping.text_fields, key=lambda name: "analyzer" not in mapping.fields[name]):
        path, *copied = mapping.paths([name])[1:] or [name]
        lengths = [length for each in sources if (length := len(mapping.texts(each, [name])[name].split()))]
        is_prose = path in TITLE_FIELDS or sum(lengths) >= PROSE_WORDS * max(len(lengths), 1)
        if is_prose and not copied and path not in read and not is_named_for_access(path):
            found.append(name)
            read.add(path)
    if not found:
        names = ", ".join(mapping.text_fields) or "it has no text field"
        raise TrsmError(f"No field of {mapping.index} looks like prose: name the fields to learn from ({names}).")
    return sorted(found, key=lambda name: (name not in TITLE_FIELDS, name))


def sample(
    server: Server,
    mapping: Mapping,
    writes: Writes,
    query: Json,
    fields: list[str],
    most: int,
    mean_length: float,
    progress: Progress,
) -> list[Sampled]:
    """The documents that match a query, or as many of them as there is room for."""
    total, room = server.count(query), CHARACTERS * max(most / SAMPLE, 1)
    share = SPARE * min(most, room / max(mean_length, 1)) / max(total, 1)
    query, expected = (_by_chance(query, 1 - share), int(share * total)) if share < 1 else (query, total)
    kept, read, least = list[Sampled](), 0, -1
    for shard, last in enumerate(writes.last):
        for hits in stream(server, mapping, shard, (-1, last), mapping.paths(fields), query):
            for hit in hits:
                if (priority := zlib.crc32(hit["_id"].encode(errors="replace"))) > least:
                    texts = mapping.texts(hit.get("_source", {}), fields)
                    heapq.heappush(kept, Sampled(priority, hit["_id"], shard, hit["_seq_no"], texts))
                    room -= sum(len(texts[name]) for name in fields)
                while len(kept) > most or (room < 0 and len(kept) > 1):
                    least, *_, texts = heapq.heappop(kept)
                    room += sum(len(texts[name]) for name in fields)
            read += len(hits)
            progress("Reading the index", read, max(expected, read))
    return sorted({each.id: each for each in kept}.values())


def _by_chance(query: Json, least: float) -> Json:
    chance = {"random_score": {"seed": 0, "field": "_seq_no"}, "boost_mode": "replace", "min_score": least}
    return {"function_score": {"query": query, **chance}}
