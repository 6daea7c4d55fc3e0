"""Which learned pairs are too doubtful to show to a person.

Searches and clusters use them all the same, since many weak pairs add up to evidence that no one of them gives.
"""

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.thesaurus.relation import Kind, Relation

SURE_TOPIC, SURE_SYNONYM = 0.2, 0.35  # strengths
MARGIN = 2  # on the logarithm of the number of entries


def are_doubtful(relation: Relation, firsts: Array, seconds: Array, strengths: Array, kinds: Array) -> Array:
    """For some learned pairs of entries' numbers.

    A weak synonym may only be of the same sort, as "made" and "considered" are. If the two also share a topic, that is
    reason enough to show it.
    """
    if not relation.passages:
        return np.zeros(len(kinds), bool)
    doubtful = (kinds == Kind.TOPIC) & _may_be_luck(relation, firsts, seconds, strengths)
    weak = np.flatnonzero((kinds == Kind.SYNONYM) & (strengths < SURE_SYNONYM))
    topics = (relation.classes.at(first) for first in firsts[weak].tolist())
    as_topics = [shared[ids == second].sum() for (ids, shared), second in zip(topics, seconds[weak], strict=True)]
    doubtful[weak] = _may_be_luck(relation, firsts[weak], seconds[weak], np.array(as_topics))
    return doubtful


def _may_be_luck(relation: Relation, firsts: Array, seconds: Array, strengths: Array) -> Array:
    """Each entry is tried with all the others, so a common word meets some rare phrase three times by luck alone.

    The odds that chance gives so many shared passages are at most e to the minus `surprise` (the Chernoff bound).
    """
    assert relation.passages
    starts, total = relation.passages.entry_starts, len(relation.passages.rows)
    product = np.maximum((starts[firsts + 1] - starts[firsts]) * (starts[seconds + 1] - starts[seconds]), 1)
    chance = product / total
    shared = strengths * np.sqrt(product) + chance + 0.5  # strength_beyond_chance, turned round
    surprise = shared * np.log(shared / chance) - shared + chance
    return (strengths < SURE_TOPIC) & ((surprise < np.log(len(starts)) + MARGIN) | (strengths == 0))
