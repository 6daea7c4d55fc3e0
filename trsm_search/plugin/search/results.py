"""Whoosh's Results and Hit, over an answer."""

import copy
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from whoosh import highlight, searching

from trsm_search.arrays import Array
from trsm_search.lazy import lazy
from trsm_search.plugin.cluster_fields import Places
from trsm_search.plugin.search.answer import Answer
from trsm_search.plugin.search.arranging import Arrangement
from trsm_search.plugin.search.explaining import AddedWord, Explanation
from trsm_search.plugin.search.highlighting import EarliestFirst, Term, held_terms, matched_terms
from trsm_search.ranking.clauses import evaluate
from trsm_search.ranking.matching import among
from trsm_search.reading.snapshot import Snapshot

if TYPE_CHECKING:
    from trsm_search.plugin.clusters.result_topics import Topic


class Hit(searching.Hit):
    @property
    def related(self) -> bool:
        """Whether the document matches only through the thesaurus."""
        return self.docnum in self.results.related_docs

    def matched_terms(self) -> list[Term]:
        if not self.results.has_matched_terms():
            raise searching.NoTermsException
        return self.results.docterms.get(self.docnum, []) + self.results.stand_ins(self.docnum)

    def highlights(self, *arguments: Any, **options: Any) -> Any:
        if not self.related:
            return super().highlights(*arguments, **options)
        hit = searching.Hit(self.results.of_one_hit(self.docnum), self.docnum, self.rank, self.score)
        return self.results.highlighter.highlight_hit(hit, *arguments, **options)

    def __getitem__(self, fieldname: str) -> Any:
        field = self.searcher.schema.cluster_fields.get(fieldname)
        if field is None:
            return super().__getitem__(fieldname)
        places = Places(self.reader.view)
        return places.value(field.kind, places.leaves_of(np.array([self.docnum]))[0])

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self.searcher.schema.cluster_fields else super().get(key, default)


class _Collector:
    """What Results asks of the collector that made them."""

    def __init__(self, results: "Results") -> None:
        self.count, self.all_ids = results.__len__, results.docs

    def computes_count(self) -> bool:
        return True


