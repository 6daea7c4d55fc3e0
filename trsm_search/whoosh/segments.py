"""The segments of one open reader, read into arrays."""

import weakref
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from whoosh.codec.whoosh3 import W3Codec

from trsm_search.corpus.source import Entry, Segment
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import Cache, lazy
from trsm_search.whoosh.internals import (
    field_lengths,
    length_bytes,
    term_positions,
    term_postings,
)


class Segments:
    """`cache` is shared by all the readers of an index, and keeps what has been read of each segment."""

    def __init__(self, schema: Any, cache: Cache[Any]) -> None:
        self.schema, self.cache = schema, cache
        self.readers: list[Any] = []
        self.offsets = [0]  # each reader's first docnum, and the end of the last

    def add_reader(self, reader: Any) -> None:
        # Readers refer to this object, and a cycle would keep an unclosed one's files open until a collection.
        self.readers.append(reader if isinstance(reader, weakref.ProxyTypes) else weakref.proxy(reader))
        self.offsets.append(self.offsets[-1] + reader.doc_count_all())

    @lazy
    def segments(self) -> tuple[Segment, ...]:
        return tuple(
            Segment(_identity(r), r.doc_count_all(), frozenset(r.segment().deleted_docs())) for r in self.readers
        )

    def cached(self, number: int, read: Callable[..., Any], *what: Any) -> Any:
        """What `read` makes of one segment's reader. A segment never changes, so it is read once."""
        return self.cache.fetch((self.segments[number].identity, *what), lambda: read(self.readers[number], *what))

    def postings(self, field: str, term: bytes, with_lengths: bool = False) -> tuple[Array, ...]:
        """A term's docnums, deleted ones included, its weights and, if asked for, the field's length bytes."""
        parts = [(np.zeros(0, np.int32), np.zeros(0), np.zeros(0, np.uint8))]
        for number, offset in enumerate(self.offsets[:-1]):
            docnums, weights = self.cached(number, term_postings, field, term)
            if len(docnums):
                lengths = self.cached(number, _lengths, field)[0][docnums] if with_lengths else parts[0][2]
                parts.append((docnums + offset, weights, lengths))
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def hold_phrase(self, field: str, terms: Entry, slop: int, docnums: Array) -> Array:
        """For documents that hold all the terms, whether each term comes 1 to `slop` positions after the one before."""
        order, held = docnums.argsort(), np.zeros(len(docnums), bool)
        by_reader = np.split(order, docnums[order].searchsorted(self.offsets[1:]))
        for reader, offset, places in zip(self.readers, self.offsets, by_reader, strict=False):
            if len(places):
                held[places] = list(_hold_phrase(reader, field, terms, slop, (docnums[places] - offset).tolist()))
        return held

    def stored_fields(self, docnum: int) -> dict[str, Any]:
        number = bisect_right(self.offsets, docnum) - 1
        return dict(self.readers[number].stored_fields(docnum - self.offsets[number]))


def _identity(reader: Any) -> str:
    """A name for a segment's content.

    Whoosh's id alone will not do: it comes from `random`, so an application that seeds that generator repeats it.
    """
    segment, storage = reader.segment(), reader.storage()
    facts = [reader.doc_count_all(), sorted(field_lengths(segment).items())]
    # A compound file keeps its parts' times in its own directory, so they survive a copy. RamStorage has no times.
    for name in map(segment.make_filename, (W3Codec.TERMS_EXT, W3Codec.POSTS_EXT)):
        if storage.file_exists(name):
            modified = storage.file_modified(name)
            facts.append((storage.file_length(name), modified if modified >= 0 else _checksum(storage, name)))
    return f"{segment.segment_id()}-{zlib.crc32(repr(facts).encode()):08x}"


def segment_id_of(identity: str) -> str:
    return identity.rpartition("-")[0]


def _checksum(storage: Any, name: str) -> int:
    with storage.open_file(name) as file:
        return zlib.crc32(file.read())


def _lengths(reader: Any, field: str) -> tuple[Array]:
    return (length_bytes(reader, field),)


def _hold_phrase(reader: Any, field: str, terms: Entry, slop: int, docnums: list[int]) -> Iterator[bool]:
    first, *others = (term_positions(reader, field, term) for term in terms)
    for docnum in docnums:
        ends = first(docnum)
        for positions in others:
            ends = ends and _following(ends, positions(docnum), slop)
        yield bool(ends)


def _following(ends: list[int], positions: list[int], slop: int) -> list[int]:
    ends = sorted(ends)
    return [at for at in positions if (before := bisect_left(ends, at)) and at - ends[before - 1] <= slop]
