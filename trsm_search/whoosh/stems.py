"""From a query's text straight to keys. The model's table of spellings stands in for Whoosh's slow Python stemmer."""

from collections.abc import Hashable
from weakref import WeakKeyDictionary

import numpy as np

from trsm_search.corpus.collection import Collection
from trsm_search.corpus.positions import Spellings
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.compiled import kernel
from trsm_search.whoosh.analysis import FieldAnalyzer

SAMPLED_SPELLINGS = 16


class StoredStems:
    """For a collection whose fields all have one of Whoosh's standard analyzers. It is shared by all threads."""

    def __init__(self, spellings: Spellings, field_count: int) -> None:
        self._table, self._field_count = (*spellings.keys, spellings.words), field_count

    def keys(self, words: list[str]) -> Array | None:
        """The key in each field of each different term of some `unstopped` words. None if one is not in the table."""
        keys = _keys(*self._table, "\0\0 ".join([*words, ""]).encode(errors="replace"), self._field_count)
        return keys if len(keys) else None


_KNOWN: WeakKeyDictionary[Collection, dict[Hashable, StoredStems | None]] = WeakKeyDictionary()  # by the analyzer's key


def stored_stems(collection: Collection, analyzer: FieldAnalyzer) -> StoredStems | None:
    """None unless the table was made by this analyzer, and it is standard. An index can be given another `schema=`."""
    if not analyzer.is_standard or collection.base.positions is None or not isinstance(analyzer.key, bytes):
        return None
    known, spellings = _KNOWN.setdefault(collection, {}), collection.base.positions.spellings
    if analyzer.key not in known:
        sample = range(0, len(spellings.words), len(spellings.words) // SAMPLED_SPELLINGS + 1)
        texts = {spellings.text(entry): collection.term(spellings.words[entry]) for entry in sample}
        agrees = all(analyzer.terms(text) == [term] for text, term in texts.items() if text.isalnum())
        known[analyzer.key] = StoredStems(spellings, collection.field_count) if agrees else None
    return known[analyzer.key]


@kernel
def _keys(starts: Array, text: Array, prefixes: Array, words: Array, wanted: bytes, field_count: int) -> Array:
    """`wanted` has entries of the table, each followed by a space. There are no keys unless each is there once."""
    keys, count, first = np.empty(len(wanted) * field_count, np.int64), 0, 0
    for end in range(len(wanted)):
        if wanted[end] != 32:
            continue
        prefix = np.uint64(0)
        for at in range(first, first + 8):
            prefix = prefix << np.uint64(8) | np.uint64(wanted[at] if at < end else 0)
        word, found, entry = 0, 0, np.searchsorted(prefixes, prefix)
        while entry < len(prefixes) and prefixes[entry] == prefix:
            is_same = starts[entry + 1] - starts[entry] == end - first
            for at in range(end - first if is_same else 0):
                is_same &= text[starts[entry] + at] == wanted[first + at]
            word, found, entry = words[entry] if is_same else word, found + is_same, entry + 1
        if found != 1:
            return keys[:0]
        if word * field_count not in keys[:count]:
            for field in range(field_count):
                keys[count + field] = word * field_count + field  # see key_of
            count += field_count
        first = end + 1
    return keys[:count]
