"""The promises on hidden and deleted documents."""

import base64
import zlib

import pytest

from tests import support
from tests.opensearch import tools
from trsm_search import opensearch
from trsm_search.opensearch import following, store

PUBLIC, SECRET = {"bool": {"must_not": {"term": {"owner": "board"}}}}, {"term": {"owner": "board"}}


@pytest.fixture(params=[1000, 230], ids=["whole", "sampled"])
def remote(request, client, name):
    """Only secret documents hold "liquidation", relate "falcon" to "acme", and say what OKR stands for."""
    texts = [f"falcon x{n} acme y{n} liquidation" for n in range(8)]
    texts += [f"Day d{n}: the orange kite rally (OKR) e{n}." for n in range(6)]
    documents = [{"id": f"secret{n}", "owner": "board", "body": text} for n, text in enumerate(texts)]
    documents += [
        {"id": word, "owner": "alice", "body": f"{word} z{len(word)}"}
        for word in ("falcon", "acme", "OKR", "orange kite rally")
    ]
    tools.create(client, name, [*support.documents(), *documents])
    remote = opensearch.augment(client, name, sample=request.param)
    assert "acme" in support.ids(tools.everything(remote, "falcon"))
    assert "orange kite rally" in support.ids(tools.everything(remote, "OKR"))
    assert remote.search("liquidaton").corrections == [("liquidaton", "liquidation")]
    return remote


def assert_no_trace(remote, **options):
    for word in ("falcon", "OKR"):
        rows = tools.everything(remote, word, **options)
        assert support.ids(rows) == [word] and rows.total == 1 and rows.expansion == []
        assert rows.facet("owner") == {"alice": 1}
    for text, more in [("liquidaton", {}), ("liquida", {"partial": True})]:
        rows = remote.search(text, **options, **more)
        assert rows == rows.corrections == rows.expansion == [] and rows.unmatched == [text]
    assert remote.search("liquidation", **options) == []


def test_a_filter_hides_documents_words_relations_and_corrections(remote):
    assert_no_trace(remote, filter=PUBLIC)
    assert remote.search("liquidation", filter=PUBLIC).unmatched == ["liquidation"]
    assert remote.search("kidny", filter=PUBLIC).corrections == [("kidny", "kidney")]
    assert remote.search("kidney", filter=PUBLIC).related_count
    assert remote.search("liquidaton", filter=SECRET).corrections


def test_hidden_documents_give_no_feedback_and_lend_no_score(client, name, remote):
    before = [(row["id"], row["score"]) for row in tools.everything(remote, "kidney failure", filter=tools.ALICE)]
    tools.add(
        client, name, [{"id": f"b{n}", "owner": "bob", "body": "kidney failure dialysis " * 3} for n in range(12)]
    )
    assert [
        (row["id"], row["score"]) for row in tools.everything(remote, "kidney failure", filter=tools.ALICE)
    ] == before


def test_a_change_of_permission_applies_at_once(client, name, remote):
    script = {"query": SECRET, "script": "ctx._source.owner = 'alice'"}
    client.update_by_query(index=name, body=script, refresh=True)
    assert "orange kite rally" in support.ids(tools.everything(remote, "OKR", filter=PUBLIC))


@pytest.mark.parametrize("seconds", [0, 1000], ids=["noticed", "not yet noticed"])
def test_deleted_documents_are_hidden_before_any_update(client, name, remote, monkeypatch, seconds):
    monkeypatch.setattr(following, "FRESH_SECONDS", seconds)
    remote.info()
    tools.delete(client, name, SECRET)
    assert_no_trace(remote)


def test_text_that_was_replaced_supports_nothing(client, name, remote):
    tools.add(client, name, [{"id": f"secret{n}", "owner": "board", "body": "withdrawn"} for n in range(14)])
    assert_no_trace(remote)


def stored(client, name):
    client.indices.refresh(index=store.PREFIX + name)
    sources = tools.sources(client, store.PREFIX + name).values()
    return b"".join(
        zlib.decompress(base64.b64decode(s["data"])) if "data" in s else s["sealed"].encode() for s in sources
    )


def test_update_and_route_erase_deleted_documents_from_the_stored_model(client, name, remote):
    remote.clusters.rename(remote.clusters.of("secret1"), "Plans")
    assert b"liquid" in stored(client, name) and b"secret" in stored(client, name)
    tools.delete(client, name, SECRET)
    before, routed = tools.sources(client, name), remote.route(f"{name}r", shards=2)
    assert remote.update(write=False).erased >= 10 and tools.sources(client, name) == before
    for each in (remote, routed):
        assert b"liquid" not in stored(client, each.name) and b"secret" not in stored(client, each.name)
        assert each.thesaurus.related("falcon") == [] and each._follower.state().is_whole
        assert_no_trace(each)


def test_update_erases_a_document_that_has_left_learn_from(client, name, remote):
    assert opensearch.augment(client, name, learn_from={"exists": {"field": "owner"}}).thesaurus.related("falcon")
    client.update_by_query(index=name, body={"query": SECRET, "script": "ctx._source.remove('owner')"}, refresh=True)
    assert remote.update(write=False).erased >= 10 and b"liquid" not in stored(client, name)


def test_learn_from_keeps_documents_out_of_the_model(client, name, remote):
    opensearch.augment(client, name, learn_from=PUBLIC)
    assert opensearch.augment(client, name).thesaurus.related("falcon") == []
    assert len(remote.search("liquidation", limit=20, related=0)) == 8
