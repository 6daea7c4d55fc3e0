"""Searches on random indexes, against a plain evaluator and against the promises."""

import pytest
from whoosh import qparser, query, scoring, sorting

from tests.whoosh_api.worlds import World, relaxed, scores
from trsm_search.whoosh import follower


@pytest.fixture(scope="module", params=range(8))
def world(request):
    return World(request.param)


@pytest.fixture
def searchers(world, request):
    world.rng.seed(request.node.name)
    with world.ix.searcher() as ours, world.plain.searcher() as stock:
        yield ours, stock


def assert_ranks(results, expected):
    assert {docnum: score for score, docnum in results.top_n} == pytest.approx(expected, rel=1e-9)
    assert results.top_n == sorted(results.top_n, key=lambda hit: (-hit[0], hit[1]))
    assert len(results) == len(expected)


def docnums(results):
    return [docnum for _, docnum in results.top_n]


def test_unexpanded_search_equals_the_plain_evaluator(world, searchers):
    ours, stock = searchers
    for _ in range(60):
        q = world.tree()
        expected = scores(stock, q)
        assert_ranks(ours.search(q, limit=None, expand=False), expected)
        assert list(ours.docs_for_query(q)) == sorted(expected)


@pytest.mark.parametrize(
    "weighting", [scoring.BM25F(B=0.3, K1=2.0, title_B=1.0), scoring.TF_IDF(), scoring.Frequency()]
)
def test_so_it_does_under_other_weightings(world, weighting):
    with world.ix.searcher(weighting=weighting) as ours, world.plain.searcher(weighting=weighting) as stock:
        for _ in range(15):
            q = world.tree()
            assert_ranks(ours.search(q, limit=None, expand=False), scores(stock, q))


def test_so_it_does_when_segments_are_searched_through_whoosh(world, monkeypatch):
    monkeypatch.setattr(follower, "CATCH_UP_DOCUMENTS", -1)
    with world.ix.searcher() as ours, world.plain.searcher() as stock:
        assert ours.view.behind
        for _ in range(20):
            q = world.tree()
            assert_ranks(ours.search(q, limit=None, expand=False), scores(stock, q))
            assert (
                set(scores(stock, q))
                <= set(docnums(ours.search(q, limit=999, expand=True)))
                <= set(scores(stock, relaxed(world, q)))
            )


@pytest.mark.parametrize("group", [qparser.AndGroup, qparser.OrGroup])
def test_parsed_queries_rank_as_stock_whoosh_ranks_them(world, searchers, group):
    ours, stock = searchers
    parser = qparser.MultifieldParser(["title", "body"], stock.schema, fieldboosts={"title": 2.0}, group=group)
    for _ in range(25):
        q = parser.parse(
            " ".join(world.word() + world.rng.choice(["", "", "^2"]) for _ in range(world.rng.randint(1, 4)))
        )
        theirs, mine = stock.search(q, limit=None), ours.search(q, limit=None, expand=False)
        assert_ranks(mine, {docnum: score for score, docnum in theirs.top_n})
        assert [round(score, 9) for score, _ in mine.top_n] == [round(score, 9) for score, _ in theirs.top_n]


def test_sorting_and_facets_equal_stock_whoosh(world, searchers):
    ours, stock = searchers
    for _ in range(10):
        q = query.Or([query.Term("body", world.word()) for _ in range(2)])
        for options in (
            {"sortedby": "year"},
            {"sortedby": ["topic", sorting.FieldFacet("year", reverse=True)], "reverse": True, "limit": 7},
            {"sortedby": ["owner", sorting.ScoreFacet()], "limit": None},
            {"sortedby": sorting.StoredFieldFacet("id"), "groupedby": "topic"},
            {"groupedby": ["topic", "owner"]},
            {"groupedby": sorting.RangeFacet("year", 2000, 2010, 3), "maptype": sorting.Count},
            {"groupedby": sorting.FieldFacet("topic", allow_overlap=True), "maptype": sorting.Best},
            {"reverse": True},
            {"scored": False},
            {"collapse": "topic", "collapse_limit": 2, "limit": None},
            {"collapse": "topic", "collapse_order": "year", "sortedby": "year", "limit": None},
        ):
            theirs, mine = stock.search(q, **options), ours.search(q, expand=False, **options)
            assert docnums(mine) == docnums(theirs), options
            assert list(mine.facet_names()) == list(theirs.facet_names())
            for name in theirs.facet_names():
                assert mine.groups(name) == theirs.groups(name)
            assert len(mine) == (len(theirs.top_n) if "collapse" in options else len(theirs))
        theirs, mine = stock.search(q, terms=True, limit=None), ours.search(q, terms=True, limit=None, expand=False)
        assert mine.matched_terms() == theirs.matched_terms()
        assert [set(hit.matched_terms()) for hit in mine] == [set(hit.matched_terms()) for hit in theirs]


