"""Documents from Python's own data: strings, dicts and data frames."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, is_dataclass, replace
from itertools import chain, islice
from typing import Any

from trsm_search.errors import InputError, OptionError
from trsm_search.sources.columns import BadRecordError, as_plain, prose_columns
from trsm_search.sources.records import ROLE_OPTIONS, Document, RecordReader, named_columns

DATA = "The data"  # what errors name in place of a file
SAMPLE = 200  # the records from which the columns of text are chosen

#: What names an item if it has no id (its position, its key or its label in a frame's index), and the item.
Item = tuple[Any, Any]


def items_of(data: Any) -> Iterator[Item]:
    if isinstance(data, str | os.PathLike):
        return iter([(0, data)])
    if hasattr(data, "iterrows") or (hasattr(data, "to_frame") and hasattr(data, "iloc")):  # pandas
        values = data.to_dict("records") if hasattr(data, "iterrows") else data
        # Frames that were joined end to end repeat their labels.
        keys = data.index if data.index.is_unique and data.index.nlevels == 1 else range(len(data))
        return zip(keys, values, strict=True)
    if hasattr(data, "to_dicts") or hasattr(data, "to_pylist"):  # Polars and Arrow
        return enumerate(data.to_dicts() if hasattr(data, "to_dicts") else data.to_pylist())
    if isinstance(data, Mapping):
        if not data or not all(isinstance(column, list) for column in data.values()):
            return iter(data.items())
        if len(set(map(len, data.values()))) > 1:
            raise OptionError("The columns' lengths", "equal", {name: len(column) for name, column in data.items()})
        return enumerate(dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True))
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise OptionError("data", "strings, dicts, a DataFrame or paths", type(data))
    return enumerate(data)


def are_paths(data: Any, values: list[Any]) -> bool:
    """Strings in a list are paths if most name a file. Those in a frame or a dict never are."""
    if not all(isinstance(value, str | os.PathLike) for value in values):
        return False
    if isinstance(data, str) or any(isinstance(value, os.PathLike) for value in values):
        return True
    if not isinstance(data, list | tuple | set | Iterator):
        return False
    existing = [value for value in values if os.path.exists(value)]  # noqa: PTH110 (Path.exists raises on a long text)
    # A mistyped path must be reported as one, but a list of words may well hold the name of a folder.
    with_marks = [value for value in existing if "." in value or os.sep in value]
    return bool(values) and (len(existing) == len(values) or 2 * len(with_marks) >= len(values))


def read_objects(items: Iterator[Item], *, label_separator: str | None = None, **columns: Any) -> Iterator[Document]:
    """`columns` are the options of `read_documents` that name columns."""
    for option in columns.keys() - ROLE_OPTIONS.values():
        raise OptionError("An option for data that is not files", f"one of {', '.join(ROLE_OPTIONS.values())}", option)
    records = (_record(key, value) for key, value in items)
    first = list(islice(records, SAMPLE))
    reader = _reader([record for _, record in first], named_columns(columns), label_separator)
    seen = set[str]()
    for key, record in chain(first, records):
        try:
            document = reader.document(record, key)
            if document.id in seen:
                raise BadRecordError(f"the id {document.id!r} is repeated; name a unique column with id_column=.")
        except BadRecordError as error:
            raise InputError(DATA, str(error).replace("--text-column", "text_columns="), f"item {key!r}") from None
        seen.add(document.id)
        given = {name: value for name, value in record.items() if name not in document.extra and value is not None}
        ids = reader.columns.find(record)["id"]
        is_numbered = not ids and isinstance(key, int)
        yield replace(document, given=given | {"id": record[ids[0]] if ids else key}, is_numbered=is_numbered)


def _record(key: Any, value: Any) -> tuple[Any, dict[str, Any]]:
    if hasattr(value, "_asdict") or is_dataclass(value):
        value = value._asdict() if hasattr(value, "_asdict") else asdict(value)
    try:
        if isinstance(value, Mapping):
            return as_plain(key), as_plain(value)
        if isinstance(value, str) or as_plain(value) is None:
            return as_plain(key), {"text": as_plain(value)}
        raise BadRecordError(f"each item must be a string or a dict, not {type(value).__name__}.")
    except BadRecordError as error:
        raise InputError(DATA, str(error), f"item {key!r}") from None


def _reader(records: list[dict[str, Any]], named: dict[str, list[str]], label_separator: str | None) -> RecordReader:
    """Where no column has a usual name for text, those that hold sentences are the text."""
    names = dict.fromkeys(name for record in records for name in record)
    found = RecordReader(named).columns.find(names)
    for role, wanted in named.items():
        if records and len(found[role]) < len(wanted):
            raise OptionError(
                ROLE_OPTIONS[role], f"among {', '.join(map(repr, names))}", wanted if role == "text" else wanted[0]
            )
    if not found["text"]:
        taken = {each[0] for each in found.values() if each}
        others = [{name: value for name, value in record.items() if name not in taken} for record in records]
        named = named | {"text": prose_columns(others, or_longest=not found["title"]) or ["text"]}
    return RecordReader(named, label_separator)
