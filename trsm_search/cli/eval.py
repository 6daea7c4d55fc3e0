"""trsm-search eval"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trsm_search.cli.console import note, plain, print_json, progress_bars
from trsm_search.cli.options import json_option, with_index
from trsm_search.cli.run import query_file_options

if TYPE_CHECKING:
    from trsm_search import Index


@click.command("eval")
@with_index(remote="attached")
@query_file_options
@click.argument("qrels", metavar="QRELS", type=click.Path(path_type=Path))
@click.option(
    "--cluster-share",
    "shares",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="SHARE",
    multiple=True,
    default=[0.08],
    show_default=True,
    help="The share of the documents for cluster-first search. Repeat it to compare several.",
)
@click.option("--no-whoosh", is_flag=True, help="Leave out stock Whoosh, which takes most of the time.")
@click.option("--baseline", metavar="SYSTEM", help="What the others are compared with.  [default: the first]")
@click.option("--per-query", is_flag=True, help="Print a tab-separated line for each query and system.")
@json_option
def command(
    ix: "Index",
    queries: Path,
    qrels: Path,
    field: str | None,
    renumber: bool,
    encoding: str | None,
    shares: tuple[float, ...],
    no_whoosh: bool,
    per_query: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare stock Whoosh with unexpanded, expanded and cluster-first search, on judged queries.

    QUERIES is as for `run`. QRELS holds TREC, BEIR or SMART judgements.

    \b
    trsm-search eval indexdir queries.jsonl qrels.tsv
    """
    from trsm_search.evaluation.comparison import evaluate, usual_systems
    from trsm_search.sources import read_judgements, read_queries

    texts = read_queries(queries, field=field, renumber=renumber, encoding=encoding)
    judgements = read_judgements(qrels, encoding=encoding)
    systems = {name: given for name, given in usual_systems(ix, *shares).items() if given is not None or not no_whoosh}
    with progress_bars() as progress:
        found = evaluate(ix, texts, judgements, systems=systems, progress=progress, **options)
    for warning in found.warnings:
        note(warning)
    if as_json:
        print_json(found.to_dict())
    elif per_query:
        click.echo("\t".join(["query", "system", *found.per_query[found.baseline][found.queries[0]]]))
        for query in found.queries:
            for system, by_query in found.per_query.items():
                click.echo("\t".join([plain(query), system, *(str(round(v, 4)) for v in by_query[query].values())]))
    else:
        click.echo(found)
