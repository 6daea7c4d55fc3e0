"""Relevance judgements from TREC qrels, SMART files, tables or JSON."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from trsm_search.sources.classic import without_zeros
from trsm_search.sources.columns import BadRecordError, Columns, as_id
from trsm_search.sources.files import Record, SourceFile, StrPath, open_source
from trsm_search.sources.formats import format_of
from trsm_search.sources.jsonfiles import json_records
from trsm_search.sources.queries import QUERY_IDS
from trsm_search.sources.tables import commonest_delimiter, find_header, table_records, table_rows, trimmed

_COLUMNS = Columns(
    id=f"{QUERY_IDS} query",
    document="corpusid docid docno documentid pid did doc document",
    score="score relevance rel label grade judgement judgment relevant rating",
)
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?\t,;])")  # but not a spreadsheet's #N/A
_BY_WIDTH = {2: ("qid", "docid"), 3: ("qid", "docid", "score"), 4: ("qid", "iteration", "docid", "score")}


def read_judgements(path: StrPath, *, encoding: str | None = None) -> dict[str, dict[str, int]]:
    """For each query id, the grade of each judged document. A grade above 0 means relevant.

    The file holds TREC qrels (`query 0 document grade`), SMART's (`query document 0 0`), `query document grade`, a
    table or JSON Lines with named columns (BEIR's `query-id`, `corpus-id`, `score`), or JSON of the form
    `{query: {document: grade}}`.
    """
    judgements: dict[str, dict[str, int]] = {}
    with open_source(path, encoding) as file:
        for line, record in _records(file):
            try:
                query, document, grade = _judgement(record)
            except BadRecordError as error:
                raise file.error(str(error), line) from None
            if judgements.setdefault(query, {}).setdefault(document, grade) != grade:
                raise file.error(f"document {document!r} already has another grade for query {query!r}.", line)
        if not judgements:
            raise file.error("there are no judgements in this file.")
    return judgements


def _judgement(record: dict[str, Any]) -> tuple[str, str, int]:
    found = _COLUMNS.find(record)
    # A bare list of pairs names the relevant documents; with further columns, one may be a grade we do not know.
    if not found["id"] or not found["document"] or (not found["score"] and len(record) > 2):
        raise BadRecordError(f"the columns must be query-id, doc-id and score, not {list(record)[:20]}.")
    grade = _whole_number(str(record[found["score"][0]])) if found["score"] else 1
    return as_id(record[found["id"][0]]), as_id(record[found["document"][0]]), grade


def _whole_number(text: str) -> int:
    with suppress(ValueError):
        number = float({"true": "1", "false": "0"}.get(text.lower(), text.replace(",", ".")))
        if number.is_integer():
            return int(number)
    raise BadRecordError(f"the grade must be a whole number, not {text[:40]!r}.")


def _records(file: SourceFile) -> Iterable[Record]:
    format = format_of(file)
    if format in ("json", "jsonl"):
        return json_records(file, _COLUMNS, by_line=format == "jsonl")
    if find_header(file, _COLUMNS):
        return table_records(file, _COLUMNS, headless=())
    return _bare_records(file)


def _bare_records(file: SourceFile) -> Iterator[Record]:
    """Lines of `query iteration document grade`, `query document grade`, `query document`, or SMART's."""
    lines = [(number, line) for number, line in file.lines() if line.strip() and not _COMMENT.match(line)]
    delimiter = commonest_delimiter(file)
    # A document's id may hold a space or a comma, so a delimiter must end the query's id and split every line alike.
    first = lines[0][1].split(delimiter) if lines else []
    alike = len(first) > 1 and all(line.count(delimiter) == len(first) - 1 for _, line in lines)
    if file.suffix == ".csv" or (
        alike and len(first[0].split()) <= 1 and (len(first) > 2 or len(first[1].split()) < 2)
    ):
        rows = [(number, trimmed(cells)) for number, cells in table_rows(file, iter(lines), delimiter)]
    else:
        rows = [(number, line.split()) for number, line in lines]
    if not rows:
        return
    names = _BY_WIDTH.get(len(rows[0][1]), _BY_WIDTH[4])
    if _COLUMNS.count_known(rows[0][1]) > 1:
        names = tuple(rows.pop(0)[1])
    for number, cells in rows:
        if len(cells) != len(names):
            raise file.error(
                f"expected {len(names)} fields ({' '.join(names)}), but this line has {len(cells)}.", number
            )

    # SMART writes `query document 0 0`, which as TREC would judge nothing but document 0.
    smart = len(names) == 4 and all(cells[2] == "0" and not cells[3].strip("0.") for _, cells in rows)
    for number, cells in rows:
        values = zip(_BY_WIDTH[2], map(without_zeros, cells), strict=False) if smart else zip(names, cells, strict=True)
        yield number, dict(values)
