"""One entry's tolerance class, and the choice of its close members."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy
from trsm_search.thesaurus.doubts import may_be_luck
from trsm_search.thesaurus.learned import Learned, Member
from trsm_search.thesaurus.relation import Kind

CLOSE_MEMBERS = 10  # of each class are shown, and may bring related documents
SURE_SYNONYM = 0.35  # a weaker one may only be of the same sort, as "made" and "considered" are

Topic = tuple[Array, Array]  # the numbers of entries, and strengths


class Close(NamedTuple):
    words: list[tuple[int, float]]
    substitutes: list[Member]
    phrases: list[tuple[int, float]]


class Members:
    """The tolerance class of a word or phrase, without itself. Every list has the strongest first.

    `stand_ins` are the words of the topic that searches use, `substitutes` are learned or added, and the `blocked`
    words must not be added to a search for this one. Most first pages need no close members, so those wait.
    """

    def __init__(
        self, topic: Topic, stand_ins: Topic, substitutes: list[Member], blocked: list[int], choose: "Choice"
    ) -> None:
        self.topic, self.stand_ins, self.substitutes, self.blocked = topic, stand_ins, substitutes, blocked
        self._choose = choose

    @lazy
    def _close(self) -> Close:
        return self._choose(self)

    @property
    def close(self) -> list[tuple[int, float]]:
        """The stand-ins that are close members."""
        return self._close.words

    @property
    def close_substitutes(self) -> list[Member]:
        return self._close.substitutes

    @property
    def close_phrases(self) -> list[tuple[int, float]]:
        """Those of the topic. They are only shown, in place of their words."""
        return self._close.phrases

    def narrowed(self, stand_ins: Topic, substitutes: list[Member]) -> "Members":
        """With only some of these members. No other becomes close in the place of one that has gone."""

        def choose(_: Members) -> Close:
            were_close = dict(self.close)
            words = [member for member in _pairs(stand_ins) if member[0] in were_close]
            return Close(words, [member for member in self.close_substitutes if member in substitutes], [])

        return Members(stand_ins, stand_ins, substitutes, self.blocked, choose)

    def less_synonyms(self) -> "Members":
        return self.narrowed(self.stand_ins, [each for each in self.substitutes if each.kind is not Kind.SYNONYM])


Choice = Callable[[Members], Close]
_NO_TOPIC = np.zeros(0, np.int32), np.zeros(0, np.float32)
NO_MEMBERS = Members(_NO_TOPIC, _NO_TOPIC, [], [], lambda _: Close([], [], []))


def closest(learned: Learned, number: int, members: Members) -> Close:
    """The strongest members that are beyond doubt, for the entry of this number. A class always has one."""
    passages, (numbers, strengths) = learned.relation.passages, members.topic
    if passages and len(numbers):
        is_luck = may_be_luck(passages, learned.collection.base.rows, number, np.array(numbers), np.array(strengths))
        numbers, strengths = numbers[~is_luck], strengths[~is_luck]
    sure, words = dict(_pairs((numbers, strengths))), dict(_pairs(members.stand_ins))
    # A substitute that is also of the topic takes one place, and competes for it with the greater of its strengths.
    ranked, doubtful = list[tuple[float, Member | int]](), list[tuple[float, Member | int]]()
    for member in members.substitutes:
        words.pop(other := learned.number(member.entry), None)
        is_sure = member.kind is not Kind.SYNONYM or member.strength >= SURE_SYNONYM or other in sure
        as_topic = 0 if member.kind is Kind.EDIT else sure.pop(other, 0)
        (ranked if is_sure else doubtful).append((max(member.strength, as_topic), member))
    for word, strength in words.items():
        (ranked if word in sure else doubtful).append((strength, word))
    phrases = [member for member in sure.items() if member[0] >= learned.word_count][:CLOSE_MEMBERS]
    count = CLOSE_MEMBERS if ranked or phrases else 1
    ranked = sorted(ranked if ranked or phrases else doubtful, key=lambda each: -each[0])
    # A relation that the owner gave full strength is always close, however many there are.
    chosen = ranked[:count] + [each for each in ranked[count:] if each[0] >= 1 and isinstance(each[1], Member)]
    substitutes = [member for _, member in chosen if isinstance(member, Member)]
    return Close([(word, strength) for strength, word in chosen if isinstance(word, int)], substitutes, phrases)


def _pairs(topic: Topic) -> list[tuple[int, float]]:
    return list(zip(topic[0].tolist(), topic[1].tolist(), strict=True))
