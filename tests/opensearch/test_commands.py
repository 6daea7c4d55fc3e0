import json
import re
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from whoosh import fields, index
from whoosh.query import Term

import trsm_search
from tests import support
from tests.opensearch import tools
from trsm_search import ExportError, OptionError, TrsmError, opensearch
from trsm_search.cli import main


def run(*words, code=0):
    done = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output if code or not done.stdout else done.stdout


def test_the_commands_take_a_url(client, name, url, tmp_path):
    tools.create(client, name)
    here, routed = f"{url}/{name}", f"{url}/{name}r"
    assert "Learned from 240 documents (title, body)" in run("augment", here)
    assert "given cluster fields: 240" in run("update", here)
    run("thesaurus", "add", here, "zebra", "oven")
    assert "renal" in run("related", here, "kidney") and "All documents  240" in run("clusters", here)
    shown = run(
        "search", here, "kidny", "--filter", json.dumps(tools.ALICE), "--filter", "year<2008", "--facet", "owner"
    )
    assert 'Searched for "kidney" in place of "kidny".' in shown and re.search(r"owner\n +\d+  alice\n$", shown)
    record = json.loads(run("search", here, "zebra", "--json"))
    assert support.ids(record["hits"]) == support.ids(opensearch.attach(client, name).search("zebra")) != []
    run("route", here, f"{name}r", "--shards", 6)
    assert " in 2 shards" in run("search", routed, "oven", "--cluster-share", 0.34)
    assert "routed          yes" in run("info", routed)

    (tmp_path / "queries.tsv").write_text("".join(f"{topic}\t{topic}\n" for topic in ("kidney", "heart", "car")))
    (tmp_path / "qrels").write_text("".join(f"{each['topic']} 0 {each['id']} 1\n" for each in support.documents()))
    assert run("run", here, tmp_path / "queries.tsv", "--depth", 5).count(" Q0 ") == 15
    summary = json.loads(run("eval", routed, tmp_path / "queries.tsv", tmp_path / "qrels", "--json"))["summary"]
    assert list(summary) == ["opensearch", "expanded", "cluster-first"]
    assert summary["expanded"]["MAP"] > summary["opensearch"]["MAP"] > 0
    assert "needs the directory" in run("check", here, code=2)
    assert "--preset does not apply" in run("augment", here, "--preset", "paper", code=2)


def test_a_whoosh_index_moves_with_its_edits_ids_and_names(client, name, url, ix, directory):
    ix.thesaurus.add("zebra", "oven")
    ix.thesaurus.block("kidney", "renal")
    ix.clusters.rename(first := ix.clusters.root.children[0], "Mine")
    run("move", directory, f"{url}/{name}", "--analyzer", "whitespace")  # so that few of the terms are Whoosh's
    remote, moved = opensearch.attach(client, name), tools.sources(client, name)
    assert remote.thesaurus.edits == ix.thesaurus.edits and remote.clusters.names == {first.id: "Mine"}
    assert all(each.items() <= moved[each["id"]].items() for each in support.documents()) and len(moved) == 240
    assert remote.search(filter=remote.clusters.query(first.id)).total == first.size
    assert dict(remote.clusters.assignments()) == dict(ix.clusters.assignments())
    assert remote.facet("owner", filter="year<2005").keys() == {"alice", "bob", "carol"}
    assert "exists already" in run("move", directory, f"{url}/{name}", code=1)


def test_files_move_with_their_columns_labels_and_headings(client, name, tmp_path):
    (tmp_path / "guide.md").write_text("# Guide\n\n" + "Filler words. " * 200 + "\n\n## Zebra care\n\nBrush the zebra.")
    (tmp_path / "shop.csv").write_text(
        "id,text,Unit Price,tags\n1,a cordless drill,$9.50,tools\n2,a corded drill,$70,quagga\n"
    )
    remote = trsm_search.move(trsm_search.index([tmp_path / "guide.md", tmp_path / "shop.csv"]), client, name)
    assert (remote.search("zebra")[0]["heading"], remote.search("zebra")[0]["anchor"]) == ("Zebra care", "zebra-care")
    assert support.ids(remote.search("drill", filter="Unit Price<50")) == ["1"]
    assert remote.search("quagga")[0]["id"] == "2"


def test_a_move_keeps_permissions_or_is_refused(client, name, tmp_path):
    def made(stored, **options):
        schema = fields.Schema(
            id=fields.ID(stored=True), body=fields.TEXT(stored=True), readers=fields.KEYWORD(stored=stored)
        )
        support.add(
            ix := index.create_in(tmp_path, schema), [{"id": "1", "body": "kidney failure", "readers": "alice bob"}]
        )
        return trsm_search.augment(ix, fields=["body"], **options)

    with pytest.raises(ExportError, match="does not store readers"):
        trsm_search.move(made(False), client, name)
    with pytest.raises(OptionError, match="learn_from"):
        trsm_search.move(ix := made(True, learn_from=Term("readers", "bob")), client, name)
    assert trsm_search.move(ix, client, name, learn_from=(bob := {"term": {"readers": "bob"}})).search(
        "kidney", filter=bob
    )


def test_certificates_are_verified_and_credentials_are_neither_stored_nor_printed(
    client, name, url, tmp_path, monkeypatch
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    monkeypatch.setenv("OPENSEARCH_USERNAME", "ann")
    monkeypatch.setenv("OPENSEARCH_PASSWORD", "swordfish")
    tools.create(client, name)
    with tools.Proxy(url, context) as proxy:
        said = run("augment", f"{proxy.url}/{name}", code=1)
        assert "could not be reached securely" in said and not proxy.requests
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        said += run("augment", f"{proxy.url}/{name}") + run("info", f"{proxy.url}/{name}")
        assert {sent for _, _, sent in proxy.requests} == {"Basic YW5uOnN3b3JkZmlzaA=="}
        proxy.meddle = lambda *request: (401, {})
        said += run("search", f"{proxy.url}/{name}", "oven", code=1)
    client.indices.refresh(index=f"trsm-search.{name}")
    said += str(tools.sources(client, f"trsm-search.{name}"))
    assert "needs other credentials" in said and "swordfish" not in said and "YW5uOn" not in said


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("https://ann:swordfish@search.invalid/articles", "must not hold credentials"),
        ("https://search.invalid:9200", "must look like"),
        ("https://search.invalid:swordfish/articles", "must look like"),
        ("ftp://search.invalid/articles", "must look like"),
        ("http://search.invalid/articles", "unencrypted"),
    ],
)
def test_a_bad_url_is_refused_before_there_is_a_client(address, message, monkeypatch):
    monkeypatch.setenv("OPENSEARCH_USERNAME", "ann")
    monkeypatch.setenv("OPENSEARCH_PASSWORD", "swordfish")
    with pytest.raises(TrsmError, match=message) as raised:
        opensearch.connect(address)
    assert "swordfish" not in str(raised.value)


def test_the_manuals_examples_run_without_whoosh(client, name, url):
    tools.create(client, name)
    page = (Path(__file__).parents[2] / "docs" / "opensearch.md").read_text("utf-8")
    program = "\n".join(
        ["import sys; sys.modules['whoosh'] = None", *re.findall(r"^```py\n(.*?)^```", page, re.S | re.M)]
    )
    program = program.replace("http://localhost:9200", url).replace("articles", name)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0 and "kidney" in done.stdout, done.stderr
