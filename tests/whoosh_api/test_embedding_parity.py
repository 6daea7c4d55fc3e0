"""Corners of Whoosh's API where an application must get what stock Whoosh gives it, in every process alike."""

import math
import random
from datetime import datetime, timedelta

import pytest
from whoosh import analysis, fields, highlight, qparser, query, scoring, sorting
from whoosh.filedb.filestore import RamStorage
from whoosh.query import And, Or, Term

import trsm_search
from tests import support
from tests.support import rounded
from trsm_search.clusters import placing
from trsm_search.whoosh.shared import Shared

KIDNEY, RENAL, HEART = (Term("body", word) for word in ("kidnei", "renal", "heart"))


def answers(ix):
    with ix.searcher() as s:
        found = [s.search_text("kidney heart report", limit=500, cluster_share=share) for share in (None, 0.2)]
        return [[(hit.docnum, hit.score, hit["cluster"]) for hit in results] for results in found]


@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_process_that_saw_every_commit_answers_like_one_just_started(seed, copies):
    rng, docs = random.Random(seed), support.documents(100, seed=seed)
    plain = support.whoosh_index(docs=docs)
    old = trsm_search.augment(plain, relearn=False)
    for step in range(5):
        writer = plain.writer()
        for doc in rng.sample(docs, 12):
            writer.delete_by_term("id", doc["id"])
        for doc in rng.sample(docs, 10) if copies else support.documents(10, seed=50 + step):
            docs.append(doc | {"id": str(len(docs))})
            writer.add_document(**docs[-1])
        writer.commit(merge=step == 3)
        new = trsm_search.attach(plain)
        new.shared = Shared(plain.storage, plain.indexname)
        assert answers(old) == answers(new)
    before = answers(old)
    old.update()
    assert answers(old) == before and old.check() == []


def test_deleting_a_new_document_places_none_again(ix, monkeypatch):
    docs = support.documents(10, seed=7)
    support.add(ix.whoosh_index, docs, merge=False)
    answers(ix)
    ix.whoosh_index.delete_by_term("id", docs[0]["id"])
    monkeypatch.setattr(placing, "place", None)
    assert answers(ix)[0]


class NoNumber(scoring.BM25F):
    use_final = True

    def final(self, searcher, docnum, score):
        return [score, math.nan, math.inf][docnum % 3]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("expand", [True, False])
@pytest.mark.parametrize("weighting", [scoring.BM25F, scoring.TF_IDF, NoNumber])
def test_scores_that_overflow_neither_lose_nor_invent_a_document(ix, weighting, expand):
    huge = "^" + "9" * 400
    texts = [f"kidney{huge}", f"(kidney^0 OR heart){huge}", f'"renal kidney"{huge} OR heart', f"kidney ren*{huge}"]
    queries = [qparser.QueryParser("body", ix.schema).parse(text) for text in texts]
    queries.append(Or([KIDNEY.with_boost(math.inf), RENAL.with_boost(-math.inf), HEART.with_boost(math.nan)]))
    with ix.searcher(weighting=weighting, expand=expand) as s:
        for q in queries:
            every = s.search(q, limit=None).top_n
            assert every and s.search(q, limit=100).top_n == every[:100]
            assert all(math.isfinite(score) for score, _ in every)
            assert {docnum for _, docnum in every} >= set(s.docs_for_query(q))


@pytest.mark.parametrize("text", ["kidney orbit", "nephrectomy OR heart OR orbit", "dialysis report study"])
def test_a_parser_that_rewards_more_words_has_whooshs_order(ix, text):
    q = qparser.MultifieldParser(["title", "body"], ix.schema, group=qparser.OrGroup.factory(0.9)).parse(text)
    support.add(ix.whoosh_index, support.documents(200, seed=3)[::-1] + support.documents(6, seed=4), merge=False)
    support.add(ix.whoosh_index, sorted(support.documents(200, seed=5), key=lambda doc: doc["topic"]), merge=False)
    with ix.searcher() as s, ix.whoosh_index.searcher() as stock:
        assert rounded(s.search(q, limit=None, expand=False).top_n) == rounded(stock.search(q, limit=None).top_n)


