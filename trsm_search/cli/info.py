"""trsm-search info"""

from typing import TYPE_CHECKING, Any

import click

from trsm_search.cli.console import plain, print_json
from trsm_search.cli.options import is_remote, json_option, with_index

if TYPE_CHECKING:
    from trsm_search import Index


@click.command("info")
@with_index(strict=False, remote="attached")
@json_option
def command(ix: "Index", as_json: bool) -> None:
    """Show the columns' types, the model's status, settings and size, and how far the documents have drifted.

    \b
    trsm-search info indexdir
    """
    info = ix.info()
    if as_json:
        print_json(info)
    else:
        for name, value in info.items():
            lines = [f"{key}: {each}" for key, each in value.items()] if isinstance(value, dict) else [_shown(value)]
            click.echo(f"{name.replace('_', ' '):<16}" + f"\n{'':<16}".join(map(plain, lines)))
    if not is_remote(ix) and (status := ix.status).state in ("damaged", "too new"):
        raise click.ClickException(plain(status.partition(": ")[2]))


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1%}"
    return "unknown" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
