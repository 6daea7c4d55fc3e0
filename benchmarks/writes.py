"""What the application's writes cost with a model: python -m benchmarks.writes DATA_DIR [--index DIR]"""

import argparse
import json
import logging
import multiprocessing
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from whoosh import analysis, fields, index, qparser

import trsm_search
from benchmarks.tables import rewrite, table

ROUNDS = 7
COMMITS = 300
Document = dict[str, str]


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def add(ix: Any, documents: list[Document], **options: Any) -> None:
    with ix.writer(**options) as writer:
        for document in documents:
            writer.add_document(**document)


def request(open_dir: Callable[[str], Any], directory: Path, text: str) -> None:
    """Open the index, parse, search, count, and read the top ten."""
    with open_dir(str(directory)).searcher() as searcher:
        parser = qparser.MultifieldParser(["title", "text"], searcher.schema, group=qparser.OrGroup)
        results = searcher.search(parser.parse(text))
        len(results), [hit.fields() for hit in results]


def updates(ix: Any, new: Iterator[Document]) -> float:
    times = []
    for _ in range(ROUNDS):
        add(ix.whoosh_index, list(islice(new, 100)))
        times.append(seconds(ix.update))
    return statistics.median(times)


def commits(ix: Any, plain: Any, new: Iterator[Document]) -> tuple[float, float]:
    """Means, which include the commits that store the deferred documents."""
    ours = theirs = 0.0
    for document in islice(new, COMMITS):
        ours += seconds(add, ix, [document])
        theirs += seconds(add, plain, [document])
    return ours / COMMITS, theirs / COMMITS


def requests_after(change: Callable[[], None], directory: Path, texts: list[str]) -> tuple[float, float]:
    """Each first request is in a worker that was serving requests before the change."""
    for open_dir in (trsm_search.open_dir, index.open_dir):
        request(open_dir, directory, texts[-1])
    change()
    request(index.open_dir, directory, texts[-1])  # both find Whoosh's new files in the system's cache
    ours, theirs = [], []
    for text in texts[:ROUNDS]:
        ours.append(_in_fork(request, trsm_search.open_dir, directory, text))
        theirs.append(_in_fork(request, index.open_dir, directory, text))
    return statistics.median(ours), statistics.median(theirs)


def _in_fork(*work: Any) -> float:
    """A fork forgets what it caught up on, so that one change gives several first requests."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(seconds, work)


def optimize_elsewhere(directory: Path) -> None:
    script = "import sys, whoosh.index; whoosh.index.open_dir(sys.argv[1]).optimize(limitmb=512)"
    subprocess.run([sys.executable, "-W", "ignore", "-c", script, directory], check=True)


def build(directory: Path, documents: list[Document]) -> None:
    directory.mkdir()
    text = {name: fields.TEXT(analysis.StemmingAnalyzer(), stored=True) for name in ("title", "text")}
    add(
        index.create_in(directory, fields.Schema(id=fields.ID(stored=True, unique=True), **text)),
        documents,
        limitmb=512,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with entries.jsonl and queries.jsonl")
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--index", type=Path, help="a plain Whoosh index of those documents, which is copied")
    arguments = parser.parse_args()
    logging.disable()  # each forked worker would warn that the index is behind
    with (arguments.data / "entries.jsonl").open(encoding="utf-8") as lines:
        entries = map(json.loads, islice(lines, arguments.documents + ROUNDS * 100 + COMMITS + 2))
        documents = [{"id": entry["_id"], "title": entry["title"], "text": entry["text"]} for entry in entries]
    with (arguments.data / "queries.jsonl").open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, ROUNDS + 1)]
    new = iter(documents[arguments.documents :])

    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        if arguments.index:
            shutil.copytree(arguments.index, ours, ignore=shutil.ignore_patterns("trsm.*"))
        else:
            build(ours, documents[: arguments.documents])
        del documents
        trsm_search.warm()  # compiling and loading the code are not timed
        learning = seconds(trsm_search.augment, index.open_dir(ours))
        ix = trsm_search.open_dir(ours, strict=True)
        update = updates(ix, new)
        shutil.copytree(ours, theirs, ignore=shutil.ignore_patterns("trsm.*"))
        commit = commits(ix, index.open_dir(theirs), new)
        after_commit = requests_after(lambda: add(ix.whoosh_index, [next(new)]), ours, texts)
        after_optimize = requests_after(lambda: optimize_elsewhere(ours), ours, texts)
        catching_up, writing = seconds(ix.update), seconds(ix.write_cluster_fields)
        relearning = seconds(trsm_search.augment, ix)

    measured = [
        ("First request after another process's optimize", *after_optimize, "stock Whoosh's request"),
        ("First request after another writer's one-document commit", *after_commit, "stock Whoosh's request"),
        ("One-document commit through `ix.writer()`", *commit, "Whoosh's commit"),
        ("`update()` of 100 new documents", update, learning, "a full `augment`"),
        ("`update()` after an optimize", catching_up, learning, "a full `augment`"),
        ("`write_cluster_fields()`", writing, learning, "a full `augment`"),
        ("Relearning, which keeps the cluster ids", relearning, learning, "a full `augment`"),
    ]
    rows = [(what, f"{a * 1e3:,.1f}", other, f"{b * 1e3:,.1f}", f"{a / b:.2g}") for what, a, b, other in measured]
    rewrite("writes", table(["Work", "ms", "Compared with", "ms", "Ratio"], rows))


if __name__ == "__main__":
    main()
