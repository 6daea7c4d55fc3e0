"""One query's documents: those that match, their ranking, and the related ones that follow them."""

import numpy as np

from trsm_search.arrays import Array
from trsm_search.errors import OptionError
from trsm_search.lazy import lazy
from trsm_search.plugin.search.options import Options
from trsm_search.plugin.search.planning import Planner
from trsm_search.plugin.search.relaxing import Relaxation
from trsm_search.plugin.search.visibility import Visibility
from trsm_search.ranking import selection
from trsm_search.ranking.clauses import AllOf, AnyOf, Listed, bare_words, evaluate, requires_every_word
from trsm_search.ranking.expansion import Reranking
from trsm_search.ranking.matching import NO_MATCHES, Matches, among, bounded_scores
from trsm_search.ranking.top import INSERTED_HITS, Hits, best, best_of_union, ranked

# A related document covers this share of the query, with typed words or with stand-ins for them...
LEAST_COVERED = 0.45
# ...and its words score at least these shares of the best match's and of the best related document's.
OF_BEST_MATCH, OF_BEST_RELATED = 0.35, 0.8


class Answer:
    """Nothing here depends on how many hits were asked for. What a page does not need is computed on demand."""

    relaxation: Relaxation | None = None
    leaves: Array | None = None  # those searched, nearest first, by their places among the leaves; None for all
    reranks = expands = False
    related_limit = 0

    def __init__(self, planner: Planner, clause: AllOf, visibility: Visibility, options: Options) -> None:
        self.planner, self.clause, self.visibility = planner, clause, visibility
        self.snapshot = planner.snapshot
        self.ranges = self.snapshot.all_ranges
        if options.needs_words and (bare := bare_words(clause)):
            self.reranks, self.expands = options.expand is not False, bool(options.expand)
            needs_members = self.expands or (self.reranks and not requires_every_word(clause))
            self.relaxation = Relaxation(planner, clause, bare, visibility, options.without, needs_members)
            if self.expands and self.relaxation.has_members:
                self.related_limit = options.related
        if self.relaxation and options.narrows and planner.collection and self.snapshot.base_rows:
            self.matches = self._cluster_first(self.relaxation, options)
        elif visibility.containers:
            self.matches = self._visible(self._evaluate(clause))
        if self.related_limit and self.relaxation and (visibility.containers or self.relaxation.needs_reader):
            self.related  # noqa: B018 (the caller may change its filter, or close the searcher)

    @lazy
    def matches(self) -> Matches:
        """The visible documents that match as typed, with Whoosh's scores."""
        return self._evaluate(self.clause)

    @lazy
    def match_count(self) -> int:
        return len(self.matches.rows)

    @lazy
    def reranking(self) -> Reranking | None:
        collection = self.planner.collection
        if not (self.reranks and self.relaxation and collection and self.planner.may_rerank):
            return None
        return self._reranked

    @lazy
    def _reranked(self) -> Reranking:
        collection = self.planner.collection
        assert collection and self.relaxation
        narrowed = self.leaves is not None and len(self.leaves) < len(self.snapshot.leaf_sizes) / 4
        return collection.ranker.rerank(self.relaxation.typed, self.matches, self._by_words(self.matches), narrowed)

    @lazy
    def scored(self) -> Matches:
        """The matches, with the scores that they rank by."""
        return Matches(self.matches.rows, self.reranking.scores) if self.reranking else self._final(self.matches)

    @lazy
    def related(self) -> Matches:
        """The best of the documents that match only through close members, scored below every match."""
        if not self.related_limit or not self.relaxation:
            return NO_MATCHES
        others = self.visibility.mask.copy()
        others[self.matches.rows] = False
        found = self.within_leaves(evaluate(self.relaxation.relaxed(), self.planner.scoring, others, self.ranges))
        if not len(found.rows):
            return found
        if collection := self.planner.collection:
            by_words = self._by_words(found)
            scored = collection.ranker.score_related(self.relaxation.typed, self._reranked, found, by_words)
            is_tested = self.relaxation.thesaurus.is_tested
            earned = self._earned(found, scored, by_words, others) if is_tested else np.ones(len(found.rows), bool)
            found = (found._replace(scores=scored.scores) if self.reranking else found).take(earned)
        found = self._final(found)
        if self.visibility.containers or len(found.rows) > self.related_limit:
            order = ranked(found, self.snapshot.docnums, None if self.visibility.containers else self.related_limit)
            rows = np.sort(self.visibility.first(found.rows[order], self.related_limit))
            found = found.take(found.rows.searchsorted(rows))
        return Matches(found.rows, _below(found.scores, self.scored.scores))

    def _earned(self, found: Matches, scored: Reranking, by_words: Array, others: Array) -> Array:
        """Which candidates have the evidence to be related documents. The owner's edits need none."""
        assert self.relaxation
        scores = _words_part(scored.scores, found.scores, by_words)
        matches = _words_part(self._reranked.scores, self.matches.scores, self._by_words(self.matches))
        earned = (scored.covered >= LEAST_COVERED) & (scores >= OF_BEST_MATCH * matches.max(initial=0))
        places = np.flatnonzero(earned)
        best = self.visibility.first(found.rows[places[np.argsort(-scores[places])]], 1)
        earned &= scores >= OF_BEST_RELATED * scores[found.rows.searchsorted(best)].max(initial=0)
        if self.relaxation.has_edits:
            edited = evaluate(self.relaxation.relaxed(learned=False), self.planner.scoring, others, self.ranges)
            earned |= among(found.rows, edited.rows)
        return earned

    def top(self, count: int | None) -> Hits:
        """The first `count` hits of the ranking."""
        planner, visibility = self.planner, self.visibility
        is_plain = not (self.relaxation or visibility.containers or planner.weighting.use_final)
        if is_plain and count and count <= INSERTED_HITS and (union := self.clause.sole_union()):
            keys, boosts, docnums = np.array(union.keys, np.int64), np.array(union.boosts, float), self.snapshot.docnums
            hits, self.match_count = best_of_union(planner.scoring, keys, boosts, visibility.mask, docnums, count)
            return hits
        hits = best(self.scored, self.snapshot.docnums, count)
        if self.related_limit and (count is None or len(hits) < count):
            hits += best(self.related, self.snapshot.docnums, count and count - len(hits))
        return hits

    @property
    def share_searched(self) -> float:
        if self.leaves is None:
            return 1.0
        return float(self.snapshot.leaf_sizes[self.leaves].sum() / max(self.snapshot.live_count, 1))

    def within_leaves(self, found: Matches) -> Matches:
        """Drop the tail's rows outside the leaves searched: they are not in tree order, so `ranges` has them all."""
        collection = self.planner.collection
        if self.leaves is None or not collection or collection.row_count == self.snapshot.base_rows:
            return found
        return found.take(np.isin(collection.leaf_of[found.rows], self.leaves))

    def _evaluate(self, clause: AllOf) -> Matches:
        return self.within_leaves(evaluate(clause, self.planner.scoring, self.visibility.mask, self.ranges))

    def _by_words(self, found: Matches) -> Array:
        """The part of each score that the bare words give."""
        words = self.relaxation.words_alone if self.relaxation else None
        if words is None:
            return found.scores
        clause = AllOf(AnyOf(Listed(found._replace(scores=np.zeros(len(found.rows))), 0.0)))
        clause.optional = words
        return evaluate(clause, self.planner.scoring, self.visibility.mask, self.ranges).scores

    def _visible(self, found: Matches) -> Matches:
        return found.take(self.visibility.passes(found.rows)) if self.visibility.containers else found

    def _cluster_first(self, relaxation: Relaxation, options: Options) -> Matches:
        collection = self.planner.collection
        assert collection
        if options.gamma is not None and collection.settings.preset != "paper":
            raise OptionError("gamma", 'left out unless the index has preset="paper"', options.gamma)
        nearness = collection.ranker.nearness(relaxation.typed)
        least = -np.inf if options.gamma is None else float(options.gamma)
        wanted = float(options.cluster_share * self.snapshot.live_count) if options.cluster_share else np.inf
        self._search_only(chosen := selection.nearest_leaves(nearness, least, self.snapshot.leaf_sizes, wanted))
        found = self._visible(self._evaluate(self.clause))
        if len(found.rows) >= selection.LEAST_MATCHES or options.gamma is not None:
            return found
        self.leaves, self.ranges = None, self.snapshot.all_ranges
        found = self._visible(self._evaluate(self.clause))
        self._search_only(chosen := selection.topped_up(chosen, nearness, collection.leaf_of[found.rows]))
        return found.take(np.isin(collection.leaf_of[found.rows], chosen))

    def _search_only(self, leaves: Array) -> None:
        collection = self.planner.collection
        assert collection
        self.leaves, self.ranges = leaves, selection.ranges_of(leaves, collection.leaf_bounds, collection.row_count)

    def _final(self, found: Matches) -> Matches:
        weighting, searcher = self.planner.weighting, self.planner.searcher
        if not weighting.use_final:
            return found
        pairs = zip(self.snapshot.docnums[found.rows].tolist(), found.scores.tolist(), strict=True)
        return Matches(found.rows, bounded_scores([weighting.final(searcher, *pair) for pair in pairs]))


def _words_part(scores: Array, whoosh: Array, by_words: Array) -> Array:
    """Our scores without what the query's other clauses add."""
    return scores - whoosh + np.minimum(whoosh, by_words).clip(0)


def _below(scores: Array, above: Array) -> Array:
    """Scores in the same order, all under the least of `above`, and positive if that is."""
    if not len(above) or not len(scores):
        return scores
    floor = above.min()
    shares = 0.9 / (2 - scores / (np.abs(scores).max() or 1))
    return floor - (1 - shares) * (abs(floor) or 1)
