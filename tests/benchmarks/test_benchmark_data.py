"""The benchmarks' data is made from small stand-ins for the real files, which a server on loopback offers."""

import io
import json
import random
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from lxml import html

from benchmarks.data import debian, dictionary, everyday
from benchmarks.data.__main__ import main
from benchmarks.data.layout import fingerprint
from benchmarks.data.sets import FINGERPRINTS, FROM_DEBIAN, PUBLISHED
from trsm_search.sources import read_documents, read_judgements, read_queries


def packed(name, contents):
    """A dict is an archive's files."""
    if not isinstance(contents, dict):
        return contents.encode() if isinstance(contents, str) else contents
    whole, members = io.BytesIO(), {each: packed(each, inner) for each, inner in contents.items()}
    with zipfile.ZipFile(whole, "w") if name.endswith(".zip") else tarfile.open(fileobj=whole, mode="w:gz") as archive:
        for each, data in members.items():
            if name.endswith(".zip"):
                archive.writestr(each, data)
            else:
                (member := tarfile.TarInfo(each)).size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return whole.getvalue()


def asked(context, question):
    return json.dumps([{"context": context, "qas": [{"question": question}]}])


SMART, QUERY = ".I 1\r\n.T\r\nWings\r\n.W\r\nWings\r\n give  lift\r\n.X\r\n1 5 1\r\n", ".I 001\n.W\nlift\n.I 0\n"
NEWS = "article_id,judul,isi,kategori,url,tanggal\n"
ORIGINALS = {
    "cacm": {
        "cacm.tar.gz": {"cacm.all": f"{SMART}.C\n3.7, 4.22\n", "query.text": QUERY, "qrels.text": "01 0001 0 0\n"}
    },
    "cisi": {"cisi.tar.gz": {"CISI.ALL": SMART, "CISI.QRY": QUERY, "CISI.REL": "  1   1\t0\t0.000000\n"}},
    "cranfield": {"cran.tar.gz": {"cran.all.1400": SMART, "cran.qry": ".I 004\n.W\nlift", "cranqrel": "1 1 1\n1 2 -1"}},
    "med": {"med.tar.gz": {"MED.ALL": SMART, "MED.QRY": QUERY, "MED.REL.OLD": "9 9 0 0", "MED.REL": "1 0 1 1\n"}},
    "npl": {"npl.tar.gz": {"doc-text": "1\nup\n   /\n", "query-text": "1\nLIFT\n/\n", "rlv-ass": "1\n 1\n 2\n   /\n"}},
    "scifact": {
        "scifact.zip": {
            "scifact/corpus.jsonl": '{"_id": "1", "title": "Wings", "text": "up", "metadata": {}}\n',
            "scifact/queries.jsonl": '{"_id": "1", "text": "lift"}\n{"_id": "2", "text": "held out"}\n',
            "scifact/qrels/train.tsv": "query-id\tcorpus-id\tscore\n1\t1\t1\n",
        }
    },
    "id-tydiqa": {"train.json": asked("up", "why"), "valid.json": asked("up ", "lift"), "test.json": "[]"},
    "20ng": {"20news-bydate.tar.gz": {"20news-bydate-test/sci.space/7": b"From: a\nSubject: Wings\n\ncaf\xe9\n"}},
    "ambient": {
        "topics.txt": "ID\tdescription\n1\tWing\n",
        "results.txt": "ID\turl\ttitle\tsnippet\n1.1\thttp://example.org\tUp &amp;amp; away\t\n",
        "STRel.txt": "subTopicID\tresultID\n1.4\t1.1\n",
    },
    "bbc": {"bbc-fulltext.zip": {"bbc/README.TXT": "", "bbc/sport/199.txt": b"Wings\n\n\xa35 or \xc2\xa36\n"}},
    "id-news": {"train.csv": f'{NEWS}a1,Sayap,"naik, turun",sport,u,d\n', "val.csv": NEWS, "test.csv": NEWS},
    "inspec": {
        "Hulth2003.tar.gz": {
            "Hulth2003/Test.zip": {
                "2.abstr": "Long\r\n\twings\r\nup",
                "2.contr": "air\r\n\tflow; lift",
                "2.uncontr": "",
            }
        }
    },
}
RELEVANT = {"1": {"1": 1}}
EXPECTED = {  # the one document's id, title, text and topics, and the judgements
    "cacm": ("1", "Wings", "Wings give lift", ("3.7", "4.22"), RELEVANT),
    "cisi": ("1", "Wings", "Wings give lift", (), RELEVANT),
    "cranfield": ("1", "Wings", "give lift", (), {"1": {"1": 4, "2": 0}}),
    "med": ("1", "Wings", "Wings give lift", (), RELEVANT),
    "npl": ("1", "", "up", (), {"1": {"1": 1, "2": 1}}),
    "scifact": ("1", "Wings", "up", (), RELEVANT),
    "id-tydiqa": ("1", "", "up", (), RELEVANT),
    "20ng": ("sci.space/7", "Wings", "café", ("sci.space",), None),
    "ambient": ("1.1", "Up & away", "", ("1.4",), None),
    "bbc": ("sport-199", "Wings", "£5 or £6", ("sport",), None),
    "id-news": ("a1", "Sayap", "naik, turun", ("sport",), None),
    "inspec": ("2", "Long wings", "up", ("air flow", "lift"), None),
}


