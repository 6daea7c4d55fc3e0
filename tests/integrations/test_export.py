import csv
import datetime
import decimal
import io
import json
import os
import re

import networkx
import pytest
import rdflib
from rdflib.namespace import SKOS
from whoosh import fields
from whoosh.filedb.filestore import RamStorage

import trsm_search
from tests import support
from trsm_search.cli import export as command
from trsm_search.integrations.exported import KINDS
from trsm_search.integrations.exporting import FORMATS
from trsm_search.sources.synonyms import read_synonyms

AWKWARD = ["#hash", "comma, inside", "left => right", "back\\slash", "bar|0.5", '<tag> & "quote"', "=sum(a1)", "café.."]


@pytest.fixture
def edited(no_phrases, ix):
    for entry in AWKWARD:
        ix.thesaurus.add(entry, "oven")
    ix.thesaurus.block("kidney", "renal")
    return ix


def exported(ix, format, **options):
    trsm_search.export(ix, format, text := io.StringIO(), **options)
    return text.getvalue()


def edges(graph):
    return {frozenset(pair): weight for *pair, weight in graph.edges(data="weight")}


def rules(ix, tmp_path, format, **options):
    report = trsm_search.export(ix, format, tmp_path / "synonyms.txt", **options)
    return {(word, other): strength for word, other, strength, _ in read_synonyms(tmp_path / "synonyms.txt")}, report


def test_unweighted_synonyms_are_the_strong_close_members(edited, tmp_path):
    related = {word: edited.thesaurus.related(word) for word in edited.thesaurus.graph}
    for least in (0.4, 0.45):
        expected = {(word, other): 1 for word in related for other, strength in related[word] if strength >= least}
        found, report = rules(edited, tmp_path, "opensearch", kinds=KINDS, min_strength=least)
        assert found == expected and ("oven", "left => right") in found and len(found) > 50
        assert report.count == len({word for word, _ in found})


def test_solr_synonyms_have_weights_below_the_typed_words(ix, tmp_path):
    ix.thesaurus.add("stove", "oven", 0.5)
    found, _ = rules(ix, tmp_path, "solr", kinds=["topic", "edit"])
    assert found.pop(("stove", "oven")) == found.pop(("oven", "stove")) == 0.3 and len(found) > 50
    strengths = edges(ix.thesaurus.graph)
    assert all(weight == pytest.approx(0.3 * strengths[frozenset(pair)], abs=0.001) for pair, weight in found.items())


def test_solr_rules_are_written_as_its_analyzer_leaves_a_query(ix):
    for entry in ["MI", "COVID-19", "Parkinson's", "node.js", "bar|3.5", "rock'n'roll"]:
        ix.thesaurus.add(entry, "oven")
    heads = {line.partition(" => ")[0] for line in exported(ix, "solr", kinds="edit").splitlines()[1:]}
    assert heads == {"mi", "covid 19", "parkinson", "node.js", "bar 3.5", "rock'n'roll", "oven"}


def test_synonym_files_leave_out_topics_unless_asked_and_numbers_always(ix, tmp_path):
    support.add(ix, [{"id": str(n), "body": f"zebra stripe 1999 n{n}"} for n in range(3)])
    ix = trsm_search.augment(ix)
    assert "zebra" not in exported(ix, "opensearch")
    found, _ = rules(ix, tmp_path, "opensearch", kinds=KINDS)
    assert {pair for pair in found if "zebra" in pair} == {("zebra", "stripe"), ("stripe", "zebra")}
    with pytest.raises(trsm_search.OptionError, match="kinds"):
        exported(ix, "csv", kinds=["opposite"])


def test_elasticsearch_gets_no_more_rules_than_a_set_may_have(ix, tmp_path):
    (tmp_path / "many.txt").write_text("\n".join(f"left{n}, right{n}" for n in range(5001)))
    ix.thesaurus.import_synonyms(tmp_path / "many.txt")
    assert rules(ix, tmp_path, "elasticsearch")[1].count == 10_000 < rules(ix, tmp_path, "opensearch")[1].count


@pytest.mark.parametrize("format", ["solr", "opensearch"])
def test_every_rule_is_one_way_and_keeps_its_word(edited, format):
    lines = [line for line in exported(edited, format).splitlines() if not line.startswith("#")]
    for line in lines:
        left, right = line.split(" => ")
        assert right.startswith(f"{left}, ")
    assert format == "solr" or {r"\#hash", r"comma\, inside", r"left \=> right", r"back\\slash"} <= {
        line.split(" => ")[0] for line in lines
    }


