"""Which of an index's fields are worth offering to a person, to sort by and to count by."""

from typing import Any

import numpy as np
from whoosh import fields

from trsm_search.numerics.arrays import Array
from trsm_search.whoosh.column_fields import LABEL_FIELDS, LONGEST_VALUE, columns_of, has_columns
from trsm_search.whoosh.column_values import ColumnValues

MOST_FACETS = 8
MOST_NUMBERS = 40  # a column with more different numbers than this is better filtered by a range
SAMPLE = 500


def sortable_fields(searcher: Any) -> list[str]:
    """The columns of indexed files; or an application's own numbers, dates and whole values, if they can be read."""
    schema = searcher.schema
    if has_columns(schema):
        return list(columns_of(schema))
    return [
        name
        for name, field in schema.items()
        if isinstance(field, fields.ID | fields.NUMERIC) and (field.stored or field.column_type)
        if not field.unique and name not in schema.cluster_fields
    ]


def facet_fields(searcher: Any) -> list[str]:
    """The labels, and those sortable fields in which values repeat."""
    source = searcher.view.source
    key = tuple(segment.identity for segment in source.segments), "facet fields"
    return list(source.cache.fetch(key, lambda: (np.array(_chosen(searcher), object),))[0])


def facet_counts(searcher: Any, field: str, docnums: Array) -> dict[Any, int]:
    """Each count is that of the filter `field=value`, which tells cases apart only in an application's own field."""
    counts = ColumnValues.whole(searcher, field).counts(docnums, any_case=has_columns(searcher.schema))
    return {value: count for value, count in counts.items() if 0 < len(str(value).strip()) <= LONGEST_VALUE}


def _chosen(searcher: Any) -> list[str]:
    schema, live = searcher.schema, np.fromiter(searcher.reader().all_doc_ids(), np.int64)
    sample, chosen = live[:: max(1, len(live) // SAMPLE)], list[str]()
    for name in [*(LABEL_FIELDS if has_columns(schema) else ()), *sortable_fields(searcher)]:
        if len(chosen) < MOST_FACETS and schema[name].indexed and not isinstance(schema[name], fields.DATETIME):
            counts = ColumnValues.read(searcher, name, sample).counts(sample)
            is_few = len(counts) <= MOST_NUMBERS or not isinstance(schema[name], fields.NUMERIC)
            if counts and is_few and 2 * len(counts) <= sum(counts.values()):
                chosen.append(name)
    return chosen
