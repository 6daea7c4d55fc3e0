"""The cluster fields in queries, filters, facets, sorting and hits."""

from collections import Counter

import pytest
from whoosh import fields, qparser, query, sorting
from whoosh.filedb.filestore import RamStorage

import trsm_search
from tests import support


@pytest.fixture
def ix(ix):
    """With a second segment that the model has not seen, and deletions."""
    support.add(ix.whoosh_index, support.documents(12, seed=1), merge=False)
    ix.whoosh_index.delete_by_term("year", 2003)
    return ix


def test_every_document_has_a_path_from_the_top_to_its_leaf(ix):
    with ix.searcher() as s:
        for hit in s.search(query.Every(), limit=None):
            assert (hit["cluster_path"][0], hit["cluster_path"][-1]) == (hit["cluster_top"], hit["cluster"])
            assert hit.get("cluster") == hit["cluster"] and "cluster" in hit


@pytest.mark.parametrize("field", ["cluster", "cluster_top", "cluster_path"])
def test_queries_filters_and_facets_agree_with_hits(ix, field):
    with ix.searcher() as s:
        expected = {}
        for hit in s.search(query.Every(), limit=None):
            for value in hit[field] if field == "cluster_path" else [hit[field]]:
                expected.setdefault(value, []).append(hit.docnum)
        assert s.search(query.Every(), groupedby=field).groups() == expected
        assert s.search(query.Every(), groupedby=field, maptype=sorting.UnorderedList).groups() == expected
        counts = s.search(query.Every(), groupedby=field, maptype=sorting.Count).groups()
        assert counts == {value: len(docnums) for value, docnums in expected.items()}
        assert sorted(term.decode() for term in s.lexicon(field)) == sorted(expected)
        for value, docnums in expected.items():
            term = query.Term(field, value)
            assert sorted(s.search(term).docs()) == sorted(s.search(query.Every(), filter=term).docs()) == docnums
            collector = s.collector(limit=None)
            s.search_with_collector(term, collector)
            assert sorted(collector.results().docs()) == docnums


def test_sorting_and_collapsing_by_cluster(ix):
    with ix.searcher() as s:
        values = sorted(hit["cluster"] for hit in s.search(query.Every(), limit=None))
        for sortedby, expected in (("cluster", values), (sorting.FieldFacet("cluster", reverse=True), values[::-1])):
            assert [hit["cluster"] for hit in s.search(query.Every(), sortedby=sortedby, limit=None)] == expected
        assert Counter(hit["cluster"] for hit in s.search(query.Every(), collapse="cluster", limit=None)) == Counter(
            set(values)
        )


def test_the_applications_parser_reads_a_cluster_with_the_plugin(ix):
    cluster = ix.clusters.root.children[0]
    parser = qparser.QueryParser("body", ix.schema)
    parser.add_plugin(trsm_search.ClusterPlugin())
    with ix.searcher() as s:
        assert len(s.search(parser.parse(f"cluster:{cluster.id}"))) == cluster.size
        assert len(s.search(parser.parse(f"NOT cluster_top:{cluster.id}"))) == s.doc_count() - cluster.size
        results = s.search(parser.parse(f"(report OR study) cluster_path:{cluster.id}^2"), limit=500)
        assert {hit["cluster_top"] for hit in results} == {cluster.id}
    assert parser.parse("subcluster:x") == qparser.QueryParser("body", ix.schema).parse("subcluster:x")


def test_a_cluster_can_be_deleted_through_our_writer(ix):
    cluster, before = ix.clusters.root.children[0], ix.doc_count()
    size = cluster.size
    ix.delete_by_query(ix.clusters.query(cluster.id))
    assert ix.doc_count() == before - size


def test_a_prefix_resolves_a_clash_with_the_applications_field():
    plain = RamStorage().create_index(fields.Schema(body=fields.TEXT, cluster=fields.ID(stored=True)))
    support.add(plain, [{"body": doc["body"], "cluster": "theirs"} for doc in support.documents(30)])
    with pytest.raises(trsm_search.OptionError, match="prefix"):
        trsm_search.augment(plain)
    with trsm_search.augment(plain, prefix="trsm_").searcher() as s:
        hit = s.search(query.Term("cluster", "theirs"))[0]
        assert hit["cluster"] == "theirs" and hit.docnum in s.search(query.Term("trsm_cluster", hit["trsm_cluster"]))


def test_a_cluster_asked_for_while_the_model_was_unusable_is_found_afterwards(ix, tmp_path, monkeypatch):
    cluster = ix.clusters.root.children[0]
    size, term, config = cluster.size, ix.clusters.query(cluster.id), tmp_path / "trsm.toml"
    monkeypatch.setattr("trsm_search.whoosh.follower.CATCH_UP_DOCUMENTS", -1)
    for text, state, expected in (("[not toml", "damaged", 0), ("", "behind", size), ("[not toml", "damaged", 0)):
        config.write_text(text)
        opened = trsm_search.attach(ix, config=config)
        with opened.searcher() as s:
            assert (opened.status.state, len(s.search(term))) == (state, expected)
