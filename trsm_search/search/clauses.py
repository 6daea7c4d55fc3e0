"""A query as a tree of clauses over keys, and its evaluation."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from trsm_search.numerics.arrays import Array, Matches
from trsm_search.search.matching import Scoring, match

# A nested clause such as NOT can list every row, so no more than this many lists are held for one union or conjunction.
LISTS_AT_ONCE = 16


class BareWord(NamedTuple):
    """A word that was typed on its own in a modelled field: the only thing that is ever relaxed."""

    field: str
    term: bytes
    boost: float


class AnyOf:
    """A union. A row scores the sum of what it matches."""

    __slots__ = ("bare", "boosts", "is_text", "keys", "nested")

    def __init__(self, *nested: "Nested") -> None:
        self.keys: list[int] = []
        self.boosts: list[float] = []  # one for each key
        self.nested: list[Nested] = list(nested)
        self.bare: list[BareWord] = []  # which of the words above were typed on their own
        self.is_text = False  # whether those are free text, and so surely no permission

    def inner(self) -> Iterator["AllOf"]:
        for part in self.nested:
            yield from part.choices if isinstance(part, AtLeast) else [part] if isinstance(part, AllOf) else []

    def changed(self, change: Callable[["AllOf"], "AllOf"]) -> "AnyOf":
        """A copy in which each nested conjunction is changed."""
        copy = AnyOf()
        copy.keys, copy.boosts = self.keys.copy(), self.boosts.copy()
        for part in self.nested:
            if isinstance(part, AtLeast):
                part = part._replace(choices=[change(choice) for choice in part.choices])
            copy.nested.append(change(part) if isinstance(part, AllOf) else part)
        return copy


class AllOf:
    """A conjunction. With nothing required, it matches every row that is not prohibited."""

    __slots__ = ("constant", "optional", "prohibited", "required")

    def __init__(self, *required: AnyOf) -> None:
        self.required = list(required)
        self.prohibited: AnyOf | None = None
        self.optional: AnyOf | None = None
        self.constant = 0.0  # added to every score

    def sole_union(self) -> AnyOf | None:
        """The union, if the clause is nothing but one union of keys."""
        is_one = len(self.required) == 1 and self.prohibited is self.optional is None and not self.constant
        return self.required[0] if is_one and not self.required[0].nested else None

    def requiring(self, required: list[AnyOf]) -> "AllOf":
        copy = AllOf(*required)
        copy.prohibited, copy.optional, copy.constant = self.prohibited, self.optional, self.constant
        return copy


class AtLeast(NamedTuple):
    """Rows that match at least `minimum` of the choices, scored by their sum or by the best of them."""

    choices: list[AllOf]
    minimum: int
    best_only: bool


class Prescored(NamedTuple):
    """Rows that were matched and scored elsewhere."""

    matches: Matches
    boost: float


Nested: TypeAlias = AllOf | AtLeast | Prescored


def evaluate(clause: AllOf, scoring: Scoring, visible: Array, ranges: Array) -> Matches:
    """The visible rows within `ranges` that match, with their plain scores."""
    keys: list[int] = []
    boosts: list[float] = []
    ends: list[int] = []
    listed: list[Matches] = []
    required = clause.required
    if not required:
        required = [AnyOf(Prescored(Matches(np.arange(len(visible), dtype=np.int32), np.zeros(len(visible))), 0))]
    elif len(required) > 1:
        # The first clause is scored in full, and the others only where it matched.
        required = sorted(required, key=lambda union: _size(union, scoring))
        while len(required) > LISTS_AT_ONCE and any(union.nested for union in required[1:]):
            found = evaluate(AllOf(*required[:LISTS_AT_ONCE]), scoring, visible, ranges)
            required = [AnyOf(Prescored(found, 1.0)), *required[LISTS_AT_ONCE:]]
    for union in (*required, clause.prohibited, clause.optional):
        if union is not None:
            keys += union.keys
            boosts += union.boosts
            for matches, boost in _listed(union, scoring, visible, ranges) if union.nested else ():
                listed.append(matches)
                keys.append(-len(listed))
                boosts.append(boost)
        ends.append(len(keys))
    found = match(scoring, keys, boosts, ends, listed, visible, ranges)
    return Matches(found.rows, found.scores + clause.constant) if clause.constant else found


def bare_words(clause: AllOf) -> list[BareWord]:
    """Every bare word, in the query's order."""
    words = []
    for union in (*clause.required, clause.optional) if clause.optional else clause.required:
        words += union.bare
        for inner in union.inner() if union.nested else ():
            words += bare_words(inner)
    return words


Relaxable: TypeAlias = Callable[[AnyOf], list[BareWord]]  # picks those of a union's bare words that may be relaxed


def relaxable_words(clause: AllOf, relaxable: Relaxable) -> list[BareWord]:
    """The bare words that `relaxed` would relax."""
    words = []
    for union in clause.required:
        words += relaxable(union)
        words += [word for inner in union.inner() for word in relaxable_words(inner, relaxable)] if union.nested else ()
    return words


def relaxed(clause: AllOf, relaxable: Relaxable, add_members: Callable[[BareWord, AnyOf], None]) -> AllOf:
    """The clause with each bare word replaced by "that word or one of its close members"."""
    required = []
    for union in clause.required:
        required.append(union.changed(lambda inner: relaxed(inner, relaxable, add_members)))
        for word in relaxable(union):
            add_members(word, required[-1])
    return clause.requiring(required)


def binding(clause: AllOf, relaxable: Relaxable) -> AllOf:
    """What is left to demand when every bare word counts as matched: permissions, phrases, NOT and the like."""
    fixed = (union for union in clause.required if not relaxable(union))
    return clause.requiring([union.changed(lambda inner: binding(inner, relaxable)) for union in fixed])


def requires_every_word(clause: AllOf) -> bool:
    """Whether each match holds every bare word, so that nothing can stand in for one."""
    unions = clause.required
    return clause.optional is None and all(not u.nested and len({word.term for word in u.bare}) <= 1 for u in unions)


def _listed(union: AnyOf, scoring: Scoring, visible: Array, ranges: Array) -> list[Prescored]:
    """The matches of a union's nested parts. Many are added up along the way."""
    parts: list[Prescored] = []
    for part in union.nested:
        if len(parts) == LISTS_AT_ONCE:
            parts = [Prescored(evaluate(AllOf(AnyOf(*parts)), scoring, visible, ranges), 1.0)]
        parts.append(part if isinstance(part, Prescored) else Prescored(_nested(part, scoring, visible, ranges), 1.0))
    return parts


def _nested(part: AllOf | AtLeast, scoring: Scoring, visible: Array, ranges: Array) -> Matches:
    if isinstance(part, AllOf):
        return evaluate(part, scoring, visible, ranges)
    counts, scores = np.zeros(len(visible), np.int32), np.zeros(len(visible))
    for choice in part.choices:
        rows, own = evaluate(choice, scoring, visible, ranges)
        scores[rows] = np.where(counts[rows], (np.maximum if part.best_only else np.add)(scores[rows], own), own)
        counts[rows] += 1
    rows = np.flatnonzero(counts >= max(part.minimum, 1)).astype(np.int32)
    return Matches(rows, scores[rows])


def _size(union: AnyOf, scoring: Scoring) -> int:
    size = sum(map(scoring.frequencies.item, union.keys))
    for part in union.nested:
        size += len(part.matches.rows) if isinstance(part, Prescored) else scoring.document_count
    return size
