"""Which fields an index needs for its documents' columns, and what each document puts into them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from trsm_search.sources.columns import USUAL_NAMES, BadRecordError, Columns, as_labels, as_text, plain_name
from trsm_search.sources.values import TypeChooser
from trsm_search.whoosh.column_fields import (
    EXTRA,
    LABEL_FIELDS,
    LONGEST_VALUE,
    TAGS,
    WHOLE_VALUES,
    Column,
    named_values,
    whole_value,
)

MOST_COLUMNS = 200

_LABELS = Columns(labels=f"{USUAL_NAMES['topics']} {USUAL_NAMES['keywords']}")
# Who wrote or made a thing is searched for as a plain word, as its labels are.
_MAKERS = frozenset({"from", "sender", "author", "authors", "creator", "artist", "brand", "manufacturer", "publisher"})
# "Jo Bloggs <jo@example.org>", or as older mail and lists' archives have it, "jo at example.org (Jo Bloggs)".
_PERSON = re.compile(r'"?([^<>"]*)"?\s*<([^<>\s]+@[^<>\s]+)>|([^\s@]+(?:@| at )\S+) \((.*)\)')


class Survey:
    """Sees every document that an index is to hold, so that the types do not depend on how it was filled."""

    def __init__(self) -> None:
        self.has_tags = False
        self._choosers: dict[str, TypeChooser] = defaultdict(TypeChooser)
        self._counts = Counter[str]()

    def see(self, stored: dict[str, Any]) -> None:
        self.has_tags = self.has_tags or bool(_tags(stored))
        for name, values in _columns(stored):
            self._counts[name] += 1
            for value in values:
                self._choosers[name].see(value)

    def columns(self) -> dict[str, Column]:
        """Those that the most documents have."""
        return {name: Column(*self._choosers[name].choice()) for name, _ in self._counts.most_common(MOST_COLUMNS)}

    @property
    def left_over(self) -> int:
        return max(len(self._counts) - MOST_COLUMNS, 0)


def field_values(stored: dict[str, Any], columns: dict[str, Column]) -> dict[str, Any]:
    """The values of the fields that are made from a document's stored ones."""
    made: dict[str, Any] = {}
    whole = [whole_value(name, label) for name, label in _labels(stored)]
    for name, values in _columns(stored):
        if name in columns and columns[name].reading:
            made[name] = [value for value in map(columns[name].read, values) if value is not None]
        elif name in columns:
            texts = [" ".join(as_text(value).split()) for value in values]
            made[name] = "\n".join(texts)
            for text in (text for text in texts if len(text) <= LONGEST_VALUE):
                person = _PERSON.fullmatch(text)  # is known by a name or an address alone, too
                whole += (whole_value(name, part) for part in (text, *(person.groups() if person else ())) if part)
    made |= {WHOLE_VALUES: list(dict.fromkeys(whole)), TAGS: "\n".join(_tags(stored))}
    return {name: value for name, value in made.items() if value}


def _labels(stored: dict[str, Any]) -> list[tuple[str, str]]:
    """A program that adds a document with Whoosh's own writer may give one label as a string."""
    values = ((name, stored[name]) for name in LABEL_FIELDS if name in stored)
    return [(name, label) for name, labels in values for label in ([labels] if isinstance(labels, str) else labels)]


def _holds_labels(name: str) -> bool:
    return bool(_LABELS.count_known([name.removesuffix("_column")]))


def _columns(stored: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    for name, _, value in named_values(stored.get(EXTRA, {})):
        values = value if isinstance(value, list) else [value]
        if isinstance(value, str) and _holds_labels(name):
            with suppress(BadRecordError):  # What is too long to be a label is still text.
                values = list(as_labels(value))
        if values := [each for each in values if each not in ("", None)]:
            yield name, values


def _tags(stored: dict[str, Any]) -> list[str]:
    tags = [label for _, label in _labels(stored)]
    for name, values in _columns(stored):
        if plain_name(name) in _MAKERS or _holds_labels(name):
            tags += map(as_text, values)
    # A label that is only a number, as a class in a data set often is, would be found in place of that number.
    return [tag for tag in tags if any(map(str.isalpha, tag))]
