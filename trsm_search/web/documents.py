"""The page of one document."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from flask import abort, request

from trsm_search.corpus.excerpts import title_field
from trsm_search.sources.outlines import OUTLINE, headings_of, links_of
from trsm_search.web.clusters import path_to
from trsm_search.web.columns import as_text
from trsm_search.web.links import State, whole_number
from trsm_search.web.search import results_of
from trsm_search.web.texts import SHOWN_CHARACTERS, laid_out
from trsm_search.whoosh.column_fields import GIVEN, TAGS, has_columns
from trsm_search.whoosh.ids import document_id, id_field
from trsm_search.whoosh.parsing import parse
from trsm_search.whoosh.previews import TITLE_CHARACTERS, Marker
from trsm_search.whoosh.rows import stored_columns

if TYPE_CHECKING:
    from trsm_search import Index

SIMILAR_DOCUMENTS = 6


def page(ix: "Index", searcher: Any, state: State) -> dict[str, Any]:
    docnum, schema = _asked(searcher), searcher.schema
    marker = Marker(searcher, results_of(searcher, parse(state.q, searcher), state) if state.q else None)
    stored, preview = searcher.stored_fields(docnum), marker.preview(docnum)
    title, hidden = title_field(stored), (TAGS, GIVEN) if has_columns(schema) else ()
    stored = {name: value for name, value in stored.items() if name not in hidden}
    prose = {name: stored[name] for name in searcher.text_fields if isinstance(stored.get(name), str)}
    texts, passage = {}, preview.passage if state.q else None
    for name, text in prose.items():
        if text.strip() and (name != title or len(text) > TITLE_CHARACTERS):
            is_in_it = passage is not None and text[passage.start : passage.stop].rstrip() == passage.text
            mark = partial(marker.marked, docnum, name)
            texts[name] = laid_out(text, headings_of(stored, name), passage if is_in_it else None, mark)
            passage = None if is_in_it else passage
    shown = {*prose, title, id_field(stored, schema)}
    shown |= {OUTLINE} if headings_of(stored, "text") or links_of(stored) else set()
    columns = {name: value for name, value in stored_columns(stored, schema).items() if name not in shown}
    facts = {name: _shown(value) for name, value in _flat(columns)}
    values = {"preview": preview, "texts": texts, "facts": facts, "path": [], "similar": []}
    if searcher.status.has_model:
        similar, plain = searcher.more_like(docnum, searcher.text_fields[0], top=SIMILAR_DOCUMENTS), Marker(searcher)
        values["path"] = path_to(ix.clusters.of(docnum))
        values["similar"] = [plain.preview(hit.docnum) for hit in similar]
    return values


def _asked(searcher: Any) -> int:
    """The document with the number given, if it still has the id given; or else the one that has that id."""
    number, name = whole_number("n", 0), request.args.get("id")
    reader, schema = searcher.reader(), searcher.schema

    def is_it(docnum: int) -> bool:
        return name is None or document_id(searcher.stored_fields(docnum), schema, docnum) == name

    if number is not None and number < reader.doc_count_all() and not reader.is_deleted(number) and is_it(number):
        return number
    for field, kind in schema.items() if name else ():
        if (kind.unique or field == "id") and kind.format:
            with suppress(ValueError):  # the field holds numbers, and this is none
                for docnum in filter(is_it, searcher.document_numbers(**{field: name})):
                    return int(docnum)
    return abort(404, "The index has no such document. It may have been deleted since this link was made.")


def _flat(columns: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in columns.items():
        parts = {f"{name}.{key}": part for key, part in value.items()} if isinstance(value, dict) else {name: value}
        yield from ((key, part) for key, part in parts.items() if part not in (None, "", []))


def _shown(value: Any) -> str:
    text = as_text(value)
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"
