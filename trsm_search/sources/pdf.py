"""The text of a PDF, page by page, with its bookmarks as headings."""

import re
from collections import defaultdict
from contextlib import closing
from itertools import islice, takewhile
from statistics import median
from threading import Lock
from typing import Any

from trsm_search.sources.files import SourceFile
from trsm_search.sources.outlines import Prose
from trsm_search.sources.titles import stated_title

TITLE_LINES = 60  # of the first page, among which the title is looked for
_ONE_AT_A_TIME = Lock()  # PDFium is not safe for threads, even on different files
# PDFium marks a hyphen that only ends a line, and gives control characters for glyphs that stand for no letter.
_NOT_LETTERS = re.compile("[\ufffe\x00-\x08\x0b-\x1f]")


def pdf_page(file: SourceFile) -> dict[str, Any]:
    pdfium, data = file.library("pypdfium2"), file.data()
    try:
        with _ONE_AT_A_TIME, closing(pdfium.PdfDocument(data)) as pdf:
            return _record(file, pdf, pdfium.raw)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise file.unreadable("this PDF is encrypted; save a copy without its password.") from None
        raise file.unreadable("this PDF is damaged or cut short.") from None


def _record(file: SourceFile, pdf: Any, raw: Any) -> dict[str, Any]:
    prose, bookmarks, scanned = Prose(), _bookmarks(pdf), []
    title = stated_title(pdf.get_metadata_value("Title"))
    for number in range(1, len(pdf) + 1):
        with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as letters:
            text = letters.get_text_range()
            if not text.strip() and next(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), None):
                scanned.append(number)
            if number == 1 and not title:
                title = _largest_line(text, letters, raw)
        prose.start_page(number)
        _add_page(prose, _NOT_LETTERS.sub("", text), bookmarks[number])
        file.check_size(prose.length, f"page {number}")
    if len(scanned) == len(pdf) or not prose.length:
        raise file.unreadable("this PDF has no text; if it is a scan, run OCR on it first.")
    if scanned:
        more = f", and {len(scanned) - 1:,} later ones," if len(scanned) > 1 else ""
        file.note(f"only a picture is on this page{more} and its words cannot be searched.", f"page {scanned[0]}")
    return prose.record(title=title or file.path.stem)


def _bookmarks(pdf: Any) -> dict[int, list[tuple[str, int]]]:
    """The title and level of each bookmark, by page number."""
    found = defaultdict(list)
    for bookmark in pdf.get_toc():
        if (place := bookmark.get_dest()) and (index := place.get_index()) is not None:
            found[index + 1].append((" ".join(bookmark.get_title().split()), min(bookmark.level + 1, 6)))
    return found


def _add_page(prose: Prose, text: str, bookmarks: list[tuple[str, int]]) -> None:
    """A bookmark is a heading where the page has its words as a line. Otherwise it is put before the text."""
    done = 0
    for title, level in bookmarks:
        words = r"\W{0,5}".join(re.findall(r"\w+", title[:300]))
        line = words and re.compile(rf"^(?:[\w.]{{1,10}} ){{0,2}}\W{{0,3}}{words}\W{{0,3}}?$", re.I | re.M)
        if line and (found := line.search(text, done)):
            prose.add(text[done : found.start()])
            title, done = " ".join(found[0].split()), found.end()
        prose.add(title, level)
    prose.add(text[done:])


def _largest_line(text: str, letters: Any, raw: Any) -> str:
    """The lines in the largest type, if that is larger than the rest of the page."""
    lines = []
    for line in islice(re.finditer(r"\w[^\r\n]{2,}", text), TITLE_LINES):
        index = raw.FPDFText_GetCharIndexFromTextIndex(letters, line.start())
        if index >= 0 and abs(raw.FPDFText_GetCharAngle(letters, index)) < 0.1:  # not a stamp up the margin
            _, bottom, _, top = letters.get_charbox(index, loose=True)
            lines.append((top - bottom, line[0]))
    heights = [height for height, _ in lines]
    if not lines or max(heights) < 1.15 * median(heights):
        return ""
    first = next(at for at, height in enumerate(heights) if height > 0.95 * max(heights))
    title = takewhile(lambda line: line[0] > 0.95 * max(heights), lines[first : first + 3])
    return _NOT_LETTERS.sub("", " ".join(words for _, words in title))
