"""Finding the noun phrases that a collection uses as terms, with no tagger and no dictionary."""

from typing import NamedTuple

import numpy as np

from trsm_search.corpus.gaps import AFTER_ARTICLE, AFTER_PAUSE, CAPITAL, filler_code
from trsm_search.numerics.arrays import Array
from trsm_search.thesaurus.learning.prose import Prose, Uses

LONGEST = 4  # words
COUNTED_TOKENS = 6_000_000  # phrases are chosen from a sample of this size, and then found everywhere
LEAST_USES = 4
LEAST_LIFT = 8  # times as often as chance would put its two halves side by side
LEAST_BLIND_LIFT = 30  # the same, where no stored text shows the stop words and the punctuation
INSIDE_LONGER = 0.7  # a run that is part of one longer run in this share of its uses is only a fragment
# A noun phrase follows an article and ends a clause in these shares of its uses, or else it is written as a name.
AFTER_ARTICLES, BEFORE_PAUSES, AS_NAME = 0.1, 0.1, 0.7
ARTICLE_LANGUAGE = 0.05  # in a language that has articles, more than this share of the words follow one

_JOINING = list(map(filler_code, ["of", "de", "du", "des", "del", "da", "do"]))  # as in "point of view"


class _Runs(NamedTuple):
    """The runs of some length that are used often enough."""

    firsts: Array  # of each use
    numbers: Array  # of each use's run
    counts: Array  # by run: its uses in the fresh tokens of the sample
    halves: Array  # by run: the number of the run without its last word, and that word


def find_phrases(prose: Prose) -> list[tuple[int, ...]]:
    """Each phrase as its words."""
    stop = min(len(prose.words), COUNTED_TOKENS)
    words, is_usable = prose.words[:stop], prose.is_content[prose.words[:stop]] & prose.is_fresh[:stop]
    is_joined = np.isin(prose.fillers[:stop], _JOINING) & (prose.marks[:stop] & AFTER_ARTICLE > 0)
    continues = np.append(is_usable & (is_joined | (prose.fillers[:stop] == 0)), False)
    firsts = np.flatnonzero(is_usable)
    levels = [_Runs(firsts, words[firsts], np.bincount(words[firsts], minlength=len(prose.terms)), firsts[:0])]
    for length in range(2, LONGEST + 2):
        levels.append(_extended(levels[-1], words, continues, length))
    found: list[tuple[int, ...]] = []
    for length, (shorter, runs, longer) in enumerate(zip(levels, levels[1:], levels[2:], strict=False), 2):
        chance = shorter.counts[runs.halves[0]] * levels[0].counts[runs.halves[1]] / max(len(firsts), 1)
        kept = (runs.counts >= (LEAST_LIFT if prose.is_stored else LEAST_BLIND_LIFT) * chance) & ~_are_fragments(
            runs, longer
        )
        kept &= _are_nouns(prose, runs, length) if prose.is_stored else runs.counts >= 2 * LEAST_USES
        examples = np.zeros(len(runs.counts), np.int64)
        examples[runs.numbers] = runs.firsts
        found += map(tuple, words[examples[kept, None] + np.arange(length)].tolist())
    return [phrase for phrase in found if len(set(phrase)) == len(phrase)]


