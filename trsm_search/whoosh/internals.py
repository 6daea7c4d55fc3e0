"""Everything that touches Whoosh's private API, so that a new release or a fork is checked against one file."""

import copy
import shutil
import time
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from inspect import isfunction
from typing import Any

import numpy as np
from whoosh import analysis, index, query, searching
from whoosh.codec.whoosh3 import W3Codec, W3LeafMatcher, W3TermInfo
from whoosh.reading import TermNotFound
from whoosh.system import pack_ushort
from whoosh.util.numeric import byte_to_length, length_to_byte

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy

LENGTHS = np.array([byte_to_length(byte) for byte in range(256)], np.float64)  # by length byte
OPEN_ATTEMPTS = 10
REMEMBERED_STEMS = 200_000


class IndexBase(index.FileIndex):
    """The same files as another index, opened without reading them."""

    def __init__(self, other: Any) -> None:
        self.storage, self.indexname, self._schema = other.storage, other.indexname, other._schema

    def contents(self) -> Any:
        """The latest table of contents: its `schema`, `segments` and `generation`."""
        toc = self._read_toc()
        if self._schema is None:  # the schema has just been unpickled, so it is not the application's own
            _share_stems(toc.schema)
        return toc

    def adopt_schema(self, schema: Any, other: Any) -> Any:
        """Where a schema was given, as after `create_in`, commit this one in its place. Returns `other` likewise."""
        if self._schema is not None:
            other = copy.copy(other)
            self._schema = other._schema = schema
        return other

    def stock_searcher(self, segments: list[Any], generation: int) -> Any:
        return searching.Searcher(self._reader(self.storage, self.schema, segments, generation))

    def _read_toc(self) -> Any:
        return despite_commits(super()._read_toc)


class SearcherBase(searching.Searcher):
    @property
    def index(self) -> Any:
        return self._ix

    def _subsearcher(self, reader: Any) -> Any:
        return searching.Searcher(reader, fromindex=self._ix, weighting=self.weighting, parent=self)


class ResultsBase(searching.Results):
    """Whoosh's constructor takes longer than some searches, so what it sets up is made on demand."""

    @lazy
    def facet_maps(self) -> dict[str, Any]:
        return {}

    @lazy
    def characters(self) -> dict[str, Any]:
        """Where the highlighter keeps the positions that it has loaded."""
        return {}

    _facetmaps = property(lambda self: self.facet_maps)
    _char_cache = property(lambda self: self.characters)


class WriterBase:
    """Mixed in before a SegmentWriter."""

    def check_open(self: Any) -> None:
        self._check_state()

    def note_added(self) -> None:
        self._added = True


class UndoneByHand(WriterBase):
    """For a writer that is abandoned when its commit fails."""

    def abandon(self: Any, ix: Any) -> None:
        """Commit nothing, clear away the new files and release the lock. `cancel` does none of it on a full disk."""
        with suppress(Exception):
            self._close_segment()
        shutil.rmtree(self._tempstorage.folder, ignore_errors=True)
        with suppress(OSError):
            toc = ix._read_toc()
            index.clean_files(self.storage, self.indexname, toc.generation, toc.segments)
        self.writelock.release()
        self.is_closed = True

    def _cleanup_on_error(self) -> None:
        """whoosh3 would release the lock here, before `abandon` has removed the files."""


def despite_commits(read: Callable[[], Any], pause: float = 0.0) -> Any:
    """Whoosh lists the directory and then opens files, which a commit may have removed in between."""
    for _ in range(OPEN_ATTEMPTS - 1):
        try:
            return read()
        except (FileNotFoundError, NameError):  # RamStorage says NameError
            time.sleep(pause)
    return read()


def declared_fields(schema: Any) -> dict[str, Any]:
    return schema._fields


def b_by_field(weighting: Any) -> dict[str, float]:
    """The values of B that a BM25F has for single fields."""
    return weighting._field_B


def pattern_terms(q: Any, reader: Any) -> Iterator[Any]:
    """The terms that a wildcard, range or fuzzy term stands for."""
    return filter(None, q._btexts(reader))


def compiled_range(q: Any, reader: Any) -> Any:
    """A range of numbers or dates, as a query of terms."""
    return q._compile_query(reader)


def field_lengths(segment: Any) -> dict[str, int]:
    return getattr(segment, "_fieldlengths", {})


def copy_counts(old: Any, new: Any) -> None:
    """Give one segment another's documents, deletions and lengths."""
    new.set_doc_count(old.doc_count_all())
    new._deleted, new._fieldlengths = copy.copy(old._deleted), copy.copy(old._fieldlengths)


def copy_postings(reader: Any, writer: Any) -> set[str]:
    """Start a field writer's file with a segment's postings, at their old offsets. Returns the fields that have any."""
    with reader.segment().open_file(reader.storage(), W3Codec.POSTS_EXT) as postings:
        shutil.copyfileobj(postings, writer._postfile)
    return set(reader._terms._fieldmap)


def copy_terms(reader: Any, writer: Any, field: str) -> None:
    """Copy a field's entries, which point into the postings that `copy_postings` copied."""
    old_prefix = pack_ushort(reader._terms._fieldmap[field])
    prefix = pack_ushort(writer._fieldmap.setdefault(field, len(writer._fieldmap)))
    for key, entry in reader._terms._tindex.items_from(old_prefix):
        if not key.startswith(old_prefix):
            break
        writer._tindex.add(prefix + key.removeprefix(old_prefix), entry)


