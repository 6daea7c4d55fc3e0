"""The manual's gunicorn recipe, with real forked workers."""

import http.client
import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import trsm_search
from tests import support

pytest.importorskip("gunicorn")

APP = """
import os, flask, trsm_search
from trsm_search.numerics.compiled import CACHES
from whoosh.writing import AsyncWriter

app, ix = flask.Flask(__name__), trsm_search.open_dir("index", strict=True)
inherited = []

def loaded():
    return sum(len(cache.files) for cache in CACHES)

os.register_at_fork(after_in_child=lambda: inherited.append(loaded()))

@app.get("/<text>")
def search(text):
    with ix.searcher() as searcher:
        ids = [hit["id"] for hit in searcher.search_text(text)]
    return {"ids": ids, "worker": os.getpid(), "compiled": loaded() - inherited[0]}

@app.put("/<text>")
def save(text):
    with AsyncWriter(ix) as writer:
        writer.add_document(id=text, body=text)
    return {}
"""


@pytest.fixture
def server(directory, tmp_path):
    manual = (Path(support.__file__).parents[1] / "docs" / "operations.md").read_text("utf-8")
    (tmp_path / "gunicorn.conf.py").write_text(re.search(r"(?s)```python\n(# gunicorn.conf.py.*?)```", manual)[1])
    (tmp_path / "app.py").write_text(APP)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        options = ["--bind", f"fd://{listening.fileno()}", "--max-requests", "10", "--log-level", "warning"]
        command = [sys.executable, "-m", "gunicorn", *options, "app:app"]
        process = subprocess.Popen(command, cwd=tmp_path, pass_fds=[listening.fileno()])
        process.port = listening.getsockname()[1]
    yield process
    process.terminate()
    assert process.wait(60) == 0


def ask(server, text, method="GET"):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=300)) as connection:
        connection.request(method, f"/{text}")
        return json.load(connection.getresponse())


def test_workers_compile_nothing_and_follow_writes_relearning_and_restarts(server, ix):
    def assert_served(text):
        with ThreadPoolExecutor(4) as pool, ix.searcher() as searcher:
            answers = list(pool.map(lambda _: ask(server, text), range(30)))
            expected = support.ids(searcher.search_text(text))
        assert expected and all((answer["ids"], answer["compiled"]) == (expected, 0) for answer in answers)
        assert len({answer["worker"] for answer in answers}) > 1

    assert_served("kidny")
    ask(server, "zeppelin", "PUT")
    assert_served("zeppelin")
    support.add(ix, support.documents(60, seed=1), optimize=True)
    trsm_search.augment(ix)
    server.send_signal(signal.SIGHUP)
    assert_served("engine")
