"""Time each feature through Python, the command line and Haystack, on a small index and a large one.

python -m benchmarks.features LARGE_CORPUS.jsonl [--work DIR]

It writes a table in docs/results.md.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command

import trsm_search
from benchmarks import peers, tables, timing

SIZES, HAYSTACK_SIZES = (1_400, 200_000), (1_400, 10_000)
CALLS, RUNS = 11, 3

Feature = Callable[[str], Any]  # it is given two or three words, which no earlier call has had


def mistyped(text: str) -> str:
    word = max(text.split(), key=len)
    return text.replace(word, word[:2] + word[3:])


def in_python(ix: Any) -> dict[str, Feature]:
    searcher, cluster = ix.searcher(), ix.clusters.query(ix.clusters.root.children[0])
    return {
        "Ten hits with passages": ix.search,
        "With a typo": lambda text: ix.search(mistyped(text)),
        "Filtered": lambda text: ix.search(text, filter={"shelf": "s1"}),
        "Sorted": lambda text: ix.search(text, sort="shelf"),
        "Counted by a column": partial(ix.facet, "shelf"),
        "Inside a cluster": lambda text: ix.search(text, filter=cluster),
        "Unfinished": lambda text: ix.search(text[:-2], partial=True),
        "`complete`": lambda text: searcher.complete(text[:-2]),
        "The words that were added": lambda text: searcher.search_text(text).expansion,
        "A word's related words": lambda text: ix.thesaurus.related(text.split()[0]),
        "A word's synonyms": lambda text: ix.thesaurus.synonyms(text.split()[0]),
    }


def on_the_command_line(directory: Path) -> dict[str, Feature]:
    def run(command: str, *arguments: str) -> None:
        line = [sys.executable, "-m", "trsm_search", command, str(directory), *arguments]
        subprocess.run(line, check=True, capture_output=True)

    return {
        "Ten hits with passages": partial(run, "search"),
        "With a typo": lambda text: run("search", mistyped(text)),
        "Filtered": lambda text: run("search", text, "--filter", "shelf=s1"),
        "Sorted": lambda text: run("search", text, "--sort", "shelf"),
        "Counted by a column": lambda text: run("search", text, "--facet", "shelf"),
        "A word's related words": lambda text: run("related", text.split()[0]),
    }


def in_haystack(documents: list[peers.Document]) -> dict[str, Feature]:
    from django.apps import apps
    from haystack.query import SearchQuerySet

    from trsm_search.integrations.haystack import get_index

    article = apps.get_model("library.Article")
    article.objects.all().delete()
    article.objects.bulk_create(article(title=each["title"], body=each["text"]) for each in documents)
    call_command("rebuild_index", using=["default"], interactive=False, verbosity=0)
    found, cluster = SearchQuerySet().auto_query, get_index().clusters.root.children[0].id
    return {
        "Ten hits with passages": lambda text: found(text).highlight()[:10],
        "With a typo": lambda text: found(mistyped(text))[:10],
        "Filtered": lambda text: found(text).narrow("year:[0 to 3000]")[:10],
        "Sorted": lambda text: found(text).order_by("year")[:10],
        "Counted by a column": lambda text: found(text).facet("owner").facet_counts(),
        "Inside a cluster": lambda text: found(text).narrow(f'cluster_top:"{cluster}"')[:10],
    }


def timed(
    features: dict[str, Feature], documents: list[peers.Document], calls: int, clock: Callable[[], float]
) -> dict[str, str]:
    """Each feature's median, in milliseconds."""
    texts, medians = iter(timing.drawn(documents, calls * len(features), (2, 3), seed=0)), {}
    for name, feature in features.items():
        times = []
        for _ in range(calls):
            text, started = next(texts), clock()
            feature(text)
            times.append(1000 * (clock() - started))
        medians[name] = f"{(median := statistics.median(times)):,.{0 if median >= 10 else 1}f}"
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path, help="JSON Lines with _id, title and text; 200,000 lines are read")
    parser.add_argument("--work", type=Path, help="keep Whoosh's indexes here between runs")
    arguments = parser.parse_args()
    documents, columns = peers.read(arguments.large, max(SIZES)), {}
    trsm_search.warm()
    with tempfile.TemporaryDirectory() as scratch:
        # The commands are timed from bytecode, as an installed package is.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{scratch}/pyc")
        for size in SIZES:
            directory, some = (arguments.work or Path(scratch)) / f"{size}entries", documents[:size]
            ix = trsm_search.Index(peers.whoosh_index(directory, some)[0])
            ix = ix if ix.status == "ready" else trsm_search.augment(ix, fields=["title", "text"])
            columns[f"Python, {size:,}"] = timed(in_python(ix), some, CALLS, time.process_time)
            commands = on_the_command_line(directory)
            columns[f"Command, {size:,}"] = timed(commands, some, RUNS, lambda: sum(os.times()[2:4]))
        os.environ.update(LIBRARY_DATA=scratch, DJANGO_SETTINGS_MODULE="tests.integrations.project.settings")
        django.setup()
        django.conf.settings.HAYSTACK_CONNECTIONS["default"]["INCLUDE_SPELLING"] = False
        call_command("migrate", run_syncdb=True, verbosity=0)
        for size in HAYSTACK_SIZES:
            some = documents[:size]
            columns[f"Haystack, {size:,}"] = timed(in_haystack(some), some, CALLS, time.process_time)
    rows = [[name, *(column.get(name, "") for column in columns.values())] for name in next(iter(columns.values()))]
    tables.rewrite("features", tables.table(["Milliseconds", *columns], rows))


if __name__ == "__main__":
    main()
