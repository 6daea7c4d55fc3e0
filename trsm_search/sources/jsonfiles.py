"""JSON and JSON Lines, read one record at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import ijson

from trsm_search.errors import InputError
from trsm_search.sources import files
from trsm_search.sources.columns import DEEPEST, TOO_DEEP, BadRecordError, Columns, as_plain
from trsm_search.sources.files import Place, Record, SourceFile

_WRAPPERS = ("documents", "docs", "data", "items", "records", "results", "rows", "articles", "queries")
_STARTS_LINES = re.compile(r"\s*\{[^\n]*\}[ \t]*\n\s*\{")
_NOT_SPACE = re.compile(r"\S")

#: A value's place, the value, and whether it is the only one in the file.
_Value = tuple[Place, Any, bool]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise BadRecordError(f"the key {key[:40]!r} is repeated in one object.")
            seen.add(key)
    return found


# pandas writes NaN for an empty cell.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda name: None, object_pairs_hook=_object)


def json_records(file: SourceFile, columns: Columns, *, by_line: bool) -> Iterator[Record]:
    """Objects from lines or a list, or from a wrapper that holds a list of them or maps ids to them."""
    # A file named .json may have a record on each line, and one named .jsonl may be a list or be indented.
    if by_line or _STARTS_LINES.match(file.head):
        by_line = not re.match(r"\s*(\[|\{\s*\n)", file.head)
    for line, value, alone in _line_values(file) if by_line else _values(file):
        try:
            value = as_plain(value)
        except BadRecordError as error:
            file.bad(str(error), line)
            continue
        for record in _unwrapped(value, columns) if alone and isinstance(value, dict) else [value]:
            if isinstance(record, dict):
                yield line, record
            else:
                file.bad('a record must be a JSON object, such as {"id": "1", "text": "..."}.', line)


def _unwrapped(value: dict[str, Any], columns: Columns) -> list[Any]:
    def is_record(item: Any) -> bool:
        found = columns.find(item) if isinstance(item, dict) else {}
        return bool(found.get("text") or found.get("document"))

    # A document may hold a list of comments, and a wrapper may have a description of its own.
    own_text = any(isinstance(value[name], str) for name in columns.find(value).get("text", ()))
    lists = [
        items
        for name, items in value.items()
        if isinstance(items, list) and items and is_record(items[0]) and (not own_text or name.lower() in _WRAPPERS)
    ]
    if lists:
        return [item for items in lists for item in items]
    if is_record(value) and all(isinstance(cells, dict) and "".join(cells).isdecimal() for cells in value.values()):
        rows = dict.fromkeys(row for cells in value.values() for row in cells)  # by column, as pandas writes it
        return [{name: cells[row] for name, cells in value.items() if row in cells} for row in rows]
    if columns.count_known(value):
        return [value]
    key = columns.roles["id"][0]
    if all(isinstance(item, dict) for item in value.values()):
        if "score" in columns.roles:  # {query: {document: score}}, as trec_eval's Python bindings take
            return [{key: q, "docid": d, "score": score} for q, scores in value.items() for d, score in scores.items()]
        return [item if columns.find(item)["id"] else {key: name, **item} for name, item in value.items()]
    if "text" in columns.roles and all(isinstance(item, str) for item in value.values()):
        return [{key: name, columns.roles["text"][0]: item} for name, item in value.items()]
    return [value]


def _problem(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"this is not valid JSON ({error.msg.removesuffix(' at')})."
    if isinstance(error, RecursionError):
        return TOO_DEEP
    return str(error) if isinstance(error, BadRecordError) else "a number here is too long."


def _line_values(file: SourceFile) -> Iterator[_Value]:
    for number, line in file.lines():
        if line := line.strip():
            try:
                value = _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                file.bad(_problem(error), number)
            else:
                yield number, value, False


def first_value(file: SourceFile) -> Any:
    """The first value of a file, such as a notebook."""
    return next(_parsed(file, file.text()), (1, None, True))[1]


def _values(file: SourceFile) -> Iterator[_Value]:
    """Python's parser accepts what Python writes, NaN included, but cannot stream. So ijson reads the largest lists."""
    chunks, start, size = file.chunks(), list[str](), 0
    is_list = file.head.lstrip().startswith("[")
    for chunk in chunks:
        start.append(chunk)
        if (size := size + len(chunk)) > files.LONGEST_RECORD:
            if not is_list:
                file.check_size(size, 1)
            yield from _items(_streamed(file, chain(start, chunks)))
            return
    is_begun = False
    try:
        for line, value, alone in _parsed(file, "".join(start)):
            is_begun = True
            yield from _items(value) if isinstance(value, list) else [(line, value, alone)]
    except InputError:
        # With --skip-bad, the items of a list that come before the damage are still wanted.
        if is_list and not is_begun:
            with suppress(InputError):
                yield from _items(_streamed(file, start))
        raise


def _items(values: Iterable[Any]) -> Iterator[_Value]:
    return ((f"item {number}", value, False) for number, value in enumerate(values, 1))


def _parsed(file: SourceFile, text: str) -> Iterator[_Value]:
    """Each of the values that follow one another in a text."""
    line, counted, end = 1, 0, 0
    while start := _NOT_SPACE.search(text, end):
        line, counted, is_first = line + text.count("\n", counted, start.start()), start.start(), not end
        try:
            value, end = _DECODER.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            raise file.error(_problem(error), getattr(error, "lineno", line)) from None
        yield line, value, is_first and not _NOT_SPACE.search(text, end)


def _streamed(file: SourceFile, chunks: Iterable[str]) -> Iterator[Any]:
    """The items of a list. ijson's own `items` takes memory that grows as the square of the depth."""
    events, item = ijson.sendable_list(), ijson.ObjectBuilder()
    parser, depth, number, size = ijson.basic_parse_coro(events, multiple_values=True), 0, 1, 0
    for chunk in chain(chunks, [""]):
        problem = None
        try:
            parser.send(chunk.encode()) if chunk else parser.close()
        except (ijson.JSONError, ValueError) as error:
            problem = f"a list this large must be strictly valid JSON ({str(error).splitlines()[0].rstrip('.')})."
        for event, value in events:
            depth += (event in ("start_map", "start_array")) - (event in ("end_map", "end_array"))
            if depth > DEEPEST + 1:
                raise file.error(TOO_DEEP, f"item {number}")
            if (event, depth) not in (("start_array", 1), ("end_array", 0)):
                item.event(event, value)
                if depth <= 1 and event not in ("start_map", "map_key"):
                    yield item.value
                    item, number, size = ijson.ObjectBuilder(), number + 1, -len(chunk)
        events.clear()
        file.check_size(size := size + len(chunk), f"item {number}")
        if problem:
            raise file.error(problem, f"item {number}")
