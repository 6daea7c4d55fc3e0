"""Which documents a search may see: the live ones that pass `filter` and `mask`."""

from collections.abc import Container, Iterable, Sequence

import numpy as np

from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy
from trsm_search.search.clauses import AllOf, binding, evaluate
from trsm_search.search.matcher import Matcher

_UNASKED, _NO, _YES = range(3)


class Visibility:
    """`mask` marks rows. Each of `containers` is asked about their docnums, and must give the answer beside it."""

    def __init__(
        self, matcher: Matcher, clause: AllOf, mask: Array, containers: Sequence[tuple[Container[int], bool]] = ()
    ) -> None:
        self.matcher, self.clause, self.snapshot = matcher, clause, matcher.snapshot
        self.mask, self.containers = mask, containers

    @lazy
    def _answers(self) -> Array:
        return np.zeros(len(self.mask), np.int8)

    @property
    def sees_all(self) -> bool:
        return self.snapshot.all_live and not self.hides_any

    @property
    def hides_any(self) -> bool:
        """Whether the search may be unable to see some live document."""
        return bool(self.containers) or self._bound_mask is not self.snapshot.live

    def seen(self, rows: Iterable[Array]) -> Array:
        """By row: whether the search may see it. That is right for the rows given; containers are asked no further."""
        if not self.containers:
            return self._bound_mask
        for some in rows:
            self.passes(some[self._bound_mask[some]])
        return self._bound_mask & (self._answers == _YES)

    def sees_term(self, term: bytes) -> bool:
        return self.sees_any(self.matcher.corpus.holders(term))

    def knows(self, term: bytes) -> bool:
        """Whether a visible document holds a term in a modelled field."""
        return self.matcher.collection.find(term) != UNKNOWN and (self.sees_all or self.sees_term(term))

    def sees_any(self, rows: Array) -> bool:
        """Whether one of these rows passes the filters and the query's own permissions, phrases and NOTs."""
        mask = self._bound_mask
        if not self.containers and len(rows) and mask[rows[0]]:
            return True
        return len(self.first(rows[mask[rows]], 1)) > 0

    @lazy
    def _bound_mask(self) -> Array:
        clause, relaxable = self.clause, self.matcher.relaxable
        if clause.prohibited is None and all(map(relaxable, clause.required)):  # as in most searches
            return self.mask
        bound = binding(clause, relaxable)
        if not bound.required and bound.prohibited is None:
            return self.mask
        mask = np.zeros(len(self.mask), bool)
        mask[evaluate(bound, self.matcher.scoring, self.mask, self.snapshot.all_ranges).rows] = True
        return mask

    def passes(self, rows: Array) -> Array:
        """For rows that the mask lets through, whether the containers do. Each is asked about a document only once."""
        unasked = rows[self._answers[rows] == _UNASKED]
        self._answers[unasked] = _NO
        for container, wanted in self.containers:
            docnums = self.snapshot.docnums[unasked].tolist()
            unasked = unasked[np.fromiter(map(container.__contains__, docnums), bool, len(docnums)) == wanted]
        self._answers[unasked] = _YES
        return self._answers[rows] == _YES

    def first(self, rows: Array, count: int) -> Array:
        """The first `count` of `rows` that pass. It asks little further, as a container may be costly to ask."""
        if not self.containers:
            return rows[:count]
        found, asked = rows[:0], 0
        while len(found) < count and asked < len(rows):
            batch = rows[asked : asked + max(count - len(found), asked // 4)]
            found, asked = np.append(found, batch[self.passes(batch)]), asked + len(batch)
        return found[:count]
