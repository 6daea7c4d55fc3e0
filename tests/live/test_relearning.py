"""Relearning: it happens by itself, and cluster ids last through it."""

import random
import shutil
import threading
from collections import Counter

import pytest
from whoosh import query

import trsm_search
from tests import support
from tests.live import tools
from trsm_search import UnknownClusterError
from trsm_search.paper import clustering
from trsm_search.whoosh import follower

AIRSHIPS = ["zeppelin", "airship", "hangar", "helium", "gondola", "mooring", "ballast", "blimp"]


def airships(count):
    return [{"id": f"z{n}", "body": " ".join(random.Random(n).choices(AIRSHIPS, k=8))} for n in range(count)]


def paths(ix):
    with ix.searcher() as searcher:
        return {hit["id"]: hit["cluster_path"] for hit in searcher.search(query.Every(), limit=None)}


def found(ix, q=None, **options):
    with ix.searcher() as searcher:
        return set(support.ids(searcher.search(q or query.Every(), limit=None, **options)))


def wait_for_learning():
    for thread in threading.enumerate():
        if thread.name.startswith("trsm_search"):
            thread.join()


def test_documents_keep_their_clusters_and_clusters_their_names(ix):
    named = {leaf.id: f"Leaf {n}" for n, leaf in enumerate(ix.clusters.leaves[::6])}
    for cluster_id, name in named.items():
        ix.clusters.rename(cluster_id, name)
    for seed in range(1, 6):
        before = paths(ix)
        support.add(ix, support.documents(12, seed))
        after = paths(trsm_search.augment(ix))
        assert sum(after[name][0] == path[0] for name, path in before.items()) >= 0.95 * len(before)
        assert sum(after[name][-1] == path[-1] for name, path in before.items()) >= 0.85 * len(before)
        assert {cluster.id: cluster.name for cluster in ix.clusters if cluster.name} == named
    assert ix.check() == []


def test_relearning_the_same_documents_gives_the_same_clusters(ix):
    before = paths(ix), ix.clusters.assignments(200)
    ix.optimize()
    assert (paths(trsm_search.augment(ix)), ix.clusters.assignments(200)) == before


def test_an_edited_document_stays_where_it_was(ix):
    before = paths(ix)
    with ix.writer() as writer:
        for doc in support.documents():
            writer.update_document(**doc | {"body": f"{doc['body']} today"})
    after = paths(ix)
    assert ix.info()["drift"] == 0 and sum(after[name] == before[name] for name in before) > 0.9 * len(before)


def test_a_new_subject_gets_clusters_of_its_own(ix):
    before = {cluster.id for cluster in ix.clusters}
    support.add(ix, airships(40))
    after = paths(trsm_search.augment(ix))
    assert {after[f"z{n}"][0] for n in range(40)}.isdisjoint(before)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_every_old_id_still_stands_for_most_of_its_documents(ix, preset):
    trsm_search.augment(ix, preset=preset, fresh=True)
    stored = {cluster.id: ix.clusters.query(cluster) for cluster in [*ix.clusters, *ix.clusters.cut(15)]}
    members = {cluster_id: found(ix, q) for cluster_id, q in stored.items()}
    for seed, count in enumerate((400, 30), 1):  # the first is too great a change for the tree to be kept
        support.add(ix, support.documents(count, seed))
        trsm_search.augment(ix)
    kept = Counter()
    for cluster_id, q in stored.items():
        successors, now = ix.clusters.successors(cluster_id), found(ix, q)
        assert ix.clusters[cluster_id] == successors[0] and len(now) == sum(cluster.size for cluster in successors)
        assert found(ix, mask=q) == found(ix) - now
        kept.update(held=len(members[cluster_id]), kept=len(members[cluster_id] & now), split=len(successors) > 1)
    assert kept["kept"] > 0.85 * kept["held"] and kept["split"] and ix.check() == []


