"""Documents' words as they are written: what a study of topics needs beyond the postings."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import scipy

from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.records import key_of
from trsm_search.corpus.source import Analyzer
from trsm_search.corpus.spelling import folded, usual_spelling
from trsm_search.numerics.arrays import Array, Matrix, csr

BREAK = -1  # punctuation, a stop word, or the end of a field
BLOCK = 4096  # documents


class Written(NamedTuple):
    """The stored text of the modelled fields."""

    terms: list[bytes]
    spellings: list[str]
    counts: Matrix  # documents by keys
    in_phrases: Matrix  # the occurrences that have another term beside them


def read_written(corpus: Corpus, rows: Array, stem: bool, fields: list[str]) -> Written:
    """Only `fields` are read; the keys of the other modelled fields stay empty."""
    numbers: dict[bytes, int] = defaultdict(lambda: len(numbers))
    by_field = [analyzer if stem else analyzer.unstemmed() for analyzer in map(corpus.source.analyzer, corpus.fields)]
    width, uses = len(corpus.fields), Counter[tuple[bytes, str]]()

    def sequence_of(analyzer: Analyzer, text: str) -> Iterator[int]:
        found, at = analyzer.tokens(text), 0
        uses.update((term, text[start:stop]) for term, start, stop in found)
        for term, start, stop in found:
            if text[at:start] != " " and text[at:start].strip().strip("-"):
                yield BREAK
            yield numbers[term]
            at = stop

    def block(rows: list[int]) -> list[Matrix]:
        sequence, ends = array("i", [BREAK]), []
        for row in rows:
            stored = corpus.stored_fields(row)
            for name, analyzer in zip(corpus.fields, by_field, strict=True):
                if name in fields and isinstance(stored.get(name), str):
                    sequence.extend(sequence_of(analyzer, stored[name]))
                sequence.append(BREAK)
                ends.append(len(sequence))
        terms = np.array(sequence)
        places = np.flatnonzero(terms != BREAK)
        documents, field = np.divmod(np.searchsorted(ends, places, "right"), width)
        cells, shape = (documents, key_of(terms[places], field, width)), (len(ends) // width, len(numbers) * width)
        phrased = (terms[places - 1] != BREAK) | (terms[places + 1] != BREAK)
        return [csr((values, cells), shape=shape, dtype=np.float32) for values in (np.ones(len(places)), phrased)]

    blocks = [block(rows[start : start + BLOCK].tolist()) for start in range(0, len(rows), BLOCK)]
    for part in chain.from_iterable(blocks):
        part.resize(part.shape[0], len(numbers) * width)
    spelled: list[Counter[str]] = [Counter() for _ in numbers]
    for (term, word), count in uses.items():
        spelled[numbers[term]][shown(word, term, stem)] += count
    spellings = [usual_spelling(counts) or "" for counts in spelled]
    return Written(
        list(numbers), spellings, *(scipy.sparse.vstack(parts, format="csr") for parts in zip(*blocks, strict=True))
    )


def shown(word: str, term: bytes, stem: bool) -> str:
    """How a word of a topic is shown: as it is written, if its term is a stem."""
    return folded(word, term) if stem else term.decode(errors="replace")
