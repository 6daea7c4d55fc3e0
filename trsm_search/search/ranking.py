"""One search from start to end: rewrite, match, score and blend, and then find the related documents."""

from typing import Protocol

import numpy as np

from trsm_search.clusters.membership import Membership
from trsm_search.corpus.spelling import entry_for
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import NO_MATCHES, Array, Matches, among
from trsm_search.numerics.cache import lazy
from trsm_search.search import cluster_first, runs
from trsm_search.search.blending import put_first
from trsm_search.search.clauses import (
    AllOf,
    AnyOf,
    BareWord,
    Prescored,
    bare_words,
    evaluate,
    relaxable_words,
    requires_every_word,
)
from trsm_search.search.correcting import Corrector
from trsm_search.search.matcher import split_unfinished
from trsm_search.search.options import Options
from trsm_search.search.ranker import HEAD, Ranker, Scores
from trsm_search.search.rewriting import RewrittenQuery, Typed
from trsm_search.search.top import INSERTED_HITS, Hits, best, best_of_union, ranked
from trsm_search.search.visibility import Visibility
from trsm_search.search.weights import WEIGHTS
from trsm_search.thesaurus.relation import Origin
from trsm_search.thesaurus.tolerance import Tolerance

# A related document covers this share of the query, with its own words or with stand-ins for them...
LEAST_COVERED = 0.45
# ...and its words score at least these shares of the best match's and of the best related document's.
OF_BEST_MATCH, OF_BEST_RELATED = 0.35, 0.8


class Searchable(Protocol):
    """The parts of a model that a search uses."""

    @property
    def tolerance(self) -> Tolerance: ...

    @property
    def membership(self) -> Membership: ...

    @property
    def ranker(self) -> Ranker: ...


