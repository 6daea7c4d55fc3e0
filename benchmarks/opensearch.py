"""The OpenSearch adapter on a real server: python -m benchmarks.opensearch PREFIX [--data DIR] [--large DIR]

PREFIX is a conda environment, from `micromamba create -p PREFIX -c conda-forge opensearch`. Each index has the
`english` analyzer, and nothing but `augment` is run on it. Rewrites the tables in docs/results.md.
"""

import argparse
import json
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from typing import Any

from opensearchpy import OpenSearch, helpers

import trsm_search
from benchmarks import servers, tables
from trsm_search import opensearch
from trsm_search.sources import read_queries

COLLECTIONS = ["med", "cranfield", "cacm", "cisi", "npl"]
FIELDS = ["title", "text"]
SHARDS, ASKED = 16, 3
TIMED = 300  # queries. The rest warm the server and the process.
CLIENTS = 2
SAMPLE = 50_000  # so that most hits are outside it, as they are in a far larger index


def load(client: OpenSearch, name: str, path: Path) -> None:
    properties = {field: {"type": "text", "analyzer": "english"} for field in FIELDS}
    client.indices.create(
        index=name, body={"settings": {"number_of_replicas": 0}, "mappings": {"properties": properties}}
    )
    with path.open(encoding="utf-8") as lines:
        actions = ({key: each.get(key, "") for key in ("_id", *FIELDS)} for each in map(json.loads, lines))
        helpers.bulk(client, actions, index=name, chunk_size=5000)
    client.indices.refresh(index=name)


def quality(client: OpenSearch, data: Path) -> str:
    rows, figures = [], []
    for name in COLLECTIONS:
        load(client, name, data / name / "corpus.jsonl")
        files, remote = (data / name / "queries.jsonl", data / name / "qrels.tsv"), opensearch.augment(client, name)

        def measured(remote: opensearch.RemoteIndex, files: Any = files, **options: Any) -> dict[str, float]:
            return trsm_search.evaluate(remote, *files, systems={"": options}).summary[""]

        plain, ours = measured(remote, expand=False), measured(remote)
        few = measured(remote.route(f"{name}-routed", shards=SHARDS), cluster_share=ASKED / SHARDS)
        tenth = measured(opensearch.augment(client, name, sample=remote.info()["documents"] // 10, fresh=True))
        figures.append([*(each["MAP"] / plain["MAP"] - 1 for each in (ours, tenth)), few["nDCG@10"] / ours["nDCG@10"]])
        rows.append([name, f"{plain['MAP']:.3f}", f"{ours['MAP']:.3f}"])
    rows, figures = [*rows, ["mean", "", ""]], [*figures, list(map(mean, zip(*figures, strict=True)))]
    header = ["collection", "MAP, BM25", "MAP, ours", "change", "learned from a tenth"]
    shown = ([*row, f"{a:+.1%}", f"{b:+.1%}", f"{c:.1%}"] for row, (a, b, c) in zip(rows, figures, strict=True))
    return tables.table([*header, f"nDCG@10 kept by {ASKED} of {SHARDS} shards"], shown)


def searcher(url: str, name: str, options: dict[str, Any] | None) -> Callable[[str], Any]:
    """The top ten with their documents: ours, or with no options the server's own."""
    client = OpenSearch(url, timeout=300)
    if options is None:
        query = {"fields": FIELDS, "type": "most_fields"}
        return lambda text: client.search(index=name, body={"query": {"multi_match": query | {"query": text}}})
    remote = opensearch.attach(client, name)
    return lambda text: remote.search(text, **options)


def latencies(url: str, name: str, options: dict[str, Any], texts: list[str]) -> list[float]:
    """The median seconds of the server's own search and of ours, taken in turns on queries that neither has seen."""
    searches, times = [searcher(url, name, None), searcher(url, name, options)], [list[float](), list[float]()]
    for number, text in enumerate(texts):
        for which in (number % 2, 1 - number % 2):
            started = time.perf_counter()
            searches[which](text)
            times[which].append(time.perf_counter() - started)
    return [median(each[-TIMED:]) for each in times]


def _client(url: str, name: str, options: dict[str, Any] | None, texts: list[str], barrier: Any) -> float:
    search = searcher(url, name, options)
    for text in texts[:-TIMED]:
        search(text)
    barrier.wait()
    started = time.perf_counter()
    for text in texts[-TIMED:]:
        search(text)
    return time.perf_counter() - started


def throughput(url: str, name: str, options: dict[str, Any] | None, texts: list[str]) -> float:
    """Searches a second, from several processes at once."""
    context = get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(CLIENTS, context) as processes:
        barrier, turned = manager.Barrier(CLIENTS), (texts[n * TIMED :] + texts[: n * TIMED] for n in range(CLIENTS))
        runs = [processes.submit(_client, url, name, options, its, barrier) for its in turned]
        return CLIENTS * TIMED / max(run.result() for run in runs)


def prepare(client: OpenSearch, large: Path) -> None:
    load(client, "passages", large / "passages.jsonl")
    started = time.perf_counter()
    remote = opensearch.augment(client, "passages")
    print(f"augment: {time.perf_counter() - started:.0f} s", remote.info(), file=sys.stderr)
    started = time.perf_counter()
    remote.route("passages-routed", shards=SHARDS)
    sizes = [client.count(index="passages-routed", preference=f"_shards:{n}")["count"] for n in range(SHARDS)]
    print(
        f"route: {time.perf_counter() - started:.0f} s; fullest: {max(sizes) / mean(sizes):.2f} means", file=sys.stderr
    )


def speed(url: str, large: Path) -> str:
    texts, rows = list(read_queries(large / "queries.jsonl").values()), []
    for label, name, options, sample in [
        ("1 shard", "passages", {}, None),
        ("1 shard, filtered", "passages", {"filter": {"exists": {"field": "text"}}}, None),
        (f"{SHARDS} shards", "passages-routed", {}, None),
        (f"{ASKED} of {SHARDS} shards", "passages-routed", {"cluster_share": ASKED / SHARDS}, None),
        (f"{SHARDS} shards, sample of {SAMPLE:,}", "passages-routed", {}, SAMPLE),
    ]:
        if sample:
            opensearch.augment(OpenSearch(url, timeout=300), name, sample=sample, fresh=True)
        plain, ours = latencies(url, name, options, texts)
        rates = [f"{throughput(url, name, each, texts):.0f}" for each in (None, options)]
        rows.append([label, f"{1000 * plain:.1f}", f"{1000 * ours:.1f}", f"{ours / plain:.1f}", *rates])
        print(*rows[-1], file=sys.stderr)
    return tables.table(["index", "ms, BM25", "ms, ours", "ratio", "searches/s, BM25", "searches/s, ours"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--data", type=Path, help=f"a folder that holds {', '.join(COLLECTIONS)} in the BEIR layout")
    parser.add_argument("--large", type=Path, help="a folder with passages.jsonl and 1,000 queries in queries.jsonl")
    arguments = parser.parse_args()
    if not (arguments.data or arguments.large):
        parser.error("give --data, --large or both")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the server is stopped then too
    with servers.opensearch(arguments.prefix.resolve(), "1g") as server:
        client = OpenSearch(server.url, timeout=300)
        if arguments.data:
            tables.rewrite("opensearch-quality", quality(client, arguments.data))
        if arguments.large:
            prepare(client, arguments.large)
            tables.rewrite("opensearch-speed", speed(server.url, arguments.large))


if __name__ == "__main__":
    main()
