"""An application that changes one line sees Whoosh's documents, counts, marks and matched terms."""

import random
import re

import pytest
from whoosh import qparser, query

import trsm_search
from tests import support
from tests.whoosh_api.worlds import WORDS

KIDNEY = query.Term("body", "kidnei")


def seen(searcher, q, terms):
    results = searcher.search(q, limit=999, terms=terms)
    marks = {hit["id"]: sorted(re.findall(r">(\w+)</b>", hit.highlights("body", top=99))) for hit in results}
    return len(results), marks, terms and {hit["id"]: set(hit.matched_terms()) for hit in results}


@pytest.mark.parametrize("terms", [False, True])
def test_only_the_order_differs(terms):
    rng, words = random.Random(0), support.TOPICS["kidney"].split() + support.COMMON[:3] + WORDS[:3]
    # When one side of an AND runs out, Whoosh wrongly reports the other side's term. A last document prevents that.
    last = {"id": "last", "body": " ".join(f"{a} {b}" for a in words for b in words)}
    ix = trsm_search.augment(support.whoosh_index(docs=[*support.documents(), last]))
    parser = qparser.QueryParser("body", ix.schema)
    shapes = ["{}", "{} {}", "{} OR {}", "({} {}) OR {}", '"{} {}" OR {}', "{} ANDMAYBE ({} {})", "{} OR neph*"]
    with ix.searcher() as ours, ix.whoosh_index.searcher() as stock:
        for shape in shapes * 6:
            q = parser.parse(shape.format(*rng.sample(words, 3)))
            assert seen(ours, q, terms) == seen(stock, q, terms), q
            assert (ours.search(q).expansion, ours.search(q).q) == ([], q)


@pytest.mark.parametrize("where", ["open_dir", "attach", "augment", "searcher"])
def test_expand_is_given_once_and_holds_under_any_sort_limit_or_page(directory, where):
    plain = trsm_search.open_dir(directory)
    searcher = {
        "open_dir": lambda: trsm_search.open_dir(directory, expand=True).searcher(),
        "attach": lambda: trsm_search.attach(plain.whoosh_index, expand=True).searcher(),
        "augment": lambda: trsm_search.augment(plain, expand=True).searcher(),
        "searcher": lambda: plain.searcher(expand=True),
    }[where]()
    with searcher:
        every = searcher.search(KIDNEY, limit=None)
        assert every.related_count and not searcher.search(KIDNEY, expand=False).related_count
        for options in ({"limit": 1}, {"sortedby": "year"}, {"scored": False}, {"reverse": True}):
            results = searcher.search(KIDNEY, **options)
            assert (len(results), results.related_docs) == (len(every), every.related_docs)
        assert len(searcher.search_page(KIDNEY, 2, sortedby="year")) == len(every)


def test_text_has_related_documents_unless_it_is_sorted_or_unlimited(directory):
    with trsm_search.open_dir(directory).searcher() as s:
        assert s.search_text("kidney").related_count
        for options in ({"limit": None}, {"sortedby": "year"}, {"scored": False}):
            assert not s.search_text("kidney", **options).related_count


@pytest.mark.parametrize("terms", [False, True])
def test_a_match_marks_what_was_typed_and_a_related_hit_what_stood_in(ix, terms):
    with ix.searcher() as s:
        results = s.search(KIDNEY, limit=None, terms=terms)
        close = {word for word, _ in ix.thesaurus.related("kidney")}
        for hit in results:
            marks = set(re.findall(r">(\w+)</b>", hit.highlights("body", top=99)))
            assert marks == (close.intersection(hit["body"].split()) if hit.related else {"kidney"})
            assert not terms or len(hit.matched_terms()) == len(marks)


@pytest.mark.parametrize("others", [1, 3])
@pytest.mark.parametrize("asked", ["10", "11"])
def test_a_near_twin_does_not_pass_the_document_that_has_every_word(asked, others):
    bodies = [f"Windows {number} setup guide" for number in ["10", "11", "95", "98"][: others + 1]]
    bodies += [f"Windows {asked} setup guide for the office", f"Windows {asked}"]
    docs = support.documents(60) + [{"id": body, "body": body} for body in bodies]
    with trsm_search.augment(support.whoosh_index(docs=docs)).searcher() as s:
        has_both = [asked in hit["id"] for hit in s.search_text(f"Windows {asked}")]
    assert has_both == sorted(has_both, reverse=True)
