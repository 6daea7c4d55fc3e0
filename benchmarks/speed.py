"""Time our searches beside stock Whoosh, tantivy-py and bm25s, and write the table in docs/results.md.

python -m benchmarks.speed DATA_DIR LARGE_CORPUS.jsonl [--manual CORPUS.jsonl] [--work DIR] [--rows REGEX]
"""

import argparse
import gc
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from whoosh import index, qparser, query, sorting

import trsm_search
from benchmarks import peers, tables
from benchmarks.timing import ROUNDS, Work, drawn, interleaved, word_pairs

FIELDS = ["title", "text"]
PUBLIC = query.Term("owner", "o1")


class Bench:
    """One corpus under stock Whoosh and under us. Each row draws queries of its own, from the seed in `row`."""

    def __init__(self, documents: list[peers.Document], directory: Path) -> None:
        self.documents, self.directory, self.row = documents, directory, ""
        self.plain, self.indexing = peers.whoosh_index(directory, documents)
        self.ix = trsm_search.attach(self.plain)
        if self.ix.status != "ready":
            trsm_search.augment(self.plain, fields=FIELDS)
        self.any_word = qparser.MultifieldParser(FIELDS, self.plain.schema, group=qparser.OrGroup).parse
        self.all_words = qparser.MultifieldParser(FIELDS, self.plain.schema).parse
        self.stock, self.ours = self.plain.searcher(), self.ix.searcher()

    def texts(self, count: int, sizes: tuple[int, int] = (2, 6)) -> list[str]:
        return drawn(self.documents, count, sizes, self.row)

    def any_of(self, count: int, sizes: tuple[int, int] = (2, 6)) -> list[Any]:
        return list(map(self.any_word, self.texts(count, sizes)))

    def all_of(self, count: int, sizes: tuple[int, int] = (2, 6)) -> list[Any]:
        return list(map(self.all_words, self.texts(count, sizes)))

    def phrases(self, count: int) -> list[Any]:
        """A pair with a stop word in it parses as one word, and is left out."""
        parsed = (self.all_words(f'"{pair}"') for pair in word_pairs(self.documents, 2 * count, self.row))
        return [q for q in parsed if any(type(leaf) is query.Phrase for leaf in q.leaves())][:count]

    def versus(self, work: Callable[..., Any], inputs: Sequence[Any], **ours: Any) -> str:
        """The cell for work(searcher, input) on both searchers. Ours is also given the options in `ours`."""
        return compared(partial(work, self.stock), partial(work, self.ours, **ours), inputs)


def compared(theirs: Work, ours: Work, inputs: Sequence[Any]) -> str:
    slow, fast = interleaved(theirs, ours, inputs=inputs)
    return f"{fast:,.0f} µs, {slow / fast:,.1f}x"


def search(searcher: Any, q: Any, **options: Any) -> Any:
    return searcher.search(q, **options).top_n


def page(searcher: Any, q: Any) -> list[str]:
    return [hit.highlights("text") for hit in searcher.search(q)]


def facets(searcher: Any, q: Any, maptype: Any = None, field: str = "shelf") -> Any:
    return searcher.search(q, groupedby=field, maptype=maptype).groups()


def learning(bench: Bench) -> str:
    started = time.process_time()
    trsm_search.augment(bench.plain, fields=FIELDS, fresh=True)
    seconds, bench.ours = time.process_time() - started, bench.ours.refresh()
    return f"{seconds:.1f} s, {seconds / bench.indexing:.2f} of it"


def indexing(bench: Bench) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "corpus.jsonl"
        rows = ({name: document[name] for name in ("_id", *FIELDS)} for document in bench.documents)
        source.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        started = sum(os.times()[:4])
        command = [sys.executable, "-m", "trsm_search", "index", f"{scratch}/index", str(source)]
        subprocess.run(command, check=True, capture_output=True)
        seconds = sum(os.times()[:4]) - started
    return f"{seconds:.1f} s, {seconds / bench.indexing:.2f} of it"


def against_peers(bench: Bench) -> str:
    others = peers.tantivy_search(bench.documents), peers.bm25s_search(bench.documents)
    tantivy, bm25s, ours = interleaved(*others, partial(bench.ours.search_text, expand=False), inputs=bench.texts(1800))
    return f"{ours:,.0f} µs, {tantivy / ours:.1f}x and {bm25s / ours:.1f}x"


def web_request(bench: Bench) -> str:
    def serve(open_dir: Callable[[str], Any], q: Any) -> Any:
        with open_dir(str(bench.directory)).searcher() as searcher:
            results = searcher.search(q, filter=PUBLIC)
            return len(results), [(hit["title"], hit.highlights("text")) for hit in results]

    return compared(partial(serve, index.open_dir), partial(serve, trsm_search.open_dir), bench.any_of(120))


def more_like(bench: Bench) -> str:
    docnums = random.Random(0).sample([n for n, document in enumerate(bench.documents) if document["text"]], 120)
    return bench.versus(lambda searcher, docnum: searcher.more_like(docnum, "text"), docnums)


def phrase_and_word(bench: Bench) -> str:
    return bench.versus(
        search, [q & word for q, word in zip(bench.phrases(120), bench.all_of(120, (1, 1)), strict=False)]
    )


def correcting(bench: Bench) -> str:
    words = [word for word in dict.fromkeys(bench.texts(900, (1, 1))) if len(word) > 4]
    text = bench.ours.search_text
    right, wrong = interleaved(text, lambda word: text(word[:2] + word[3:]), inputs=words)
    return f"{wrong - right:,.0f} µs"


