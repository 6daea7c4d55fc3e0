"""Whoosh's `filter` and `mask`, as the documents that a search may see."""

import logging
from array import array
from functools import cache
from typing import Any

import numpy as np
from whoosh import query, searching

from trsm_search.corpus.records import NO_ROW
from trsm_search.corpus.snapshot import Snapshot
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Array
from trsm_search.search.clauses import AllOf
from trsm_search.search.visibility import Visibility
from trsm_search.whoosh.translating import Translator

log = logging.getLogger("trsm_search")

# A set up to this size is read whole. A larger one is asked only about the candidates, like any other container.
READ_WHOLE = 10_000


def visibility_of(translator: Translator, clause: AllOf, allowed: Any, masked: Any) -> Visibility:
    """An empty filter lets nothing through, where Whoosh takes it for no filter."""
    snapshot = translator.snapshot
    mask, containers = snapshot.live, []
    if allowed is None and masked is None:
        return Visibility(translator, clause, mask)
    for option, given, wanted in (("filter", allowed, True), ("mask", masked, False)):
        given = given.results if isinstance(given, searching.ResultsPage) else given
        if given is None:
            continue
        rows = None
        if isinstance(given, query.Query):
            if wanted and isinstance(given, query.compound.CompoundQuery) and not given.subqueries:
                _warn_of_empty_filter()
            rows = translator.rows(given)
            if not wanted:
                translator.check_excludable(given)
        elif isinstance(given, searching.Results):
            rows = given.rows_in(snapshot) if hasattr(given, "rows_in") else None
            given = given.docs() if rows is None else None
        elif isinstance(given, str | bytes) or not hasattr(given, "__contains__"):
            raise OptionError(option, "a query, a Results or a set of docnums", given)
        if type(given) in (set, frozenset, list, tuple) and len(given) <= READ_WHOLE:
            rows = _rows_of(snapshot, given)
        if rows is None:
            containers.append((set(given) if isinstance(given, list | tuple) else given, wanted))
        else:
            marked = np.full(len(mask), not wanted)
            marked[rows] = wanted
            mask = mask & marked
    return Visibility(translator, clause, mask, containers)


@cache
def _warn_of_empty_filter() -> None:
    """Some applications mean "everything" by it, and would otherwise get nothing without a word."""
    log.warning(
        "trsm_search: filter= is a query with no clauses, such as Or([]), so the search finds nothing. Plain Whoosh "
        "would ignore it. To search everything, pass filter=None."
    )


def _rows_of(snapshot: Snapshot, given: Any) -> Array | None:
    """None unless all are whole numbers. Those that are no live document's are ignored, as in Whoosh."""
    try:
        docnums = np.frombuffer(array("q", list(given)), np.int64)
    except (TypeError, OverflowError):
        return None
    rows = snapshot.rows[docnums[(docnums >= 0) & (docnums < len(snapshot.rows))]]
    return rows[rows != NO_ROW]
