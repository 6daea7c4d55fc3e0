"""The first score of every candidate, from the query's own words. It decides which candidates the signals read."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.numerics.arrays import Array, Lists, Matches
from trsm_search.numerics.bits import best_places, locate, row_index, seek
from trsm_search.numerics.compiled import kernel

LARGEST = 1e25  # greater boosts and scores would overflow float32


class WeightedQuery(NamedTuple):
    """The bare words of a query that a visible document holds, as kernels take them."""

    words: Array  # int32, distinct
    boosts: Array  # float32: the boost, or how often the word was typed
    stand_ins: Lists  # for each of `words`, what it tolerates, strongest first
    blocked: Array  # int32, rising: the words that must not be added


class WordScores(NamedTuple):
    """Arrays by candidate, unless they say otherwise."""

    weights: Array  # by word of the query
    places: Array  # the candidates' `row_index`
    kept: Array  # the part of the plain score that is not from bare words, and is kept as it is
    own: Array  # the sum of weight * impact, with some of the plain score mixed in
    covered: Array  # the share of the query's weight that the candidate holds
    scores: Array  # `own`, scaled by `covered`
    head: Array  # the places of the best candidates, in rising order


@register_jitable
def word_weights(query: WeightedQuery, idf: Array, bursts: Array, rarity: float, burstiness: float) -> Array:
    """Each word's boost * idf^rarity * its burstiness^burstiness, scaled to add up to about what the plain idf would.

    A word that documents repeat is what they are about, so burstiness tells "kidney" from "would" with no stop list.
    """
    weights = np.empty(len(query.words), np.float32)
    total, plain = 1e-30, 0.0
    for at, word in enumerate(query.words):
        repeats = bursts[word] if word < len(bursts) else 1.0
        boost = min(np.float64(query.boosts[at]), LARGEST)
        weights[at] = boost * idf[word] ** rarity * repeats**burstiness
        total, plain = total + weights[at], plain + boost * (idf[word] + 1)
    for at in range(len(query.words)):
        weights[at] *= plain / total
    return weights


@register_jitable
def with_coverage(own: float, covered: float, coverage: float) -> float:
    """A score, of which the share `coverage` counts only as far as the document covers the query."""
    return own * (1 - coverage + coverage * min(covered, 1.0))


@kernel
def score_words(
    postings: tuple[Lists, Lists],
    statistics: tuple[Array, Array],
    query: WeightedQuery,
    found: Matches,
    by_words: Array,
    head_size: int,
    weights: tuple[float, ...],
) -> tuple[Array, ...]:
    """The fields of a WordScores.

    `postings` are the base's and the tail's, and `statistics` the words' idf and burstiness. `by_words` is the part of
    each plain score that the bare words gave.
    """
    (rows, plain), (rarity, burstiness, plain_share, coverage) = found, weights
    by_word, count = word_weights(query, statistics[0], statistics[1], rarity, burstiness), len(rows)
    index = row_index(rows)
    own, covered = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for part in postings:
        _add_words(part, query.words, by_word, rows, index, own, covered)
    kept, scores, totals = np.empty(count), np.empty(count, np.float32), np.empty(count, np.float32)
    per_weight = 1 / (by_word.sum() + 1e-30)
    for place in range(count):
        explained = max(min(min(plain[place], by_words[place]), LARGEST), 0.0)
        own[place] += plain_share * (explained - own[place])
        covered[place] *= per_weight
        kept[place], scores[place] = plain[place] - explained, with_coverage(own[place], covered[place], coverage)
        totals[place] = kept[place] + scores[place]
    return by_word, index, kept, own, covered, scores, best_places(totals, head_size)


@register_jitable
def _add_words(
    postings: Lists, words: Array, weights: Array, rows: Array, index: Array, own: Array, covered: Array
) -> None:
    """For each word that a candidate holds, add weight * impact to `own`, and the weight alone to `covered`."""
    starts, holders, impacts = postings
    for at, word in enumerate(words):
        if word >= len(starts) - 1:
            continue
        entry, stop, weight = starts[word], starts[word + 1], weights[at]
        while entry < stop:
            matched, place = locate(index, holders[np.uint64(entry)])
            if matched:
                own[np.uint64(place)] += weight * impacts[np.uint64(entry)]
                covered[np.uint64(place)] += weight
                entry += 1
            else:  # leap to the next candidate, so that the cost follows their number
                entry = seek(holders, entry + 1, stop, rows[place]) if place < len(rows) else stop
