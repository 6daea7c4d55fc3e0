"""From a tree of Whoosh queries to the engine's clauses."""

import logging
import sys
from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from whoosh import query

from trsm_search.clusters.membership import Membership
from trsm_search.corpus.collection import Collection
from trsm_search.corpus.corpus import Corpus
from trsm_search.errors import LimitError
from trsm_search.numerics.arrays import Array, Matches, among
from trsm_search.numerics.cache import Cache
from trsm_search.search.clauses import AllOf, AnyOf, AtLeast, BareWord, Prescored, bare_words
from trsm_search.search.matching import bounded
from trsm_search.whoosh.atoms import ROWS, AtomMatcher, Need, uniform
from trsm_search.whoosh.internals import compiled_range
from trsm_search.whoosh.queries import Exact
from trsm_search.whoosh.segments import Segments

log = logging.getLogger("trsm_search")

MAX_DEPTH = 200
REMEMBERED_WORDS = 200_000
_PATTERNS = (query.Prefix, query.Wildcard, query.Regex, query.TermRange, query.FuzzyTerm, query.Variations)
_NUMBER_RANGES = (query.NumericRange, query.DateRange)
_CONJUNCTIONS = (query.And, query.AndNot, query.AndMaybe, query.Require, query.Not)
_UNIONS = (query.Or, query.compound.DefaultOr, query.compound.PreloadedOr, query.compound.SplitOr)
# For each collection: from a Term's field and text to its key and its bare word. Finding those is most of translating.
_KEYS: WeakKeyDictionary[Collection, Cache[tuple[int, BareWord]]] = WeakKeyDictionary()


