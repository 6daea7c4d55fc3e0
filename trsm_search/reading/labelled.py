"""Documents' labels, and their words as written: what a study of topics needs beyond the postings."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from whoosh import fields

from trsm_search.arrays import Array
from trsm_search.errors import OptionError
from trsm_search.reading.analysis import Analysis
from trsm_search.reading.postings import PostingBuffer, field_matchers
from trsm_search.reading.view import View
from trsm_search.reading.words import folded, usual_spelling

BREAK = -1  # punctuation, a stop word, or the end of a field
BLOCK = 4096  # documents


def read_labels(view: View, option: str, name: str, docnums: Array) -> tuple[list[str], csr_array]:
    """A field's distinct labels in order, and labels by `docnums`. A label is a term, or else a stored value."""
    usable = [other for other, field in view.schema.items() if field.stored or _has_text_terms(field)]
    if name not in usable:
        raise OptionError(option, f"a field of the index ({', '.join(usable)})", name)
    field = view.schema[name]
    holders: dict[str, list[int]] = defaultdict(list)
    by_terms = not field.stored or isinstance(field, fields.KEYWORD | fields.ID | fields.IDLIST)
    for reader, offset in zip(view.readers, view.offsets, strict=False):
        for label, numbers in (_indexed_labels if by_terms else _stored_labels)(reader, name):
            if label := label.strip():
                holders[label] += [number + offset for number in numbers]
    labels = sorted(holders)
    starts = np.cumsum([0, *(len(holders[label]) for label in labels)])
    held = np.fromiter(chain.from_iterable(map(holders.get, labels)), np.int32)  # type: ignore[arg-type]
    members = csr_array((np.ones(len(held), np.float32), held, starts), shape=(len(labels), view.offsets[-1]))
    members.sum_duplicates()
    members = members[:, docnums].sign()
    used = np.flatnonzero(np.diff(members.indptr))
    return [labels[number] for number in used], members[used]


class Written(NamedTuple):
    """The stored text of the modelled fields."""

    terms: list[bytes]
    spellings: list[str]
    counts: csr_array  # documents by keys (term * fields + field)
    in_phrases: csr_array  # the occurrences that have another term beside them


def read_written(view: View, docnums: Array, stem: bool) -> Written:
    numbers: dict[bytes, int] = defaultdict(lambda: len(numbers))
    chains = [each if stem else each.unstemmed() for each in view.analyses.values()]
    by_field = [next(each for each in chains if name in each.names) for name in view.fields]
    width, uses = len(view.fields), Counter[tuple[bytes, str]]()

    def sequence_of(analysis: Analysis, text: str) -> Iterator[int]:
        found, at = analysis.tokens(text), 0
        uses.update((term, text[start:stop]) for term, start, stop in found)
        for term, start, stop in found:
            if text[at:start] != " " and text[at:start].strip().strip("-"):
                yield BREAK
            yield numbers[term]
            at = stop

    def block(rows: Iterator[int]) -> list[csr_array]:
        sequence, ends = array("i", [BREAK]), []
        for row in rows:
            stored = view.stored_fields(row)
            for name, analysis in zip(view.fields, by_field, strict=True):
                if isinstance(stored.get(name), str):
                    sequence.extend(sequence_of(analysis, stored[name]))
                sequence.append(BREAK)
                ends.append(len(sequence))
        terms = np.array(sequence)
        places = np.flatnonzero(terms != BREAK)
        documents, field = np.divmod(np.searchsorted(ends, places, "right"), width)
        cells, shape = (documents, terms[places] * width + field), (len(ends) // width, len(numbers) * width)
        phrased = (terms[places - 1] != BREAK) | (terms[places + 1] != BREAK)
        return [csr_array((values, cells), shape=shape, dtype=np.float32) for values in (np.ones(len(places)), phrased)]

    rows = iter(view.snapshot.rows[docnums].tolist())
    blocks = [block(islice(rows, BLOCK)) for _ in range(0, len(docnums), BLOCK)]
    for part in chain.from_iterable(blocks):
        part.resize(part.shape[0], len(numbers) * width)
    spelled: list[Counter[str]] = [Counter() for _ in numbers]
    for (term, word), count in uses.items():
        spelled[numbers[term]][shown(word, term, stem)] += count
    spellings = [usual_spelling(counts) or "" for counts in spelled]
    return Written(list(numbers), spellings, *(vstack(parts, format="csr") for parts in zip(*blocks, strict=True)))


def shown(word: str, term: bytes, stem: bool) -> str:
    """How a word of a topic is shown: as it is written, if its term is a stem."""
    return folded(word, term) if stem else term.decode(errors="replace")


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
