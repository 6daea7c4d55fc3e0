"""The Whoosh Searcher that reranks, expands, and scores from arrays."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from whoosh import classify, fields, query, scoring, searching

from trsm_search.checks import checked_count, is_count
from trsm_search.corpus.corpus import grouped_analyzers
from trsm_search.errors import OptionError
from trsm_search.model.engine import Engine
from trsm_search.numerics.arrays import NO_MATCHES, Array, share_a_row
from trsm_search.numerics.cache import lazy
from trsm_search.search.clauses import AllOf, AnyOf, BareWord
from trsm_search.search.correcting import completed
from trsm_search.search.more_like import similar_to
from trsm_search.search.options import Options
from trsm_search.search.ranking import Ranking
from trsm_search.search.top import INSERTED_HITS, Hits, best_of_union
from trsm_search.whoosh.arranging import Arrangement
from trsm_search.whoosh.atoms import Need
from trsm_search.whoosh.batches import can_fork, search_in_processes
from trsm_search.whoosh.fields import prose_fields
from trsm_search.whoosh.filtering import visibility_of
from trsm_search.whoosh.health import status_of
from trsm_search.whoosh.ids import id_field
from trsm_search.whoosh.internals import SearcherBase
from trsm_search.whoosh.queries import TYPED_TEXT
from trsm_search.whoosh.results import DeferredResults, Results
from trsm_search.whoosh.status import Status
from trsm_search.whoosh.stems import StoredStems, stored_stems
from trsm_search.whoosh.translating import Translator

LONGEST_ID = 1000  # bytes
HIGHLIGHTED_WORDS = 10  # of those that `more_like` compared
_DEFAULTS, _PLAIN = Options(), Options(expand=False)
_ONLY_LIMIT = {"limit"}
_ONES = np.ones(256)  # the boosts of a text's keys


class _SearchMatcher(Translator):
    """Adds what only a user's search needs: the fields of free text, and which words may be relaxed."""

    @lazy
    def analyzers(self) -> list[tuple[Any, list[str]]]:
        """Without a model, free text searches the fields that look like prose."""
        return self.corpus.analyzers or grouped_analyzers(self.corpus.source, prose_fields(self.searcher.reader()))

    def first_hits(self, text: str, limit: Any) -> tuple[Hits, int] | None:
        """The first hits of an unexpanded search for a text, and the count of all, if its words are in `_stems`."""
        if self._stems and type(limit) is int and 1 <= limit <= INSERTED_HITS:
            keys, snapshot = self._stems.keys(self.analyzers[0][0].unstopped(text)), self.snapshot
            if keys is not None and len(keys) <= len(_ONES):
                return best_of_union(self.unnamed, keys, _ONES, snapshot.live, snapshot.docnums, limit)
        return None

    @lazy
    def _stems(self) -> StoredStems | None:
        is_scored = 0 < len(self.scored) == self.collection.field_count and not self.finishes
        return stored_stems(self.collection, self.analyzers[0][0]) if is_scored and len(self.analyzers) == 1 else None

    def named(self, text: str) -> Array:
        field, name = self._id_field, text.strip().encode(errors="replace")
        is_id = field and len(name) <= LONGEST_ID and (field, name) in self.searcher.reader()
        return self.term_matches(field, name, False).rows if field and is_id else NO_MATCHES.rows

    @lazy
    def _id_field(self) -> str | None:
        """The field that a hit's id is shown from."""
        name = id_field(dict.fromkeys(self.schema.stored_names(), ""), self.schema)
        return name if name and isinstance(self.schema[name], fields.ID) else None

    def relaxable(self, union: AnyOf) -> list[BareWord]:
        """A word in a field that was modelled by a guess could be a permission.

        It is a search if it is also asked for in the running text, which is how a multi-field parser writes it.
        """
        if union.is_text or not union.bare or len(sure := self._relaxed_fields) == len(self.corpus.fields):
            return union.bare
        searched = {word.term for word in union.bare if word.field in sure}
        return [word for word in union.bare if word.term in searched]

    @lazy
    def _relaxed_fields(self) -> list[str]:
        return self.searcher.view.relaxed_fields(self.searcher.reader())


