"""The head of a ranking: its best candidates, whose words are read so that signals can score them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.corpus.links import Links
from trsm_search.corpus.terms import NEAR_COPY
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.numerics.bits import best_places, seek
from trsm_search.numerics.cache import lazy
from trsm_search.numerics.compiled import kernel
from trsm_search.search.proximity import measure
from trsm_search.search.rewriting import RewrittenQuery
from trsm_search.search.substituting import substituted
from trsm_search.search.word_scores import WeightedQuery, WordScores

HALF_STAND_IN = 0.5  # the sum of strength * impact that is worth half of the word that it stands in for
FEEDBACK_DOCUMENTS, FEEDBACK_WORDS = 10, 50
FEEDBACK_POWER = 8  # so steep that a document far ahead of the rest is the only feedback
WORDS_READ = 200  # of each document, heaviest first
SHORT_QUERY = 4  # words
BUCKETS = 4096  # a power of two, above FEEDBACK_DOCUMENTS * WORDS_READ


class Reading(NamedTuple):
    """What one pass over the head's words found."""

    credit: Array  # by document: the weight of the missing words that its stand-ins make up for
    feedback: Array  # by document: its score for the feedback words; the best is level with the best word score
    words: Array  # the feedback words...
    weights: Array  # ...and their weights on that scale


class Head:
    """All that a signal may look at. The head of the related documents has that of the matches as its `leader`."""

    def __init__(
        self,
        query: RewrittenQuery,
        rows: Array,
        words: WordScores,
        weights: Mapping[str, float],
        links: Links | None,
        leader: "Head | None",
    ) -> None:
        self.query, self.words, self.weights, self.leader = query, words, weights, leader
        self.links = links
        self.rows, self.scores = rows[words.head], words.scores[words.head]

    @lazy
    def reading(self) -> Reading:
        """Matches choose their own feedback words. Related documents are given the matches'."""
        bags, given = self.query.bags, self.leader.reading[2:] if self.leader else None
        vectors, query = (bags.base.vectors, bags.tail.vectors), self.query.weighted
        return Reading(*_read(vectors, bags.idf, query, self.words.weights, self.rows, self.scores, given))

    @lazy
    def substituted(self) -> tuple[Array, Array]:
        """By document: what its substitutes add to the words' score, and to the weight that it covers."""
        query, bags = self.query, self.query.bags
        postings, blocks = (bags.base.postings, bags.tail.postings), tuple(query.corpus.collection.speller.blocks)
        return substituted(postings, blocks, query.weighted.words, self.words.weights, query.replacements, self.rows)

    @lazy
    def proximity(self) -> Array:
        """The measures of search/proximity.py, each for every document."""
        query, (base, tail) = self.query, self.query.corpus.collection.speller.blocks
        words = query.weighted.words, query.forms, self.words.weights
        return measure(base, tail, *words, query.replacements, self.weights["substitutes"], self.rows, self.scores)

    @lazy
    def placed(self) -> Array:
        """`proximity`, on the scale of the scores. A long query describes a subject, so its words' places say less."""
        return self.proximity * self.unit

    @lazy
    def unit(self) -> np.float32:
        if self.leader:
            return self.leader.unit
        return self.scores.max(initial=0) * np.float32(min(1, SHORT_QUERY / (len(self.words.weights) or 1)) ** 2)


@kernel
def _read(
    vectors: tuple[Lists, Lists],
    idf: Array,
    query: WeightedQuery,
    weights: Array,
    rows: Array,
    scores: Array,
    given: tuple[Array, Array] | None,
) -> tuple[Array, ...]:
    starts, words, impacts = _heaviest_words(vectors[0], vectors[1], rows)
    if given is None:
        added, added_weights = _feedback_words(starts, words, impacts, scores, idf, query.blocked)
    else:
        added, added_weights = given
    credit, feedback = _read_documents(starts, words, impacts, query, weights, added, added_weights)
    scale = np.float32(_largest(scores) / _largest(feedback) if given is None else 1.0)
    return credit, feedback * scale, added, added_weights * scale


