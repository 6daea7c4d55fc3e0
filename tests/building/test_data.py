import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trsm_search
from trsm_search.errors import InputError, OptionError

TEXTS = ["Comets orbit the sun.", "Kidney failure is treated by dialysis."]


@dataclass
class Note:
    body: str


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (TEXTS, 1),
        (iter(TEXTS), 1),
        (np.array(TEXTS), 1),
        (dict(zip("ab", TEXTS, strict=True)), "b"),
        ({"text": TEXTS, "doc_id": [7, 8]}, 8),
        ([{"id": "a", "remark": TEXTS[0]}, {"id": "b", "remark": TEXTS[1]}], "b"),
        (list(map(Note, TEXTS)), 1),
        (pd.Series([None, TEXTS[1]], index=[10, 20]), 20),
        (pd.DataFrame({"answer": TEXTS, 5: ["x", "y"]}, index=["p", "q"]), "q"),
        (pd.DataFrame({"text": TEXTS}, index=[0, 0]), 1),
    ],
)
def test_each_kind_of_data_gives_rows(data, name):
    (row,) = trsm_search.index(data).search("kidny failure")
    assert (row["id"], row["passage"], row["related"], row["score"] > 0) == (name, TEXTS[1], False, True)


def test_a_frames_columns_come_back_under_their_own_names():
    frame = pd.DataFrame(
        {
            "Name": ["Drill", "Saw"],
            "Description": ["Cordless tool", "Hand tool"],
            "category": pd.Categorical(["power", "hand"]),
            "score": pd.array([4, None], "Int64"),
            "price": [49.5, np.nan],
            "added": pd.to_datetime(["2024-05-03", None]),
            "sizes": [np.array([1, 2]), np.array([3])],
        }
    )
    ix = trsm_search.index(frame)
    (row,) = json.loads(
        json.dumps(ix.search("tool", filter={"category": ["POWER"], "added": pd.Timestamp("2024-05-03"), "sizes": 2}))
    )
    assert {name: row[name] for name in list(row)[6:]} == {
        **{"Name": "Drill", "Description": "Cordless tool", "category": "power"},
        **{"score_column": 4, "price": 49.5, "added": "2024-05-03", "sizes": [1, 2]},
    }
    assert list(pd.DataFrame(ix.search("tol tool", sort="-Name"))["Name"]) == ["Saw", "Drill"]
    assert ix.search("cordles", sort="price")[0]["id"] == 0


@pytest.mark.parametrize("value", [[], "", None, "a OR b", "*"])
def test_a_filters_value_is_never_syntax_and_never_no_filter(value):
    ix = trsm_search.index([{"text": "plan", "owner": "a"}, {"text": "plan", "owner": "none"}, {"text": "plan"}])
    assert ix.search("plan", filter={"owner": value}) == []


def test_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs").mkdir()
    Path("docs/a.md").write_text("# Organs\n## Kidneys\nDialysis helps.")
    for paths in ("docs", ["docs/a.md"], Path("docs").glob("*.md")):
        (row,) = trsm_search.index(paths).search("dialysis")
        assert (row["id"], row["title"], row["anchor"]) == ("docs/a.md", "Organs", "kidneys")
    for missing in ("dcos", ["docs/a.md", "docs/b.md"]):
        with pytest.raises(InputError, match="no such file"):
            trsm_search.index(missing)
    for texts in (["docs", "cats"], pd.Series(["docs/a.md"]), [{"text": "docs/a.md"}]):
        assert trsm_search.index(texts).search("dialysis") == []
    assert trsm_search.index("docs", "ix").search("dialysis") == trsm_search.open_dir("ix").search("dialysis")


def test_an_index_in_memory_leaves_no_files():
    before = set(Path(tempfile.gettempdir()).iterdir())
    assert trsm_search.index(["Saya membaca buku"], language="id").search("dibaca")
    assert set(Path(tempfile.gettempdir()).iterdir()) == before


def test_one_list_without_ids_does_not_overwrite_another(tmp_path):
    trsm_search.index(TEXTS, tmp_path / "ix")
    assert trsm_search.index([*TEXTS, "More"], tmp_path / "ix").doc_count() == 3
    with pytest.raises(InputError, match="prune=True"):
        trsm_search.index(["Other"], tmp_path / "ix")
    assert trsm_search.index(["Other"], tmp_path / "ix", prune=True).doc_count() == 1


@pytest.mark.parametrize(
    ("data", "options", "problem"),
    [
        ([], {}, "no documents"),
        (5, {}, "strings, dicts, a DataFrame or paths"),
        (["a", 5], {}, "item 1: each item must be a string or a dict"),
        ([{"id": 1, "text": "a"}] * 2, {}, "item 1: the id '1' is repeated"),
        ([{"a": 1}], {}, "text_columns="),
        ([{"text": b"a"}], {}, "bytes"),
        ([{"text": "a"}], {"text_columns": "txet"}, "text_columns must be among 'text'"),
        ([{"text": "a"}], {"colour": "red"}, "not 'colour'"),
    ],
)
def test_mistakes_are_named(data, options, problem):
    with pytest.raises((InputError, OptionError), match=problem):
        trsm_search.index(data, **options)