def test_an_id_that_stands_for_nothing_is_an_error_wherever_it_is_used(ix):
    support.add(ix, airships(40))
    gone = paths(trsm_search.augment(ix))["z0"][-1]
    ix.delete_by_query(query.Prefix("id", "z"))
    assert found(ix, ix.clusters.query(gone)) == set()
    trsm_search.augment(ix)
    for cluster_id in (gone, "nothing", f"{ix.clusters.root.id}99999"):
        q = query.Term("cluster", cluster_id)
        assert cluster_id not in ix.clusters
        for options in ({"q": q}, {"q": query.Not(q)}, {"mask": q}, {"filter": q}):
            with pytest.raises(UnknownClusterError):
                found(ix, **options)
        with ix.writer() as writer, pytest.raises(UnknownClusterError):
            writer.delete_by_query(query.Not(q))


def test_without_a_model_a_cluster_is_empty_but_cannot_be_excluded(ix, directory):
    q = ix.clusters.query(ix.clusters.root.children[0])
    next(directory.glob("*.npy")).unlink()
    ix = trsm_search.open_dir(directory)
    assert found(ix, filter=q) == set()
    for options in ({"mask": q}, {"q": query.Not(q)}, {"filter": query.AndNot(query.Every(), q)}):
        with pytest.raises(trsm_search.DamagedError):
            found(ix, **options)


def test_fresh_gives_what_a_first_augment_does(ix):
    support.add(ix, airships(9))
    first = trsm_search.augment(support.whoosh_index(docs=support.documents() + airships(9)))
    assert paths(trsm_search.augment(ix)) != paths(first) == paths(trsm_search.augment(ix, fresh=True))


def test_an_index_that_starts_empty_looks_after_itself(warnings):
    ix, docs = trsm_search.augment(support.whoosh_index(docs=[]), fields=["title", "body"]), support.documents(300)
    for start in range(0, 300, 6):
        support.add(ix, docs[start : start + 6])
        assert ix.status == "ready"
    assert "renal" in dict(ix.thesaurus.related("kidney")) and len(ix.clusters.root.children) >= 4 and not warnings()
    ix.delete_by_query(query.Not(query.Term("topic", "car")))
    assert ix.info()["learned_from"] == 50


def test_an_emptied_index_keeps_its_ids_for_the_documents_to_come(ix):
    before = paths(ix)
    ix.delete_by_query(query.Every())
    support.add(ix, support.documents())
    assert paths(ix) == before


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_small_commit_leaves_learning_to_a_thread(ix, directory, tmp_path, monkeypatch, rebuilt):
    ix = trsm_search.augment(ix, config=tmp_path / "trsm.toml")
    if rebuilt:
        shutil.rmtree(directory)
        support.whoosh_index(directory)
    support.add(ix.whoosh_index, support.documents(120, seed=1))
    may_go, store_model = threading.Event(), follower.store_model
    monkeypatch.setattr(follower, "SMALL_INDEX", 100)
    monkeypatch.setattr(follower, "store_model", lambda *a, **k: may_go.wait(60) and store_model(*a, **k))
    for seed in (2, 3):
        support.add(ix, support.documents(1, seed))
    assert ix.status.state == ("not augmented" if rebuilt else "drifted")
    may_go.set()
    wait_for_learning()
    assert tools.state(ix)[0] == "ready" and ix.info()["documents"] == 362


def test_learning_that_fails_in_a_thread_is_logged_and_not_tried_at_every_commit(ix, monkeypatch, warnings):
    calls = []
    support.add(ix.whoosh_index, support.documents(120, seed=1))
    monkeypatch.setattr(follower, "SMALL_INDEX", 100)
    monkeypatch.setattr(follower, "store_model", lambda *a, **k: calls.append(1) or 1 / 0)
    for seed in (2, 3, 4):
        support.add(ix, support.documents(1, seed))
        wait_for_learning()
    assert len(calls) == 1 and any("Could not relearn" in message for message in warnings())


@pytest.mark.parametrize("options", [{"relearn": False}, {"preset": "paper"}])
def test_a_model_that_may_not_be_relearned_is_reported_as_drifted(ix, monkeypatch, options):
    trsm_search.augment(ix, **options)
    monkeypatch.setattr(clustering, "MAX_DOCUMENTS", 300)
    support.add(ix, support.documents(200, seed=1))
    assert not ix.update() and ix.status.state == "drifted" and "augment" in ix.status.remedy