def restrictions(world, stock):
    """Search options that hide documents, and the documents that they leave."""
    live = set(stock.reader().all_doc_ids())
    chosen = set(world.rng.sample(sorted(live), len(live) // 2))
    alice = set(scores(stock, query.Term("owner", "alice")))
    return world.rng.choice(
        [
            ({}, live),
            ({"filter": query.Term("owner", "alice")}, alice),
            ({"mask": chosen}, live - chosen),
            ({"filter": chosen, "mask": query.Term("owner", "alice")}, chosen - alice),
        ]
    )


@pytest.mark.parametrize("share", [None, 0.2])
def test_expanded_search_keeps_the_promises(world, searchers, share):
    ours, stock = searchers
    related_seen = 0
    for _ in range(30):
        q, (options, visible) = world.tree(2), restrictions(world, stock)
        options |= {"cluster_share": share, "related": 12}
        matches = set(scores(stock, q)) & visible
        full = ours.search(q, limit=None, expand=True, **options)
        ranking, related = docnums(full), full.related_docs
        related_seen += len(related)
        if full.clusters_searched:
            searched = {hit.docnum for hit in full if hit["cluster"] in full.clusters_searched}
            inside = set(ours.docs_for_query(query.Or([query.Term("cluster", c) for c in full.clusters_searched])))
            assert searched == set(ranking)
            assert len(matches & inside) >= min(10, len(matches))
            assert full.share_searched == pytest.approx(len(inside) / stock.doc_count())
            matches &= inside

        assert set(ranking[: len(matches)]) == matches == full.docs()
        assert set(ranking[len(matches) :]) == related <= set(scores(stock, relaxed(world, q))) & visible
        assert [hit.related for hit in full] == [docnum in related for docnum in ranking]
        assert len(full) == len(ranking) == len(matches) + full.related_count <= len(matches) + 12
        assert [score for score, _ in full.top_n] == sorted((score for score, _ in full.top_n), reverse=True)
        for limit in (1, 10, 150):
            page = ours.search(q, limit=limit, expand=True, **options)
            assert (page.top_n, len(page)) == (full.top_n[:limit], len(full))

        default = ours.search(q, limit=999, **options)
        assert (docnums(default), len(default), default.expansion) == (ranking[: len(matches)], len(matches), [])
        assert set(docnums(ours.search(q, sortedby="year", limit=999, **options))) == matches
        assert set(docnums(ours.search(q, sortedby="year", limit=999, expand=True, **options))) == set(ranking)
        groups = ours.search(q, groupedby="cluster_top", expand=True, **options).groups()
        assert groups == {top: [h.docnum for h in full if h["cluster_top"] == top] for top in groups}
        assert sum(map(len, groups.values())) == len(ranking)

        held = {term for term in full.added_terms for field in world.modelled if _holds(stock, field, term, ranking)}
        assert held == set(full.added_terms)
        assert len(full.expansion) == len(held)
        assert set(ours.docs_for_query(full.q)) == set(scores(stock, q))
    assert related_seen


def test_a_container_filters_exactly_as_a_query_does(world, searchers):
    ours, stock = searchers
    alice = query.Term("owner", "alice")
    for _ in range(20):
        q = world.tree(2)
        by_query = ours.search(q, filter=alice, limit=500, expand=True)
        for container in (set(scores(stock, alice)), ours.search(alice), stock.search(alice, limit=None)):
            by_container = ours.search(q, filter=container, limit=500, expand=True)
            assert (by_container.top_n, by_container.expansion) == (by_query.top_n, by_query.expansion)


def _holds(stock, field, term, among):
    return not set(among).isdisjoint(stock.docs_for_query(query.Term(field, term)))
