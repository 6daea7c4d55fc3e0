"""Queries from TREC topics, SMART files, tables, JSON, or lines of text."""

import re
from collections.abc import Iterable

from trsm_search.errors import OptionError
from trsm_search.sources import classic
from trsm_search.sources.columns import BadRecordError, Columns, as_id, as_text
from trsm_search.sources.files import Record, SourceFile, StrPath, open_source
from trsm_search.sources.formats import format_of
from trsm_search.sources.jsonfiles import json_records
from trsm_search.sources.tables import find_header, table_records

QUERY_IDS = "queryid qid id _id topicid num number topic"
_TEXTS = "text query querytext title question contents description desc"
_ROW = re.compile(r'\A\s*"?[\w-]*\d"?[,;](?!\d{3}\b)|^[^\t\n]*\S *\t[ \t]*\S', re.M)
_NUMBERED = re.compile(r"\s*([A-Za-z]{0,4}-?\d+)[.:)]?\s+(\S.*)", re.S)


def read_queries(
    path: StrPath, *, field: str | None = None, renumber: bool = False, encoding: str | None = None
) -> dict[str, str]:
    """Each query's text by its id, in the file's order.

    The file holds TREC topics (SGML or XML), SMART, TSV, CSV, JSON, JSON Lines, or one query on each line.

    Args:
        path: The file, gzipped or not.
        field: The column or the part of a topic to read, such as "desc". By default, the text or the title.
        renumber: Number the queries 1, 2, 3..., as Cranfield's judgements do, whatever ids the file gives them.
        encoding: The file's encoding, if it declares none and is not UTF-8.
    """
    if field is not None and not field.strip():
        raise OptionError("field", "the name of a column", field)
    columns = Columns(id=QUERY_IDS, text=[field] if field else _TEXTS)
    queries: dict[str, str] = {}
    has_ids = False
    with open_source(path, encoding) as file:
        for number, (line, record) in enumerate(_records(file, columns), 1):
            found = columns.find(record)
            has_ids = not renumber and (has_ids or bool(found["id"]))
            try:
                name = as_id(record[found["id"][0]] if found["id"] else None) if has_ids else str(number)
            except BadRecordError as error:
                raise file.error(str(error), line) from None
            if not found["text"]:
                wanted = repr(field) if field else "column named text, query or title"
                raise file.error(f"there is no {wanted} among {list(record)[:20]}.", line)
            if name in queries:
                raise file.error(f"the query id {name!r} is repeated.", line)
            queries[name] = " ".join(as_text(record[found["text"][0]]).split())
            if not queries[name]:
                raise file.error(f"query {name!r} is empty.", line)
        if len(queries) > 1 and len(set(queries.values())) == 1 and not field and len(record) > 2:
            others = ", ".join(name for name in record if name not in (*found["id"], found["text"][0]))
            raise file.error(f"every query is {queries[name]!r}; name another part with --field: {others}.")
        if not queries:
            raise file.error("there are no queries in this file.")
    return queries


def _records(file: SourceFile, columns: Columns) -> Iterable[Record]:
    format = format_of(file)
    if format == "trec":
        return classic.trec_topics(file)
    if format == "smart":
        return classic.smart_records(file)
    if format in ("json", "jsonl"):
        return json_records(file, columns, by_line=format == "jsonl")
    if format in ("html", "xml", "mbox", "eml"):
        raise file.error("queries must be TREC topics, SMART, TSV, CSV, JSON or lines of text.")
    header = find_header(file, columns)
    # A lone "question" or "title" among lines of text is a query, not a header.
    if format == "csv" or _ROW.search(file.head[:2000]) or (header and (format == "tsv" or header[1] != "\t")):
        # Queries are often named by a word. With no known column name, the first row is one of them.
        return table_records(file, columns, headless=("id", "text"), first_id="")

    lines = [(number, line.strip()) for number, line in file.lines() if line.strip()]
    # One query may begin with a number by chance, but not all of them.
    numbered = [(number, match) for number, line in lines if (match := _NUMBERED.match(line))]
    if len(numbered) == len(lines):
        return [(number, {"id": match[1], "text": match[2]}) for number, match in numbered]
    return [(number, {"text": line}) for number, line in lines]
