"""Whole Django requests, under our engine and Haystack's own: python -m benchmarks.django_requests DATA_DIR"""

import argparse
import json
import os
import shutil
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command

from benchmarks.tables import rewrite, table

QUERIES = 30
STOCK_REBUILDS = 2_500  # the Whoosh engine's time is quadratic, so past this it is given a copy of our index
ENGINES = ("stock", "default")  # the connections of the tests' project


def records(path: Path, count: int) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in islice(lines, count)]


def measure(entries: list[dict[str, Any]], words: list[str]) -> list[str]:
    from django.apps import apps
    from django.test import Client

    article = apps.get_model("library.Article")
    article.objects.all().delete()
    article.objects.bulk_create(article(title=entry["title"], body=entry["text"]) for entry in entries)
    client, rebuilding, searching = Client(), {}, dict.fromkeys(ENGINES, 0.0)
    paths = {engine: connection["PATH"] for engine, connection in django.conf.settings.HAYSTACK_CONNECTIONS.items()}
    for engine in reversed(ENGINES):
        if engine == "stock" and len(entries) > STOCK_REBUILDS:
            shutil.rmtree(paths["stock"], ignore_errors=True)
            shutil.copytree(paths["default"], paths["stock"], ignore=shutil.ignore_patterns("trsm.*"))
        else:
            started = time.process_time()
            call_command("rebuild_index", using=[engine], interactive=False, verbosity=0)
            rebuilding[engine] = time.process_time() - started
        client.get(f"/{engine}/", {"q": "water"})  # the first request loads the code
    for word in words:
        for engine in ENGINES:
            started = time.process_time()
            assert client.get(f"/{engine}/", {"q": word}).status_code == 200
            searching[engine] += (time.process_time() - started) * 1000 / len(words)
    figures = [times.get(engine) for times in (searching, rebuilding) for engine in ENGINES]
    return [f"{len(entries):,}", *("not run" if figure is None else f"{figure:,.1f}" for figure in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with entries.jsonl and queries.jsonl")
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_500, 10_000])
    arguments = parser.parse_args()
    entries = records(arguments.data / "entries.jsonl", max(arguments.sizes))
    words = [record["text"].split()[0] for record in records(arguments.data / "queries.jsonl", QUERIES)]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(LIBRARY_DATA=scratch, DJANGO_SETTINGS_MODULE="tests.integrations.project.settings")
        django.setup()
        django.conf.settings.HAYSTACK_CONNECTIONS["default"]["INCLUDE_SPELLING"] = False  # as for the other
        call_command("migrate", run_syncdb=True, verbosity=0)
        rows = [measure(entries[:size], words) for size in arguments.sizes]
    header = ["Objects", "Request, Whoosh engine (ms)", "Request, ours (ms)"]
    rewrite("requests", table([*header, "`rebuild_index`, Whoosh engine (s)", "Ours (s)"], rows))


if __name__ == "__main__":
    main()
