"""Degenerate indexes work, or say plainly what to do."""

import pytest
from whoosh import fields, query
from whoosh.filedb.filestore import RamStorage

import trsm_search
from tests import support
from tests.support import rounded
from trsm_search.paper import clustering

CASES = {
    "empty": [],
    "one": [{"id": "a", "body": "kidney failure"}],
    "identical": [{"id": str(n), "body": "kidney failure"} for n in range(30)],
    "ten": support.documents(10),
    "no text": [{"id": "a"}, {"id": "b", "body": "the"}],
}


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("case", CASES)
def test_small_indexes_search_and_grow(case, preset):
    ix = trsm_search.augment(support.whoosh_index(docs=CASES[case]), preset=preset, strict=True)
    assert ix.status == "ready"
    for _ in range(2):
        with ix.searcher() as s, ix.whoosh_index.searcher() as stock:
            expected = stock.search(s.text_query("kidney failure"), limit=None).docs()
            for options in ({}, {"expand": False}, {"cluster_share": 0.99}, {"groupedby": "cluster_path"}):
                results = s.search_text("kidney failure", terms=True, **options)
                assert results.docs() == expected and all(hit["cluster"] for hit in results)
                assert isinstance(results.expansion, list)
            assert all(hit.docnum not in hit.more_like_this("body").docs() for hit in s.search(query.Every()))
            assert ix.clusters.root.size == s.doc_count()
        support.add(ix.whoosh_index, [{"id": "later", "body": "kidney zebrafish"}])


def test_an_index_that_is_not_augmented_searches_as_whoosh_and_says_what_to_do(caplog):
    plain = support.whoosh_index()
    ix = trsm_search.attach(plain)
    with ix.searcher() as s, plain.searcher() as stock:
        results = s.search_text("kidney", limit=None, cluster_share=0.1, groupedby="cluster")
        assert rounded(results.top_n) == rounded(stock.search(s.text_query("kidney"), limit=None).top_n)
        assert (results.expansion, results.share_searched, results[0]["cluster"]) == ([], 1.0, "")
    assert ix.status.state == "not augmented" and "augment" in ix.status.remedy
    assert len(caplog.records) == 1
    with pytest.raises(trsm_search.NotAugmentedError, match="augment"):
        ix.thesaurus.related("kidney")


def test_a_missing_field_is_named_with_those_that_exist():
    with pytest.raises(trsm_search.OptionError, match=r"body.*not 'content'"):
        trsm_search.augment(support.whoosh_index(docs=[]), fields=["content"])
    with pytest.raises(trsm_search.TrsmError, match="no field that looks like prose"):
        trsm_search.augment(RamStorage().create_index(fields.Schema(id=fields.ID)))


def test_an_index_that_outgrows_the_paper_preset_is_ranked_without_enrichment(monkeypatch):
    ix = trsm_search.augment(support.whoosh_index(docs=support.documents(60)), preset="paper", theta=2)
    monkeypatch.setattr(clustering, "MAX_DOCUMENTS", 60)
    support.add(ix.whoosh_index, [{"id": "one word", "body": "kidney"}])
    with ix.searcher() as s:
        best = s.search_text("kidney")[0]
        assert (best["id"], best.score) == ("one word", pytest.approx(1.0))
