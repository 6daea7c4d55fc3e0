"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB files, of any age. What is in one decides how it is read."""

from collections.abc import Iterable
from typing import Any

from trsm_search.sources.files import SourceFile
from trsm_search.sources.outlines import PAGE, Prose
from trsm_search.sources.packages import ENCRYPTED, Package, damaged
from trsm_search.sources.slides import opendocument_slides, powerpoint_slides, presentation
from trsm_search.sources.titles import stated_title
from trsm_search.sources.workbooks import Sheet, read_sheets, sheets_as_prose

LONGEST_TITLE = 150
_SLIDES = {"pptx": powerpoint_slides, "odp": opendocument_slides}


class OfficeFile:
    def __init__(self, file: SourceFile) -> None:
        self._file, self._anydoc, self._data = file, file.library("anydoc"), file.data()
        self._package = Package(file, self._data) if self._data.startswith(b"PK") else None
        self._kind = self._anydoc.format_from_bytes(self._data) or self._anydoc.format_from_extension(file.suffix)
        if not self._package and "EncryptedPackage".encode("utf-16-le") in self._data:
            raise file.unreadable(ENCRYPTED)
        self.is_workbook = self._kind in ("xlsx", "ods")

    def sheets(self) -> list[Sheet]:
        return read_sheets(self._file, self._data, with_merges=self._kind != "ods")  # calamine cannot read those

    def page(self, sheets: list[Sheet] | None = None) -> dict[str, Any]:
        """The file, or some sheets of it, as one document."""
        if self.is_workbook:
            prose = sheets_as_prose(sheets or self.sheets())
        elif self._kind in _SLIDES and self._package:
            prose = presentation(_SLIDES[self._kind](self._package))
        else:
            prose = Prose()
            document = self._converted()
            _add_blocks(prose, [*document.blocks, *(block for note in document.notes for block in note.blocks)])
        self._file.check_size(prose.length, None)
        if not prose.length:
            raise self._file.unreadable("this file has no text; if it holds scanned pages, run OCR on them first.")
        return prose.record(title=self._title(prose))

    def _title(self, prose: Prose) -> str:
        """An opening heading goes first, as the properties are often those of a file that this was copied from."""
        stated = self._package.title if self._package else ""
        if self.is_workbook:
            return stated or self._file.path.stem
        first_line = prose.text.partition("\n")[0]
        opening = stated_title(first_line) if len(first_line) <= LONGEST_TITLE and first_line[-1] not in ".,:;" else ""
        is_heading = any(each.start == 0 and each.level != PAGE for each in prose.headings)
        return (is_heading and opening) or stated or opening or self._file.path.stem

    def _converted(self) -> Any:
        try:
            return self._anydoc.to_document(self._data, self._kind)
        except self._anydoc.EncryptedError:
            raise self._file.unreadable(ENCRYPTED) from None
        except self._anydoc.ResourceLimitError as error:
            raise self._file.unreadable(f"this file is too large or too deeply nested ({error}).") from None
        except self._anydoc.UnsupportedError as error:
            raise self._file.unreadable(f"this kind of file cannot be read ({error}).") from None
        except self._anydoc.ConvertError as error:
            raise self._file.unreadable(damaged(error)) from None


def _add_blocks(prose: Prose, blocks: Iterable[Any]) -> None:
    for block in blocks:
        match block.kind:
            case "heading":
                prose.add(" ".join(_inline(block.content).split()), block.level, block.anchor)
            case "paragraph":
                prose.add(_inline(block.content))
            case "list":
                _add_blocks(prose, (inner for item in block.list.items for inner in item.blocks))
            case "table":
                cells = filter(None, (slot.cell for row in block.table.grid for slot in row))
                _add_blocks(prose, (inner for cell in cells for inner in cell.blocks))
            case "block_quote":
                _add_blocks(prose, block.blocks)
            case "code_block" | "math":
                prose.add(block.text)


def _inline(parts: Iterable[Any]) -> str:
    return "".join(
        _inline(part.content) if part.kind == "link" else "\n" if part.kind == "line_break" else part.text or ""
        for part in parts
    )
