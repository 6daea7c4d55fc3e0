"""The page of one document."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from flask import abort, request

from trsm_search.corpus.excerpts import title_field
from trsm_search.sources.outlines import OUTLINE, headings_of, links_of
from trsm_search.web.clusters import path_to
from trsm_search.web.links import whole_number
from trsm_search.whoosh.ids import document_id, id_field
from trsm_search.whoosh.parsing import parse
from trsm_search.whoosh.previews import TITLE_CHARACTERS, Marker

if TYPE_CHECKING:
    from trsm_search import Index

SIMILAR_DOCUMENTS = 6
SHOWN_CHARACTERS = 500_000  # of each field


def page(ix: "Index", searcher: Any) -> dict[str, Any]:
    docnum, text = _asked(searcher), request.args.get("q", "")
    marker = Marker(searcher, searcher.search(parse(text, searcher), limit=1, expand=True) if text else None)
    stored, preview = searcher.stored_fields(docnum), marker.preview(docnum)
    heading = title_field(stored)
    texts, facts = {}, dict[str, str]()
    for name, value in stored.items():
        if name in searcher.text_fields and isinstance(value, str):
            if value.strip() and (name != heading or len(value) > TITLE_CHARACTERS):
                texts[name] = (
                    marker.marked(docnum, name, value[:SHOWN_CHARACTERS]),
                    max(0, len(value) - SHOWN_CHARACTERS),
                )
        elif name not in (heading, id_field(stored, searcher.schema)) and (
            name != OUTLINE or not (headings_of(stored, "text") or links_of(stored))
        ):
            parts = {f"{name}.{key}": part for key, part in value.items()} if isinstance(value, dict) else {name: value}
            facts |= {key: _shown(part) for key, part in parts.items()}
    values = {"preview": preview, "texts": texts, "facts": facts, "query": text, "path": [], "similar": []}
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


def _shown(value: Any) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"
