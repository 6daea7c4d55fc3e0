"""Related documents are earned, and the words that are listed did something."""

from whoosh import query

import trsm_search
from tests import support


def searcher_of(bodies):
    docs = [{"id": str(number), "body": body} for number, body in enumerate(bodies)] + support.documents(600)
    return trsm_search.augment(support.whoosh_index(docs=docs), fields=["body"]).searcher(expand=True)


def test_a_rare_word_does_not_bring_every_document_of_a_frequent_member():
    bodies = [f"lufthansa airline frankfurt europe n{n}" for n in range(4)] + ["airline frankfurt europe strike"]
    with searcher_of(bodies + [f"europe summit w{n} x{n}" for n in range(60)]) as s:
        assert "europe" in s._ix.thesaurus.tolerance_class("lufthansa")
        assert [hit["id"] for hit in s.search_text("lufthansa", limit=None) if hit.related] == ["4"]


def test_the_owners_relation_needs_no_other_evidence():
    with searcher_of(["zebra"] + [f"quagga w{n} x{n} {'y ' * n}" for n in range(30)]) as s:
        s._ix.thesaurus.add("zebra", "quagga", 0.05)
        assert s.search_text("zebra").related_count == 30


def test_a_number_neither_stands_in_nor_has_stand_ins():
    with searcher_of([f"olympics 2004 athens n{n}" for n in range(5)] + ["2004 2004", "athens olympics"]) as s:
        results = s.search_text("athens")
        assert (results.related_count, s.search_text("2004").related_count) == (0, 0)
        assert [added.word for added in results.expansion] == ["olympics"]


def test_a_word_that_changed_nothing_is_not_listed():
    with searcher_of(["zebra quagga okapi", "zebra quagga tapir"]) as s:
        assert s.search(query.Term("body", "okapi")).expansion == []
        assert [added[::2] for added in s.search_text("zebra").expansion] == [("quagga", "feedback")]
