"""One process that serves very many indexes, or very large queries, stays within its descriptors and its memory."""

import os
import shutil
import sys
import tracemalloc

import numpy as np
import pytest
from whoosh import query

import trsm_search
from tests import support
from tests.live import tools
from trsm_search.numerics import cache
from trsm_search.search import clauses
from trsm_search.storage import folder, mapping
from trsm_search.storage.store import Store
from trsm_search.whoosh import shared

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks and reads /proc")


def copies(directory, count):
    return [shutil.copytree(directory, f"{directory}{number}", copy_function=os.link) for number in range(count)]


def hits(ix):
    with ix.searcher() as searcher:
        return searcher.search_text("kidney", expand=False).top_n


@pytest.fixture
def loads(monkeypatch):
    """The directory of each model that is read from the disk."""
    read, made = Store._read, []
    monkeypatch.setattr(
        Store, "_read", lambda store, stamps: made.append(store.folder.directory) or read(store, stamps)
    )
    monkeypatch.setattr(shared, "_kept", {})
    return made


def test_more_indexes_than_descriptors_are_each_loaded_once(ix, directory, loads, monkeypatch):
    def serve():
        import resource

        room = len(os.listdir("/proc/self/fd")) + mapping.KEPT_DESCRIPTORS + 20  # noqa: PTH208
        resource.setrlimit(resource.RLIMIT_NOFILE, (room, room))
        assert all(hits(trsm_search.open_dir(path, strict=True)) == expected for path in paths * 2)
        return loads

    monkeypatch.setattr(folder, "MAPPED_BYTES", 1)
    paths, expected = copies(directory, 150), hits(ix)
    assert tools.Child(serve).result()[1:] == paths


def test_one_index_too_many_costs_few_loads_and_frees_even_those_that_are_held(ix, directory, loads, monkeypatch):
    expected = hits(ix)
    monkeypatch.setattr(shared, "KEPT_BYTES", 20 * shared._kept[ix.shared])
    indexes = [trsm_search.open_dir(path, strict=True) for path in copies(directory, 21)]
    assert all(hits(each) == expected for each in indexes * 10)
    assert 21 < len(loads) < 21 + 210 / 4
    assert sum(each.shared.store._loaded is not None for each in [ix, *indexes]) == 20


@pytest.mark.parametrize("change", ["truncated", "replaced", "deleted"])
def test_a_file_mapped_without_a_descriptor_is_checked_by_its_path(directory, monkeypatch, change):
    monkeypatch.setattr(folder, "MAPPED_BYTES", 1)
    monkeypatch.setattr(mapping, "KEPT_DESCRIPTORS", 0)
    with trsm_search.open_dir(directory).searcher() as searcher:
        for path in list(directory.glob("*.npy")):
            if change != "truncated":
                path.unlink()
            if change != "deleted":
                path.write_bytes(b"")
        tools.assert_right(searcher)
        assert searcher.status.state == ("damaged" if change == "truncated" else "ready")


def test_where_mapped_files_cannot_be_deleted_a_closed_searcher_leaves_none(directory, monkeypatch):
    monkeypatch.setattr(folder, "MAPPED_BYTES", float("inf"))  # as on Windows
    assert hits(trsm_search.open_dir(directory, strict=True))
    with open("/proc/self/maps") as maps:  # noqa: PTH123
        assert str(directory) not in maps.read()


def test_all_caches_together_keep_to_one_allowance(monkeypatch):
    monkeypatch.setattr(cache, "PROCESS_BYTES", 1 << 20)
    monkeypatch.setattr(cache, "_ALL", cache._AllCaches())
    small, large = cache.Cache(10), [cache.array_cache() for _ in range(50)]
    small.keep("kept", True)
    for number in range(1000):
        large[number % 50].keep(number, (np.zeros(1000),))
        assert 0 < sum(8000 * len(each) for each in large) <= 1 << 20
    assert small == {"kept": True}


def negations(count):
    return [query.Not(query.Term("body", word)) for word in (support.COMMON * count)[:count]]


@pytest.mark.parametrize(
    "make",
    [
        query.Or,
        query.DisjunctionMax,
        lambda parts: query.And(
            [query.Or([part, query.Term("body", "car")]) for part in parts[:5] * (len(parts) // 5)]
        ),
    ],
)
def test_many_clauses_that_each_match_most_documents_are_not_all_held_at_once(make, monkeypatch):
    def search(q):
        tracemalloc.start()
        try:
            return dict(map(reversed, searcher.search(q, limit=None, expand=False).top_n))
        finally:
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()

    documents = [{"body": support.COMMON[number % 10]} for number in range(3000)]
    with trsm_search.augment(support.whoosh_index(docs=documents), fields=["body"]).searcher() as searcher:
        peaks = []
        _, found = search(make(negations(5))), search(make(negations(300)))
        monkeypatch.setattr(clauses, "LISTS_AT_ONCE", 1000)
        assert found == pytest.approx(search(make(negations(300)))) and found
    assert peaks[1] < 300 * 3000 * 12 / 4
