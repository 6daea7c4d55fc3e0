"""A query's bare words, and what the thesaurus allows in their place."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from whoosh import query

from trsm_search.arrays import Lists
from trsm_search.lazy import lazy
from trsm_search.model.vocabulary import UNKNOWN
from trsm_search.plugin.search.leaves import SCORED
from trsm_search.plugin.search.planning import Planner
from trsm_search.plugin.search.visibility import Visibility
from trsm_search.plugin.thesaurus.curation import Curated, Entry, curated, entry_query
from trsm_search.ranking.clauses import AllOf, AnyOf, Bare, relaxed
from trsm_search.ranking.corpus import Typed
from trsm_search.ranking.evidence import LARGEST
from trsm_search.reading.words import entry_for

# What a close member at full strength scores, against 1 for the word that was typed.
MEMBER_WEIGHT = 0.3


class Relaxation:
    def __init__(
        self,
        planner: Planner,
        clause: AllOf,
        bare: list[Bare],
        visibility: Visibility,
        without: Sequence[str],
        needs_members: bool,
    ) -> None:
        self.planner, self.clause, self.bare = planner, clause, bare
        self.thesaurus = thesaurus = curated(planner.view)
        if without:
            entries = [entry_for(planner.view, word) for word in without]
            self.thesaurus = thesaurus = Curated(thesaurus.lexicon, planner.snapshot, thesaurus.edits, entries)
        self.weights = _weights(bare)
        holders, sees_all = planner.view.holders, visibility.sees_all
        self.known = [term for term in self.weights if sees_all or visibility.sees_any(holders(term))]
        # A view that is behind cannot tell which documents support a learned pair.
        known = set(self.known) if needs_members and (planner.collection or not thesaurus.is_learned) else set()
        self.members = {term: thesaurus.members((term,), term in known) for term in self.weights}
        if known and thesaurus.is_learned and visibility.hides_any:
            related = [term for term in self.known if len(self.members[term].usable[0])]
            seen = visibility.seen(map(holders, related))
            for term in related:
                self.members[term] = thesaurus.visible_members(thesaurus.lexicon.find(term), self.members[term], seen)
        self.phrase_members: dict[bytes, list[tuple[Entry, float]]] = {}
        for phrase in thesaurus.phrases_in(bare) if thesaurus.edits.phrases else ():
            for term in phrase:
                self.phrase_members.setdefault(term, []).extend(thesaurus.members(phrase).close_edits)

    @lazy
    def typed(self) -> Typed:
        """The bare words that a visible document holds, for the ranker."""
        find, banned = self.thesaurus.lexicon.find, self.thesaurus.banned
        words, weights, starts, ids, strengths = [], [], [0], [], []
        for term in self.known:
            if (word := find(term)) != UNKNOWN:
                members = self.members[term]
                words.append(word)
                weights.append(self.weights[term])
                ids.append(members.stand_ins[0])
                strengths.append(members.stand_ins[1])
                starts.append(starts[-1] + len(ids[-1]) // 4)
                if members.banned:
                    banned = np.union1d(banned, members.banned).astype(np.int32)
        joined = np.frombuffer(b"".join(ids), np.int32), np.frombuffer(b"".join(strengths), np.float32)
        classes = Lists(np.array(starts, np.int64), *joined)
        return Typed(np.array(words, np.int32), np.array(weights, np.float32), classes, banned)

    @lazy
    def words_alone(self) -> AnyOf | None:
        """The bare words at their weights, without all else that the query scores. None if there is nothing else."""
        clause, bare, find = self.clause, self.bare, self.thesaurus.lexicon.find
        unions = [*clause.required, clause.optional] if clause.optional else clause.required
        keys = sum(len(union.keys) for union in unions)
        has_more = clause.constant or any(union.nested for union in unions) or len({word.boost for word in bare}) > 1
        if not has_more and keys <= sum(find(word.term) != UNKNOWN for word in bare):
            return None
        words = AnyOf()
        for field, term in dict.fromkeys((word.field, word.term) for word in bare):
            self.planner.add_term(words, field, term, SCORED, self.weights[term])
        return words

    @property
    def has_members(self) -> bool:
        return bool(self.phrase_members) or any(m.close or m.close_edits for m in self.members.values())

    @property
    def needs_reader(self) -> bool:
        """Whether relaxing reads through Whoosh, and so cannot wait until after the searcher has closed."""
        in_arrays = len(self.planner.scored) == len(self.planner.view.fields)
        return not in_arrays or bool(self.thesaurus.edits.added)

    @property
    def has_edits(self) -> bool:
        return bool(self.phrase_members) or any(members.close_edits for members in self.members.values())

    def relaxed(self, learned: bool = True) -> AllOf:
        """A clause that the related documents match, by edits alone unless `learned`. Matches need not."""
        clause = relaxed(self.clause, self.planner.relaxable, partial(self._add_members, learned))
        if len(clause.required) == 1:  # whatever holds one of its own keys is a match, or is ruled out
            typed = len(self.clause.required[0].keys)
            del clause.required[0].keys[:typed], clause.required[0].boosts[:typed]
        return clause

    def edits_of(self, term: bytes) -> list[tuple[Entry, float]]:
        """The close members that the user gave to a typed word, or to a typed phrase that it is part of."""
        return [*self.members[term].close_edits, *self.phrase_members.get(term, ())]

    def entry_query(self, field: str, entry: Entry, boost: float = 1.0) -> query.Query:
        return entry_query(self.planner.schema, field, entry, boost)

    def _add_members(self, learned: bool, word: Bare, union: AnyOf) -> None:
        planner, boost = self.planner, word.boost * MEMBER_WEIGHT
        close, number = self.members[word.term].close if learned else [], planner.scored.get(word.field)
        if number is not None:
            fields = len(planner.held)
            union.keys += [member * fields + number for member, _ in close]
            union.boosts += [boost * strength for _, strength in close]
        else:
            for member, strength in close:
                planner.add_term(union, word.field, self.thesaurus.lexicon.term(member), SCORED, boost * strength)
        for entry, strength in self.edits_of(word.term):
            planner.add(self.entry_query(word.field, entry), union, SCORED, boost * strength)


def _weights(bare: list[Bare]) -> dict[bytes, float]:
    """Each typed term's weight: the least that any of its fields gives it. Whoosh's score carries the rest."""
    by_field: dict[tuple[bytes, str], float] = {}
    for field, term, boost in bare:
        by_field[term, field] = by_field.get((term, field), 0.0) + boost
    weights: dict[bytes, float] = {}
    for (term, _), boost in by_field.items():
        weights[term] = max(0.0, min(boost, weights.get(term, LARGEST)))
    return weights