def raw_stored_fields(reader: Any, docnum: int) -> dict[str, Any]:
    """With the fields that the schema has lost, too."""
    return reader._perdoc.stored_fields(docnum)


def _share_stems(schema: Any) -> None:
    """Whoosh starts an empty cache of stems for every reader, and highlighting stems each word of each hit."""
    for field in schema._fields.values():
        for step in getattr(getattr(field, "analyzer", None), "items", ()):
            if type(step) is analysis.StemFilter and step.cachesize and not step.lang and isfunction(step.stemfn):
                step._stem = _remembering(step.stemfn)


@lru_cache(8)
def _remembering(stem: Callable[[str], str]) -> Callable[[str], str]:
    return lru_cache(REMEMBERED_STEMS)(stem)


class PostingBuffer:
    """The posting lists of some terms, end to end.

    Deleted documents are included. Whoosh's reader hides them, though they count in its statistics, and it rebuilds the
    set of them for every term.
    """

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self._steps, self._weights = array("i"), array("f")
        self._blocks = array("q")  # where the running sum of steps starts afresh

    def add(self, matcher: Any, values: list[bytes] | None = None) -> None:
        """Each posting's encoded positions are appended to `values`, if it is given."""
        steps, weights, before = self._steps, self._weights, len(self._steps)
        by_block = type(matcher) is W3LeafMatcher
        while matcher.is_active():
            self._blocks.append(len(steps))
            if by_block:
                matcher._read_data()
                block_steps, weight, encoded = matcher._data
                if values is not None:
                    values += encoded
                steps.extend(block_steps)
                if isinstance(weight, tuple):
                    weights.extend(weight)
                else:
                    weights.extend(array("f", [1.0 if weight is None else weight]) * len(block_steps))
                matcher._next_block()
            else:
                steps.append(matcher.id())
                weights.append(matcher.weight())
                if values is not None:
                    values.append(matcher.value())
                matcher.next()
        self.sizes.append(len(steps) - before)

    def arrays(self) -> tuple[Array, Array]:
        """Docnums within the segment, and weights."""
        steps, blocks = np.array(self._steps, np.int32), np.array(self._blocks, np.int64)
        if len(blocks) > 1:
            steps[blocks[1:]] -= np.add.reduceat(steps, blocks)[:-1].astype(np.int32)
        return steps.cumsum(dtype=np.int32), np.array(self._weights, np.float32)


def term_postings(reader: Any, field: str, term: bytes) -> tuple[Array, Array]:
    buffer = PostingBuffer()
    with suppress(TermNotFound, KeyError):
        buffer.add(reader._terms.matcher(field, term, reader.schema[field].format))
    return buffer.arrays()


def range_holders(reader: Any, field: str, *bounds: Any) -> tuple[Array]:
    """The docnums that hold a term of query.TermRange(field, *bounds), each once."""
    buffer = PostingBuffer()
    for term in pattern_terms(query.TermRange(field, *bounds), reader):
        buffer.add(reader._terms.matcher(field, term, reader.schema[field].format))
    return (np.unique(buffer.arrays()[0]),)


def term_positions(reader: Any, field: str, term: bytes) -> Callable[[int], list[int]]:
    """A function from the docnums that hold a term, asked in rising order, to its positions."""
    posting_format = reader.schema[field].format
    matcher, decode = reader._terms.matcher(field, term, posting_format), posting_format.decoder("positions")

    def positions(docnum: int) -> list[int]:
        if type(matcher) is W3LeafMatcher:  # its own skip_to steps through a block one posting at a time
            while matcher.block_max_id() < docnum:
                matcher._next_block()
            matcher.id()  # decodes the block's ids
            matcher._i = bisect_left(matcher._ids, docnum)
        else:
            matcher.skip_to(docnum)
        return decode(matcher.value())

    return positions


def field_matchers(reader: Any, field: str) -> Iterator[tuple[bytes, Any]]:
    """Each term of a field, in order, with its postings."""
    if field not in reader.schema or field not in reader.indexed_field_names():
        return
    terms, codec, posting_format = reader._terms, reader.codec(), reader.schema[field].format
    for term, info in reader.iter_field(field):
        if isinstance(codec, W3Codec):  # spares looking the term up again
            yield term, codec.postings_reader(terms._postfile, info, posting_format)
        else:
            yield term, terms.matcher(field, term, posting_format)


def sole_holders(reader: Any, field: str) -> Iterator[tuple[int, bytes]]:
    """The docnum and term of each term that one document holds, without reading postings. Other codecs give none."""
    if not isinstance(reader.codec(), W3Codec) or field not in reader.indexed_field_names():
        return
    prefix, unpack = reader._terms._keycoder(field, b""), W3TermInfo._struct.unpack_from
    for key, value in reader._terms._tindex.items_from(prefix):
        if not key.startswith(prefix):
            return
        _, _, holders, _, _, _, first, last = unpack(value)
        if holders == 1 and first == last:
            yield first, key[len(prefix) :]


def length_bytes(reader: Any, field: str) -> Array:
    """For each document, the byte that stands for the field's length."""
    count, codec = reader.doc_count_all(), reader.codec()
    if not isinstance(codec, W3Codec):
        return np.array([length_to_byte(reader.doc_field_length(n, field)) for n in range(count)], np.uint8)
    lengths = np.zeros(count, np.uint8)
    name = codec.column_filename(reader.segment(), f"_{field}_len")
    if reader.storage().file_exists(name):
        with reader.storage().open_file(name) as file:
            column = np.frombuffer(file.read(), np.uint8)[:count]
        lengths[: len(column)] = column
    return lengths
