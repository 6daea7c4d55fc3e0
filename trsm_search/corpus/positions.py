"""Where each word stands in the base or in the tail, and how it is spelled there."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.text import FIELD_GAP, NO_TEXT, Text
from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.errors import LimitError
from trsm_search.numerics.arrays import Array, frozen, starts_of
from trsm_search.numerics.compiled import kernel

MOST_FORMS = 2**16 - 1  # of one word; any more count as unspelled
_UNTYPED = re.compile("[\u0300-\u036f\0]|[-_.](?!\\d)|(?<!\\d)[-_.]")


class Occurrences(NamedTuple):
    """The rows are laid end to end as one text, so a place tells both the row and where in it."""

    starts: Array  # int64, by word
    places: Array  # uint32, rising within each word
    forms: Array  # uint16: which of the word's spellings, counted from 1; 0 if it is not known
    roles: Array  # uint8, as in a Text


class Spellings(NamedTuple):
    keys: Vocabulary  # `loose(spelling)`, and the spelling if that differs, each ended by a zero byte
    words: Array  # int32
    forms: Array  # uint16
    counts: Array  # int32: how often it was used when it was stored, which says where to look first

    def text(self, number: int) -> str:
        key, spelling, *_ = self.keys.term(number).split(b"\0")
        return (spelling or key).decode()


class Positions(NamedTuple):
    row_starts: Array  # int64, by row within the block: its first place
    occurrences: Occurrences
    spellings: Spellings

    def spelled(self, key: bytes) -> dict[int, int]:
        """The form that each word has for one `spelling_key`, of the words that are spelled so."""
        keys, words, forms, _ = self.spellings
        return {words.item(number): forms.item(number) for number in keys.starting(key)}

    def without(self, rows: Array, words: Array) -> "Positions":
        """With only the marked rows and the marked words, and the spellings that those still use."""
        starts, places, forms, roles = self.occurrences
        kept = rows[self.row_starts.searchsorted(places, "right") - 1] & words.repeat(np.diff(starts))
        used = np.arange(len(words)).repeat(np.diff(starts))[kept] << 16 | forms[kept]
        keys, their_words, their_forms, counts = self.spellings
        is_used = np.isin(their_words.astype(np.int64) << 16 | their_forms, used)
        return Positions(
            self.row_starts,
            Occurrences(starts_of(kept)[starts[np.append(words, True)]], places[kept], forms[kept], roles[kept]),
            Spellings(
                keys.where(is_used), (words.cumsum() - 1)[their_words[is_used]], their_forms[is_used], counts[is_used]
            ),
        )


def loose(spelling: str) -> str:
    """A spelling as a hasty person types it: with no accents, and joined up unless that would merge two numbers."""
    if spelling.isalnum() and spelling.isascii():
        return spelling
    return _UNTYPED.sub("", unicodedata.normalize("NFKD", spelling))


def spelling_key(spelling: str) -> bytes:
    key = loose(spelling)
    return f"{key}\0{'' if key == spelling else spelling}\0".encode(errors="replace")


def positions_of(text: Text, ids_of: Callable[[list[bytes]], Array], word_count: int) -> Positions:
    """Invert a Text whose documents are a block's rows. `ids_of` gives terms' word ids."""
    sizes, last = np.diff(text.starts), np.append(0, text.places)[text.starts[1:]]
    row_starts = starts_of(np.where(sizes > 0, last + FIELD_GAP, 0))
    if row_starts[-1] >= 2**32:
        raise LimitError("The modelled fields may hold about four billion words in all; model fewer with fields=.")
    words = ids_of(text.terms.terms())
    keys = [spelling and spelling_key(spelling.decode()) for spelling in text.spellings.terms()]
    pairs, numbers, counts = list(zip(keys, words.tolist(), strict=True)), {}, [0] * word_count
    for key, word in sorted(set(pairs)):
        if key and counts[word] < MOST_FORMS:
            numbers[key, word] = counts[word] = counts[word] + 1
    forms, uses = (
        np.array([numbers.get(pair, 0) for pair in pairs], np.uint16),
        np.bincount(text.forms, minlength=len(words)),
    )
    totals = dict.fromkeys(pairs, 0)
    for pair, count in zip(pairs, uses.tolist(), strict=True):
        totals[pair] += count
    starts = starts_of(np.bincount(words, uses, word_count).astype(np.int64))
    columns = [np.empty(len(text.places), kind) for kind in (np.uint32, np.uint16, np.uint8)]
    tokens = tuple(frozen(column, column.dtype) for column in text[:4])
    _invert(tokens, row_starts, words.astype(np.int64), forms, starts[:-1].copy(), *columns)
    return Positions(
        frozen(row_starts, np.int64),
        Occurrences(*(frozen(column, column.dtype) for column in (starts, *columns))),
        Spellings(
            Vocabulary.of([key for key, _ in numbers]),
            frozen([word for _, word in numbers], np.int32),
            frozen(list(numbers.values()), np.uint16),
            frozen([totals[pair] for pair in numbers], np.int32),
        ),
    )


@kernel
def _invert(
    tokens: tuple[Array, ...], row_starts: Array, words: Array, numbers: Array, cursors: Array, *columns: Array
) -> None:
    (starts, own_places, own_forms, own_roles), (places, forms, roles) = tokens, columns
    for row in range(len(starts) - 1):
        for token in range(starts[row], starts[row + 1]):
            form = own_forms[token]
            at, cursors[words[form]] = cursors[words[form]], cursors[words[form]] + 1
            places[at], forms[at], roles[at] = row_starts[row] + own_places[token], numbers[form], own_roles[token]


NO_POSITIONS = Positions(
    NO_TEXT.starts,
    Occurrences(NO_TEXT.starts, *(frozen((), kind) for kind in (np.uint32, np.uint16, np.uint8))),
    Spellings(NO_TEXT.terms, *(frozen((), kind) for kind in (np.int32, np.uint16, np.int32))),
)
