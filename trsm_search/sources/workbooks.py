"""The sheets of a spreadsheet: as rows of a table where they are one, and otherwise as text."""

import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from trsm_search.sources.columns import Columns, as_plain
from trsm_search.sources.files import Record, SourceFile
from trsm_search.sources.outlines import Prose
from trsm_search.sources.packages import ENCRYPTED, damaged
from trsm_search.sources.records import RecordReader
from trsm_search.sources.tables import TITLE_LINES, distinct_names

MOST_CELLS = 20_000_000  # in the rectangle that a sheet's filled cells span
_TOO_WIDE = f"a sheet spans over the limit of {MOST_CELLS:,} cells; clear any stray cell far from the rest."


class Sheet(NamedTuple):
    name: str
    rows: list[tuple[int, list[Any]]]  # each row that holds anything, with its number


def read_sheets(file: SourceFile, data: bytes, *, with_merges: bool) -> list[Sheet]:
    """The sheets that hold anything. A hidden one is reported, since its owner may not mean it to be found."""
    calamine, sheets = file.library("python_calamine"), []
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            for about in workbook.sheets_metadata:
                if about.visible != calamine.SheetVisibleEnum.Visible:
                    file.note("this sheet is hidden, and was left out.", f"sheet {about.name!r}")
                elif about.typ == calamine.SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=with_merges)
                    sheets.append(Sheet(about.name, _rows(file, sheet, with_merges)))
    except calamine.PasswordError:
        raise file.unreadable(ENCRYPTED) from None
    except calamine.CalamineError as error:
        if "limit" in str(error):  # calamine has no class for this
            raise file.unreadable(_TOO_WIDE) from None
        raise file.unreadable(damaged(error)) from None
    return [sheet for sheet in sheets if sheet.rows]


def _rows(file: SourceFile, sheet: Any, with_merges: bool) -> list[tuple[int, list[Any]]]:
    if sheet.height * sheet.width > MOST_CELLS:
        raise file.unreadable(_TOO_WIDE)
    grid, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    # A cell that spans rows belongs to each of them.
    for (first, column), (last, _) in sheet.merged_cell_ranges if with_merges else ():
        if first >= top and 0 <= column - left < sheet.width:
            for cells in grid[first - top + 1 : last - top + 1]:
                cells[column - left] = grid[first - top][column - left]
    rows = enumerate(grid, top + 1)
    return [(number, list(map(_cell, cells))) for number, cells in rows if cells.count("") < len(cells)]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip()
    # A spreadsheet has only one kind of number.
    return int(value) if isinstance(value, float) and value.is_integer() else as_plain(value)


def header_row(sheet: Sheet, columns: Columns) -> int | None:
    """Which of the rows names the most known columns, if it names one of text or titles and has rows below it."""
    best, most = None, 0
    for at, (_, cells) in enumerate(sheet.rows[: min(TITLE_LINES, len(sheet.rows) - 1)]):
        names = [cell for cell in cells if cell != ""]
        if all(isinstance(name, str) for name in names) and columns.count_known(names) > most:
            found = columns.find(names)
            # "Name" beside one value is a form that someone has filled in, and not a table.
            if found["text"] or (found["title"] and len(names) > 2):
                best, most = at, columns.count_known(names)
    return best


def sheet_records(file: SourceFile, sheet: Sheet, header: int, reader: RecordReader) -> Iterator[Record]:
    """Where no column is named for text, a row's text is all of its words but the title."""
    for number, _ in sheet.rows[:header]:
        file.note("this row is above the header, and was left out.", f"sheet {sheet.name!r}, row {number}")
    heads = sheet.rows[header][1]
    names, rows = distinct_names(heads), [row for row in sheet.rows[header + 1 :] if row[1] != heads]
    found = reader.columns.find(names)
    for name in () if "id" in reader.named else found["id"]:
        at = names.index(name)
        if len({str(cells[at]) for _, cells in rows if cells[at] != ""}) < len(rows):
            file.note(f"the column {name!r} has gaps or repeats, so it gives no ids.", f"sheet {sheet.name!r}")
            names[at] = f"{name} column"
    for number, cells in rows:
        record = dict(zip(names, cells, strict=True))
        if not found["text"]:
            words = (cell for name, cell in record.items() if name != found["title"][0] and isinstance(cell, str))
            record[reader.columns.roles["text"][0]] = "\n".join(filter(None, words))
        yield f"sheet {sheet.name!r}, row {number}", record


def sheets_as_prose(sheets: Iterable[Sheet]) -> Prose:
    prose = Prose()
    for sheet in sheets:
        prose.add(sheet.name, 1)
        for _, cells in sheet.rows:
            prose.add("\t".join(str(cell) for cell in cells if cell not in ("", None)))
    return prose
