"""The ways in which real applications call Whoosh, and the faults that its users have reported."""

import copy
import pickle
import threading

import pytest
from whoosh import analysis, fields, highlight, idsets, index, qparser, query, scoring, sorting, writing
from whoosh.filedb.filestore import RamStorage
from whoosh.query import And, Or, Term

import trsm_search
from tests import support
from tests.support import ids, rounded

KIDNEY = Term("body", "kidnei")


def parse(ix, text, **options):
    return qparser.MultifieldParser(["title", "body"], ix.schema, **options).parse(text)


def with_secret(**options):
    """Only mallory's documents know "zyxquor", and they tie it to kidneys."""
    secret = {
        "title": "",
        "body": "zyxquor kidney renal blorptang",
        "topic": "kidney",
        "owner": "mallory",
        "year": 1999,
    }
    docs = support.documents() + [secret | {"id": f"s{n}", "body": secret["body"] + " report" * n} for n in range(9)]
    return trsm_search.augment(support.whoosh_index(docs=docs, **options), strict=True, expand=True)


class Asked:
    """A filter with nothing but __contains__."""

    def __init__(self, allowed):
        self.allowed, self.asked = allowed, []

    def __contains__(self, docnum):
        self.asked.append(docnum)
        return docnum in self.allowed


def test_only_prose_is_modelled(ix):
    assert ix.info()["fields"] == ["body", "title"]


def test_related_documents_follow_the_matches_and_are_highlighted_as_written(ix):
    with ix.searcher() as s:
        results = s.search(KIDNEY, limit=500)
        related = [hit for hit in results if hit.related]
        assert related and all("kidney" not in hit["body"] for hit in related)
        assert all("<b" in hit.highlights("body") for hit in related)
        assert {"dialysis", "nephrectomy"} <= {word for word, _, _ in results.expansion}
        assert {source for _, _, source in results.expansion} <= {"thesaurus", "feedback"}
        assert s.search(KIDNEY, expand=False).expansion == []


def test_pinpoint_highlights_mark_added_words():
    plain = RamStorage().create_index(fields.Schema(body=fields.TEXT(stored=True, chars=True)))
    support.add(plain, [{"body": doc["body"]} for doc in support.documents()])
    with trsm_search.augment(plain).searcher(expand=True) as s:
        results = s.search(Term("body", "kidney"), terms=True, limit=500)
        results.fragmenter, results.formatter = highlight.PinpointFragmenter(), highlight.UppercaseFormatter()
        assert results[len(results) - 1].related
        assert all(hit.highlights("body") != hit.highlights("body").lower() for hit in results)


def test_an_unknown_word_or_an_identifier_brings_no_related_documents(ix):
    support.add(ix, [{"id": "one", "body": "kidney renal dialysis part xj9000"}])
    with ix.searcher() as s:
        assert ids(s.search_text("xj9000")) == ["one"]
        assert len(s.search_text("qqqq")) == len(s.search(parse(ix, "kidney qqqq"))) == 0


@pytest.mark.parametrize("text", ['"renal failure"', "kidn*", "body:[kidnei TO kidnej]", "NOT kidney", "owner:alice"])
def test_a_query_with_no_bare_word_is_whooshs(ix, text):
    with ix.searcher() as s, ix.whoosh_index.searcher() as stock:
        results = s.search(parse(ix, text), limit=500)
        assert rounded(results.top_n) == rounded(stock.search(parse(ix, text), limit=None).top_n)
        assert results.top_n and results.expansion == []


