"""What a cluster is about: its representative, its most typical rows, and the words that tell it from its siblings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trsm_search.numerics.arrays import Array, Lists

SAMPLE = 1000  # rows: a word in a tenth of them is counted to within a fifth of its share

Rows = range | Array


class Profile(NamedTuple):
    """The words of a set of rows, judged from an even sample."""

    size: int  # rows in the whole set
    words: Array  # in rising order
    shares: Array  # of the rows that hold each word
    centroid: Array  # the mean of the rows' unit tf-idf vectors


def sample(rows: Rows, most: int = SAMPLE) -> Array:
    """At most `most` rows, evenly spaced. In tree order, that draws on every part of a cluster."""
    places = np.arange(len(rows)) if len(rows) <= most else np.arange(most) * len(rows) // most
    return rows.start + places * rows.step if isinstance(rows, range) else np.asarray(rows, np.int64)[places]


def unit_entries(vectors: Lists, idf: Array, rows: Array) -> tuple[Array, Array, Array]:
    """The rows' unit tf-idf vectors, as (place in `rows`, word, weight) for every entry."""
    lengths = vectors.starts[rows + 1] - vectors.starts[rows]
    owners = np.repeat(np.arange(len(rows)), lengths)
    entries = vectors.entries(rows)
    words = vectors.ids[entries]
    weights = vectors.weights[entries] * idf[words]
    norms = np.sqrt(np.bincount(owners, weights**2, len(rows)))
    return owners, words, weights / np.where(norms > 0, norms, 1)[owners]


def profile(vectors: Lists, idf: Array, rows: Rows) -> Profile:
    """Sum up some rows of `vectors`, which holds each row's words and saturated term frequencies."""
    chosen = sample(rows)
    _, words, weights = unit_entries(vectors, idf, chosen)
    words, places, holders = np.unique(words, return_inverse=True, return_counts=True)
    count = max(len(chosen), 1)
    return Profile(len(rows), words, holders / count, np.bincount(places, weights, len(words)) / count)


def representative(cluster: Profile, count: int) -> tuple[Array, Array]:
    """The centroid's heaviest words, heaviest first, and their weights in it."""
    best = np.argsort(-cluster.centroid, kind="stable")[:count]
    return cluster.words[best], cluster.centroid[best]


def typical_rows(vectors: Lists, idf: Array, rows: Rows, count: int) -> Array:
    """The rows nearest to the centroid, nearest first. Of a large cluster, only an even sample is considered."""
    cluster, chosen = profile(vectors, idf, rows), sample(rows, max(5 * SAMPLE, count))
    owners, words, weights = unit_entries(vectors, idf, chosen)
    centroid = np.bincount(cluster.words, cluster.centroid, len(idf))
    cosines = np.bincount(owners, weights * centroid[words], len(chosen))
    return chosen[np.argsort(-cosines, kind="stable")[:count]]


def label_words(siblings: Sequence[Profile], count: int) -> list[tuple[Array, Array]]:
    """For each sibling, its best label words and their scores, best first.

    A word scores by its weight in the centroid and the share of the rows that hold it, and loses the part of that share
    which the other siblings match.
    """
    if not siblings:
        return []
    words = np.unique(np.concatenate([cluster.words for cluster in siblings]))
    holders, rows = np.zeros(len(words)), sum(cluster.size for cluster in siblings)
    for cluster in siblings:
        holders[np.searchsorted(words, cluster.words)] += cluster.shares * cluster.size
    labels = []
    for cluster in siblings:
        outside = holders[np.searchsorted(words, cluster.words)] - cluster.shares * cluster.size
        outside /= max(rows - cluster.size, 1)
        scores = cluster.centroid * cluster.shares**0.75 * np.maximum(1 - outside / cluster.shares, 0.01) ** 2
        best = np.argsort(-scores, kind="stable")[:count]
        labels.append((cluster.words[best], scores[best]))
    return labels
