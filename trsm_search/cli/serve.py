"""trsm-search serve"""

import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trsm_search.cli.console import note
from trsm_search.cli.options import with_index

if TYPE_CHECKING:
    from trsm_search import Index
    from trsm_search.web.server import Listener

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="The explorer's port; 0 takes any."
)


@click.command("serve")
@with_index(strict=False)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@port_option
def command(ix: "Index", host: str, port: int) -> None:
    """Explore an index in a browser: search, clusters and the thesaurus.

    It changes nothing. There is no login: whoever can reach the address can read every document.

    \b
    trsm-search serve indexdir
    """
    from trsm_search.web.server import Listener

    with Listener(host=host, port=port) as listener:
        explore(listener, ix, Path(ix.storage.folder).resolve().name)


def explore(listener: "Listener", ix: "Index", name: str) -> None:
    if not listener.is_loopback:
        note("Warning: anyone who can reach this address can read every document.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as for Ctrl+C, and clean up
    note("Starting the explorer.")
    with suppress(KeyboardInterrupt):
        listener.serve(ix, name, ready=lambda: note(f"It is at {listener.url} (Ctrl+C stops it)."))
