"""trsm-search route"""

import click

from trsm_search.cli.console import note, progress_bars
from trsm_search.cli.options import address_of


@click.command("route")
@click.argument("url", metavar="URL")
@click.argument("name", metavar="NEW_INDEX")
@click.option("--shards", type=click.IntRange(1), default=16, show_default=True, help="The new index's shards.")
def command(url: str, name: str, shards: int) -> None:
    """Copy an OpenSearch index into a new one whose shards each hold neighbouring clusters.

    In the copy, --cluster-share asks only the nearest shards. Pause the original's writers meanwhile.

    \b
    trsm-search route http://localhost:9200/articles articles-routed
    """
    from trsm_search.opensearch import attach

    with progress_bars() as progress:
        info = attach(*address_of(url)).route(name, shards=shards, progress=progress).info()
    note(f"Copied to {name}. Documents: {info['documents']:,}. Shards: {info['shards']:,}.")