def test_exact_is_never_relaxed_and_runs_under_plain_whoosh(ix):
    exact = trsm_search.Exact(KIDNEY)
    with ix.searcher() as s, ix.whoosh_index.searcher() as stock:
        assert s.search(exact, limit=500).top_n == stock.search(exact, limit=None).top_n
        both = s.search((exact & Term("body", "dialysi")).normalize(), limit=500)
        assert both.related_count and all("kidney" in hit["body"] for hit in both)
    assert pickle.loads(pickle.dumps(exact)) == exact == exact.copy()


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("how", ["required term", "filter", "mask", "container", "deleted", "not"])
def test_words_of_hidden_documents_stay_hidden(how, stored):
    ix, visible = with_secret(stored=stored), Or([Term("owner", name) for name in ("alice", "bob", "carol")])
    with ix.searcher() as s:
        assert "zyxquor" in {word for word, _, _ in s.search(Or([KIDNEY, Term("body", "blorptang")])).expansion}
        allowed = set(s.docs_for_query(visible))
    if how == "deleted":
        ix.whoosh_index.delete_by_term("owner", "mallory")

    def search(s, q, **options):
        options |= {
            "filter": {"filter": visible},
            "mask": {"mask": Term("owner", "mallory")},
            "container": {"filter": Asked(allowed)},
        }.get(how, {})
        q = {"required term": And([q, visible]), "not": query.AndNot(q, Term("owner", "mallory"))}.get(how, q)
        return s.search(q, limit=500, terms=True, **options)

    with ix.searcher() as s:
        for share in (None, 0.1):
            results = search(
                s, Or([KIDNEY, Term("body", "blorptang"), query.Prefix("body", "zy")]), cluster_share=share
            )
            told = f"{results.expansion} {results.matched_terms()} {results.query_terms(expand=True)}"
            assert results.expansion and "zyxquor" not in told and "blorptang" not in told
            assert all(hit["owner"] != "mallory" for hit in results)
            secret, unknown = (search(s, Term("body", word), cluster_share=share) for word in ("zyxquor", "qqqq"))
            assert (len(secret), secret.expansion, secret.clusters_searched) == (0, [], unknown.clusters_searched)
            assert secret.query_terms() == unknown.query_terms()


def test_a_spelling_that_only_a_hidden_document_has_is_not_shown():
    docs = [{"id": f"v{n}", "body": f"kidney operations w{n}", "owner": "alice"} for n in range(6)]
    docs += [{"id": f"h{n}", "body": f"kidney operative w{n}", "owner": "mallory"} for n in range(9)]
    ix = trsm_search.augment(support.whoosh_index(docs=docs + support.documents()), expand=True)
    with ix.searcher() as s:
        words = [word for word, _, _ in s.search(KIDNEY, filter=Term("owner", "alice")).expansion]
    assert "operations" in words and "operative" not in words


def test_an_empty_filter_returns_nothing(ix):
    with ix.searcher() as s:
        nothing = s.search(Term("owner", "nobody"))
        for empty in (set(), [], Or([]), query.NullQuery, nothing, idsets.BitSet(), Term("owner", "nobody")):
            results = s.search(KIDNEY, filter=empty, groupedby="topic")
            assert (len(results), list(results), results.groups(), results.expansion) == (0, [], {}, [])
        assert len(s.search(KIDNEY, mask=set())) == len(s.search(KIDNEY))


def test_results_as_a_filter_stand_for_all_their_matches_and_no_related_ones(ix):
    with ix.searcher() as s:
        first = s.search(KIDNEY, limit=1)
        for given in (first, s.search_page(KIDNEY, 1, pagelen=1)):
            assert s.search(query.Every(), filter=given).docs() == set(s.docs_for_query(KIDNEY))


def test_results_changed_in_place_filter_by_what_they_now_hold(ix):
    with ix.searcher() as s:
        narrowed = s.search(Term("owner", "alice"), limit=None)
        narrowed.filter(s.search(Term("topic", "kidney"), limit=None))
        found = s.search(query.Every(), filter=narrowed, limit=None)
        assert {(hit["owner"], hit["topic"]) for hit in found} == {("alice", "kidney")}
        assert len(found) == len(narrowed)
        narrowed.filter(s.search(Term("owner", "nobody")))
        assert len(s.search(query.Every(), filter=narrowed)) == 0


def test_a_costly_filter_is_asked_once_a_document_and_only_about_candidates(ix):
    with ix.searcher() as s:
        costly = Asked(range(0, 240, 4))
        results = s.search(KIDNEY, filter=costly, related=3)
        assert results.related_count == 3 and results.expansion
        assert len(costly.asked) == len(set(costly.asked))
        assert set(costly.asked) <= s.search_text(" ".join(ix.thesaurus.tolerance_class("kidney")), limit=None).docs()
        assert len(costly.asked) < s.doc_count() / 5


@pytest.mark.parametrize("nothing", [[], "", None, ()])
def test_an_empty_sort_means_relevance(ix, nothing):
    with ix.searcher() as s:
        results = s.search(KIDNEY, sortedby=nothing, groupedby=[], reverse=False, limit=99)
        assert results.related_count and results.top_n == s.search(KIDNEY, limit=99).top_n


