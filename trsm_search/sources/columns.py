"""Find a record's columns by their usual names, and turn their values into text."""

import ast
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any

DEEPEST = 100
TOO_DEEP = f"the record is nested more than {DEEPEST} levels deep."
_SURROGATE = re.compile("[\ud800-\udfff]")

USUAL_NAMES = {
    "id": "id _id docid docno documentid identifier uid uuid pid pmid articleid messageid",
    "title": "title headline subject heading name judul",
    "text": "text body content contents fulltext abstract summary description article passage message isi teks",
    "topics": "topics topic categories category labels label tags tag subjects topik kategori",
    "keywords": "keywords keyword keyphrases katakunci",
}


class BadRecordError(ValueError):
    """A record cannot be used. The reader that catches this knows the file and line."""


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A column's name without case, spaces or punctuation: "Doc ID", "doc_id" and "docId" are one name."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


class Columns:
    """The names that each role (id, text, ...) goes by, the most usual first."""

    def __init__(self, **roles: str | Sequence[str]) -> None:
        self.roles = {role: names.split() if isinstance(names, str) else list(names) for role, names in roles.items()}
        self._known = {plain_name(name) for names in self.roles.values() for name in names}
        self._found = lru_cache(maxsize=256)(self._find)

    def count_known(self, names: Iterable[str]) -> int:
        return len(self._known.intersection(map(plain_name, names)))

    def find(self, names: Iterable[str]) -> Mapping[str, list[str]]:
        """For each role, those of `names` that could fill it, the best first."""
        return self._found(tuple(names))

    def _find(self, names: tuple[str, ...]) -> dict[str, list[str]]:
        def matches(wanted: str) -> list[str]:
            alike = (name for name in names if plain_name(name) == plain_name(wanted))
            return sorted(alike, key=lambda name: name != wanted)

        return {
            role: list(dict.fromkeys(name for each in wanted for name in matches(each)))
            for role, wanted in self.roles.items()
        }


def as_plain(value: Any, depth: int = DEEPEST) -> Any:
    """A value as JSON could hold it. Half a character, such as a cut emoji, is replaced: no encoding can write one."""
    if isinstance(value, str):
        return str(value) if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if value is None or type(value) in (int, bool):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        text = value.isoformat()
        return None if text == "NaT" else text.removesuffix("T00:00:00") if isinstance(value, datetime) else text
    if not depth:
        raise BadRecordError(TOO_DEEP)
    if isinstance(value, Mapping):
        return {as_plain(str(key)): as_plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [as_plain(item, depth - 1) for item in items]
    if hasattr(value, "tolist"):  # numpy's numbers and arrays
        return as_plain(value.astype("M8[us]").tolist() if value.dtype.kind == "M" else value.tolist(), depth - 1)
    if isinstance(value, bytes):
        raise BadRecordError("a value is bytes; decode it, or leave its column out.")
    return None if str(value) == "<NA>" else as_plain(str(value))  # pandas has an object of its own for "missing"


def prose_columns(records: Sequence[Mapping[str, Any]], *, or_longest: bool) -> list[str]:
    """The columns that hold sentences. If there are none, `or_longest` takes the one with the most words."""
    counts: dict[str, list[int]] = {}
    for record in records:
        for name, value in record.items():
            if isinstance(value, str) and re.search(r"[^\W\d_]{2}", value):
                counts.setdefault(name, []).append(len(value.split()))
    means = {name: sum(words) / len(words) for name, words in counts.items()}
    prose = [name for name, mean in means.items() if mean >= 4]
    return [max(means, key=means.__getitem__)] if or_longest and means and not prose else prose


def as_text(value: Any) -> str:
    """A value as prose; the parts of a list or an object become paragraphs."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | dict):
        return "\n\n".join(filter(None, map(as_text, value.values() if isinstance(value, dict) else value)))
    return "" if value is None else str(value)


def as_id(value: Any) -> str:
    if isinstance(value, dict) and len(value) == 1:  # MongoDB exports {"$oid": "..."}
        (value,) = value.values()
    if isinstance(value, list | dict | bool):
        raise BadRecordError("the id must be text or a number.")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    name = as_text(value)
    if not name:
        raise BadRecordError("the id is missing or empty.")
    if len(name) > 1000 or not name.isprintable():
        raise BadRecordError(f"the id {name[:40]!r} is over 1,000 characters or holds a control character.")
    return name


def as_labels(value: Any, separator: str | None = None) -> tuple[str, ...]:
    """Labels from a list, or from text that separates them by semicolons, bars or lines, or else by commas."""
    if isinstance(value, str) and value.startswith("[") and len(value) < 100_000:  # a list, as pandas writes one
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            value = list(ast.literal_eval(value))
    if isinstance(value, str):
        value = re.split(re.escape(separator) if separator else "[;|\n]" if re.search("[;|\n]", value) else ",", value)
    items = value if isinstance(value, list) else [value]
    names = (item.get("name", item) if isinstance(item, dict) else item for item in items)
    labels = tuple(dict.fromkeys(filter(None, (" ".join(as_text(name).split()) for name in names))))
    if any(len(label) > 1000 for label in labels):
        raise BadRecordError("a topic or keyword is over the limit of 1,000 characters.")
    return labels
