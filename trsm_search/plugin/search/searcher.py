"""The Whoosh Searcher that expands queries and scores from arrays."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from whoosh import query, scoring, searching

from trsm_search.errors import OptionError
from trsm_search.model.settings import is_count
from trsm_search.plugin.search.answer import Answer
from trsm_search.plugin.search.arranging import Arrangement
from trsm_search.plugin.search.leaves import EXPANDED, SCORED, TYPED
from trsm_search.plugin.search.likeness import key_words, likeness
from trsm_search.plugin.search.options import DEFAULTS, Options
from trsm_search.plugin.search.planning import Planner
from trsm_search.plugin.search.results import Results
from trsm_search.plugin.search.visibility import Visibility
from trsm_search.ranking.clauses import AllOf


class Searcher(searching.Searcher):
    """Like Whoosh's, it belongs to one thread at a time; the arrays behind it are shared by all."""

    def __init__(
        self,
        reader: Any,
        weighting: Any = scoring.BM25F,
        closereader: bool = True,
        fromindex: Any = None,
        **options: Any,
    ) -> None:
        self.options = DEFAULTS.taking(options)
        for name in options:
            raise TypeError(f"searcher() got an unexpected keyword argument {name!r}")
        self.view = reader.view
        super().__init__(reader, weighting=weighting, closereader=closereader, fromindex=fromindex)
        self._planner = Planner(self, self.view)

    @property
    def planner(self) -> Planner:
        if self._planner.snapshot is not self.view.verified_snapshot() or not self._planner.suits(self.weighting):
            self._planner = Planner(self, self.view)
        return self._planner

    def search(self, q: Any, **arguments: Any) -> Results:
        """Whoosh's `search`: its documents, in our order. With `expand=True`, related documents follow them.

        It also takes `cluster_share`, `related`, `without` and `gamma`.
        """
        started, options = perf_counter(), self.options.taking(arguments)
        if not isinstance(q, query.Query):
            raise OptionError("The query", "a Whoosh query (search_text takes text)", q)
        role = EXPANDED if options.expand is not False else TYPED if options.narrows else SCORED
        planner = self.planner
        planner.records_terms = bool(arguments.get("terms"))
        return self._search(planner.plan(q, role), lambda: q, options, started, **arguments)

    def search_text(self, text: str, **arguments: Any) -> Results:
        """Search for any word of a text in all modelled fields, with related documents. Nothing is query syntax."""
        started, options = perf_counter(), self.options.taking(arguments)
        if not isinstance(text, str):
            raise OptionError("The text", "a string", text)
        # Code that takes every match, or takes them in an order of its own, may be about to act on them.
        takes_all = arguments.get("limit", 1) is None or arguments.get("sortedby") or not arguments.get("scored", True)
        if options.expand is None and not takes_all:
            options = Options(True, *options[1:])
        clause = self.planner.plan_text(text, options.needs_words)
        return self._search(clause, lambda: self.text_query(text), options, started, **arguments)

    def search_many(self, queries: Iterable[Any], **arguments: Any) -> list[Results]:
        """The results of each text or Whoosh query, in order, as `search_text` and `search` give them."""
        if isinstance(queries, str | bytes | dict | query.Query):
            raise OptionError("queries", "a list of texts or Whoosh queries", queries)
        return [(self.search_text if isinstance(q, str) else self.search)(q, **arguments) for q in queries]

    def text_query(self, text: str) -> Any:
        """The Whoosh query that `search_text` runs."""
        return query.Or(
            [
                query.Term(field, chain.field.from_bytes(term))
                for chain in self.planner.chains
                for term in dict.fromkeys(chain.terms(text))
                for field in chain.names
            ]
        )

    def more_like(
        self, docnum: int, fieldname: str, text: str | None = None, top: int = 10, *more: Any, **named: Any
    ) -> Any:
        """The documents nearest to one, or to a text, over all modelled fields. No text need be stored."""
        if fieldname not in self.planner.held:
            options, self.options = self.options, Options(expand=False)
            try:
                return super().more_like(docnum, fieldname, text, top, *more, **named)
            finally:
                self.options = options
        started, allowed = perf_counter(), more[3] if len(more) > 3 else named.get("filter")
        planner = self.planner
        clause, words = likeness(planner, docnum, text)
        results = self._search(clause, lambda: None, Options(expand=False), started, top, filter=allowed)
        results._typed_query = partial(key_words, planner, fieldname, words, results._answer.matches.rows)
        return results

    def docs_for_query(self, q: Any, for_deletion: bool = False) -> Iterator[int]:
        """The documents that match as typed, never related ones."""
        if for_deletion and type(q).deletion_docs is not query.Query.deletion_docs:  # nested documents go together
            return super().docs_for_query(q, for_deletion=True)
        planner = self.planner
        return iter(np.sort(planner.snapshot.docnums[planner.rows(q)]).tolist())

    def up_to_date(self) -> bool:
        if not self._ix:
            return super().up_to_date()
        with self._ix.reader() as reader:
            return reader.view.stored is self.view.stored and reader.view.leaves == self.view.leaves

    def refresh(self) -> "Searcher":
        """A searcher of the latest documents and model. If that is not this one, this one is closed."""
        if self.up_to_date() and self._ix.latest_generation() == self.reader().generation():
            return self
        fresh = self._ix.searcher(weighting=self.weighting, **self.options._asdict())
        if not self.is_closed:
            self.close()
        return fresh

    def _subsearcher(self, reader: Any) -> Any:
        return searching.Searcher(reader, fromindex=self._ix, weighting=self.weighting, parent=self)

    def _search(
        self,
        clause: AllOf,
        typed_query: Callable[[], Any],
        options: Options,
        started: float,
        /,
        limit: int | None = 10,
        sortedby: Any = None,
        reverse: bool = False,
        groupedby: Any = None,
        collapse: Any = None,
        collapse_limit: int = 1,
        collapse_order: Any = None,
        optimize: bool = True,
        filter: Any = None,
        mask: Any = None,
        terms: bool = False,
        maptype: Any = None,
        scored: bool = True,
    ) -> Results:
        if limit is not None and not (type(limit) is int and limit >= 1):
            limit = _checked_limit(limit)
        planner = self._planner
        answer = Answer(planner, clause, Visibility(planner, clause, filter, mask), options)
        results = Results(self, answer, typed_query)
        if sortedby or groupedby or collapse or reverse or not scored:
            arrangement = Arrangement(answer, typed_query, sortedby, scored)
            if collapse:
                arrangement.collapse(collapse, collapse_limit, collapse_order)
            # As in Whoosh, faceting or reversing by relevance returns every hit.
            results.arrange(arrangement, limit if sortedby or not (groupedby or reverse) else None, reverse)
            if groupedby:
                results._facetmaps = arrangement.facet_maps(groupedby, maptype)
            if self.weighting.use_final:
                results.top_n  # noqa: B018 (`final` may read the index, which the caller can close)
        else:
            results.top_n = answer.top(limit)
        if filter is not None or mask is not None:
            results.allowed, results.restricted = filter, mask
        if terms:
            results.record_terms()
        results.runtime = perf_counter() - started
        return results


def _checked_limit(limit: Any) -> int | None:
    if limit == float("inf"):
        return 2**31
    if not is_count(int(limit) if isinstance(limit, float) and limit.is_integer() else limit):
        raise OptionError("limit", "a whole number, 1 or more, or None", limit)
    return int(limit)
