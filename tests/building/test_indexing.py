import json
import random
import signal
import subprocess
import sys

import pytest
from whoosh import index as whoosh_index
from whoosh import sorting
from whoosh.qparser import QueryParser
from whoosh.query import Every

from trsm_search.analyzers import analyzer
from trsm_search.building import bulk
from trsm_search.building.fielding import field_values
from trsm_search.building.indexing import document_schema, index_files
from trsm_search.errors import InputError, OptionError


@pytest.fixture
def source(tmp_path):
    def source(*records, **texts):
        records += tuple({"id": name, "text": text} for name, text in texts.items())
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return tmp_path / "in.jsonl"

    return source


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "ix"


def found(folder, query):
    ix = whoosh_index.open_dir(folder)
    with ix.searcher() as searcher:
        return sorted(hit["id"] for hit in searcher.search(QueryParser("text", ix.schema).parse(query), limit=None))


def contents(ix):
    with ix.reader() as reader:
        postings = list(reader.iter_postings())
        infos = [
            (term, info.weight(), info.doc_frequency(), info.min_length(), info.max_length(), info.max_weight())
            for term, info in reader
        ]
        lengths = [reader.doc_field_length(number, "text") for number in reader.all_doc_ids()]
        return postings, infos, lengths, reader.field_length("text"), list(reader.all_stored_fields())


@pytest.mark.parametrize("slice_size", [7, 500_000])
def test_the_index_is_the_one_whoosh_writes(tmp_path, folder, source, monkeypatch, slice_size):
    monkeypatch.setattr(bulk, "_SLICE", slice_size)
    rng = random.Random(1)
    words = ["the", "of", "Cats", "cat's", "well-known", "é", "𐐀x", "ｚ", "--", "Ω", *(f"w{n}" for n in range(40))]

    def prose(longest):
        # Whoosh counts stop words before the first word in its positions, though not later ones.
        return " ".join(["start", *rng.choices(words, k=rng.randrange(longest))]) if rng.random() < 0.9 else ""

    records = [{"id": f"d{n}", "title": prose(4), "text": prose(60)} for n in range(300)]
    for record in records[::3]:
        record["topics"] = rng.sample(["x, b", "C", "d e"], 2)
    (tmp_path / "stock").mkdir()
    ours = index_files(folder, source(*records)).index
    stock = whoosh_index.create_in(tmp_path / "stock", ours.schema)
    with stock.writer() as writer:
        for record in records:
            writer.add_document(**record, **field_values(record, {}))
    assert contents(ours) == contents(stock)


def test_updates_by_id(folder, source):
    assert index_files(folder, source(a="old cats", b="dogs", c="fish"))[1:] == (True, 3, 0, 0, 0)
    assert index_files(folder, source(a="new cats", b="dogs", d="birds"))[1:] == (False, 1, 1, 1, 0)
    assert [found(folder, word) for word in ("old", "new", "cat", "fish")] == [[], ["a"], ["a"], ["c"]]

    before = whoosh_index.open_dir(folder).latest_generation()
    assert index_files(folder, source(b="dogs")).index.latest_generation() == before
    assert index_files(folder, source(b="dogs"), prune=True).removed == 3
    assert found(folder, "*") == ["b"]
    with pytest.raises(OptionError):
        index_files(folder, source(b="dogs"), prune=True, skip_bad=True)
    with pytest.raises(InputError, match="no documents"):
        index_files(folder, source(), prune=True)


def test_many_updates_stay_right_and_compact(folder, source):
    rng = random.Random(2)
    truth = {}
    for _ in range(25):
        batch = {f"d{rng.randrange(30)}": f"the w{rng.randrange(4)} of end" for _ in range(rng.randint(1, 12))}
        truth |= batch
        ix = index_files(folder, source(**batch)).index
        assert found(folder, '"w1 end"') == sorted(name for name, text in truth.items() if "w1" in text)
        assert len(truth) == ix.doc_count() > ix.doc_count_all() * 2 / 3


def test_labels_and_other_columns(folder, source):
    ix = index_files(folder, source({"id": 1, "text": "t", "topics": ["Health, safety", "Law"], "year": 1999})).index
    assert found(folder, 'topics:"Health, safety"') == ["1"]
    with ix.searcher() as searcher:
        results = searcher.search(Every(), groupedby=sorting.FieldFacet("topics", allow_overlap=True))
        assert set(results.groups()) == {"Health, safety", "Law"}
        assert results[0]["extra"] == {"year": 1999}


def test_analysis_is_remembered(folder, source):
    index_files(folder, source(a="membaca"), language="Indonesian", analysis={"protected": ["y", "x"]})
    index_files(folder, source(b="dibaca"))
    index_files(folder, source(b="dibaca"), language="id", analysis={"protected": {"x", "y"}, "stem": True})
    assert found(folder, "baca") == ["a", "b"]
    with pytest.raises(InputError, match=r"another language \('id'\)"):
        index_files(folder, source(c="x"), language="en")


def test_a_directory_that_we_did_not_make_is_left_alone(folder, source):
    folder.mkdir()
    whoosh_index.create_in(folder, document_schema(analyzer()))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(InputError, match="did not make"):
        index_files(folder, source(a="x"))
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    with pytest.raises(InputError, match="directory first"):
        index_files(source(a="x"), folder)
    with pytest.raises(InputError, match="cannot be written"):
        index_files(source(a="x") / "below", source(a="x"))


def test_a_failed_run_changes_nothing(folder, source):
    bad = {"id": "a", "text": "new"}, {"id": "a", "text": "again"}
    with pytest.raises(InputError):
        index_files(folder, source(*bad))
    assert not folder.exists()

    index_files(folder, source(a="old"))
    before = sorted(folder.iterdir())
    with pytest.raises(InputError):
        index_files(folder, source(*bad))

    def disk_full(stage, done, total):
        if stage == "Writing" and done:
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space"):
        index_files(folder, source(a="new"), progress=disk_full)
    assert (sorted(folder.iterdir()), found(folder, "old")) == (before, ["a"])
    assert index_files(folder, source(a="new")).replaced == 1


def test_one_writer_at_a_time(folder, source):
    def again(stage, done, total):
        with pytest.raises(InputError, match="another run"):
            index_files(folder, source(a="x"))

    with index_files(folder, source(a="x"), progress=again).index.writer(), pytest.raises(InputError, match="writing"):
        index_files(folder, source(a="y"))


@pytest.mark.parametrize("stage", ["Reading", "Writing"])
def test_a_killed_run_can_be_run_again(folder, source, stage):
    def kill(path):
        code = f"""import os; from trsm_search.building.indexing import index_files
die = lambda stage, done, total: stage == {stage!r} and done and os.kill(os.getpid(), 9)
index_files({str(folder)!r}, {str(path)!r}, progress=die)"""
        assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL

    kill(source(a="lost"))
    assert index_files(folder, source(a="old"), language="fr")[1:3] == (True, 1)
    kill(source(a="new"))
    assert found(folder, "old") == ["a"]
    assert index_files(folder, source(a="new")).replaced == 1


def test_plain_whoosh_opens_the_index_without_us(folder, source):
    index_files(folder, source(a="Cafés"))
    code = f"""import sys; sys.modules["trsm_search"] = None
from whoosh import index
print(index.open_dir({str(folder)!r}).searcher().find("text", "cafe")[0]["id"])"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "a\n"