def test_top_n_can_be_reassigned(ix):
    with ix.searcher() as s:
        results = s.search(KIDNEY, limit=500)
        results.top_n = [(1.0, docnum) for _, docnum in results.top_n[::-1]]
        assert (results[0].related, results[0].score, results[-1].related) == (True, 1.0, False)
        assert [hit.docnum for hit in results[:2]] == [results.docnum(0), results.docnum(1)]


def test_combined_results_repeat_no_document(ix):
    with ix.searcher() as s:
        for combine in ("extend", "upgrade_and_extend"):
            results, others = s.search(KIDNEY, limit=500), s.search(Term("body", "renal"), limit=500)
            original = results.copy()
            getattr(results, combine)(others)
            assert sorted(ids(results)) == sorted({*ids(original), *ids(others)})
            assert len(results) == len(results.top_n)
            assert results.docs() == original.docs() | others.docs()


def test_one_word_over_text_keyword_and_ngram_fields():
    schema = fields.Schema(
        id=fields.ID(stored=True), body=fields.TEXT(stored=True), tags=fields.KEYWORD, grams=fields.NGRAMWORDS(3, 4)
    )
    plain = RamStorage().create_index(schema)
    docs = [{"id": d["id"], "body": d["body"], "grams": d["title"]} for d in support.documents()]
    support.add(plain, [*docs, {"id": "tagged", "tags": "kidney"}, {"id": "near", "tags": "renal", "grams": "renal"}])
    q = qparser.MultifieldParser(["body", "tags", "grams"], schema).parse("kidney")
    with trsm_search.augment(plain).searcher(expand=True) as s, plain.searcher() as stock:
        results = s.search(q, limit=500)
        assert results.docs() == stock.search(q, limit=None).docs()
        assert results.related_count and "tagged" in ids(results) and "near" not in ids(results)
    with pytest.raises(trsm_search.OptionError, match="n-grams"):
        trsm_search.augment(plain, fields=["grams"])


def test_autocomplete_sees_only_completions(ix):
    with ix.searcher() as s:
        results = s.search(parse(ix, "neph*"), terms=True)
        assert {term for _, term in results.matched_terms()} == {b"nephrectomi", b"nephron"}
        assert all(hit.matched_terms() for hit in results)


def test_code_that_acts_on_matches_gets_only_matches(ix):
    with ix.searcher(expand=True) as s, ix.whoosh_index.searcher() as stock:
        matches, expanded = set(stock.docs_for_query(KIDNEY)), s.search(KIDNEY).q
        assert set(s.docs_for_query(KIDNEY)) == s.search(KIDNEY).docs() == matches
        assert len(list(s.documents(body="kidnei"))) == len(matches)
        with ix.writer() as writer:
            assert writer.delete_by_query(expanded, searcher=s) == len(matches)
    assert ix.doc_count() == 240 - len(matches)


def test_deleted_documents_do_not_come_back_for_not(ix):
    ix.whoosh_index.delete_by_term("topic", "car")
    with ix.searcher() as s:
        results = s.search(query.Not(Term("body", "heart")), limit=None)
        assert "car" not in {hit["topic"] for hit in results}
        assert len(results) == 200 - len(s.search(Term("body", "heart"), expand=False))


def test_pages_of_a_boosted_group_are_the_full_ranking_in_pieces(ix):
    q = Or([KIDNEY, Term("body", "heart"), Term("title", "car")], boost=2.0)
    with ix.searcher() as s:
        for options in ({}, {"expand": False}, {"cluster_share": 0.3}):
            first = s.search_page(q, 1, pagelen=7, **options)
            pages = [s.search_page(q, number, pagelen=7, **options) for number in range(1, first.pagecount + 1)]
            assert [name for page in pages for name in ids(page)] == ids(s.search(q, limit=999, **options))


@pytest.mark.parametrize("expand", [True, False])
def test_versions_collapse_to_one_hit_each_even_with_a_filter(ix, expand):
    newest = sorting.FieldFacet("year", reverse=True)
    with ix.searcher(expand=expand) as s:
        options = {"collapse": "owner", "collapse_order": newest, "mask": Term("owner", "bob"), "groupedby": "owner"}
        results = s.search(KIDNEY, **options)
        matches = [s.stored_fields(docnum) for docnum in s.docs_for_query(KIDNEY)]
        expected = {o: max(doc["year"] for doc in matches if doc["owner"] == o) for o in ("alice", "carol")}
        assert {hit["owner"]: hit["year"] for hit in results} == expected
        assert len(results) == sum(map(len, results.groups().values())) == 2
        assert set(results.collapsed_counts) == {"alice", "carol"}


