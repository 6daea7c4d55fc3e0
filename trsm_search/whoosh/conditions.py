"""Filters that people write, such as price<50 or {"brand": "acme"}, as Whoosh queries."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from whoosh import fields, query

from trsm_search.errors import OptionError
from trsm_search.search.conditions import Condition, read_conditions
from trsm_search.sources.values import written_date
from trsm_search.whoosh.column_fields import (
    LABEL_FIELDS,
    WHOLE_VALUES,
    checked_field,
    columns_of,
    has_columns,
    whole_value,
)


def conditions_of(schema: Any, given: Mapping[str, Any] | str | Iterable[str]) -> list[Condition]:
    return read_conditions(given, lambda name: checked_field(schema, name, "A filter's column"))


def filter_query(schema: Any, conditions: list[Condition]) -> Any:
    """The documents that meet every condition."""
    clauses = []
    for name, comparison, values in conditions:
        if not schema[name].indexed:
            raise OptionError("A filter's column", "an indexed field", name)
        either = query.Or(
            [_compared(schema, name, comparison.removeprefix("!"), value) for value in values if value is not None]
        )
        clauses.append(query.Not(either) if comparison == "!=" else either)
    return query.And(clauses) if clauses else None


def _compared(schema: Any, name: str, comparison: str, value: Any) -> Any:
    field = schema[name]
    if isinstance(field, fields.NUMERIC):
        low, high = _span(field, name, value)
        start, end = {"=": (low, high), "<": (None, low), "<=": (None, high), ">": (high, None), ">=": (low, None)}[
            comparison
        ]
        return query.NumericRange(name, start, end, comparison == ">", comparison == "<")
    if comparison != "=":
        raise OptionError(f"The column before {comparison}", "one that `info` lists as numbers or dates", name)
    if name in columns_of(schema) or (name in LABEL_FIELDS and has_columns(schema)):
        return query.Term(WHOLE_VALUES, whole_value(name, str(value)))
    if field.self_parsing():
        return field.parse_query(name, str(value))
    terms = list(field.process_text(str(value), mode="query"))
    if len(terms) > 1 and field.supports("positions"):
        return query.Phrase(name, terms)
    return query.And([query.Term(name, term) for term in terms])


def _span(field: Any, name: str, value: Any) -> tuple[Any, Any]:
    """The first and the last number that a value stands for: 2024-05 is the whole of a month."""
    text = value.isoformat() if isinstance(value, date) else str(value)
    is_date = isinstance(field, fields.DATETIME)
    if is_date and (moment := written_date(text)):
        text = f"{moment.year:04}" + moment.strftime("%m%d%H%M%S" if ":" in text else "%m%d")
    try:
        if re.fullmatch(r"\d{4}(?:-?\d\d)*", text) if is_date else math.isfinite(float(text)):
            span = field.parse_range(name, text, text, False, False)
            return span.start, span.end
    except Exception:  # Whoosh raises plain exceptions for what a field cannot hold.
        pass
    raise OptionError(
        f"A value of {name}", "a date such as 2024, 2024-05 or 2024-05-31" if is_date else "a number", value
    )
