import random

import pytest
from whoosh import analysis, fields, query
from whoosh.filedb.filestore import RamStorage

import trsm_search
from tests import support
from trsm_search.corpus.excerpts import SNIPPET_CHARACTERS, Piece, unmarked
from trsm_search.whoosh.parsing import parse
from trsm_search.whoosh.previews import Marker

FILLER = "Nothing of note is said in this sentence. "


def passage(ix, text, expand=False, **document):
    support.add(ix, [{"id": "new", **document}])
    with ix.searcher() as searcher:
        results = searcher.search(parse(text, searcher), expand=expand)
        return Marker(searcher, results).preview(searcher.document_number(id="new"))


def test_a_match_marks_only_what_was_typed_as_the_document_spells_it(ix):
    found = passage(ix, "kidney", True, title="The Kidneys", body="On  renal\n(kidneys), <b>.")
    assert found.title == [Piece("The "), Piece("Kidneys", "typed")]
    assert found.snippet == [Piece("On renal ("), Piece("kidneys", "typed"), Piece("), <b>.")]
    assert (found.id, found.matched, found.added) == ("new", ["kidneys"], [])


def test_a_related_document_tells_typed_words_from_those_that_stood_in(ix):
    ix.thesaurus.add("zebra", "quagga")
    found = passage(ix, "kidney AND zebra", True, body="Quaggas: renal kidneys")
    assert found.snippet == [Piece("Quaggas", "added"), Piece(": renal "), Piece("kidneys", "typed")]
    assert (found.matched, found.added) == (["kidneys"], ["quaggas"])


def test_the_passage_with_most_typed_words_wins_however_deep_it_lies(ix):
    body = "renal dialysis urine kidney. " + FILLER * 2000 + "A zebra has a kidney. " + FILLER * 20
    text = unmarked(passage(ix, "kidney zebra", True, body=body).snippet)
    assert text.startswith("…Nothing of note is said in this sentence. A zebra has a kidney.")
    assert text.endswith("…") and len(text) <= SNIPPET_CHARACTERS + 2


def test_a_match_in_the_title_alone_shows_the_opening(ix):
    assert passage(ix, "zebra", title="zebra", body=FILLER).snippet == [Piece(FILLER.strip())]


def test_a_word_is_marked_only_in_the_field_that_was_asked(ix):
    found = passage(ix, "title:zebra", title="zebra", body="zebra")
    assert (found.title, found.snippet) == ([Piece("zebra", "typed")], [Piece("zebra")])


def test_without_stored_text_the_reasons_come_from_the_postings():
    ix = trsm_search.augment(support.whoosh_index(stored=False), fields=["body"])
    ix.thesaurus.add("zebra", "quagga")
    found = passage(ix, "kidney AND zebra", True, body="quagga kidney")
    assert (found.snippet, found.matched, found.added) == ([], ["kidnei"], ["quagga"])


@pytest.mark.parametrize(
    "analyzer", [analysis.StemmingAnalyzer(), analysis.RegexTokenizer(r"\S+") | analysis.IntraWordFilter()]
)
def test_marks_cover_what_the_analyzer_matches_and_lose_no_text(analyzer):
    rng, words = random.Random(0), ["ban", "Bans", "banana", "urban", "ur-ban", "(ban),", "x" * 90, "…", "the", "\n\n"]
    texts = [" ".join(rng.choices(words, k=rng.randint(1, 80))) + " ban" for _ in range(40)]
    whoosh = RamStorage().create_index(fields.Schema(body=fields.TEXT(analyzer, stored=True)))
    support.add(whoosh, [{"body": text} for text in texts])
    with trsm_search.augment(whoosh, fields=["body"]).searcher() as searcher:
        marker = Marker(searcher, searcher.search(query.Term("body", "ban"), expand=False))
        for docnum, text in enumerate(texts):
            pieces, snippet = marker.marked(docnum, "body", text), marker.preview(docnum).snippet
            expected = [text[t.startchar : t.endchar] for t in analyzer(text, chars=True) if t.text == "ban"]
            assert (unmarked(pieces), [piece.text for piece in pieces if piece.kind]) == (text, expected)
            assert any(piece.kind for piece in snippet)
            assert unmarked(snippet).strip("… ") in " ".join(text.split())


@pytest.mark.parametrize("seed", range(5))
def test_reading_only_some_lines_of_a_long_page_changes_no_preview(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    words = ["kidney", "Kidneys", "renal", "(failure)", "café", "heart-valve", "the", "of", *support.COMMON]

    def line():
        return rng.choice(["## ", "", "", ""]) + " ".join(rng.choices(words, k=rng.randint(1, 5)))

    for number in range(4):
        (tmp_path / f"{number}.md").write_text("\n\n".join(line() for _ in range(300)), "utf-8")
    with trsm_search.index(tmp_path).searcher() as searcher:
        for text in ("kidney failure", "cafe valve", "renal kidney"):
            results, previews = searcher.search_text(text), []
            for long_text in (0, 10**9):
                monkeypatch.setattr("trsm_search.whoosh.analysis.LONG_TEXT", long_text)
                previews.append([results.marker.preview(hit.docnum) for hit in results])
            assert previews[0] == previews[1] != []
