"""The matches of atoms: the queries that hold no other query. What the arrays cannot answer, Whoosh's matcher does."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from whoosh import query, scoring
from whoosh.reading import TermNotFound

from trsm_search.clusters.membership import Membership
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.source import Entry
from trsm_search.corpus.weighting import damping
from trsm_search.numerics.arrays import NO_MATCHES, Array, Matches
from trsm_search.search.clauses import AllOf, AnyOf
from trsm_search.search.matcher import Matcher
from trsm_search.search.matching import bounded_scores, plain_bm25, plain_idf
from trsm_search.search.quoted import hold_phrase
from trsm_search.whoosh.internals import LENGTHS, b_by_field, pattern_terms, range_holders
from trsm_search.whoosh.segments import Segments

REPLACE_EVERY = 10  # documents, as in Whoosh's collectors


class Bm25(NamedTuple):
    k1: float
    b: float
    average_length: float


class Need(NamedTuple):
    """What a search needs of a clause, beyond its rows."""

    scores: bool = False
    bare_words: bool = False
    reranking: bool = False
    terms: bool = False  # Whoosh scores wildcards differently for a search that records its terms


ROWS, SCORES = Need(), Need(scores=True)


class AtomMatcher(Matcher):
    """Matches for one searcher, under one weighting. `clusters` gives the membership, for the cluster fields."""

    def __init__(
        self, searcher: Any, corpus: Corpus, segments: Segments, clusters: Callable[[], Membership] | None
    ) -> None:
        self.segments, self._clusters = segments, clusters
        self.schema, self.weighting = searcher.schema, searcher.weighting
        self._searcher = weakref.ref(searcher)  # the searcher keeps this object
        weighting, fields = self.weighting, corpus.collection.base.fields
        self.is_bm25 = type(weighting).scorer is scoring.BM25F.scorer and type(weighting).idf is scoring.BM25F.idf
        self._tuning = (weighting.K1, weighting.B, dict(b_by_field(weighting))) if self.is_bm25 else None
        # An application's own weighting is its ranking, and is left as it is.
        self.finishes = bool(weighting.use_final)
        self.reranks = self.is_bm25 and not self.finishes and bool(fields)
        formulas = [self._bm25(weighting, name) if self.is_bm25 else None for name in fields]
        by_field = [damping(*formula, LENGTHS) if formula else LENGTHS for formula in formulas or [None]]
        scored = [name for name, formula in zip(fields, formulas, strict=True) if formula]
        super().__init__(corpus, np.array(by_field), weighting.K1 if self.is_bm25 else 0, scored)

    @property
    def searcher(self) -> Any:
        return self._searcher()

    def suits(self, weighting: Any) -> bool:
        """Applications assign another weighting to a searcher, and tune the one that it has."""
        if weighting is not self.weighting:
            return False
        return not self._tuning or self._tuning == (weighting.K1, weighting.B, b_by_field(weighting))

    def finish(self, found: Matches) -> Matches:
        if not self.finishes:
            return found
        pairs = zip(self.snapshot.docnums[found.rows].tolist(), found.scores.tolist(), strict=True)
        return Matches(found.rows, bounded_scores([self.weighting.final(self.searcher, *pair) for pair in pairs]))

    def term_matches(self, field: str, term: bytes, scores: bool) -> Matches:
        """Whoosh's common weightings are computed from the postings. Any other needs its matcher."""
        if field in self.schema.cluster_fields:
            return self._cluster(term)
        weighting = self.weighting
        if not scores:
            return self._read(field, term, None)
        if type(weighting).idf is scoring.WeightingModel.idf:
            if type(weighting).scorer is scoring.MultiWeighting.scorer:
                weighting = weighting.weightings.get(field, weighting.default)
            scorer = type(weighting).scorer
            if scorer is scoring.BM25F.scorer:
                return self._read(field, term, self._bm25(weighting, field))
            if scorer in (scoring.Frequency.scorer, scoring.TF_IDF.scorer):
                found = self._read(field, term, None)
                has_idf = scorer is scoring.TF_IDF.scorer and len(found.rows)
                return Matches(found.rows, found.scores * self.searcher.idf(field, term)) if has_idf else found
        return self.through_whoosh(query.Term(field, term), SCORES)

    def rows_holding(self, field: str, term: bytes) -> Array:
        is_cluster = field in self.schema.cluster_fields
        return self._cluster(term).rows if is_cluster else self.corpus.rows_holding(field, term)

    def term_bytes(self, field: str, text: Any) -> bytes | None:
        """None where Whoosh matches nothing: a field that is unknown or not indexed, or a bad number."""
        try:
            kind = self.schema[field]
            return None if kind.format is None else kind.to_bytes(text)
        except (KeyError, ValueError):
            return None

    def pattern(self, q: Any, need: Need) -> Matches:
        """A wildcard, range or fuzzy term, scored as whoosh.query.Or scores its terms in each segment."""
        union, flat, terms = AnyOf(), [], dict[bytes, None]()
        for number, reader in enumerate(self.segments.readers):
            found = list(map(self.schema[q.fieldname].to_bytes, pattern_terms(q, reader)))
            terms |= dict.fromkeys(found)
            # With many terms or few documents it picks a matcher that gives every document 1.
            is_small = reader.doc_count_all() <= 5000 and not need.terms
            if len(found) >= query.Or.TOO_MANY_CLAUSES or (len(found) > 2 and is_small):
                flat.append(number)
        for term in terms:
            self.add_term(union, q.fieldname, term, 1.0)
        matches = self.matches(AllOf(union))
        if q.constantscore and flat:
            numbers = np.searchsorted(self.segments.offsets, self.snapshot.docnums[matches.rows], "right") - 1
            matches.scores[np.isin(numbers, flat)] = 1.0
        return matches

    def has_positions(self, field: str) -> bool:
        """Whether the arrays can match and score a phrase in a field."""
        return field in self.scored and self.schema[field].supports("positions")

    def with_phrase(self, field: str, terms: Entry, slop: int = 1) -> Matches:
        """A phrase scores as all its words do, so the arrays find and score the candidates."""
        if not self.has_positions(field):
            return super().with_phrase(field, terms)
        found = self.with_all(field, terms) if terms else NO_MATCHES
        if not len(found.rows):
            return found

        def ask_whoosh(rows: Array) -> Array:
            return self.segments.hold_phrase(field, terms, slop, self.snapshot.docnums[rows])

        return found.take(hold_phrase(self.collection, field, terms, slop, found.rows, ask_whoosh))

    def term_range(self, q: Any) -> Matches:
        """The rows of a range on a field that is not modelled. Ranges of numbers and dates are made of these."""
        segments, bounds = self.segments, (q.fieldname, q.start, q.end, q.startexcl, q.endexcl)
        parts = [
            segments.cached(n, range_holders, *bounds)[0] + offset for n, offset in enumerate(segments.offsets[:-1])
        ]
        return self.snapshot.matches_of(np.concatenate([np.zeros(0, np.int32), *parts]))

    def every(self, field: str | None) -> Matches:
        def find() -> Matches:
            if field is None:
                return uniform(np.flatnonzero(self.snapshot.live).astype(np.int32))
            if field in self.collection.field_numbers:
                return uniform(self.collection.rows_with_field(field))
            return uniform(self.through_whoosh(query.Every(field), ROWS).rows)

        return self.snapshot.matches.fetch(("every", field), find)

    def through_whoosh(self, q: Any, need: Need, simplifying: bool = False) -> Matches:
        """Step through every match. Whoosh's shortcuts for the top few can skip good ones and return deleted ones."""
        docnums, scores = list[int](), list[float]()
        context = self.searcher.context(needs_current=need.terms) if need.scores else self.searcher.boolean_context()
        for searcher, offset in self.searcher.leaf_searchers():
            try:
                matcher = q.matcher(searcher, context)
            except TermNotFound:
                continue
            first = len(docnums)
            while matcher.is_active():
                if simplifying and not (len(docnums) - first) % REPLACE_EVERY:
                    matcher = matcher.replace(0)
                    if not matcher.is_active():
                        break
                docnums.append(matcher.id() + offset)
                scores.append(matcher.score() if need.scores else 0.0)
                matcher.next()
        distinct, places = np.unique(np.array(docnums, np.int64), return_index=True)
        return self.snapshot.matches_of(distinct, bounded_scores(scores)[places])

    def _bm25(self, weighting: Any, field: str) -> Bm25 | None:
        """None for a field without lengths, where BM25F scores a term by its weight."""
        if not self.schema[field].scorable:
            return None
        b = b_by_field(weighting).get(field, weighting.B)
        return Bm25(weighting.K1, b, self.searcher.avg_field_length(field) or 1)

    def _read(self, field: str, term: bytes, bm25: Bm25 | None) -> Matches:
        """A term's postings, scored by BM25 or else by their weights."""

        def scored() -> Matches:
            docnums, scores, lengths = self.segments.postings(field, term, with_lengths=bm25 is not None)
            if bm25 and len(docnums):
                idf = plain_idf(len(docnums), self.snapshot.document_count)
                scores = plain_bm25(idf, scores, damping(*bm25, LENGTHS)[lengths], bm25.k1)
            return self.snapshot.matches_of(docnums, scores)

        return self.snapshot.matches.fetch((field, term, bm25), scored)

    def _cluster(self, cluster_id: bytes) -> Matches:
        if self._clusters is None:
            return NO_MATCHES
        # An index that is behind shares its snapshot with one that has no usable model, so the tag is in the key.
        membership, snapshot = self._clusters(), self.snapshot
        return snapshot.matches.fetch(
            (cluster_id, membership.tag), lambda: snapshot.matches_of(membership.docnums_in(cluster_id))
        )


def uniform(rows: Array) -> Matches:
    return Matches(rows, np.ones(len(rows)))
