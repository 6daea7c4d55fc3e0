"""Each fault is tried again or is a clear error, and never gives a result that is silently partial."""

import itertools
import json
import time

import pytest
from opensearchpy import OpenSearch

from benchmarks.servers import free_port
from tests import support
from tests.opensearch import tools
from trsm_search import ServerError, opensearch
from trsm_search.opensearch import mapping, results, searching, server, store

BUSY = 429, {"error": {"type": "rejected_execution_exception", "reason": "the queue is full"}, "status": 429}


def whole_life(client, name):
    remote = opensearch.augment(client, name, fresh=True)
    remote.thesaurus.add("zebra", "oven")
    remote.update()
    rows = tools.everything(remote, "kidny zebra", filter=tools.ALICE)
    return support.ids(rows), rows.facet("cluster_top"), remote.info()["learned_from"]


@pytest.mark.parametrize("fault", ["429", "lost request", "lost answer"])
def test_every_request_can_be_repeated(client, name, proxy, fault):
    for each in (name, f"{name}b"):
        tools.create(client, each)
    numbers = itertools.count()

    def meddle(method, path, body, forward):
        if next(numbers) % 2:
            return forward()
        if fault == "lost answer":
            forward()
        return BUSY if fault == "429" else None

    proxy.meddle = meddle
    assert whole_life(proxy.client(max_retries=0), name) == whole_life(client, f"{name}b")
    assert all("cluster" in source for source in tools.sources(client, name).values())


def test_a_lasting_429_or_time_out_is_an_error(name, remote, proxy):
    through = opensearch.attach(proxy.client(timeout=1), name)
    proxy.meddle = lambda *request: BUSY
    with pytest.raises(ServerError, match=r"too busy \(429: the queue is full\)"):
        through.search("kidney")
    proxy.meddle = lambda *request: time.sleep(1.5)
    with pytest.raises(ServerError, match="did not answer within"):
        through.search("kidney")


def test_a_refused_connection_is_an_error():
    with pytest.raises(ServerError, match="could not be reached"):
        opensearch.augment(OpenSearch(f"http://127.0.0.1:{free_port()}"), "articles")


@pytest.mark.parametrize("change", [{"timed_out": True}, {"_shards": {"total": 2, "successful": 1, "failed": 0}}])
def test_a_partial_answer_is_never_used(name, remote, proxy, impatient, change):
    through, left = opensearch.attach(proxy.client(), name), 2

    def meddle(method, path, body, forward):
        nonlocal left
        status, answer = forward()
        if "/_search" in path and answer["hits"]["hits"] and left:
            left, answer["hits"]["hits"] = left - 1, answer["hits"]["hits"][::2]
            answer |= change
        return status, answer

    proxy.meddle = meddle
    assert through.search("kidney") == remote.search("kidney") and not left
    left = -1
    for call in (lambda: through.search("kidney"), lambda: opensearch.augment(through.client, name), through.update):
        with pytest.raises(ServerError, match=r"timed out|1 of 2 shards"):
            call()


def test_a_shard_that_really_fails_is_an_error(remote):
    script = "if (doc['id'].value == 'kidney-0-0') throw new IllegalArgumentException('broken'); return true"
    with pytest.raises(ServerError, match=r"1 of 2 shards \(broken\)|refused a request"):
        remote.search("report study people kidney renal urine", filter={"script": {"script": script}})


def test_the_items_of_a_bulk_request_that_were_too_many_are_sent_again(client, name, remote, proxy):
    def meddle(method, path, body, forward):
        lines = body.splitlines(keepends=True)
        if "_bulk" not in path or len(lines) < 20:
            return forward()
        status, answer = forward(b"".join(lines[:-10]))
        answer["items"] += [{"update": json.loads(line)["update"] | BUSY[1]} for line in lines[-10::2]]
        return status, answer | {"errors": True}

    proxy.meddle = meddle
    assert opensearch.attach(proxy.client(), name).update().written == 240
    assert all("cluster" in source for source in tools.sources(client, name).values())


def test_documents_that_the_server_refuses_are_named(client, name):
    tools.create(client, name, properties=tools.PROPERTIES | {"year": {"type": "integer", "ignore_malformed": True}})
    tools.add(client, name, [{"id": "odd", "year": "unknown"}])
    client.indices.put_mapping(
        index=name, body={"properties": {"year": {"type": "integer", "ignore_malformed": False}}}
    )
    remote = opensearch.augment(client, name)
    for call in (remote.update, remote.update, lambda: remote.route(f"{name}r")):
        with pytest.raises(ServerError, match=r"refused 1 of \d+ documents in a request, such as 'odd' \(400"):
            call()
    assert not client.indices.exists(index=f"{name}r")


def test_a_relearning_that_fails_at_any_write_leaves_the_last_model(client, name, remote, proxy, impatient):
    for allowed in itertools.count():
        writes = itertools.count()
        proxy.meddle = lambda method, path, body, forward, w=writes, a=allowed: (
            (403, {}) if method == "PUT" and next(w) >= a else forward()
        )
        try:
            opensearch.augment(proxy.client(), name, theta=7)
            break
        except ServerError:
            assert opensearch.attach(client, name).thesaurus.theta != 7
    assert allowed >= 4 and remote.thesaurus.theta == 7


def test_the_limits_that_we_assume_are_the_servers_defaults(client, name):
    tools.create(client, name, [])
    defaults = client.cluster.get_settings(include_defaults=True, flat_settings=True)["defaults"]
    defaults |= client.indices.get_settings(index=name, include_defaults=True, flat_settings=True)[name]["defaults"]
    assert int(defaults["indices.query.bool.max_clause_count"]) == searching.MOST_CLAUSES
    assert int(defaults["index.max_result_window"]) == mapping.RESULT_WINDOW
    assert int(defaults["search.max_buckets"]) > results.MOST_VALUES
    assert int(defaults["http.max_content_length"].removesuffix("mb")) << 20 > server.BULK_BYTES > store.PART_BYTES * 2
