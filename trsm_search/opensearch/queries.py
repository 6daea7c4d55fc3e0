"""The queries that we send. A user's text is only ever a value in them, never syntax."""

from collections.abc import Iterable
from typing import Any

from trsm_search.corpus.source import Entry
from trsm_search.errors import OptionError
from trsm_search.opensearch.mapping import Mapping
from trsm_search.opensearch.server import Json
from trsm_search.search.conditions import Condition, read_conditions

NOTHING: Json = {"match_none": {}}
_RANGES = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}


def filters_of(given: Any, option: str = "filter", mapping: Mapping | None = None) -> list[Json]:
    """An empty filter is refused: it is more likely a permission that went missing than one to see everything."""
    if given is None:
        return []
    queries = list(given) if isinstance(given, list | tuple) else [given]
    queries = [each.to_dict() if hasattr(each, "to_dict") else each for each in queries]
    if mapping and (texts := [each for each in queries if isinstance(each, str)]):
        conditions = read_conditions(texts, lambda name: mapping.column(name, "A filter's column"))
        queries = [*(each for each in queries if not isinstance(each, str)), *map(_meeting, conditions)]
    if not queries or not all(isinstance(each, dict) and len(each) == 1 for each in queries):
        raise OptionError(option, 'a query such as {"term": {"owner": "alice"}}, a list of them, or None', given)
    return queries


def as_typed(text: str, fields: list[str]) -> Json:
    """Any word in any field, by the server's own analysis and BM25."""
    text = text.encode(errors="replace").decode()
    return {"multi_match": {"query": text, "fields": fields, "type": "most_fields"}}


def holding(mapping: Mapping, entries: Iterable[tuple[Entry, float]], fields: list[str], slop: int = 0) -> Json:
    """Any of some words and phrases, each with its boost. `slop` allows for the stop words inside a phrase."""
    return any_of([_entry(mapping, field, entry, boost, slop) for entry, boost in entries for field in fields])


def any_of(queries: list[Json]) -> Json:
    return {"bool": {"should": queries}} if len(queries) > 1 else queries[0] if queries else NOTHING


def filtered(query: Json, filters: list[Json]) -> Json:
    return {"bool": {"must": query, "filter": filters}} if filters else query


def _meeting(condition: Condition) -> Json:
    field, comparison, values = condition
    if comparison in _RANGES:
        return {"range": {field: {_RANGES[comparison]: values[0]}}}
    return {"terms": {field: values}} if comparison == "=" else {"bool": {"must_not": {"terms": {field: values}}}}


def _entry(mapping: Mapping, field: str, entry: Entry, boost: float, slop: int) -> Json:
    terms = [term.decode(errors="replace") for term in entry]
    if len(terms) == 1:
        return {"term": {field: {"value": terms[0], "boost": boost}}}
    if not mapping.has_positions(field):
        return {"bool": {"must": [{"term": {field: term}} for term in terms], "boost": boost}}
    clauses = [{"span_term": {field: term}} for term in terms]
    return {"span_near": {"clauses": clauses, "slop": slop, "in_order": True, "boost": boost}}
