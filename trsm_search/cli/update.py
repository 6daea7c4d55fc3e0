"""trsm-search update"""

from typing import Any

import click

from trsm_search.cli.console import note, progress_bars
from trsm_search.cli.options import is_remote, refuse_for, with_index


@click.command("update")
@with_index(strict=False, remote="attached")
@click.option("--no-write", is_flag=True, help="OpenSearch: leave the documents alone, and only erase deleted ones.")
def command(ix: Any, no_write: bool) -> None:
    """Store what the application has committed since the last run, and relearn if that is due.

    Searches are right without this, but each process has to catch up by itself. Cluster ids last.

    On OpenSearch, this writes the cluster fields into the documents that need them, and erases deleted documents from
    the model. It does not relearn, and if it is interrupted, the next run goes on from there.

    \b
    trsm-search update indexdir
    """
    with progress_bars() as progress:
        if is_remote(ix):
            written, erased = ix.update(write=not no_write, progress=progress)
            outcome = f"Documents given cluster fields: {written:,}. Erased from the model: {erased:,}."
        else:
            refuse_for("Whoosh", no_write=no_write or None)
            ix.update(progress=progress)
            outcome = f"Status: {ix.status}"
    note(f"Updated. {outcome}")
