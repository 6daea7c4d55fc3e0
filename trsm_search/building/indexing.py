"""Build a plain Whoosh index from users' files, or bring one up to date."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from whoosh import fields
from whoosh.analysis import Analyzer, IDTokenizer
from whoosh.index import Index

from trsm_search.analyzers import analyzer
from trsm_search.building.bulk import BulkWriter
from trsm_search.building.directory import IndexDirectory
from trsm_search.building.reading_options import Naming, recall
from trsm_search.errors import InputError, OptionError
from trsm_search.progress import Progress, silent
from trsm_search.sources import Document, read_documents
from trsm_search.sources.files import StrPath
from trsm_search.sources.outlines import OUTLINE
from trsm_search.whoosh.fields import written_names

#: The fields that hold prose.
TEXT_FIELDS = ("title", "text")


class Indexed(NamedTuple):
    """The Whoosh index, and what a run did to it."""

    index: Index
    created: bool
    added: int
    replaced: int
    unchanged: int
    removed: int


def document_schema(text_analyzer: Analyzer) -> fields.Schema:
    return fields.Schema(
        id=fields.ID(stored=True, unique=True),
        title=fields.TEXT(text_analyzer, stored=True),
        text=fields.TEXT(text_analyzer, stored=True),
        # Labels are written as lists and never split, so that one may hold a comma.
        topics=fields.KEYWORD(stored=True, analyzer=IDTokenizer()),
        keywords=fields.KEYWORD(stored=True, analyzer=IDTokenizer()),
        extra=fields.STORED(),
        outline=fields.STORED(),
    )


def index_files(
    directory: StrPath,
    sources: StrPath | Iterable[StrPath],
    *,
    language: str | None = None,
    analysis: Mapping[str, Any] | None = None,
    prune: bool = False,
    moved: bool = False,
    progress: Progress | None = None,
    **reading: Any,
) -> Indexed:
    """Index files and folders in one commit, replacing changed documents by id. A run that fails changes nothing.

    Args:
        directory: A new or empty directory, or one that this function made.
        sources: Files and folders.
        language: The documents' language, English by default.
        analysis: Further options of `analyzer`. With the language, they are remembered and cannot be changed.
        prune: Remove the documents that the sources no longer hold.
        moved: A source that has the name of one which has gone is that one, and may replace its documents.
        progress: Called with the stage, the work done and the total if it is known.
        reading: Options of `read_documents`. One that is left out keeps the value that these sources last had.

    Example:
        ix = trsm_search.augment(index_files("my-index", ["notes/", "articles.csv"]).index)
    """
    if prune and reading.get("skip_bad"):
        raise OptionError("skip_bad", "off when pruning, or a bad record would delete its document", True)
    asked = {"language": language, **(analysis or {})}
    paths = [sources] if isinstance(sources, str | PathLike) else list(sources)
    with IndexDirectory(Path(directory), asked) as home:
        index = home.open(lambda: document_schema(analyzer(**home.analysis)))
        if not {"id", "topics", "keywords", "extra", *TEXT_FIELDS} <= set(index.schema.names()):
            raise InputError(directory, "another program has changed this index's fields; index into a new directory.")
        reading, by_source = recall(home.sources, home.path, paths, reading)
        naming = Naming(home.names, home.path, list(map(Path, paths)))
        documents = read_documents(paths, exclude=directory, names=naming.earlier, **reading)
        check = (lambda document_id: None) if moved or prune else naming.check_replacing
        counts = _write(index, documents, prune, check, progress or silent)
        if (by_source, naming.to_remember()) != (home.sources, home.names):
            home.remember(by_source, naming.to_remember())
        return Indexed(index, home.is_new, *counts)


def _write(
    index: Index, documents: Iterable[Document], prune: bool, check_replacing: Callable[[str], None], progress: Progress
) -> tuple[int, int, int, int]:
    added = replaced = unchanged = 0
    written = written_names(index.schema)
    writer = BulkWriter(index)
    try:
        with index.reader() as reader:
            # One pass, since Whoosh's look-up by id copies the set of deleted documents each time.
            numbers = {stored.get("id"): number for number, stored in reader.iter_docs()}
            for done, document in enumerate(documents):
                if done % 100 == 0:
                    progress("Reading", done, None)
                stored = _stored(document)
                number = numbers.pop(document.id, None)
                if number is None:
                    added += 1
                elif stored == {k: v for k, v in reader.stored_fields(number).items() if k not in written}:
                    unchanged += 1
                    continue
                else:
                    check_replacing(document.id)
                    replaced += 1
                    writer.delete_document(number)
                writer.add(stored)
        count = added + replaced + unchanged
        if not count and (prune or not numbers):
            raise InputError(index.storage.folder, "the sources hold no documents to index.")
        progress("Reading", count, count)
        removed = list(numbers.values()) if prune else []
        for number in removed:
            writer.delete_document(number)
        if added or replaced or removed:
            writer.finish(progress)
    finally:
        if not writer.is_closed:
            writer.abandon(index)
    return added, replaced, unchanged, len(removed)


def _stored(document: Document) -> dict[str, Any]:
    outline = {"text": list(map(tuple, document.headings)), "links": list(document.links)}
    values = {
        "id": document.id,
        "title": document.title,
        "text": document.text,
        "topics": list(document.topics),
        "keywords": list(document.keywords),
        "extra": document.extra,
        OUTLINE: outline if any(outline.values()) else None,
    }
    # Every hit has a title and a text, so that showing or highlighting one never raises.
    return {name: value for name, value in values.items() if value or name in TEXT_FIELDS}
