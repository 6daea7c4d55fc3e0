"""Damaged, missing and too new files: plain Whoosh's answers, one warning, and a status that names the file."""

import errno
import json
import os
import random
import shutil

import numpy as np
import pytest
from whoosh import query

import trsm_search
from tests import support
from tests.live import tools
from trsm_search.storage import folder, formats

FILES = ["manifest", "config", "model", "segment"]


def path_of(directory, which):
    manifest = json.loads((directory / "trsm.MAIN.json").read_bytes())["content"]
    names = {"manifest": "trsm.MAIN.json", "config": "trsm.MAIN.config.json", "model": manifest["model"]["file"]}
    return directory / (names.get(which) or next(iter(manifest["segments"].values()))["file"])


def flip(path, position, bits=0x40):
    modified = path.stat().st_mtime_ns
    with path.open("r+b") as file:
        file.seek(position)
        (byte,) = file.read(1)
        file.seek(position)
        file.write(bytes([byte ^ bits]))
    os.utime(path, ns=(modified, modified + 10**6))  # a test can be quicker than the file system's clock


DAMAGE = {
    "emptied": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "flipped": lambda path: flip(path, path.stat().st_size // 2),
    "extended": lambda path: os.truncate(path, path.stat().st_size + 1),
    "deleted": lambda path: path.unlink(),
}


@pytest.fixture
def mapped(monkeypatch):
    monkeypatch.setattr(folder, "MAPPED_BYTES", 1)


@pytest.mark.parametrize("which", FILES)
@pytest.mark.parametrize("how", DAMAGE)
def test_each_file_damaged_after_this_process_has_opened_it(mapped, directory, warnings, which, how):
    ix, path = trsm_search.open_dir(directory), path_of(directory, which)
    with ix.searcher() as opened:
        before = opened.search_text("kidney").top_n
        DAMAGE[how](path)
        with ix.searcher() as searcher:
            assert searcher.search_text("kidney").top_n == searcher.search_text("kidney", expand=False).top_n
            tools.assert_right(searcher)
        lost = (which, how) == ("manifest", "deleted")
        assert ix.status.state == ("not augmented" if lost else "damaged")
        assert lost or (path.name in ix.status and [problem.path for problem in ix.check()] == [str(path)])
        support.add(trsm_search.open_dir(directory), [])
        assert ["augment" in message for message in warnings()] == [True]
        with pytest.raises(trsm_search.TrsmError, match="augment"):
            trsm_search.open_dir(directory, strict=True).searcher()
        tools.assert_right(opened)
    with trsm_search.augment(ix).searcher() as searcher:
        assert (searcher.search_text("kidney").top_n, ix.check()) == (before, [])


@pytest.mark.parametrize("which", FILES)
def test_any_flipped_bit_is_noticed_or_harmless(directory, which):
    ix, path, rng = trsm_search.open_dir(directory), path_of(directory, which), random.Random(0)
    size, manifest = path.stat().st_size, ix.shared.store.manifest()
    for position in range(size) if size < 1000 else [*range(0, 400, 7), *rng.sample(range(size), 100), size - 1]:
        bits = 1 << rng.randrange(8)
        flip(path, position, bits)
        if ix.status == "ready":
            assert (which, ix.shared.store.manifest()) in (("manifest", manifest), ("config", manifest))
        else:
            assert path.name in ix.status
        flip(path, position, bits)
    assert ix.status == "ready"


def test_a_file_that_is_only_touched_stays_in_use(mapped, ix, directory):
    with ix.searcher() as searcher:
        before = searcher.search_text("kidney").top_n
        os.utime(path_of(directory, "model"), (0, 0))
        assert searcher.search_text("kidney").top_n == before


def test_a_passing_refusal_by_the_system_is_not_remembered(directory, monkeypatch):
    def refuse(self, name):
        raise OSError(errno.EMFILE, "Too many open files")

    with monkeypatch.context() as patch:
        patch.setattr(folder.Folder, "read", refuse)
        assert "Too many open files" in trsm_search.open_dir(directory).status
    assert trsm_search.open_dir(directory).status == "ready"


@pytest.mark.parametrize("which", ["manifest", "config"])
@pytest.mark.parametrize("own_file", [False, True])
def test_learn_from_outlives_a_damaged_file(ix, directory, tmp_path, which, own_file):
    config = tmp_path / "trsm.toml" if own_file else None
    learned = trsm_search.augment(ix, learn_from=query.Term("owner", "bob"), config=config).info()["learned_from"]
    DAMAGE["halved"](path_of(directory, which))
    assert trsm_search.augment(ix.whoosh_index).info()["learned_from"] == learned < 100


@pytest.mark.parametrize("which", ["manifest", "config"])
def test_a_newer_format_is_reported_and_left_untouched(directory, warnings, which):
    path = path_of(directory, which)
    path.write_text(json.dumps({"format": formats.FORMAT + 1, "layout": "unknown"}))
    before = tools.files(directory, "trsm.*")
    ix = trsm_search.open_dir(directory)
    support.add(ix, support.documents(60, seed=1), optimize=True)
    for work in (
        lambda: trsm_search.augment(ix),
        ix.update,
        ix.write_cluster_fields,
        lambda: ix.thesaurus.block("car"),
    ):
        with pytest.raises(trsm_search.TooNewError, match="upgrade"):
            work()
    assert (tools.state(ix)[0], len(warnings()), tools.files(directory, "trsm.*")) == ("too new", 1, before)


def test_check_names_every_damaged_file(ix, directory):
    paths = {str(path_of(directory, which)) for which in ("model", "segment")}
    for path in paths:
        os.truncate(path, 10)
    assert {problem.path for problem in ix.check()} == paths


def altered(record, path, change):
    name, _, rest = path.partition(".")
    value = getattr(record, name)
    return record._replace(**{name: altered(value, rest, change) if rest else change(value).astype(value.dtype)})


def integer_arrays(record, prefix=""):
    for name, value in record._asdict().items():
        if hasattr(value, "_fields"):
            yield from integer_arrays(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray) and value.dtype.kind == "i" and value.size:
            yield prefix + name


def test_check_finds_any_index_out_of_bounds_behind_a_good_checksum(ix):
    support.add(ix, [doc | {"title": "zeppelin"} for doc in support.documents(50, seed=1)])
    store = ix.shared.store
    good = store.load()
    newest = max(good.records, key=lambda identity: len(good.records[identity].anchors))

    def beyond(values):
        return np.append(values[:-1], np.iinfo(values.dtype).max)

    for path in integer_arrays(good.model):
        store.commit(good.manifest, altered(good.model, path, beyond), good.records)
        assert ix.check(), path
    for path in integer_arrays(good.records[newest]):
        store.commit(good.manifest, good.model, good.records | {newest: altered(good.records[newest], path, beyond)})
        assert ix.check(), path


@pytest.mark.parametrize("path", ["base.postings.weights", "base.postings.lengths", "base.postings.rows"])
def test_check_compares_the_postings_with_whooshs(ix, path):
    good = ix.shared.store.load()
    ix.shared.store.commit(good.manifest, altered(good.model, path, lambda values: np.roll(values, 1)), good.records)
    assert ["do not agree" in str(problem) for problem in ix.check()] == [True]


def test_check_reports_a_segment_that_whoosh_cannot_read(ix, directory):
    with ix.reader() as reader:
        offset, length = reader.storage().a.range(reader.segment().make_filename(".pst"))
    for position in range(offset + 40, offset + length, 200):
        flip(next(directory.glob("*.seg")), position)
    assert ["Whoosh cannot read" in str(problem) for problem in ix.check()] == [True]


def test_another_indexs_files_give_no_wrong_answer(directory, tmp_path):
    plain = support.whoosh_index(tmp_path / "other", support.documents(40, seed=5))
    for path in directory.glob("trsm.*"):
        shutil.copy(path, tmp_path / "other")
    assert tools.state(trsm_search.attach(plain))[0] == "drifted"
