"""The application goes on writing: catching up, updating, drift and rebuilt directories."""

import copy
import fnmatch
import pickle
import random
import shutil

import pytest
from click.testing import CliRunner
from whoosh import fields, index, query, writing
from whoosh.filedb.filestore import FileStorage, RamStorage

import trsm_search
from tests import support
from tests.live import tools
from trsm_search.cli import main
from trsm_search.whoosh import follower, matrices

ZEPPELINS = [{"id": f"z{n}", "title": "zeppelin", "body": f"airship hangar n{n}", "owner": "bob"} for n in range(8)]


@pytest.fixture
def reads(monkeypatch):
    """The sizes of the segments that are read to catch up."""
    sizes, read = [], matrices.read_segment
    monkeypatch.setattr(matrices, "read_segment", lambda r, *more: sizes.append(r.doc_count_all()) or read(r, *more))
    return sizes


def test_a_process_catches_up_once_and_update_reuses_that_work(ix, directory, reads):
    model = tools.files(directory, "*.npy")
    for count in (7, 3):
        support.add(ix.whoosh_index, support.documents(count, seed=count))
        for _ in range(3):
            tools.state(trsm_search.open_dir(directory))
    ix.whoosh_index.delete_by_term("topic", "car")
    before = tools.state(ix)
    ix.update()
    assert (reads, tools.state(ix), ix.info()["unstored"]) == ([7, 3], before, 0)
    assert tools.files(directory, "*.npy").items() > model.items()
    assert tools.state(trsm_search.open_dir(shutil.copytree(directory, directory.parent / "copy"))) == before
    assert reads == [7, 3]


def test_past_the_stated_size_searches_go_through_whoosh_until_update(ix, reads, monkeypatch, warnings):
    monkeypatch.setattr(follower, "CATCH_UP_DOCUMENTS", 100)
    before = tools.state(ix)
    ix.whoosh_index.optimize()
    for _ in range(2):
        with ix.searcher() as searcher:
            tools.assert_right(searcher)
    assert (reads, ix.status.state, len(warnings())) == ([], "behind", 1)
    assert "update" in ix.status.remedy
    with ix.searcher() as searcher:
        assert tools.clusters(searcher) == before[1]
    ix.update()
    assert (tools.state(ix)[:2], reads) == (before[:2], [240])


def test_our_writers_store_their_commits_unasked(ix, reads):
    support.add(ix, support.documents(1, seed=1))
    assert reads == []
    for seed in range(2, 70):
        support.add(ix, support.documents(1, seed))
        assert ix.info()["unstored"] < follower.DEFERRED_DOCUMENTS
    with writing.AsyncWriter(ix) as writer:
        for doc in support.documents(60, seed=99):
            writer.add_document(**doc)
    assert ix.info()["unstored"] == 0
    ix.optimize()
    assert (ix.info()["unstored"], len(tools.files(ix.storage.folder, "*.npy"))) == (0, 2)


def test_writing_the_cluster_fields_reads_no_postings_again(ix, reads):
    ix.write_cluster_fields()
    assert (reads, ix.info()["unstored"]) == ([], 0)


def test_a_commit_does_not_wait_for_learning_which_then_stores_it(ix):
    def commit_meanwhile(stage, done, total):
        if stage == "Storing" and not done:
            support.add(ix, support.documents(60, seed=1))

    info = trsm_search.augment(ix, progress=commit_meanwhile).info()
    assert (info["documents"], info["learned_from"], info["unstored"]) == (300, 240, 0)


def test_whooshs_files_and_lock_are_left_alone_and_searching_writes_nothing(ix, directory):
    support.add(ix.whoosh_index, support.documents(60, seed=1))
    writer = ix.whoosh_index.writer()
    before = tools.files(directory)
    tools.state(ix), ix.info(), ix.check(), ix.thesaurus.related("kidney"), ix.clusters.root.label
    assert tools.files(directory) == before
    ix.update()
    trsm_search.augment(ix)
    theirs = {name: content for name, content in before.items() if not name.startswith("trsm.")}
    assert {name: content for name, content in tools.files(directory).items() if name[:5] != "trsm."} == theirs
    writer.cancel()


@pytest.mark.parametrize("on_disk", [True, False])
@pytest.mark.parametrize("compound", [True, False])
def test_a_seeded_random_repeats_segment_ids_but_not_our_postings(tmp_path, on_disk, compound):
    storage, names = FileStorage(str(tmp_path)) if on_disk else RamStorage(), set()
    for words in (["kidney car", "engine"], ["engine car", "kidney"]):
        for name in fnmatch.filter(storage.list(), "MAIN_*.*"):
            storage.delete_file(name)
        random.seed(1)
        plain = storage.create_index(support.schema())
        with plain.writer(compound=compound) as writer:
            for number, body in enumerate(words):
                writer.add_document(id=str(number), body=body)
        ix = trsm_search.attach(plain) if names else trsm_search.augment(plain)
        names.add(plain._segments()[0].segment_id())
        tools.state(ix)
    random.seed()
    assert len(names) == 1


