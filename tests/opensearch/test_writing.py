"""The cluster fields, and the routed copy."""

from collections import Counter

import pytest
from opensearchpy import RequestError

from tests import support
from tests.opensearch import tools
from trsm_search import ServerError, TrsmError, opensearch

CLUSTER_FIELDS = ("cluster", "cluster_top", "cluster_path")


def written(client, name):
    return {key: source.get("cluster") for key, source in tools.sources(client, name).items()}


def shard_sizes(client, name):
    return [client.count(index=name, preference=f"_shards:{n}")["count"] for n in range(8)]


def test_update_gives_every_document_its_cluster_and_changes_nothing_else(client, name, sample):
    tools.create(client, name)
    remote, before = opensearch.augment(client, name, sample=sample), tools.sources(client, name)
    assert remote.update() == (240, 0) and remote._follower.state().is_whole
    assert written(client, name) == dict(remote.clusters.assignments())
    after = tools.sources(client, name)
    assert {key: {n: v for n, v in each.items() if n not in CLUSTER_FIELDS} for key, each in after.items()} == before

    client.index(index=name, id="new", body={"body": "oven flour butter dough"}, routing="own", refresh=True)
    assert remote.facet("cluster_top", "oven")[None] == 1
    client.update(index=name, id="car-0-2", body={"doc": {"title": "dough", "body": "yeast pastry oven"}})
    read = []
    assert remote.update(progress=lambda stage, done, total: read.append(done)).written == 2 and max(read) == 2
    after = tools.sources(client, name)
    assert after["new"]["cluster_top"] == after["car-0-2"]["cluster_top"] == after["cooking-0-5"]["cluster_top"]
    assert remote.clusters.of("new").id == after["new"]["cluster"]
    opensearch.augment(client, name, fresh=True).update()
    assert written(client, name) == dict(remote.clusters.assignments())


def test_an_interrupted_update_resumes_and_a_concurrent_write_is_not_lost(client, name, remote, proxy):
    def stop(stage, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        remote.update(progress=stop)
    client.indices.refresh(index=name)
    waiting = [key for key, cluster in written(client, name).items() if not cluster]
    assert len(waiting) == 190

    def meddle(method, path, body, forward):
        if "_bulk" in path and f'"{waiting[0]}"'.encode() in body:
            client.index(index=name, id=waiting[0], body={"body": "zebra oven"})
        return forward()

    proxy.meddle = meddle
    assert opensearch.attach(proxy.client(), name).update().written == 189
    assert remote.update().written == 1
    assert all(written(client, name).values()) and tools.sources(client, name)[waiting[0]]["body"] == "zebra oven"


def test_documents_that_writing_would_damage_are_refused(client, name):
    tools.create(client, name, mappings={"_source": {"excludes": ["owner"]}})
    remote = opensearch.augment(client, name)
    for call in (remote.update, lambda: remote.route(f"{name}r")):
        with pytest.raises(TrsmError, match="leaves fields out"):
            call()


def test_a_routed_copy_is_whole_and_cluster_share_asks_few_shards(client, name, sample, proxy):
    tools.create(client, name, support.documents(480))
    remote = opensearch.augment(client, name, sample=sample)
    remote.thesaurus.add("zebra", "oven")
    before = tools.sources(client, name)
    routed = remote.route(f"{name}r", shards=8)
    assert tools.sources(client, name) == before and max(shard_sizes(client, routed.name)) <= 1.5 * 480 / 8
    assert written(client, routed.name) == dict(remote.clusters.assignments())
    assert routed.thesaurus.edits == remote.thesaurus.edits and routed.update() == (0, 0)

    asked = []

    def meddle(method, path, body, forward):
        status, answer = forward()
        asked.extend([answer["_shards"]["total"]] if b"multi_match" in body else [])
        return status, answer

    proxy.meddle = meddle
    rows = opensearch.attach(proxy.client(), routed.name).search("kidney dialysis", cluster_share=0.25)
    assert (rows.shards_searched, rows.share_searched) == (2, 0.25) and rows.total and set(asked) == {2}
    assert len(set(support.ids(rows)) & set(support.ids(routed.search("kidney dialysis")))) >= 6
    relearned = opensearch.augment(client, routed.name, fresh=True).search("oven dough", cluster_share=0.25)
    assert relearned.shards_searched == 2 and {row["topic"] for row in relearned} == {"cooking"}


def test_writing_to_a_routed_index_behind_an_alias(client, name, remote):
    client.indices.put_alias(index=name, name=(alias := f"{name}a"))
    live = opensearch.attach(client, alias)
    remote.route(f"{name}r", shards=8)
    swap = [{"remove": {"index": name, "alias": alias}}, {"add": {"index": f"{name}r", "alias": alias}}]
    client.indices.update_aliases(body={"actions": swap})
    with pytest.raises(RequestError, match="routing"):
        client.index(index=alias, id="new", body={"body": "oven"})
    for body in ({"body": "quagga oven flour dough"}, {"body": "quagga planet orbit comet"}):
        client.index(index=alias, id="new", body=body, routing=live.routing("new", body))
    assert live.update().written == 1
    rows = live.search("quagga", cluster_share=0.125)
    assert [row["body"] for row in rows] == ["quagga planet orbit comet"] and rows.shards_searched == 8


def test_no_shard_is_overfull_even_if_most_documents_are_alike(client, name, remote):
    tools.add(client, name, [{"id": f"same{n}", "body": "oven dough"} for n in range(600)])
    sizes = shard_sizes(client, remote.route(f"{name}r", shards=8).name)
    assert sum(sizes) == 840 and max(sizes) <= 1.5 * 840 / 8
    assert Counter(written(client, f"{name}r").values())[None] == 0


def test_a_copy_that_would_be_partial_is_not_kept(client, name, remote):
    with pytest.raises(ServerError, match="pause its writers"):
        remote.route(f"{name}r", progress=lambda _, done, total: done == 1 and tools.add(client, name, [{"id": "x"}]))
    assert not client.indices.exists(index=f"{name}r")
    with pytest.raises(TrsmError, match="exists already"):
        remote.route(name)
    assert client.count(index=name)["count"] == 241
