"""Highlights are cut by a kernel, and have Whoosh's text."""

import random
import re

import pytest
from whoosh import analysis, fields, highlight, query
from whoosh.filedb.filestore import RamStorage

import trsm_search
from trsm_search import analyzers
from trsm_search.whoosh import chunks, fragments, highlighting
from trsm_search.whoosh.analysis import _keeps_within_chunks

WORDS = ["kidney", "Kidneys", "the", "be", "being", "a", "renal", "café", "3.5", "x" * 45, "İt", "<b>", "中文", "C++"]
GAPS = [" ", " ", " ", "\n", ", ", "-", ".", "  ", "\t", " ... !!! ??? ... !!! ??? ", "\u00a0"]
ANALYZERS = {
    "stemming": analysis.StemmingAnalyzer(),
    "ours": analyzers.analyzer(),
    "touching": analysis.RegexTokenizer(r"\w{1,6}") | analysis.LowercaseFilter(),
    "across spaces": analysis.RegexTokenizer(r"\w+ ?\w*"),
    "n-grams": analysis.NgramWordAnalyzer(3, 4),
}


def index_of(texts, analyzer=ANALYZERS["stemming"]):
    plain = RamStorage().create_index(fields.Schema(text=fields.TEXT(analyzer, stored=True)))
    with plain.writer() as writer:
        for text in texts:
            writer.add_document(text=text)
    return trsm_search.attach(plain)


@pytest.mark.parametrize("name", ANALYZERS)
def test_random_texts_and_settings(name, monkeypatch):
    monkeypatch.setattr(fragments, "READ_PAST_LIMIT", 10)
    monkeypatch.setattr(chunks, "SLOTS", 2048)
    monkeypatch.setattr(chunks, "LONGEST_TEXT", 512)
    monkeypatch.setattr(chunks, "_IDLE", chunks.Cache(1))
    rng, cut, best = random.Random(0), [], highlighting.best_fragments
    monkeypatch.setattr(highlighting, "best_fragments", lambda *given: cut.append(best(*given)) or cut[-1])
    texts = ["".join(rng.choice(WORDS) + rng.choice(GAPS) for _ in range(rng.randint(1, 60))) for _ in range(300)]
    ix = index_of(texts, ANALYZERS[name])
    with ix.searcher() as ours, ours.stock() as stock:
        terms = [term.decode() for term in stock.lexicon("text") if stock.doc_frequency("text", term) > 5]
        for _ in range(60):
            q, top = query.Or([query.Term("text", term) for term in rng.sample(terms, 3)]), rng.randint(1, 4)
            sizes = rng.choice([200, 30, 8]), rng.choice([20, 0, 5, 60]), rng.choice([32768, None, 90])
            order, shown = rng.choice([highlight.FIRST, highlight.SCORE]), []
            for searcher in (ours, stock):
                results = searcher.search(q, limit=None, filter=set(range(top, 300, 29)) if _ % 2 else query.Every())
                results.fragmenter, results.order = highlight.ContextFragmenter(*sizes), order
                results.scorer, hits = highlighting.EarliestFirst(), sorted(results, key=lambda hit: hit.docnum)
                shown.append([hit.highlights("text", top=top) for hit in hits[_::7]])
            assert shown[0] == shown[1]
    assert any(cut) == (name not in ("across spaces", "n-grams"))


@pytest.mark.parametrize(
    "pattern", [r"\S+", r"\w+\s\w+", r"[^,]+", r"a.b", r"^\w+", r"\w*", r"[\w -]+", r"\w+\040", r"\D"]
)
def test_expressions_that_might_read_across_a_space_are_left_to_whoosh(pattern):
    assert not _keeps_within_chunks(re.compile(pattern))


@pytest.mark.parametrize("name", ["stemming", "across spaces"])
def test_a_word_deep_in_a_long_text_is_found_unless_the_application_set_the_limit(name):
    with index_of(["filler, " * 20_000 + "a kidney, at last"], ANALYZERS[name]).searcher() as searcher:
        results = searcher.search(query.Or([query.Term("text", term) for term in ("kidnei", "a kidney")]))
        assert re.search(r"<b[^>]*>(a )?kidney</b>, at last", results[0].highlights("text"))
        results.fragmenter.charlimit = 1000
        assert results[0].highlights("text") == ""


def test_an_applications_formatter_gets_whole_tokens():
    class Positions(highlight.Formatter):
        def format_token(self, text, token, replace=False):
            return f"[{token.pos}]"

    with index_of(["one two kidney"]).searcher() as searcher:
        results = searcher.search(query.Term("text", "kidnei"))
        results.formatter = Positions()
        assert results[0].highlights("text") == "one two [2]"