def test_drift_is_measured_and_reported_once(ix, warnings):
    support.add(ix, support.documents(60, seed=1))
    assert (ix.info()["drift"], ix.status) == (pytest.approx(60 / 300), "ready")
    support.add(ix.whoosh_index, support.documents(100, seed=2))
    for _ in range(3):
        assert tools.state(trsm_search.attach(ix))[0] == "drifted"
    assert ["40%" in message and "update" in message for message in warnings()] == [True]
    assert ix.update() and ix.info()["drift"] == 0 and not ix.update()
    ix.delete_by_term("topic", "car")
    assert ix.info()["drift"] == pytest.approx(1 / 6, abs=0.01)


def test_indexing_the_same_documents_again_is_no_drift(ix):
    with ix.writer() as writer:
        for doc in support.documents():
            writer.update_document(**doc)
    assert ix.info()["drift"] == 0


def test_words_of_deleted_documents_stop_being_shown(ix):
    support.add(ix, [*ZEPPELINS, ZEPPELINS[0] | {"id": "last", "body": "hangar"}])
    assert "airship" in dict(trsm_search.augment(ix).thesaurus.related("zeppelin"))
    ix.whoosh_index.delete_by_term("body", "airship")
    with ix.searcher() as searcher:
        shown = [searcher.search_text("zeppelin").expansion, ix.thesaurus.related("zeppelin"), ix.clusters.to_json()]
    assert "airship" not in str(shown)


def test_learn_from_holds_through_commits_merges_and_relearning(ix):
    support.add(ix, ZEPPELINS)
    trsm_search.augment(ix, learn_from=query.Term("owner", "alice"))
    for change in (ix.update, ix.optimize, lambda: trsm_search.augment(ix.whoosh_index)):
        change()
        status, clusters, _ = tools.state(ix)
        assert (status, len(clusters), all(clusters.values()), ix.info()["drift"]) == ("ready", 248, True, 0)
        assert ix.thesaurus.related("zeppelin") == []


@pytest.mark.parametrize("comeback", ["commits", "update", "augment"])
def test_settings_and_curation_come_back_in_a_rebuilt_directory(directory, tmp_path, comeback):
    config = tmp_path / "trsm.toml"
    ix = trsm_search.augment(index.open_dir(str(directory)), fields=["body"], theta=3, prefix="auto_", config=config)
    ix.thesaurus.add("jalopy", "automobile")
    shutil.rmtree(directory)
    ix = trsm_search.attach(support.whoosh_index(directory, docs=[]), config=config)
    docs = support.documents()
    for start, stop in ((0, 1), (1, 10), (10, 80), (80, 240)):
        support.add(ix if comeback == "commits" else ix.whoosh_index, docs[start:stop])
    {"commits": ix.info, "update": ix.update, "augment": lambda: trsm_search.augment(ix)}[comeback]()
    info = trsm_search.open_dir(directory, strict=True).info()
    assert (info["status"], info["fields"], info["theta"], info["learned_from"]) == ("ready", ["body"], 3, 240)
    with ix.searcher() as searcher:
        assert searcher.search_text("jalopy")[0]["auto_cluster"]


def test_a_removed_field_leaves_plain_whoosh_and_an_added_one_changes_nothing(ix):
    before = tools.state(ix)
    ix.add_field("note", fields.TEXT())
    assert tools.state(ix) == before
    ix = trsm_search.attach(ix)
    ix.remove_field("title")
    assert (tools.state(ix)[0], "'title'" in ix.status) == ("not augmented", True)
    assert trsm_search.augment(ix).status == "ready"


def test_the_model_depends_on_neither_threads_nor_segments(tmp_path, monkeypatch):
    docs, models = [doc | {"body": f"{doc['body']} w{n % 400}"} for n, doc in enumerate(support.documents(2500))], []
    plain = support.whoosh_index(tmp_path, docs[:2400], stored=False)
    support.add(plain, docs[2400:])
    for threads in ("1", "3"):
        monkeypatch.setenv("TRSM_THREADS", threads)
        models.append(trsm_search.augment(plain).shared.store.manifest().model["checksum"])
        plain.delete_by_query(query.Or([query.Term("id", doc["id"]) for doc in docs[:50]]))
        support.add(plain, docs[:50])
    assert models[0] == models[1]


def test_an_index_can_be_pickled_and_copied_as_whooshs_can(ix):
    assert tools.state(pickle.loads(pickle.dumps(ix))) == tools.state(copy.deepcopy(ix)) == tools.state(ix)


def test_the_commands(ix, directory):
    def run(*arguments):
        return CliRunner().invoke(main, [arguments[0], str(directory), *arguments[1:]])

    support.add(ix.whoosh_index, support.documents(60, seed=1))
    assert '"unstored": 60' in run("info", "--json").stdout
    assert "ready" in run("update").stderr
    assert "drift           20.0%" in run("info").stdout
    assert "Learned from 300 documents (body)" in run("augment", "--field", "body").stderr
    assert "Learned from 300 documents (body)" in run("augment").stderr
    assert "cluster, cluster_top, cluster_path for 300" in run("write-fields").stderr
    assert "sound" in run("check").stdout
    damaged = next(directory.glob("*.npy"))
    damaged.write_bytes(b"")
    for command in ("check", "info", "update", "write-fields"):
        assert (run(command).exit_code, damaged.name in run(command).stderr) == (1, True)
    assert run("augment").exit_code == run("check").exit_code == 0
