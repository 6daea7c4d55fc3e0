"""A copy of a Whoosh segment with some keyword fields added or taken away.

Whoosh's own way to add a field is a merge, which renumbers documents, rounds the field lengths that scores depend on,
and loses spelling words with the segment's first document. So the files are copied as they are instead, and only the
list of terms and the stored fields are written anew.
"""

import secrets
import shutil
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from trsm_search.whoosh.internals import copy_counts, copy_postings, copy_terms, raw_stored_fields

Values = dict[str, list[Any]]  # by field and docnum: a term, a list of terms, or None


def copy_segment(reader: Any, storage: Any, schema: Any, added: Values, dropped: Collection[str]) -> Any:
    """Write the copy and return it, not yet committed. `schema` has the added fields."""
    old, codec = reader.segment(), reader.codec()
    new = codec.new_segment(storage, old.indexname)
    new.segid = secrets.token_hex(8)  # Whoosh's is from `random`, and would repeat in a program that seeds it
    _write_terms(reader, codec.field_writer(storage, new), schema, added, dropped)
    _write_stored(reader, codec.per_document_writer(storage, new), added, dropped)
    for name in set(reader.storage().list()):
        extension = name.removeprefix(old.segment_id())
        is_missing = extension.startswith(".") and not storage.file_exists(new.make_filename(extension))
        if is_missing and extension != old.COMPOUND_EXT:
            with reader.storage().open_file(name) as source, new.create_file(storage, extension) as target:
                shutil.copyfileobj(source, target)
    copy_counts(old, new)
    if old.is_compound():
        new.create_compound_file(storage)
    return new


def _write_terms(reader: Any, writer: Any, schema: Any, added: Values, dropped: Collection[str]) -> None:
    # Fields are numbered in the order of their names, which readers of several segments rely on.
    for name in sorted(copy_postings(reader, writer).difference(dropped) | added.keys()):
        _write_field(writer, name, schema[name], added[name]) if name in added else copy_terms(reader, writer, name)
    writer.close()


def _write_field(writer: Any, name: str, field: Any, values: list[Any]) -> None:
    holders = defaultdict(list)
    for docnum, value in enumerate(values):
        for term in [value] if isinstance(value, str) else value or ():
            holders[field.to_bytes(term)].append(docnum)
    writer.start_field(name, field)
    for term in sorted(holders):
        writer.start_term(term)
        for docnum in holders[term]:
            writer.add(docnum, 1.0, b"", 0)
        writer.finish_term()
    writer.finish_field()


def _write_stored(reader: Any, writer: Any, added: Values, dropped: Collection[str]) -> None:
    for docnum in range(reader.doc_count_all()):
        kept = {name: value for name, value in raw_stored_fields(reader, docnum).items() if name not in dropped}
        writer.start_doc(docnum)
        for name, value in (kept | {name: values[docnum] for name, values in added.items()}).items():
            writer.add_field(name, None, value, 0)
        writer.finish_doc()
    writer.close()
