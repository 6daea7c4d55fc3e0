"""The four kinds of evidence that a document is relevant: typed words, tolerated words, feedback and neighbours.

These are the steps of the kernel in expansion.py. Scores are float32, and `index` is the matches' `row_index`.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.arrays import Array, Lists
from trsm_search.places import best_places, locate, seek
from trsm_search.ranking.corpus import Typed

CLASS_MEMBERS = 20  # of each typed word's class, strongest first, may stand in for it
HALF_STAND_IN = 0.5  # the sum of strength * impact that is worth half of the typed word
FEEDBACK_DOCUMENTS, FEEDBACK_WORDS = 10, 50
FEEDBACK_POWER = 8  # so steep that a document far ahead of the rest is the only feedback
WORDS_READ = 200  # of each document, heaviest first
LARGEST = 1e25  # greater boosts and scores would overflow float32
BUCKETS = 4096  # a power of two, above FEEDBACK_DOCUMENTS * WORDS_READ


class Recipe(NamedTuple):
    """How much each kind of evidence counts. Only benchmarks change it; zero turns a kind off."""

    rarity: float = 1.5  # the power of idf in a typed word's weight
    burstiness: float = 1.0  # the power of its burstiness
    whoosh: float = 0.2  # the share of the typed words' score that is Whoosh's own, field by field
    coverage: float = 0.5  # the share of that score which depends on how much of the query a document covers
    thesaurus: float = 1.0
    feedback: float = 0.7  # the best feedback score, against 1 for the best score before it
    neighbours: float = 1.0  # their mean squared score, against 1 for a document's own


@register_jitable
def typed_weights(typed: Typed, idf: Array, burstiness: Array, recipe: Recipe) -> Array:
    """The typed words' weights, scaled to add up to about what Whoosh's idf would.

    A word that documents repeat is what they are about, so burstiness tells "kidney" from "would" with no stop list.
    """
    weights = np.empty(len(typed.words), np.float32)
    total, plain = 1e-30, 0.0
    for at, word in enumerate(typed.words):
        repeats = burstiness[word] if word < len(burstiness) else 1.0
        boost = min(np.float64(typed.weights[at]), LARGEST)
        weights[at] = boost * idf[word] ** recipe.rarity * repeats**recipe.burstiness
        total, plain = total + weights[at], plain + boost * (idf[word] + 1)
    for at in range(len(typed.words)):
        weights[at] *= plain / total
    return weights


@register_jitable
def add_typed(
    postings: Lists, words: Array, weights: Array, rows: Array, index: Array, own: Array, covered: Array
) -> None:
    """For each word that a match holds, add weight * impact to `own`, and the weight alone to `covered`."""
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
            else:  # leap to the next match, so that the cost follows the matches
                entry = seek(holders, entry + 1, stop, rows[place]) if place < len(rows) else stop


@register_jitable
def heaviest_words(base: Lists, tail: Lists, rows: Array) -> tuple[Array, Array, Array]:
    """The heaviest words of some rows and their impacts, laid end to end, and where each row starts."""
    base_rows = len(base.starts) - 1
    # Short loops with no dependence between rows let the processor wait for many cache misses at once.
    firsts, starts = np.empty(len(rows), np.int64), np.zeros(len(rows) + 1, np.int64)
    for at, row in enumerate(rows):
        if row < base_rows:
            first, last = base.starts[row], base.starts[row + 1]
        else:
            first, last = tail.starts[row - base_rows], tail.starts[row - base_rows + 1]
        firsts[at], starts[at + 1] = first, starts[at] + min(last - first, WORDS_READ)
    words, impacts = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for at, row in enumerate(rows):
        source, target = np.uint64(firsts[at]), np.uint64(starts[at])
        if row < base_rows:
            for step in range(np.uint64(starts[at + 1] - starts[at])):
                words[target + step], impacts[target + step] = base.ids[source + step], base.weights[source + step]
        else:
            for step in range(np.uint64(starts[at + 1] - starts[at])):
                words[target + step], impacts[target + step] = tail.ids[source + step], tail.weights[source + step]
    return starts, words, impacts


@register_jitable
def feedback_words(
    starts: Array, words: Array, impacts: Array, scores: Array, idf: Array, banned: Array
) -> tuple[Array, Array]:
    """Rocchio's feedback: the heaviest words in a weighted sum of the best documents' unit vectors."""
    documents = best_places(scores, FEEDBACK_DOCUMENTS)
    best = largest(scores)
    room = len(documents) * WORDS_READ
    found, sums, size = np.empty(room, np.int32), np.zeros(room, np.float32), 0
    slots = np.zeros(BUCKETS, np.int16)  # open addressing: 1 + a word's place in `found`
    for document in documents:
        square = 1e-30
        for entry in range(starts[document], starts[document + 1]):
            square += (impacts[entry] * idf[words[entry]]) ** 2
        weight = (scores[document] / best) ** FEEDBACK_POWER / np.sqrt(square)
        for entry in range(starts[document], starts[document + 1]):
            word = words[entry]
            slot = word % BUCKETS
            while slots[slot] and found[slots[slot] - 1] != word:
                slot = (slot + 1) % BUCKETS
            if not slots[slot]:
                found[size] = word
                sums[size] = -np.inf if holds(banned, word) else 0
                size += 1
                slots[slot] = size
            sums[slots[slot] - 1] += weight * impacts[entry] * idf[word]
    chosen = best_places(sums[:size], FEEDBACK_WORDS)
    for at, place in enumerate(chosen):
        found[at], sums[at] = found[place], sums[place]
    return found[: len(chosen)], sums[: len(chosen)]


@register_jitable
def read_documents(
    starts: Array, words: Array, impacts: Array, typed: Typed, weights: Array, added: Array, added_weights: Array
) -> tuple[Array, Array]:
    """For each document: the weight of missing typed words that their classes make up for, and its feedback score.

    A missing word is in the document's upper approximation if the document holds words that it tolerates. With s
    the sum of their strength * impact, the document is credited with s / (s + HALF_STAND_IN) of the word.
    """
    count, classes = len(typed.words), typed.classes
    # A chained hash table from a word to the totals that it adds to: one for each typed word, then feedback's.
    room = 1 + count * (1 + CLASS_MEMBERS) + len(added)
    first, following = np.zeros(BUCKETS, np.int32), np.empty(room, np.int32)
    keys, targets, factors = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    size = 1
    for at, word in enumerate(typed.words):
        keys[size], targets[size], factors[size] = word, at, -1e30  # a word that is there needs no stand-in
        size += 1
        for member in range(classes.starts[at], min(classes.starts[at] + CLASS_MEMBERS, classes.starts[at + 1])):
            if not holds(typed.banned, classes.ids[member]):
                keys[size], targets[size], factors[size] = classes.ids[member], at, classes.weights[member]
                size += 1
    for at, word in enumerate(added):
        keys[size], targets[size], factors[size] = word, count, added_weights[at]
        size += 1
    for at in range(1, size):
        following[at], first[keys[at] % BUCKETS] = first[keys[at] % BUCKETS], at

    made_up, feedback = np.empty(len(starts) - 1, np.float32), np.empty(len(starts) - 1, np.float32)
    totals = np.zeros(count + 1, np.float32)
    for document in range(len(made_up)):
        for entry in range(np.uint64(starts[document]), np.uint64(starts[document + 1])):
            word = words[entry]
            link = np.uint32(first[np.uint32(word & (BUCKETS - 1))])
            while link:
                if keys[link] == word:
                    totals[np.uint32(targets[link])] += factors[link] * impacts[entry]
                link = np.uint32(following[link])
        credit = np.float32(0)
        for at in range(count):
            support, totals[at] = max(totals[at], np.float32(0)), 0
            credit += weights[at] * support / (support + np.float32(HALF_STAND_IN))
        made_up[document], feedback[document], totals[count] = credit, totals[count], 0
    return made_up, feedback


@register_jitable
def add_borrowed(borrowers: Lists, lenders: Array, lent: Array, index: Array, sums: Array) -> None:
    """Add to each match its shares of its neighbours' squared scores. Only base rows are anyone's neighbour."""
    starts, rows, shares = borrowers
    for at, lender in enumerate(lenders):
        if lender < len(starts) - 1:
            for entry in range(np.uint64(starts[lender]), np.uint64(starts[lender + 1])):
                matched, place = locate(index, rows[entry])
                if matched:
                    sums[np.uint64(place)] += np.float64(lent[at]) ** 2 * shares[entry]


@register_jitable
def largest(values: Array) -> float:
    """The largest value, but never less than a tiny positive one, so that it can divide."""
    best = 1e-30
    for value in values:
        best = max(best, value)
    return best


@register_jitable
def holds(rising: Array, word: int) -> bool:
    place = seek(rising, 0, len(rising), word)
    return place < len(rising) and rising[place] == word
