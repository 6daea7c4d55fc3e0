"""trsm-search demo"""

import json
import shlex
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TYPE_CHECKING

import click

from trsm_search.cli.console import console, note, progress_bars
from trsm_search.cli.serve import explore, port_option
from trsm_search.errors import InputError
from trsm_search.progress import Progress

if TYPE_CHECKING:
    from trsm_search import Index

NAME = "the docstrings of SciPy, NumPy and NetworkX"
_MARKER = "trsm-demo"  # a file that tells the demo's directory from one with the user's own documents


@click.command("demo")
@click.argument("text", metavar="[QUERY]", required=False)
@click.option("--web", is_flag=True, help="Then serve the explorer. Needs the [web] extra.")
@port_option
@click.option("--keep", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Keep the index here.")
def command(text: str | None, web: bool, port: int, keep: Path | None) -> None:
    """Try it on text that is already on this machine: the docstrings of SciPy, NumPy and NetworkX.

    Shows a typo, a synonym and a passage found, or your own query, beside plain Whoosh; then related words and
    the clusters.

    \b
    trsm-search demo
    trsm-search demo "shortest path" --web
    """
    from trsm_search.cli.tour import print_tour

    if keep and any(keep.glob("*")) and not (keep / _MARKER).exists():
        raise InputError(keep, "the demo did not make this directory; name a new or empty one.")
    with ExitStack() as stack:
        if web:
            from trsm_search.web.server import Listener

            listener = stack.enter_context(Listener(port=port))
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="trsm-demo-", ignore_cleanup_errors=True)))
        note(f"Indexing {NAME}.")
        note("A first run also compiles the inner loops, and takes longer.")
        started, out = perf_counter(), console()
        with progress_bars() as progress:
            ix = _built(keep or scratch / "index", scratch / "docstrings.jsonl", progress)
        print_tour(out, ix, text, perf_counter() - started)
        place = shlex.quote(str(keep))
        steps = {
            "Another query": f'trsm-search search {place} "shortest path"' if keep else 'trsm-search demo "clique"',
            "In a browser": f"trsm-search serve {place}" if keep else "trsm-search demo --web",
            "Your own files": "trsm-search index DIR FILE...",
            "Your Whoosh index": "trsm-search augment DIR",
        }
        out.print("\nNext", style="bold")
        for purpose, step in steps.items():
            out.print(f"  {purpose:<19}{step}")
        if web:
            out.print()
            explore(listener, ix, "SciPy, NumPy and NetworkX")


def _built(directory: Path, corpus: Path, progress: Progress) -> "Index":
    """The steps of `trsm-search index`, on a JSON Lines file of the docstrings."""
    from trsm_search import augment
    from trsm_search.building.indexing import TEXT_FIELDS, index_files
    from trsm_search.sources.docstrings import read_docstrings

    records = ({k: v for k, v in asdict(document).items() if v} for document in read_docstrings(progress=progress))
    corpus.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="ascii")
    indexed = index_files(directory, corpus, progress=progress)
    (directory / _MARKER).touch()
    return augment(indexed.index, fields=TEXT_FIELDS, strict=True, progress=progress)