class Searcher(SearcherBase):
    """Like Whoosh's, it belongs to one thread at a time; the arrays behind it are shared by all."""

    def __init__(
        self,
        reader: Any,
        weighting: Any = scoring.BM25F,
        closereader: bool = True,
        fromindex: Any = None,
        **options: Any,
    ) -> None:
        self.options = _DEFAULTS.taking(options)
        for name in options:
            raise TypeError(f"searcher() got an unexpected keyword argument {name!r}")
        self.view = reader.view
        super().__init__(reader, weighting=weighting, closereader=closereader, fromindex=fromindex)
        self._use(self.view.search_engine())

    @property
    def status(self) -> Status:
        """The index's status, as it was when this searcher was opened."""
        return status_of(self.view)

    @property
    def text_fields(self) -> list[str]:
        """The fields that `search_text` searches."""
        return [name for _, names in self._matcher().analyzers for name in names]

    @property
    def cluster_prefix(self) -> str:
        """What goes before the names of the cluster fields."""
        return self.view.prefix

    def search(self, q: Any, **arguments: Any) -> Results:
        """Whoosh's `search`: its documents, in our order. With `expand=True`, related documents follow them.

        It takes Whoosh's arguments and these, as `search_text` and `search_page` do.

        Args:
            expand: True adds related documents, the same under any sort, limit or page. False gives Whoosh's order.
            related: The most related documents to add, 100 by default. With 0, the matches are only reordered.
            without: Words that must not be added to this search.
            weights: Other weights for steps of the ranking, by their names. 0 turns a step off.
            cluster_share: Search only the nearest clusters, about this share of the documents. A query with no bare
                word searches everything.
            gamma: With the paper preset, search the clusters that are at least this similar to the query.

        Example:
            results = searcher.search(parser.parse("kidney"), filter=Term("owner", "alice"), expand=True)
        """
        started, options = perf_counter(), self.options.taking(arguments)
        if not isinstance(q, query.Query):
            raise OptionError("The query", "a Whoosh query (search_text takes text)", q)
        need = Need(True, options.needs_words, options.reranks, bool(arguments.get("terms")))
        return self._search(
            self._matcher().clause(q, need), lambda: q, getattr(q, TYPED_TEXT, None), options, started, **arguments
        )

    def search_text(self, text: str, **arguments: Any) -> Results:
        """Search for any word of a text in all modelled fields, with related documents. Nothing is query syntax.

        Unknown words are corrected. With `partial=True`, the last word may be unfinished.

        Example:
            titles = [hit["title"] for hit in searcher.search_text("Is the kidney failing?", limit=5)]
        """
        started, options = perf_counter(), self.options.taking(arguments)
        if not isinstance(text, str):
            raise OptionError("The text", "a string", text)
        matcher = self._matcher()
        is_plain = options == _PLAIN and arguments.keys() <= _ONLY_LIMIT
        if is_plain and (found := matcher.first_hits(text, arguments.get("limit", 10))):
            results = DeferredResults(self, found[0], partial(self._plain, self._engine, matcher, text), found[1])
            results.runtime = perf_counter() - started
            return results
        # Code that takes every match, or takes them in an order of its own, may be about to act on them.
        is_for_reading = arguments.get("limit", 1) and arguments.get("scored", True) and not arguments.get("sortedby")
        if options.expand is None and (is_for_reading or options.partial):
            options = Options(True, *options[1:])
        clause = matcher.any_word(text, options.needs_words, options.partial)
        return self._search(clause, lambda: self.text_query(text), text, options, started, **arguments)

    def search_many(self, queries: Iterable[Any], *, procs: int = 1, **arguments: Any) -> list[Results]:
        """The results of each text or Whoosh query, in order, as `search_text` and `search` give them.

        With `procs`, a hundred queries or more are shared among that many processes, on systems that fork. The hits
        then come at once, but `len()`, highlights and the like run the search again, so keep the searcher open.

        Example:
            kidneys, engines = searcher.search_many(["kidney", "engine failure"], limit=3)
        """
        if isinstance(queries, str | bytes | dict | query.Query):
            raise OptionError("queries", "a list of texts or Whoosh queries", queries)

        def search(q: Any) -> Results:
            return (self.search_text if isinstance(q, str) else self.search)(q, **arguments)

        is_in_memory = all(reader.is_in_memory for reader in self.view.source.readers)
        if checked_count("procs", procs) > 1 and is_in_memory and can_fork(arguments):
            return search_in_processes(search, list(queries), procs)
        return list(map(search, queries))

    def complete(self, text: str, *, limit: int = 10, filter: Any = None, mask: Any = None) -> list[str]:
        """Ways to finish a text's last word, best first, from the documents that pass `filter` and `mask`.

        Example:
            suggestions = searcher.complete("kidney fa", filter=Term("owner", "alice"))
        """
        if not isinstance(text, str):
            raise OptionError("The text", "a string", text)
        return completed(visibility_of(self._matcher(), AllOf(), filter, mask), text, checked_count("limit", limit))

    def is_id(self, text: str) -> bool:
        """Whether a text is a live document's id."""
        return len(self._matcher().named(text)) > 0

    def text_query(self, text: str) -> Any:
        """The Whoosh query that `search_text` runs."""
        found = (
            (dict.fromkeys(analyzer.terms(text) or analyzer.terms(text.upper())), names)
            for analyzer, names in self._matcher().analyzers
        )
        return query.Or([self._term(field, term) for terms, names in found for term in terms for field in names])

    def more_like(
        self,
        docnum: int,
        fieldname: str,
        text: str | None = None,
        top: int = 10,
        numterms: int = 5,
        model: Any = classify.Bo1Model,
        normalize: bool = False,
        filter: Any = None,
    ) -> Any:
        """The documents nearest to one, or to a text, over all modelled fields. No text need be stored.

        Example:
            similar = searcher.more_like(hit.docnum, "body", top=5)
        """
        started, corpus = perf_counter(), self._matcher().corpus
        if fieldname not in corpus.collection.field_numbers:
            plain = Searcher(self.reader(), self.weighting, closereader=False, fromindex=self.index, expand=False)
            return searching.Searcher.more_like(plain, docnum, fieldname, text, top, numterms, model, normalize, filter)
        clause, words = similar_to(corpus, docnum, text)

        def key_words() -> Any:
            """A query, for highlighting, of the heaviest of the words compared that a returned document holds."""
            rows, collection = np.sort(corpus.snapshot.rows[list(results.docs())]), corpus.collection
            held = [word for word in words.tolist() if share_a_row(collection.holders(word), rows)]
            return query.Or([self._term(fieldname, collection.term(word)) for word in held[:HIGHLIGHTED_WORDS]])

        results = self._search(clause, key_words, None, _PLAIN, started, top, filter=filter)
        return results

    def docs_for_query(self, q: Any, for_deletion: bool = False) -> Iterator[int]:
        """The documents that match as typed, never related ones."""
        if for_deletion and type(q).deletion_docs is not query.Query.deletion_docs:  # nested documents go together
            return super().docs_for_query(q, for_deletion=True)
        matcher = self._matcher()
        return iter(np.sort(matcher.snapshot.docnums[matcher.rows(q)]).tolist())

    def stock(self) -> Any:
        """Whoosh's own searcher of the same documents, with the same docnums. Close it after use."""
        segments = [reader.segment() for reader in self.view.source.readers]
        return self.index.stock_searcher(segments, self.reader().generation())

    def up_to_date(self) -> bool:
        if not self.index:
            return super().up_to_date()
        with self.index.reader() as reader:
            ours, latest = (None if view.problem else view.usable.stored for view in (self.view, reader.view))
            return ours is latest and reader.view.source.segments == self.view.source.segments

    def refresh(self) -> "Searcher":
        """A searcher of the latest documents and model. If that is not this one, this one is closed."""
        if self.up_to_date() and self.index.latest_generation() == self.reader().generation():
            return self
        fresh = self.index.searcher(weighting=self.weighting, **self.options._asdict())
        if not self.is_closed:
            self.close()
        return fresh

    def _term(self, field: str, term: bytes) -> Any:
        return query.Term(field, self.schema[field].from_bytes(term))

    def _use(self, engine: Engine) -> None:
        self._translator = _SearchMatcher(self, engine.corpus, self.view.source, self.view.membership)
        self._engine = engine

    def _matcher(self) -> _SearchMatcher:
        """The model may have been damaged since the last search, and the weighting may have been changed."""
        if (engine := self.view.search_engine()) is not self._engine or not self._translator.suits(self.weighting):
            self._use(engine)
        return self._translator

    def _plain(self, engine: Engine, matcher: _SearchMatcher, text: str) -> Results:
        """An unexpanded search for a text, as things stood when the matcher was ours."""
        visibility = visibility_of(matcher, matcher.any_word(text, False), None, None)
        return Results(self, Ranking(engine, visibility, _PLAIN, text), lambda: self.text_query(text))

    def _search(
        self,
        clause: AllOf,
        typed_query: Callable[[], Any],
        text: str | None,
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
        matcher, is_open = self._translator, filter is None and mask is None
        ranking = Ranking(self._engine, visibility_of(matcher, clause, filter, mask), options, text)
        results = Results(self, ranking, typed_query)
        if sortedby or groupedby or collapse or reverse or not scored:
            arrangement = Arrangement(self, ranking, typed_query, sortedby, scored)
            if collapse:
                arrangement.collapse(collapse, collapse_limit, collapse_order)
            # As in Whoosh, faceting or reversing by relevance returns every hit.
            limit = limit if sortedby or not (groupedby or reverse) else None
            results.arrange(arrangement, limit, reverse)
            if groupedby:
                results.facet_maps = arrangement.facet_maps(groupedby, maptype)
            if matcher.finishes:  # the weighting may read the index, which the caller can close
                results.top_n = arrangement.top(limit, reverse)
        else:
            results.top_n = ranking.top(limit)
        if not is_open:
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
