"""The live documents with their cluster fields, one at a time, as Solr and OpenSearch load them."""

import base64
import datetime
import json
import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from trsm_search.clusters.names import name_of
from trsm_search.errors import ExportError, OptionError
from trsm_search.integrations.exported import Exported
from trsm_search.whoosh.cluster_fields import TOP, cluster_value
from trsm_search.whoosh.fields import CLUSTER_FIELDS
from trsm_search.whoosh.ids import document_id
from trsm_search.whoosh.rows import stored_columns
from trsm_search.whoosh.view import View

ID_BYTES = 512  # OpenSearch's limit
REQUEST_BYTES = 100_000_000


def solr(view: View, exported: Exported, *, id_field: str | None = None) -> Iterator[str]:
    """A JSON array. Solr would take a nested object for a child document or an update, so one is written as text."""

    def flat(value: Any) -> Any:
        parts = value if isinstance(value, list) else [value]
        return json.dumps(value) if any(isinstance(part, dict | list) for part in parts) else value

    before = "[\n"
    for name, document in _documents(view, exported, id_field):
        if str(document.get("id", name)) != name:
            document["original_id"] = document["id"]
        yield before + json.dumps({field: flat(value) for field, value in document.items()} | {"id": name})
        before = ",\n"
    yield "\n]\n" if exported.count else "[]\n"


def opensearch(view: View, exported: Exported, *, id_field: str | None = None) -> Iterator[str]:
    """Two lines a document, for INDEX/_bulk."""
    size = 0
    for name, document in _documents(view, exported, id_field):
        check_id(name)
        lines = f'{{"index": {{"_id": {json.dumps(name)}}}}}\n{json.dumps(document)}\n'
        size += len(lines)
        yield lines
    if size > REQUEST_BYTES:
        exported.notes.append("A bulk request takes up to 100 MB by default; divide the file with `split -l 20000`.")


def check_id(name: str) -> None:
    if len(name.encode(errors="replace")) > ID_BYTES:
        raise ExportError(f"The id {name[:60]!r}… is over {ID_BYTES} bytes; name another field with id_field.")


def named_documents(view: View, id_field: str | None) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """The id, the docnum and the stored fields of each live document."""
    schema, snapshot, seen = view.schema, view.engine().corpus.snapshot, set[str]()
    if id_field is not None and id_field not in schema.stored_names():
        raise OptionError("id_field", f"one of the stored fields ({', '.join(schema.stored_names())})", id_field)
    for docnum in np.sort(snapshot.docnums[snapshot.live]).tolist():
        stored = view.source.stored_fields(docnum)
        name = str(stored.get(id_field, "")) if id_field else document_id(stored, schema, docnum)
        if not name or name in seen:
            problem = f"Two documents have the id {name!r}" if name else f"Document {docnum} has no id"
            raise ExportError(f"{problem}, and the engine would lose one; name a unique field with id_field.")
        seen.add(name)
        yield name, docnum, stored


def _documents(view: View, exported: Exported, id_field: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    schema, tree = view.schema, view.engine().tree
    if unstored := [name for name in tree.corpus.fields if not schema[name].stored]:
        exported.notes.append(f"The text of {', '.join(sorted(unstored))} is not stored, so it is not in the export.")
    exported.unit, clusters = "documents", dict[int, dict[str, Any]]()
    for name, docnum, stored in named_documents(view, id_field):
        if (leaf := int(tree.membership.leaves_of(docnum))) not in clusters:
            clusters[leaf] = {view.prefix + kind: cluster_value(tree.membership, kind, leaf) for kind in CLUSTER_FIELDS}
            top = tree.node(cluster_value(tree.membership, TOP, leaf))
            clusters[leaf][f"{view.prefix}{TOP}_label"] = name_of(tree, top) or tree.label(top)
        exported.count += 1
        yield name, plain_json(stored_columns(stored, schema)) | clusters[leaf]


def plain_json(value: Any) -> Any:
    """A stored value as JSON can hold it. A time without a zone is taken for UTC, as the engines take it."""
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [*map(plain_json, value if isinstance(value, list | tuple) else sorted(value, key=str))]
    if isinstance(value, datetime.datetime):
        return (value.astimezone(datetime.UTC) if value.tzinfo else value).replace(tzinfo=None).isoformat() + "Z"
    if isinstance(value, datetime.date):
        return f"{value.isoformat()}T00:00:00Z"
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