def completing(bench: Bench) -> str:
    beginnings = list(dict.fromkeys(word[:3] for word in bench.texts(900, (1, 1))))
    return f"{interleaved(bench.ours.complete, inputs=beginnings)[0]:,.0f} µs"


def on_two_cores(bench: Bench, one: Callable[[list[str]], Any], two: Callable[[list[str]], Any]) -> str:
    """Each is given batches of 2,000 texts of its own, so that neither finds the other's words in a cache."""
    texts = bench.texts(4000 * (ROUNDS + 1))
    batches = [texts[first :: ROUNDS + 1] for first in range(ROUNDS + 1)]
    works = lambda batch: one(batch[:2000]), lambda batch: two(batch[2000:])
    slow, fast = interleaved(*works, inputs=batches, clock=time.perf_counter)
    return f"{slow / fast:.1f}x"


def in_processes(bench: Bench) -> str:
    return on_two_cores(bench, bench.ours.search_many, partial(bench.ours.search_many, procs=2))


def in_threads(bench: Bench) -> str:
    def serve(texts: list[str]) -> None:
        with bench.ix.searcher() as searcher:
            searcher.search_many(texts)

    with ThreadPoolExecutor(2) as pool:
        return on_two_cores(bench, serve, lambda texts: list(pool.map(serve, (texts[::2], texts[1::2]))))


def cold_start(bench: Bench) -> str:
    def run(*arguments: str) -> None:
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)

    # Both are timed from bytecode, as an installed package is.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(bench.directory.with_name("pyc"))}
    environment = os.environ | bytecode
    importing, searching = interleaved(
        lambda _: run(
            "-c", "import click, networkx, numba, numpy, rich.console, scipy.sparse, Stemmer, whoosh.qparser"
        ),
        partial(run, "-m", "trsm_search", "search", str(bench.directory)),
        inputs=bench.texts(ROUNDS + 1),
        clock=time.perf_counter,
    )
    return f"{searching / 1e6:.2f} s, {searching / importing:.1f} times it"


ROWS: dict[str, Callable[[Bench], str]] = {
    "`augment`, against Whoosh's indexing": learning,
    "`trsm-search index`, against the same": indexing,
    "`search_text(expand=False)`, against tantivy-py and bm25s": against_peers,
    "Any word, `expand=False`": lambda bench: bench.versus(search, bench.any_of(300), expand=False),
    "Any word, expanded": lambda bench: bench.versus(search, bench.any_of(300), expand=True),
    "All words, `expand=False`": lambda bench: bench.versus(search, bench.all_of(300), expand=False),
    "All words, the default search": lambda bench: bench.versus(search, bench.all_of(300)),
    "All words, expanded": lambda bench: bench.versus(search, bench.all_of(300), expand=True),
    "Two required words, the default search": lambda bench: bench.versus(search, bench.all_of(600, (2, 2))),
    "Two required words, expanded": lambda bench: bench.versus(search, bench.all_of(600, (2, 2)), expand=True),
    "Any word, expanded, with a filter": (
        lambda bench: bench.versus(partial(search, filter=PUBLIC), bench.any_of(150), expand=True)
    ),
    "A page of ten highlighted hits": lambda bench: bench.versus(page, bench.any_of(240)),
    "A web request": web_request,
    "Facets by cluster": lambda bench: bench.versus(facets, bench.any_of(120), field="cluster_top"),
    "Facet counts by cluster": (
        lambda bench: bench.versus(partial(facets, maptype=sorting.Count), bench.any_of(120), field="cluster_top")
    ),
    "`more_like_this`": more_like,
    "Sorted by a column": lambda bench: bench.versus(partial(search, sortedby="shelf"), bench.any_of(180)),
    "A phrase": lambda bench: bench.versus(search, bench.phrases(300)),
    "A phrase and a word": phrase_and_word,
    "A wildcard": lambda bench: bench.versus(search, [bench.all_words(f"{w[:4]}*") for w in bench.texts(90, (1, 1))]),
    "What correcting a word adds to its search": correcting,
    "`complete` of three letters": completing,
    "`search_many(procs=2)` of 2,000 texts, against a loop": in_processes,
    "Two threads, against one": in_threads,
    "`trsm-search search`, cold, against importing its dependencies": cold_start,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds cranfield/corpus.jsonl")
    parser.add_argument("large", type=Path, help="JSON Lines with _id, title and text; 200,000 lines are read")
    parser.add_argument("--manual", type=Path, help="the corpus.jsonl of the everyday set postgres")
    parser.add_argument("--work", type=Path, help="keep Whoosh's indexes here between runs")
    parser.add_argument("--rows", default="", help="measure only the rows whose names match; the others stay")
    arguments = parser.parse_args()
    corpora = {
        "200,000 entries": arguments.large,
        "Cranfield": arguments.data / "cranfield" / "corpus.jsonl",
        "1,168 manual pages": arguments.manual,
    }
    cells = tables.cells("speed")
    trsm_search.warm()
    with tempfile.TemporaryDirectory() as scratch:
        for column, path in ((column, path) for column, path in corpora.items() if path):
            bench = Bench(peers.read(path, 200_000), (arguments.work or Path(scratch)) / re.sub(r"\W", "", column))
            gc.freeze()  # or collecting the corpus would be charged to whoever happens to be running
            for bench.row in filter(partial(re.search, arguments.rows), ROWS):
                cells[bench.row, column] = ROWS[bench.row](bench)
                print(column, bench.row, cells[bench.row, column], sep=" | ", file=sys.stderr)
            bench.stock.close()
            bench.ours.close()
    rows = [[name, *(cells.get((name, column), "") for column in corpora)] for name in ROWS]
    tables.rewrite("speed", tables.table(["Work", *corpora], rows))


if __name__ == "__main__":
    main()
