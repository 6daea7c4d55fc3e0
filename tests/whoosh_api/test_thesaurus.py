"""The thesaurus in words, against sets and dicts built from the documents' text."""

import random

import networkx
import pytest
from whoosh import analysis, fields, query
from whoosh.filedb.filestore import RamStorage

import trsm_search
from tests import support
from trsm_search.thesaurus.members import SURE_SYNONYM

WORDS = {word for words in support.TOPICS.values() for word in words.split()} | set(support.COMMON)


def augmented(docs, title, body, **options):
    ix = RamStorage().create_index(fields.Schema(id=fields.ID(stored=True, unique=True), title=title, body=body))
    support.add(ix, [{name: doc.get(name, "") for name in ("id", "title", "body")} for doc in docs])
    return trsm_search.augment(ix, fields=["title", "body"], **options)


def text(stored=True, stem=True):
    return fields.TEXT(analysis.StemmingAnalyzer() if stem else analysis.StandardAnalyzer(), stored=stored)


def extra(body, count=6, owner="alice"):
    """Titles differ, because identical documents are learned from once."""
    return [{"id": f"{body}-{n}", "title": f"{len(body)}x{n}", "body": body, "owner": owner} for n in range(count)]


def edges(graph):
    return {frozenset(pair): weight for *pair, weight in graph.edges(data="weight")}


def words_of(doc):
    return set(f"{doc['title']} {doc['body']}".split())


def test_words_go_in_and_come_out(ix):
    related = ix.thesaurus.related("Kidneys")
    assert related == ix.thesaurus.related("kidney") == sorted(related, key=lambda member: -member[1])
    assert {"nephrectomy", "dialysis"} <= set(" ".join(dict(related)).split()) <= WORDS - {"kidney"}
    assert set(" ".join(ix.thesaurus.graph).split()) <= WORDS
    assert "Kidneys" in ix.thesaurus.tolerance_class("Kidneys")


@pytest.mark.parametrize("word", ["", "the", "zebra", "?!", "kidney renal", "\ud800"])
def test_an_unknown_word_has_nothing(ix, word):
    thesaurus = ix.thesaurus
    assert thesaurus.related(word) == []
    assert thesaurus.tolerance_class(word) == thesaurus.lower([word]) == thesaurus.boundary([word]) == set()
    assert thesaurus.membership(word, ["kidney"]) == 0
    assert thesaurus.evidence(word, "kidney").source == "none"


def test_a_word_must_be_text(ix):
    for call in (ix.thesaurus.related, ix.thesaurus.upper):
        with pytest.raises(trsm_search.OptionError):
            call(7)


def test_a_partly_stored_index_is_spelled_from_what_is_stored():
    ix = augmented([*support.documents(), *extra("universities lectures")], text(), text(stored=False))
    assert "nephrectomy" in dict(ix.thesaurus.related("kidney"))
    assert [word for word, _ in ix.thesaurus.related("lectures")] == ["univers"]
    assert [word for word, _ in ix.thesaurus.related("univers")] == ["lectur"]


def test_a_stem_that_was_shown_can_be_passed_back():
    docs = [*support.documents(), *extra("universities lectures"), *extra("univ campus")]  # univers stems to univ
    thesaurus = augmented(docs, text(stored=False), text(stored=False)).thesaurus
    assert thesaurus.related("univers") == thesaurus.related("universities") != thesaurus.related("univ")
    assert thesaurus.evidence("univers", "lectur")[3:7] == ("learned", 6, 6, 6)
    assert thesaurus.evidence("univers", "lectur").passage == []
    thesaurus.block("univers")
    assert thesaurus.related("lectures") == []


