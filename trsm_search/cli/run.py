"""trsm-search run"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trsm_search.cli.console import note, progress_bars
from trsm_search.cli.options import search_options, stacked, with_index
from trsm_search.progress import silent

if TYPE_CHECKING:
    from trsm_search import Index

query_file_options = stacked(
    click.argument("queries", metavar="QUERIES", type=click.Path(path_type=Path)),
    click.option("--field", metavar="NAME", help="The column or part of a topic to search for, such as desc."),
    click.option("--renumber", is_flag=True, help="Number the queries 1, 2, 3... whatever ids the file gives them."),
    click.option("--encoding", help="The files' encoding, if it is not UTF-8."),
    click.option("--id-field", metavar="NAME", help="The stored field that names documents.  [default: id]"),
    click.option("--depth", type=click.IntRange(1), default=1000, show_default=True, help="The most hits a query."),
)


@click.command("run")
@with_index(remote="attached")
@query_file_options
@search_options
@click.option("--tag", default="trsm", show_default=True, help="The run's name, in its last column.")
def command(
    ix: "Index", queries: Path, field: str | None, renumber: bool, encoding: str | None, **options: Any
) -> None:
    """Search for each free-text query in a file, and print a TREC run.

    QUERIES holds TREC topics, SMART queries, TSV, CSV, JSON Lines, or one query a line.

    \b
    trsm-search run indexdir queries.jsonl > expanded.run
    """
    from trsm_search.evaluation.runs import run
    from trsm_search.sources import read_queries

    texts = read_queries(queries, field=field, renumber=renumber, encoding=encoding)
    with progress_bars() as progress:
        empty = 0
        for lines in run(ix, texts, progress=silent if sys.stdout.isatty() else progress, **options):
            click.echo(lines.encode(), nl=False)
            empty += not lines
    if empty:
        note(f"Queries without hits, and so without lines: {empty:,}. `trec_eval -c` counts them as zero.")