def test_such_a_group_matches_what_its_clauses_do(ix):
    parts = [query.Require(KIDNEY, Term("owner", "bob")), query.AndNot(HEART, Term("owner", "carol"))]
    with ix.searcher() as s:
        assert s.search(Or(parts, scale=0.9), expand=False).docs() == set(s.docs_for_query(Or(parts)))


@pytest.mark.parametrize("weighting", [scoring.BM25F, scoring.TF_IDF])
def test_completions_are_ranked_as_whoosh_ranks_them_when_it_records_terms(ix, weighting):
    q = query.Prefix("body", "c")
    with ix.searcher(weighting=weighting) as s, ix.whoosh_index.searcher(weighting=weighting) as stock:
        for terms in (True, False):
            expected = stock.search(q, limit=None, terms=terms).top_n
            assert rounded(s.search(q, limit=None, terms=terms).top_n) == rounded(expected)


class Matched(sorting.FacetType, sorting.Categorizer):
    """How many of the query's terms matched, and where the first one is."""

    needs_current = True

    def categorizer(self, searcher):
        return self

    def key_for(self, matcher, docnum):
        return len(list(matcher.matching_terms())), min((span.start for span in matcher.spans()), default=-1)


def test_an_applications_facet_may_ask_the_matcher_anything(ix):
    q = Or([KIDNEY, RENAL])
    support.add(ix.whoosh_index, support.documents(30, seed=3), merge=False)
    with ix.searcher() as s, ix.whoosh_index.searcher() as stock:
        expected = stock.search(q, limit=None, sortedby=Matched()).top_n
        assert s.search(q, limit=None, sortedby=Matched(), expand=None).top_n == expected
        results = s.search(q, groupedby=Matched())
        assert set(results.groups()[0, -1]) == results.related_docs


def test_of_equal_fragments_the_first_is_highlighted():
    body = " ".join(f"Part{number} holds a kidney." for number in range(40))
    ix = trsm_search.augment(support.whoosh_index(docs=[{"id": "1", "body": body}]))
    with ix.searcher() as s:
        results = s.search(KIDNEY, expand=False)
        results.fragmenter, results.formatter = highlight.SentenceFragmenter(), highlight.UppercaseFormatter()
        assert results[0].highlights("body", top=2) == "Part0 holds a KIDNEY...Part1 holds a KIDNEY"


def test_ranges_of_numbers_dates_and_labels_equal_whooshs():
    rng, day = random.Random(0), lambda number: datetime(2020, 1, 1) + timedelta(number)
    schema = fields.Schema(body=fields.TEXT, n=fields.NUMERIC, x=fields.NUMERIC(float), at=fields.DATETIME, k=fields.ID)
    plain = RamStorage().create_index(schema)
    for _ in range(2):
        numbers = [rng.randint(-300, 300) for _ in range(150)]
        docs = [{"body": "kidney", "n": [n, n + 40], "x": n / 4, "at": day(n), "k": str(n)} for n in numbers]
        support.add(plain, [*docs, {"body": "kidney"}], merge=False)
    ix = trsm_search.augment(plain)
    plain.delete_by_query(query.NumericRange("n", 0, 9))
    with ix.searcher() as s, plain.searcher() as stock:
        for _ in range(25):
            low, high = sorted(rng.sample(range(-320, 320), 2))
            ends = rng.random() < 0.5, rng.random() < 0.5
            for q in (
                query.NumericRange("n", low, rng.choice([high, None]), *ends, boost=2.0),
                query.NumericRange("x", low / 4, high / 4, *ends),
                query.DateRange("at", rng.choice([day(low), None]), day(high), *ends),
                query.TermRange("k", *sorted([str(low), str(high)]), *ends),
                query.Every("k", boost=3.0),
            ):
                both = And([Term("body", "kidney"), q])
                expected = stock.search(both, limit=None)
                assert rounded(s.search(both, limit=None, expand=False).top_n) == rounded(expected.top_n), q
                assert s.search(query.Every(), filter=q).docs() == expected.docs(), q


