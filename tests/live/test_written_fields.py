"""Cluster fields on disk, as a program that has only Whoosh reads them."""

from collections import Counter

import pytest
from whoosh import analysis, fields, index, qparser, query, sorting
from whoosh.filedb.filestore import FileStorage, RamStorage

import trsm_search
from tests import support
from tests.live import tools

NAMES = ("cluster", "cluster_top", "cluster_path")


def rich_index(storage, compound):
    stemming = analysis.StemmingAnalyzer()
    plain = storage.create_index(
        fields.Schema(
            id=fields.ID(stored=True, unique=True),
            title=fields.TEXT(stemming, stored=True, field_boost=2.5, spelling=True),
            body=fields.TEXT(stemming, chars=True, vector=True),
            topic=fields.ID(sortable=True),
            owner=fields.TEXT(),
            year=fields.NUMERIC(sortable=True),
        )
    )
    plain.schema.add("*_note", fields.KEYWORD(stored=True), glob=True)
    for seed in range(3):
        with plain.writer(compound=compound) as writer:
            for number, doc in enumerate(support.documents(30, seed)):
                writer.add_document(**doc | {"body": doc["body"] * 3}, a_note="x y", _boost=1 + number % 3)
    plain.delete_by_term("topic", "kidney")  # each segment's first document, to which Whoosh attaches its spellings
    return plain


def everything_else(plain):
    with plain.searcher() as searcher:
        reader = searcher.reader()
        docnums = list(reader.all_doc_ids())
        return [
            [posting for posting in reader.iter_postings() if posting[0] not in NAMES],
            [term for term in reader.all_terms() if term[0] not in NAMES],
            [(n, {k: v for k, v in reader.stored_fields(n).items() if k not in NAMES}) for n in docnums],
            [list(reader.vector_as("characters", n, "body")) for n in docnums],
            [[reader.column_reader(name)[n] for n in docnums] for name in ("topic", "year")],
            searcher.suggest("title", "automobil"),
            tools.answers(searcher),
        ]


@pytest.mark.parametrize(("on_disk", "compound"), [(True, True), (True, False), (False, True)])
def test_everything_else_survives_to_the_last_score(tmp_path, on_disk, compound):
    plain = rich_index(FileStorage(str(tmp_path)) if on_disk else RamStorage(), compound)
    ix = trsm_search.augment(plain)
    before = everything_else(plain), tools.state(ix)
    assert all(before[0])
    for _ in range(2):
        ix.write_cluster_fields()
        assert (everything_else(plain), tools.state(ix)) == before
        assert (ix.check(), ix.info()["unstored"]) == ([], 0)


def test_plain_whoosh_queries_sorts_and_facets_by_them(ix, directory):
    support.add(ix.whoosh_index, support.documents(20, seed=1))
    ix.delete_by_term("owner", "bob")
    with ix.searcher() as searcher:
        ours = {hit["id"]: [hit[name] for name in NAMES] for hit in searcher.search(query.Every(), limit=None)}
    ix.write_cluster_fields()
    plain = index.open_dir(str(directory))
    pickled = next(directory.glob("*.toc")).read_bytes()
    assert b"trsm_search" not in pickled
    for _ in ("as written", "after a merge"):
        with plain.searcher() as searcher:
            hits = searcher.search(query.Every(), limit=None, sortedby="cluster")
            assert {hit["id"]: [hit[name] for name in NAMES] for hit in hits} == ours
            assert [hit["cluster"] for hit in hits] == sorted(leaf for leaf, _, _ in ours.values())
            facets = {name: sorting.FieldFacet(name, allow_overlap=name == "cluster_path") for name in NAMES[1:]}
            grouped = searcher.search(query.Every(), groupedby=facets, maptype=sorting.Count)
            assert grouped.groups("cluster_top") == Counter(top for _, top, _ in ours.values())
            assert grouped.groups("cluster_path") == Counter(node for _, _, path in ours.values() for node in path)
            for node, count in grouped.groups("cluster_path").items():
                assert (
                    len(searcher.search(qparser.QueryParser("body", plain.schema).parse(f"cluster_path:{node}")))
                    == count
                )
        plain.optimize()


@pytest.mark.parametrize("merged", [False, True])
def test_the_status_says_when_the_fields_have_gone_stale(ix, merged):
    ix.delete_by_term("id", "car-0-2")
    ix.write_cluster_fields()
    ix.delete_by_term("id", "car-0-8")
    assert ix.status == "ready"
    ix.optimize()
    assert ix.status == "ready"
    support.add(ix, support.documents(1, seed=1), optimize=merged)
    ix.delete_by_term("topic", "music")
    assert (ix.status.state, ix.status.has_model, "added" in ix.status) == ("stale fields", True, True)
    ix.write_cluster_fields()
    assert "relearned" in trsm_search.augment(ix).status and "write-fields" in ix.status.remedy
    ix.write_cluster_fields()
    assert trsm_search.augment(ix).status == "ready"


def test_our_readers_see_past_fields_that_have_gone_stale(ix):
    ix.write_cluster_fields()
    support.add(ix, support.documents(20, seed=1))
    with ix.whoosh_index.searcher() as plain:
        assert "cluster" not in plain.document(id="car-1-2")
        stale = plain.document(id="car-0-2")["cluster"]
    with trsm_search.augment(ix, fresh=True).searcher() as searcher:
        fresh = tools.clusters(searcher)
        assert searcher.document(id="car-0-2")["cluster"] == fresh["car-0-2"] != stale
        with pytest.raises(trsm_search.UnknownClusterError):
            searcher.search(query.Term("cluster", stale))
    ix.write_cluster_fields()
    with ix.whoosh_index.searcher() as plain:
        assert tools.clusters(plain) == fresh
        assert {term.decode() for term in plain.lexicon("cluster")} == set(fresh.values())


def test_a_lost_model_leaves_the_fields_in_use_and_still_ours(ix, directory):
    ix.write_cluster_fields()
    written = tools.state(ix)[1]
    support.add(ix, [{"id": "new", "body": "renal"}])
    for path in directory.glob("trsm.*"):
        path.unlink()
    assert tools.state(trsm_search.attach(ix))[:2] == ("not augmented", written | {"new": ""})
    assert all(tools.state(trsm_search.augment(ix))[1].values())


def test_a_new_prefix_replaces_the_old_fields(ix):
    ix.write_cluster_fields()
    trsm_search.augment(ix, prefix="auto_").write_cluster_fields()
    assert [name for name in ix.schema.names() if "cluster" in name] == sorted(f"auto_{name}" for name in NAMES)


def test_the_applications_own_field_and_schema_are_never_changed(ix, directory):
    schema = support.schema()
    trsm_search.open_dir(directory, schema=schema).write_cluster_fields()
    assert "cluster" not in schema and "cluster" in ix.schema
    ix.remove_field("cluster")
    ix.add_field("cluster", fields.ID(stored=True))
    with pytest.raises(trsm_search.OptionError, match="own field 'cluster'"):
        ix.write_cluster_fields()
    ix.writer().cancel()


def test_a_busy_index_is_refused_and_an_empty_one_gets_the_fields(ix):
    writer = ix.writer()
    with pytest.raises(trsm_search.WriteError, match="another writer"):
        ix.write_cluster_fields(timeout=0.01)
    writer.cancel()
    empty = trsm_search.augment(support.whoosh_index(docs=[]))
    empty.write_cluster_fields()
    support.add(empty.whoosh_index, support.documents(1))
    assert "cluster" in empty.storage.open_index().schema