@pytest.fixture
def host(monkeypatch):
    """Every collection's address leads here."""
    files = {f"/{name}/{each}": packed(each, data) for name in ORIGINALS for each, data in ORIGINALS[name].items()}
    state = SimpleNamespace(files=files, requests=[], withheld=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            data = files.get(self.path, b"")
            self.send_response(200 if data else 404)
            self.send_header("Content-Length", str(len(data) + state.withheld))
            self.end_headers()
            self.wfile.write(data)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, published in PUBLISHED.items():
            addresses = {each: f"http://127.0.0.1:{server.server_port}/{name}/{each}" for each in published.addresses}
            monkeypatch.setitem(PUBLISHED, name, replace(published, addresses=addresses))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield state
        server.shutdown()


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_collection_is_fetched_or_asked_for_and_converted(name, host, tmp_path, capsys):
    if PUBLISHED[name].terms:
        assert main([str(tmp_path), name]) == 1
        advice = capsys.readouterr().out
        for each, address in PUBLISHED[name].addresses.items():
            path = tmp_path / "downloads" / name / each
            assert f'"{path}" {address}' in advice
            path.write_bytes(host.files[f"/{name}/{each}"])
    assert main([str(tmp_path), name]) == 0
    assert bool(host.requests) != bool(PUBLISHED[name].terms)
    assert "not the same as" in capsys.readouterr().out

    [document] = read_documents(next((tmp_path / name).glob("corpus.jsonl*")))
    *expected, judgements = EXPECTED[name]
    assert [document.id, document.title, document.text, document.topics] == expected
    if judgements:
        assert read_judgements(tmp_path / name / "qrels.tsv") == judgements
        assert read_queries(tmp_path / name / "queries.jsonl") == {"1": "lift"}


@pytest.mark.parametrize(
    ("served", "withheld", "said"), [(b"", 0, "404"), (b"half", 4, "cut short"), (b"<html>", 0, "not the expected")]
)
def test_a_failure_leaves_no_set_and_stops_no_other(served, withheld, said, host, tmp_path, capsys):
    assert main([str(tmp_path), "cisi"]) == 0
    host.files["/med/med.tar.gz"], host.withheld = served, withheld
    assert main([str(tmp_path), "med", "cisi"]) == 1
    failure, *_, last = capsys.readouterr().out.splitlines()[1:]
    assert said in failure and last.startswith("cisi: ready")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cisi", "downloads"]
    assert host.requests == ["/cisi/cisi.tar.gz", "/med/med.tar.gz"]
    assert (tmp_path / "downloads" / "med" / "med.tar.gz").exists() == (served == b"<html>")


def test_a_fingerprint_follows_the_contents_alone(tmp_path):
    def of(record, judgements):
        (tmp_path / "corpus.jsonl").write_text(record, "utf-8")
        (tmp_path / "qrels.tsv").write_text(judgements)
        return fingerprint(tmp_path)

    first = of('{"_id": "1", "text": "é"}\n', "a\nb\n")
    assert of('{"text":"\\u00e9","_id":"1"}\n', "b\na\n") == first
    assert first not in (of('{"_id": "1", "text": "e"}\n', "a\nb\n"), of('{"_id": "1", "text": "é"}\n', "a\n"))
    assert FINGERPRINTS.keys() == FROM_DEBIAN.keys() | PUBLISHED.keys()


def test_a_machine_without_apt_is_told_what_it_needs(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main([str(tmp_path), "wordnet"]) == 1
    assert "debian:12" in capsys.readouterr().out


def test_a_manuals_index_gives_the_queries_and_is_no_document(tmp_path, monkeypatch):
    monkeypatch.setattr(everyday, "recorded_misspellings", lambda: {"backup": ["bakcup"]})
    index = "<dl><dt>Backup</dt><dd><dl><dt>hot, <a href='a.html#h'>A</a></dt></dl></dd><dt>x<a href='gone.html'/></dl>"
    pages = {"bookindex.html": index, "a.html": "<title>A</title><nav>Up</nav><p>Copy\nit"}
    files = [(f"./doc/postgresql-doc-15/html/{name}", page.encode()) for name, page in pages.items()]
    everyday.MANUALS["postgres"].make(SimpleNamespace(files=lambda *_: files), tmp_path)
    assert [(each.id, each.text) for each in read_documents(tmp_path / "corpus.jsonl")] == [("pages/a.html", "Copy it")]
    assert read_queries(tmp_path / "queries.jsonl") == {"1": "Backup hot"}
    assert read_queries(tmp_path / "typos.jsonl") == {"1": "bakcup hot"}
    assert read_judgements(tmp_path / "qrels.tsv") == {"1": {"pages/a.html": 1}}
    assert (tmp_path / "anchors.tsv").read_text() == "1\tpages/a.html#h\n"


def test_only_the_entries_that_authors_wrote_count_in_sphinxs_index():
    items = "<li>loop<ul><li><a href='a#index-1'>over</a></ul><li><a href='b#index-2'>len()</a><li><a href='c#x'>x</a>"
    index = html.fromstring(f"<table class='genindextable'><tr><td><ul>{items}</ul></table>")
    assert list(everyday.sphinx_entries(index)) == [("loop over", "a#index-1")]


def test_a_stanzas_value_keeps_its_continuation_lines():
    text = "Package: a\nTag: x::y,\n z::w\n\nPackage: b\n"
    assert list(debian.stanzas(text)) == [{"Package": "a", "Tag": "x::y,\n z::w"}, {"Package": "b"}]


def test_dictionary_entries_lose_their_markup_and_queries_their_common_words():
    data = b"." * 64 + b"Cat \\Cat\\ a {pet} [1913 Webster]"
    entries = dictionary.dictd_entries(b"00-info\tA\tB\ncat\tBA\tg\npuss\tBA\tg\n", data)
    assert list(entries) == [("cat", "Cat  a pet ")]

    prose = "These five are all words"
    assert dictionary.passages([dictionary.Text("t", f"{prose}\n\nx = f(1) + 2\n\n{prose}")]) == [("t", prose)]

    rare = ["aaa", "bbb", "ccc", "ddd", "eee", "fff", "ggg"]
    texts = [dictionary.Text("", "the")] * 30 + [dictionary.Text("", f"the {' '.join(rare)}")]
    [query] = dictionary.random_queries(texts, 1, random.Random(0))
    assert 2 <= len(query.split()) <= 6 and set(query.split()) <= set(rare)
