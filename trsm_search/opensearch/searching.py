"""One search from start to end: correct the words, choose the shards, retrieve, rerank, and find related documents."""

import zlib
from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.records import NO_ROW
from trsm_search.errors import LimitError, OptionError
from trsm_search.numerics.arrays import Matches
from trsm_search.numerics.cache import lazy
from trsm_search.opensearch import queries
from trsm_search.opensearch.following import State
from trsm_search.opensearch.reranking import PoolRanking, Reranker
from trsm_search.opensearch.server import Json
from trsm_search.opensearch.streaming import EVERYTHING, LARGEST_PAGE, NUMBERS_ONLY
from trsm_search.opensearch.visibility import Sight
from trsm_search.search.cluster_first import LEAST_MATCHES
from trsm_search.search.correcting import COMPLETED, MOST_CORRECTED, ONE_SLIP_FROM, VARIANT_WEIGHT
from trsm_search.search.matcher import split_unfinished
from trsm_search.search.options import Options
from trsm_search.search.ranker import HEAD
from trsm_search.search.top import falling

# The first 20 hits are the best of the server's first 100, and the hits up to 1,000 are the rest of its first 1,000,
# reranked. Any others keep its order. So a first page is cheap, and no page depends on which others are asked for.
TIERS = ((20, 100), (1000, 1000))
SHORT_SOURCE = 3000  # characters. Documents this short come with the hits, which saves a request.
MOST_CLAUSES = 1024  # the default of indices.query.bool.max_clause_count
SPARE_CLAUSES = 124  # for the filter
PHRASE_SLOP = 3
CANDIDATES, EXAMPLES = 20, 5  # of the words that a mistyped one may be, and of the visible documents that hold each
NEARNESS_POWER = 8  # a shard is chosen by its nearest leaves, far more than by its many others


class Hit(NamedTuple):
    found: Json  # as the server gave it
    score: float
    related: bool = False


