import random

import pytest

import trsm_search
from tests import support
from trsm_search.errors import TrsmError
from trsm_search.whoosh.parsing import parse, parse_restriction
from trsm_search.whoosh.previews import Marker

WORDS = {doc["id"]: {*doc["title"].split(), *doc["body"].split(), doc["owner"]} for doc in support.documents()}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("kidney heart", lambda has: has("kidney") or has("heart")),
        ("kidney?", lambda has: has("kidney")),
        ("kidney * heart", lambda has: has("kidney") or has("heart")),
        ("*", lambda has: True),
        ("neph*", lambda has: has("nephron") or has("nephrectomy")),
        ("kidney heart NOT failure", lambda has: (has("kidney") or has("heart")) and not has("failure")),
        ("NOT kidney NOT heart", lambda has: not has("kidney") and not has("heart")),
        ("(kidney NOT failure) OR heart", lambda has: (has("kidney") and not has("failure")) or has("heart")),
        ("(kidney NOT renal) AND owner:bob", lambda has: has("kidney") and not has("renal") and has("bob")),
        ("kidney OR NOT failure", lambda has: has("kidney") or not has("failure")),
        ("*:* AND kidney", lambda has: has("kidney")),
        ("kidney AND title:*", lambda has: has("kidney")),
        ("kidney AND year:[1990 TO 2020] AND year:[1 TO 1999]", lambda has: False),
        ("kidney NOT the", lambda has: has("kidney")),
        ("the of", lambda has: False),
    ],
)
def test_a_query_means_what_it_seems_to(ix, text, wanted):
    with ix.searcher() as searcher:
        found = support.ids(searcher.search(parse(text, searcher), limit=None, expand=None))
    assert set(found) == {name for name, words in WORDS.items() if wanted(words.__contains__)}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("year:soon", "field can hold"),
        ("cluster:old7", "No cluster has the id"),
        ("(" * 51, "50 levels"),
        ("word " * 2001, "10,000 characters"),
    ],
)
def test_a_query_that_cannot_work_is_refused(ix, text, words):
    with ix.searcher() as searcher, pytest.raises(TrsmError, match=words):
        parse(text, searcher)


def test_a_quoted_word_brings_no_related_documents(ix):
    with ix.searcher() as searcher:
        bare, quoted = (searcher.search(parse(text, searcher)) for text in ("kidney", '"kidney"'))
        assert (quoted.docs(), quoted.related_count) == (bare.docs(), 0)
        assert bare.related_count


def test_a_restriction_is_not_widened(ix):
    text = "owner:* AND owner:bob AND year:[2000 TO 2005] AND year:[2003 TO 2009]"
    wanted = [doc for doc in support.documents() if doc["owner"] == "bob" and 2003 <= doc["year"] <= 2005]
    learned = trsm_search.augment(ix, learn_from=parse_restriction(text, ix.schema))
    assert learned.info()["learned_from"] == len(wanted)


def test_any_text_is_searched_or_refused_with_our_error(ix):
    parts = "kidney the AND OR NOT ANDNOT ANDMAYBE REQUIRE "
    parts += "( ) \" ' * ? : ^ ^0 ^2 ~2 [ ] TO title: year: id: *:* 5 \0 \udcff"
    rng, searched = random.Random(0), 0
    with ix.searcher() as searcher:
        for _ in range(600):
            text = "".join(
                part + rng.choice([" ", " ", ""]) for part in rng.choices(parts.split(), k=rng.randint(0, 6))
            )
            try:
                q = parse(text, searcher, all_words=rng.random() < 0.5)
            except TrsmError:
                continue
            results = searcher.search(q, limit=1)
            searched += len([Marker(searcher, results).preview(hit.docnum) for hit in results])
    assert searched > 50


@pytest.mark.parametrize("text", ["bob", "ownr:bob", "owner:bob OR alice", "year:soon", ""])
def test_a_restriction_is_never_guessed(text):
    with pytest.raises(TrsmError):
        parse_restriction(text, support.schema())
