"""Searching an index as a table: filtered, sorted and counted by its columns, with hits as plain dicts."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from whoosh import query

from trsm_search.checks import checked_count
from trsm_search.sources.outlines import OUTLINE
from trsm_search.whoosh.column_fields import (
    EXTRA,
    GIVEN,
    TAGS,
    checked_field,
    columns_of,
    has_columns,
    named_values,
    needs_upgrade,
    plain_value,
)
from trsm_search.whoosh.column_values import ColumnValues, values_reader
from trsm_search.whoosh.columns import READ_SINGLY
from trsm_search.whoosh.conditions import conditions_of, filter_query
from trsm_search.whoosh.ids import document_id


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
    counts = {}
    if needs_all:
        docnums = np.array([docnum for _, docnum in results.top_n], np.int64)
        read = partial(ColumnValues.read, searcher, docnums=np.sort(docnums))
        if len(docnums) >= READ_SINGLY * searcher.doc_count_all():  # a whole column is remembered for later searches
            read = partial(ColumnValues.whole, searcher)
        counts = {name: read(field).counts(docnums) for name, field in counted.items()}
        places = np.arange(len(docnums))
        for field, is_falling in reversed(orders):
            places = places[read(field).order(docnums[places], is_falling)]
        shown = places if limit is None else places[: checked_count("limit", limit)]
        results.top_n = [results.top_n[place] for place in shown.tolist()]
    used = [*(field for field, _ in orders), *(condition.field for condition in conditions), *counted.values()]
    return Table(results, counts, list(dict.fromkeys(used)))


def values_of(hit: Any, names: Iterable[str]) -> dict[str, list[Any]]:
    """A hit's values in those of some fields that keep them."""
    schema = hit.searcher.schema
    kept = (name for name in names if name in schema and (schema[name].stored or schema[name].column_type))
    return {name: list(map(plain_value, values_reader(hit.searcher, name)(hit.docnum))) for name in kept}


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
