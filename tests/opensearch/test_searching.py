from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests import support
from tests.opensearch import tools
from trsm_search import LimitError, OptionError, ServerError, TrsmError, opensearch
from trsm_search.corpus.collection import Collection
from trsm_search.model.fitting import Fitter
from trsm_search.opensearch import lexicon, searching
from trsm_search.opensearch.pool import Pool
from trsm_search.opensearch.source import Documents


@pytest.fixture
def remote(client, name, sample):
    """A whole model of one shard knows its hits by their numbers, and any other by their ids."""
    tools.create(client, name, number_of_shards=1 if sample > 240 else 2)
    return opensearch.augment(client, name, sample=sample)


def test_the_matches_are_the_servers_and_related_documents_follow(client, name, remote):
    for filters in ([], [tools.ALICE]):
        rows, matches = (
            tools.everything(remote, "kidneys", filter=filters or None),
            tools.matching(client, name, "kidney", *filters),
        )
        assert set(support.ids(rows[: len(matches)])) == matches and not any(
            row["related"] for row in rows[: len(matches)]
        )
        assert rows.total == len(rows) == len(matches) + rows.related_count
        assert all(row["related"] and row["topic"] == "kidney" for row in rows[len(matches) :])
        assert rows.related_count if not filters else {row["owner"] for row in rows} == {"alice"}
    assert not tools.everything(remote, "kidney", related=0).related_count
    plain = client.search(
        index=name,
        body={"query": {"multi_match": {"query": "oven rhythm", "fields": ["title", "body"], "type": "most_fields"}}},
    )
    assert support.ids(remote.search("oven rhythm", expand=False)) == [hit["_id"] for hit in plain["hits"]["hits"]]


@pytest.mark.parametrize("tiers", [((4, 12), (40, 40)), searching.TIERS])
@pytest.mark.parametrize("source", [0, searching.SHORT_SOURCE])
def test_pages_never_repeat_or_skip_whichever_process_serves_them(client, name, remote, monkeypatch, tiers, source):
    monkeypatch.setattr(searching, "TIERS", tiers)
    monkeypatch.setattr(searching, "SHORT_SOURCE", source)
    tools.add(
        client,
        name,
        [
            each | {"body": f"{each['body']} novel{n % 7} fresh{n % 5}"}
            for n, each in enumerate(support.documents(60, 1))
        ],
    )
    other = opensearch.attach(client, name)
    other.search("fresh4 novel6 fresh3")  # so that it numbers the new words in another order
    for text in ("kidney", "kidney report engine novel2"):
        whole = tools.everything(remote, text)
        pages = [
            row
            for start in range(0, len(whole) + 9, 9)
            for row in (remote, other)[start % 2].search(text, offset=start, limit=9)
        ]
        assert support.ids(pages) == support.ids(whole) and len(set(support.ids(whole))) == len(whole) == whole.total
        assert tools.matching(client, name, text) <= set(support.ids(whole))
        assert [row["score"] for row in whole] == sorted((row["score"] for row in whole), reverse=True)


def test_a_new_or_rewritten_document_is_found_and_ranked_by_its_text(client, name, remote):
    old = remote.search("kidney")[0]["id"]
    apart = {"id": "apart", "body": "zebra report study people today result general number small large early crossing"}
    tools.add(
        client,
        name,
        [apart, {"id": old, "body": apart["body"].replace(" crossing", "").replace("zebra", "zebra crossing")}],
    )
    assert support.ids(remote.search("zebra crossing")) == [old, "apart"]
    assert old not in support.ids(tools.everything(remote, "kidney"))
    assert remote.search("zebra").corrections == remote.search("zebra").unmatched == []


def test_corrections_unfinished_words_and_passages(client, name, remote):
    rows = remote.search("kidny qqqqq")
    assert rows.corrections == [("kidny", "kidney")] and rows.unmatched == ["qqqqq"]
    assert support.ids(remote.search("kidny")) == support.ids(remote.search("kidney"))
    assert "nephrectomy" in str(remote.search("nephrec", partial=True)[0])
    tools.add(
        client,
        name,
        [{"id": "long", "score": 7, "body": "Some filler here. " * 400 + "A zebra grazes. " + "More filler. " * 400}],
    )
    (row,) = remote.search("zebras")
    assert "A zebra grazes." in row["passage"] and len(row["passage"]) <= 1200 and row["score_column"] == 7


def test_edits_apply_at_once(remote):
    remote.thesaurus.add("heart attack", "oven")
    assert "cooking" in {row["topic"] for row in tools.everything(remote, "heart attack")}
    word = remote.search("kidney").expansion[0].word
    assert word not in [added.word for added in remote.search("kidney", without=[word]).expansion]
    remote.thesaurus.block(word)
    assert word not in [added.word for added in remote.search("kidney").expansion]