def test_each_spelling_has_a_rule(no_phrases, ix, tmp_path):
    support.add(ix, [{"id": str(n), "body": f"{'zebras' if n % 2 else 'zebra'} stripe n{n}"} for n in range(4)])
    found, _ = rules(trsm_search.augment(ix), tmp_path, "opensearch", kinds="topic")
    assert {pair for pair in found if "zebra" in str(pair)} == {
        ("zebra", "stripe"),
        ("zebras", "stripe"),
        ("stripe", "zebra"),
    }


def test_the_engines_stop_words_are_left_out(ix, tmp_path):
    for entry in ("point of view", "into", "yang"):
        ix.thesaurus.add(entry, "oven")

    def kept(**options):
        found, _ = rules(ix, tmp_path, "opensearch", **options)
        return {word for pair in found for word in pair} & {"point of view", "into", "yang"}

    assert kept() == {"yang"}
    assert kept(language="id") == {"point of view", "into"}
    assert kept(stop_words=["Into"]) == {"point of view", "yang"}


def test_past_the_limit_edits_and_the_strongest_rules_stay(no_phrases, ix, tmp_path):
    ix.thesaurus.add("nephro", "zebra", 0.4)
    found, report = rules(ix, tmp_path, "opensearch", kinds=KINDS, min_strength=0.4, max_rules=4)
    strengths = edges(ix.thesaurus.graph)
    assert {word for word, _ in found} == {"nephro", "zebra", *max(strengths, key=strengths.get)}
    assert "strongest 4 of" in report.notes[0]


def test_skos_has_the_close_members_in_both_directions(edited):
    text = exported(edited, "skos", language="en", base_iri="https://example.org/words/")
    graph = rdflib.Graph().parse(data=text, format="turtle")
    labels = dict(graph.subject_objects(SKOS.prefLabel))
    assert len(labels) == len(list(graph.subjects(SKOS.prefLabel))) and {x.language for x in labels.values()} == {"en"}
    close = set()
    for word, members in edited.thesaurus.graph.adjacency():
        ranked = enumerate(sorted(members, key=lambda other: -members[other]["weight"]))
        close |= {(word, other) for rank, other in ranked if rank < 10 or members[other]["kind"] != "topic"}
    found = {(str(labels[word]), str(labels[other])) for word, other in graph.subject_objects(SKOS.related)}
    assert found == close | {(other, word) for word, other in close}
    assert labels[rdflib.URIRef("https://example.org/words/kidney")] == rdflib.Literal("kidney", "en")


def test_graphml_is_the_graph(edited):
    graph = networkx.parse_graphml(exported(edited, "graphml"))
    assert "oven" in graph and all(re.fullmatch(r"[\w.:-]+", name) for name in graph)
    graph = networkx.relabel_nodes(graph, dict(graph.nodes(data="label")))
    assert graph["oven"]["#hash"]["kind"] == "edit"
    assert edges(graph) == pytest.approx(edges(edited.thesaurus.graph), abs=1e-5)
    assert graph["oven"]["#hash"]["edited"] is True and not graph.is_directed()


def test_csv_is_the_graph_with_no_formula(edited):
    rows = list(csv.DictReader(io.StringIO(exported(edited, "csv").encode().decode("utf-8-sig"))))
    assert {"word": "'=sum(a1)", "other": "oven", "strength": "1", "source": "edit", "kind": "edit"} in rows
    found = {frozenset((row["word"].lstrip("'"), row["other"])): float(row["strength"]) for row in rows}
    assert len(found) == len(rows) and found == pytest.approx(edges(edited.thesaurus.graph), abs=1e-5)


def test_control_characters_in_terms_break_no_format():
    ix = RamStorage().create_index(fields.Schema(tags=fields.KEYWORD(stored=True, commas=True, scorable=True)))
    support.add(ix, [{"tags": "bell\x07,two\nlines,plain"}] * 5 + [{"tags": f"other{n}"} for n in range(20)])
    ix = trsm_search.augment(ix, fields=["tags"], preset="paper", theta=2)
    labels = networkx.get_node_attributes(networkx.parse_graphml(exported(ix, "graphml")), "label")
    assert set(labels.values()) == {r"bell\x07", "two\nlines", "plain"}
    skos = rdflib.Graph().parse(data=exported(ix, "skos"), format="turtle")
    assert set(map(str, skos.objects(None, SKOS.prefLabel))) == {"bell\x07", "two\nlines", "plain"}
    assert exported(ix, "opensearch").count("\n") == 1


