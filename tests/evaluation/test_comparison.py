import json

import pytest
from click.testing import CliRunner
from whoosh import fields, query
from whoosh.filedb.filestore import RamStorage

import trsm_search
from tests import support
from trsm_search import EvaluationError, OptionError
from trsm_search.cli import main
from trsm_search.whoosh import ids

QUERIES = {"kidney": "renal failure?", "music": "the choir", "car": "engine (driver", "space": "quasar"}
GRADES = {topic: {doc["id"]: 1 for doc in support.documents() if doc["topic"] == topic} for topic in QUERIES}


@pytest.fixture
def command(directory, tmp_path):
    (tmp_path / "queries.tsv").write_text("id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in QUERIES.items()))
    (tmp_path / "qrels").write_text("".join(f"{name} 0 {doc} 1\n" for name in GRADES for doc in GRADES[name]))
    files = {"run": ["queries.tsv"], "eval": ["queries.tsv", "qrels"]}
    return lambda name, *options: CliRunner().invoke(
        main, [name, str(directory), *(str(tmp_path / file) for file in files[name]), *options]
    )


@pytest.mark.parametrize("options", [{}, {"expand": False}, {"cluster_share": 0.1}, {"limit": None, "sortedby": "id"}])
def test_search_many_is_one_search_after_another(ix, options):
    asked = [*QUERIES.values(), query.Term("body", "orbit"), ""]
    with ix.searcher() as s:
        alone = [(s.search_text if isinstance(q, str) else s.search)(q, **options) for q in asked]
        together = s.search_many(iter(asked), **options)
        assert [(r.top_n, len(r), r.expansion) for r in together] == [(r.top_n, len(r), r.expansion) for r in alone]
        with pytest.raises(OptionError, match="a list"):
            s.search_many("kidney")


@pytest.mark.parametrize(
    ("flags", "options"),
    [([], {}), (["--no-expand"], {"expand": False}), (["--cluster-share", "0.1"], {"cluster_share": 0.1})],
)
def test_trec_eval_reads_a_run_in_our_order(ix, command, flags, options):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    support.add(ix, [{"id": f"twin-{n}", "body": "renal choir"} for n in range(12)])
    done = command("run", *flags)
    read = pytrec_eval.parse_run(done.stdout.splitlines())
    assert list(read) == ["kidney", "music", "car"]
    assert "without hits" in done.stderr
    with ix.searcher() as s:
        ours = {name: support.ids(s.search_text(QUERIES[name], limit=1000, **options)) for name in read}
    # With a grade of its own for each hit, only our order is ideal.
    grades = {name: {doc: len(docs) - rank for rank, doc in enumerate(docs)} for name, docs in ours.items()}
    assert {name: list(docs) for name, docs in read.items()} == ours
    for values in pytrec_eval.RelevanceEvaluator(grades, ["ndcg"]).evaluate(read).values():
        assert values["ndcg"] == pytest.approx(1, abs=1e-13)


def test_eval_agrees_with_trec_eval_on_the_run(ix, command):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    theirs = pytrec_eval.RelevanceEvaluator(GRADES, support.TREC_NAMES.values())
    theirs = theirs.evaluate(pytrec_eval.parse_run(command("run").stdout.splitlines()))
    found = json.loads(command("eval", "--json").stdout)
    summary = found["summary"]
    assert list(summary) == ["whoosh", "unexpanded", "expanded", "cluster-first"]
    for name, their_name in support.TREC_NAMES.items():
        assert summary["expanded"][name] == pytest.approx(sum(values[their_name] for values in theirs.values()) / 4)
        assert summary["unexpanded"][name] == pytest.approx(summary["whoosh"][name])
    assert summary["expanded"]["no_hits"] == 1
    assert summary["cluster-first"]["share_searched"] < summary["expanded"]["share_searched"] == 1
    assert [found["differences"]["expanded"]["MAP"][count] for count in ("wins", "losses", "ties")] == [3, 0, 1]


def test_tables(command):
    lines = command("eval", "--no-whoosh", "--cluster-share", "0.1", "--cluster-share", "0.3").stdout.splitlines()
    assert lines[0].split()[:4] == ["4", "queries", "nDCG@10", "MAP"]
    assert lines[4].startswith("cluster-first 0.3")
    assert lines[6].startswith("against unexpanded")
    rows = [line.split("\t") for line in command("eval", "--per-query").stdout.splitlines()]
    assert (len(rows), rows[0][:3], rows[-1][:3]) == (
        17,
        ["query", "system", "nDCG@10"],
        ["space", "cluster-first", "0.0"],
    )


def test_stock_whoosh_is_whoosh_after_deletions_and_commits(ix):
    support.add(ix, support.documents(12, seed=1), merge=False)
    ix.delete_by_term("id", "music-0-3")
    asked = query.Term("body", "choir")
    with ix.whoosh_index.searcher() as s:
        third = support.ids(s.search(asked))[2]
    found = trsm_search.evaluate(ix, {1: asked}, {1: {third: 1}}, systems={"stock": None})
    assert found.summary["stock"]["MRR"] == pytest.approx(1 / 3)
    assert found.differences == {}


def test_ids_that_partly_meet_are_reported(ix):
    grades = GRADES | {"heart": {"x": 1}, "car": {"car-0-2": 1, "gone": 1}, "music": {"car-0-2": 0}}
    found = trsm_search.evaluate(ix, QUERIES | {"extra": "oven"}, grades, systems={"ours": {}})
    assert found.queries == list(QUERIES)
    for warning, name in zip(found.warnings, ["extra", "heart", "music", "gone"], strict=True):
        assert repr(name) in warning


@pytest.mark.parametrize(
    ("queries", "grades", "message"),
    [
        ({"Q1": "car"}, {"7": {"car-0-2": 1}}, r"\('Q1'\) are not those in the judgements \('7'\)"),
        ({"1": "car", "4": "oven"}, {"1": {"car-0-2": 1}, "2": {"car-0-2": 1}}, "--renumber"),
        ({"1": "car"}, {"1": {"D9": 1}}, r"\('D9'\) is in the index, whose field 'id' holds 'car-"),
        ({"1": "car"}, {"1": {"car-0-2": 0}}, "no document relevant"),
    ],
)
def test_ids_that_do_not_meet(ix, queries, grades, message):
    with pytest.raises(EvaluationError, match=message):
        trsm_search.evaluate(ix, queries, grades)


@pytest.mark.parametrize(
    "options",
    [{"cluster_share": 2}, {"baseline": "lucene"}, {"depth": 0}, {"id_field": "url"}, {"systems": ["expanded"]}],
)
def test_bad_options(ix, options):
    with pytest.raises(OptionError, match=next(iter(options))):
        trsm_search.evaluate(ix, QUERIES, GRADES, **options)


@pytest.mark.parametrize(("document", "message"), [({"id": "my file"}, "document id 'my file'"), ({}, "has no 'id'")])
def test_a_run_refuses_documents_that_it_cannot_name(ix, command, document, message):
    support.add(ix, [document | {"body": "renal"}])
    done = command("run")
    assert (done.exit_code, done.stdout) == (1, "")
    assert message in done.stderr


def test_a_run_checks_on_entry(ix):
    with pytest.raises(EvaluationError, match="query id 'a b'"):
        trsm_search.run(ix, {"a b": "car"})
    with pytest.raises(trsm_search.NotAugmentedError):
        trsm_search.run(support.whoosh_index(docs=[]), QUERIES)


def test_other_id_fields_and_shared_ids():
    plain = RamStorage().create_index(fields.Schema(book=fields.NUMERIC(stored=True), body=fields.TEXT))
    support.add(plain, [{"book": n // 2, "body": "red fox" + " den" * n} for n in range(6)])
    ix = trsm_search.augment(plain)
    with pytest.raises(EvaluationError, match="it stores book"):
        list(trsm_search.run(ix, {"1": "fox"}))
    (lines,) = trsm_search.run(ix, {"1": "fox"}, id_field="book", expand=False, depth=5)
    assert [line.split()[2:4] for line in lines.splitlines()] == [["0", "1"], ["1", "2"], ["2", "3"]]


@pytest.mark.parametrize("stored_as", [str, str.upper])
def test_ids_read_in_bulk_are_the_stored_ones(ix, monkeypatch, stored_as):
    monkeypatch.setattr(ids, "SAMPLE", 20)
    names = ["é", "twice", "twice", *(f"new {n}" for n in range(40))]
    support.add(ix, [{"id": name, "_stored_id": stored_as(name)} for name in names] + [{"body": "car"}], merge=False)
    with ix.writer() as writer:
        writer.update_document(id="car-0-2", body="car")
        writer.merge = False
    with ix.reader() as reader:
        found, docnums = ids.DocumentIds(reader), list(reader.all_doc_ids())[::-1]
        assert [found[n] for n in docnums[:21]] == [reader.stored_fields(n).get("id") for n in docnums[:21]]
        assert (len(found) > 240) == (stored_as is str)
        assert [found[n] for n in docnums] == [reader.stored_fields(n).get("id") for n in docnums]
