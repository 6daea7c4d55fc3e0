"""Which learned pairs are too doubtful to show to a person.

Searches and clusters use them all the same, since many weak pairs add up to evidence that no one of them gives.
"""

import math

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.thesaurus.learned import Learned, Member
from trsm_search.thesaurus.relation import Kind, Passages

SURE_TOPIC, SURE_SYNONYM = 0.3, 0.35  # strengths
MARGIN = 2  # on the logarithm of the number of entries
# One long example can repeat two words all the way through, so only a few passages of each document count. Where the
# documents are few, each subject has only one, and more have to.
OF_ONE_DOCUMENT, FEW_DOCUMENTS = 2, 250


def is_doubtful(learned: Learned, number: int, member: Member) -> bool:
    """For a member of the class of the entry that has this number.

    A weak synonym may only be of the same sort, as "made" and "considered" are. If the two also share a topic, that is
    reason enough to show it.
    """
    sure = {Kind.TOPIC: SURE_TOPIC, Kind.SYNONYM: SURE_SYNONYM}.get(member.kind, 0)
    passages = learned.relation.passages
    if not passages or member.strength >= sure:
        return False
    most = OF_ONE_DOCUMENT * max(FEW_DOCUMENTS // learned.collection.base.block.vectors.size, 1)
    return _may_be_luck(passages, number, learned.number(member.entry), most)


def _may_be_luck(passages: Passages, first: int, second: int, most: int) -> bool:
    """Each entry is tried with all the others, so a common word meets some rare phrase three times by luck alone.

    The odds that chance gives so many shared passages are at most e to the minus `surprise` (the Chernoff bound).
    """
    own, others = _of(passages, first), _of(passages, second)
    by_document = np.unique(passages.rows[np.intersect1d(own, others, assume_unique=True)], return_counts=True)[1]
    if not len(by_document):
        return True
    shared = int(np.minimum(by_document, most).sum())
    chance = len(own) * len(others) / len(passages.rows) * shared / by_document.sum()
    surprise = shared * math.log(shared / chance) - shared + chance
    return shared < chance or surprise < math.log(len(passages.entry_starts)) + MARGIN


def _of(passages: Passages, entry: int) -> Array:
    return passages.ids[passages.entry_starts[entry] : passages.entry_starts[entry + 1]]
