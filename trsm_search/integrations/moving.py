"""Moving a Whoosh index to OpenSearch, with its thesaurus edits and its clusters' ids and names."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from trsm_search.building.fielding import field_values
from trsm_search.errors import ExportError, OptionError
from trsm_search.integrations.bulk_documents import check_id, named_documents, plain_json
from trsm_search.progress import Progress, silent
from trsm_search.sources.outlines import OUTLINE
from trsm_search.storage.config import write_edits
from trsm_search.whoosh.column_fields import EXTRA, TAGS, WHOLE_VALUES, columns_of, has_columns, named_values
from trsm_search.whoosh.field_kinds import kind_of, whole_values
from trsm_search.whoosh.fields import written_names
from trsm_search.whoosh.index import Index
from trsm_search.whoosh.rows import stored_columns
from trsm_search.whoosh.view import View

if TYPE_CHECKING:
    from trsm_search.opensearch import RemoteIndex

_KEYWORD = {"type": "keyword", "ignore_above": 8000}  # a term may have 32,766 bytes, and a character four
_TYPES: dict[str, dict[str, Any]] = {
    "text": {"type": "text", "fields": {"keyword": _KEYWORD}},
    "keyword": _KEYWORD,
    "integer": {"type": "long"},
    "number": {"type": "double"},
    "date": {"type": "date"},
    "boolean": {"type": "boolean"},
}


def move(
    ix: Any,
    client: Any,
    name: str,
    *,
    analyzer: str = "english",
    id_field: str | None = None,
    learn_from: Any = None,
    progress: Progress = silent,
) -> "RemoteIndex":
    """Copy an augmented Whoosh index into a new OpenSearch index, and learn there with its edits and clusters.

    Args:
        client: An `opensearchpy.OpenSearch`.
        name: The index to create. If the move fails, it is deleted again.
        analyzer: The server's analyzer for the modelled fields.
        id_field: The stored field that becomes _id. By default `id`, or else a unique one.
        learn_from: As for `opensearch.augment`. It is needed if the Whoosh index has one, which cannot be translated.
        progress: Called with (stage, done, total) as the work goes on.

    Example:
        remote = trsm_search.move(ix, client, "articles")
    """
    from trsm_search.opensearch.creating import create_from
    from trsm_search.opensearch.learning import Former

    with (ix if isinstance(ix, Index) else Index(ix)).follower.viewing() as view:
        (stored, file), schema = view.usable, view.schema
        fields, settings, config = stored.model.base.fields, stored.settings, file.load()
        if settings.learn_from and learn_from is None:
            raise OptionError("learn_from", "an OpenSearch query in place of the Whoosh index's own", None)
        made = [*written_names(schema), *([*columns_of(schema), TAGS, WHOLE_VALUES] if has_columns(schema) else ())]
        if lost := [each for each, field in schema.items() if not field.stored and each not in made]:
            raise ExportError(f"The index does not store {', '.join(lost)}, so moving it would lose that.")
        properties = _properties(view, id_field) | {each: {"type": "text", "analyzer": analyzer} for each in fields}
        table: dict[str, Any] = {"clusters": config.names}
        write_edits(table, config.edits)
        options = {"fields": fields, "theta": settings.theta, "prefix": settings.prefix, "learn_from": learn_from}
        snapshot = view.engine().corpus.snapshot
        anchors = snapshot.collection.anchors[snapshot.rows].tolist()
        former = Former(stored.model, {key: anchors[docnum] for key, docnum, _ in named_documents(view, id_field)})
        documents = _documents(view, fields, id_field, progress)
        return create_from(client, name, properties, documents, table, former, options, progress)


def _properties(view: View, id_field: str | None) -> dict[str, Any]:
    """The mapping of the fields that can be searched. Any others are kept in _source."""
    schema, columns = view.schema, columns_of(view.schema)
    kinds = {name: kind_of(field) for name, field in schema.items() if field.stored and field.indexed}
    for _, _, stored in named_documents(view, id_field) if columns else ():
        for name, column, _ in named_values(stored.get(EXTRA, {})):
            if name in columns:
                kinds[name if column in schema.stored_names() else column] = columns[name].kind
    return {name: _TYPES[kind] for name, kind in kinds.items() if name not in written_names(schema)}


def _documents(view: View, fields: list[str], id_field: str | None, progress: Progress) -> Iterator[tuple[str, Any]]:
    schema, count = view.schema, view.engine().corpus.snapshot.live_count
    written = written_names(schema)
    for done, (name, _, stored) in enumerate(named_documents(view, id_field), 1):
        check_id(name)
        document = stored_columns(stored, schema)
        document |= {each: whole_values(schema[each], document[each]) for each in document if each in stored}
        document |= {each: stored[each] for each in (*fields, OUTLINE) if stored.get(each)}
        if TAGS in fields and has_columns(schema):
            document[TAGS] = field_values(stored, {}).get(TAGS, "")
        yield name, plain_json({key: value for key, value in document.items() if key not in written})
        progress("Copying", done, count)
