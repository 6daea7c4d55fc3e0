"""Synonyms, variants, acronyms and phrases, through a real index."""

import itertools

import pytest
from whoosh import query

import trsm_search
from tests import support


def synonyms(ix, word):
    return [other for other, _ in ix.thesaurus.synonyms(word)]


def found(ix, text, **options):
    with ix.searcher() as searcher:
        return support.ids(searcher.search_text(text, limit=1000, **options))


def shown(evidence):
    return [piece.text.lower() for piece in evidence.passage if piece.kind]


def test_each_kind_works_in_both_directions_and_shows_its_evidence(manual):
    kinds = {("folder", "directory"): "synonym", ("colour", "color"): "variant", ("dict", "dictionary"): "variant"}
    for pair, kind in (kinds | {("wal", "write-ahead log"): "acronym"}).items():
        for word, other in (pair, pair[::-1]):
            evidence = manual.thesaurus.evidence(word, other)
            assert synonyms(manual, word) == [other] and other in dict(manual.thesaurus.related(word))
            assert evidence.kind == manual.thesaurus.graph[word][other]["kind"] == kind
            assert sorted(shown(evidence)) == sorted(pair)
    assert manual.check() == []


@pytest.mark.parametrize("others", [0, 9])
@pytest.mark.parametrize("text", ["The write-ahead log (WAL)", "The WAL (write-ahead log)"])
def test_a_definition_may_end_a_text(make, text, others):
    ix = make([{"id": str(n), "text": each} for n, each in enumerate([text, *(f"n{n}" for n in range(others))])])
    assert synonyms(ix, "WAL") == ["write-ahead log"]


def test_opposites_and_names_are_no_synonyms(manual):
    assert synonyms(manual, "upper") == synonyms(manual, "Alice") == []


def test_a_phrase_has_a_class_like_any_word(manual):
    assert manual.thesaurus.evidence("Virtual Machines", "hypervisor").kind == "topic"
    assert "virtual machine" in manual.thesaurus.tolerance_class("hypervisor")
    assert not {"virtual", "machine"} & manual.thesaurus.tolerance_class("virtual machine")


def test_a_pair_that_one_long_example_repeats_is_not_shown(make):
    def page(parts):
        return " ".join(f"{part} " + " ".join(f"n{next(count)}" for _ in range(98)) for part in parts)

    count = itertools.count()
    pages = [["let frotz"] * 8 + ["frotz frotz"] * 12, *[["let true"]] * 12, *[["let let"]] * 50, *[["true true"]] * 12]
    texts = [*map(page, pages), *(f"n{next(count)}" for _ in range(900))]
    thesaurus = make([{"id": str(n), "text": text} for n, text in enumerate(texts)]).thesaurus
    assert "frotz" in thesaurus.tolerance_class("let") and list(dict(thesaurus.related("let"))) == ["true"]


def test_every_word_that_is_shown_can_be_looked_up(make):
    texts = ["The WHERE clause, r{} and a GET request.", "Ovens r{} for pastry", "Comets r{} in orbit"]
    thesaurus = make([{"id": str(n), "text": texts[n % 3].format(n)} for n in range(30)]).thesaurus
    assert {"WHERE", "GET"} <= set(thesaurus.graph)
    assert all(thesaurus.evidence(*pair).kind == kind for *pair, kind in thesaurus.graph.edges(data="kind"))


def test_a_pair_that_may_be_luck_is_in_the_class_and_is_not_shown(make):
    texts = ["common lucky"] * 2 + ["common true"] * 15 + ["common"] * 83 + ["true"] * 15 + ["lucky"] + ["other"] * 1900
    thesaurus = make([{"id": str(n), "text": f"{text}, n{n}"} for n, text in enumerate(texts)]).thesaurus
    assert thesaurus.tolerance_class("common") == {"common", "lucky", "true"}
    assert [word for word, _ in thesaurus.related("common")] == ["true"]
    assert [word for word, _ in thesaurus.related("lucky")] == ["common"]


def test_repeated_text_counts_once(manual):
    assert manual.thesaurus.related("merchantability") == []


def test_the_parts_of_a_long_page_are_not_one_topic(make):
    def page(number):
        parts = [f"kidney n{number} renal", *(f"filler{number}x{at}" for at in range(400)), f"comet n{number} orbit"]
        return {"id": str(number), "text": " ".join(parts)}

    thesaurus = make(list(map(page, range(6)))).thesaurus
    assert thesaurus.tolerance_class("kidney") == {"kidney", "renal"}


def test_an_acronym_finds_its_long_form_only_as_a_phrase(manual):
    assert "121" in found(manual, "WAL") and "122" not in found(manual, "WAL")
    assert "120" in found(manual, "write-ahead log")
    assert found(manual, "archive WAL")[:2] == ["120", "121"]
    with manual.searcher() as searcher:
        assert "write-ahead log" in [added.word for added in searcher.search_text("WAL").expansion]