def test_searching_and_learning_work_while_the_write_lock_is_held(ix):
    with ix.whoosh_index.writer():
        trsm_search.augment(ix).update()
        with ix.searcher() as s:
            assert s.search(KIDNEY).related_count


def test_buffered_documents_are_found(ix):
    with writing.BufferedWriter(ix, period=None, limit=100) as writer:
        writer.add_document(id="fresh", body="kidney zebrafish")
        with writer.searcher() as s:
            assert ids(s.search(Term("body", "zebrafish"), limit=None)) == ["fresh"]
    with ix.searcher() as s:
        assert [(hit["id"], bool(hit["cluster"])) for hit in s.search_text("zebrafish")] == [("fresh", True)]


def test_an_inflected_language_is_stemmed_once_and_shown_as_written():
    schema = fields.Schema(text=fields.TEXT(analyzer=analysis.LanguageAnalyzer("fr"), stored=True))
    plain = RamStorage().create_index(schema)
    texts = [f"chevaux écuries cavalières n{n}" for n in range(5)] + ["les écuries"]
    support.add(plain, [{"text": text} for text in texts + [doc["body"] for doc in support.documents(60)]])
    ix = trsm_search.augment(plain)
    assert {word for word, _ in ix.thesaurus.related("cheval")} == {"écuries", "cavalières"}
    with ix.searcher() as s:
        last = s.search_text("chevaux")[5]
        assert last.related and ">écuries<" in last.highlights("text")


def test_more_like_this_works_on_unstored_fields_and_leaves_out_the_source():
    ix = trsm_search.augment(support.whoosh_index(stored=False))
    with ix.searcher() as s:
        hit = s.search(Term("topic", "cooking"))[0]
        similar = hit.more_like_this("body", top=8)
        assert [other["topic"] for other in similar] == ["cooking"] * 8 and hit.docnum not in similar.docs()
        assert {other["owner"] for other in hit.more_like_this("body", filter=Term("owner", "bob"))} == {"bob"}
        assert len(hit.more_like_this("body", filter=set())) == 0
        assert s.more_like(None, "body", text="a telescope and a comet")[0]["topic"] == "space"
        assert hit.more_like_this("owner")[0]["owner"] == hit["owner"]
        assert similar.q.all_terms()


def test_an_applications_weighting_keeps_its_order(ix):
    class Recent(scoring.BM25F):
        use_final = True

        def final(self, searcher, docnum, score):
            return score + 100 * searcher.stored_fields(docnum)["year"]

    with ix.searcher(weighting=Recent) as s, ix.whoosh_index.searcher(weighting=Recent) as stock:
        results, theirs = s.search(KIDNEY, limit=500), stock.search(KIDNEY, limit=None).top_n
        assert results.top_n[: len(theirs)] == theirs
        assert results.related_count and results.top_n[len(theirs)][0] < theirs[-1][0]
        by_score = {"sortedby": sorting.ScoreFacet(), "limit": None}
        assert s.search(KIDNEY, expand=None, **by_score).top_n == stock.search(KIDNEY, **by_score).top_n


def test_refresh_keeps_the_options_and_sees_commits_and_relearning(ix):
    s = ix.searcher(expand=False, weighting=scoring.TF_IDF())
    assert s.refresh() is s
    support.add(ix.whoosh_index, [{"id": "new", "body": "zebrafish"}])
    s = s.refresh()
    assert ids(s.search_text("zebrafish")) == ["new"] and s.search(KIDNEY).related_count == 0
    assert isinstance(s.weighting, scoring.TF_IDF)
    trsm_search.augment(ix)
    assert not s.up_to_date()
    with s.refresh() as fresh:
        assert fresh is not s and fresh.search(KIDNEY)[0]["cluster_top"] in [c.id for c in ix.clusters.root.children]


def test_spelling_correction_key_terms_and_custom_collectors(ix):
    with ix.searcher() as s, ix.whoosh_index.searcher() as stock:
        assert s.correct_query(parse(ix, "renul"), "renul").string == "renal"
        assert s.suggest("body", "renul") == stock.suggest("body", "renul")
        assert s.search(KIDNEY).key_terms("body") and s.find("body", "kidney").related_count
        collector = s.collector(limit=5)
        s.search_with_collector(KIDNEY, collector)
        assert collector.results().top_n == stock.search(KIDNEY, limit=5).top_n