def phrase_uses(prose: Prose, phrases: list[tuple[int, ...]]) -> Uses:
    """Every fresh use of some phrases, in the order of the text. Stop words may stand inside one, but no pause."""
    word_count, found = len(prose.terms), [np.zeros((3, 0), np.int64)]
    continues = np.append((prose.marks & AFTER_PAUSE == 0) & prose.is_fresh, False)
    is_beginning = np.bincount([phrase[0] for phrase in phrases], minlength=word_count) > 0
    firsts = np.flatnonzero(is_beginning[prose.words] & prose.is_fresh & continues[1:])
    numbers = prose.words[firsts].astype(np.int64)  # of the beginning that each use has matched so far
    begun = np.array([phrase[0] for phrase in phrases], np.int64)  # the same, by phrase
    lengths = np.array(list(map(len, phrases)), np.int64)
    for length in range(2, lengths.max(initial=0) + 1):
        going = np.flatnonzero(lengths >= length)
        keys = begun[going] * word_count + [phrases[number][length - 1] for number in going.tolist()]
        keys, begun[going] = np.unique(keys, return_inverse=True)
        firsts, numbers = (column[continues[firsts + length - 1]] for column in (firsts, numbers))
        wanted = numbers * word_count + prose.words[firsts + length - 1]
        numbers = keys.searchsorted(wanted)
        is_known = keys.take(numbers, mode="clip") == wanted
        firsts, numbers, ended = firsts[is_known], numbers[is_known], np.full(len(keys), -1)
        ended[begun[lengths == length]] = np.flatnonzero(lengths == length)
        found.append(np.array([word_count + ended[numbers], firsts, firsts + length - 1])[:, ended[numbers] >= 0])
    entries, firsts, lasts = np.hstack(found)
    return Uses(entries.astype(np.int32), firsts, lasts).take(np.argsort(firsts, kind="stable"))


def noun_shares(prose: Prose) -> Array:
    """By word: how surely it is a noun or a name, from 0 to 1. With no stored text, every word is taken for one."""
    ends_run = np.append(prose.fillers[1:] != 0, True)
    shares = prose.count(np.append(prose.marks[1:] & AFTER_PAUSE > 0, True) & prose.is_fresh) / (prose.counts + 1)
    if _has_articles(prose):
        # The last word of a run that follows an article is its noun: "the graph layout is".
        follows_article = prose.marks[prose.fillers != 0] & AFTER_ARTICLE > 0
        shares = np.bincount(prose.words[ends_run][follows_article], minlength=len(shares))
        shares = shares / (prose.count(slice(None)) + 1)
    return np.where(prose.is_name | (not prose.is_stored), 1, np.minimum(shares / 0.2, 1))


def _extended(runs: _Runs, words: Array, continues: Array, length: int) -> _Runs:
    going = continues[runs.firsts + length - 1]
    firsts = runs.firsts[going]
    keys = runs.numbers[going].astype(np.int64) << 32 | words[firsts + length - 1]
    keys, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    kept = counts >= LEAST_USES
    halves = np.array([keys[kept] >> 32, keys[kept] & 0xFFFFFFFF])
    return _Runs(firsts[kept[numbers]], (kept.cumsum() - 1)[numbers[kept[numbers]]], counts[kept], halves)


def _are_fragments(runs: _Runs, longer: _Runs) -> Array:
    most = np.zeros(len(runs.counts), np.int64)
    for offset in (0, 1):
        np.maximum.at(
            most, runs.numbers[runs.firsts.searchsorted(longer.firsts + offset)], longer.counts[longer.numbers]
        )
    return most >= INSIDE_LONGER * runs.counts


def _are_nouns(prose: Prose, runs: _Runs, length: int) -> Array:
    def share(mark: int, offset: int) -> Array:
        is_marked = prose.marks.take(runs.firsts + offset, mode="clip") & mark > 0
        return np.bincount(runs.numbers, is_marked, len(runs.counts)) / runs.counts

    is_introduced = share(AFTER_ARTICLE, 0) >= AFTER_ARTICLES * _has_articles(prose)
    is_name = np.minimum(share(CAPITAL, 0), share(CAPITAL, length - 1)) >= AS_NAME
    return is_name | (is_introduced & (share(AFTER_PAUSE, length) >= BEFORE_PAUSES))


def _has_articles(prose: Prose) -> bool:
    marks = prose.marks[:COUNTED_TOKENS]
    return int(np.count_nonzero(marks & AFTER_ARTICLE)) > ARTICLE_LANGUAGE * len(marks)
