"""Which documents a search may see. Only the server knows, so whatever it has not shown us counts as hidden."""

from collections.abc import Iterable

import numpy as np

from trsm_search.numerics.arrays import Array
from trsm_search.opensearch import queries
from trsm_search.opensearch.following import State
from trsm_search.opensearch.server import Json
from trsm_search.search.clauses import AllOf
from trsm_search.search.matcher import Matcher
from trsm_search.search.visibility import Visibility

LONGEST_ASKED = 200  # rows. A longer list is that of a common word's holders, and the pool has enough of those.


class Sight:
    """The server's answers about one search's filters, each asked for once."""

    def __init__(self, state: State, filters: list[Json]) -> None:
        self.state, self.filters = state, filters
        self.hides_any = bool(filters) or not state.is_whole
        self._terms, self._rows = dict[bytes, bool](), dict[int, bool]()

    def examples(self, terms: list[bytes], count: int) -> list[Json]:
        """Some visible hits that hold each of the terms."""
        server, mapping, fields = self.state.server, self.state.mapping, self.state.learned.fields
        body = {"size": count, "track_total_hits": 1, "seq_no_primary_term": True, "_source": mapping.paths(fields)}
        holding = ([queries.holding(mapping, [((term,), 1)], fields), *self.filters] for term in terms)
        answers = server.searches([({}, body | {"query": {"bool": {"filter": each}}}) for each in holding])
        self._terms.update((term, a["hits"]["total"]["value"] > 0) for term, a in zip(terms, answers, strict=True))
        return [hit for answer in answers for hit in answer["hits"]["hits"]]

    def held(self, terms: Iterable[bytes]) -> list[bytes]:
        """Those of some terms that a visible document holds."""
        terms = list(terms)
        self.examples([term for term in terms if term not in self._terms], 0)
        return [term for term in terms if self._terms[term]]

    def visible(self, rows: Iterable[int]) -> list[int]:
        """Those of some base rows that pass the filters."""
        state, rows = self.state, list(rows)
        unasked = sorted(set(rows).difference(self._rows))
        found = state.learned.found(state.server, state.mapping, unasked, self.filters)
        self._rows.update((row, row in found) for row in unasked)
        return [row for row in rows if self._rows[row]]


class PoolVisibility(Visibility):
    """`mask` marks the pool. With `asks`, the model's other documents count only if the server says so.

    While `wanted` is a list, rows are added to it and taken for visible. So a rehearsal finds what one request can ask.
    """

    wanted: list[int] | None = None

    def __init__(self, matcher: Matcher, clause: AllOf, mask: Array, sight: Sight, asks: bool) -> None:
        super().__init__(matcher, clause, mask)
        self._sight, self._asks = sight, asks
        self._terms = list(dict.fromkeys(word.term for union in clause.required for word in union.bare))
        self._known: set[bytes] | None = None

    @property
    def sees_all(self) -> bool:
        return False

    @property
    def hides_any(self) -> bool:
        return self._asks

    def seen(self, rows: Iterable[Array]) -> Array:
        if not self._asks:
            return self.snapshot.live
        asked = np.concatenate([np.zeros(0, np.int32), *(some for some in rows if len(some) <= LONGEST_ASKED)])
        asked = asked[~self.mask[asked]].tolist()
        if self.wanted is not None:
            self.wanted += asked
            return self.snapshot.live
        seen = self.mask.copy()
        seen[self._sight.visible(asked)] = True
        return seen

    def sees_term(self, term: bytes) -> bool:
        if self._known is None:
            sure = set(filter(self._is_sure, self._terms))
            self._known = sure.union(self._sight.held(each for each in self._terms if each not in sure))
        return term in self._known or self._is_sure(term) or bool(self._sight.held([term]))

    def _is_sure(self, term: bytes) -> bool:
        return bool((self.mask if self._asks else self.snapshot.live)[self.matcher.corpus.holders(term)].any())
