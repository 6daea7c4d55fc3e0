"""A very long document costs a search nothing unless it is needed, and then only the parts that are."""

from tests import support
from trsm_search import augment
from trsm_search.corpus import spelling
from trsm_search.whoosh.analysis import FieldAnalyzer


def test_spellings_come_from_short_documents_or_else_from_a_part_of_a_long_one(monkeypatch):
    filler = " ".join(f"word{number}" for number in range(2 * spelling.LONG_DOCUMENT))
    documents = [{"body": f"{filler} Kidneys zeppelins {filler} sensibility"}, {"body": "kidney"}]
    read, spellings = [], FieldAnalyzer.spellings
    monkeypatch.setattr(FieldAnalyzer, "spellings", lambda *given: read.append(len(given[1])) or spellings(*given))
    with augment(support.whoosh_index(docs=documents), fields=["body"]).searcher() as searcher:
        corpus = searcher.view.engine().corpus
        found = spelling.spellings_for(corpus, [b"kidnei", b"zeppelin", b"sensibl"], corpus.snapshot.live.__getitem__)
    assert [each.forms for each in found.values()] == [["kidney"], ["zeppelins"], ["sensibility"]]
    assert sum(read) <= 2 * spelling.PART_CHARACTERS + len("kidney")
