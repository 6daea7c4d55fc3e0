"""Time our searches beside stock Whoosh, tantivy-py and bm25s, and write the tables in docs/speed.md.

python -m benchmarks.speed DATA_DIR LARGE_CORPUS.jsonl [--work DIR]
"""

import argparse
import gc
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from whoosh import index, qparser, query, sorting

import trsm_search
from benchmarks import peers, tables

FIELDS = ["title", "text"]
BLOCK = 20  # the systems take turns every so many queries
PASSES = 3

Work = tuple[Callable[[Any], Any], Sequence[Any]]


def interleaved(*works: Work, passes: int = PASSES) -> list[float]:
    """Each function's mean microseconds over its inputs: the median of some passes."""
    totals = [[0.0] * passes for _ in works]
    for number in range(passes):
        for start in range(0, len(works[0][1]), BLOCK):
            for total, (function, inputs) in zip(totals, works, strict=True):
                started = time.perf_counter()
                for given in inputs[start : start + BLOCK]:
                    function(given)
                total[number] += time.perf_counter() - started
    return [1e6 * statistics.median(total) / len(inputs) for total, (_, inputs) in zip(totals, works, strict=True)]


def drawn(documents: list[peers.Document], count: int, sizes: tuple[int, int], seed: int) -> list[str]:
    """Queries made of one document's words, leaving out those that over 5% of the documents hold."""
    rng = random.Random(seed)
    sample = rng.sample(documents, min(len(documents), 20_000))
    words = [sorted(set(re.findall(r"[a-z]{3,}", document["text"].lower()))) for document in sample]
    frequency = Counter(word for each in words for word in each)
    content = [[word for word in each if frequency[word] < len(sample) / 20] for each in words]
    content = [each for each in content if len(each) >= sizes[1]]
    return [" ".join(rng.sample(each, rng.randint(*sizes))) for each in rng.choices(content, k=count)]


def phrases(documents: list[peers.Document], count: int) -> list[str]:
    rng = random.Random(0)
    pairs = (re.findall(r"[a-z]{4,} [a-z]{4,}", document["text"]) for document in rng.sample(documents, 10 * count))
    return [f'"{rng.choice(found)}"' for found in pairs if found][:count]


def request(open_index: Callable[[], Any]) -> Callable[[Any], Any]:
    def serve(q: Any) -> Any:
        with open_index().searcher() as searcher:
            results = searcher.search(q, filter=query.Term("owner", "o1"))
            return len(results), [(hit["title"], hit.highlights("text")) for hit in results]

    return serve


