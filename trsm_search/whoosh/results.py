"""Whoosh's Results and Hit, over a ranking."""

import copy
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, product
from typing import Any

import numpy as np
from whoosh import query, searching

from trsm_search.checks import is_count
from trsm_search.clusters.hit_groups import MOST_HITS, HitGroup, labelled_groups
from trsm_search.corpus.passages import Passage
from trsm_search.corpus.snapshot import Snapshot
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Array, share_a_row
from trsm_search.numerics.cache import lazy
from trsm_search.search.correcting import Correction
from trsm_search.search.expansion import AddedWord, Expansion
from trsm_search.search.ranking import Ranking
from trsm_search.search.top import Hits, ranked
from trsm_search.search.visibility import Visibility
from trsm_search.whoosh.arranging import Arrangement
from trsm_search.whoosh.cluster_fields import cluster_value
from trsm_search.whoosh.highlighting import EarliestFirst, Highlighter, Term, held_terms, matched_terms
from trsm_search.whoosh.internals import ResultsBase
from trsm_search.whoosh.previews import Marker


class Hit(searching.Hit):
    @property
    def related(self) -> bool:
        """Whether the document matches only through the thesaurus."""
        return bool(self.results.is_related(self.docnum))

    @property
    def passage(self) -> Passage:
        """The part of the document that answers the query best: its `text`, `heading` and `anchor`."""
        return self.results.marker.passage(self.docnum)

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
        membership = self.searcher.view.membership()
        return cluster_value(membership, field.kind, membership.leaves_of(self.docnum))

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self.searcher.schema.cluster_fields else super().get(key, default)


class _Collector:
    """What Results asks of the collector that made them."""

    def __init__(self, results: "Results") -> None:
        self.count, self.all_ids = results.__len__, results.docs

    def computes_count(self) -> bool:
        return True


