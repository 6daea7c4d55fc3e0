"""Time the explorer's pages, and write the table in docs/results.md.

python -m benchmarks.explorer INDEX_DIR...
"""

import argparse
import random
import statistics
import time
from pathlib import Path
from typing import Any

import trsm_search
from benchmarks import tables
from trsm_search.web.app import create_app, warm_up

REQUESTS = 30


def requests_of(ix: trsm_search.Index) -> dict[str, tuple[str, list[dict[str, Any]]]]:
    """By kind of page, its path and the parameters of each request. The words are those of random leaves."""
    rng = random.Random(0)

    def queries(length: int) -> list[str]:
        leaves = rng.sample(ix.clusters.leaves, REQUESTS)
        return [" ".join(word for word, _ in leaf.representative[:length]) for leaf in leaves]

    branches = [cluster for level, cluster in ix.clusters.walk(depth=2) if level]
    documents = zip(rng.sample(range(ix.doc_count()), REQUESTS), queries(2), strict=True)
    return {
        "Completions": ("/complete", [{"q": q[:-2]} for q in queries(2)]),
        "Search, three words": ("/", [{"q": q} for q in queries(3)]),
        "At 8%, beside plain Whoosh": ("/", [{"q": q, "share": 0.08, "plain": 1} for q in queries(3)]),
        "A cluster": ("/clusters", [{"id": cluster.id} for cluster in rng.sample(branches, REQUESTS)]),
        "A word": ("/words", [{"word": word} for word in queries(1)]),
        "A document": ("/document", [{"n": docnum, "q": q} for docnum, q in documents]),
    }


def timings(directory: Path) -> tuple[int, dict[str, str]]:
    ix = trsm_search.open_dir(directory, strict=True)
    app, cells = create_app(ix), {}
    warm_up(app, ix)
    for name, (path, requests) in requests_of(ix).items():
        times = []
        for values in requests:
            started = time.process_time()
            if app.test_client().get(path, query_string=values).status_code != 200:
                raise SystemExit(f"{path} failed with {values}.")
            times.append(1000 * (time.process_time() - started))
        cells[name] = f"{statistics.median(times):.0f} ({max(times):.0f})"
    return ix.doc_count(), cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("indexes", nargs="+", type=Path, help="augmented indexes that store their text")
    sizes, columns = zip(*map(timings, parser.parse_args().indexes), strict=True)
    rows = [[name, *(cells[name] for cells in columns)] for name in columns[0]]
    tables.rewrite("pages", tables.table(["Documents", *(f"{size:,}" for size in sizes)], rows))


if __name__ == "__main__":
    main()
