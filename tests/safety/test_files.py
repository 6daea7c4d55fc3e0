"""Our files: what they keep of deleted documents, who may read them, whose config they change, and the lock."""

import os
import shutil

import pytest
from whoosh import query
from whoosh.util import filelock

import trsm_search
from tests import support
from tests.live import tools

SECRETS = [{"id": f"s{n}", "body": f"zyzzyx kidney renal s{n}", "owner": "board"} for n in range(12)]


def holders(directory):
    return [name for name, content in tools.files(directory).items() if b"zyzzyx" in content]


def test_erasing_keeps_every_other_document_its_cluster_and_its_relations(tmp_path):
    ix = trsm_search.augment(support.whoosh_index(tmp_path, SECRETS + support.documents()))
    ix.delete_by_term("owner", "board")
    before, related = tools.state(ix)[1], ix.thesaurus.related("kidney")
    for _ in range(2):  # the second merge has to recognise the documents in the erased model
        ix.optimize()
        assert (holders(tmp_path), tools.state(ix)[1], ix.check()) == ([], before, [])
        assert ix.thesaurus.related("kidney") == related
        assert ix.info()["drift"] == pytest.approx(12 / 252)


def test_relearning_stores_no_deleted_word_and_scores_stay_whooshs(tmp_path):
    plain = support.whoosh_index(tmp_path, SECRETS + support.documents())
    plain.delete_by_term("owner", "board")
    ix = trsm_search.augment(plain)
    assert [name for name in holders(tmp_path) if name.startswith("trsm")] == []
    support.add(plain, SECRETS[:1], merge=False)
    with ix.searcher(expand=False) as ours, plain.searcher() as stock:
        expected = support.rounded(stock.search(query.Term("body", "zyzzyx"), limit=None).top_n)
        assert support.rounded(ours.search_text("zyzzyx").top_n) == expected
    assert ix.check() == []


def test_a_merge_that_drops_nothing_does_not_rewrite_our_files(ix, directory):
    support.add(ix, support.documents(3, seed=1))
    ix.update()
    before = tools.files(directory, "trsm.*")
    for seed in range(2, 14):
        support.add(ix, support.documents(1, seed))
    assert len(ix._segments()) < 12 and tools.files(directory, "trsm.*") == before


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize("private", ["*.seg", "*.toc", "trsm.MAIN.json"])
def test_our_files_are_as_private_as_the_most_private_file(ix, directory, private):
    next(directory.glob(private)).chmod(0o600)
    trsm_search.augment(ix).write_cluster_fields()
    assert {path.stat().st_mode & 0o777 for path in [*directory.glob("trsm.*"), *directory.glob("*.seg")]} == {0o600}


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give files away")
def test_what_root_writes_belongs_to_the_indexs_owner(ix, directory):
    for path in directory.iterdir():
        os.chown(path, 1234, 5678)
        path.chmod(0o640)
    trsm_search.augment(ix)
    found = {(s.st_uid, s.st_gid, s.st_mode & 0o777) for s in map(os.stat, directory.glob("trsm.*"))}
    assert found == {(1234, 5678, 0o640)}


@pytest.mark.parametrize("copied", ["project", "index", "index, beside the original"])
@pytest.mark.parametrize("release", ["this", "earlier"])
def test_work_on_a_copy_leaves_the_originals_config_alone(tmp_path, copied, release):
    live, config = tmp_path / "live", tmp_path / "live" / "trsm.toml"
    ix = trsm_search.augment(support.whoosh_index(live / "ix"), config=config)
    ix.thesaurus.add("jalopy", "car")
    if release == "earlier":
        ix.shared.store.commit(ix.shared.store.manifest()._replace(home=None))
    before, target = config.read_text(), live / "other" if "beside" in copied else tmp_path / "copy" / "ix"
    shutil.copytree(*((live, target.parent) if copied == "project" else (live / "ix", target)))
    copy = trsm_search.open_dir(target, strict=True)
    copy.thesaurus.block("kidney")
    trsm_search.augment(copy, theta=5)
    assert config.read_text() == before
    shutil.rmtree(live / "ix"), config.unlink()
    assert (copy.status, len(copy.thesaurus.edits), copy.info()["theta"]) == ("ready", 2, 5)


@pytest.mark.parametrize("moved", ["project", "index"])
def test_a_moved_index_keeps_its_config(tmp_path, moved):
    trsm_search.augment(support.whoosh_index(tmp_path / "old" / "ix"), config=tmp_path / "old" / "trsm.toml")
    (tmp_path / "old").rename(tmp_path / "new") if moved == "project" else (tmp_path / "old/ix").rename(tmp_path / "ix")
    trsm_search.open_dir(next(tmp_path.rglob("ix"))).thesaurus.add("jalopy", "car")
    assert "jalopy" in next(tmp_path.rglob("trsm.toml")).read_text()


def test_a_lock_that_gives_up_as_on_windows_is_asked_again(ix, monkeypatch):
    acquire, refusals = filelock.FileLock.acquire, [False] * 3
    monkeypatch.setattr(filelock.FileLock, "acquire", lambda *given: refusals.pop() if refusals else acquire(*given))
    held = []
    trsm_search.augment(ix, progress=lambda *_: held.append(not acquire(ix.lock("TRSM"), False)))
    assert all(held) and not refusals
