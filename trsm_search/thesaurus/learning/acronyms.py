"""Acronyms that the documents define, as "write-ahead log (WAL)" and "WAL (write-ahead log)" do."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from trsm_search.corpus.gaps import AFTER_CLOSING, AFTER_OPENING, AFTER_PAUSE, CAPITALS
from trsm_search.thesaurus.learning.prose import Prose

SHORTEST, LONGEST = 2, 8  # letters
LEAST_IN_CAPITALS = 0.3  # of its uses; otherwise the index has merged it with an ordinary word, as AIDS with "aid"

Definition = tuple[int, tuple[int, ...]]  # an acronym's word, and the words that it stands for


def find_definitions(prose: Prose) -> dict[Definition, list[int]]:
    """Each definition, with the first token of each place where it is given."""
    found, fitting = defaultdict[Definition, list[int]](list), cache(_fitting_words)
    for short, first, stop in _candidates(prose):
        letters = prose.spellings[prose.forms[short]]
        if SHORTEST <= len(letters) <= LONGEST and first < stop:
            spellings = tuple(prose.spellings[form] for form in prose.forms[first:stop].tolist())
            count = fitting(letters, spellings, int(np.count_nonzero(prose.fillers[first + 1 : stop])))
            word, long = int(prose.words[short]), tuple(prose.words[stop - count : stop].tolist())
            fills_brackets = first < short or count == stop - first
            if count and fills_brackets and word not in long and prose.is_content[list(long)].all():
                found[word, long].append(first)
    return found


def _candidates(prose: Prose) -> Iterator[tuple[int, int, int]]:
    """An acronym's token, and the first and the stop of the tokens that may end in its long form."""
    marks = np.append(prose.marks, np.uint8(AFTER_PAUSE | AFTER_CLOSING))
    pauses = np.flatnonzero(marks & AFTER_PAUSE)
    could_be = prose.is_content & (prose.in_capitals >= LEAST_IN_CAPITALS)
    shorts = np.flatnonzero(marks[:-1] & CAPITALS)
    shorts = shorts[could_be[prose.words[shorts]]]
    for short in shorts[(marks[shorts] & AFTER_OPENING > 0) & (marks[shorts + 1] & AFTER_CLOSING > 0)].tolist():
        yield short, max(int(pauses[pauses.searchsorted(short) - 1]), short - LONGEST), short
    for short in shorts[marks[shorts + 1] & AFTER_OPENING > 0].tolist():
        stop = int(pauses[pauses.searchsorted(short + 2)])
        if marks[stop] & AFTER_CLOSING and stop - short <= LONGEST + 1:
            yield short, short + 1, stop


def _fitting_words(letters: str, words: tuple[str, ...], stop_words: int) -> int:
    """How many of the last words an acronym stands for, or 0.

    Each word gives its initial, and may give later letters too. This is stricter than the test of Schwartz and Hearst
    (2003), which lets words give nothing. A letter may be left to each stop word, as the O of DOJ is.
    """

    @cache
    def fits(done: int, word: int, spare: int) -> bool:
        if word == len(words) or done == len(letters):
            return word == len(words) and letters[done:] in ("", "s")
        if done and spare and fits(done + 1, word, spare - 1):
            return True
        rest = iter(words[word])
        if next(rest) != letters[done]:
            return False
        while not fits(done := done + 1, word + 1, spare):
            if done == len(letters) or letters[done] not in rest:
                return False
        return True

    counts = range(min(len(words), len(letters)), 0, -1)
    count = next((count for count in counts if fits(0, len(words) - count, min(stop_words, count - 1))), 0)
    return count if sum(map(len, words[len(words) - count :])) > 2 * len(letters) else 0