class Ranking:
    """The full ranking for one query, as rows and scores. Pages are slices of it, so they never overlap.

    What the first page does not need is computed when it is asked for.
    """

    query: RewrittenQuery | None = None  # None if it has no bare word, or if nothing asked for needs them
    leaves: Array | None = None  # those searched, nearest first; None for all
    _runs: runs.Runs | None = None  # what a large index searches in place of whole leaves
    corrector: Corrector | None = None  # if it changed the query
    expands = False
    _named: Array | None = None  # the rows whose id the text is
    _related_limit = 0

    def __init__(self, model: Searchable, visibility: Visibility, options: Options, text: str | None = None) -> None:
        self.model, self.visibility, self._options = model, visibility, options
        self.matcher, self.clause, self.snapshot = visibility.matcher, visibility.clause, visibility.snapshot
        self.ranges = self.snapshot.all_ranges
        if options.expand and text and len(named := self.matcher.named(text)):
            named = visibility.first(named[visibility.mask[named]], len(named))
            self._named = named if len(named) else None
        if options.needs_words and (bare := bare_words(self.clause)):
            self.query = self._rewritten(self._as_meant(bare, text))
        if self._named is not None:
            self.clause = AllOf(AnyOf(self.clause, Prescored(Matches(named, np.ones(len(named))), 1.0)))
        if self.query and options.narrows and self.snapshot.base_rows and self._has_direction(self.query):
            self.matches = self._in_best_runs(self.query) or self._in_nearest_leaves(self.query)
        elif visibility.containers:
            self.matches = self._visible_matches()
        if self._related_limit and self.query and (visibility.containers or self.query.needs_reader):
            self.related = self._find_related()  # now, since the caller may change its filter or close its reader

    @lazy
    def matches(self) -> Matches:
        """The visible documents that match as typed or as corrected, with their plain scores."""
        return self.evaluate(self.clause, self.visibility.mask)

    def as_typed(self, rows: Array) -> Array:
        """Those of some matches that need no correction."""
        typed = self.visibility.clause
        return rows if typed is self.clause else rows[among(rows, self.evaluate(typed, self.visibility.mask).rows)]

    @property
    def unmatched(self) -> list[str]:
        """The bare words that no visible document holds, and that nothing was found for."""
        query = self.query
        if not query or not self.matcher.collection.field_count:
            return []
        unknown = [term for term in query.boosts if not (self.visibility.knows(term) or query.close_substitutes(term))]
        return [query.spellings.get(term) or term.decode(errors="replace") for term in unknown]

    @lazy
    def match_count(self) -> int:
        return len(self.matches.rows)

    @lazy
    def reranked(self) -> Scores | None:
        """Our scores for the matches, if they rank by those."""
        return self._ours(self.query) if self.query and self._options.reranks and self.matcher.reranks else None

    @lazy
    def scored(self) -> Matches:
        """The matches, with the scores that they rank by."""
        rows, scores = self.matches
        scores = self.reranked.scores if self.reranked else self.matcher.finish(self.matches).scores
        if self._named is not None and len(places := np.flatnonzero(among(rows, self._named))):
            put_first(scores := scores.copy(), places)
        return Matches(rows, scores)

    @lazy
    def related(self) -> Matches:
        """The documents that match only through close members and have earned a place, scored below every match."""
        return self._find_related()

    def top(self, count: int | None) -> Hits:
        """The first `count` hits, as (score, docnum)."""
        matcher, visibility, docnums = self.matcher, self.visibility, self.snapshot.docnums
        is_plain = not (self.query or visibility.containers or matcher.finishes)
        if is_plain and count and count <= INSERTED_HITS and (union := self.clause.sole_union()):
            keys, boosts = np.array(union.keys, np.int64), np.array(union.boosts, float)
            hits, self.match_count = best_of_union(matcher.unnamed, keys, boosts, visibility.mask, docnums, count)
            return hits
        hits = best(self.scored, docnums, count)
        if self._related_limit and (count is None or len(hits) < count):
            hits += best(self.related, docnums, count and count - len(hits))
        return hits

    @property
    def leaves_searched(self) -> list[int]:
        """The leaves that were searched, wholly or in part, nearest first. None are named if all were searched."""
        if self._runs:
            return list(dict.fromkeys(self.model.membership.leaf_of[self._rows_in_runs(self._runs)].tolist()))
        return [] if self.leaves is None else self.leaves.tolist()

    @property
    def share_searched(self) -> float:
        if self._runs:
            return len(self._rows_in_runs(self._runs)) / self.snapshot.live_count
        if self.leaves is None:
            return 1.0
        return float(self.model.membership.leaf_sizes[self.leaves].sum() / max(self.snapshot.live_count, 1))

    def evaluate(self, clause: AllOf, mask: Array) -> Matches:
        """The marked rows that match a clause, in the leaves searched."""
        found = evaluate(clause, self.matcher.scoring, mask, self.ranges)
        if self.leaves is None or len(mask) == self.snapshot.base_rows:
            return found
        # The tail's rows are not in tree order, so `ranges` has them all.
        return found.take(np.isin(self.model.membership.leaf_of[found.rows], self.leaves))

    def _as_meant(self, bare: list[BareWord], text: str | None) -> Typed:
        """In an expanded search, correct the clause. A word that the owner has given a meaning is no mistake."""
        if not (self._options.expand and self.matcher.collection.field_count) or self._named is not None:
            return Typed(text, bare, self.matcher.spellings(text))
        corrector, edits = Corrector(self.visibility, text), self.model.tolerance.edits
        terms = dict.fromkeys(word.term for word in relaxable_words(self.clause, self.matcher.relaxable))
        unfinished = split_unfinished(text)[1] if text and self._options.partial else ""
        corrector.look_at([term for term in terms if term not in edits.terms], unfinished)
        if corrector.replaced or corrector.variants:
            self.corrector, self.clause = corrector, corrector.applied(self.clause)
            bare = bare_words(self.clause)
        return Typed(text, bare, corrector.spellings)

    def _rewritten(self, typed: Typed) -> RewrittenQuery:
        options, tolerance = self._options, self.model.tolerance
        if options.without:
            tolerance = tolerance.without([entry_for(self.matcher.corpus, word) for word in options.without])
        weights = WEIGHTS | {name: float(w) for name, w in options.weights.items()} if options.weights else WEIGHTS
        query, self.expands = (
            RewrittenQuery(tolerance, self.visibility, self.clause, weights, typed),
            bool(options.expand),
        )
        query.look_up(learned=self.expands or (options.reranks and not requires_every_word(self.clause)))
        self._related_limit = options.related if self.expands and query.has_members else 0
        return query

    def _visible_matches(self) -> Matches:
        found = self.evaluate(self.clause, self.visibility.mask)
        return found.take(self.visibility.passes(found.rows)) if self.visibility.containers else found

    def _has_direction(self, query: RewrittenQuery) -> bool:
        """No cluster is nearer than another to words that no document holds."""
        return len(query.weighted.words) > 0 or self._options.gamma is not None

    def _in_best_runs(self, query: RewrittenQuery) -> Matches | None:
        """None for a small index, for the paper's preset, or if the runs hold too few matches."""
        share, is_papers = self._options.cluster_share, self._options.gamma is not None or self.model.ranker.takes_gamma
        if not share or is_papers or self.snapshot.base_rows < runs.LEAST_ROWS:
            return None
        self._runs = runs.best_runs(query.bags, query.weighted, query.weights, share)
        self.ranges = self._runs.ranges
        if len((found := self._visible_matches()).rows) >= cluster_first.LEAST_MATCHES:
            return found
        self._runs, self.ranges = None, self.snapshot.all_ranges
        return None

    def _rows_in_runs(self, chosen: runs.Runs) -> Array:
        rows = chosen.rows()
        return rows[self.snapshot.live[rows]]

    def _in_nearest_leaves(self, query: RewrittenQuery) -> Matches:
        gamma, share, membership = self._options.gamma, self._options.cluster_share, self.model.membership
        if gamma is not None and not self.model.ranker.takes_gamma:
            raise OptionError("gamma", 'left out unless the index has preset="paper"', gamma)
        nearness = self.model.ranker.nearness(query.weighted, query.weights)
        least = -np.inf if gamma is None else float(gamma)
        wanted = float(share * self.snapshot.live_count) if share else np.inf
        self._search_only(chosen := cluster_first.nearest_leaves(nearness, least, membership.leaf_sizes, wanted))
        found = self._visible_matches()
        if len(found.rows) >= cluster_first.LEAST_MATCHES or gamma is not None:
            return found
        self.leaves, self.ranges = None, self.snapshot.all_ranges
        found = self._visible_matches()
        self._search_only(chosen := cluster_first.topped_up(chosen, nearness, membership.leaf_of[found.rows]))
        return found.take(np.isin(membership.leaf_of[found.rows], chosen))

    def _search_only(self, leaves: Array) -> None:
        bounds = self.model.membership.leaf_bounds
        self.leaves, self.ranges = leaves, cluster_first.ranges_of(leaves, bounds, len(self.snapshot.live))

    def _ours(self, query: RewrittenQuery) -> Scores:
        return self.model.ranker.rank(query, self.matches, HEAD)

    def _find_related(self) -> Matches:
        query, visibility = self.query, self.visibility
        if not self._related_limit or not query:
            return NO_MATCHES
        others = visibility.mask.copy()
        others[self.matches.rows] = False
        found = self.evaluate(query.relaxed(), others)
        if len(found.rows) and self.matcher.collection.field_count:
            query = query.as_subject()
            matches = self._ours(query)
            ours = self.model.ranker.rank(query, found, HEAD, matches)
            earned = self._have_evidence(query, ours, matches, found.rows)
            if query.has_sure_members:  # those need no evidence
                earned |= among(found.rows, self.evaluate(query.relaxed(only_sure=True), others).rows)
            found = (Matches(found.rows, ours.scores) if self.reranked else found).take(earned)
        found = self.matcher.finish(found)
        if visibility.containers or len(found.rows) > self._related_limit:
            order = ranked(found, self.snapshot.docnums, None if visibility.containers else self._related_limit)
            kept = visibility.first(found.rows[order], self._related_limit)
            found = found.take(found.rows.searchsorted(np.sort(kept)))
        return Matches(found.rows, _below(found.scores, self.scored.scores)) if len(found.rows) else found

    def _have_evidence(self, query: RewrittenQuery, candidates: Scores, matches: Scores, rows: Array) -> Array:
        """For each candidate, whether it passes the test that learned relations have to pass."""
        if query.tolerance.origin is not Origin.LEARNED or not (candidates.head and matches.head):
            return np.ones(len(rows), bool)
        words = candidates.head.words
        covered, scores = words.covered.copy(), candidates.scores - words.kept
        covered[words.head] += (candidates.head.reading.credit + candidates.head.substituted[1]) / (
            words.weights.sum() or 1
        )
        best_match = (matches.scores - matches.head.words.kept).max(initial=0)
        passing = np.flatnonzero((covered >= LEAST_COVERED) & (scores >= OF_BEST_MATCH * best_match))
        first = self.visibility.first(rows[passing[np.argsort(-scores[passing])]], 1)
        earned = np.zeros(len(rows), bool)
        earned[passing] = scores[passing] >= OF_BEST_RELATED * scores[rows.searchsorted(first)].max(initial=0)
        return earned


def _below(scores: Array, above: Array) -> Array:
    """Scores in the same order, all under the least of `above`, and positive if that is."""
    if not len(above) or not len(scores):
        return scores
    floor = above.min()
    shares = 0.9 / (2 - scores / (np.abs(scores).max() or 1))
    return floor - (1 - shares) * (abs(floor) or 1)
