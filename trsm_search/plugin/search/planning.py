"""From a Whoosh query to clauses over arrays. What the arrays cannot answer, Whoosh's own matcher does."""

import weakref
from itertools import product
from typing import Any

from whoosh import query, scoring

from trsm_search.arrays import Array
from trsm_search.errors import LimitError
from trsm_search.lazy import lazy
from trsm_search.model.collection import REMEMBERED_WORDS
from trsm_search.model.vocabulary import UNKNOWN
from trsm_search.plugin.info import reader_relaxes
from trsm_search.plugin.queries import Exact
from trsm_search.plugin.search import leaves
from trsm_search.plugin.search.leaves import EXPANDED, FILTERING, SCORED, TYPED
from trsm_search.ranking.clauses import AllOf, AnyOf, Bare, Listed, Several, bare_words, evaluate
from trsm_search.ranking.matching import Matches, bounded
from trsm_search.reading.analysis import Analysis, analyses
from trsm_search.reading.fields import prose_fields
from trsm_search.reading.view import Bm25, View

MAX_DEPTH = 200
_PATTERNS = (query.Prefix, query.Wildcard, query.Regex, query.TermRange, query.FuzzyTerm, query.Variations)
_NUMBER_RANGES = (query.NumericRange, query.DateRange)
_CONJUNCTIONS = (query.And, query.AndNot, query.AndMaybe, query.Require, query.Not)
_UNIONS = (query.Or, query.compound.DefaultOr, query.compound.PreloadedOr, query.compound.SplitOr)