def test_documents_are_the_live_ones_with_their_clusters(ix):
    support.add(ix, support.documents(12, seed=1))
    ix.delete_by_term("id", "kidney-0-0")
    ix.clusters.rename(ix.clusters.root.children[0], "Mine")
    with ix.searcher() as searcher:
        names = ("cluster", "cluster_top", "cluster_path")
        hits = searcher.search(trsm_search.Exact(ix.clusters.query(ix.clusters.root)), limit=None)
        expected = {hit["id"]: hit.fields() | {name: hit[name] for name in names} for hit in hits}
    labels = {cluster.id: cluster.label for cluster in ix.clusters.root.children}
    for doc in expected.values():
        doc["cluster_top_label"] = labels[doc["cluster_top"]]
    assert len(expected) == 251
    assert {doc["id"]: doc for doc in json.loads(exported(ix, "solr-documents"))} == expected
    lines = [json.loads(line) for line in exported(ix, "opensearch-documents").splitlines()]
    assert {action["index"]["_id"]: doc for action, doc in zip(lines[::2], lines[1::2], strict=True)} == expected


def test_documents_have_their_columns_and_none_of_our_own_fields():
    row = {"id": "a", "title": "Kettle", "text": "boils water", "price": 12.5, "brand": "Acme"}
    (document,) = json.loads(exported(trsm_search.index([row]), "solr-documents"))
    assert {name: value for name, value in document.items() if not name.startswith("cluster")} == row


def test_any_stored_value_becomes_json():
    schema = fields.Schema(path=fields.ID(stored=True, unique=True), body=fields.TEXT, value=fields.STORED)
    values = [datetime.datetime(2020, 1, 2, 3), decimal.Decimal("1.5"), b"\xff", float("nan"), {"set": {1}}]
    plain = ["2020-01-02T03:00:00Z", 1.5, "/w==", None, {"set": [1]}]
    ix = RamStorage().create_index(schema)
    support.add(ix, [{"path": f"p{n}", "body": "some words", "value": value} for n, value in enumerate(values)])
    ix = trsm_search.augment(ix, fields=["body"])
    assert [json.loads(line)["value"] for line in exported(ix, "opensearch-documents").splitlines()[1::2]] == plain
    last = json.loads(exported(ix, "solr-documents"))[-1]
    assert (last["id"], last["value"]) == ("p4", '{"set": [1]}')  # as an object, Solr would run it as an update
    assert "body is not stored" in trsm_search.export(ix, "solr-documents", io.StringIO()).notes[0]


def test_a_failed_export_leaves_the_old_file(ix, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "bulk").write_text("old")
    with pytest.raises(trsm_search.ExportError, match="Two documents have the id"):
        trsm_search.export(ix, "opensearch-documents", folder / "bulk", id_field="topic")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"bulk": "old"}
    with pytest.raises(trsm_search.WriteError, match="missing"):
        trsm_search.export(ix, "csv", tmp_path / "missing" / "pairs.csv")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(ix, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        trsm_search.export(ix, "csv", pipe, min_strength=1)
        assert reader.read() == "\ufeffword,other,strength,source,kind\n" and pipe.is_fifo()


def test_stems_are_reported():
    ix = trsm_search.augment(support.whoosh_index(stored=False), fields=["title", "body"])
    assert "No stored text spells" in trsm_search.export(ix, "solr", io.StringIO()).notes[0]


def test_an_empty_index_exports_nothing_in_every_format():
    ix = trsm_search.augment(support.whoosh_index(docs=[]), fields=["body"])
    assert [trsm_search.export(ix, format, io.StringIO()).count for format in FORMATS] == [0] * len(command.FORMATS)
    assert json.loads(exported(ix, "solr-documents")) == [] and list(FORMATS) == command.FORMATS


@pytest.mark.parametrize(
    ("format", "option", "value"),
    [
        ("csv", "min_strength", 2),
        ("csv", "id_field", "id"),
        ("solr", "max_rules", 0),
        ("solr", "language", "klingon"),
        ("skos", "language", "en us"),
        ("skos", "base_iri", "urn:a> <b"),
        ("solr-documents", "id_field", "missing"),
    ],
)
def test_a_bad_option_is_named(ix, format, option, value):
    with pytest.raises(trsm_search.OptionError, match=option):
        exported(ix, format, **{option: value})
