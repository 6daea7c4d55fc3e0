"""Each reader beside the library that it parses with: python -m benchmarks.readers FILE_OR_FOLDER...

Rewrites the table in docs/results.md. A folder is one row, and must hold files of one kind.
"""

import argparse
import csv
import email
import json
import mailbox
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anydoc
import pypdfium2
from docutils.core import publish_doctree
from lxml import etree, html
from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook

from benchmarks.tables import rewrite, table
from trsm_search.sources import read_documents


def pdfium(path: Path) -> Any:
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]


def calamine(path: Path) -> Any:
    workbook = CalamineWorkbook.from_path(path)
    return [workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names]


def slide_parts(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = (name for name in archive.namelist() if name.endswith(".xml"))
        return ["".join(etree.fromstring(archive.read(name)).itertext()) for name in names]


def docutils(path: Path) -> Any:
    settings = {"report_level": 5, "file_insertion_enabled": False, "syntax_highlight": "none"}
    return publish_doctree(path.read_text("utf-8"), settings_overrides=settings).astext()


def messages(path: Path) -> Any:
    box = mailbox.mbox(path, email.message_from_binary_file, create=False)
    return [part.get_payload(decode=True) for message in box for part in message.walk()]


LIBRARIES: dict[str, tuple[str, Callable[[Path], Any]]] = {
    ".pdf": ("PDFium", pdfium),
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".epub"), ("anydoc", anydoc.to_markdown)),
    **dict.fromkeys((".pptx", ".odp"), ("lxml", slide_parts)),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), ("calamine", calamine)),
    ".html": ("lxml", lambda path: html.parse(path).getroot().text_content()),
    ".rst": ("docutils", docutils),
    ".md": ("markdown-it", lambda path: MarkdownIt().parse(path.read_text("utf-8"))),
    ".mbox": ("mailbox", messages),
    ".json": ("json", lambda path: json.loads(path.read_bytes())),
    ".csv": ("csv", lambda path: list(csv.DictReader(path.read_text("utf-8").splitlines(keepends=True)))),
}


def ours(path: Path) -> Any:
    return list(read_documents(path, on_skip=lambda note: None))


def seconds(read: Callable[[Path], Any], paths: list[Path]) -> float:
    started = time.process_time()
    for path in paths:
        read(path)
    return time.process_time() - started


def row(source: Path) -> list[str]:
    paths = sorted(path for path in source.rglob("*") if path.is_file()) if source.is_dir() else [source]
    name, library = LIBRARIES[paths[0].suffix]
    runs = [[seconds(read, paths) for read in (library, ours)] for _ in range(3)]
    alone, whole = map(min, zip(*runs, strict=True))
    label = f"{len(paths)} {paths[0].suffix} files" if source.is_dir() else source.name
    size = sum(path.stat().st_size for path in paths)
    return [label, f"{size / 1000:,.0f}", name, f"{alone * 1000:,.1f}", f"{whole * 1000:,.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+")
    rows = list(map(row, parser.parse_args().sources))
    rewrite("readers", table(["file", "kB", "library", "alone, ms", "ours, ms"], rows))


if __name__ == "__main__":
    main()
