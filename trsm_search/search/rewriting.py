"""The first step of a search: a query's bare words, and what the thesaurus allows in their place."""

import copy
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.records import key_of
from trsm_search.corpus.source import Entry
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array, Lists, Matches, among
from trsm_search.numerics.cache import lazy
from trsm_search.search.clauses import AllOf, AnyOf, BareWord, Prescored, relaxed, requires_every_word
from trsm_search.search.substituting import SYNONYM_TRUST, Replacements, chosen, replacements
from trsm_search.search.visibility import Visibility
from trsm_search.search.weights import BY_PLACE, weights_for
from trsm_search.search.word_scores import LARGEST, WeightedQuery
from trsm_search.thesaurus.learned import Member
from trsm_search.thesaurus.members import NO_MEMBERS, Members
from trsm_search.thesaurus.relation import Kind, Origin
from trsm_search.thesaurus.tolerance import Tolerance

MEMBER_WEIGHT = 0.3  # the plain score of a close member at full strength, against 1 for the word that was typed
_NO_STAND_INS = np.zeros(0, np.int32), np.zeros(0, np.float32)


class Typed(NamedTuple):
    text: str | None  # None for a query that an application built
    bare: list[BareWord]
    spellings: dict[bytes, str]  # of those words' terms


class RewrittenQuery:
    """Only words that a visible document holds have learned members, and only those that such documents support."""

    is_for_related = False

    def __init__(
        self, tolerance: Tolerance, visibility: Visibility, clause: AllOf, weights: Mapping[str, float], typed: Typed
    ) -> None:
        """`weights` are those of the ranking's steps."""
        self.tolerance, self.visibility, self.clause, self.matcher = tolerance, visibility, clause, visibility.matcher
        self.corpus, self.bags = self.matcher.corpus, tolerance.collection.bags
        self.text, self.bare, self.spellings = typed
        self.boosts = _boosts(self.bare)
        self.known = list(self.boosts if visibility.sees_all else filter(visibility.sees_term, self.boosts))
        self.weights, self._given_weights = weights_for(len(self.known), weights), weights
        self.members: dict[Entry, Members] = {}  # of each bare word, and of each phrase that they spell out

    def look_up(self, learned: bool) -> None:
        """Find the words' members: the owner's, and if `learned`, the learned ones."""
        tolerance, known = self.tolerance, set(self.known if learned else ())
        if not known and not tolerance.edits.added and not tolerance.edits.blocked:
            self.members = dict.fromkeys(zip(self.boosts), NO_MEMBERS)
            return
        runs = self._runs() if len(self.boosts) > 1 else []
        entries = [*((term,) for term in self.boosts), *(each for run in runs for each in tolerance.phrases_in(run))]
        self.members = {entry: tolerance.members(entry, known.issuperset(entry)) for entry in entries}
        # Inside a phrase a word has one sense, which its synonyms seldom share: "virtual machine" is no "virtual host".
        for pair in (pair for run in runs for pair in pairwise(run)) if known else ():
            with_substitutes = [(term,) for term in pair if self.members[term,].substitutes]
            if with_substitutes and tolerance.learned.number(pair) != UNKNOWN:
                self.members |= {entry: self.members[entry].less_synonyms() for entry in with_substitutes}
        if known and tolerance.origin is not Origin.GIVEN and self.visibility.hides_any:
            seen = self.visibility.seen
            self.members = {entry: tolerance.seen_members(entry, each, seen) for entry, each in self.members.items()}

    @property
    def substitutes(self) -> list[tuple[Entry, Member]]:
        """Those that count in ranking. Where every match holds every word, nothing learned can add to them."""
        if self.is_for_related:
            return chosen(self.members, 1.0)
        found = chosen(self.members, SYNONYM_TRUST)
        return (
            [each for each in found if each[1].kind is Kind.EDIT]
            if found and requires_every_word(self.clause)
            else found
        )

    @lazy
    def replacements(self) -> Replacements:
        return replacements(self.substitutes, self.weighted, self.tolerance.collection.find)

    @lazy
    def weighted(self) -> WeightedQuery:
        find, blocked = self.tolerance.collection.find, self.tolerance.blocked_ids
        words, boosts, starts, ids, strengths = [], [], [0], [_NO_STAND_INS[0]], [_NO_STAND_INS[1]]
        for term in self.known:
            if (word := find(term)) != UNKNOWN:
                members = self.members[term,]
                words.append(word)
                boosts.append(self.boosts[term])
                ids.append(members.stand_ins[0])
                strengths.append(members.stand_ins[1])
                starts.append(starts[-1] + len(ids[-1]))
                if members.blocked:
                    blocked = np.union1d(blocked, members.blocked).astype(np.int32)
        stand_ins = Lists(np.array(starts, np.int64), np.concatenate(ids), np.concatenate(strengths))
        return WeightedQuery(np.array(words, np.int32), np.array(boosts, np.float32), stand_ins, blocked)

    @lazy
    def forms(self) -> Array:
        """For the base and for the tail: the number of the spelling in which each word was typed, or -1."""
        collection, forms = self.corpus.collection, list[int]()
        for term in self.known:
            if (word := collection.find(term)) != UNKNOWN:
                typed = self.spellings.get(term)
                alike = collection.speller.alike(typed) if typed else ()
                forms += next((form.numbers for form in alike if form.word == word and form.text == typed), (-1, -1))
        return np.array(forms, np.int32).reshape(-1, 2)

    @property
    def may_be_title(self) -> bool:
        return self.weights["title"] > 0 and len(self.known) == len(self.boosts)

    def as_subject(self) -> "RewrittenQuery":
        """The same query, weighted for related documents.

        They lack a word, so places would only count against them, and a synonym is the best that they can have.
        """
        other = copy.copy(self)
        other.__dict__.pop("replacements", None)
        other.is_for_related = True
        other.weights = {**self._given_weights, **dict.fromkeys(BY_PLACE, 0.0)}
        return other

    def by_words(self, found: Matches) -> Array:
        """The part of each plain score that the bare words give. The rest is from phrases, boosts and the like."""
        if self._words_alone is None:
            return found.scores
        clause = AllOf(AnyOf(Prescored(found._replace(scores=np.zeros(len(found.rows))), 0.0)))
        clause.optional = self._words_alone
        return self.matcher.matches(clause).scores

    @property
    def has_members(self) -> bool:
        return any(len(members.stand_ins[0]) or members.substitutes for members in self.members.values())

    @property
    def has_sure_members(self) -> bool:
        return any(member.is_sure for members in self.members.values() for member in members.close_substitutes)

    @property
    def needs_reader(self) -> bool:
        """Whether relaxing reads from the source, and so cannot wait until after its reader has closed."""
        return len(self.matcher.scored) < len(self.corpus.fields) or bool(self.tolerance.edits.added)

    def relaxed(self, only_sure: bool = False) -> AllOf:
        """The clause with "or a close member" after each word.

        It finds every candidate for a related document, but may leave out matches.
        """
        clause = relaxed(self.clause, self.matcher.relaxable, partial(self._add_members, only_sure))
        if len(clause.required) == 1:  # whatever holds one of its own keys is a match, or is ruled out
            typed = len(self.clause.required[0].keys)
            del clause.required[0].keys[:typed], clause.required[0].boosts[:typed]
        return clause

    def close_substitutes(self, term: bytes) -> list[Member]:
        """Those of a bare word, and of the phrases that it is part of."""
        return [member for entry, each in self.members.items() if term in entry for member in each.close_substitutes]

    @lazy
    def _words_alone(self) -> AnyOf | None:
        """The bare words at their boosts, without all else that the query scores. None if there is nothing else."""
        clause, bare, find = self.clause, self.bare, self.tolerance.collection.find
        unions = [*clause.required, clause.optional] if clause.optional else clause.required
        keys = sum(len(union.keys) for union in unions)
        has_more = clause.constant or any(union.nested for union in unions) or len({word.boost for word in bare}) > 1
        if not has_more and keys <= sum(find(word.term) != UNKNOWN for word in bare):
            return None
        words = AnyOf()
        for field, term in dict.fromkeys((word.field, word.term) for word in bare):
            self.matcher.add_term(words, field, term, self.boosts[term])
        return words

    def _runs(self) -> list[Entry]:
        """The bare words of each field, in order."""
        by_field: dict[str, list[bytes]] = {}
        for word in self.bare:
            by_field.setdefault(word.field, []).append(word.term)
        return list(dict.fromkeys(map(tuple, by_field.values())))

    def _add_members(self, only_sure: bool, word: BareWord, union: AnyOf) -> None:
        matcher, boost, collection = self.matcher, word.boost * MEMBER_WEIGHT, self.tolerance.collection
        close, number = [] if only_sure else self.members[word.term,].close, matcher.scored.get(word.field)
        if number is not None:
            union.keys += [key_of(member, number, collection.field_count) for member, _ in close]
            union.boosts += [boost * strength for _, strength in close]
        else:
            for other, strength in close:
                matcher.add_term(union, word.field, collection.term(other), boost * strength)
        for member in self.close_substitutes(word.term):
            if only_sure and not member.is_sure:
                continue
            if member.kind is Kind.EDIT or len(member.entry) == 1:
                matcher.add_entry(union, word.field, member.entry, boost * member.strength)
            else:  # a learned phrase is found in our own positions, which need no reader
                found = matcher.with_all(word.field, member.entry)
                found = found.take(among(found.rows, collection.phrase_holders(member.entry)))
                union.nested.append(Prescored(found, boost * member.strength))


def _boosts(bare: list[BareWord]) -> dict[bytes, float]:
    """Each term's boost: the least that any of its fields gives it. The plain score carries the rest."""
    by_field: dict[tuple[bytes, str], float] = {}
    for field, term, boost in bare:
        by_field[term, field] = by_field.get((term, field), 0.0) + boost
    boosts: dict[bytes, float] = {}
    for (term, _), boost in by_field.items():
        boosts[term] = max(0.0, min(boost, boosts.get(term, LARGEST)))
    return boosts
