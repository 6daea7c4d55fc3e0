"""The tolerance relation, as it is learned and stored."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.numerics.arrays import Lists

DEVIATIONS = 2.0  # how far above chance a pair must be


class Origin(Enum):
    """Where a relation came from, which decides how far searches trust it."""

    LEARNED = "learned"  # pairs need support, related documents need evidence, and numbers are left out
    PRINTED = "printed"  # by the paper's equation 1: pairs need support, and nothing more is asked
    GIVEN = "given"  # the owner's own graph, which is taken as it is


class Relation(NamedTuple):
    """A symmetric relation between words. Every word also tolerates itself, which is not stored."""

    classes: Lists  # word -> the words it tolerates, strongest first, with strengths in (0, 1]
    theta: int  # the fewest documents that a pair shares


@register_jitable
def strength_beyond_chance(n: int, a: int, b: int, total: int) -> np.float32:
    """The strength of two words that are in a and b of `total` documents and share n, or 0 if chance explains that.

    It is (n - ab/total - 1/2) / sqrt(ab): their cosine, less what chance gives and half a document, which holds back
    pairs that are seen only a few times.
    """
    chance = a * b / total
    variance = chance * ((total - a) * (total - b) / total**2)
    if n - chance > 0.5 and (n - chance) ** 2 > DEVIATIONS**2 * variance:
        return np.float32((n - chance - 0.5) / math.sqrt(a * b))
    return np.float32(0)
