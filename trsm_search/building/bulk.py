"""A Whoosh writer for many documents at once. What it writes is an ordinary segment.

Whoosh analyses every word each time it meets it, and sorts a tuple for every posting. Here each distinct run of
non-space characters is analysed once, the text is kept as term numbers (4 bytes a word), and numpy inverts it.
"""

import heapq
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise, repeat
from typing import Any

import numpy as np
from whoosh import formats
from whoosh.fields import NUMERIC, FieldType
from whoosh.index import Index, LockError
from whoosh.reading import SegmentReader
from whoosh.system import pack_uint
from whoosh.writing import MERGE_SMALL, SegmentWriter

from trsm_search.errors import InputError
from trsm_search.progress import Progress
from trsm_search.whoosh.column_fields import LONGEST_VALUE
from trsm_search.whoosh.internals import UndoneByHand

#: Field, term, document number, weight and encoded value.
Posting = tuple[str, bytes, int, float, bytes]

# Terms are inverted in slices of about this many words, so that no temporary array grows with the collection.
_SLICE = 500_000
_MOST_SLICES = 100


class _Field:
    """The terms of one field in the new documents, in the order written."""

    def __init__(self, name: str, field: FieldType) -> None:
        self.name, self._field = name, field
        self._is_prose = isinstance(field.format, formats.Positions)
        self._is_numeric = isinstance(field, NUMERIC)
        self._codec = "latin-1" if self._is_numeric else "utf-8"  # Either sorts as its bytes do.
        self._numbers: dict[str, int] = {}
        self._analysed = lru_cache(maxsize=500_000)(self._analyse)
        self.words = array("I")
        self._starts = array("q")

    def add(self, docnum: int, value: Any) -> int:
        """Take the value of a document that comes after all those before, and return its length."""
        self._starts.extend(repeat(len(self.words), docnum + 1 - len(self._starts)))
        if self._is_numeric:
            self.words.extend(self._number(term.decode(self._codec)) for term, *_ in self._field.index(value))
        elif isinstance(value, str) and self._is_prose:
            terms = b"".join(map(self._analysed, value.split()))
            # A title such as "If" is all stop words. In capitals they count as names, and so can be found.
            self.words.frombytes(terms or b"".join(map(self._analysed, value.upper().split())))
        elif value:
            self.words.extend(map(self._number, [value] if isinstance(value, str) else value))
        return len(self.words) - self._starts[-1]

    def _number(self, term: str) -> int:
        return self._numbers.setdefault(term, len(self._numbers))

    def _analyse(self, chunk: str) -> bytes:
        return array("I", [self._number(token.text) for token in self._field.analyzer(chunk, mode="index")]).tobytes()

    def slices(self, advance: Callable[[int], None]) -> Iterator[Iterable[Posting]]:
        """All postings, by term and then by document. This renumbers `words`, so it can be called only once."""
        self._analysed.cache_clear()
        terms = sorted(self._numbers)
        ranks = np.empty(len(terms), np.uint32)
        ranks[[self._numbers[term] for term in terms]] = np.arange(len(terms))
        words = np.frombuffer(self.words, np.uint32)
        size = max(_SLICE, len(words) // _MOST_SLICES)
        counts = np.zeros(len(terms), np.int64)
        for start in range(0, len(words), size):
            block = words[start : start + size]
            block[:] = ranks[block]
            counts += np.bincount(block, minlength=len(terms))

        encoded = [term.encode(self._codec) for term in terms]
        cuts = np.searchsorted(np.cumsum(counts), np.arange(0, len(words), size), side="right").tolist()
        for low, high in pairwise(dict.fromkeys([*cuts, len(terms)])):
            places = np.flatnonzero((words >= low) & (words < high))
            places = places[np.argsort(words[places], kind="stable")]
            yield self._postings(encoded, words[places], places)
            advance(len(places))

    def _postings(self, terms: list[bytes], ranks: np.ndarray, places: np.ndarray) -> Iterable[Posting]:
        starts = np.frombuffer(self._starts, np.int64)
        documents = np.searchsorted(starts, places, side="right") - 1
        firsts = np.flatnonzero(np.r_[True, (ranks[1:] != ranks[:-1]) | (documents[1:] != documents[:-1])])
        counts = np.diff(firsts, append=len(places))
        values: Iterable[bytes]
        if self._is_prose:
            encode = self._field.format.encode
            positions = (places - starts[documents]).tolist()
            once = lru_cache(maxsize=None)(lambda position: encode([position]))
            values = (
                once(positions[first]) if count == 1 else encode(positions[first : first + count])
                for first, count in zip(firsts.tolist(), counts.tolist(), strict=True)
            )
        elif isinstance(self._field.format, formats.Frequency):
            values = map(pack_uint, counts.tolist())
        else:
            values = repeat(b"")
        names = map(terms.__getitem__, ranks[firsts].tolist())
        return zip(repeat(self.name), names, documents[firsts].tolist(), counts.astype(float).tolist(), values)


class BulkWriter(UndoneByHand, SegmentWriter):
    """Add with `add`, then `finish` or `abandon`. The analyzer must look no further than the next space."""

    def __init__(self, index: Index) -> None:
        try:
            super().__init__(index, timeout=1.0)
        except LockError:
            raise InputError(index.storage.folder, "another program is writing to this index; try again.") from None
        self._fields: dict[str, _Field] = {}

    def add(self, values: dict[str, Any]) -> None:
        """Add a document: text for prose and ids, and a list for labels, numbers and dates."""
        self.perdocwriter.start_doc(self.docnum)
        for name, value in values.items():
            field, length = self.schema[name], 0
            if field.indexed:
                if name not in self._fields:
                    self._fields[name] = _Field(name, field)
                length = self._fields[name].add(self.docnum, value)
            self.perdocwriter.add_field(name, field, value if field.stored else None, length if field.scorable else 0)
            if field.column_type:
                if isinstance(value, str):
                    value = "\n".join(line[:LONGEST_VALUE] for line in value.split("\n"))
                self.perdocwriter.add_column_value(name, field.column_type, field.to_column_value(value))
        self.perdocwriter.finish_doc()
        self.docnum += 1
        self.note_added()

    def finish(self, progress: Progress) -> None:
        """Commit, which takes effect all at once when Whoosh renames its table of contents."""
        done, total = 0, sum(len(field.words) for field in self._fields.values())

        def advance(words: int) -> None:
            nonlocal done
            done += words
            progress("Writing", done, total)

        slices = chain.from_iterable(field.slices(advance) for _, field in sorted(self._fields.items()))
        ours, of_merged_segments = chain.from_iterable(slices), self.pool.iter_postings
        self.pool.iter_postings = lambda: heapq.merge(of_merged_segments(), ours) if self.pool.fieldnames else ours
        advance(0)
        self.commit(mergetype=_merge_small_and_stale)

    def per_document_reader(self) -> Any:
        # Whoosh asks this for a length for every posting, and each answer would be a read from the file.
        reader = super().per_document_reader()
        lengths = {
            name: [reader.doc_field_length(number, name) for number in range(self.docnum)]
            for name in self.schema.scorable_names()
        }
        reader.doc_field_length = lambda number, name: lengths[name][number] if name in lengths else 0
        return reader


def _merge_small_and_stale(writer: SegmentWriter, segments: list[Any]) -> list[Any]:
    """Whoosh's policy, and rewrite a segment that is a third deleted: deleted documents still count in scores."""
    kept = []
    for segment in segments:
        if 3 * segment.deleted_count() < segment.doc_count_all():
            kept.append(segment)
        elif segment.doc_count():
            with SegmentReader(writer.storage, writer.schema, segment) as reader:
                writer.add_reader(reader)
    return list(MERGE_SMALL(writer, kept))
