"""What words' places say, against a slow count over the words themselves."""

import math
import random

import numpy as np
import pytest
from whoosh import query

import trsm_search
from tests import support
from trsm_search.building.indexing import index_files
from trsm_search.search import proximity

WORDS = ["red", "green", "blue", "cyan", "pink", "teal"]


def saturated(count):
    return count / (count + proximity.HALF_COUNT)


def slow(words, typed, shares):
    places = [[at for at, word in enumerate(words) if word == each] for each in typed]
    windows = (words[start : start + proximity.WINDOW] for start in range(len(words)))
    window = max(sum(s * saturated(part.count(w)) for s, w in zip(shares, typed, strict=True)) for part in windows)
    near = ordered = 0
    for at in range(len(typed) - 1):
        firsts, seconds, share = places[at], places[at + 1], (shares[at] + shares[at + 1]) / 2
        after = sum(
            any(0 < b - a <= proximity.NEAR for a in xs)
            for xs, ys in ((firsts, seconds), (seconds, firsts))
            for b in ys
        )
        near, ordered = (
            near + share * saturated(after),
            ordered + share * saturated(sum(b - 1 in firsts for b in seconds)),
        )
    return window, near, ordered


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("stored", [True, False])
def test_the_kernel_equals_the_slow_count_in_base_and_tail(seed, stored):
    rng = random.Random(seed)
    texts = [rng.choices([*WORDS, "filler"], [1] * 6 + [rng.choice([2, 40])], k=rng.randint(1, 700)) for _ in range(30)]
    docs = [{"id": str(n), "body": " ".join(words)} for n, words in enumerate(texts)]
    ix = trsm_search.augment(support.whoosh_index(docs=docs[:20], stored=stored), fields=["title", "body"])
    support.add(ix, docs[20:], merge=False)
    with ix.searcher() as searcher:
        typed = rng.sample(WORDS, 3)
        ranking = searcher.search_text(" ".join(typed), weights={"substitutes": 0})._ranking
        head = ranking.reranked.head
        shares = head.words.weights / head.words.weights.sum()
        for at, docnum in enumerate(ranking.snapshot.docnums[head.rows]):
            assert head.proximity[:3, at] == pytest.approx(slow(texts[docnum], typed, shares), abs=1e-4)


def first(docs, text, **options):
    docs = [{"id": name} | (doc if isinstance(doc, dict) else {"body": doc}) for name, doc in docs.items()]
    ix = trsm_search.augment(support.whoosh_index(docs=docs + support.documents(30)), fields=["title", "body"])
    with ix.searcher() as searcher:
        return searcher.search_text(text, **options)[0]["id"]


def test_the_same_words_in_another_order_are_another_document():
    docs = {"dog": "dog bites man", "man": "man bites dog"}
    assert (first(docs, "man bites"), first(docs, "dog bites")) == ("man", "dog")


def test_the_spelling_that_was_typed_wins():
    docs = {"many": "universities abroad", "cosmos": "universe abroad", "joined": "max_size", "apart": "max size"}
    assert [first(docs, text) for text in ("universe", "universities")] == ["cosmos", "many"]


def test_a_whole_title_or_an_id_comes_first():
    docs = {
        "pg-9": {"title": "Write log", "body": "dull"},
        "rich": {"title": "Write log tips", "body": "write log " * 9},
    }
    assert first(docs, "write log") == first(docs, "pg-9") == "pg-9"


def test_an_id_obeys_the_filter_and_is_no_match_to_act_on(ix):
    with ix.searcher() as searcher:
        found = searcher.search_text("car-0-2")
        assert found[0]["id"] == "car-0-2"
        assert "car-0-2" not in support.ids(searcher.search_text("car-0-2", filter=query.Term("topic", "heart")))


def test_headings_and_links_count_but_not_a_hidden_or_deleted_pages_links(tmp_path):
    pages = {
        "heading": "<h2>Vacuum</h2><p>tidy rows often</p>",
        "plain": "<h2>Tidy</h2><p>vacuum rows often</p>",
        "linked": "<h2>Rows</h2><p>tidy vacuum often</p>",
        "source": '<h2>Notes</h2><p>Read on at some length about <a href="linked.html#x">vacuum</a> and more</p>',
    }
    (tmp_path / "site").mkdir()
    for name, body in pages.items():
        (tmp_path / "site" / f"{name}.html").write_text(body)
    ix = trsm_search.augment(index_files(tmp_path / "ix", tmp_path / "site").index, fields=["title", "text"])

    def scores(**options):
        with ix.searcher() as searcher:
            hits = searcher.search_text("vacuum", weights={"neighbours": 0, "feedback": 0}, **options)
            return {hit["id"][5:-5]: hit.score for hit in hits}

    seen, hidden = scores(), scores(mask=query.Term("id", "site/source.html"))
    assert seen["heading"] > seen["plain"] < seen["linked"]
    assert math.isclose(hidden["linked"], hidden["plain"])
    with ix.writer() as writer:
        writer.delete_by_term("id", "site/source.html")
        writer.optimize = True
    assert math.isclose(scores()["linked"], scores()["plain"]) and ix.check() == []
    assert not np.any(ix.shared.store.load().model.links.sources + 1)
