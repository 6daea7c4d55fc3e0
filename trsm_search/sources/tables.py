"""CSV and TSV, as people and spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from trsm_search.sources.columns import Columns
from trsm_search.sources.files import LONGEST_RECORD, Record, SourceFile

_DELIMITERS = "\t,;|"
TITLE_LINES = 20


def find_header(file: SourceFile, columns: Columns) -> tuple[int, str] | None:
    """The line and delimiter that give the most known column names, below nothing but narrower title lines."""
    best, most = None, 0
    lines = file.head.split("\n", 2 * TITLE_LINES)[: 2 * TITLE_LINES]
    for delimiter in _DELIMITERS:
        widest = 0
        for number, line in enumerate(lines[:TITLE_LINES], 1):
            # A cell of the header may hold line breaks.
            rows = csv.reader(lines[number - 1 : number + 9], delimiter=delimiter, skipinitialspace=True)
            cells = [cell for cell in next(rows) if cell]
            known = columns.count_known(cells)
            if known > most and (len(cells) > widest or known > 1):
                best, most = (number, delimiter), known
            widest = max(widest, len(cells), bool(line.strip()))
    if best and not any(delimiter in lines[best[0] - 1] for delimiter in _DELIMITERS):
        return best[0], "\t"  # With one column, a comma is part of the text.
    return best


def table_records(
    file: SourceFile, columns: Columns, headless: Sequence[str], *, first_id: str = r"\d"
) -> Iterator[Record]:
    """The rows by column name. With no known names, the columns are `headless` if the first cell holds `first_id`."""
    start, delimiter = find_header(file, columns) or (0, commonest_delimiter(file))
    lines = file.lines()
    for number, line in islice(lines, max(start - 1, 0)):
        if line.strip(_DELIMITERS + ' "\n') and not line.startswith("sep="):
            file.note("this line is above the header, and was left out.", number)

    header: list[str] = []
    names: list[str] = []
    fewest = 0
    for number, cells in table_rows(file, lines, delimiter):
        filled = len(trimmed(cells))
        if not names:
            if not start and len(cells) == 1 and cells[0].startswith("#"):
                continue
            if start or filled != len(headless) or not re.search(first_id, cells[0]):
                header = cells[:filled]
            names = distinct_names(cells) if header else list(headless)
            # Some programs leave off empty cells at the end, but a row that stops before its text is broken.
            texts = columns.find(names).get("text") or names[:1]
            fewest = max(names.index(texts[0]) + 1, min(filled, 2))
        if cells[:filled] == header:  # Files joined end to end repeat it.
            continue
        if filled > len(names) or len(cells) < fewest:
            advice = f"quote text that holds {delimiter!r} or a line break"
            file.bad(f"the table has {len(names)} columns but this row has {len(cells)}; {advice}.", number)
        else:
            yield number, dict(zip(names, cells + [""] * len(names), strict=False))


def commonest_delimiter(file: SourceFile) -> str:
    lines = [line for line in file.head.split("\n")[:TITLE_LINES] if line.strip() and line[0] != "#"]
    # The one in most lines; then a tab, which prose seldom holds; then the one that comes first.
    return max(
        _DELIMITERS,
        key=lambda d: (sum(d in line for line in lines), d == "\t", -sum(line.find(d) for line in lines)),
    )


def trimmed(cells: list[str]) -> list[str]:
    """A row without its empty cells at the end."""
    return cells[: max(at for at, cell in enumerate(cells, 1) if cell)]


def distinct_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate((" ".join(name.split()) for name in header), 1):
        names[f"{name or 'column'} {number}" if not name or name in names else name] = None
    return list(names)


def table_rows(file: SourceFile, lines: Iterator[tuple[int, str]], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        size = 0
        while numbered := again.popleft() if again else next(lines, None):
            taken.append(numbered)
            size += len(numbered[1])
            file.check_size(size, taken[0][0])
            yield numbered[1].rstrip(" \n") + "\n"
            if again:  # These lines have failed together once; trying every suffix of them would be quadratic.
                return

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True), None)
            if delimiter == "\t" and _are_rows([line for _, line in taken]):
                raise csv.Error
        except csv.Error:
            # A stray quote must not swallow the rows after it.
            again.extendleft(reversed(taken[1:]))
            cells = taken[0][1].split(delimiter)
            if delimiter != "\t":  # Most programs write TSV with no quoting at all, so there a quote is just text.
                file.bad("a quoted cell does not end at its closing quote; double any quote inside it.", taken[0][0])
                continue
        if cells is None:
            return
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield taken[0][0], cells


def _are_rows(lines: list[str]) -> bool:
    """Whether lines that a pair of quotes joins are rows all the same: each is as wide, and starts with one word."""
    tabs = {line.count("\t") for line in lines}
    return len(lines) > 1 and len(tabs) == 1 and all(re.match(r'[^\s"]+\t', line) for line in lines)
