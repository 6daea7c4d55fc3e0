"""A node is killed in the middle of the work. These take minutes, so they run only with TRSM_TWO_NODES=1."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from opensearchpy import OpenSearch

from benchmarks import servers
from tests import support
from tests.opensearch import tools
from trsm_search import ServerError, opensearch

pytestmark = pytest.mark.skipif(not os.environ.get("TRSM_TWO_NODES"), reason="TRSM_TWO_NODES is not set")
COUNT = 3000


@pytest.fixture(scope="module")
def nodes(prefix):
    with servers.opensearch_nodes(prefix, 2) as started:
        yield started


@pytest.fixture
def client(nodes):
    if not nodes[1].running:
        nodes[1].start()
        nodes[1].wait_for("/_cluster/health?wait_for_nodes=2&timeout=5s")
    return OpenSearch([node.server.url for node in nodes], timeout=60)


def create(client, name, replicas=1):
    tools.create(client, name, support.documents(COUNT), number_of_shards=4, number_of_replicas=replicas)
    client.cluster.health(index=name, wait_for_status="green")


def augmented(client, name, replicas=1):
    create(client, name, replicas)
    remote = opensearch.augment(client, name, sample=COUNT // 2)
    client.cluster.health(wait_for_status="green")
    return remote


def test_during_learning(client, name, nodes):
    create(client, name)
    remote = opensearch.augment(client, name, progress=lambda *told: nodes[1].kill())
    assert not nodes[1].running and remote.info()["learned_from"] == COUNT


def test_during_writing(client, name, nodes):
    remote = augmented(client, name)
    with ThreadPoolExecutor(1) as thread:  # so that it dies with a request under way
        remote.update(progress=lambda stage, done, total: done > COUNT // 3 and thread.submit(nodes[1].kill))
    assert not nodes[1].running
    assert {key: each["cluster"] for key, each in tools.sources(client, name).items()} == dict(
        remote.clusters.assignments()
    )


def test_during_searching(client, name, nodes):
    remote = augmented(client, name)
    expected = tools.matching(client, name, "kidney")
    with ThreadPoolExecutor(3) as threads:
        searches = [threads.submit(tools.everything, remote, "kidney", related=0) for _ in range(60)]
        searches[10].result()
        nodes[1].kill()
        assert not searches[-1].done()
        assert all(set(support.ids(search.result())) == expected for search in searches)


def test_without_replicas_everything_is_an_error(client, name, nodes, impatient):
    remote = augmented(client, name, replicas=0)
    nodes[1].kill()
    for call in (lambda: remote.search("kidney"), remote.update, lambda: opensearch.augment(client, name)):
        with pytest.raises(ServerError):
            call()
