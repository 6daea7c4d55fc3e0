"""trsm-search write-fields"""

from typing import TYPE_CHECKING

import click

from trsm_search.cli.console import note, progress_bars
from trsm_search.cli.options import with_index

if TYPE_CHECKING:
    from trsm_search import Index


@click.command("write-fields")
@with_index()
@click.option(
    "--timeout", type=click.FloatRange(0), default=0.0, metavar="SECONDS", help="How long to wait for another writer."
)
def command(ix: "Index", timeout: float) -> None:
    """Write the cluster fields into the Whoosh index, for programs that read it with plain Whoosh.

    This is one Whoosh commit, which changes no other field and no score. Run it again after relearning, or to cover
    documents added since.

    \b
    trsm-search write-fields indexdir
    """
    from trsm_search.whoosh.previews import counted

    with progress_bars() as progress:
        ix.write_cluster_fields(timeout=timeout, progress=progress)
    info = ix.info()
    note(f"Wrote {', '.join(info['cluster_fields'])} for {counted(info['documents'], 'document')}.")
