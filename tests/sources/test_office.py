import gzip
import json
import random
import sys
from datetime import date

import pytest

import trsm_search
from tests.sources import made
from trsm_search.building.indexing import index_files
from trsm_search.errors import InputError
from trsm_search.sources import files

RST = """Boiler handbook
===============

.. toctree::

   secret

Start :ref:`here <start>`.

Valves
------

.. py:function:: bleed(radiator)

   Bleed the ``radiator``.

.. include:: /etc/hostname
"""
RTF = r"{\rtf1\ansi{\stylesheet{\s1\outlinelevel0 heading 1;}}\pard Boiler handbook\par\pard Start here\par"
RTF += r"\pard\s1\outlinelevel0 Valves\par\pard Bleed the radiator\par}"
CELLS = [
    {"cell_type": "markdown", "source": ["# Boiler handbook\n", "Start here\n```"]},
    {"cell_type": "markdown", "source": "## Valves"},
    {"cell_type": "code", "source": ["# Bleed the radiator\n", "bleed()"], "outputs": [{"text": "secret"}]},
]
HANDBOOKS = {
    "a.pdf": (made.pdf, "page=3"),
    "a.docx": (made.word, None),
    "a.pptx": (made.powerpoint, "page=3"),
    "a.odt": (made.open_text, "Valves"),
    "a.odp": (made.open_slides, "page=3"),
    "a.epub": (made.epub, "a.xhtml#v"),
    "a.rtf": (RTF.encode, None),
    "a.rst": (RST.encode, "valves"),
    "a.ipynb": (json.dumps({"cells": CELLS}).encode, "valves"),
    "a.pdf.gz": (lambda: gzip.compress(made.pdf()), "page=3"),
    "NO-EXTENSION": (made.pdf, "page=3"),
    "misnamed.DOC": (made.word, None),
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handbooks")
    for number, (name, (make, _)) in enumerate(HANDBOOKS.items()):
        (folder / f"{number}-{name}").write_bytes(make())
    found = trsm_search.index(folder).search("radiator", limit=None)
    return {list(HANDBOOKS)[int(row["id"].split("/")[1].split("-")[0])]: row for row in found}


@pytest.mark.parametrize("name", HANDBOOKS)
def test_a_hit_has_its_title_heading_and_page(rows, name):
    row = rows[name]
    assert (row["title"], row["heading"], row["anchor"]) == ("Boiler handbook", "Valves", HANDBOOKS[name][1])
    assert "Bleed the radiator" in row["passage"]
    assert "Start here" in row["text"]
    assert not {"secret", "Confidential"} & set(row["text"].split())


def test_an_untitled_slide_has_its_own_number_and_notes_are_read(tmp_path):
    (tmp_path / "a.pptx").write_bytes(made.powerpoint())
    ix = trsm_search.index(tmp_path / "a.pptx")
    assert [ix.search(word)[0]["anchor"] for word in ("gasket", "greet")] == ["page=2", "page=1"]


def flipped(data):
    return data[:200] + bytes(byte ^ 1 for byte in data[200:210]) + data[210:]


LOCKED = '<encryption><CipherReference URI="a.xhtml"/></encryption>'
UNREADABLE = {
    "scan.pdf": (lambda: made.pdf([(), ()]), "OCR"),
    "locked.pdf": (lambda: made.pdf(encrypt="secret"), "encrypted"),
    "cut.pdf": (lambda: made.pdf()[:300], "damaged"),
    "error-page.pdf": (lambda: b"<html>Not found</html>", "damaged"),
    "cut.docx": (lambda: made.word()[:-200], "damaged"),
    "altered.docx": (lambda: flipped(made.word()), "damaged"),
    "locked.docx": (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "locked.odt": (lambda: made.zipped({"META-INF/manifest.xml": "<manifest:encryption-data/>"}), "encrypted"),
    "locked.epub": (lambda: made.epub(**{"META-INF/encryption.xml": LOCKED}), "encrypted"),
    "bomb.xlsx": (lambda: made.zipped({"a.xml": bytes(2_000_000)}), "over the limit of 1,000,000 bytes"),
    "bomb.pdf.gz": (lambda: gzip.compress(b"%PDF-" + bytes(2_000_000)), "over the limit"),
    "outlook.msg": (lambda: b"\xd0\xcf\x11\xe0\0", "save the message as .eml"),
    "other.ipynb": (lambda: b"[1]", "not a Jupyter notebook"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_named_and_does_not_stop_its_folder(read, read_folder, monkeypatch, name):
    monkeypatch.setattr(files, "LARGEST_UNPACKED", 1_000_000)
    make, problem = UNREADABLE[name]
    with pytest.raises(InputError, match=f"{name}: .*{problem}"):
        read(name, make())
    documents, (note,) = read_folder({name: make(), "z.txt": "fine"})
    assert (list(documents), name in note, problem in note) == (["z.txt"], True, True)


def test_scanned_pages_among_others_are_reported(read_folder):
    documents, notes = read_folder({"a.pdf": made.pdf([("Cover",), (), ()])})
    assert documents["a.pdf"].text == "Cover"
    assert "page 2: only a picture is on this page, and 1 later" in notes[0]


def test_without_the_extra_files_are_reported_and_their_documents_are_not_pruned(read_folder, monkeypatch):
    read_folder({"a.pdf": made.pdf(), "a.docx": made.word(), "a.rst": RST})
    index_files("ix", "in")
    for module in ("pypdfium2", "anydoc", "docutils.parsers.rst"):
        monkeypatch.setitem(sys.modules, module, None)
    documents, notes = read_folder({})
    assert (list(documents), ["trsm-search[documents]" in note for note in notes]) == (["a.rst"], [True] * 3)
    assert index_files("ix", "in", prune=True).index.doc_count() == 3


def test_rows_are_not_pruned_when_their_workbook_cannot_be_read(read_folder):
    read_folder({"a.xlsx": made.excel(A=[["id", "text"], [1, "drill"]]), "b.txt": "saw"})
    index_files("ix", "in")
    read_folder({"a.xlsx": b"PK\0\0"})
    with pytest.raises(InputError, match="--prune cannot tell"):
        index_files("ix", "in", prune=True)


TOOLS = [["Catalogue"], [], ["ID", "Name", "Description", "Price\n(net)"], ["1", "Drill", "Cordless", "9.5"]]


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods"])
def test_a_sheets_rows_are_documents(read_folder, name):
    documents, notes = read_folder({name: made.open_sheet(TOOLS) if name == "a.ods" else made.excel(Tools=TOOLS)})
    (row,) = documents.values()
    assert (row.id, row.title, row.text, row.extra) == ("1", "Drill", "Cordless", {"Price (net)": "9.5"})
    assert "sheet 'Tools', row 1: this row is above the header" in notes[0]


def test_a_cell_that_spans_rows_is_in_each(read):
    workbook = made.excel(
        merged=["B3:B4"], A=[[], [None, "category", "text"], [None, "tools", "drill"], [None, None, "saw"]]
    )
    assert [(each.text, each.topics) for each in read("a.xlsx", workbook)] == [
        ("drill", ("tools",)),
        ("saw", ("tools",)),
    ]


def test_sheets_ids_never_stop_a_folder(read_folder):
    rows = [["ID", "text"], [1, "drill"]]
    files = {"a.xlsx": rows, "b.xlsx": rows, "c.xlsx": [*rows, [None, "total"]]}
    documents, (note,) = read_folder({name: made.excel(A=each) for name, each in files.items()})
    assert list(documents) == ["1", "b.xlsx#A#1", "c.xlsx#A#1", "c.xlsx#A#2"]
    assert ("gaps or repeats" in note, documents["c.xlsx#A#1"].extra) == (True, {"ID column": 1})


def test_each_sheet_is_read_in_its_own_way(read_folder):
    workbook = made.excel(
        hidden=["Pay"],
        Tools=[["id", "text", "added"], [1, "drill", date(2024, 2, 1)]],
        Staff=[["id", "name", "city"], [1.0, "Ann", "Leeds"]],
        Budget=[["Name", "Ann"], ["Rent", 500]],
        Pay=[["id", "text"], [9, "secret"]],
    )
    documents, notes = read_folder({"a.xlsx": workbook})
    assert {name: each.text for name, each in documents.items()} == {
        "1": "drill",
        "a.xlsx#Staff#1": "Leeds",
        "a.xlsx": "Budget\nName\tAnn\nRent\t500",
    }
    assert documents["1"].extra == {"added": "2024-02-01"}
    assert ["hidden" in notes[0], "'Budget'" in notes[1]] == [True, True]


@pytest.mark.parametrize("name", [*list(HANDBOOKS)[:9], "a.xlsx"])
def test_damage_gives_documents_or_a_report(read_folder, name):
    rng, data = random.Random(name), HANDBOOKS[name][0]() if name in HANDBOOKS else made.excel(Tools=TOOLS)
    for _ in range(15):
        at = rng.randrange(len(data))
        assert any(read_folder({name: data[:at] + rng.randbytes(3) + data[at + rng.choice([3, 500]) :]}, skip_bad=True))
