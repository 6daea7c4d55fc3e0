import pytest
from whoosh import query

import trsm_search
from tests import support


def test_an_ambiguous_word_falls_into_its_senses(ix):
    with ix.searcher() as searcher:
        topics = searcher.search_text("engine", limit=3, related=0).topics()
        ranking = support.ids(searcher.search_text("engine", limit=100, related=0))
        assert sorted(hit["id"] for topic in topics for hit in topic.hits) == sorted(ranking)
        assert {topic.hits[0]["topic"] for topic in topics[:2]} == {"car", "space"}
        for topic in topics[:2]:
            (sense,) = {hit["topic"] for hit in topic.hits}
            assert [hit["id"] for hit in topic.hits] == [name for name in ranking if name in support.ids(topic.hits)]
            assert set(topic.label.replace(",", "").split()) <= set(support.TOPICS[sense].split())
            assert "engine" not in topic.label.split(", ")


def test_labels_come_only_from_the_hits():
    docs = support.documents(30)
    for number in range(12):
        owner, body = ("alice", "merger plans") if number < 3 else ("bob", "mergers with Initech planned")
        docs.append({"id": f"m{number}", "owner": owner, "body": f"report {body}"})
    with trsm_search.augment(support.whoosh_index(docs=docs)).searcher() as searcher:
        labels = [t.label for t in searcher.search_text("report", filter=query.Term("owner", "alice")).topics()]
        assert {"merger", "plans"} & set(labels)
        assert not any(word in label for label in labels for word in ("Initech", "mergers", "planned"))


def test_topics_follow_sorting_filtering_and_new_documents(ix):
    support.add(ix, [{"id": "new", "body": "engine clutch turbocharger", "year": 1990}])
    with ix.searcher() as searcher:
        results = searcher.search(query.Term("body", "engin"), sortedby="year", limit=5)
        assert {hit["id"] for topic in results.topics(5) for hit in topic.hits} == set(support.ids(results))
        assert "new" in support.ids(results)
        results = searcher.search_text("engine", limit=50)
        results.filter(searcher.search(query.Term("topic", "car")))
        assert {hit["topic"] for topic in results.topics() for hit in topic.hits} == {"car"}


def test_no_hits_one_hit_no_model_and_too_many(ix):
    with ix.searcher() as searcher:
        assert searcher.search_text("zzyzx").topics() == []
        assert [(topic.other, topic.size) for topic in searcher.search_text("engine").topics(1)] == [(True, 1)]
        with pytest.raises(trsm_search.OptionError, match="top"):
            searcher.search_text("engine").topics(1001)
    with trsm_search.attach(support.whoosh_index()).searcher() as searcher:
        assert [topic.label for topic in searcher.search(query.Term("body", "engin")).topics()] == ["Other"]