def measure(documents: list[peers.Document], directory: Path) -> dict[str, str]:
    """A column of the table."""
    plain, indexing = peers.whoosh_index(directory, documents)
    trsm_search.augment(peers.whoosh_index(directory.with_name("warm-up"), documents[:1000])[0])
    started = time.perf_counter()
    ix = trsm_search.augment(plain, fields=FIELDS)
    learning = time.perf_counter() - started
    from_files = indexing_time(documents)
    tantivy, bm25s = peers.tantivy_search(documents), peers.bm25s_search(documents)
    any_word = qparser.MultifieldParser(FIELDS, plain.schema, group=qparser.OrGroup).parse
    all_words = qparser.MultifieldParser(FIELDS, plain.schema).parse
    stock, ours = plain.searcher(), ix.searcher()
    gc.freeze()  # or collecting the corpus would be charged to whoever happens to be running
    column = {"`augment`, against Whoosh's indexing": f"{learning:.1f} s, {learning / indexing:.2f} of it"}
    column["`trsm-search index`, against the same"] = f"{from_files:.1f} s, {from_files / indexing:.2f} of it"

    def compare(name: str, theirs: Callable[[Any], Any], mine: Callable[[Any], Any], inputs: Sequence[Any]) -> None:
        theirs(inputs[0]), mine(inputs[0])
        slow, fast = interleaved((theirs, inputs), (mine, inputs))
        column[name] = f"{fast:,.0f} µs, {slow / fast:,.1f}x"
        print(name, column[name], file=sys.stderr)

    expanded = partial(ours.search, expand=True)

    def unexpanded(text: str) -> Any:
        return ours.search_text(text, expand=False)

    for text in drawn(documents, 200, (2, 6), seed=1):
        tantivy(text), bm25s(text), unexpanded(text), ours.search_text(text, cluster_share=0.03)
    texts = drawn(documents, 600, (2, 6), seed=2)
    for name, passes in (("words new to the process", 1), ("warm", PASSES)):
        *others, mine = interleaved((tantivy, texts), (bm25s, texts), (unexpanded, texts), passes=passes)
        column[f"`search_text(expand=False)`, {name}, against tantivy-py and bm25s"] = (
            f"{mine:,.0f} µs, {others[0] / mine:.1f}x and {others[1] / mine:.1f}x"
        )
    queries, strict = [any_word(text) for text in texts[:200]], [all_words(text) for text in texts[:200]]
    compare("Any word, `expand=False`", stock.search, lambda q: ours.search(q, expand=False), queries)
    compare("Any word, expanded", stock.search, expanded, queries)
    compare("All words, `expand=False`", stock.search, lambda q: ours.search(q, expand=False), strict)
    compare("All words, the default search", stock.search, ours.search, strict)
    compare("All words, expanded", stock.search, expanded, strict)
    public = query.Term("owner", "o1")
    compare(
        "Any word, expanded, with a filter",
        partial(stock.search, filter=public),
        partial(expanded, filter=public),
        queries,
    )

    opening = (re.findall(r"[a-z]+", document["text"].lower())[:40] for document in documents)
    for kind, long_texts in {
        "10 to 16 words": drawn(documents, 200, (10, 16), seed=3),
        "A passage of 40 words": list(islice((" ".join(words) for words in opening if len(words) == 40), 200)),
    }.items():
        long, name = [any_word(text) for text in long_texts], f"{kind}, `cluster_share=0.03`, against our full search"
        compare(name, ours.search, lambda q: ours.search(q, cluster_share=0.03), long)
        tops = [[{hit.docnum for hit in ours.search(q, cluster_share=share)} for share in (None, 0.03)] for q in long]
        column[name] += f", {statistics.mean(len(full & part) / len(full) for full, part in tops):.0%} of its top 10"
        column[f"{kind}, two threads against one"] = f"{threaded(ix, long, 1) / threaded(ix, long, 2):.1f}x"

    path, few = str(directory), queries[:40]
    compare("A web request", request(lambda: index.open_dir(path)), request(lambda: trsm_search.open_dir(path)), few)
    for name, maptype in (("Facets by cluster", None), ("Facet counts by cluster", sorting.Count)):
        compare(
            name,
            lambda q, maptype=maptype: stock.search(q, groupedby="shelf", maptype=maptype).groups(),
            lambda q, maptype=maptype: ours.search(q, groupedby="cluster_top", maptype=maptype).groups(),
            few,
        )
    sources = random.Random(0).sample([n for n, document in enumerate(documents) if document["text"]], 40)
    compare("`more_like_this`", lambda n: stock.more_like(n, "text"), lambda n: ours.more_like(n, "text"), sources)
    compare("Sorted", lambda q: stock.search(q, sortedby="shelf"), lambda q: ours.search(q, sortedby="shelf"), few)
    quoted = phrases(documents, 40)
    compare("A phrase", stock.search, ours.search, [all_words(text) for text in quoted])
    with_word = [all_words(f"{phrase} {text.split()[0]}") for phrase, text in zip(quoted, texts, strict=False)]
    compare("A phrase and a word", stock.search, ours.search, with_word)
    compare("A wildcard", stock.search, ours.search, [all_words(text.split()[0][:4] + "*") for text in texts[:40]])
    words = list(dict.fromkeys(word for text in texts for word in text.split() if len(word) > 4))[:200]
    typos = [word[:2] + word[3:] for word in words]
    ours.search_text(typos[0]), ours.complete(words[0])
    right, wrong, finishing = interleaved(
        (ours.search_text, words), (ours.search_text, typos), (ours.complete, [word[:3] for word in words])
    )
    column["What correcting a word adds to its search"] = f"{wrong - right:,.0f} µs"
    column["`complete` of three letters"] = f"{finishing:,.0f} µs"
    column["`trsm-search search`, cold, against importing its dependencies"] = cold_start(directory, texts[0])
    stock.close(), ours.close()
    return column


def indexing_time(documents: list[peers.Document]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "corpus.jsonl"
        rows = ({name: document[name] for name in ("_id", *FIELDS)} for document in documents)
        source.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        started = time.perf_counter()
        command = [sys.executable, "-m", "trsm_search", "index", f"{scratch}/index", str(source)]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - started


def threaded(ix: Any, queries: list[Any], threads: int) -> float:
    def run(part: list[Any]) -> None:
        with ix.searcher() as searcher:
            for q in part * 10:
                searcher.search(q)

    started = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, [queries[first::threads] for first in range(threads)]))
    return time.perf_counter() - started


def cold_start(directory: Path, text: str) -> str:
    imports = ["-c", "import click, networkx, numba, numpy, rich.console, scipy.sparse, Stemmer, whoosh.qparser"]
    search = ["-m", "trsm_search", "search", str(directory), text]

    def run(arguments: list[str]) -> None:
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)

    # Both are timed from bytecode, as an installed package is.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(directory.with_name("pyc"))}
    run(imports), run(search)
    importing, searching = interleaved((run, [imports]), (run, [search]), passes=5)
    return f"{searching / 1e6:.2f} s, {searching / importing:.1f} times it"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds cranfield/corpus.jsonl and 20ng/corpus.jsonl.gz")
    parser.add_argument("large", type=Path, help="JSON Lines with _id, title and text; 200,000 lines are read")
    parser.add_argument("--work", type=Path, help="keep Whoosh's indexes here between runs")
    arguments = parser.parse_args()
    corpora = {
        "200,000 entries": (arguments.large, 200_000),
        "Cranfield": (arguments.data / "cranfield" / "corpus.jsonl", None),
        "20 Newsgroups": (arguments.data / "20ng" / "corpus.jsonl.gz", None),
    }
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        columns = [measure(peers.read(*source), work / re.sub(r"\W", "", name)) for name, source in corpora.items()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    tables.rewrite("speed.md", "speed", tables.table(["Work", *corpora], rows))


if __name__ == "__main__":
    main()
