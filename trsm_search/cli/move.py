"""trsm-search move"""

from typing import TYPE_CHECKING, Any

import click

from trsm_search.cli.augment import report
from trsm_search.cli.console import progress_bars
from trsm_search.cli.options import address_of, json_query, with_index

if TYPE_CHECKING:
    from trsm_search import Index


@click.command("move")
@with_index()
@click.argument("url", metavar="URL")
@click.option("--analyzer", metavar="NAME", default="english", show_default=True, help="The server's, for the text.")
@click.option("--id-field", metavar="NAME", help="The stored field that names documents.  [default: id]")
@click.option("--learn-from", metavar="JSON", help="Learn only from this OpenSearch query's matches.")
def command(ix: "Index", url: str, learn_from: str | None, **options: Any) -> None:
    """Copy a Whoosh index into a new OpenSearch index, with its thesaurus edits and cluster names.

    The Whoosh index is left as it is.

    \b
    trsm-search move indexdir http://localhost:9200/articles
    """
    from trsm_search import move

    with progress_bars() as progress:
        report(move(ix, *address_of(url), learn_from=json_query(learn_from), progress=progress, **options))
