"""Bring an index into line with a stream of documents, in one commit."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from whoosh import fields
from whoosh.analysis import Analyzer, IDTokenizer
from whoosh.index import Index

from trsm_search.analyzers import analyzer
from trsm_search.building.bulk import BulkWriter
from trsm_search.building.fielding import MOST_COLUMNS, Survey, field_values
from trsm_search.errors import InputError
from trsm_search.progress import Progress
from trsm_search.sources import Document
from trsm_search.sources.columns import plain_name
from trsm_search.sources.files import Report
from trsm_search.sources.objects import DATA
from trsm_search.sources.outlines import OUTLINE
from trsm_search.whoosh.column_fields import (
    ALIASES_MARK,
    COLUMN_MARK,
    EXTRA,
    GIVEN,
    TAGS,
    WHOLE_VALUES,
    Column,
    columns_of,
    has_columns,
)
from trsm_search.whoosh.fields import written_names

#: The fields that hold prose.
TEXT_FIELDS = ("title", "text")
_HELD_IN_MEMORY = 50_000_000  # bytes of documents that have been read; the rest wait in a file


def document_schema(text_analyzer: Analyzer) -> fields.Schema:
    """The fields that every index has. Those of the columns are added as documents bring them."""
    return fields.Schema(
        id=fields.ID(stored=True, unique=True),
        title=fields.TEXT(text_analyzer, stored=True),
        text=fields.TEXT(text_analyzer, stored=True),
        # Labels are written as lists and never split, so that one may hold a comma.
        topics=fields.KEYWORD(stored=True, analyzer=IDTokenizer()),
        keywords=fields.KEYWORD(stored=True, analyzer=IDTokenizer()),
        **{EXTRA: fields.STORED(), OUTLINE: fields.STORED(), GIVEN: fields.STORED(), WHOLE_VALUES: fields.ID()},
    )


class _Counts(NamedTuple):
    index: Index
    created: bool
    added: int
    replaced: int
    unchanged: int
    removed: int


class Indexed(_Counts):
    """The Whoosh index, and what a run did to it."""

    gained_tags = False  # whether this run brought the index's first tag, keyword or sender


@dataclass
class Indexer:
    """Columns' types depend on every document, so all are read before any is written."""

    index: Index
    is_new: bool
    analysis: Mapping[str, Any]
    progress: Progress
    on_note: Report
    _survey: Survey = field(default_factory=Survey)
    _roles: dict[str, str] = field(default_factory=dict)  # by the name of a column that became the title, say

    def write(
        self,
        documents: Iterable[Document],
        *,
        check_replacing: Callable[[Document], None] = lambda document: None,
        prunable: Callable[[list[str]], list[str]] | None = None,
    ) -> Indexed:
        """`prunable` is given the ids that were not among the documents, and returns those to remove."""
        writer, held = BulkWriter(self.index), _HELD_IN_MEMORY if self._folder else 0  # 0 sets no limit
        try:
            with self.index.reader() as reader, SpooledTemporaryFile(held, dir=self._folder) as waiting:
                # One pass, since Whoosh's look-up by id copies the set of deleted documents each time.
                unseen = {stored.get("id"): number for number, stored in reader.iter_docs()}
                added, replaced, unchanged = self._compare(documents, reader, unseen, waiting, check_replacing)
                if not added + len(replaced) + unchanged and (prunable or not unseen):
                    raise InputError(self._folder or DATA, "the sources hold no documents to index.")
                removed = [unseen.pop(name) for name in prunable(list(unseen))] if prunable else []
                for number in unseen.values():
                    self._survey.see(reader.stored_fields(number))
                for number in (*replaced, *removed):
                    writer.delete_document(number)

                had_tags, columns = TAGS in writer.schema, self._columns(writer.schema)
                is_outdated, is_changed = self._change_schema(writer, columns)
                if is_outdated:
                    self._take_out(reader, writer, {*replaced, *removed}, waiting)
                for done, stored in enumerate(_unspooled(waiting)):
                    if done % 100 == 0:
                        self.progress("Analysing", done, None)
                    writer.add(stored | field_values(stored, columns))
            if added or replaced or removed or is_outdated or is_changed:
                writer.finish(self.progress)
        finally:
            if not writer.is_closed:
                writer.abandon(self.index)
        indexed = Indexed(self.index, self.is_new, added, len(replaced), unchanged, len(removed))
        indexed.gained_tags = self._survey.has_tags and not had_tags
        return indexed

    def _compare(
        self,
        documents: Iterable[Document],
        reader: Any,
        unseen: dict[str, int],
        waiting: IO[bytes],
        check_replacing: Callable[[Document], None],
    ) -> tuple[int, list[int], int]:
        """Put the new and changed documents in `waiting`, and take every id that is seen out of `unseen`."""
        added, replaced, unchanged = 0, list[int](), 0
        for done, document in enumerate(documents):
            if done % 100 == 0:
                self.progress("Reading", done, None)
            stored, number = _stored(document), unseen.pop(document.id, None)
            self._survey.see(stored)
            self._roles |= {column: role for role, column in document.roles.items() if column != role}
            if number is None:
                added += 1
            elif stored == self._as_read(reader.stored_fields(number)):
                unchanged += 1
                continue
            else:
                check_replacing(document)
                replaced.append(number)
            pickle.dump(stored, waiting)
        count = added + len(replaced) + unchanged
        self.progress("Reading", count, count)
        return added, replaced, unchanged

    @property
    def _folder(self) -> str | None:
        return self.index.storage.folder or None  # an index in memory has none

    @cached_property
    def _derived(self) -> set[str]:
        return {TAGS, *written_names(self.index.schema)}

    def _as_read(self, stored: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in stored.items() if name not in self._derived}

    def _columns(self, schema: Any) -> dict[str, Column]:
        """The columns that get a field. The user is told of each that has newly become text, and why."""
        before, place = columns_of(schema), self._folder or DATA
        columns = {name: each for name, each in self._survey.columns().items() if name in before or name not in schema}
        for name, column in columns.items():
            if column.reason and (name not in before or before[name].reading):
                self.on_note(InputError(place, f"the column {name} is text, since {column.reason}."))
        if self._survey.left_over:
            problem = f"{self._survey.left_over:,} columns past the limit of {MOST_COLUMNS} are only stored."
            self.on_note(InputError(place, problem))
        return columns

    def _change_schema(self, writer: BulkWriter, columns: dict[str, Column]) -> tuple[bool, bool]:
        """Returns whether the documents in the index must be written again, and whether anything has changed."""
        schema, before = writer.schema, columns_of(writer.schema)
        retyped = {name for name in before if name not in columns or columns[name].reading != before[name].reading}
        is_outdated = bool(retyped) or not has_columns(schema)
        wanted = dict(document_schema(schema["text"].analyzer).items())
        if self._survey.has_tags:
            wanted[TAGS] = fields.TEXT(schema["text"].analyzer, stored=True)
        # Names and codes such as Will, IT and "no" are spelled like stop words.
        words = analyzer(**{**self.analysis, "stop_words": False}) if columns else None
        wanted |= {name: column.field(words) for name, column in columns.items()}
        for name in retyped:
            writer.remove_field(name)
        for name in sorted(wanted.keys() - schema.names()):
            writer.add_field(name, wanted[name])
        for name, column in columns.items():
            setattr(schema[name], COLUMN_MARK, column._asdict())
        known = getattr(schema[WHOLE_VALUES], ALIASES_MARK, {})
        aliases = known | {plain_name(column): role for column, role in self._roles.items()}
        setattr(schema[WHOLE_VALUES], ALIASES_MARK, aliases)
        return is_outdated, before != columns or aliases != known

    def _take_out(self, reader: Any, writer: BulkWriter, deleted: set[int], waiting: IO[bytes]) -> None:
        """Delete the index's other documents, and have them wait with the new ones. All that they need is stored."""
        for number, stored in reader.iter_docs():
            if number not in deleted:
                writer.delete_document(number)
                pickle.dump(self._as_read(stored), waiting)


def _unspooled(waiting: IO[bytes]) -> Iterator[dict[str, Any]]:
    end = waiting.tell()
    waiting.seek(0)
    while waiting.tell() < end:
        yield pickle.load(waiting)


def _stored(document: Document) -> dict[str, Any]:
    outline = {"text": list(map(tuple, document.headings)), "links": list(document.links)}
    values = {
        "id": document.id,
        "title": document.title,
        "text": document.text,
        "topics": list(document.topics),
        "keywords": list(document.keywords),
        EXTRA: document.extra,
        GIVEN: document.given,
        OUTLINE: outline if any(outline.values()) else None,
    }
    # Every hit has a title and a text, so that showing or highlighting one never raises.
    return {name: value for name, value in values.items() if value or name in TEXT_FIELDS}