class Results(searching.Results):
    """`len()`, facets and pages count the related documents; `docs()` and `in` know only the matches."""

    docset: set[int] | None = None
    allowed = restricted = None
    _total: int | None = None
    _arrangement: Arrangement | None = None

    def __init__(self, searcher: Any, answer: Answer, typed_query: Callable[[], Any]) -> None:
        # Whoosh's constructor takes longer than some searches, so what it sets up is made on demand here.
        self.searcher, self._answer, self._typed_query = searcher, answer, typed_query

    def arrange(self, arrangement: Arrangement, limit: int | None, reverse: bool) -> None:
        self._arrangement, self._limit, self._reverse = arrangement, limit, reverse
        self.collapsed_counts = arrangement.collapsed_counts

    @lazy
    def top_n(self) -> list[tuple[Any, int]]:
        """A plain search sets this at once. A faceted one returns every hit, which few callers read."""
        return self._arrangement.top(self._limit, self._reverse) if self._arrangement else []

    @lazy
    def q(self) -> Any:
        """The query as it was given."""
        return self._typed_query()

    @lazy
    def expansion(self) -> list[AddedWord]:
        """In an expanded search, the words that brought related documents or reordered matches, heaviest first."""
        return self._explanation.words() if self._explanation else []

    @lazy
    def related_docs(self) -> set[int]:
        """The docnums of the related documents."""
        return set(self._docnums(related=True).tolist())

    @property
    def related_count(self) -> int:
        """How many of the hits match only through the thesaurus."""
        return len(self.related_docs)

    @property
    def share_searched(self) -> float:
        """The share of the index's documents that are in the clusters searched."""
        return self._answer.share_searched

    @property
    def clusters_searched(self) -> list[str]:
        """The ids of the leaves searched, nearest first; empty if the search was not cluster-first."""
        if self._answer.leaves is None:
            return []
        places = Places(self.searcher.view)
        return [places.path(leaf)[-1] for leaf in self._answer.leaves.tolist()]

    @lazy
    def filtered_count(self) -> int:
        answer, snapshot = self._answer, self._answer.snapshot
        unfiltered = answer.within_leaves(evaluate(answer.clause, answer.planner.scoring, snapshot.live, answer.ranges))
        return len(unfiltered.rows) - len(answer.matches.rows)

    @lazy
    def added_terms(self) -> list[bytes]:
        """The index terms behind `expansion`, heaviest first."""
        return self._explanation.terms() if self._explanation else []

    @lazy
    def highlighter(self) -> Any:
        return highlight.Highlighter(scorer=EarliestFirst())

    def stand_ins(self, docnum: int) -> list[Term]:
        """The terms that stood in for typed words in a related document, heaviest first. A match has none."""
        if docnum not in self.related_docs or not self._explanation:
            return []
        row, view = self._answer.snapshot.rows[docnum : docnum + 1], self.searcher.view
        fields = dict.fromkeys(word.field for word in self._explanation.relaxation.bare)
        terms = self._explanation.terms(row[0])
        return [(field, term) for term in terms for field in fields if among(row, view.rows_holding(field, term))[0]]

    def of_one_hit(self, docnum: int) -> "Results":
        """These results as Whoosh's highlighter must see them to mark a related document's stand-ins too."""
        row = self._answer.snapshot.rows[docnum : docnum + 1]
        terms = [term for term, rows in matched_terms(self._answer, self.q, row[:0], row) if len(rows)]
        alone = copy.copy(self)
        alone.top_n, alone._char_cache = [(None, docnum)], {}
        alone.docterms = {docnum: list(dict.fromkeys(terms + self.stand_ins(docnum)))}
        alone.termdocs = {term: array("I", [docnum]) for term in alone.docterms[docnum]}
        return alone

    @property
    def collector(self) -> _Collector:
        return _Collector(self)

    @lazy
    def _facetmaps(self) -> dict[str, Any]:
        return {}

    @lazy
    def _char_cache(self) -> dict[str, Any]:
        return {}

    def __len__(self) -> int:
        if self._total is not None:
            return self._total
        if self._arrangement:
            return len(self._arrangement.docnums)
        return self._answer.match_count + len(self._answer.related.rows)

    def __getitem__(self, n: Any) -> Any:
        if isinstance(n, slice):
            return [self._hit(place) for place in range(*n.indices(len(self.top_n)))]
        if n >= len(self.top_n):
            raise IndexError(f"results[{n!r}]: Results only has {len(self.top_n)} hits")
        return self._hit(n)

    def __iter__(self) -> Iterator[Hit]:
        return map(self._hit, range(len(self.top_n)))

    def topics(self, top: int = 100) -> list["Topic"]:
        """The first `top` hits, whatever the search's limit, in labelled groups that tell a query's senses apart."""
        from trsm_search.plugin.clusters.result_topics import check_top, topics_of

        check_top(top)
        if self._total is not None:  # combined with other results: only the list itself is known
            ranking = self.top_n[:top]
        else:
            ranking = self._arrangement.top(top, self._reverse) if self._arrangement else self._answer.top(top)
        hits = [Hit(self, docnum, place, score) for place, (score, docnum) in enumerate(ranking)]
        typed = held_terms(self._answer, self._typed_query().leaves(), False)
        return topics_of(self.searcher.view, hits, {term for _, term in typed})

    def docs(self) -> set[int]:
        if self.docset is None:
            self.docset = set(self._docnums(related=False).tolist())
        return self.docset

    def rows_in(self, snapshot: Snapshot) -> Array | None:
        """The matches as rows of a snapshot, if they are known in that form and cannot have been changed."""
        unchanged = self.docset is None and self._arrangement is None and snapshot is self._answer.snapshot
        return self._answer.matches.rows if unchanged else None

    def query_terms(self, expand: bool = False, fieldname: str | None = None) -> set[Term]:
        key = expand, fieldname  # the highlighter asks again for every hit
        if self._query_terms.get(key, (None,))[0] is not self.q:
            leaves = (leaf for leaf in self.q.leaves() if not fieldname or leaf.field() == fieldname)
            self._query_terms[key] = self.q, set(held_terms(self._answer, leaves, expand))
        return set(self._query_terms[key][1])

    def record_terms(self) -> None:
        """What terms=True asks for."""
        snapshot, held = self._answer.snapshot, dict[Term, Array]()
        matches, related = (np.sort(snapshot.rows[self._docnums(related)]) for related in (False, True))
        for term, rows in matched_terms(self._answer, self.q, matches, related):
            held[term] = np.union1d(snapshot.docnums[rows], held.get(term, rows[:0]))
        self.termdocs = {term: array("I", numbers.tolist()) for term, numbers in held.items() if len(numbers)}

    def has_matched_terms(self) -> bool:
        return hasattr(self, "termdocs")

    @lazy
    def docterms(self) -> dict[int, list[Term]]:
        terms = defaultdict(list)
        for term, docnums in self.termdocs.items():
            for docnum in docnums:
                terms[docnum].append(term)
        return dict(terms)

    def filter(self, results: Any) -> None:
        allowed = results.docs()
        self.top_n = [item for item in self.top_n if item[1] in allowed]
        self._hold(self.docs() & allowed, self.related_docs & allowed)

    def extend(self, results: Any) -> None:
        ours = self.docs() | self.related_docs
        self.top_n = self.top_n + [item for item in results.top_n if item[1] not in ours]
        self._hold(self.docs() | results.docs(), self.related_docs | getattr(results, "related_docs", set()))

    def upgrade_and_extend(self, results: Any) -> None:
        self.upgrade(results)
        self.extend(results)

    def _hold(self, matches: set[int], related: set[int]) -> None:
        self.docset, self.related_docs = matches, related - matches
        self._total = len(matches) + len(self.related_docs)

    def _hit(self, place: int) -> Hit:
        score, docnum = self.top_n[place]
        return Hit(self, docnum, place, score)

    def _docnums(self, related: bool) -> Array:
        if self._arrangement:
            return self._arrangement.docnums[self._arrangement.is_related == related]
        return self._answer.snapshot.docnums[(self._answer.related if related else self._answer.matches).rows]

    @lazy
    def _explanation(self) -> Explanation | None:
        relaxation = self._answer.relaxation
        return Explanation(self._answer, relaxation) if relaxation and self._answer.expands else None

    @lazy
    def _query_terms(self) -> dict[Any, Any]:
        return {}