class Planner:
    """Plans queries for one searcher, under one weighting."""

    records_terms = False  # Whoosh scores wildcards differently for a search with terms=True

    def __init__(self, searcher: Any, view: View) -> None:
        self.view, self.snapshot, self.weighting = view, view.snapshot, searcher.weighting
        self._searcher, self.schema = weakref.ref(searcher), searcher.schema  # the searcher keeps its planner
        kind = type(self.weighting)
        self.knows_formula = kind.scorer is scoring.BM25F.scorer and kind.idf is scoring.BM25F.idf
        # An application's own weighting is its ranking, and is left as it is.
        self.may_rerank = self.knows_formula and not self.weighting.use_final and not view.behind
        self.collection = self.snapshot.collection
        self.held = {name: number for number, name in enumerate(view.fields) if self.collection}
        self.scored = {name: n for name, n in self.held.items() if self.knows_formula and self.schema[name].scorable}
        # For the words of scored fields: (field, text) -> its key and itself as a bare word.
        self._keyed: dict[tuple[str, Any], tuple[int, Bare]] = (
            self.collection.memos.setdefault(tuple(self.scored), {}) if self.collection else {}
        )
        given = self.weighting
        self._parameters = (given.K1, given.B, dict(given._field_B)) if self.knows_formula else None
        formulas = [self._bm25(name) or (1.2, 0.75, 1.0) for name in self.held]
        k1 = self.weighting.K1 if self.knows_formula else 1.2
        self.scoring = self.snapshot.scoring(k1, tuple(formula[1:] for formula in formulas))

    @property
    def searcher(self) -> Any:
        return self._searcher()

    def suits(self, weighting: Any) -> bool:
        """Applications assign another weighting to a searcher, and tune the one that it has."""
        known = self._parameters
        return weighting is self.weighting and (not known or known == (weighting.K1, weighting.B, weighting._field_B))

    @lazy
    def chains(self) -> list[Analysis]:
        """The analyzers of the fields that free text searches: the modelled ones or, without a model, the prose."""
        view = self.view
        found = view.analyses or analyses(view.schema, prose_fields(self.searcher.reader()), view.mirror.memos)
        return list(found.values())

    @lazy
    def _text_fields(self) -> list[tuple[Analysis, list[int]]]:
        """Each analyzer with its fields' numbers, or with none unless the arrays score them all."""
        in_arrays = self.scored.keys() >= {name for chain in self.chains for name in chain.names}
        return [(chain, [self.scored[name] for name in chain.names if in_arrays]) for chain in self.chains]

    def relaxable(self, union: AnyOf) -> list[Bare]:
        """A union's bare words, less those that could be a permission on a field which was modelled by a guess.

        A word that is also asked for in the running text is a search: a multi-field parser writes it so.
        """
        if union.is_text or not union.bare or len(sure := self._relaxed_fields) == len(self.view.fields):
            return union.bare
        searched = {word.term for word in union.bare if word.field in sure}
        return [word for word in union.bare if word.term in searched]

    @lazy
    def _relaxed_fields(self) -> list[str]:
        return reader_relaxes(self.searcher.reader()) if self.view.stored else []

    def plan(self, q: Any, role: int, boost: float = 1.0, depth: int = 0) -> AllOf:
        clause = AllOf()
        self._require(q, clause, role, boost, depth)
        return clause

    def plan_text(self, text: str, bare: bool) -> AllOf:
        """Any word of a text, in any modelled field. A repeated word scores once, as Whoosh's parser has it."""
        union, field_count = AnyOf(), len(self.held)
        union.is_text = True
        for chain, numbers in self._text_fields:
            terms = chain.terms(text)
            words = list(map(self.collection.find, dict.fromkeys(terms))) if numbers and self.collection else []
            if words and self.collection and max(words) < self.collection.counted_words:
                union.keys += [word * field_count + number for word in words if word != UNKNOWN for number in numbers]
                union.boosts = [1.0] * len(union.keys)
            else:
                for term, field in product(dict.fromkeys(terms), chain.names):
                    self.add_term(union, field, term, SCORED, 1.0)
            if bare and self.view.fields:
                union.bare += [Bare(field, term, 1.0) for term in terms for field in chain.names]
        return AllOf(union)

    def rows(self, q: Any, depth: int = 0) -> Array:
        """The live rows that a query matches."""
        return self.matches(self.plan(q, FILTERING, 1.0, depth)).rows

    def rows_holding(self, field: str, term: bytes) -> Array:
        return (
            leaves.cluster(self, term).rows
            if field in self.schema.cluster_fields
            else self.view.rows_holding(field, term)
        )

    def term_bytes(self, field: str, text: Any) -> bytes | None:
        """None where Whoosh matches nothing: a field that is unknown or not indexed, or a bad number."""
        try:
            kind = self.schema[field]
            return None if kind.format is None else kind.to_bytes(text)
        except (KeyError, ValueError):
            return None

    def add_term(self, union: AnyOf, field: str, term: bytes, role: int, boost: float) -> None:
        number = (self.scored if role else self.held).get(field)
        if (
            number is not None
            and self.collection
            and (word := self.collection.find(term)) < self.collection.counted_words
        ):
            if word != UNKNOWN:
                union.keys.append(word * len(self.held) + number)
                union.boosts.append(boost)
        elif field in self.schema.cluster_fields:
            union.nested.append(Listed(leaves.cluster(self, term), boost))
        elif role and not self.knows_formula:
            union.nested.append(Listed(leaves.weighted_term(self, field, term), boost))
        else:
            union.nested.append(Listed(self.view.term_matches(field, term, self._bm25(field) if role else None), boost))

    def add(self, q: Any, union: AnyOf, role: int, boost: float, depth: int = 0) -> None:
        """Make a query one more alternative of a union."""
        kind, boost = type(q), bounded(boost)
        if kind is query.Term:
            self._term(q.fieldname, q.text, union, role, boost * q.boost)
        elif depth > MAX_DEPTH:
            raise LimitError(f"The query is nested more than {MAX_DEPTH} levels deep.")
        elif kind in _UNIONS and q.scale and role:
            self._coordinated(q, union, role, boost, depth)
        elif kind in _UNIONS and q.minmatch <= 1:
            boost *= q.boost
            for part in q.subqueries:
                if type(part) is query.Term:  # by far the commonest, and a call costs as much as the work
                    self._term(part.fieldname, part.text, union, role, boost * part.boost)
                else:
                    self.add(part, union, role, boost, depth + 1)
        elif kind in _UNIONS or kind is query.DisjunctionMax:
            choices = [self.plan(part, role, boost * q.boost, depth + 1) for part in q.subqueries]
            if choices:
                union.nested.append(Several(choices, getattr(q, "minmatch", 1), kind is query.DisjunctionMax))
        elif kind in _CONJUNCTIONS:
            union.nested.append(self.plan(q, role, boost, depth))
        elif kind is Exact:
            self.add(q.child, union, min(role, SCORED), boost, depth + 1)
        elif kind is query.ConstantScoreQuery:
            union.nested.append(Listed(leaves.uniform(self.rows(q.child, depth + 1)), bounded(boost * q.score)))
        elif kind in _NUMBER_RANGES and (q.constantscore or not role) and q.fieldname in self.view.schema:
            self.add(q._compile_query(self.searcher.reader()), union, role, boost, depth)
        elif kind is query.TermRange and not role and q.fieldname in self.view.schema and q.fieldname not in self.held:
            union.nested.append(Listed(leaves.term_range(self, q), boost))
        elif kind is query.Every:
            every = self.snapshot.lists.get(("every", q.fieldname), lambda: leaves.every(self, q.fieldname))
            union.nested.append(Listed(every, bounded(boost * q.boost)))
        elif kind in _PATTERNS and q.fieldname in self.scored and q.boost == 1 and getattr(q, "text", True):
            union.nested.append(Listed(leaves.pattern(self, q), boost))
        elif kind is query.Phrase and q.fieldname in self.scored and self.schema[q.fieldname].supports("positions"):
            union.nested.append(Listed(leaves.phrase(self, q), bounded(boost * q.boost)))
        elif q is not query.NullQuery:
            union.nested.append(Listed(leaves.through_whoosh(self, q, role), boost))

    def _require(self, q: Any, clause: AllOf, role: int, boost: float, depth: int) -> None:
        kind, boost = type(q), bounded(boost)
        if depth > MAX_DEPTH:
            raise LimitError(f"The query is nested more than {MAX_DEPTH} levels deep.")
        if kind is query.And and q.subqueries:
            for part in q.subqueries:
                self._require(part, clause, role, boost * q.boost, depth + 1)
        elif kind is query.Not or kind is query.AndNot:
            if kind is query.Not:
                clause.constant += boost
            else:
                self._require(q.a, clause, role, boost, depth + 1)
            clause.prohibited = clause.prohibited or AnyOf()
            self.add(q.query if kind is query.Not else q.b, clause.prohibited, FILTERING, 0.0, depth + 1)
        elif kind is query.AndMaybe:
            self._require(q.a, clause, role, boost, depth + 1)
            clause.optional = clause.optional or AnyOf()
            self.add(q.b, clause.optional, role, boost, depth + 1)
        elif kind is query.Require:
            self._require(q.a, clause, role, boost, depth + 1)
            self._require(q.b, clause, FILTERING, 0.0, depth + 1)
        else:
            clause.required.append(AnyOf())
            if kind is not query.And:  # an empty one matches nothing
                self.add(q, clause.required[-1], role, boost, depth)

    def _term(self, field: str, text: Any, union: AnyOf, role: int, boost: float) -> None:
        known, boost = self._keyed.get((field, text)), boost if boost == 1 else bounded(boost)
        if known:
            union.keys.append(known[0])
            union.boosts.append(boost)
            if role >= TYPED:
                union.bare.append(known[1] if boost == 1 else Bare(field, known[1].term, boost))
        elif (term := self.term_bytes(field, text)) is not None:
            count = len(union.keys)
            self.add_term(union, field, term, role, boost)
            if role >= TYPED and field in self.view.fields:
                union.bare.append(Bare(field, term, boost))
            if len(union.keys) > count and field in self.scored:
                if len(self._keyed) > REMEMBERED_WORDS:
                    self._keyed.clear()
                self._keyed[field, text] = union.keys[-1], Bare(field, term, 1.0)

    def _coordinated(self, q: Any, union: AnyOf, role: int, boost: float, depth: int) -> None:
        """An Or with a bonus for matching more words. Reranking has its own, so only then is Whoosh's not needed."""
        inner = self.plan(query.Or(q.subqueries, boost=q.boost, minmatch=q.minmatch), role, boost, depth)
        if role == EXPANDED and self.may_rerank and bare_words(inner):
            union.nested.append(inner)
        else:
            union.nested.append(Listed(leaves.coordinated(self, q, self.matches(inner).rows), boost))
            union.bare += inner.required[0].bare

    def matches(self, clause: AllOf) -> Matches:
        return evaluate(clause, self.scoring, self.snapshot.live, self.snapshot.all_ranges)

    def _bm25(self, field: str) -> Bm25 | None:
        return leaves.bm25_of(self, self.weighting, field) if self.knows_formula else None