class Results(ResultsBase):
    """`len()`, facets and pages count the related documents; `docs()` and `in` know only the matches."""

    docset: set[int] | None = None
    allowed = restricted = None
    _combined_count: int | None = None  # once these results have been combined with others
    _arrangement: Arrangement | None = None

    def __init__(self, searcher: Any, ranking: Ranking, typed_query: Callable[[], Any]) -> None:
        self.searcher, self._ranking, self._typed_query = searcher, ranking, typed_query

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
        return self._expansion.words(not self.searcher.is_closed) if self._expansion else []

    @property
    def corrections(self) -> list[Correction]:
        """(typed, searched) for each unknown word that was searched for as another."""
        return list(self._ranking.corrector.corrections) if self._ranking.corrector else []

    @property
    def unmatched(self) -> list[str]:
        """The typed words that no visible document holds and that could not be corrected."""
        return self._ranking.unmatched

    @property
    def searched_terms(self) -> list[bytes]:
        """The terms of the bare words, corrected, in the query's order."""
        return list(self._ranking.query.boosts) if self._ranking.query else []

    @lazy
    def marker(self) -> Marker:
        return Marker(self.searcher, self)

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
        return self._ranking.share_searched

    @property
    def clusters_searched(self) -> list[str]:
        """The ids of the leaves searched, wholly or in part, nearest first; empty unless it was cluster-first."""
        return [self.searcher.view.membership().paths[leaf][-1] for leaf in self._ranking.leaves_searched]

    @lazy
    def filtered_count(self) -> int:
        ranking = self._ranking
        return len(ranking.evaluate(ranking.clause, ranking.snapshot.live).rows) - len(ranking.matches.rows)

    @lazy
    def added_terms(self) -> list[bytes]:
        """The index terms behind `expansion`, heaviest first."""
        return self._expansion.terms() if self._expansion else []

    @lazy
    def highlighter(self) -> Any:
        return Highlighter(scorer=EarliestFirst())

    def stand_ins(self, docnum: int) -> list[Term]:
        """The terms that stood in for typed words in a related document, heaviest first. A match has none."""
        is_related = self._expansion and self.is_related(docnum)
        return self._expansion.stand_ins(self._ranking.snapshot.rows[docnum]) if self._expansion and is_related else []

    def holds_any(self, docnum: int, terms: list[Term]) -> bool:
        row = self._ranking.snapshot.rows[docnum : docnum + 1]
        return any(share_a_row(row, self._context[0].rows_holding(*term)) for term in terms)

    def is_related(self, docnum: int) -> bool:
        """A match is told at once, so that a page of matches need not find the related documents."""
        ranking = self._ranking
        is_unknown = ranking.expands and "related_docs" not in vars(self)
        if is_unknown and share_a_row(ranking.snapshot.rows[docnum : docnum + 1], ranking.matches.rows):
            return False
        return docnum in self.related_docs

    def of_one_hit(self, docnum: int) -> "Results":
        """These results as Whoosh's highlighter must see them to mark a related document's stand-ins too."""
        row = self._ranking.snapshot.rows[docnum : docnum + 1]
        terms = [term for term, rows in matched_terms(*self._context, self._searched, row[:0], row) if len(rows)]
        alone = copy.copy(self)
        alone.top_n, alone.characters = [(None, docnum)], {}
        alone.docterms = {docnum: list(dict.fromkeys(terms + self.stand_ins(docnum)))}
        alone.termdocs = {term: array("I", [docnum]) for term in alone.docterms[docnum]}
        return alone

    def ranked_docnums(self) -> Array:
        """Every hit, best first, whatever the search's limit and its sorting."""
        ranking = self._ranking
        docnums, parts = ranking.snapshot.docnums, (ranking.scored, ranking.related)
        return np.concatenate([docnums[part.rows[ranked(part, docnums, None)]] for part in parts])

    def by_cluster(self, *, counts: bool = False) -> dict[str, Any]:
        """For the id of each cluster that has hits, at any depth, their docnums in order, or with `counts` how many."""
        arrangement = self._arrangement or Arrangement(self.searcher, self._ranking, self._typed_query, None, True)
        return arrangement.by_cluster(counts)

    @property
    def collector(self) -> _Collector:
        return _Collector(self)

    def __len__(self) -> int:
        if self._combined_count is not None:
            return self._combined_count
        if self._arrangement:
            return self._arrangement.count
        return self._ranking.match_count + len(self._ranking.related.rows)

    def __getitem__(self, n: Any) -> Any:
        if isinstance(n, slice):
            return [self._hit(place) for place in range(*n.indices(len(self.top_n)))]
        if n >= len(self.top_n):
            raise IndexError(f"results[{n!r}]: Results only has {len(self.top_n)} hits")
        return self._hit(n)

    def __iter__(self) -> Iterator[Hit]:
        return map(self._hit, range(len(self.top_n)))

    def topics(self, top: int = 100) -> list[HitGroup]:
        """The first `top` hits, whatever the search's limit, in labelled groups that tell a query's senses apart.

        `top` is at most 1,000. Each group has `label`, `size`, `hits` and `other`, and the largest comes first.

        Example:
            for topic in searcher.search_text("jaguar").topics():
                print(topic.label, [hit["id"] for hit in topic.hits])
        """
        if not is_count(top, 1) or top > MOST_HITS:
            raise OptionError("top", f"a whole number from 1 to {MOST_HITS:,}", top)
        if self._combined_count is not None:  # only the list itself is known
            first = self.top_n[:top]
        else:
            first = self._arrangement.top(top, self._reverse) if self._arrangement else self._ranking.top(top)
        hits = [Hit(self, docnum, place, score) for place, (score, docnum) in enumerate(first)]
        typed, engine = held_terms(*self._context, self._searched.leaves(), False), self.searcher.view.engine()
        return labelled_groups(engine.corpus, engine.tolerance, hits, {term for _, term in typed})

    def docs(self) -> set[int]:
        if self.docset is None:
            snapshot = self._ranking.snapshot
            self.docset = set(snapshot.docnums[self._ranking.as_typed(snapshot.rows[self._docnums(False)])].tolist())
        return self.docset

    def rows_in(self, snapshot: Snapshot) -> Array | None:
        """The matches as rows of a snapshot, if they are known in that form and cannot have been changed."""
        unchanged = self.docset is None and self._arrangement is None and snapshot is self._ranking.snapshot
        return self._ranking.as_typed(self._ranking.matches.rows) if unchanged else None

    def query_terms(self, expand: bool = False, fieldname: str | None = None) -> set[Term]:
        key = expand, fieldname  # the highlighter asks again for every hit
        if self._query_terms.get(key, (None,))[0] is not self.q:
            atoms = (atom for atom in self._searched.leaves() if not fieldname or atom.field() == fieldname)
            self._query_terms[key] = self.q, set(held_terms(*self._context, atoms, expand))
        return set(self._query_terms[key][1])

    def record_terms(self) -> None:
        """What terms=True asks for."""
        snapshot, held = self._ranking.snapshot, dict[Term, Array]()
        matches, related = (np.sort(snapshot.rows[self._docnums(related)]) for related in (False, True))
        for term, rows in matched_terms(*self._context, self._searched, matches, related):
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
        self._hold(self.docs() & allowed, self._others & allowed)

    def extend(self, results: Any) -> None:
        ours = self.docs() | self._others
        self.top_n = self.top_n + [item for item in results.top_n if item[1] not in ours]
        self._hold(self.docs() | results.docs(), self._others | getattr(results, "_others", set()))

    def upgrade_and_extend(self, results: Any) -> None:
        self.upgrade(results)
        self.extend(results)

    @property
    def _others(self) -> set[int]:
        """The hits that do not match as typed."""
        is_whole = self._combined_count is None
        return self.related_docs | (set(self._docnums(related=False).tolist()) - self.docs() if is_whole else set())

    def _hold(self, matches: set[int], related: set[int]) -> None:
        self.docset, self.related_docs = matches, related - matches
        self._combined_count = len(matches) + len(self.related_docs)

    def _hit(self, place: int) -> Hit:
        score, docnum = self.top_n[place]
        return Hit(self, docnum, place, score)

    def _docnums(self, related: bool) -> Array:
        if self._arrangement:
            return self._arrangement.docnums[self._arrangement.is_related == related]
        return self._ranking.snapshot.docnums[(self._ranking.related if related else self._ranking.matches).rows]

    @lazy
    def _expansion(self) -> Expansion | None:
        ranking = self._ranking
        return Expansion(ranking, ranking.query) if ranking.query and ranking.expands else None

    @property
    def _searched(self) -> Any:
        """The query, with the terms that corrected its words: all that a match may be marked for."""
        corrector, rewritten = self._ranking.corrector, self._ranking.query
        if not corrector or not rewritten:
            return self.q
        entries = chain(corrector.replaced.values(), *corrector.variants.values())
        pairs = product(dict.fromkeys(word.field for word in rewritten.bare), chain(*entries))
        return query.Or([self.q, *(query.Term(field, term.decode(errors="replace")) for field, term in pairs)])

    @property
    def _context(self) -> tuple[Any, Visibility]:
        return self._ranking.matcher, self._ranking.visibility

    @lazy
    def _query_terms(self) -> dict[Any, Any]:
        return {}


class DeferredResults(Results):
    """Hits that were found by a shortcut. For anything that did not come with them, `search` is run in full."""

    def __init__(
        self, searcher: Any, hits: Hits, search: Callable[[], Results], count: int | None = None, related: Any = ()
    ) -> None:
        self.searcher, self.top_n, self._search, self._count = searcher, hits, search, count
        self._hits, self._related = hits, related  # combining results gives `top_n` another list

    def __len__(self) -> int:
        return self._count if self._count is not None and self._combined_count is None else super().__len__()

    def is_related(self, docnum: int) -> bool:
        return docnum in self._related if self.top_n is self._hits else super().is_related(docnum)

    def __getattr__(self, name: str) -> Any:
        if name not in ("_ranking", "_typed_query", "runtime"):
            raise AttributeError(name)
        return getattr(self._in_full, name)

    @lazy
    def _in_full(self) -> Results:
        return self._search()
