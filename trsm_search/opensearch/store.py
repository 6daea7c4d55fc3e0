"""The model and the owner's config, kept in a hidden index beside the user's.

A bundle is cut into parts, each a document. The manifest names the bundles, so replacing it replaces the model at once.
"""

import base64
import json
import secrets
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from trsm_search.errors import DamagedError, NotAugmentedError, ServerError, TrsmError
from trsm_search.opensearch.server import Json, Server
from trsm_search.storage import formats
from trsm_search.storage.layout import Layout

PREFIX = "trsm-search."
PART_BYTES = 2 << 20
MANIFEST, CONFIG, CURSORS = "manifest", "config", "cursors"
_DEFINITION = {
    "settings": {"hidden": True, "number_of_shards": 1, "auto_expand_replicas": "0-1"},
    "mappings": {"dynamic": False, "properties": {"bundle": {"type": "keyword"}}},
}

Version = tuple[int, int] | None  # of a document, or None if there is none


class Manifest(NamedTuple):
    uuid: str  # of the index that was learned from
    settings: Json
    sample: int
    model: Json  # this and the roster: a bundle's name, parts, bytes and checksum
    roster: Json
    edition: str  # the same until the model is relearned
    field_lengths: list[float]  # the mean of each modelled field, in tokens
    source_length: float  # the mean of _source, in characters
    removals: int  # those that the index had seen when the roster was last compared with it
    routing: list[str] | None = None  # if it is routed by cluster: for each shard, a value that leads to it


class Store:
    def __init__(self, server: Server, index: str) -> None:
        self.index, self.server = index, Server(server.client, PREFIX + index, server.patience)

    def versions(self) -> tuple[Version, Version]:
        """Of the manifest and the config."""

        def attempt() -> Any:
            found = self.server.once("POST", "/_mget", {"ids": [MANIFEST, CONFIG]}, _source="false")["docs"]
            for error in (each["error"] for each in found if "error" in each):
                if error["type"] != "index_not_found_exception":
                    raise ServerError(self.server.name, f"cannot be read ({error['reason']})", 503)
            return tuple(map(_version, found))

        return self.server.retried(attempt)

    def read(self, name: str) -> tuple[Json, Version]:
        """One of the small documents. One that does not exist is empty."""
        if not (found := self._get(name)):
            return {}, None
        remedy = "run augment to rebuild it" if name == MANIFEST else "restore it, or delete that document"
        return formats.unsealed(str(found["_source"].get("sealed")).encode(), self.path(name), remedy), _version(found)

    def manifest(self) -> tuple[Manifest, Version]:
        content, version = self.read(MANIFEST)
        if not version:
            raise NotAugmentedError(self.index, remedy="call opensearch.augment or run `trsm-search augment URL`")
        return Manifest(**{name: content[name] for name in Manifest._fields if name in content}), version

    def replace(self, name: str, content: Json, version: Version) -> bool:
        """Write a small document, unless it has changed since it had this version."""
        unless = {"if_seq_no": version[0], "if_primary_term": version[1]} if version else {"op_type": "create"}
        try:
            self.server.call("PUT", f"/_doc/{name}", {"sealed": formats.sealed(content).decode()}, **unless)
        except ServerError as error:
            if error.status != 409:
                raise
            return bool(self.read(name)[0] == json.loads(json.dumps(content)))  # we may have lost our own answer
        return True

    def edit(self, name: str, change: Callable[[Json], None]) -> None:
        """Change a small document. If another process gets in first, the change is made again to what that wrote."""
        while True:
            content, version = self.read(name)
            change(content)
            if self.replace(name, content, version):
                return

    def overwrite(self, name: str, content: Json) -> None:
        while not self.replace(name, content, self.read(name)[1]):
            pass

    def create(self) -> None:
        try:
            self.server.call("PUT", "", _DEFINITION)
        except ServerError as error:
            if "already exists" not in str(error):
                raise

    def upload(self, record: tuple[Any, ...], layout: Layout) -> Json:
        name, pieces, count = secrets.token_hex(8), formats.bundled(record, layout), 0
        for count, part in enumerate(_parts(pieces), 1):
            data = base64.b64encode(zlib.compress(part, 1)).decode()
            self.server.call("PUT", f"/_doc/{name}.{count}", {"bundle": name, "data": data})
        return {"name": name, "parts": count, "bytes": sum(map(len, pieces)), "checksum": formats.checksum_of(pieces)}

    def download(self, entry: Json, kind: type[formats.Bundled], layout: Layout) -> formats.Bundled:
        parts, path = [], self.path(entry["name"])
        for number in range(1, entry["parts"] + 1):
            try:
                parts.append(
                    zlib.decompress(base64.b64decode(self._get(f"{entry['name']}.{number}")["_source"]["data"]))
                )
            except (KeyError, TypeError, ValueError, zlib.error):
                raise DamagedError(path, f"has lost its part {number}") from None
        if formats.checksum_of(parts) != entry["checksum"]:
            raise DamagedError(path, "does not match its checksum")
        return formats.unbundled(kind, layout, b"".join(parts), path)

    def commit(self, manifest: Manifest, version: Version) -> None:
        """Replace the manifest that had this version, and delete the bundles that the new one does not name.

        Those are listed first. Whoever had begun to upload one by then had read the old manifest, and cannot commit.
        """
        self.server.refresh()
        listing = {"size": 0, "aggs": {"all": {"terms": {"field": "bundle", "size": 1000}}}}
        names = {bucket["key"] for bucket in self.server.search(listing)["aggregations"]["all"]["buckets"]}
        if not self.replace(MANIFEST, manifest._asdict(), version):
            raise ServerError(self.index, "was augmented or updated by another process meanwhile; run this again")
        unused = {"terms": {"bundle": sorted(names - {manifest.model["name"], manifest.roster["name"]})}}
        with suppress(ServerError):  # the next commit deletes what is left
            self.server.call(
                "POST", "/_delete_by_query", {"query": unused}, conflicts="proceed", scroll_size=10, refresh="true"
            )

    def path(self, name: str) -> str:
        return f"{self.server.name}/{name}"

    def _get(self, name: str) -> Json:
        try:
            return self.server.call("GET", f"/_doc/{name}")
        except ServerError as error:
            if error.status != 404:
                raise
            return {}


@contextmanager
def new_index(server: Server, definition: Json) -> Iterator[Store]:
    """Create an index and the store of its model. If the block fails, the index is deleted again."""
    try:
        server.once("PUT", "", definition)
    except ServerError as error:
        if "already exists" in str(error):
            raise TrsmError(f"The index {server.name} exists already: delete it, or give another name.") from None
        raise
    try:
        (store := Store(server, server.name)).create()
        yield store
    except BaseException:
        with suppress(ServerError):
            Server(server.client, server.name).call("DELETE")
        raise


def _version(found: Json) -> Version:
    return (found["_seq_no"], found["_primary_term"]) if found.get("found") else None


def _parts(pieces: list[Any]) -> Iterator[bytes]:
    waiting = bytearray()
    for piece in pieces:
        for start in range(0, len(piece), PART_BYTES):
            waiting += piece[start : start + PART_BYTES]
            if len(waiting) >= PART_BYTES:
                yield bytes(waiting[:PART_BYTES])
                del waiting[:PART_BYTES]
    yield bytes(waiting)
