import random
from functools import cache

import pytest
from whoosh import analysis, query

import trsm_search
from tests import support
from trsm_search.corpus.edit_distance import FIRST_LETTER, LIKELY_SLIP, SLIP, Letters
from trsm_search.corpus.vocabulary import Vocabulary

ALICE = query.Term("owner", "alice")
MORE = [
    {"id": "secret", "body": "zanzibar takeover kidneys", "owner": "mallory"},
    {"id": "router", "body": "reset the Wi-Fi router", "owner": "alice"},
    {"id": "phrase", "body": "kidney failure and kidney failure, or a factory factory factory", "owner": "alice"},
]


@pytest.fixture(params=["base", "tail"])
def searcher(request):
    learned = MORE if request.param == "base" else []
    ix = trsm_search.augment(support.whoosh_index(docs=support.documents() + learned), fields=["title", "body"])
    support.add(ix, MORE[len(learned) :], merge=False)
    with ix.searcher() as searcher:
        yield searcher


@cache
def slips(typed, word):
    if not typed or not word:
        added = LIKELY_SLIP if len(typed) > 1 and typed[-1] == typed[-2] else SLIP
        return slips(typed[:-1], "") + added if typed else LIKELY_SLIP * len(word)
    ways = [
        slips(typed[:-1], word[:-1]) + SLIP * (typed[-1] != word[-1]),
        slips(typed[:-1], word) + (LIKELY_SLIP if typed[-2:] == typed[-1] * 2 else SLIP),
        slips(typed, word[:-1]) + LIKELY_SLIP,
    ]
    is_swap = len(typed) > 1 and len(word) > 1 and typed[-2:] == word[-2:][::-1]
    return min(*ways, slips(typed[:-2], word[:-2]) + LIKELY_SLIP) if is_swap else min(ways)


def test_near_terms_are_those_that_a_slow_search_finds():
    rng = random.Random(0)
    words = sorted({"".join(rng.choices("abcé水", k=rng.randint(1, 7))) for _ in range(400)})
    letters = Letters.of(Vocabulary.of([word.encode() for word in words]))
    for typed in rng.sample(words, 30):
        for most in (1, 2):
            costs = {at: slips(typed, word) for at, word in enumerate(words) if slips(typed, word) <= most * SLIP}
            expected = {at: cost + FIRST_LETTER * (words[at][0] != typed[0]) for at, cost in costs.items()}
            assert dict(letters.near(typed, most)) == expected


def test_a_typo_is_searched_as_its_word_and_reported(searcher):
    wrong, right = searcher.search_text("kidny faliure qqqqq"), searcher.search_text("kidney failure qqqqq")
    assert wrong.corrections == [("kidny", "kidney"), ("faliure", "failure")] and wrong.unmatched == ["qqqqq"]
    assert support.ids(wrong) == support.ids(right) and len(wrong) == len(right) and not right.corrections
    assert "kidney</b>" in wrong[0].highlights("body") + wrong[0].highlights("title")
    assert wrong.docs() == set()  # nothing matches as typed, so there is nothing to act on


@pytest.mark.parametrize("text", ["kidny_x", "os.kidny", "kidNy", "kidny2", "kidny()", "URIM", "cat"])
def test_an_identifier_or_a_short_word_is_never_changed(searcher, text):
    assert searcher.search_text(text).corrections == []


def test_only_an_expanded_search_corrects_and_never_a_permission(searcher):
    typo = query.Term("body", "dialyzi")
    assert len(searcher.search(typo, expand=True)) and not len(searcher.search(typo))
    assert not len(searcher.search_text("kidny", expand=False))
    assert not len(searcher.search(query.Term("body", "kidnei") & query.Term("owner", "alise"), expand=True))
    assert not len(searcher.search(trsm_search.Exact(typo), expand=True))


@pytest.mark.parametrize("kind", ["query", "container"])
def test_a_hidden_word_or_spelling_is_never_offered(searcher, kind):
    allowed = ALICE if kind == "query" else dict.fromkeys(searcher.docs_for_query(ALICE))
    assert searcher.search_text("zanzibr").corrections == [("zanzibr", "zanzibar")]
    assert searcher.complete("zan") == ["zanzibar"] and searcher.complete("kidneys") == ["kidneys"]
    for text in ("zanzibr", "zanzibar"):
        hidden = searcher.search_text(text, filter=allowed)
        assert (hidden.corrections, hidden.unmatched, len(hidden)) == ([], [text], 0)
    assert searcher.complete("zan", filter=allowed) == searcher.complete("kidneys", filter=allowed) == []
    assert not searcher.search_text("zan", partial=True, filter=allowed).corrections


def test_an_unfinished_word_is_finished_by_what_follows_the_one_before(searcher):
    assert searcher.complete("kidney fa") == ["kidney failure", "kidney factory"]
    assert searcher.complete("factory fa")[0] == "factory factory" and searcher.complete("kidney ") == []
    assert searcher.search_text("kidney fa", partial=True).corrections == [("fa", "failure")]
    assert "phrase" in support.ids(searcher.search_text("fa", partial=True, limit=None))
    assert "secret" in support.ids(searcher.search_text("ta", partial=True))
    assert {hit["topic"] for hit in searcher.search_text("a", partial=True, limit=None)} >= {"heart", "space"}


def test_without_stored_text_stems_correct():
    with trsm_search.augment(support.whoosh_index(stored=False), fields=["body"]).searcher() as searcher:
        assert searcher.search_text("telescpe").corrections == [("telescpe", "telescop")]


@pytest.mark.parametrize("relearns", [False, True])
def test_a_stemmer_that_has_changed_loses_no_document(tmp_path, relearns):
    trsm_search.augment(support.whoosh_index(tmp_path, [*support.documents(), {"id": "u", "body": "university"}]))
    schema = support.schema()
    for name in ("title", "body"):
        schema[name].analyzer = analysis.StemmingAnalyzer(stemfn=lambda word: word[:9])
    ix = trsm_search.open_dir(tmp_path, schema=schema)
    with (trsm_search.augment(ix) if relearns else ix).searcher() as searcher:
        assert [support.ids(searcher.search_text(word))[:1] for word in ("university", "universities")] == [["u"]] * 2