def test_prose_is_found_in_dynamic_fields():
    schema = fields.Schema(id=fields.ID(stored=True))
    schema.add("*_text", fields.TEXT(stored=True), glob=True)
    plain = RamStorage().create_index(schema)
    support.add(plain, [{"body_text": doc["body"], "owner_x_text": doc["owner"]} for doc in support.documents()])
    ix = trsm_search.augment(plain)
    assert ix.info()["fields"] == ["body_text"]
    with ix.searcher() as s:
        assert s.search_text("kidney").related_count


def test_a_schema_that_only_searches_need_not_pickle(directory):
    schema = support.schema()
    schema["body"].analyzer = analysis.RegexTokenizer() | analysis.StemFilter(lambda word: word.lower())
    with trsm_search.open_dir(directory, schema=schema, strict=True).searcher() as s:
        assert s.search(RENAL, expand=True).expansion and s.search_text("RENAL").related_count


def test_a_weighting_may_be_tuned_in_place_and_is_given_the_searcher_itself(ix):
    with ix.searcher() as s, ix.whoosh_index.searcher() as stock:
        for change in (lambda w: None, lambda w: setattr(w, "K1", 3), lambda w: w._field_B.update(body=0.1)):
            change(s.weighting), change(stock.weighting)
            assert rounded(s.search(KIDNEY, expand=False).top_n) == rounded(stock.search(KIDNEY).top_n)
        s.weighting = NoNumber()
        s.weighting.final = lambda searcher, docnum, score: float(searcher is s)
        assert s.search(KIDNEY)[0].score == 1


@pytest.mark.parametrize(
    "weighting",
    [
        scoring.Frequency(),
        scoring.TF_IDF(),
        scoring.PL2(),
        scoring.MultiWeighting(scoring.Frequency(), body=scoring.BM25F(K1=2, body_B=0.3), owner=scoring.TF_IDF()),
        scoring.MultiWeighting(scoring.BM25F(), title=scoring.PL2()),
    ],
)
def test_whooshs_other_weightings_give_its_scores(ix, weighting):
    support.add(ix.whoosh_index, support.documents(30, seed=3), merge=False)
    ix.whoosh_index.delete_by_term("id", "kidney-0-6")
    q = Or([KIDNEY, Term("title", "renal", boost=2.0), Term("owner", "bob"), Term("topic", "heart"), Term("body", "q")])
    with ix.searcher(weighting=weighting) as s, ix.whoosh_index.searcher(weighting=weighting) as stock:
        expected = {docnum: score for score, docnum in stock.search(q, limit=None, terms=True).top_n}
        assert {docnum: score for score, docnum in s.search(q, limit=None, expand=None).top_n} == pytest.approx(
            expected
        )


@pytest.mark.parametrize("option", ["filter", "mask"])
@pytest.mark.parametrize("strays", [(), (-1, 10**6), ("6", 12.5, None), (10**30,), range(1000, 12_000)])
def test_a_set_of_docnums_narrows_as_a_query_does_whatever_else_it_holds(ix, option, strays):
    bob = Term("owner", "bob")
    with ix.searcher() as s:
        docnums = set(s.docs_for_query(bob))
    ix.whoosh_index.delete_by_term("year", 2003)
    with ix.searcher(related=2) as s:
        expected = s.search(KIDNEY, limit=500, **{option: bob})
        results = s.search(KIDNEY, limit=500, **{option: docnums | set(strays)})
        assert results.related_count == 2 and results.top_n == expected.top_n
        assert results.expansion == expected.expansion
