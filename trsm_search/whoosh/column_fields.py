"""The fields that stand for the columns of indexed files and data: their names, types and values.

The values are stored as they were written, in the field `extra`. Each column's own field is only for searching, sorting
and counting. It is made of Whoosh's classes, so that plain Whoosh can use it too.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from whoosh import columns, fields, formats

from trsm_search.errors import OptionError
from trsm_search.sources.columns import USUAL_NAMES, as_plain, plain_name
from trsm_search.sources.outlines import OUTLINE
from trsm_search.sources.values import READINGS, is_missing
from trsm_search.whoosh.fields import CLUSTER_FIELDS

EXTRA = "extra"
GIVEN = "given"  # stored: see Document.given
TAGS = "all_tags"  # the labels and names that a plain word finds, as prose
WHOLE_VALUES = "column_values"  # a term for each whole value of text, which is what a filter compares
LABEL_FIELDS = ("topics", "keywords")
LONGEST_VALUE = 1000  # the characters of a value that are compared, sorted and counted
UPGRADE = "made before columns were fields; run `trsm-search index` again with any of its sources to gain them"

# Attributes of fields, which are pickled with the schema: a Column as a dict, and the columns that filled roles.
COLUMN_MARK, ALIASES_MARK = "trsm_column", "trsm_aliases"
_RESERVED = {*USUAL_NAMES, EXTRA, GIVEN, TAGS, WHOLE_VALUES, OUTLINE, *CLUSTER_FIELDS}


class Column(NamedTuple):
    reading: str | None  # a key of READINGS, or None for text
    reason: str  # why it is text, if it might have been something else

    @property
    def kind(self) -> str:
        return READINGS[self.reading].kind if self.reading else "text"

    def read(self, value: Any) -> Any:
        """A number or a date, or None if the value is missing."""
        value = value.strip() if isinstance(value, str) else value
        return None if not self.reading or is_missing(value) else READINGS[self.reading].read(value)

    def plain(self, value: Any) -> Any:
        """A stored value as JSON holds its type."""
        if not self.reading:
            return value
        return [self.plain(item) for item in value] if isinstance(value, list) else plain_value(self.read(value))

    def field(self, text_analyzer: Any) -> Any:
        if self.kind == "text":
            # Without offsets, since Whoosh 2.7.4 can write wrong ones when the last documents have no value.
            column = columns.VarBytesColumn(allow_offsets=False)
            field = fields.FieldType(formats.Positions(), text_analyzer, multitoken_query="phrase", sortable=column)
        else:
            field = fields.NUMERIC(float, shift_step=8) if self.kind == "number" else fields.DATETIME()
            # Whoosh's own stand-ins for a missing value cannot be written (a number's) or read back (a date's).
            last = field.to_column_value(float("inf") if self.kind == "number" else datetime.max)
            field.set_sortable(columns.NumericColumn("Q", default=last))
        setattr(field, COLUMN_MARK, self._asdict())
        return field


def plain_value(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else as_plain(value)


def columns_of(schema: Any) -> dict[str, Column]:
    """By the name of its field."""
    marks = ((name, getattr(field, COLUMN_MARK, None)) for name, field in schema.items())
    return {name: Column(mark["reading"], mark["reason"]) for name, mark in marks if mark}


def has_columns(schema: Any) -> bool:
    return WHOLE_VALUES in schema and EXTRA in schema


def needs_upgrade(schema: Any) -> bool:
    """Whether `index` made this index before it made fields of columns."""
    return all(name in schema for name in (*USUAL_NAMES, EXTRA)) and not has_columns(schema)


def described(schema: Any) -> dict[str, Any]:
    """What `info` says of the columns."""
    if needs_upgrade(schema):
        return {"columns": f"none: this index was {UPGRADE}"}
    kinds = {name: ", since ".join(filter(None, (each.kind, each.reason))) for name, each in columns_of(schema).items()}
    return {"columns": kinds} if kinds else {}


@lru_cache(maxsize=4096)
def field_name(column: str) -> str:
    """What a column's name becomes, so that a query can hold it: "Unit Price ($)" is unit_price."""
    name = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", column).lower())[:60].strip("_")
    return f"{name}_column" if name in _RESERVED else name if name[:1].isalpha() else f"column_{name}".rstrip("_")


def named_values(extra: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """The field's name, the column's own name, and the value of each column. An object's keys are columns too."""
    taken = set[str]()
    for column, value in _flattened(extra, ""):
        name = field_name(column)
        name = f"{name}_{len(taken) + 1}" if name in taken else name
        taken.add(name)
        yield name, column, value


def _flattened(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def folded(text: str) -> str:
    """The form in which two values are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def whole_value(field: str, text: str) -> str:
    """A term of WHOLE_VALUES."""
    return f"{field}={folded(text)}"


def find_field(schema: Any, name: str) -> str | None:
    """The field that a person means by a name: in any case, or as the column that became the title or the labels."""
    if name in schema:
        return name
    names = {plain_name(each): each for each in (*schema.cluster_fields, *schema.names())}
    found = names.get(plain_name(name))
    if found or not has_columns(schema):
        return found
    aliases = getattr(schema[WHOLE_VALUES], ALIASES_MARK, {})
    return names.get(plain_name(field_name(name))) or aliases.get(plain_name(name))


def checked_field(schema: Any, name: str, option: str) -> str:
    if found := find_field(schema, name):
        return found
    names = [each for each, field in schema.items() if field.indexed and each not in (TAGS, WHOLE_VALUES)]
    upgrade = f" (this index was {UPGRADE})" if needs_upgrade(schema) else ""
    raise OptionError(option, f"one of {', '.join([*names, *schema.cluster_fields])}{upgrade}", name)
