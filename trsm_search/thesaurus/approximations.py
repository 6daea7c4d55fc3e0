"""Rough sets of words: section 2 of Kawasaki, Nguyen and Ho (2000).

A set is an array of word ids, and results are sorted. `classes` must be symmetric, as a Relation's are.
"""

import numpy as np
from numpy.typing import ArrayLike

from trsm_search.numerics.arrays import Array, Lists


def vague_inclusion(part: ArrayLike, whole: ArrayLike) -> float:
    """ν(X, Y) = |X ∩ Y| / |X|. The empty set is wholly included in any set."""
    words = _as_set(part)
    return float(np.isin(words, whole).mean()) if len(words) else 1.0


def lower(classes: Lists, words: ArrayLike) -> Array:
    """Equation 2: the words whose whole class lies in the set."""
    inside = _as_set(words)
    return np.setdiff1d(inside, upper(classes, np.setdiff1d(upper(classes, inside), inside)))


def upper(classes: Lists, words: ArrayLike) -> Array:
    """Equation 3: the words whose class meets the set. By symmetry, that is the union of its words' classes."""
    inside = _as_set(words)
    return _as_set(np.concatenate([inside, *(classes.at(word)[0] for word in inside)]))


def _as_set(words: ArrayLike) -> Array:
    return np.unique(np.asarray(words, np.int32))
