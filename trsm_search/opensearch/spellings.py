"""Analysing a query's words by the model's own spellings, which spares most searches a request."""

import zlib
from collections.abc import Iterable

import numpy as np

from trsm_search.corpus.positions import NO_POSITIONS, spelling_key
from trsm_search.corpus.records import Base
from trsm_search.corpus.source import Token
from trsm_search.numerics.arrays import Array, among, frozen
from trsm_search.opensearch.analysis import FieldAnalyzer


def irregular_spellings(base: Base, analyzers: Iterable[FieldAnalyzer]) -> Array:
    """Rising checksums of the plain spellings that, on their own, some analyzer does not make into just their word."""
    spellings, terms = (base.positions or NO_POSITIONS).spellings, base.vocabulary.terms()
    forms = [
        (text, terms[w]) for at, w in enumerate(spellings.words.tolist()) if (text := spellings.text(at)).isalnum()
    ]
    tables = [analyzer.table(text for text, _ in forms) for analyzer in set(analyzers)]
    irregular = (text for text, term in forms if any(each[text] != (Token(term, 0, len(text)),) for each in tables))
    return frozen(sorted(set(map(_checksum, irregular))), np.uint32)


def term_of(base: Base, irregular: Array, chunk: str) -> bytes | None:
    """The term of a plain word that the sample writes just so."""
    if not (base.positions and chunk.isalnum()) or among(np.array([_checksum(chunk)], np.uint32), irregular)[0]:
        return None
    return next(map(base.vocabulary.term, base.positions.spelled(spelling_key(chunk))), None)


def _checksum(spelling: str) -> int:
    return zlib.crc32(spelling.encode())