def test_fields_with_different_analyzers_give_each_word_once():
    ix = augmented(support.documents(), text(stem=False), text())
    graph = ix.thesaurus.graph
    assert set(" ".join(graph).split()) <= WORDS
    assert not networkx.number_of_selfloops(graph)
    for word in ("kidney", "nephrectomy", "renal"):
        related = ix.thesaurus.related(word)
        assert len(dict(related)) == len(related) > 5
        assert all(graph[word][other]["weight"] == strength for other, strength in related)
        assert ix.thesaurus.tolerance_class(word) == {word, *graph[word]}
    assert ix.thesaurus.evidence("kidney", "renal").word_documents == sum(
        "kidney" in words_of(doc) for doc in support.documents()
    )
    ix.thesaurus.block("kidney", "nephrectomy")
    assert "nephrectomy" not in ix.thesaurus.tolerance_class("kidney")


def test_the_graph_is_frozen_and_is_the_papers_relation():
    docs = support.documents()
    thesaurus = augmented(docs, text(), text(), preset="paper", theta=9).thesaurus
    shared = {frozenset((a, b)): sum({a, b} <= words_of(doc) for doc in docs) for a in WORDS for b in WORDS if a < b}
    assert edges(thesaurus.graph).keys() == {pair for pair, count in shared.items() if count >= 9}
    assert thesaurus.theta == 9
    with pytest.raises(networkx.NetworkXError):
        thesaurus.graph.add_edge("a", "b")


@pytest.mark.parametrize("seed", range(3))
def test_graph_related_and_approximations_agree_under_random_edits(no_phrases, ix, seed):
    rng, thesaurus = random.Random(seed), ix.thesaurus
    expected, words = edges(thesaurus.graph), [*sorted(WORDS), "zebra", "heart attack"]
    for _ in range(8):
        pair, strength = rng.sample(words, 2), rng.choice([0.25, 0.5, 1])
        thesaurus.add(*pair, strength)
        expected[frozenset(pair)] = strength
    for pair in rng.sample(sorted(map(sorted, expected)), 8):
        thesaurus.block(*pair)
        del expected[frozenset(pair)]
    thesaurus.block(blocked := rng.choice(sorted(WORDS)))
    expected = {pair: strength for pair, strength in expected.items() if blocked not in pair}
    graph = thesaurus.graph
    assert edges(graph) == expected

    classes = {word: {word}.union(*(pair for pair in expected if word in pair)) for word in WORDS.union(graph)}
    for word, members in classes.items():
        assert thesaurus.tolerance_class(word) == members
        related = thesaurus.related(word)
        strengths = sorted((expected[frozenset((word, other))] for other in members - {word}), reverse=True)
        assert bool(related) == bool(strengths) and len(related) <= 10
        strong = [strength for _, strength in related if strength >= SURE_SYNONYM]
        assert strong == strengths[: len(strong)]
        assert len(related) == 10 or max(strengths[len(strong) :], default=0) < SURE_SYNONYM
        assert all(expected[frozenset((word, other))] == strength for other, strength in related)
    for _ in range(5):
        word = rng.choice(sorted(classes))
        chosen = classes[word] | set(rng.sample(sorted(classes), 8))
        lower = {word for word, members in classes.items() if members <= chosen}
        upper = {word for word, members in classes.items() if members & chosen}
        assert (thesaurus.lower(chosen), thesaurus.upper(chosen)) == (lower, upper)
        assert thesaurus.boundary(chosen) == upper - lower
        for other in upper:
            assert thesaurus.membership(other, chosen) == len(classes[other] & chosen) / len(classes[other])


def test_vague_inclusion_sees_through_inflections(ix):
    assert ix.thesaurus.vague_inclusion(["kidneys", "kidney", "zebras", "the", "of"], ["kidney", "the"]) == 0.5


def test_a_given_graph_is_the_thesaurus_until_it_is_undone(ix):
    learned = edges(ix.thesaurus.graph)
    graph = networkx.Graph([("kidneys", "oven", {"weight": 0.5}), ("comet", "oven"), ("zebra", "oven")])
    given = {frozenset(("kidney", "oven")): 0.5, frozenset(("comet", "oven")): 1}
    assert edges(trsm_search.augment(ix, thesaurus=graph).thesaurus.graph) == given
    assert ix.thesaurus.evidence("kidney", "oven").source == "given"
    support.add(ix, support.documents(30, seed=1))
    assert edges(trsm_search.augment(ix).thesaurus.graph) == given
    assert edges(trsm_search.augment(ix, thesaurus="learn").thesaurus.graph).keys() & learned.keys()


