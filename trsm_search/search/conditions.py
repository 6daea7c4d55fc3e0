"""Filters that people write, such as price<50 or {"brand": "acme"}."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from trsm_search.errors import OptionError

_CONDITION = re.compile(r"\s*([^=<>!]*[^=<>!\s])\s*(!=|<=|>=|=|<|>)\s*(.*?)\s*", re.S)


class Condition(NamedTuple):
    field: str
    comparison: str
    values: list[Any]  # for "=", any one of them is enough


def read_conditions(given: Mapping[str, Any] | str | Iterable[str], field_of: Callable[[str], str]) -> list[Condition]:
    """`field_of` gives the field that a column's name means.

    The values of a mapping are only ever compared, so that a user's text cannot become syntax.
    """
    if isinstance(given, Mapping):
        listed = {name: list(v) if isinstance(v, list | tuple | set | frozenset) else [v] for name, v in given.items()}
        return [Condition(field_of(name), "=", listed[name]) for name in listed]
    conditions, choices = list[Condition](), dict[str, list[Any]]()
    for text in [given] if isinstance(given, str) else given:
        found = _CONDITION.fullmatch(text) if isinstance(text, str) else None
        if not found or not found[3]:
            raise OptionError("A filter", "a column, one of = != < <= > >=, and a value, as in price<50", text)
        name = field_of(found[1])
        if found[2] == "=":
            choices.setdefault(name, []).append(found[3])
        else:
            conditions.append(Condition(name, found[2], [found[3]]))
    return [*(Condition(name, "=", values) for name, values in choices.items()), *conditions]
