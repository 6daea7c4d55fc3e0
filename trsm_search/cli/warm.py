"""trsm-search warm"""

import click

import trsm_search
from trsm_search.cli.console import plain, progress_bars


@click.command("warm")
def command() -> None:
    """Compile all the inner loops now, so that no search waits for them. Run it in an image's build step.

    \b
    trsm-search warm
    """
    with progress_bars() as progress:
        files = trsm_search.warm(progress=progress)
    if not files:
        raise click.ClickException("Nothing was compiled, because NUMBA_DISABLE_JIT is set.")
    if None in files:
        raise click.ClickException("The compiled code could not be saved; set NUMBA_CACHE_DIR to a writable directory.")
    directories = ", ".join(sorted({str(path.parent) for path in files if path}))
    click.echo(plain(f"{len(files)} compiled functions are ready in {directories}"))
