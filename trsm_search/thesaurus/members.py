"""One entry's tolerance class, and the choice of its close members."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy
from trsm_search.thesaurus.doubts import may_be_luck
from trsm_search.thesaurus.learned import Learned, Member
from trsm_search.thesaurus.relation import Kind

CLOSE_MEMBERS = 10  # of each class may bring related documents
SURE_SYNONYM = 0.35  # a weaker one may only be of the same sort, as "made" and "considered" are

Topic = tuple[Array, Array]  # the numbers of entries, and strengths


class Close(NamedTuple):
    words: list[tuple[int, float]]  # among the stand-ins
    substitutes: list[Member]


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

    @property
    def close(self) -> list[tuple[int, float]]:
        """The stand-ins that are close members."""
        return self._close.words

    @property
    def close_substitutes(self) -> list[Member]:
        return self._close.substitutes

    def narrowed(self, stand_ins: Topic, substitutes: list[Member]) -> "Members":
        """With only some of these members. No other becomes close in the place of one that has gone."""

        def choose(_: Members) -> Close:
            were_close = dict(self.close)
            words = [member for member in _by_number(stand_ins).items() if member[0] in were_close]
            return Close(words, [member for member in self.close_substitutes if member in substitutes])

        return Members(stand_ins, stand_ins, substitutes, self.blocked, choose)

    def less_synonyms(self) -> "Members":
        return self.narrowed(self.stand_ins, [each for each in self.substitutes if each.kind is not Kind.SYNONYM])

    @lazy
    def _close(self) -> Close:
        return self._choose(self)


Choice = Callable[[Members], Close]
_NO_TOPIC = np.zeros(0, np.int32), np.zeros(0, np.float32)
NO_MEMBERS = Members(_NO_TOPIC, _NO_TOPIC, [], [], lambda _: Close([], []))


def closest(learned: Learned, members: Members) -> Close:
    return _strongest(learned, _by_number(members.stand_ins), members.substitutes, CLOSE_MEMBERS)


def beyond_doubt(learned: Learned, number: int, members: Members) -> tuple[Close, list[tuple[int, float]]]:
    """What to show of the class of the entry with this number: its strongest sure members, and its sure phrases.

    A class that has no sure member shows its strongest, so that it is not taken for empty.
    """
    passages, (numbers, strengths) = learned.relation.passages, members.topic
    if passages and len(numbers):
        is_luck = may_be_luck(passages, learned.collection.base.rows, number, np.array(numbers), np.array(strengths))
        numbers, strengths = numbers[~is_luck], strengths[~is_luck]
    sure, stand_ins = _by_number((numbers, strengths)), _by_number(members.stand_ins)
    substitutes = [
        member
        for member in members.substitutes
        if member.kind is not Kind.SYNONYM or member.strength >= SURE_SYNONYM or learned.number(member.entry) in sure
    ]
    words = {word: strength for word, strength in stand_ins.items() if word in sure}
    phrases = [member for member in sure.items() if member[0] >= learned.word_count][:CLOSE_MEMBERS]
    if words or substitutes or phrases:
        return _strongest(learned, words, substitutes, CLOSE_MEMBERS), phrases
    return _strongest(learned, stand_ins, members.substitutes, 1), []


def _strongest(learned: Learned, words: dict[int, float], substitutes: list[Member], count: int) -> Close:
    """A substitute that is also among the words takes one place, and competes with the greater of its strengths."""
    ranked, words = list[tuple[float, Member | int]](), dict(words)
    for member in substitutes:
        as_topic = words.pop(learned.number(member.entry), 0) if words else 0
        ranked.append((max(member.strength, as_topic), member))
    ranked = sorted([*ranked, *((strength, word) for word, strength in words.items())], key=lambda each: -each[0])
    # A relation that the owner gave full strength is always close, however many there are.
    chosen = ranked[:count] + [each for each in ranked[count:] if each[0] >= 1 and isinstance(each[1], Member)]
    kept = [member for _, member in chosen if isinstance(member, Member)]
    return Close([(word, strength) for strength, word in chosen if isinstance(word, int)], kept)


def _by_number(topic: Topic) -> dict[int, float]:
    return dict(zip(topic[0].tolist(), topic[1].tolist(), strict=True))