def test_the_graph_can_be_given_back(no_phrases, ix):
    graph = ix.thesaurus.graph
    assert edges(trsm_search.augment(ix, thesaurus=graph).thesaurus.graph) == edges(graph)


@pytest.mark.parametrize("optimize", [False, True])
def test_words_and_spellings_of_deleted_documents_are_never_shown(optimize):
    docs = [*support.documents(), *extra("kidney secret tumour", 20), *extra("kidney tumours", 5)]
    ix = augmented(docs, text(), text())
    assert {"secret", "tumour"} <= ix.thesaurus.tolerance_class("kidney")
    writer = ix.writer()
    writer.delete_by_term("body", "secret")
    writer.commit(optimize=optimize)
    thesaurus = ix.thesaurus
    for shown in (thesaurus.graph, thesaurus.tolerance_class("kidney"), dict(thesaurus.related("kidney"))):
        assert not {"secret", "tumour"} & set(shown)
    assert "tumours" in thesaurus.graph
    assert thesaurus.related("secret") == []
    found = thesaurus.evidence("kidney", "secret")
    assert (found.source, found.shared, found.other_documents, found.passage) == ("none", 0, 0, [])


def test_evidence_counts_the_live_documents(ix):
    docs = support.documents() + support.documents(30, seed=1)
    support.add(ix, docs[240:])
    ix.delete_by_term("id", docs.pop(0)["id"])
    for word, other in [("kidney", "renal"), ("engine", "comet"), ("kidney", "oven")]:
        found = ix.thesaurus.evidence(word, other)
        firsts, seconds = ({doc["id"] for doc in docs if one in words_of(doc)} for one in (word, other))
        assert (found.shared, found.word_documents, found.other_documents) == (
            *map(len, (firsts & seconds, firsts, seconds)),
        )
        assert found.expected == pytest.approx(len(firsts) * len(seconds) / len(docs))
        assert found.strength == edges(ix.thesaurus.graph).get(frozenset((word, other)), 0)
        assert found.document in (firsts if found.kind == "synonym" else firsts & seconds or [None])
        marked = {(piece.text, piece.kind) for piece in found.passage if piece.kind}
        assert marked == ({(word, "typed"), (other, "added")} if found.shared else set())


def test_a_passage_is_short_and_marks_phrases(ix):
    filler = "lorem ipsum " * 100
    support.add(ix, extra(f"{filler}Heart\nattacks {filler}zebra{' ' * 3}ends", 1) + extra("attack heart zebra", 1))
    found = ix.thesaurus.evidence("heart attack", "zebra")
    assert (found.shared, found.word_documents, found.other_documents) == (1, 1, 2)
    assert [piece.text for piece in found.passage if piece.kind] == ["Heart attacks", "zebra"]
    passage = "".join(piece.text for piece in found.passage)
    assert len(passage) < 250 and passage.startswith("…") and passage.endswith("zebra ends")


def test_what_learn_from_leaves_out_is_not_quoted(ix):
    support.add(ix, extra("kidney oven salary", owner="private"))
    ix = trsm_search.augment(ix, learn_from=query.Not(query.Term("owner", "private")))
    assert ix.thesaurus.evidence("kidney", "oven").passage == []
    assert "salary" not in ix.thesaurus.graph


def test_an_empty_index_has_an_empty_thesaurus():
    thesaurus = augmented([], text(), text()).thesaurus
    assert (thesaurus.related("kidney"), len(thesaurus.graph), thesaurus.evidence("x1", "y1").shared) == ([], 0, 0)
    thesaurus.add("kidney", "renal")
    assert thesaurus.tolerance_class("kidney") == set(thesaurus.graph) == {"kidney", "renal"}
