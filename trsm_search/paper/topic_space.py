"""Rough sets of topics, after Virginia and Nguyen (2011), "Investigating the Effectiveness of Thesaurus...".

A topic is the set of all its documents' words, and two words tolerate each other when at least theta topics hold both
(equations 4 to 6). The relation is never built: at a low theta it has most of the pairs of words.
"""

import numpy as np

from trsm_search.corpus import weighting
from trsm_search.errors import LimitError
from trsm_search.numerics.arrays import Array, Lists, Matrix, frozen
from trsm_search.numerics.compiled import kernel, over_blocks

SETS = ("upper", "lower", "boundary")
MAX_TOPICS = 20_000
MAX_CELLS = 500_000_000  # topics times kinds of word, at 2 bytes each
MAX_PAIRS = 100_000_000_000  # of kinds of word within a topic, summed over the topics


class TopicSpace:
    """Every topic's approximations, at every theta. `held` is topics by words.

    For a word and a topic, the *reach* is the most topics that the word shares with any word on the other side of that
    topic's edge. The word is in the topic's boundary exactly when its reach is at least theta.
    """

    def __init__(self, held: Matrix) -> None:
        self.held = held = held.astype(bool)
        by_word, seen = held.T.tocsr(), dict[bytes, int]()
        # Words that have the same topics are of one kind, and most words are rare, so there are far fewer kinds.
        lists = np.split(by_word.indices, by_word.indptr[1:-1])[: held.shape[1]]
        first = np.array([seen.setdefault(topics.tobytes(), word) for word, topics in enumerate(lists)], np.int64)
        samples = np.unique(first)
        samples = samples[np.argsort(-np.diff(by_word.indptr)[samples], kind="stable")]
        numbers = np.zeros(len(first), np.int64)
        numbers[samples] = np.arange(len(samples))
        self.kind_of, self.kind_sizes = numbers[first], np.bincount(numbers[first])
        kinds, topics = Lists.from_matrix(by_word[samples]), Lists.from_matrix(by_word[samples].T.tocsr())
        _check_size(kinds, topics)
        self.reach = np.zeros((topics.size, kinds.size), np.int16)
        counts = frozen(np.diff(kinds.starts), np.int32)
        over_blocks(lambda start, stop: _reach(kinds, topics, counts, start, stop, self.reach), kinds.size, 1024)
        self.last_theta = int(self.reach.max(initial=0)) + 1  # from here on, every boundary is empty

    def words(self, topic: int) -> Array:
        return words_of(self.held, topic)

    def boundary(self, topic: int, theta: int) -> Array:
        """Equation 3, as a mask of the words. The upper set is the topic with these, and the lower is it without."""
        return (self.reach[topic] >= min(theta, self.last_theta))[self.kind_of]

    def sizes(self, topic: int, among: Array | None = None) -> Array:
        """How many words, or how many of `among`, are in the upper, lower and boundary sets, by theta from 1."""
        own, reach = self.words(topic), self.reach[topic]
        if among is None:
            boundary = self._at_least(reach, self.kind_sizes)
        else:
            own, boundary = np.intersect1d(own, among), self._at_least(reach[self.kind_of[among]])
        lower = len(own) - self._at_least(reach[self.kind_of[own]])
        return np.array([lower + boundary, lower, boundary], np.float64)

    def _at_least(self, reach: Array, weights: Array | None = None) -> Array:
        return np.bincount(reach, weights, self.last_theta + 1)[:0:-1].cumsum()[::-1]


def knee(sizes: Array) -> int:
    """The theta at which the upper sets stop shrinking fast, from their mean size at theta = 1, 2, 3...

    The papers find it by eye. This is the point that lies farthest below the line between the curve's ends.
    """
    return int(np.argmax(np.linspace(sizes[0], sizes[-1], len(sizes)) - sizes)) + 1


def topic_weights(members: Matrix, counts: Matrix, in_phrases: Matrix, seen: Matrix) -> Matrix:
    """Each word's weight in each topic, against 1 for the heaviest: log(1 + tf) idf burstiness² phrasing (1 + excess).

    `members` is topics by documents, and the others are documents by words. Phrasing is the share of the word's
    occurrences in the topic (`seen`) that are next to another word (`in_phrases`), as in "fuzzy control", steadied by
    its share in all documents. Excess is how many more of the topic's documents hold the word than chance explains:
    it brings the topic's own subject to the top, above the subjects of single documents.
    """
    weights = (members @ counts).sorted_indices().astype(np.float64)
    topics, words = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr)), weights.indices
    if not len(words):
        return weights
    held = counts.sign()
    phrased, total, holders = ((members @ part).sorted_indices()[topics, words] for part in (in_phrases, seen, held))
    usual = (in_phrases.sum() + 1) / (seen.sum() + 1)
    overall = (in_phrases.sum(axis=0) + 2 * usual) / (seen.sum(axis=0) + 2)
    phrasing = (phrased + overall[words]) / (total + 1)
    chance = members.sum(axis=1)[topics] * held.sum(axis=0)[words] / counts.shape[0]
    excess = np.maximum(holders - chance - np.sqrt(chance) - 1, 0)
    telling = rarity(counts) * weighting.burstiness(counts) ** 2
    weights.data = np.log1p(weights.data) * telling[words] * phrasing * (1 + excess)
    weights.data /= weights.max(axis=1).toarray().ravel()[topics]
    return weights


def rarity(counts: Matrix) -> Array:
    return weighting.idf(np.bincount(counts.indices, minlength=counts.shape[1]), counts.shape[0])


def words_of(matrix: Matrix, topic: int) -> Array:
    return matrix.indices[matrix.indptr[topic] : matrix.indptr[topic + 1]]


def _check_size(kinds: Lists, topics: Lists) -> None:
    cells, pairs = kinds.size * topics.size, int(np.sum(np.diff(topics.starts) ** 2))
    if cells > MAX_CELLS or pairs > MAX_PAIRS:
        raise LimitError(
            f"These {topics.size:,} topics make {cells:,} pairs of a topic and a word and {pairs:,} pairs of words, "
            f"and the limits are {MAX_CELLS:,} and {MAX_PAIRS:,}: keep only the largest topics (largest, --largest)."
        )


@kernel
def _reach(kinds: Lists, topics: Lists, counts: Array, start: int, stop: int, reach: Array) -> None:
    """Fill some columns. Kinds come by falling count of topics, which bounds what they share, so scans end early."""
    shared = np.zeros(len(counts), np.int32)
    for kind in range(start, stop):
        first, last = kinds.starts[kind], kinds.starts[kind + 1]
        shared[:] = 0
        for entry in range(first, last):
            topic = kinds.ids[entry]
            for place in range(topics.starts[topic], topics.starts[topic + 1]):
                shared[topics.ids[place]] += 1
        for topic in range(len(topics.starts) - 1):
            best, place, end = 0, topics.starts[topic], topics.starts[topic + 1]
            if first < last and kinds.ids[first] == topic:
                first += 1
                for other in range(len(counts)):
                    if best >= min(counts[other], counts[kind] - 1):
                        break
                    if place < end and topics.ids[place] == other:
                        place += 1
                    else:
                        best = max(best, shared[other])
            else:
                while place < end and best < min(counts[topics.ids[place]] - 1, counts[kind]):
                    best = max(best, shared[topics.ids[place]])
                    place += 1
            reach[topic, kind] = best
