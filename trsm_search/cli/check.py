"""trsm-search check"""

from typing import TYPE_CHECKING

import click

from trsm_search.cli.console import plain, progress_bars
from trsm_search.cli.options import with_index

if TYPE_CHECKING:
    from trsm_search import Index


@click.command("check")
@with_index(strict=False)
def command(ix: "Index") -> None:
    """Verify every stored file, and compare the model's postings with Whoosh's. Nothing is written.

    \b
    trsm-search check indexdir
    """
    with progress_bars() as progress:
        problems = ix.check(progress=progress)
    if problems:
        raise click.ClickException("\n".join(plain(str(problem)) for problem in problems))
    click.echo(plain(f"All files are sound. Status: {ix.status}"))
