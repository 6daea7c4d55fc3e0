"""The tokens of a text, from what is remembered of its chunks: the runs of characters between spaces.

Even looking each chunk up in a dictionary would be most of the cost of highlighting, so a kernel does it. Chunks and
tokens are both known by 64-bit hashes.
"""

import secrets
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import Cache
from trsm_search.numerics.compiled import kernel
from trsm_search.whoosh.analysis import FieldAnalyzer

SLOTS = 1 << 19  # of a table; it starts afresh when half of them are taken
KEPT_ANALYZERS = 8
LONGEST_TEXT = SLOTS // 4  # characters; even an empty table might have no room for the tokens of a longer one
_SEED = np.uint64(secrets.randbits(63))  # so that no document can be written to collide with another


class _Table(NamedTuple):
    slots: Array  # int64: a chunk's hash, or 0 for a free slot; and the first and last of its `tokens`, as two halves
    tokens: Array  # int64: start and stop within the chunk, and the hash of the text
    used: Array  # int64: how many of each


# The tables of each analyzer that no thread is using. A thread takes one out, so no table is read while it is written.
_IDLE = Cache[list[_Table]](KEPT_ANALYZERS)


def tokens_in(analyzer: FieldAnalyzer, text: str) -> Array | None:
    """Each token's start, stop and hash, stop words included. None if the text is too long."""
    if len(text) > LONGEST_TEXT:
        return None
    points, table = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32), _take_table(analyzer.key)
    tokens, unknown = _look_up(table, points, _SEED)
    while len(unknown):
        chunks = {text[start:stop]: key for start, stop, key in unknown.tolist()}
        if not _add(table, np.array(list(chunks.values())), *_analysed(analyzer, list(chunks))):
            table = _new_table()
        tokens, unknown = _look_up(table, points, _SEED)
    _IDLE.fetch(analyzer.key, list).append(table)
    return tokens


def _take_table(key: Hashable) -> _Table:
    try:
        return _IDLE.fetch(key, list).pop()
    except IndexError:
        return _new_table()


def _new_table() -> _Table:
    """The system gives its pages memory only as they are written."""
    return _Table(np.zeros((SLOTS, 2), np.int64), np.empty((SLOTS, 3), np.int64), np.zeros(2, np.int64))


def _analysed(analyzer: FieldAnalyzer, chunks: list[str]) -> tuple[Array, Array]:
    """Where each chunk starts when they are joined by spaces, and the tokens of that text."""
    found = analyzer.field.analyzer(" ".join(chunks), positions=True, chars=True, mode="index", removestops=False)
    tokens = [value for token in found for value in (token.startchar, token.endchar, hash(token.text))]
    return np.cumsum([0, *(len(chunk) + 1 for chunk in chunks)]), np.array(tokens, np.int64).reshape(-1, 3)


@kernel
def _slot_of(slots: Array, key: Any) -> int:
    """Where a chunk's hash is, or else where it belongs."""
    slot = (key >> 32) & (len(slots) - 1)
    while slots[slot, 0] and slots[slot, 0] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _look_up(table: _Table, points: Array, seed: np.uint64) -> tuple[Array, Array]:
    """The tokens of the chunks that are known, and the start, stop and hash of each that is not."""
    found = np.empty((2 * len(points) + 1, 3), np.int64)  # an expression may also match nothing between characters
    unknown = np.empty((len(points) // 2 + 1, 3), np.int64)
    count, missing, start, state = 0, 0, 0, seed
    for at in range(len(points) + 1):
        if at < len(points) and points[at] != 32 and points[at] != 10:
            state = (state ^ np.uint64(points[at])) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
            continue
        if at > start:
            key = np.int64(state >> np.uint64(1)) | 1
            held, span = table.slots[_slot_of(table.slots, key)]
            if not held:
                unknown[missing] = start, at, key
                missing += 1
            for token in range(span >> 32, span & 0xFFFFFFFF):
                found[count] = start + table.tokens[token, 0], start + table.tokens[token, 1], table.tokens[token, 2]
                count += 1
        start, state = at + 1, seed
    return found[:count], unknown[:missing]


@kernel
def _add(table: _Table, keys: Array, starts: Array, tokens: Array) -> bool:
    """Remember what `_analysed` made of some chunks, and return whether there was room."""
    slots, kept, used = table
    if used[0] + len(keys) > len(slots) // 2 or used[1] + len(tokens) > len(kept):
        return False
    token = 0
    for chunk, key in enumerate(keys):
        first = used[1]
        while token < len(tokens) and tokens[token, 0] < starts[chunk + 1]:
            kept[used[1]] = tokens[token, 0] - starts[chunk], tokens[token, 1] - starts[chunk], tokens[token, 2]
            token, used[1] = token + 1, used[1] + 1
        slots[_slot_of(slots, key)] = key, first << 32 | used[1]
    used[0] += len(keys)
    return True
