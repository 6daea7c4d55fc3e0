"""Phrases come from our own positions, and are exactly Whoosh's."""

import random

import pytest
from whoosh import analysis, fields, query
from whoosh.filedb.filestore import RamStorage

import trsm_search
from trsm_search.search import quoted
from trsm_search.whoosh.segments import Segments

WORDS = ["red", "green", "blue", "the", "Wi-Fi", "greens", "x"]
ANALYZERS = {
    "stemming": analysis.StemmingAnalyzer(),
    "gaps where stop words were": analysis.RegexTokenizer() | analysis.StopFilter(renumber=False),
    "several terms in one place": analysis.RegexTokenizer(r"\S+") | analysis.IntraWordFilter(mergewords=True),
}


def searchers(analyzer, names, rng):
    """Ours and Whoosh's, over learned documents, later ones with a new word, and deletions."""

    def add(count, words):
        with plain.writer() as writer:
            for _ in range(count):
                texts = {name: " ".join(rng.choices(words, k=rng.choice([0, 2, 5, 9, 130]))) for name in names}
                writer.add_document(**texts, _boost=rng.choice([1, 0.5, 2]))
            for docnum in rng.sample(range(plain.doc_count_all()), min(3, plain.doc_count_all())):
                writer.delete_document(docnum)

    plain = RamStorage().create_index(fields.Schema(**{name: fields.TEXT(analyzer, stored=True) for name in names}))
    add(40, WORDS)
    ix = trsm_search.augment(plain, fields=names)
    add(15, [*WORDS, "pink"])
    return ix.searcher(), plain.searcher()


@pytest.mark.parametrize("names", [["text"], ["title", "text"], ["abstract", "name", "text", "title"]])
@pytest.mark.parametrize("analyzer", ANALYZERS)
def test_random_phrases(analyzer, names, monkeypatch):
    rng, asked, ask = random.Random(0), [], Segments.hold_phrase
    monkeypatch.setattr(Segments, "hold_phrase", lambda *given: asked.append(given[3]) or ask(*given))
    ours, stock = searchers(ANALYZERS[analyzer], names, rng)
    terms = [term.decode() for term in stock.lexicon("text")]
    for _ in range(60):
        q = query.Phrase(rng.choice(names), rng.choices(terms, k=rng.randint(2, 4)), rng.choice([1, 1, 1, 2, 99, 120]))
        expected = {docnum: score for score, docnum in stock.search(q, limit=None).top_n}
        assert {docnum: score for score, docnum in ours.search(q, limit=None).top_n} == pytest.approx(expected), q
    assert len(names) > 2 or set(asked) == {120}


def test_a_document_too_long_for_our_positions_is_left_to_whoosh():
    analyzer = analysis.RegexTokenizer() | _Striding()
    plain = RamStorage().create_index(fields.Schema(text=fields.TEXT(analyzer)))
    with plain.writer() as writer:
        writer.add_document(text="red far green blue")
    with trsm_search.augment(plain, fields=["text"]).searcher() as searcher:
        assert len(searcher.search(query.Phrase("text", ["green", "blue"]))) == 1


class _Striding(analysis.Filter):
    def __call__(self, tokens):
        for token in tokens:
            if token.positions and token.pos:
                token.pos += quoted.LAST_POSITION
            yield token
