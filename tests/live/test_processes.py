"""Many readers and a writer at once; directories and installations that cannot be written."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from whoosh import query
from whoosh.filedb.filestore import FileStorage

import trsm_search
from tests import support
from tests.live import tools
from trsm_search.storage import folder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, reads /proc and drops capabilities")


def test_threads_and_forked_workers_search_while_another_process_writes_and_relearns(directory, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "MAPPED_BYTES", 1)
    finished, docs = tmp_path / "finished", support.documents(36, seed=1)

    def write():
        try:
            ix = trsm_search.open_dir(directory, strict=True)
            for step in range(6):
                with (ix if step % 2 else ix.whoosh_index).writer() as writer:
                    writer.optimize = step % 3 == 2
                    writer.delete_by_term("id", f"kidney-0-{6 * step}")
                    for doc in docs[6 * step : 6 * step + 6]:
                        writer.add_document(**doc)
                trsm_search.augment(ix) if step % 2 else ix.update()
        finally:
            finished.touch()

    def search():
        sizes = set()
        while not finished.exists() or not sizes:
            with trsm_search.open_dir(directory, strict=True).searcher() as searcher:
                live = [fields for _, fields in searcher.reader().iter_docs()]
                expected = sorted(doc["id"] for doc in live if "renal" in doc["body"].split())
                hits = searcher.search(query.Term("body", "renal"), limit=1000, groupedby="cluster_top", expand=True)
                assert sorted(hit["id"] for hit in hits if not hit.related) == expected
                assert sum(len(members) for name, members in hits.groups().items() if name) == len(hits) > len(expected)
                sizes.add(len(live))
        return sizes

    def threads():
        with ThreadPoolExecutor(3) as pool:
            return set().union(*pool.map(lambda _: search(), range(3)))

    tools.state(trsm_search.open_dir(directory))
    children = [tools.Child(threads), tools.Child(search), tools.Child(write)]
    seen = threads() | children[0].result() | children[1].result()
    children[2].result()
    assert len(seen) > 1 and seen <= set(range(240, 271, 5))


def test_a_commit_between_listing_the_directory_and_opening_its_files(ix, directory, monkeypatch):
    list_files, pending = FileStorage.list, []

    def overtaken(storage):
        names = list_files(storage)
        if pending:
            support.add(ix.whoosh_index, [pending.pop()], optimize=True)
        return names

    monkeypatch.setattr(FileStorage, "list", overtaken)
    for count, read in enumerate([lambda: trsm_search.open_dir(directory), lambda: ix.schema, ix.searcher], 241):
        pending.append({"id": str(count)})
        assert read() is not None
        assert ix.doc_count() == count


def test_threads_and_workers_share_one_mapping(directory, monkeypatch):
    monkeypatch.setattr(folder, "MAPPED_BYTES", 1)

    def mappings():
        with ThreadPoolExecutor(8) as pool:
            searchers = list(pool.map(lambda _: trsm_search.open_dir(directory).searcher(), range(16)))
        lines = [line for line in Path("/proc/self/maps").read_text().splitlines() if f"{directory}/trsm." in line]
        return [line.split()[1] for line in lines], {
            id(searcher.view.engine().corpus.snapshot) for searcher in searchers
        }

    permissions, snapshots = mappings()
    assert (permissions, len(snapshots)) == (["r--s", "r--s"], 1)
    assert tools.Child(mappings).result() == (permissions, snapshots)


def test_processes_that_learn_and_update_at_once_take_turns(ix):
    support.add(ix.whoosh_index, support.documents(10, seed=1))
    for child in [tools.Child(work) for work in [lambda: bool(trsm_search.augment(ix)), ix.update] * 2]:
        child.result()
    assert (ix.check(), ix.info()["learned_from"]) == ([], 250)


def test_a_read_only_directory(ix, directory):
    support.add(ix.whoosh_index, support.documents(10, seed=1))
    tools.make_read_only(directory)

    def use():
        tools.obey_permissions()
        for work in (ix.update, ix.write_cluster_fields, lambda: trsm_search.augment(ix)):
            with pytest.raises(trsm_search.WriteError, match="Permission denied"):
                work()
        assert ix.check() == []
        return tools.state(ix)

    assert tools.Child(use).result() == tools.state(ix)
    with pytest.raises(trsm_search.WriteError, match="read-only"):
        trsm_search.open_dir(directory, readonly=True).update()


def test_a_file_that_this_user_may_not_read(directory):
    def status():
        tools.obey_permissions()
        next(directory.glob("*.npy")).chmod(0)
        return str(trsm_search.open_dir(directory).status)

    assert "let this user read it" in tools.Child(status).result()


SEARCH = """
import sys, trsm_search
from tests.live import tools
tools.obey_permissions()
with trsm_search.open_dir(sys.argv[1], strict=True).searcher() as searcher:
    print(trsm_search.__file__, searcher.search_text("kidney", expand=False).top_n)
"""


def test_a_read_only_installation_with_no_home_directory(ix, directory, tmp_path):
    site, package = tmp_path / "site", Path(trsm_search.__file__).parent
    shutil.copytree(package, site / "trsm_search", ignore=shutil.ignore_patterns("__pycache__"))
    tools.make_read_only(site)
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    environment |= {"HOME": str(site), "PYTHONPATH": str(Path(support.__file__).parents[1])}
    command = [sys.executable, "-B", "-c", SEARCH, directory]
    printed = subprocess.run(command, cwd=site, env=environment, capture_output=True, text=True)
    with ix.searcher() as searcher:
        expected = f"{site}/trsm_search/__init__.py {searcher.search_text('kidney', expand=False).top_n}\n"
    assert (printed.stdout, printed.returncode) == (expected, 0), printed.stderr
    assert printed.stderr.count("trsm-search warm") == 1