@pytest.mark.parametrize("is_late", [False, True])
def test_a_phrase_that_is_added_by_hand_reorders_matches(make, is_late):
    texts = {"apart": "infarction risk myocardial", "phrase": "myocardial infarction risk", "other": "heart attack"}
    docs = [{"id": name, "text": text} for name, text in texts.items()]
    ix = make([{"id": "first", "text": "risk"}, *docs[: 0 if is_late else None]])
    support.add(ix, docs if is_late else [])
    assert found(ix, "heart attack risk")[:2] == ["other", "first"]
    ix.thesaurus.add("heart attack", "myocardial infarction")
    assert set(found(ix, "heart attack risk")[:2]) == {"phrase", "other"}
    assert found(ix, "heart attack risk", weights={"substitutes": 0})[:2] == ["other", "first"]


@pytest.mark.parametrize("pair", [("folder", "directory"), ("colour", "color"), ("wal", "write-ahead log")])
def test_edits_work_on_every_kind(manual, pair):
    thesaurus = manual.thesaurus
    thesaurus.block(*pair)
    assert synonyms(manual, pair[0]) == synonyms(manual, pair[1]) == [] and not thesaurus.graph.has_edge(*pair)
    thesaurus.add(*pair, 0.25)
    assert thesaurus.synonyms(pair[0]) == [(pair[1], 0.25)] and thesaurus.graph.edges[pair]["kind"] == "edit"
    thesaurus.remove(*pair)
    assert thesaurus.evidence(*pair).source == "learned"
    thesaurus.block(pair[1].split()[-1])
    assert synonyms(manual, pair[0]) == []


def test_a_definition_that_is_hidden_relates_nothing(manual):
    with manual.searcher() as searcher:
        others = set(range(manual.doc_count())) - {searcher.document_number(id="5")}

    class Asked:
        __contains__ = others.__contains__

    for options in ({"mask": query.Term("id", "5")}, {"filter": others}, {"filter": Asked()}):
        assert found(manual, "WAL", **options) == ["120"]
        assert "120" not in found(manual, "write-ahead log", without=["archive", "daily"], **options)
    assert "120" in found(manual, "write-ahead log", without=["archive", "daily"])


def test_a_synonym_that_only_hidden_documents_show_is_not_used(make, manual):
    with manual.searcher() as searcher:
        docs = [fields | {"owner": "secret"} for fields in searcher.all_stored_fields()]
    public = [{"id": word, "text": f"my {word}", "owner": "public"} for word in ("folder", "directory")]
    ix = make(docs + public)
    assert synonyms(ix, "folder") == ["directory"]
    with ix.searcher() as searcher:
        assert searcher.search_text("folder", filter=query.Term("owner", "secret")).expansion[0].word == "directory"
    assert found(ix, "folder", filter=query.Term("owner", "public")) == ["folder"]


@pytest.mark.parametrize("optimize", [False, True])
def test_what_only_deleted_documents_show_is_gone(manual, optimize):
    writer = manual.writer()
    writer.delete_by_query(query.Or([query.Term("id", "5"), query.Term("text", "hypervisor")]))
    writer.commit(optimize=optimize)
    assert synonyms(manual, "wal") == [] and synonyms(manual, "folder") == ["directory"]
    assert not manual.thesaurus.tolerance_class("virtual machine") and manual.check() == []
    assert (b"virtual\0machin" in manual.shared.store.load().model.relation.phrases.terms()) != optimize


def test_an_index_with_no_stored_text_has_synonyms_too(make):
    ix = make(stored=False)
    assert synonyms(ix, "folder")[0] == "directori" and synonyms(ix, "upper") == []


def test_a_form_that_the_stemmer_fails_to_join_is_a_variant(make):
    roots = [f"{first}{rest}" for first in ("b", "f") for rest in ("aca", "uka", "awa", "eli", "antu", "ayar")]
    docs = [{"id": root, "text": f"mem{root} n{n} mem{root}"} for n, root in enumerate(roots)]
    docs += [{"id": str(n), "text": f"masuk n{n} kota x{n} y{n} z{n} memasuki w{n} kota"} for n in range(5)]
    ix = make(docs, language="id")
    assert ix.thesaurus.evidence("masuk", "memasuki").kind == "variant"


def test_the_model_does_not_depend_on_the_order_of_the_documents(make, manual):
    with manual.searcher() as searcher:
        docs = list(searcher.all_stored_fields())
    again = make(docs[::-1])
    assert sorted(again.thesaurus.graph.edges(data="weight")) == sorted(manual.thesaurus.graph.edges(data="weight"))


def test_exports_hold_each_kind_of_substitute(manual, tmp_path):
    trsm_search.export(manual, "opensearch", tmp_path / "synonyms.txt")
    rules = (tmp_path / "synonyms.txt").read_text().splitlines()
    assert {"folder => folder, directory", "colour => colour, color", "wal => wal, write-ahead log"} <= set(rules)


def test_a_label_has_the_noun_where_a_verb_shares_its_stem(make):
    texts = ["They elected n{}", "We elected n{}", "The election, n{}", "The oven, n{}", "An oven, n{}", "Ovens, n{}"]
    ix = make([{"id": str(n), "text": text.format(n)} for n, text in enumerate(texts)])
    assert {cluster.label.lower() for cluster in ix.clusters.cut(2)} == {"election", "oven"}


def test_no_child_repeats_its_parents_label(manual, ix):
    for cluster in (*manual.clusters, *ix.clusters):
        assert cluster.label not in [child.label for child in cluster.children]
        assert "merchantability" not in cluster.label
