"""Topics: the entries that share more passages than chance explains."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trsm_search.checks import checked_count
from trsm_search.corpus.weighting import idf
from trsm_search.numerics.arrays import Array, Lists, Matrix
from trsm_search.numerics.compiled import kernel, over_blocks
from trsm_search.numerics.strongest import insert_ranked, strongest
from trsm_search.thesaurus.relation import strength_beyond_chance

CLASS_SIZE = 100
SAMPLED_DOCUMENTS = 30_000
PASSAGE_ENTRIES = 200  # pairs grow quadratically, so a passage with more is represented by its most telling
COMMON_SHARE, COMMON_COUNT = 0.2, 100  # an entry in more passages than both of these has no topic


class TopicalPairs(NamedTuple):
    classes: Lists
    passages: Lists  # by entry: those that it was counted in
    documents: Array  # by passage

    def hold(self, first: int, second: int) -> bool:
        return second in self.classes.at(first)[0]

    def shared_documents(self, first: int, second: int) -> Array:
        return self.documents[np.intersect1d(self.passages.at(first)[0], self.passages.at(second)[0], True)]


def chosen_theta(theta: int | None, passage_count: int) -> int:
    """Accidental pairs multiply with the collection: 2 up to about 30,000 passages, and one more for each tenfold."""
    if theta is not None:
        return checked_count("theta", theta)
    return max(2, round(math.log10(max(passage_count, 1))) - 2)


def find_topics(
    passages: Lists, entry_count: int, theta: int, is_trivial: Callable[[Array, Array], Array] | None = None
) -> tuple[Lists, Lists]:
    """The classes, and the passages of each entry that they were counted in.

    This is Kawasaki's equation 1, kept to pairs that meet more often than chance and are among each other's strongest.
    """
    passages = _telling(passages, entry_count, theta)
    holders = Lists.from_matrix(passages.matrix(entry_count).T.tocsr())

    def block(start: int, stop: int) -> tuple[Array, Array, Array]:
        ids = np.empty((stop - start, CLASS_SIZE), np.int32)
        strengths = np.zeros(ids.shape, np.float32)
        _count_pairs(passages, holders, start, min(theta, passages.size + 1), ids, strengths)
        kept = strengths > 0
        return kept.sum(axis=1), ids[kept], strengths[kept]

    classes = _mutual(Lists.joined(over_blocks(block, entry_count, 2048)))
    return classes.where(~is_trivial(classes.owners, classes.ids)) if is_trivial else classes, holders


def document_topics(counts: Matrix, theta: int) -> Lists:
    """The classes that come of counting whole documents. Those are in the order of their hashes, a fair sample."""
    return find_topics(Lists.from_matrix(counts[:SAMPLED_DOCUMENTS]), counts.shape[1], theta)[0]


def _telling(passages: Lists, entry_count: int, theta: int) -> Lists:
    """Each passage's entries that can have a class, up to PASSAGE_ENTRIES of them."""
    frequency = np.bincount(passages.ids, minlength=entry_count)
    usable = (frequency >= theta) & (frequency <= max(COMMON_SHARE * passages.size, COMMON_COUNT))
    weights = passages.weights * (idf(frequency, passages.size) * usable)[passages.ids]
    passages = passages._replace(weights=weights).where(weights > 0)
    too_long = np.diff(passages.starts).max(initial=0) > PASSAGE_ENTRIES
    return strongest(passages, PASSAGE_ENTRIES) if too_long else passages


@kernel
def _count_pairs(passages: Lists, holders: Lists, start: int, theta: int, ids: Array, strengths: Array) -> None:
    """Fill row n of ids and strengths with the strongest partners of entry start + n."""
    total = len(passages.starts) - 1
    shared = np.zeros(len(holders.starts), np.int32)
    met = np.zeros(len(holders.starts), np.int32)
    for row in range(len(ids)):
        word, met_count, size = start + row, 0, 0
        for posting in range(holders.starts[word], holders.starts[word + 1]):
            passage = holders.ids[posting]
            for entry in range(passages.starts[passage], passages.starts[passage + 1]):
                other = passages.ids[entry]
                met[met_count] = other
                met_count += shared[other] == 0
                shared[other] += 1
        a = holders.starts[word + 1] - holders.starts[word]
        row_ids, row_strengths = ids[row], strengths[row]
        for place in range(met_count):
            other = met[place]
            n, shared[other] = shared[other], 0
            if n < theta or other == word:
                continue
            b = holders.starts[other + 1] - holders.starts[other]
            strength = strength_beyond_chance(n, a, b, total)
            if strength > 0 and strength >= row_strengths[-1]:
                size = insert_ranked(row_ids, row_strengths, size, other, strength)


def _mutual(classes: Lists) -> Lists:
    """Keep a pair only if each word lists the other. Strength is symmetric, so a list's last entry tells."""
    word = classes.owners
    last = classes.starts[classes.ids + 1] - 1
    weakest = classes.weights[last]
    kept = (classes.weights > weakest) | ((classes.weights == weakest) & (word <= classes.ids[last]))
    return classes.where(kept)
