"""Failed writes, killed processes and full disks leave the old state or the new one."""

import errno
import gc
import itertools
import json
import os
import shutil
import signal

import pytest
from click.testing import CliRunner
from whoosh import index
from whoosh.filedb.filestore import FileStorage

import trsm_search
from tests import support
from tests.live import tools
from trsm_search.cli import main
from trsm_search.storage.folder import Folder

WORK = {
    "augment": lambda ix: trsm_search.augment(ix, theta=4),
    "update": lambda ix: ix.update(),
    "write-fields": lambda ix: ix.write_cluster_fields(),
}
WRITES = [(Folder, name) for name in ("write", "sync", "rename", "remove")]
WRITES += [(FileStorage, name) for name in ("create_file", "rename_file")]


@pytest.fixture
def origin(tmp_path):
    """A small augmented index with a commit that is not stored."""
    plain = support.whoosh_index(tmp_path / "origin", support.documents(30))
    trsm_search.augment(plain)
    support.add(plain, support.documents(6, seed=1))
    return tmp_path / "origin"


def interrupt(patch, number, happen):
    """Call `happen` at a write. One of our own is left half done."""
    calls = itertools.count()

    def interrupted(write):
        def wrapper(self, name, *more, **options):
            if next(calls) == number:
                if write.__name__ == "write":
                    write(self, name, [b"".join(more[0])[:100]])
                happen(write.__name__)
            return write(self, name, *more, **options)

        return wrapper

    for kind, name in WRITES:
        patch.setattr(kind, name, interrupted(getattr(kind, name)))
    return calls


def fill_disk(call):
    if call != "remove":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def kill(call):
    os.kill(os.getpid(), signal.SIGKILL)


def fresh(origin, name):
    return trsm_search.open_dir(shutil.copytree(origin, origin.with_name(str(name))), strict=True)


def outcome(ix):
    with ix.whoosh_index.reader() as plain:
        return tools.state(ix), ix.info()["unstored"] == 0 or None, [doc.get("cluster") for _, doc in plain.iter_docs()]


def old_and_new(origin, work):
    ix = fresh(origin, "whole")
    old = outcome(ix)
    with pytest.MonkeyPatch.context() as patch:
        calls = interrupt(patch, -1, None)
        WORK[work](ix)
    new = outcome(ix)
    assert old != new
    return old, new, next(calls)


def assert_recovers(ix, work, old, new):
    assert outcome(ix) in (old, new, (new[0], None, new[2]))  # written fields may be committed and not yet stored
    WORK[work](ix)
    assert outcome(ix) == new
    ix.update()
    assert len(tools.files(ix.storage.folder, "trsm.*")) == 5  # manifest, config, model and two segments


def steps(count):
    """Every write of ours. Of the dozens that Whoosh makes for one copy, a sample."""
    return range(count) if count < 30 else [*range(0, count - 12, 5), *range(count - 12, count)]


@pytest.mark.parametrize("work", WORK)
def test_failing_each_write(origin, work, request):
    gc.disable()  # which would release a lock that a failure has left held
    request.addfinalizer(gc.enable)
    old, new, count = old_and_new(origin, work)
    for number in steps(count):
        ix = fresh(origin, number)
        with pytest.MonkeyPatch.context() as patch:
            interrupt(patch, number, fill_disk)
            try:
                WORK[work](ix)
            except trsm_search.WriteError as error:
                assert "No space left" in str(error)
                assert outcome(ix) == old
                assert tools.files(ix.storage.folder, "*.[nts][pme][ypg]") == tools.files(origin, "*.[nts][pme][ypg]")
        assert_recovers(ix, work, old, new)


@tools.forks
@pytest.mark.parametrize("work", WORK)
def test_kill_9_at_each_write(origin, work):
    old, new, count = old_and_new(origin, work)

    def killed(ix, number):
        interrupt(pytest.MonkeyPatch(), number, kill)
        WORK[work](ix)

    for number in steps(count):
        ix = fresh(origin, number)
        assert tools.Child(killed, ix, number).result(may_die_of=signal.SIGKILL) == signal.SIGKILL
        assert_recovers(ix, work, old, new)


@tools.forks
@pytest.mark.parametrize("work", WORK)
@pytest.mark.parametrize("size", [0, 1000])
def test_a_limit_on_file_size(origin, work, size):
    import resource

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        with pytest.raises(trsm_search.WriteError, match="too large"):
            WORK[work](ix)
        assert ix.lock("WRITELOCK").acquire()

    old, new, _ = old_and_new(origin, work)
    ix = fresh(origin, "limited")
    tools.Child(limited).result()
    assert outcome(ix) == old
    assert_recovers(ix, work, old, new)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), MemoryError()])
def test_the_applications_commit_succeeds_when_ours_fails(directory, monkeypatch, warnings, failure):
    def fail(*arguments):
        raise failure

    monkeypatch.setattr(Folder, "write", fail)
    ix = trsm_search.open_dir(directory)
    for seed in (1, 2):
        support.add(ix, support.documents(50, seed))
    assert (len(warnings()), len(tools.state(ix)[1])) == (1, 340)


def test_new_files_are_durable_before_the_manifest_names_them(origin, monkeypatch):
    events, replace = [], os.replace
    monkeypatch.setattr(os, "fsync", lambda descriptor: events.append(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(os, "replace", lambda *paths: events.append("rename") or replace(*paths))
    before = set(origin.glob("*.npy"))
    trsm_search.open_dir(origin).update()
    bundle, manifest, folder = (
        path.stat().st_ino for path in (*set(origin.glob("*.npy")) - before, origin / "trsm.MAIN.json", origin)
    )
    assert events == [bundle, manifest, folder, "rename", folder]


@tools.forks
@pytest.mark.parametrize("earlier", [0, 12])
def test_kill_9_during_index(tmp_path, earlier):
    def run(directory, count):
        source = tmp_path / "documents.jsonl"
        source.write_text("\n".join(json.dumps({"id": d["id"], "text": d["body"]}) for d in support.documents(count)))
        result = CliRunner().invoke(main, ["index", str(directory), str(source)])
        assert result.exit_code == 0, result.output

    def killed(directory, number):
        interrupt(pytest.MonkeyPatch(), number, kill)
        run(directory, 24)

    origin = tmp_path / "origin"
    origin.mkdir()
    if earlier:
        run(origin, earlier)
    for number in itertools.count(0, 2):
        directory = shutil.copytree(origin, tmp_path / str(number))
        was_killed = tools.Child(killed, directory, number).result(may_die_of=signal.SIGKILL)
        if index.exists_in(str(directory)):
            with trsm_search.open_dir(directory).searcher() as searcher:
                assert searcher.doc_count() in (earlier, 24)
                assert searcher.view.problem is None or searcher.view.problem.state == "not augmented"
        run(directory, 24)
        ix = trsm_search.open_dir(directory, strict=True)
        assert (ix.doc_count(), ix.status, ix.check()) == (24, "ready", [])
        if not was_killed:
            break
    assert number > 10
