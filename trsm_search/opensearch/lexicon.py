"""The words of documents that the model has not learned from, in the model's ids."""

import threading
import zlib
from collections.abc import Mapping
from struct import Struct
from typing import NamedTuple

import numpy as np

from trsm_search.corpus import weighting
from trsm_search.corpus.aligning import spelled
from trsm_search.corpus.collection import Collection
from trsm_search.corpus.excerpts import TITLE_FIELDS
from trsm_search.corpus.positions import MOST_FORMS
from trsm_search.corpus.text import HEADING, TITLE
from trsm_search.numerics.arrays import Array, frozen
from trsm_search.numerics.cache import Cache
from trsm_search.opensearch.analysis import FieldAnalyzer
from trsm_search.opensearch.server import Json
from trsm_search.sources.outlines import OUTLINE, headings_of

MOST_CHUNKS = 500_000
REMEMBERED_BYTES = 64 << 20
SPARE_WORDS = 20_000  # the arrays by word grow by this many at a time
_TOKEN = Struct("ii")  # a word, and the number of its spelling


class Stretch(NamedTuple):
    """A stretch of one field in which every token has the same role."""

    field: int
    role: int
    tokens: bytes


def form_number(spelling: str) -> int:
    """Two spellings of one word hardly ever have the same."""
    return zlib.crc32(spelling.encode(errors="replace")) % MOST_FORMS + 1


class Lexicon:
    """Shared by all threads. A word that the model lacks gets the next id, and counts as one that is rare.

    It only grows, so whoever finds it full makes another.
    """

    def __init__(self, collection: Collection, analyzers: Mapping[str, FieldAnalyzer]) -> None:
        self.collection, self.terms = collection, collection.base.vocabulary.terms()
        self.words = {term: word for word, term in enumerate(self.terms)}
        self.idf, self.frequencies = collection.bags.idf, collection.frequencies
        self._packed: dict[FieldAnalyzer, dict[str, bytes]] = {analyzer: {} for analyzer in analyzers.values()}
        self.documents = Cache[list[Stretch]](REMEMBERED_BYTES, _bytes_of)  # by id and _seq_no
        self._analyzers, self._lock = analyzers, threading.Lock()

    @property
    def is_full(self) -> bool:
        return sum(map(len, self._packed.values())) > MOST_CHUNKS

    def read(self, documents: list[Json]) -> list[list[Stretch]]:
        """The stretches of each document's texts."""
        read: list[list[Stretch]] = [[] for _ in documents]
        parts = [
            (stretches, field, role, analyzer, text.split())
            for field, (name, analyzer) in enumerate(self._analyzers.items())
            for stretches, texts in zip(read, documents, strict=True)
            for role, text in _parts(texts, name)
        ]
        for analyzer in self._packed:
            self.learn(analyzer, set().union(*(part[4] for part in parts if part[3] is analyzer)))
        for stretches, field, role, analyzer, chunks in parts:
            stretches.append(Stretch(field, role, b"".join(map(self._packed[analyzer].__getitem__, chunks))))
        return read

    def learn(self, analyzer: FieldAnalyzer, chunks: set[str]) -> None:
        """Give an id to every word in some chunks."""
        packed = self._packed[analyzer]
        if not (unknown := chunks.difference(packed)):
            return
        table, made = analyzer.table(unknown), {}
        with self._lock:
            for chunk in unknown:
                forms = spelled(chunk, list(table[chunk]))
                made[chunk] = b"".join([_TOKEN.pack(self._word(term), form_number(text)) for term, text in forms])
            packed.update(made)

    def _word(self, term: bytes) -> int:
        word = self.words.get(term)
        if word is None:
            if (word := len(self.terms)) == len(self.idf):
                rare = weighting.idf(1, max(self.collection.base.rows, 1))
                self.idf = frozen(np.pad(self.idf, (0, SPARE_WORDS), constant_values=rare), np.float32)
                self.frequencies = np.pad(self.frequencies, (0, SPARE_WORDS * self.collection.field_count))
            self.terms.append(term)
            self.words[term] = word
        return word


def tokens_of(stretches: list[Stretch]) -> tuple[Array, Array, Array]:
    """The word and the form of each token, and how many tokens each stretch has."""
    tokens = np.frombuffer(b"".join([stretch.tokens for stretch in stretches]), np.int32)
    return tokens[::2], tokens[1::2], np.array([len(stretch.tokens) for stretch in stretches], np.int64) // _TOKEN.size


def _bytes_of(stretches: list[Stretch]) -> int:
    return 200 + sum(120 + len(stretch.tokens) for stretch in stretches)


def _parts(texts: Json, name: str) -> list[tuple[int, str]]:
    text, parts, done = texts[name], [], 0
    if name in TITLE_FIELDS:
        return [(TITLE, text)]
    for heading in headings_of(texts, name) if OUTLINE in texts else ():
        parts += [(0, text[done : heading.start]), (HEADING, text[heading.start : heading.stop])]
        done = heading.stop
    return [*parts, (0, text[done:])]