@register_jitable
def _heaviest_words(base: Lists, tail: Lists, rows: Array) -> tuple[Array, Array, Array]:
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
def _feedback_words(
    starts: Array, words: Array, impacts: Array, scores: Array, idf: Array, blocked: Array
) -> tuple[Array, Array]:
    """Rocchio's feedback: the heaviest words in a weighted sum of the best documents' unit vectors."""
    documents = best_places(scores, FEEDBACK_DOCUMENTS)
    best = _largest(scores)
    room = 0
    for document in documents:
        room += starts[document + 1] - starts[document]
    found, sums, size = np.empty(room, np.int32), np.zeros(room, np.float32), 0
    slots = np.zeros(BUCKETS, np.int16)  # open addressing: 1 + a word's place in `found`
    units = np.zeros((room, len(documents)), np.float32)  # by place in `found`: its weight in each document
    cosines = np.zeros((len(documents), len(documents)), np.float32)  # of each document with the earlier ones
    for number, document in enumerate(documents):
        square = 1e-30
        for entry in range(starts[document], starts[document + 1]):
            square += (impacts[entry] * idf[words[entry]]) ** 2
        for entry in range(starts[document], starts[document + 1]):
            word = words[entry]
            slot = word % BUCKETS
            while slots[slot] and found[slots[slot] - 1] != word:
                slot = (slot + 1) % BUCKETS
            weight = impacts[entry] * idf[word] / np.sqrt(square)
            if slots[slot]:
                for other in range(number):
                    cosines[number, other] += weight * units[slots[slot] - 1, other]
            else:
                found[size] = word
                sums[size] = -np.inf if _holds(blocked, word) else 0
                size += 1
                slots[slot] = size
            units[slots[slot] - 1, number] = weight
    votes = (scores[documents] / best) ** FEEDBACK_POWER / _copies(cosines)
    for place in range(size):
        for number in range(len(documents)):
            sums[place] += votes[number] * units[place, number]
    chosen = best_places(sums[:size], FEEDBACK_WORDS)
    for at, place in enumerate(chosen):
        found[at], sums[at] = found[place], sums[place]
    return found[: len(chosen)], sums[: len(chosen)]


@register_jitable
def _copies(cosines: Array) -> Array:
    """For each document, how many are near-copies of it, itself included. Those share one vote."""
    count = len(cosines)
    copies = np.ones(count, np.float32)
    for one in range(count):
        for other in range(one):
            copies[one] += cosines[one, other] > NEAR_COPY
            copies[other] += cosines[one, other] > NEAR_COPY
    return copies


@register_jitable
def _read_documents(
    starts: Array,
    words: Array,
    impacts: Array,
    query: WeightedQuery,
    weights: Array,
    added: Array,
    added_weights: Array,
) -> tuple[Array, Array]:
    """For each document: the weight of missing query words that their classes make up for, and its feedback score.

    A missing word is in the document's upper approximation if the document holds words that it tolerates. With s
    the sum of their strength * impact, the document is credited with s / (s + HALF_STAND_IN) of the word.
    """
    count, classes = len(query.words), query.stand_ins
    # A chained hash table from a word to the totals that it adds to: one for each query word, then feedback's.
    room = 1 + count + len(classes.ids) + len(added)
    first, following = np.zeros(BUCKETS, np.int32), np.empty(room, np.int32)
    keys, targets, factors = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    size = 1
    for at, word in enumerate(query.words):
        keys[size], targets[size], factors[size] = word, at, -1e30  # a word that is there needs no stand-in
        size += 1
        for member in range(classes.starts[at], classes.starts[at + 1]):
            if not _holds(query.blocked, classes.ids[member]):
                keys[size], targets[size], factors[size] = classes.ids[member], at, classes.weights[member]
                size += 1
    for at, word in enumerate(added):
        keys[size], targets[size], factors[size] = word, count, added_weights[at]
        size += 1
    for at in range(1, size):
        following[at], first[keys[at] % BUCKETS] = first[keys[at] % BUCKETS], at

    credits, feedback = np.empty(len(starts) - 1, np.float32), np.empty(len(starts) - 1, np.float32)
    totals = np.zeros(count + 1, np.float32)
    for document in range(len(credits)):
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
        credits[document], feedback[document], totals[count] = credit, totals[count], 0
    return credits, feedback


@register_jitable
def _largest(values: Array) -> float:
    """The largest value, but never less than a tiny positive one, so that it can divide."""
    best = 1e-30
    for value in values:
        best = max(best, value)
    return best


@register_jitable
def _holds(rising: Array, word: int) -> bool:
    place = seek(rising, 0, len(rising), word)
    return place < len(rising) and rising[place] == word
