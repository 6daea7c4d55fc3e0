"""These tests start a real server, from the conda environment that TRSM_OPENSEARCH names. Without one they skip."""

import os
import zlib
from pathlib import Path

import pytest
from opensearchpy import OpenSearch

from benchmarks import servers
from tests.opensearch import tools
from trsm_search import opensearch
from trsm_search.opensearch import following, server


@pytest.fixture(scope="session")
def prefix():
    if not os.environ.get("TRSM_OPENSEARCH"):
        pytest.skip("TRSM_OPENSEARCH does not name a conda environment with the package opensearch")
    return Path(os.environ["TRSM_OPENSEARCH"]).resolve()


@pytest.fixture(scope="session")
def url(prefix):
    with servers.opensearch(prefix) as started:
        yield started.url


@pytest.fixture(scope="session")
def client(url):
    return OpenSearch(url, timeout=60)


@pytest.fixture(autouse=True)
def _always_fresh(monkeypatch):
    monkeypatch.setattr(following, "FRESH_SECONDS", 0)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(server, "JOB_PATIENCE", 0.5)


@pytest.fixture
def name(client, request):
    """For an index of the test's own. Any whose name starts with it is deleted afterwards.

    The server draws a random sample by the index's name, so a test has the same name on every run.
    """
    yield (chosen := f"test{zlib.crc32(request.node.name.encode())}x")
    client.indices.delete(index=f"{chosen}*,trsm-search.{chosen}*", expand_wildcards="all")


@pytest.fixture(params=[1000, 150], ids=["whole", "sampled"])
def sample(request):
    return request.param


@pytest.fixture
def remote(client, name):
    """An augmented index of support.documents()."""
    tools.create(client, name)
    return opensearch.augment(client, name)


@pytest.fixture
def proxy(url):
    with tools.Proxy(url) as started:
        yield started
