"""Results that come by a shortcut, from other processes or from stored stems, are those of the ordinary search."""

import os
import random

import pytest
from whoosh import analysis, fields, query

import trsm_search
from tests import support
from tests.live import tools
from trsm_search.whoosh import batches
from trsm_search.whoosh.results import DeferredResults

WORDS = [*" ".join(support.TOPICS.values()).split(), "The", "KIDNEY", "kidneys", "kidny", "a", "3.5", "é", "zeppelin"]


def texts(count):
    rng = random.Random(0)
    return [rng.choice([" ", ", ", "-"]).join(rng.choices(WORDS, k=rng.randint(0, 4))) for _ in range(count)]


def seen(results):
    hits = [(hit.docnum, hit.score, hit.related) for hit in results]
    return hits, len(results), str(results.q), results.docs(), [hit.highlights("body") for hit in results[-1:]]


@tools.forks
@pytest.mark.parametrize("options", [{"limit": 50}, {"expand": False}, {"filter": query.Term("owner", "bob")}])
def test_processes_give_what_a_loop_gives(ix, options, monkeypatch):
    monkeypatch.setattr(batches, "LEAST_SHARE", 5)
    queries = [*texts(30), query.Term("body", "renal")]
    with ix.searcher() as searcher:
        found = searcher.search_many(queries, procs=3, **options)
        assert list(map(seen, found)) == list(map(seen, searcher.search_many(queries, **options)))
    assert sum(isinstance(results, DeferredResults) for results in found) >= 20


@tools.forks
def test_a_child_that_dies_or_meets_a_bad_query_loses_nothing(ix, monkeypatch):
    monkeypatch.setattr(batches, "LEAST_SHARE", 2)
    with ix.searcher() as searcher:
        with pytest.raises(trsm_search.OptionError):
            searcher.search_many(["car", "car", 5, "car"], procs=2)
        monkeypatch.setattr(batches, "_serve", lambda *_: os._exit(1))
        found = searcher.search_many(texts(6), procs=2)
        assert [results.top_n for results in found] == [searcher.search_text(text).top_n for text in texts(6)]


def test_what_cannot_be_sent_back_is_searched_here(ix):
    with ix.searcher() as searcher:
        found = searcher.search_many(["car"] * 100, procs=2, sortedby="year", groupedby="topic")
        assert found[2].groups() == found[0].groups() != {}


def test_stored_stems_give_whooshs_hits(ix):
    support.add(ix, [{"id": "new", "body": "zeppelin kidneys"}])
    with ix.writer() as writer:
        writer.delete_by_term("id", "kidney-0-0")
    with ix.searcher(expand=False) as searcher, searcher.stock() as stock:
        found = {text: searcher.search_text(text) for text in texts(150)}
        for text, results in found.items():
            expected = stock.search(searcher.text_query(text), limit=None)
            assert [hit.score for hit in results] == pytest.approx([hit.score for hit in expected[:10]])
            assert seen(results) == seen(searcher.search_text(text, filter=query.Every()))
    assert sum(isinstance(results, DeferredResults) for results in found.values()) > 50


def test_such_results_outlive_their_searcher_and_combine(ix):
    with ix.searcher(expand=False) as searcher:
        kidneys, cars = searcher.search_text("kidney"), searcher.search_text("car")
    count = len(kidneys) + len(cars)
    kidneys.extend(cars)
    assert (len(kidneys), len(kidneys.docs()), any(hit.related for hit in kidneys)) == (count, count, False)


def test_stored_stems_are_not_used_under_another_analyzer(directory):
    schema = support.schema()
    for name in ("title", "body"):
        schema.remove(name)
        schema.add(name, fields.TEXT(analysis.StandardAnalyzer(), stored=True))
    with trsm_search.open_dir(directory, schema=schema, expand=False).searcher() as searcher:
        assert len(searcher.search_text("kidney")) == 0