class Translator(AtomMatcher):
    def __init__(
        self, searcher: Any, corpus: Corpus, segments: Segments, clusters: Callable[[], Membership] | None = None
    ) -> None:
        super().__init__(searcher, corpus, segments, clusters)
        own = Cache[tuple[int, BareWord]](REMEMBERED_WORDS)
        self._keys = _KEYS.setdefault(self.collection, own) if len(self.scored) == self.collection.field_count else own

    def clause(self, q: Any, need: Need, boost: float = 1.0, depth: int = 0) -> AllOf:
        clause = AllOf()
        self._require(q, clause, need, boost, depth)
        return clause

    def rows(self, q: Any, depth: int = 0) -> Array:
        """The live rows that a query matches."""
        clause = self.clause(q, ROWS, 1.0, depth)
        if type(q) is query.Term and (listed := clause.required[0].nested) and isinstance(listed[0], Prescored):
            return listed[0].matches.rows  # the usual filter, which has been read already
        return self.matches(clause).rows

    def check_excludable(self, q: Any) -> None:
        """Without a usable model every cluster is empty, so excluding one would let its documents through."""
        problem = self._clusters and self.searcher.view.problem
        if problem and any(leaf.field() in self.schema.cluster_fields for leaf in q.leaves()):
            raise problem.with_traceback(None)

    def _add(self, q: Any, union: AnyOf, need: Need, boost: float, depth: int) -> None:
        """Make a query one more alternative of a union."""
        kind, boost = type(q), bounded(boost)
        if kind is query.Term:
            self._term(q.fieldname, q.text, union, need, boost * q.boost)
        elif depth > MAX_DEPTH:
            raise LimitError(f"The query is nested more than {MAX_DEPTH} levels deep.")
        elif kind in _UNIONS and q.scale and need.scores:
            self._coordinated(q, union, need, boost, depth)
        elif kind in _UNIONS and q.minmatch <= 1:
            boost *= q.boost
            for part in q.subqueries:
                if type(part) is query.Term:  # by far the commonest, and a call costs as much as the work
                    self._term(part.fieldname, part.text, union, need, boost * part.boost)
                else:
                    self._add(part, union, need, boost, depth + 1)
        elif kind in _UNIONS or kind is query.DisjunctionMax:
            choices = [self.clause(part, need, boost * q.boost, depth + 1) for part in q.subqueries]
            if choices:
                union.nested.append(AtLeast(choices, getattr(q, "minmatch", 1), kind is query.DisjunctionMax))
        elif kind in _CONJUNCTIONS:
            union.nested.append(self.clause(q, need, boost, depth))
        elif kind is Exact:
            self._add(q.child, union, need._replace(bare_words=False, reranking=False), boost, depth + 1)
        elif kind is query.ConstantScoreQuery:
            union.nested.append(Prescored(uniform(self.rows(q.child, depth + 1)), bounded(boost * q.score)))
        elif kind in _NUMBER_RANGES and (q.constantscore or not need.scores) and q.fieldname in self.segments.schema:
            self._add(compiled_range(q, self.searcher.reader()), union, need, boost, depth)
        elif kind is query.TermRange and not need.scores and self._is_unmodelled(q.fieldname):
            union.nested.append(Prescored(self.term_range(q), boost))
        elif kind is query.Every:
            union.nested.append(Prescored(self.every(q.fieldname), bounded(boost * q.boost)))
        elif kind in _PATTERNS and q.fieldname in self.scored and q.boost == 1 and getattr(q, "text", True):
            if need.reranking and "flask_whooshee" in sys.modules and getattr(q, "text", "")[:1] == "*":
                _warn_of_substrings()
            union.nested.append(Prescored(self.pattern(q, need), boost))
        elif kind is query.Phrase and self.has_positions(q.fieldname):
            terms = tuple(map(self.schema[q.fieldname].to_bytes, q.words))
            union.nested.append(Prescored(self.with_phrase(q.fieldname, terms, q.slop), bounded(boost * q.boost)))
        elif q is not query.NullQuery:
            union.nested.append(Prescored(self.through_whoosh(q, need), boost))

    def _require(self, q: Any, clause: AllOf, need: Need, boost: float, depth: int) -> None:
        kind, boost = type(q), bounded(boost)
        if depth > MAX_DEPTH:
            raise LimitError(f"The query is nested more than {MAX_DEPTH} levels deep.")
        if kind is query.And and q.subqueries:
            for part in q.subqueries:
                self._require(part, clause, need, boost * q.boost, depth + 1)
        elif kind is query.Not or kind is query.AndNot:
            if kind is query.Not:
                clause.constant += boost
            else:
                self._require(q.a, clause, need, boost, depth + 1)
            clause.prohibited = clause.prohibited or AnyOf()
            excluded = q.query if kind is query.Not else q.b
            self._add(excluded, clause.prohibited, ROWS, 0.0, depth + 1)
            self.check_excludable(excluded)
        elif kind is query.AndMaybe:
            self._require(q.a, clause, need, boost, depth + 1)
            clause.optional = clause.optional or AnyOf()
            self._add(q.b, clause.optional, need, boost, depth + 1)
        elif kind is query.Require:
            self._require(q.a, clause, need, boost, depth + 1)
            self._require(q.b, clause, ROWS, 0.0, depth + 1)
        else:
            clause.required.append(AnyOf())
            if kind is not query.And:  # an empty one matches nothing
                self._add(q, clause.required[-1], need, boost, depth)

    def _is_unmodelled(self, field: str) -> bool:
        return field in self.segments.schema and field not in self.collection.field_numbers

    def _term(self, field: str, text: Any, union: AnyOf, need: Need, boost: float) -> None:
        known, boost = self._keys.get((field, text)), boost if boost == 1 else bounded(boost)
        if known:
            union.keys.append(known[0])
            union.boosts.append(boost)
            if need.bare_words:
                union.bare.append(known[1] if boost == 1 else BareWord(field, known[1].term, boost))
        elif (term := self.term_bytes(field, text)) is not None:
            count = len(union.keys)
            self.add_term(union, field, term, boost, need.scores)
            if need.bare_words and field in self.corpus.fields:
                union.bare.append(BareWord(field, term, boost))
            if len(union.keys) > count and field in self.scored:
                self._keys.keep((field, text), (union.keys[-1], BareWord(field, term, 1.0)))

    def _coordinated(self, q: Any, union: AnyOf, need: Need, boost: float, depth: int) -> None:
        """An Or with a `scale`, which gives a bonus for matching more words.

        Reranking rewards that in its own way. Otherwise only Whoosh can score it, since its scores change each time
        that it simplifies its matcher.
        """
        inner = self.clause(query.Or(q.subqueries, boost=q.boost, minmatch=q.minmatch), need, boost, depth)
        if need.reranking and self.reranks and bare_words(inner):
            union.nested.append(inner)
            return
        rows, scored = self.matches(inner).rows, self.through_whoosh(q, need, simplifying=True)
        scores = np.zeros(len(rows))
        scores[among(rows, scored.rows)] = scored.scores[among(scored.rows, rows)]
        union.nested.append(Prescored(Matches(rows, scores), boost))
        union.bare += inner.required[0].bare


@cache
def _warn_of_substrings() -> None:
    log.warning(
        "trsm_search: Flask-Whooshee searches for *word*, and wildcards are neither reranked nor expanded. "
        "Pass match_substrings=False to whooshee_search."
    )