class Search:
    """The full ranking for one query. Pages are slices of it, and what the first does not need is left until asked."""

    def __init__(self, state: State, text: str | None, filters: list[Json], options: Options) -> None:
        self.state, self.text, self.filters, self.options = state, text, filters, options
        self.sight, self.shards = Sight(state, filters), list[int]()
        self._tiers: dict[int, tuple[list[Hit], bool]] = {}
        if options.narrows and not state.manifest.routing:
            remedy = "left out unless the index is a copy that `route` has made"
            raise OptionError("cluster_share", remedy, options.cluster_share)
        self.plan = self._planned() if text and options.needs_words else None
        self.reranks = bool(self.plan and self.plan.query and options.reranks)
        self.query = EVERYTHING if text is None else queries.as_typed(text, state.learned.fields)
        self._entries: list[tuple[tuple[bytes, ...], float]] = []  # what is searched for besides the text
        if self.plan and (corrector := self.plan.corrector):
            self._entries = [(entry, 1.0) for entry in corrector.replaced.values()]
            self._entries += [(entry, VARIANT_WEIGHT) for each in corrector.variants.values() for entry in each]
            self.query = queries.any_of(
                [self.query, queries.holding(state.mapping, self._entries, state.learned.fields)]
            )
        if options.narrows and (shards := self._nearest_shards()):
            self.shards = shards
            if len(self._first) < LEAST_MATCHES:
                self.shards = []
                del self._first

    def hits(self, start: int, stop: int, sort: list[Json] | None = None) -> list[Hit]:
        if stop > (window := self.state.mapping.window):
            raise LimitError(f"offset + limit is {stop:,}, and the index's max_result_window is {window:,}.")
        if sort:
            return self._sorted(sort, start, stop)
        if not self.reranks:
            return self._plain(self.query, start, stop)
        hits, has_more = self._reranked(0)
        if stop > len(hits) and has_more:
            hits, has_more = self._reranked(1)
        if stop > TIERS[1][1] and has_more:
            hits = hits + _under(hits, self._plain(self.query, TIERS[1][1], stop))
        if stop > len(hits):
            hits = hits + _under(hits, self.related)
        return hits[start:stop]

    @property
    def everything(self) -> Json:
        """The query for the matches and the related documents."""
        ids = [hit.found["_id"] for hit in self.related]
        return queries.any_of([self.query, {"ids": {"values": ids, "boost": 0}}]) if ids else self.query

    def request(self, query: Json, **body: Any) -> Json:
        """To the chosen shards. The same query goes to the same copies of them, whose ties fall the same way."""
        body = {"query": queries.filtered(query, self.filters), "track_total_hits": False} | body
        where, routing = {"preference": f"trsm{zlib.crc32(repr(self.text).encode())}"}, self.state.manifest.routing
        if self.shards and routing:
            where["routing"] = ",".join(routing[shard] for shard in self.shards)
        return self.state.server.search(body, **where)

    @lazy
    def match_count(self) -> int:
        return int(self.request(self.query, size=0, track_total_hits=True)["hits"]["total"]["value"])

    @lazy
    def related(self) -> list[Hit]:
        ranking = self.with_related
        return _hits(ranking, ranking.related, True) if ranking else []

    @lazy
    def with_related(self) -> PoolRanking | None:
        """The first tier with the candidates for related documents. What it adds is shown, so it always asks."""
        if not self.reranks:
            return None
        ranking = self._reranker.ranking(self._first, [], self.plan, True)
        if not (ranking.query and ranking.expands and self.options.related):
            return ranking
        term, fields, strengths = ranking.matcher.collection.term, self.state.learned.fields, dict[Any, float]()
        for members in ranking.query.members.values():
            for entry, strength in [
                *(((term(w),), s) for w, s in members.close),
                *(m[:2] for m in members.close_substitutes),
            ]:
                strengths[entry] = strengths.get(entry, 0) + float(strength)
        room = (
            (MOST_CLAUSES - SPARE_CLAUSES) // len(fields) - len(ranking.query.bare) // len(fields) - len(self._entries)
        )
        strongest = sorted(strengths.items(), key=lambda each: -each[1])
        sizes = np.cumsum([len(entry) for entry, _ in strongest])
        if not (entries := strongest[: np.count_nonzero(sizes <= room)]):
            return ranking
        holding = queries.holding(self.state.mapping, entries, fields, PHRASE_SLOP)
        others = self._retrieve({"bool": {"must": holding, "must_not": self.query}}, max(HEAD, self.options.related))
        ids = {hit["_id"] for hit in self._first}  # one of them may have been rewritten since
        others = [hit for hit in others if hit["_id"] not in ids]
        return self._reranker.ranking(self._first, others, self.plan, True) if others else ranking

    @lazy
    def _reranker(self) -> Reranker:
        return Reranker(self.state, self.sight, self.text or "", self.options)

    @lazy
    def _first(self) -> list[Json]:
        return self._retrieve(self.query, TIERS[0][1])

    def _retrieve(self, query: Json, count: int) -> list[Json]:
        state, size = self.state, min(count, self.state.mapping.window, LARGEST_PAGE)
        if state.mapping.shards == 1 and state.is_mostly_learned and (hits := self._by_number(query, size)) is not None:
            return hits
        body = {"_source": state.manifest.source_length <= SHORT_SOURCE, "seq_no_primary_term": True}
        return list(self.request(query, size=size, **body)["hits"]["hits"])

    def _by_number(self, query: Json, size: int) -> list[Json] | None:
        """In one shard, a _seq_no is enough to know a base row by. None if the index changed between our requests."""
        hits, learned = self.request(query, size=size, **NUMBERS_ONLY)["hits"]["hits"], self.state.learned
        if hits and hits[0]["_index"] != self.state.mapping.index:
            return None
        others = {}
        for hit, row in zip(hits, learned.rows_numbered([hit["_seq_no"] for hit in hits]), strict=True):
            if row == NO_ROW:
                others[hit["_seq_no"]] = hit
            else:
                hit["_id"] = learned.ids[row]
        if others:
            answer = self.request({"terms": {"_seq_no": list(others)}}, size=len(others), seq_no_primary_term=True)
            for found in answer["hits"]["hits"]:
                others.pop(found["_seq_no"]).update(_id=found["_id"], _source=found["_source"])
        return None if others else hits

    def _sorted(self, sort: list[Json], start: int, stop: int) -> list[Hit]:
        related = {hit.found["_id"] for hit in self.related}
        hits = self._plain(self.everything, start, stop, sort=sort, track_scores=True)
        return [hit._replace(related=hit.found["_id"] in related) for hit in hits]

    def _plain(self, query: Json, start: int, stop: int, **body: Any) -> list[Hit]:
        body |= {"from": start, "size": stop - start, "seq_no_primary_term": True, "_source": stop - start <= HEAD}
        return [Hit(hit, hit["_score"] or 0.0) for hit in self.request(query, **body)["hits"]["hits"]]

    def _reranked(self, tier: int) -> tuple[list[Hit], bool]:
        """The hits up to the end of a tier, and whether there may be more matches."""
        if tier not in self._tiers:
            kept, depth = TIERS[tier]
            found = self._retrieve(self.query, depth) if tier else self._first
            ranking = self._reranker.ranking(found, [], self.plan, self.sight.hides_any)
            hits = _hits(ranking, ranking.scored) if found else []
            if tier:
                before = self._reranked(tier - 1)[0]
                shown = {hit.found["_id"] for hit in before}
                hits = before + _under(before, [hit for hit in hits if hit.found["_id"] not in shown])
            self._tiers[tier] = (hits[:kept], True) if len(found) == depth else (hits, False)
        return self._tiers[tier]

    def _planned(self) -> PoolRanking:
        """A ranking of no matches, which settles the corrections. Those are shown, so the server is always asked."""
        plan, text = self._reranker.ranking([], [], None, False), self.text or ""
        if not plan.query or not self.options.expand:
            return plan
        typed = list(dict.fromkeys(word.term for word in plan.visibility.clause.required[0].bare))
        if not (self.sight.hides_any or (plan.corrector and (plan.corrector.replaced or self.options.partial))):
            return plan
        speller, spellings, held = plan.matcher.collection.speller, plan.matcher.spellings(text), self.sight.held(typed)
        forms = [form for spelling in spellings.values() for form in speller.alike(spelling)]
        for term in [term for term in typed if term not in held][:MOST_CORRECTED]:
            if len(spelling := spellings.get(term, "")) >= ONE_SLIP_FROM:
                near = sorted(speller.near(spelling, term, 2), key=lambda each: each[1])
                forms += [form for form, _ in near[:CANDIDATES]]
        if self.options.partial and (unfinished := split_unfinished(text)[1]):
            forms += speller.starting(unfinished, COMPLETED)
        terms = [term for term in dict.fromkeys(speller.term_of(form.word) for form in forms) if term not in typed]
        examples = {hit["_id"]: hit for hit in self.sight.examples(terms, EXAMPLES)}
        return self._reranker.ranking([], list(examples.values()), None, True)

    def _nearest_shards(self) -> list[int]:
        """None are named if all are to be asked, as for a word that the sample lacks, which may be anywhere."""
        query, counts = self.plan and self.plan.query, self.state.learned.leaf_shards
        count = max(round((self.options.cluster_share or 1) * self.state.mapping.shards), 1)
        if not query or count >= self.state.mapping.shards:
            return []
        words = query.weighted.words
        if not len(words) or words.max() >= self.state.learned.model.base.vocabulary.size:
            return []
        nearness = self._reranker.engine.ranker.nearness(query.weighted, query.weights)
        return sorted(np.argsort(-(nearness.clip(0) ** NEARNESS_POWER @ counts), kind="stable")[:count].tolist())


def _hits(ranking: PoolRanking, scored: Matches, related: bool = False) -> list[Hit]:
    rows, scores = scored.take(falling(scored.scores, scored.rows))
    return [Hit(ranking.hits[row], score, related) for row, score in zip(rows.tolist(), scores.tolist(), strict=True)]


def _under(before: list[Hit], hits: list[Hit]) -> list[Hit]:
    """Hits in the same order, scaled so that scores never rise down the list."""
    if not before or not hits or hits[0].score < before[-1].score:
        return hits
    scale = 0.99 * before[-1].score / (hits[0].score or 1)
    return [hit._replace(score=hit.score * scale) for hit in hits]
