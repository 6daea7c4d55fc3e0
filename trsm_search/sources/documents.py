"""Documents from files and folders, as a stream."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from trsm_search.errors import InputError, OptionError
from trsm_search.sources import classic
from trsm_search.sources.columns import BadRecordError, Columns, as_id, as_labels, as_text
from trsm_search.sources.files import Record, Report, SourceFile, StrPath, check_encoding, fail, open_source
from trsm_search.sources.folders import Listed, list_files
from trsm_search.sources.formats import format_of
from trsm_search.sources.htmltext import html_page
from trsm_search.sources.jsonfiles import json_records
from trsm_search.sources.mail import mail_records
from trsm_search.sources.markdown import markdown_page
from trsm_search.sources.outlines import HEADINGS, LINKS, Heading
from trsm_search.sources.tables import table_records

FORMATS = ("text", "markdown", "html", "json", "jsonl", "csv", "tsv", "mbox", "eml", "trec", "smart")
_TABULAR = ("json", "jsonl", "csv", "tsv")
_WHOLE_FILE = ("text", "markdown", "html", "eml")

_USUAL_NAMES = {
    "id": "id _id docid docno documentid identifier uid uuid pid pmid articleid messageid",
    "title": "title headline subject heading name judul",
    "text": "text body content contents fulltext abstract summary description article passage message isi teks",
    "topics": "topics topic categories category labels label tags tag subjects topik kategori",
    "keywords": "keywords keyword keyphrases katakunci",
}
_USUAL = Columns(**_USUAL_NAMES)
# Front matter describes a page: the page's id stays its path, and its text stays its body.
_PAGE = Columns(**_USUAL_NAMES | {"id": (), "text": "text"})


@dataclass(frozen=True, slots=True)
class Document:
    """A document, with the columns that have no other place in `extra`."""

    id: str
    title: str = ""
    text: str = ""
    topics: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    extra: dict[str, Any] = field(default_factory=dict)
    headings: tuple[Heading, ...] = field(default=(), compare=False)
    links: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # each has an address and a text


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
    exclude: StrPath | None = None,
    names: Mapping[Path, Path] | None = None,
) -> Iterator[Document]:
    """Read files and folders. A bad record or a repeated id raises InputError, which names the file and line.

    Args:
        paths: Files, gzipped or not, and folders.
        format: One of FORMATS, for every file. By default each file's name and beginning tell.
        encoding: The encoding of files that declare none. UTF-8 by default.
        id_column, title_column, text_columns, topics_column, keywords_column: Columns of JSON, CSV and TSV files,
            in place of the usual names.
        label_separator: What separates the topics or keywords in one cell.
        keep_quotes: Keep the quoted replies and signatures of mail.
        skip_bad: Pass bad records and files to `on_skip`, and go on.
        on_skip: Told of everything left out, such as a binary file in a folder. By default, a warning is logged.
        exclude: A folder not to enter.
        names: What the ids of earlier sources start with, by their real paths. Other sources get other names.
    """
    if format is not None and format not in FORMATS:
        raise OptionError("format", f"one of {', '.join(FORMATS)}", format)
    check_encoding(encoding)
    chosen = {"id": id_column, "title": title_column, "text": text_columns}
    chosen |= {"topics": topics_column, "keywords": keywords_column}
    named = {role: [names] if isinstance(names, str) else list(names) for role, names in chosen.items() if names}
    on_note = on_skip or logging.getLogger("trsm_search").warning
    reader = _Reader(format, encoding, named, label_separator, keep_quotes, on_note if skip_bad else fail, on_note)
    return reader.documents([paths] if isinstance(paths, str | PathLike) else paths, exclude, names or {})


@dataclass
class _Reader:
    format: str | None
    encoding: str | None
    named: dict[str, list[str]]
    label_separator: str | None
    keep_quotes: bool
    on_bad: Report
    on_note: Report

    def __post_init__(self) -> None:
        self.columns = Columns(**_USUAL_NAMES | self.named)
        self.message_ids: Counter[str] = Counter()

    def documents(
        self, paths: Iterable[StrPath], exclude: StrPath | None, names: Mapping[Path, Path]
    ) -> Iterator[Document]:
        seen: dict[str, tuple[Path, int]] = {}
        for listed in list_files(paths, exclude, self.on_bad, self.on_note, names):
            try:
                for line, document in self._read(listed):
                    if document.id in seen:
                        path, first = seen[document.id]
                        problem = f"the id {document.id!r} is repeated; it was first used in {path}, line {first}."
                        self.on_bad(InputError(listed.path, problem, line))
                    else:
                        seen[document.id] = listed.path, line
                        yield document
            except InputError as error:
                self.on_bad(error)

    def _read(self, listed: Listed) -> Iterator[tuple[int, Document]]:
        with open_source(listed.path, self.encoding, self.on_bad, self.on_note) as file:
            if file.is_binary and listed.in_folder:
                file.note("this is a binary file, and was left out.")
            elif file.is_binary:
                raise file.error("this is a binary file, or holds a NUL byte; save it as UTF-8 text or CSV.")
            elif not file.head or (file.head.isspace() and len(file.head) < 1000):
                file.note("this file is empty.")
            else:
                yield from self._documents(file, listed.name)

    def _documents(self, file: SourceFile, name: str) -> Iterator[tuple[int, Document]]:
        format = self.format or format_of(file)
        tabular = format in _TABULAR
        columns = self.columns if tabular else _PAGE if format == "markdown" else _USUAL
        # A column that no record has is a misspelt option, or text that would never be found.
        missing = {"text", *self.named} if tabular else set()
        has_ids = None
        record: dict[str, Any] = {}
        for number, (line, record) in enumerate(self._records(file, format), 1):
            found = columns.find(record)
            missing = {role for role in missing if not found[role]}
            if missing and (format in ("csv", "tsv") or (number == 1 and not found["text"] + found["title"])):
                raise file.error(self._lacks(missing, record), line)
            has_ids = bool(found["id"]) if has_ids is None else has_ids
            try:
                if tabular and has_ids and not found["id"]:
                    raise BadRecordError("this record has no id, unlike the first.")
                fallback = name if format in _WHOLE_FILE else f"{name}#{number}"
                yield line, self._document(record, columns, fallback)
            except BadRecordError as error:
                file.bad(str(error), line)
        if has_ids is None:
            file.note("no documents were found in this file.")
        elif missing:
            raise file.error(self._lacks(missing, record))

    def _records(self, file: SourceFile, format: str) -> Iterable[Record]:
        match format:
            case "json" | "jsonl":
                return json_records(file, self.columns, by_line=format == "jsonl")
            case "csv" | "tsv":
                return table_records(file, self.columns, headless=("id", "text"))
            case "mbox" | "eml":
                return mail_records(file, self.message_ids, mbox=format == "mbox", keep_quotes=self.keep_quotes)
            case "trec":
                return classic.trec_documents(file)
            case "smart":
                return classic.smart_records(file)
            case "markdown":
                return [(1, markdown_page(file.text()))]
            case "html":
                return [(1, html_page(file.text()))]
        return [(1, {"text": file.text()})]

    def _document(self, record: dict[str, Any], columns: Columns, fallback_id: str) -> Document:
        headings, links = (record.pop(key, ()) if columns is not self.columns else () for key in (HEADINGS, LINKS))
        found = columns.find(record)
        if not found["text"] and not found["title"]:
            raise BadRecordError(self._lacks({"text"}, record))
        used = {role: names[0] for role, names in found.items() if names}
        title = used.get("title") if used.get("title") not in found["text"] else None
        taken = {*used.values(), *found["text"]}
        text = as_text([record[name] for name in found["text"]])
        return Document(
            id=as_id(record[used["id"]] if "id" in used else fallback_id),
            title=" ".join(as_text(record[title]).split()) if title else "",
            text=text,
            links=tuple(links),
            headings=tuple(headings) if headings and record["text"].startswith(text) else (),
            topics=as_labels(record[used["topics"]], self.label_separator) if "topics" in used else (),
            keywords=as_labels(record[used["keywords"]], self.label_separator) if "keywords" in used else (),
            extra={name: value for name, value in record.items() if name not in taken and value not in ("", None)},
        )

    def _lacks(self, roles: set[str], record: dict[str, Any]) -> str:
        role = min(roles)
        wanted = f"column {self.named[role][0]!r}" if role in self.named else "text column"
        present = ", ".join(repr(name[:40]) for name in list(record)[:20]) or "no columns"
        return f"there is no {wanted} among {present}; name one with --{role}-column."
