"""Searching an index as a table: filtered, sorted and counted by its columns, with hits as plain dicts."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from whoosh import fields, query

from trsm_search.checks import checked_count
from trsm_search.errors import OptionError
from trsm_search.sources.outlines import OUTLINE
from trsm_search.whoosh.column_fields import (
    COLUMN_MARK,
    EXTRA,
    GIVEN,
    TAGS,
    checked_field,
    columns_of,
    folded,
    has_columns,
    named_values,
    needs_upgrade,
    plain_value,
)
from trsm_search.whoosh.conditions import conditions_of, filter_query
from trsm_search.whoosh.ids import document_id

_Values = Callable[[int], list[Any]]  # from a docnum to its values in a field
_Hits = list[tuple[float, int]]


class Table(NamedTuple):
    results: Any
    facets: dict[str, dict[Any, int]]  # by column: how many of all the hits have each value, the commonest first
    fields: list[str]  # those that it was filtered, sorted or counted by


def table_search(
    searcher: Any,
    wanted: Any,
    *,
    filter: Any = None,
    sort: str | Sequence[str] | None = None,
    facets: Sequence[str] = (),
    limit: int | None = 10,
    **options: Any,
) -> Table:
    """Search for a text, a query, or with None for every document. A column to sort by may start with "-"."""
    schema, conditions = searcher.schema, []
    if isinstance(filter, Mapping | str) or (isinstance(filter, list | tuple) and str in map(type, filter)):
        conditions = conditions_of(schema, filter)
        filter = filter_query(schema, conditions)
    sort = [sort] if isinstance(sort, str) else sort or ()
    orders = [(checked_field(schema, name.removeprefix("-"), "A column to sort by"), name[:1] == "-") for name in sort]
    counted = {name: checked_field(schema, name, "A facet's column") for name in facets}
    needs_all = bool(orders or counted)
    if needs_all and isinstance(wanted, str) and options.get("expand", searcher.options.expand) is None:
        options = {"related": 0} | options | {"expand": True}  # so that slips are still corrected
    search = searcher.search_text if isinstance(wanted, str) else searcher.search
    results = search(
        query.Every() if wanted is None else wanted, filter=filter, limit=None if needs_all else limit, **options
    )
    counts = {name: _counts(_values_reader(searcher, field), results.top_n) for name, field in counted.items()}
    for field, is_falling in reversed(orders):
        results.top_n = _sorted(_values_reader(searcher, field), results.top_n, is_falling)
    if needs_all and limit is not None:
        results.top_n = results.top_n[: checked_count("limit", limit)]
    used = [*(field for field, _ in orders), *(condition.field for condition in conditions), *counted.values()]
    return Table(results, counts, list(dict.fromkeys(used)))


def _sorted(values: _Values, hits: _Hits, is_falling: bool) -> _Hits:
    """Whoosh's own sorting would replace the scores, tell cases apart, and put missing values first when reversed."""
    keyed = [(list(map(_comparable, values(hit[1]))), hit) for hit in hits]
    present = sorted((each for each in keyed if each[0]), key=lambda each: each[0], reverse=is_falling)
    return [hit for _, hit in present] + [hit for key, hit in keyed if not key]


def _counts(values: _Values, hits: _Hits) -> dict[Any, int]:
    """Spellings that differ only in case are one value, which is shown in its commonest."""
    spellings: dict[Any, Counter[Any]] = defaultdict(Counter)
    for docnum in sorted(docnum for _, docnum in hits):
        for key, value in {_comparable(value): value for value in values(docnum)}.items():
            spellings[key][value] += 1
    ordered = sorted(spellings.items(), key=lambda each: (-each[1].total(), each[0]))
    return {plain_value(counts.most_common(1)[0][0]): counts.total() for _, counts in ordered}


def values_of(hit: Any, names: Iterable[str]) -> dict[str, list[Any]]:
    """A hit's values in those of some fields that keep them."""
    schema = hit.searcher.schema
    kept = (name for name in names if name in schema and (schema[name].stored or schema[name].column_type))
    return {name: list(map(plain_value, _values_reader(hit.searcher, name)(hit.docnum))) for name in kept}


def row_of(hit: Any) -> dict[str, Any]:
    """A column that is named like one of our keys gains "_column"."""
    stored, schema, passage = hit.fields(), hit.searcher.schema, hit.passage
    columns = stored_columns(stored, schema)
    row = {
        "id": columns.pop("id") if "id" in columns else document_id(stored, schema, hit.docnum),
        "score": hit.score,
        "related": hit.related,
        "passage": passage.text,
        "heading": passage.heading,
        "anchor": passage.anchor,
    }
    return row | {f"{name}_column" if name in row else name: value for name, value in columns.items()}


def other_columns(hit: Any) -> dict[str, Any]:
    """The columns besides the id, the title and the text."""
    stored = {
        name: value for name, value in hit.fields().items() if name != GIVEN or not has_columns(hit.searcher.schema)
    }
    shown = {"id", "title", "text", *hit.searcher.text_fields}
    return {name: value for name, value in stored_columns(stored, hit.searcher.schema).items() if name not in shown}


def stored_columns(stored: dict[str, Any], schema: Any) -> dict[str, Any]:
    """A document's columns under their own names, with numbers as numbers and dates in ISO 8601."""
    if not has_columns(schema) and not needs_upgrade(schema):
        return dict(stored)
    own = stored.get(GIVEN) or {name: v for name, v in stored.items() if name not in (EXTRA, OUTLINE, TAGS)}
    types = columns_of(schema)
    return own | {
        name if column in own else column: types[name].plain(value) if name in types else value
        for name, column, value in named_values(stored.get(EXTRA, {}))
    }


def _comparable(value: Any) -> Any:
    return folded(value) if isinstance(value, str) else value


def _values_reader(searcher: Any, name: str) -> _Values:
    field = searcher.schema[name]
    if name in searcher.schema.cluster_fields or (field.column_type and not field.stored):
        leaves = searcher.reader().leaf_readers()
        readers, offsets = [_column_reader(reader, name) for reader, _ in leaves], [offset for _, offset in leaves]
        return lambda docnum: readers[at := bisect_right(offsets, docnum) - 1](docnum - offsets[at])
    if field.stored:
        return lambda docnum: _listed(searcher.stored_fields(docnum).get(name))
    raise OptionError("A column to sort or count by", "a stored or sortable field", name)


def _column_reader(reader: Any, name: str) -> _Values:
    field = reader.schema[name]
    if not reader.has_column(name):
        return lambda docnum: []
    if not hasattr(field, COLUMN_MARK):
        translated = reader.column_reader(name)
        return lambda docnum: _listed(translated[docnum])
    column, missing = reader.column_reader(name, translate=False), field.column_type.default_value()
    if isinstance(field, fields.NUMERIC):
        return lambda docnum: [] if (value := column[docnum]) == missing else [field.from_column_value(value)]
    return lambda docnum: bytes(column[docnum]).decode().splitlines()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]
