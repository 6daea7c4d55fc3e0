"""Documents from files and folders, as a stream."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trsm_search.errors import InputError, OptionError, UnreadableError, located
from trsm_search.sources import classic, formats
from trsm_search.sources.attachments import attached_documents
from trsm_search.sources.byproducts import is_index_page, is_maildir
from trsm_search.sources.columns import BadRecordError
from trsm_search.sources.files import Place, Record, Report, SourceFile, StrPath, check_encoding, log_note, open_source
from trsm_search.sources.folders import Listed, Selection, as_paths, list_files
from trsm_search.sources.htmltext import html_page
from trsm_search.sources.jsonfiles import json_records
from trsm_search.sources.mail import ATTACHED, mail_records
from trsm_search.sources.office import OfficeFile
from trsm_search.sources.pages import PAGE_READERS
from trsm_search.sources.records import ROLE_OPTIONS, Document, RecordReader, named_columns
from trsm_search.sources.tables import table_records
from trsm_search.sources.workbooks import header_row, sheet_records
from trsm_search.sources.xmlfiles import xml_records

#: The formats of text. PDF and office files are told by their contents.
FORMATS = (
    *("text", "markdown", "rst", "ipynb", "html", "xml"),
    *("json", "jsonl", "csv", "tsv", "mbox", "eml", "trec", "smart"),
)

_Found = Iterator[tuple[Place, Document]]


def read_documents(
    paths: StrPath | Iterable[StrPath],
    *,
    format: str | None = None,
    encoding: str | None = None,
    id_column: str | None = None,
    title_column: str | None = None,
    text_columns: str | Sequence[str] = (),
    topics_column: str | None = None,
    keywords_column: str | None = None,
    label_separator: str | None = None,
    keep_quotes: bool = False,
    skip_bad: bool = False,
    on_skip: Report | None = None,
    include: str | Sequence[str] = (),
    exclude: StrPath | Sequence[StrPath] | None = None,
    names: Mapping[Path, Path] | None = None,
) -> Iterator[Document]:
    """Read files and folders. A bad record or a repeated id raises InputError, which names the file and line.

    A file's id is the path that was typed, such as `notes/may.md`, without any `.gz` unless a namesake is beside it.
    An absolute source, or one with `..`, is named from its last part on. Records with no id column are `PATH#1`,
    `PATH#2`..., so inserting a row changes the ids after it. So are the rows of a sheet whose ids have gaps or repeats;
    if an earlier sheet has the same ids, `PATH#SHEET#` goes before them. A message's id is its Message-ID, and an
    attachment's is `ID/name.pdf`. A repeated Message-ID is reported, and the later message is kept as `ID#2`.

    The title is:

    - for a PDF, its property or its largest line;
    - for an office file, its opening heading, its property or its first line;
    - for Markdown, reStructuredText and notebooks, the front matter's, or the opening or first main heading;
    - for HTML, `<title>` or `<h1>`; for mail, the subject without "Re:" and "[list]"; for plain text, nothing.

    In TREC files each `<DOC>` is a document, with its `<TEXT>` and lead, or else all of it, under its `<TITLE>`,
    `<HEADLINE>` or the like. In SMART files each `.I` is one: `.T` is the title, `.W` the text, and `.X` is left out.

    Mail has the columns `from`, `to`, `cc`, `date`, `subject`, `reply_to`, `in_reply_to`, `list_id`, `newsgroups`,
    `organization` and `attachments`.

    Args:
        paths: Files, gzipped or not, and folders.
        format: One of FORMATS, for every file of text. By default each file's name and beginning tell.
        encoding: The encoding of files that declare none. UTF-8 by default.
        id_column, title_column, text_columns, topics_column, keywords_column: Columns of tables, JSON and XML,
            in place of the usual names.
        label_separator: What separates the topics or keywords in one cell.
        keep_quotes: Keep the quoted replies and signatures of mail.
        skip_bad: Pass bad records and files to `on_skip`, and go on.
        on_skip: Told of everything left out, such as a scanned PDF in a folder. By default, a warning is logged.
        include: Patterns such as "*.md" or "guide/*". In folders, only the files that match one are read.
        exclude: Patterns of files and folders to pass over, or a Path not to enter.
        names: What the ids of earlier sources start with, by their real paths. Other sources get other names.
    """
    if format is not None and format not in FORMATS:
        raise OptionError("format", f"one of {', '.join(FORMATS)}", format)
    check_encoding(encoding)
    chosen = id_column, title_column, text_columns, topics_column, keywords_column
    named = named_columns(dict(zip(ROLE_OPTIONS.values(), chosen, strict=True)))
    on_note = on_skip or log_note
    reader = _Reader(format, encoding, named, label_separator, keep_quotes, skip_bad, on_note)
    return reader.documents(as_paths(paths), Selection(include, exclude), names or {})


@dataclass
class _Reader:
    format: str | None
    encoding: str | None
    named: dict[str, list[str]]
    label_separator: str | None
    keep_quotes: bool
    skip_bad: bool
    on_note: Report

    def __post_init__(self) -> None:
        self.rows = RecordReader(self.named, self.label_separator)
        self.fixed = RecordReader({}, self.label_separator)  # for formats whose columns we name ourselves
        # Front matter describes a page: the page's id stays its path, and its text stays its body.
        self.pages = RecordReader({"id": (), "text": ["text"]}, self.label_separator)
        self.message_ids: Counter[str] = Counter()
        self.row_ids = set[str]()  # of all the sheets so far

    def documents(self, paths: list[StrPath], selection: Selection, names: Mapping[Path, Path]) -> Iterator[Document]:
        try:
            yield from self._distinct(list_files(paths, selection, self._on_bad, self.on_note, names))
        except InputError as error:
            if Path(error.path) in map(Path, paths) and (len(paths) == 1 or not Path(error.path).exists()):
                raise
            advice = "To go on without what cannot be read, pass --skip-bad."
            raise InputError(error.path, f"{error.problem} {advice}", error.line) from error

    def _on_bad(self, error: InputError) -> None:
        if not self.skip_bad:
            raise error
        self.on_note(error)

    def _distinct(self, files: Iterable[Listed]) -> Iterator[Document]:
        seen: dict[str, tuple[Path, Place]] = {}
        for listed in files:
            try:
                for place, document in self._read(listed):
                    if document.id in seen:
                        path, first = seen[document.id]
                        problem = f"the id {document.id!r} is repeated; it was first used in {located(path, first)}."
                        self._on_bad(InputError(listed.path, problem, place))
                    else:
                        seen[document.id] = listed.path, place
                        yield document
            except UnreadableError as error:
                error.ids_start = "" if formats.has_own_ids(listed.name) else listed.name
                (self.on_note if listed.in_folder else self._on_bad)(error)
            except InputError as error:
                self._on_bad(error)

    def _read(self, listed: Listed) -> _Found:
        with open_source(listed.path, self.encoding, self._on_bad, self.on_note) as file:
            if not file.head or (file.head.isspace() and len(file.head) < 1000):
                file.note("this file is empty.")
                return
            is_empty = True
            try:
                for found in self._documents(file, listed):
                    is_empty = False
                    yield found
            except BadRecordError as error:  # The file is one record.
                raise file.error(str(error)) from None
            if is_empty and not file.is_reported:
                file.note("no documents were found in this file.")

    def _documents(self, file: SourceFile, listed: Listed) -> _Found:
        name, columns = listed.name, self.rows.columns
        in_maildir = listed.path.parent.name in ("cur", "new") and is_maildir(listed.path.parent.parent)
        format = formats.binary_format(file) or self.format or ("eml" if in_maildir else formats.format_of(file))
        match format:
            case "json" | "jsonl":
                yield from self._table(file, name, json_records(file, columns, by_line=format == "jsonl"))
            case "csv" | "tsv":
                yield from self._table(file, name, table_records(file, columns, ("id", "text")), has_header=True)
            case "mbox" | "eml":
                yield from self._mail(file, name, is_mbox=format == "mbox")
            case "trec" | "smart":
                records = classic.trec_documents(file) if format == "trec" else classic.smart_records(file)
                for number, (line, record) in enumerate(records, 1):
                    yield from _made(file, line, self.fixed.document, record, f"{name}#{number}")
            case "office":
                yield from self._office(file, name)
            case "xml":
                source = file.text()
                if items := xml_records(file, source, columns):
                    yield from self._table(file, name, items)
                else:
                    yield from _made(file, None, self.pages.page, html_page(source), name)
            case _:
                if format == "text" and not self.format:
                    formats.check_is_prose(file)
                page = PAGE_READERS[format](file)
                if format == "html" and listed.in_folder and is_index_page(page):
                    file.note("this page is an index of other pages, and was left out; name it as a source to keep it.")
                else:
                    yield from _made(file, None, self.pages.page, page, name)

    def _table(self, file: SourceFile, name: str, records: Iterable[Record], *, has_header: bool = False) -> _Found:
        # A column that no record has is a misspelt option, or text that would never be found.
        missing = {"text", *self.named}
        has_ids = None
        record: dict[str, Any] = {}
        for number, (place, record) in enumerate(records, 1):
            found = self.rows.columns.find(record)
            missing = {role for role in missing if not found[role]}
            if missing and (has_header or (number == 1 and not found["text"] + found["title"])):
                raise file.error(self.rows.lacks(missing, record), place)
            has_ids = bool(found["id"]) if has_ids is None else has_ids
            if has_ids and not found["id"]:
                file.bad("this record has no id, unlike the first.", place)
            else:
                yield from _made(file, place, self.rows.document, record, f"{name}#{number}")
        if has_ids is not None and missing:
            raise file.error(self.rows.lacks(missing, record))

    def _office(self, file: SourceFile, name: str) -> _Found:
        """Each row of a sheet that is a table of documents, and then the rest of the file as one."""
        office, others = OfficeFile(file), []
        sheets = office.sheets() if office.is_workbook else []
        for sheet in sheets:
            header = header_row(sheet, self.rows.columns)
            if header is None:
                others.append(sheet)
                continue
            records = sheet_records(file, sheet, header, self.rows)
            found = list(self._table(file, f"{name}#{sheet.name}", records, has_header=True))
            if not self.row_ids.isdisjoint(document.id for _, document in found):  # Each sheet may count from 1.
                found = [(place, replace(each, id=f"{name}#{sheet.name}#{each.id}")) for place, each in found]
            self.row_ids.update(document.id for _, document in found)
            yield from found
        if others:
            listed = ", ".join(repr(sheet.name) for sheet in others)
            file.note(f"no column of text is known in {listed}, so that is one document; --text-column splits it.")
        if others or not sheets:
            yield from _made(file, None, self.pages.page, office.page(others), name)

    def _mail(self, file: SourceFile, name: str, *, is_mbox: bool) -> _Found:
        records = mail_records(file, self.message_ids, mbox=is_mbox, keep_quotes=self.keep_quotes)
        for number, (line, record) in enumerate(records, 1):
            attachments = record.pop(ATTACHED, ())
            for _, message in _made(file, line, self.fixed.document, record, f"{name}#{number}" if is_mbox else name):
                yield line, message
                yield from ((line, each) for each in attached_documents(file, line, message, attachments, self.pages))


def _made(
    file: SourceFile, place: Place, make: Callable[[dict[str, Any], str], Document], record: dict[str, Any], name: str
) -> _Found:
    """The document of a record, or nothing if it is bad and the run goes on."""
    try:
        yield place, make(record, name)
    except BadRecordError as error:
        file.bad(str(error), place)
