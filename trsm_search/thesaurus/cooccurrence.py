"""Learning which words tolerate each other from the documents that they share."""

import math

import numpy as np

from trsm_search.checks import checked_count
from trsm_search.corpus.weighting import idf
from trsm_search.numerics.arrays import Array, Lists, Matrix, starts_of
from trsm_search.numerics.compiled import kernel, over_blocks
from trsm_search.numerics.strongest import insert_ranked, strongest
from trsm_search.thesaurus.relation import Relation, strength_beyond_chance

CLASS_SIZE = 100
DOCUMENT_WORDS = 200  # pairs grow quadratically, so a longer document is represented by its most telling words
COMMON_SHARE, COMMON_COUNT = 0.2, 100  # a word in more documents than both of these tolerates nothing


def learn_relation(counts: Matrix, *, theta: int | None = None) -> Relation:
    """Kawasaki's equation 1, kept to pairs that meet more often than chance and are among each other's strongest."""
    document_count, word_count = counts.shape
    least = _chosen_theta(document_count) if theta is None else checked_count("theta", theta)
    documents = _telling_words(counts, least)
    words = Lists.from_matrix(documents.matrix(word_count).T.tocsr())

    def block(start: int, stop: int) -> tuple[Array, Array, Array]:
        ids = np.empty((stop - start, CLASS_SIZE), np.int32)
        strengths = np.zeros(ids.shape, np.float32)
        _count_pairs(documents, words, start, min(least, document_count + 1), ids, strengths)
        kept = strengths > 0
        return kept.sum(axis=1), ids[kept], strengths[kept]

    return Relation(_mutual(Lists.joined(over_blocks(block, word_count, 2048))), least)


def _chosen_theta(document_count: int) -> int:
    """Accidental pairs multiply with the collection: 2 up to about 30,000 documents, and one more for each tenfold."""
    return max(2, round(math.log10(max(document_count, 1))) - 2)


def _telling_words(counts: Matrix, theta: int) -> Lists:
    """Each document's words that can have a class, up to DOCUMENT_WORDS of them."""
    document_count, word_count = counts.shape
    frequency = np.bincount(counts.indices[counts.data > 0], minlength=word_count)
    usable = (frequency >= theta) & (frequency <= max(COMMON_SHARE * document_count, COMMON_COUNT))
    weights = counts.data * (idf(frequency, document_count) * usable)[counts.indices]
    kept = weights > 0
    documents = Lists.of(starts_of(kept)[counts.indptr], counts.indices[kept], weights[kept])
    too_long = np.diff(documents.starts).max(initial=0) > DOCUMENT_WORDS
    return strongest(documents, DOCUMENT_WORDS) if too_long else documents


@kernel
def _count_pairs(documents: Lists, words: Lists, start: int, theta: int, ids: Array, strengths: Array) -> None:
    """Fill row n of ids and strengths with the strongest partners of word start + n."""
    total = len(documents.starts) - 1
    shared = np.zeros(len(words.starts), np.int32)
    met = np.zeros(len(words.starts), np.int32)
    for row in range(len(ids)):
        word, met_count, size = start + row, 0, 0
        for posting in range(words.starts[word], words.starts[word + 1]):
            document = words.ids[posting]
            for entry in range(documents.starts[document], documents.starts[document + 1]):
                other = documents.ids[entry]
                met[met_count] = other
                met_count += shared[other] == 0
                shared[other] += 1
        a = words.starts[word + 1] - words.starts[word]
        row_ids, row_strengths = ids[row], strengths[row]
        for place in range(met_count):
            other = met[place]
            n, shared[other] = shared[other], 0
            if n < theta or other == word:
                continue
            b = words.starts[other + 1] - words.starts[other]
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
