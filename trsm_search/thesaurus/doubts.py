"""Which topical pairs may be luck.

They are not shown to a person. Searches use them all the same, since many weak pairs add up to evidence that no one of
them gives: without them, far fewer empty results are rescued.
"""

import math

import numpy as np
from numba.extending import register_jitable

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.bits import seek
from trsm_search.numerics.compiled import kernel
from trsm_search.thesaurus.relation import Passages

SURE_TOPIC = 0.3  # a strength
FAIR_TOPIC, FAIR_PASSAGES = 0.2, 5  # are enough together, or a small collection would have little to show
MARGIN = 2  # on the logarithm of the number of entries
# One long example can repeat two words all the way through, so only a few passages of each document count. Where the
# documents are few, each subject has only one, and more have to.
OF_ONE_DOCUMENT, FEW_DOCUMENTS = 2, 250


@kernel
def may_be_luck(passages: Passages, documents: int, entry: int, others: Array, strengths: Array) -> Array:
    """For some members of an entry's topic, in a collection of so many documents.

    Each entry is tried with all the others, so a common word meets some rare phrase three times by luck alone. By the
    Chernoff bound, the odds of n shared passages at `lift` times chance are at most exp(-n (ln lift - 1 + 1 / lift)).
    """
    starts, ids, rows = passages
    own, most = ids[starts[entry] : starts[entry + 1]], OF_ONE_DOCUMENT * max(FEW_DOCUMENTS // documents, 1)
    is_luck = strengths < SURE_TOPIC
    for at, other in enumerate(others):
        theirs = ids[starts[other] : starts[other + 1]]
        if is_luck[at] and len(own) and len(theirs):
            chance = len(own) * len(theirs) / len(rows)
            shared = strengths[at] * math.sqrt(len(own) * len(theirs)) + chance + 0.5  # the strength, turned round
            needed = (math.log(len(starts)) + MARGIN) / (math.log(shared / chance) - 1 + chance / shared)
            needed = min(needed, FAIR_PASSAGES - 0.5) if strengths[at] >= FAIR_TOPIC else needed
            is_luck[at] = shared < needed or not _share(own, theirs, rows, most, needed)
    return is_luck


@register_jitable
def _share(own: Array, theirs: Array, rows: Array, most: int, needed: float) -> bool:
    """Whether two rising lists share enough passages, when at most so many of one document count."""
    at = other = count = in_row = 0
    row = np.int32(-1)
    while at < len(own) and other < len(theirs) and count < needed:
        if own[at] < theirs[other]:
            at = seek(own, at, len(own), theirs[other])
        elif own[at] > theirs[other]:
            other = seek(theirs, other, len(theirs), own[at])
        else:
            in_row, row = in_row * (rows[own[at]] == row) + 1, rows[own[at]]
            count, at, other = count + (in_row <= most), at + 1, other + 1
    return count >= needed