def test_facets_sorting_and_conditions_cover_all_the_hits(remote):
    with pytest.raises(TrsmError, match="no cluster fields yet"):
        remote.facet("cluster_top", "engine")
    remote.update()
    rows = tools.everything(remote, "engine", filter=["year>=2003", "owner!=bob"])
    assert rows and all(row["year"] >= 2003 and row["owner"] != "bob" for row in rows)
    assert rows.facet("cluster_top") == Counter(row["cluster_top"] for row in rows)
    top = rows[0]["cluster_top"]
    assert {row["cluster_top"] for row in tools.everything(remote, "engine", filter=remote.clusters.query(top))} == {
        top
    }
    assert sum(remote.search(filter=remote.clusters.query(each)).total for each in remote.clusters.cut(4)) == 240
    by_year, by_score = tools.everything(remote, "kidney", sort="-year"), tools.everything(remote, "kidney")
    assert [row["year"] for row in by_year] == sorted((row["year"] for row in by_score), reverse=True)
    assert {(row["id"], row["related"]) for row in by_year} == {(row["id"], row["related"]) for row in by_score}


def test_odd_text_is_only_text_and_limits_are_clear(client, name, remote):
    for text in ("", " ", "the", "*", '"', "owner:alice", "\ud800", "\0", "x" * 5000):
        assert remote.search(text) == [] and remote.search(text).total == 0
    for options, error, message in [
        ({"filter": {}}, OptionError, "filter must be"),
        ({"filter": []}, OptionError, "filter must be"),
        ({"filter": {"owner": "alice"}}, ServerError, "400"),
        ({"filter": "colour=red"}, OptionError, "A filter's column"),
        ({"sort": "body"}, OptionError, "sort by"),
        ({"limit": -1}, OptionError, "limit"),
        ({"sortedby": "year"}, OptionError, "sortedby"),
        ({"cluster_share": 0.2}, OptionError, "route"),
        ({"offset": 9995}, LimitError, "max_result_window is 10,000"),
    ]:
        with pytest.raises(error, match=message):
            remote.search("kidney", **options)
    assert tools.everything(remote, "kidney " + " ".join(f"w{n}" for n in range(430))).total
    with pytest.raises(LimitError, match="max_clause_count"):
        remote.search(" ".join(f"w{n}" for n in range(1100)))


def test_a_small_result_window_is_respected(client, name):
    tools.create(client, name, max_result_window=30)
    remote = opensearch.augment(client, name)
    assert remote.info()["learned_from"] == remote.update().written == 240
    assert len(remote.search("report", limit=30, filter={"range": {"year": {"gt": 0}}})) == 30


def test_threads_share_an_index_while_its_lexicon_is_replaced(client, name, remote, monkeypatch):
    tools.add(client, name, [each | {"title": f"novel{n}"} for n, each in enumerate(support.documents(90, 1))])
    texts = [f"{word} novel{n}" for n, word in enumerate(" ".join(support.TOPICS.values()).split())]
    expected = [support.ids(remote.search(text)) for text in texts]
    monkeypatch.setattr(lexicon, "MOST_CHUNKS", 80)
    monkeypatch.setattr(lexicon, "SPARE_WORDS", 3)
    fresh = opensearch.attach(client, name)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda text: support.ids(fresh.search(text)), texts)) == expected


def test_a_pools_tail_is_what_the_engine_would_make(remote):
    state = remote._follower.state()
    learned, base = state.learned, state.learned.model.base
    texts = [
        {"title": each["title"], "body": f"{each['body']}, the Zebra{n % 3}"}
        for n, each in enumerate(support.documents(40, 5))
    ]
    texts += [{"title": "", "body": ""}, {"title": "oven oven", "body": "of the"}]
    words = learned.lexicon(state.engine())
    fast = Pool(words, np.zeros(0, np.int32), words.read(texts))
    matrix = Documents(learned.analyzers, [""] * len(texts), texts.__getitem__).term_matrix(0, base.fields, True)
    everyone = np.ones(len(texts), bool)
    slow = Collection(base, [Fitter(learned.model, matrix).record(everyone, ~everyone, np.zeros(base.rows, bool))])

    def described(collection, term):
        word, (row_starts, starts, places, _, roles) = collection.find(term), collection.speller.blocks[1]
        postings, its = collection.tail_postings, slice(starts[word], starts[word + 1])
        keyed = slice(postings.starts[2 * word], postings.starts[2 * word + 2])
        rows = row_starts.searchsorted(places[its], "right") - 1
        return [part.tolist() for part in (*(column[keyed] for column in postings[1:]), rows, roles[its])]

    for term in matrix.words:
        assert described(fast, term) == described(slow, term)
        (rows, impacts), (their_rows, theirs) = (each.bags.tail.postings.at(each.find(term)) for each in (fast, slow))
        assert rows.tolist() == their_rows.tolist() and impacts == pytest.approx(theirs, rel=0.05)
        for other in matrix.words[:15]:
            assert fast.phrase_holders((term, other)).tolist() == slow.phrase_holders((term, other)).tolist()


def test_a_field_that_is_mapped_later_can_be_counted(client, name, remote):
    tools.add(client, name, [{"id": "new", "body": "zebra", "colour": "black and white"}])
    assert remote.facet("colour", "zebra") == {"black and white": 1}