def test_nested_span_and_coordinated_queries_run_through_whoosh(ix):
    pair = [KIDNEY, Term("body", "renal")]
    with ix.searcher() as s, ix.whoosh_index.searcher() as stock:
        for q in (
            query.NestedParent(Term("topic", "kidney"), Term("body", "heart")),
            query.SpanNear2(pair, slop=4),
            query.Sequence(pair, slop=4),
            query.Otherwise(Term("body", "qqqq"), KIDNEY),
            query.Variations("body", "orbit"),
            query.Regex("body", "re.*"),
            Or(pair, scale=0.9),
        ):
            expected = stock.search(q, limit=None).top_n
            assert expected and rounded(s.search(q, limit=None, expand=False).top_n) == rounded(expected), q


def test_a_parser_that_rewards_more_words_is_still_expanded(ix):
    q = parse(ix, "kidney dialysis", group=qparser.OrGroup.factory(0.9))
    with ix.searcher() as s, ix.whoosh_index.searcher() as stock:
        results = s.search(q)
        assert results.related_count and results.docs() == stock.search(q, limit=None).docs()


def test_named_indexes_share_a_directory_and_a_given_schema_is_kept(tmp_path):
    for name, topics in (("one", {"kidney", "car"}), ("one_two", {"music", "space"})):
        plain = index.create_in(str(tmp_path), support.schema(), indexname=name)
        support.add(plain, [doc for doc in support.documents() if doc["topic"] in topics])
        trsm_search.augment(plain)
    schema = support.schema()
    one = trsm_search.open_dir(tmp_path, "one", schema=schema, strict=True)
    support.add(one, support.documents(2, seed=1), optimize=True)
    assert one.schema is schema and "cluster" not in one.schema
    assert one.status == trsm_search.open_dir(tmp_path, "one_two").status == "ready"
    assert one.thesaurus.related("choir") == [] != trsm_search.open_dir(tmp_path, "one_two").thesaurus.related("choir")


def test_a_searchers_schema_makes_an_index_that_needs_nothing_of_ours(ix):
    with ix.searcher() as s:
        assert s.schema.names() == ix.schema.names()
        assert b"trsm" not in pickle.dumps(s.schema)
        assert type(copy.deepcopy(s.schema)) is fields.Schema


def test_results_outlive_their_searcher_as_far_as_whooshs_do(ix):
    with ix.searcher() as s:
        results, faceted = s.search(KIDNEY, limit=1), s.search(KIDNEY, groupedby="topic")
    assert len(results) == len(faceted.top_n) == len(results.docs()) + results.related_count
    assert results.related_count and results.expansion and results.q and repr(results)


def test_reopening_for_every_request_shares_one_copy_of_the_arrays(directory):
    with trsm_search.open_dir(directory).searcher() as one, trsm_search.open_dir(directory).searcher() as other:
        assert one.view.engine().corpus.snapshot is other.view.engine().corpus.snapshot


def test_threads_get_the_same_results(ix):
    texts = [doc["body"] for doc in support.documents(40, seed=5)]

    def run(found):
        with ix.searcher() as s:
            found.extend(s.search_text(text, limit=300).top_n for text in texts)

    found = [[] for _ in range(4)]
    threads = [threading.Thread(target=run, args=(each,)) for each in found]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert len(found[0]) == 40 and all(each == found[0] for each in found)


@pytest.mark.parametrize(
    "options",
    [{"limit": 0}, {"cluster_share": 8}, {"cluster_share": 0}, {"related": -1}, {"expand": "no"}, {"filter": "alice"}],
)
def test_a_bad_option_is_named(ix, options):
    with ix.searcher() as s, pytest.raises(ValueError, match=next(iter(options))):
        s.search(KIDNEY, **options)


def test_a_query_nested_too_deeply_is_refused(ix):
    q = KIDNEY
    for depth in range(400):
        q = (And if depth % 2 else Or)([q, Term("body", "renal")])
        if depth == 150:
            with ix.searcher() as s:
                assert s.search(q).expansion
    with ix.searcher() as s, pytest.raises(trsm_search.LimitError, match="nested"):
        s.search(q)
