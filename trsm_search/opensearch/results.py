"""One page of a search, as plain dicts, with what else can be asked about it."""

from typing import Any, NamedTuple

from trsm_search.corpus.excerpts import TITLE_FIELDS, Mark, worth_of
from trsm_search.corpus.field_names import CLUSTER_FIELDS
from trsm_search.corpus.passages import PASSAGE_CHARACTERS, Passage, best_passage
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.errors import LimitError, TrsmError
from trsm_search.numerics.cache import lazy
from trsm_search.opensearch.following import State
from trsm_search.opensearch.reranking import load_sources
from trsm_search.opensearch.searching import Hit, Search
from trsm_search.opensearch.server import Json
from trsm_search.search.correcting import Correction
from trsm_search.search.expansion import AddedWord, Expansion
from trsm_search.sources.outlines import OUTLINE, headings_of

MOST_VALUES = 10_000  # of one facet; search.max_buckets is 65,535 by default


class Marked(NamedTuple):
    """A hit's texts with the query's words marked, and the field and the passage that answer it best."""

    texts: Json
    marks: dict[str, list[Mark]]
    field: str
    passage: Passage


class Results(list[dict[str, Any]]):
    """A list of hits: id, score, related, passage, heading, anchor, and the fields of the document's _source.

    A field that is named like one of our keys gains "_column". Counts, facets and `expansion` are asked of the server
    when they are first read.
    """

    def __init__(self, search: Search, hits: list[Hit]) -> None:
        self._search, self._state = search, search.state
        load_sources(search.state, [hit.found for hit in hits], search.filters)
        self._hits = [hit for hit in hits if "_source" in hit.found]
        super().__init__(map(self._row, range(len(self._hits))))

    @property
    def total(self) -> int:
        """How many hits all the pages have, related ones included."""
        return self._search.match_count + self.related_count

    @property
    def related_count(self) -> int:
        """How many of those are related documents."""
        return len(self._search.related)

    @property
    def corrections(self) -> list[Correction]:
        """(typed, searched) for each word that was corrected."""
        plan = self._search.plan
        return plan.corrector.corrections if plan and plan.corrector else []

    @property
    def unmatched(self) -> list[str]:
        """The words that no visible document holds, and that nothing was found for."""
        return self._search.plan.unmatched if self._search.plan else []

    @lazy
    def expansion(self) -> list[AddedWord]:
        """(word, weight, source) for each word that was added, heaviest first."""
        return self._expansion.words() if self._expansion else []

    @property
    def shards_searched(self) -> int:
        """How many shards were asked for hits."""
        return len(self._search.shards) or self._state.mapping.shards

    @property
    def share_searched(self) -> float:
        """Those shards, as a share of all."""
        return self.shards_searched / self._state.mapping.shards

    def facet(self, column: str) -> dict[Any, int]:
        """How many of all the hits have each value of a field, the commonest first. None counts those with none."""
        state = self._state
        if column in (state.learned.settings.prefix + kind for kind in CLUSTER_FIELDS):
            check_written(state)
        field = {"field": state.mapping.column(column, "A facet's column")}
        aggs = {"by": {"terms": field | {"size": MOST_VALUES}}, "none": {"missing": field}}
        found = self._search.request(self._search.everything, size=0, aggs=aggs)["aggregations"]
        if found["by"]["sum_other_doc_count"]:
            raise LimitError(f"The hits have more than {MOST_VALUES:,} values of {column}: narrow the search.")
        counts = {bucket.get("key_as_string", bucket["key"]): bucket["doc_count"] for bucket in found["by"]["buckets"]}
        return counts | ({None: found["none"]["doc_count"]} if found["none"]["doc_count"] else {})

    def marked(self, number: int) -> Marked:
        hit, learned = self._hits[number], self._state.learned
        texts = self._state.mapping.texts(hit.found["_source"], learned.fields)
        kinds = dict.fromkeys(self._expansion.terms() if hit.related and self._expansion else (), "added")
        kinds |= dict.fromkeys(self._terms, "typed")
        tokens = {name: learned.analyzers[name].tokens(texts[name]) for name in learned.fields}
        marks = {n: [Mark(*t[1:], t.term, kinds[t.term]) for t in tokens[n] if t.term in kinds] for n in learned.fields}
        field = max(self._bodies, key=lambda name: (worth_of(marks[name])[0], len(texts[name])))
        idfs = {term: self._idf(term) for term in dict.fromkeys([*self._terms, *kinds])}
        return Marked(texts, marks, field, best_passage(texts[field], headings_of(texts, field), tokens[field], idfs))

    @lazy
    def _expansion(self) -> Expansion | None:
        ranking = self._search.with_related
        return Expansion(ranking, ranking.query) if ranking and ranking.query else None

    @lazy
    def _terms(self) -> list[bytes]:
        """Those that were searched for, in the query's order."""
        plan, analyzers = self._search.plan, self._state.learned.analyzers.values()
        if not plan or not plan.query:
            return [term for analyzer in analyzers for term in analyzer.terms(self._search.text or "")]
        variants = plan.corrector.variants.values() if plan.corrector else ()
        return [*plan.query.boosts, *(term for entries in variants for entry in entries for term in entry)]

    @lazy
    def _bodies(self) -> list[str]:
        fields = self._state.learned.fields
        return [name for name in fields if name not in TITLE_FIELDS] or fields

    def _idf(self, term: bytes) -> float:
        base = self._state.learned.model.base
        return float(base.idf.max(initial=1) if (word := base.vocabulary.find(term)) == UNKNOWN else base.idf[word])

    def _row(self, number: int) -> dict[str, Any]:
        (found, score, related), bodies = self._hits[number], self._bodies
        texts, source = self._state.mapping.texts(found["_source"], bodies), found["_source"]
        if len(bodies) == len(texts) == 1 and len(text := texts[bodies[0]]) <= PASSAGE_CHARACTERS:
            passage = Passage(text.strip(), None, None, 0, len(text))
        else:
            passage = self.marked(number).passage
        row = {"id": found["_id"], "score": score, "related": related, "passage": passage.text}
        row |= {"heading": passage.heading, "anchor": passage.anchor}
        ours = {OUTLINE} & texts.keys() | ({"id"} if str(source.get("id")) == found["_id"] else set())
        return row | {f"{name}_column" if name in row else name: v for name, v in source.items() if name not in ours}


def check_written(state: State) -> None:
    if not state.mapping.has_written(state.learned.settings.prefix + CLUSTER_FIELDS[0]):
        remedy = "call remote.update() or run `trsm-search update URL` to write them"
        raise TrsmError(f"The documents of {state.server.name} have no cluster fields yet: {remedy}.")
