"""The labels that a field gives its documents, for a study of topics."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from whoosh import fields

from trsm_search.errors import OptionError
from trsm_search.whoosh.internals import PostingBuffer, field_matchers
from trsm_search.whoosh.segments import Segments


def read_labels(segments: Segments, option: str, name: str) -> dict[str, list[int]]:
    """The docnums that have each of a field's labels. A label is a term, or else a stored value."""
    usable = [other for other, field in segments.schema.items() if field.stored or _has_text_terms(field)]
    if name not in usable:
        raise OptionError(option, f"a field of the index ({', '.join(usable)})", name)
    field, holders = segments.schema[name], defaultdict[str, list[int]](list)
    by_terms = not field.stored or isinstance(field, fields.KEYWORD | fields.ID | fields.IDLIST)
    for reader, offset in zip(segments.readers, segments.offsets, strict=False):
        for label, numbers in (_indexed_labels if by_terms else _stored_labels)(reader, name):
            if label := label.strip():
                holders[label] += [number + offset for number in numbers]
    return holders


def _has_text_terms(field: Any) -> bool:
    return bool(field.indexed and field.format) and not isinstance(field, fields.NUMERIC)


def _indexed_labels(reader: Any, name: str) -> Iterator[tuple[str, list[int]]]:
    for term, matcher in field_matchers(reader, name):
        buffer = PostingBuffer()
        buffer.add(matcher)
        yield term.decode(errors="replace"), buffer.arrays()[0].tolist()


def _stored_labels(reader: Any, name: str) -> Iterator[tuple[str, list[int]]]:
    for docnum, stored in reader.iter_docs():
        value = stored.get(name)
        for label in value if isinstance(value, list | tuple | set | frozenset) else [value]:
            if label is not None:
                yield str(label), [docnum]
