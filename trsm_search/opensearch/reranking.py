"""The engine's Ranking, run over the hits that the server has returned."""

import copy
from typing import Any, NamedTuple

import numpy as np

from trsm_search.clusters.membership import Membership
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.spelling import entry_for
from trsm_search.corpus.weighting import K1, B, damping
from trsm_search.numerics.arrays import Array, Matches
from trsm_search.numerics.cache import lazy
from trsm_search.opensearch.following import State
from trsm_search.opensearch.lexicon import Stretch
from trsm_search.opensearch.pool import Pool, PoolTolerance
from trsm_search.opensearch.server import Json
from trsm_search.opensearch.source import LENGTHS, Documents
from trsm_search.opensearch.streaming import hits_with_ids
from trsm_search.opensearch.visibility import PoolVisibility, Sight
from trsm_search.search.clauses import BareWord, bare_words
from trsm_search.search.correcting import Corrector
from trsm_search.search.matcher import Matcher
from trsm_search.search.options import Options
from trsm_search.search.ranker import Ranker, SignalRanker
from trsm_search.search.ranking import Ranking
from trsm_search.search.rewriting import RewrittenQuery, Typed
from trsm_search.search.weights import WEIGHTS
from trsm_search.thesaurus.tolerance import Tolerance


class _Searchable(NamedTuple):
    tolerance: Tolerance
    membership: Membership
    ranker: Ranker


class PoolRanking(Ranking):
    """Its matches are the server's, and its corrections those of the `plan`, a ranking that was made before them."""

    def __init__(
        self,
        model: _Searchable,
        visibility: PoolVisibility,
        options: Options,
        text: str,
        hits: dict[int, Json],
        matched: Array,
        plan: "PoolRanking | None",
    ) -> None:
        self.hits, self._matched, self._plan = hits, matched, plan
        super().__init__(model, visibility, options, text)

    @lazy
    def matches(self) -> Matches:
        """One that the server matched by more than its words, as by a synonym filter of its own, scores 0."""
        mask, scores = np.zeros(len(self.snapshot.live), bool), np.zeros(len(self._matched))
        mask[self._matched] = True
        found = self.evaluate(self.clause, mask)
        scores[self._matched.searchsorted(found.rows)] = found.scores
        return Matches(self._matched, scores)

    def _rewritten(self, typed: Typed) -> RewrittenQuery:
        if self._plan:
            return super()._rewritten(typed)
        # A plan only corrects words and chooses shards, so it need not ask what supports their members.
        query = RewrittenQuery(self.model.tolerance, self.visibility, self.clause, WEIGHTS, typed)
        query.look_up(learned=False)
        return query

    def _as_meant(self, bare: list[BareWord], text: str | None) -> Typed:
        if self._plan is None:
            return super()._as_meant(bare, text)
        if decided := self._plan.corrector:
            self.corrector = corrector = Corrector(self.visibility, text)
            corrector.replaced, corrector.variants = decided.replaced, decided.variants
            self.clause = corrector.applied(self.clause)
        return Typed(text, bare_words(self.clause), self._plan.query.spellings if self._plan.query else {})


class Reranker:
    """For one search."""

    def __init__(self, state: State, sight: Sight, text: str, options: Options) -> None:
        self.state, self.sight, self.text, self.engine = state, sight, text, state.engine()
        self.options = options._replace(cluster_share=None, without=())  # both are applied before a Ranking is made
        self.lexicon, self.tolerance = state.learned.lexicon(self.engine), self.engine.tolerance
        for analyzer in state.learned.analyzers.values():
            self.lexicon.learn(analyzer, set(text.split()))
        if options.without:
            self.tolerance = self.tolerance.without([entry_for(self.engine.corpus, word) for word in options.without])
        lengths: Any = np.maximum(state.manifest.field_lengths, 1e-9)[:, None]
        self._damping = damping(K1, B, lengths, LENGTHS)

    def ranking(self, matches: list[Json], others: list[Json], plan: PoolRanking | None, asks: bool) -> PoolRanking:
        """Of a pool of visible hits. With `asks`, it uses only what visible documents support."""
        learned, (hits, tail) = self.state.learned, self._rows([*matches, *others])
        pool = Pool(
            self.lexicon, np.array(sorted(hits)[: len(hits) - len(tail)], np.int32), tail, self.state.is_mostly_learned
        )
        whole = self.engine.corpus.source

        def read(row: int) -> Json:
            if row not in hits:
                return whole.stored_fields(row)
            load_sources(self.state, [hits[row]], self.sight.filters)
            return self.state.mapping.texts(hits[row].get("_source", {}), learned.fields)

        source = Documents(learned.analyzers, learned.ids, read)
        source.collection, membership = pool, copy.copy(self.engine.membership)
        membership.snapshot = pool.snapshot(membership.snapshot, learned.docnums)
        matcher = Matcher(Corpus(membership.snapshot, source, learned.fields), self._damping, K1, learned.fields)
        ranker = SignalRanker(membership, learned.model.leaf_words, learned.model.links)
        model = _Searchable(PoolTolerance(self.tolerance, pool), membership, ranker)

        mask, is_match = np.zeros(pool.row_count, bool), set(map(id, matches))
        mask[pool.rows] = True
        matched = np.array(sorted(row for row, hit in hits.items() if id(hit) in is_match), np.int32)
        visibility = PoolVisibility(
            matcher, matcher.any_word(self.text, True, self.options.partial), mask, self.sight, asks
        )
        if asks and plan:
            visibility.wanted = []
            PoolRanking(model, visibility, self.options, self.text, hits, matched, plan)
            self.sight.visible(visibility.wanted)
            visibility.wanted = None
        return PoolRanking(model, visibility, self.options, self.text, hits, matched, plan)

    def _rows(self, hits: list[Json]) -> tuple[dict[int, Json], list[list[Stretch]]]:
        """Each hit by its row, and the stretches of those that are no row of the base."""
        learned, mapping, remembered = self.state.learned, self.state.mapping, self.lexicon.documents
        by_row, others = dict[int, Json](), list[Json]()
        for hit in hits:
            row = learned.row_of(hit, mapping)
            if row is None or by_row.setdefault(row, hit) is not hit:
                others.append(hit)
        stretches = [remembered.get((hit["_id"], hit["_seq_no"])) for hit in others]
        load_sources(
            self.state, [hit for hit, its in zip(others, stretches, strict=True) if not its], self.sight.filters
        )
        unread = []
        for at, hit in enumerate(others):
            if stretches[at] is None and "_source" in hit:
                row = learned.row_of(hit, mapping)
                if row is None or by_row.setdefault(row, hit) is not hit:
                    unread.append(at)
        texts = [mapping.texts(others[at]["_source"], learned.fields) for at in unread]
        for at, read in zip(unread, self.lexicon.read(texts), strict=True):
            stretches[at] = remembered.keep((others[at]["_id"], others[at]["_seq_no"]), read)
        tail = [(hit, each) for hit, each in zip(others, stretches, strict=True) if each is not None]
        by_row.update(enumerate((hit for hit, _ in tail), learned.model.base.rows))
        return by_row, [each for _, each in tail]


def load_sources(state: State, hits: list[Json], filters: list[Json]) -> None:
    """Give the hits that have no _source theirs. One that has been deleted or hidden meanwhile gets none."""
    lacking = {hit["_id"]: hit for hit in hits if "_source" not in hit}
    for found in hits_with_ids(state.server, state.mapping, list(lacking), True, filters):
        lacking[found["_id"]].update(_source=found["_source"], _seq_no=found["_seq_no"])
