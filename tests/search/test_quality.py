"""Ranking through real indexes, on an invented corpus whose relevant documents are known by construction."""

import math
import random

import pytest
from whoosh import qparser, query

import trsm_search
from tests import support
from trsm_search.search.weights import WEIGHTS

TOPICS, EACH = 30, 20
FILLERS = [f"filler{number}" for number in range(150)]


def generated(seed=0):
    """Documents, queries and judgements. Topics share words, authors repeat theirs, and queries carry filler."""
    rng = random.Random(seed)
    subjects = [f"subject{number}" for number in range(300)]
    topics = [rng.sample(subjects, 25) for _ in range(TOPICS)]
    documents = []
    for number in range(TOPICS * EACH):
        own = rng.sample(topics[number % TOPICS], 7) + rng.sample(subjects, 3)
        body = own + rng.choices(own, k=10) + rng.sample(FILLERS, 8)
        documents.append({"id": str(number), "title": " ".join(rng.sample(own, 2)), "body": " ".join(body)})
    queries = {str(n): " ".join(rng.sample(topics[n % TOPICS], 3) + rng.sample(FILLERS, 2)) for n in range(90)}
    judgements = {name: {str(n): 1 for n in range(int(name) % TOPICS, len(documents), TOPICS)} for name in queries}
    return documents, queries, judgements


DOCUMENTS, QUERIES, JUDGEMENTS = generated()


@pytest.fixture(scope="module")
def ix(tmp_path_factory):
    return trsm_search.augment(support.whoosh_index(tmp_path_factory.mktemp("quality"), DOCUMENTS))


def measured(ix, measure="MAP", **options):
    return trsm_search.evaluate(ix, QUERIES, JUDGEMENTS, systems={"": options}).summary[""][measure]


def test_expansion_ranks_far_better_than_whoosh(ix):
    assert measured(ix) > 1.8 * measured(ix, expand=False)
    assert measured(ix, "nDCG@10") > 1.6 * measured(ix, "nDCG@10", expand=False)


@pytest.mark.parametrize("step", ["burstiness", "stand_ins", "feedback", "neighbours"])
def test_each_step_helps_on_its_own(ix, step):
    bare = {"burstiness": 0, "stand_ins": 0, "feedback": 0, "neighbours": 0}
    assert measured(ix, weights=bare | {step: WEIGHTS[step]}) > 1.02 * measured(ix, weights=bare)


def test_cluster_first_search_keeps_the_first_page(ix):
    assert measured(ix, "nDCG@10", cluster_share=0.08) > 0.97 * measured(ix, "nDCG@10")


def test_a_document_that_whoosh_finds_first_by_its_title_stays_first(ix):
    found = 0
    with ix.searcher() as searcher:
        for document in DOCUMENTS:
            first, second = searcher.search_text(document["title"], expand=False, limit=2)
            if first["id"] == document["id"] and first.score > second.score:
                found += 1
                assert searcher.search_text(document["title"])[0]["id"] == document["id"]
    assert found > 400


def test_documents_added_after_learning_are_not_buried(ix, tmp_path):
    drifted = trsm_search.augment(support.whoosh_index(tmp_path, DOCUMENTS[:450]))
    support.add(drifted, DOCUMENTS[450:])
    with drifted.searcher() as searcher:
        ids = [int(hit["id"]) for text in QUERIES.values() for hit in searcher.search_text(text)]
    assert sum(number >= 450 for number in ids) / len(ids) == pytest.approx(0.25, abs=0.04)
    assert measured(drifted) > 0.9 * measured(ix)


def test_a_new_word_leads_cluster_first_search_to_its_new_document(tmp_path):
    ix = trsm_search.augment(support.whoosh_index(tmp_path))
    support.add(ix, [{"id": "new", "title": "zymurgy", "body": "zymurgy yeast sugar oven"}])
    with ix.searcher() as searcher:
        assert "new" in support.ids(searcher.search_text("zymurgy kidney", cluster_share=0.1))


def test_a_phrase_beside_a_word_keeps_its_weight(tmp_path):
    texts = {"phrase": "solar wind report", "both": "solar wind comet", "word": "lunar dust comet"}
    extra = [{"id": name, "body": text} for name, text in texts.items()]
    ix = trsm_search.augment(support.whoosh_index(tmp_path, support.documents() + extra))
    with ix.searcher() as searcher:
        found = support.ids(searcher.search(qparser.QueryParser("body", ix.schema).parse('"solar wind" OR comet')))
    assert found[:2] == ["both", "phrase"]


def test_a_clause_that_scores_every_match_alike_changes_no_order(directory):
    words = query.Or([query.Term("body", "renal"), query.Term("body", "urin")])
    topic = query.Term("topic", "kidney", boost=50)
    with trsm_search.open_dir(directory).searcher() as searcher:
        filtered, required = searcher.search(words, filter=topic, limit=20), searcher.search(words & topic, limit=20)
        assert support.ids(required) == support.ids(filtered)


def test_a_boosted_field_dominates(directory):
    ix = trsm_search.open_dir(directory)
    parser = qparser.MultifieldParser(["title", "body"], ix.schema, {"title": 10})
    with ix.searcher() as searcher:
        in_title = ["comet" in hit["title"] for hit in searcher.search(parser.parse("comet"), limit=None)]
    assert any(in_title)
    assert in_title == sorted(in_title, reverse=True)


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize("boost", [0.0, -1.0, 1e-50, 1e50])
def test_extreme_boosts_give_finite_falling_scores(directory, boost):
    words = query.Or([query.Term("body", "renal", boost=boost), query.Term("body", "comet")])
    with trsm_search.open_dir(directory).searcher() as searcher:
        results = searcher.search(words, limit=500)
        scores = [hit.score for hit in results]
        assert all(map(math.isfinite, scores + [added.weight for added in results.expansion]))
        assert scores == sorted(scores, reverse=True)
        assert ("renal" if boost > 1 else "comet") in results[0]["body"]
