"""The memory of gunicorn's workers, and the cost of a thousand indexes; writes two tables in docs/results.md.

python -m benchmarks.deployment DATA_DIR     (Linux only)
"""

import argparse
import os
import re
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import trsm_search
from benchmarks import peers, tables, timing

APP = """
import flask, {module}
from whoosh import qparser

app, ix = flask.Flask(__name__), {module}.open_dir("index")

@app.get("/<text>")
def search(text):
    with ix.searcher() as searcher:
        return [hit.highlights("text") for hit in searcher.search(qparser.QueryParser("text", ix.schema).parse(text))]
"""


def megabytes(process: int | str, kind: str) -> float:
    return int(re.findall(rf"(?m)^{kind}:\s*(\d+)", Path(f"/proc/{process}/smaps_rollup").read_text())[0]) / 1024


def served(work: Path, module: str, config: str, words: list[str]) -> list[str]:
    """The memory of gunicorn's processes, with shared pages counted once, and its slowest request once it is up."""
    (work / "app.py").write_text(APP.format(module=module))
    (work / "gunicorn.conf.py").write_text(config)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        command = [sys.executable, "-m", "gunicorn", "--bind", f"fd://{listening.fileno()}", "app:app"]
        server = subprocess.Popen(command, cwd=work, pass_fds=[listening.fileno()], stderr=subprocess.DEVNULL)
        address = f"http://127.0.0.1:{listening.getsockname()[1]}"

    def ask(word: str) -> float:
        started = time.perf_counter()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/{word}"):
            return time.perf_counter() - started

    try:
        time.sleep(15)
        with ThreadPoolExecutor(4) as pool:
            slowest = max(pool.map(ask, words))
        workers = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
        return [f"{sum(megabytes(each, 'Pss') for each in [server.pid, *workers]):.0f} MB", f"{1000 * slowest:,.0f} ms"]
    finally:
        server.terminate()
        server.wait()


def many_indexes(work: Path, documents: list[peers.Document], words: list[str]) -> list[list[str]]:
    """Requests go round the indexes in turn, and each opens its index."""

    def request(number: int) -> int:
        with trsm_search.open_dir(work / str(number), strict=True).searcher() as searcher:
            return len(searcher.search_text(words[number % len(words)]))

    trsm_search.augment(peers.whoosh_index(work / "small", documents)[0])
    for number in range(1000):
        shutil.copytree(work / "small", work / str(number), copy_function=os.link)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    rows, before = [], megabytes("self", "Anonymous")
    for count in (10, 100, 1000):
        list(map(request, range(count)))
        (microseconds,) = timing.interleaved(request, inputs=[number % count for number in range(2000)])
        grown, descriptors = megabytes("self", "Anonymous") - before, len(list(Path("/proc/self/fd").iterdir()))
        rows.append([f"{count:,}", f"{microseconds / 1000:.1f} ms", f"{grown:.0f} MB", str(descriptors)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds cranfield/corpus.jsonl")
    documents = peers.read(parser.parse_args().data / "cranfield" / "corpus.jsonl")
    words = timing.drawn(documents, 400, (1, 1), seed=0)
    recipe = re.findall(
        r"(?s)```python\n(# gunicorn.conf.py.*?)```", (tables.DOCS / "operations.md").read_text("utf-8")
    )
    trsm_search.warm()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        trsm_search.augment(peers.whoosh_index(work / "index", documents)[0])
        servers = {
            "Stock Whoosh": ("whoosh.index", "workers = 4"),
            "Ours": ("trsm_search", "workers = 4"),
            "Ours, with this recipe": ("trsm_search", recipe[0]),
        }
        rows = [[name, *served(work, *server, words)] for name, server in servers.items()]
        tables.rewrite("gunicorn", tables.table(["Four workers", "Memory", "Slowest request"], rows))
        rows = many_indexes(work, documents[:300], words)
        header = ["Indexes", "A request", "Private memory added", "Descriptors"]
        tables.rewrite("indexes", tables.table(header, rows))


if __name__ == "__main__":
    main()
