"""trsm-search update"""

from typing import TYPE_CHECKING

import click

from trsm_search.cli.console import note, progress_bars
from trsm_search.cli.options import with_index

if TYPE_CHECKING:
    from trsm_search import Index


@click.command("update")
@with_index(strict=False)
def command(ix: "Index") -> None:
    """Store what the application has committed since the last run.

    Searches are right without this, but each process has to catch up by itself. Cluster ids stay as they are.

    \b
    trsm-search update indexdir
    """
    with progress_bars() as progress:
        ix.update(progress=progress)
    note(f"Updated. Status: {ix.status}")
