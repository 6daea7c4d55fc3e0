"""Two sources that are called alike never replace each other's documents."""

import gzip
import shutil

import pytest

from trsm_search import InputError
from trsm_search.building.indexing import index_files


def texts(built):
    with built.index.searcher() as s:
        return sorted(doc["text"] for doc in s.all_stored_fields())


def write(path, word):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = (f"title,text\nt,{word}\n" if ".csv" in path.name else word).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


@pytest.mark.parametrize(
    ("file", "source", "is_relative"),
    [
        ("export.csv", "export.csv", False),
        ("export.csv", "export.csv", True),
        ("notes/a.txt", "notes", False),
        ("a.txt", ".", True),
    ],
)
def test_namesakes_are_kept_apart_and_each_is_still_updated(tmp_path, monkeypatch, file, source, is_relative):
    for year, word in (("2023", "kidney"), ("2024", "engine"), ("2023", "renal"), ("2024", "motor")):
        write(tmp_path / year / file, word)
        monkeypatch.chdir(tmp_path / year)
        built = index_files(tmp_path / "ix", source if is_relative else tmp_path / year / source)
    assert texts(built) == ["motor", "renal"]


def test_namesakes_in_one_run_and_a_gzipped_namesake(tmp_path):
    sources = [write(tmp_path / name, name) for name in ("a/export.csv", "b/export.csv", "b/export.csv.gz")]
    assert len(texts(index_files(tmp_path / "ix", sources))) == 3


def test_the_namesake_of_a_source_that_has_gone_replaces_nothing_unless_it_is_said_to_have_moved(tmp_path):
    index_files(tmp_path / "ix", write(tmp_path / "2023" / "export.csv", "kidney"))
    shutil.rmtree(tmp_path / "2023")
    source = write(tmp_path / "2024" / "export.csv", "engine")
    with pytest.raises(InputError, match=r"export.csv#1.*2023.*--moved"):
        index_files(tmp_path / "ix", source)
    assert texts(index_files(tmp_path / "ix", source, moved=True)) == ["engine"]
    assert texts(index_files(tmp_path / "ix", write(source, "motor"))) == ["motor"]


def test_a_source_that_has_moved_unchanged_keeps_its_ids(tmp_path):
    index_files(tmp_path / "ix", write(tmp_path / "old" / "export.csv", "kidney"))
    built = index_files(tmp_path / "ix", (tmp_path / "old").rename(tmp_path / "new") / "export.csv")
    assert (built.added, built.unchanged) == (0, 1)
