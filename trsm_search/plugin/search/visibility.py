"""Which documents a search may see: the live ones that pass `filter` and `mask`."""

from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from whoosh import query, searching

from trsm_search.arrays import Array
from trsm_search.errors import OptionError
from trsm_search.lazy import lazy
from trsm_search.model.records import NO_ROW
from trsm_search.plugin.search.planning import Planner
from trsm_search.ranking.clauses import AllOf, binding, evaluate

_UNASKED, _NO, _YES = range(3)
# A set up to this size is read whole. A larger one is asked only about the candidates, like any other container.
READ_WHOLE = 10_000


class Visibility:
    """An empty filter lets nothing through, where Whoosh takes it for no filter."""

    def __init__(self, planner: Planner, clause: AllOf, allow: Any, restrict: Any) -> None:
        self.planner, self.clause, self.snapshot = planner, clause, planner.snapshot
        self.mask: Array = self.snapshot.live  # by row; containers can still refuse what it lets through
        self.containers: list[tuple[Any, bool]] = []
        if allow is not None or restrict is not None:
            self._narrow("filter", allow, True)
            self._narrow("mask", restrict, False)
            self._answers = np.zeros(len(self.mask) if self.containers else 0, np.int8)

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

    def sees_any(self, rows: Array) -> bool:
        """Whether one of these rows passes the filters and the query's own permissions, phrases and NOTs."""
        mask = self._bound_mask
        if not self.containers and len(rows) and mask[rows[0]]:
            return True
        return len(self.first(rows[mask[rows]], 1)) > 0

    @lazy
    def _bound_mask(self) -> Array:
        bound = binding(self.clause, self.planner.relaxable)
        if not bound.required and bound.prohibited is None:
            return self.mask
        mask = np.zeros(len(self.mask), bool)
        mask[evaluate(bound, self.planner.scoring, self.mask, self.snapshot.all_ranges).rows] = True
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

    def _narrow(self, option: str, given: Any, wanted: bool) -> None:
        given = given.results if isinstance(given, searching.ResultsPage) else given
        if given is None:
            return
        rows = None
        if isinstance(given, query.Query):
            rows = self.planner.rows(given)
        elif isinstance(given, searching.Results):
            rows = given.rows_in(self.snapshot) if hasattr(given, "rows_in") else None
            given = given.docs() if rows is None else None
        elif isinstance(given, str | bytes) or not hasattr(given, "__contains__"):
            raise OptionError(option, "a query, a Results or a set of docnums", given)
        if type(given) in (set, frozenset, list, tuple) and len(given) <= READ_WHOLE:
            rows = self._rows_of(given)
        if rows is None:
            self.containers.append((set(given) if isinstance(given, list | tuple) else given, wanted))
        else:
            marked = np.full(len(self.mask), not wanted)
            marked[rows] = wanted
            self.mask = self.mask & marked

    def _rows_of(self, given: Any) -> Array | None:
        """None unless all are whole numbers. Those that are no live document's are ignored, as in Whoosh."""
        try:
            docnums = np.frombuffer(array("q", list(given)), np.int64)
        except (TypeError, OverflowError):
            return None
        rows = self.snapshot.rows[docnums[(docnums >= 0) & (docnums < len(self.snapshot.rows))]]
        return rows[rows != NO_ROW]
