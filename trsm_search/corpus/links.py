"""The words with which documents link to one another."""

import posixpath
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from trsm_search.corpus.keeping import kept_lists
from trsm_search.corpus.source import Source
from trsm_search.corpus.vocabulary import UNKNOWN, Vocabulary
from trsm_search.numerics.arrays import Array, frozen, starts_of
from trsm_search.sources.outlines import links_of


class Links(NamedTuple):
    """For each word, the links that use it. Both ends are base rows."""

    starts: Array  # int64
    targets: Array  # int32
    sources: Array  # int32: kept so that a hidden or deleted page's links count for nothing
    weights: Array  # float32: the word's share of the link's text

    def without(self, rows: Array, words: Array) -> "Links":
        """With only the marked rows and the marked words."""
        return Links(*kept_lists(self, words, rows[self.targets] & rows[self.sources]))


def read_links(source: Source, field: str, rows: dict[int, int], vocabulary: Vocabulary) -> Links | None:
    """The links among the documents that have `rows`, by docnum. A link's address is relative to its page's id."""
    by_id, found = {}, Counter[tuple[str, int, str]]()
    for docnum, row in rows.items():
        stored = source.stored_fields(docnum)
        by_id[name := source.document_id(docnum, stored)] = row
        for address, text in links_of(stored):
            found[posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(address))), row, text] += 1
    analyzer, entries = source.analyzer(field), []
    for name, row, text in found:
        target = by_id.get(name, by_id.get(f"{name}/index.html", row))
        terms = analyzer.terms(text) if target != row else []
        entries += [(word, target, row, len(terms)) for word in map(vocabulary.find, set(terms)) if word != UNKNOWN]
    if not entries:
        return None
    words, targets, sources, lengths = np.array(sorted(entries)).T
    starts = starts_of(np.bincount(words, minlength=vocabulary.size))
    return Links(
        frozen(starts, np.int64), frozen(targets, np.int32), frozen(sources, np.int32), frozen(1 / lengths, np.float32)
    )
