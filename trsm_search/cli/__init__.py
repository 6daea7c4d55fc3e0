"""The command line. Each command parses, calls the library, and prints."""

import gc
import io
import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from trsm_search.cli.console import plain
from trsm_search.errors import TrsmError

# Each is the click command `command` in the module of its name. They import the library only when they run.
COMMANDS = [
    "demo",
    "index",
    "augment",
    "update",
    "search",
    "run",
    "eval",
    "related",
    "thesaurus",
    "clusters",
    "topics",
    "lexicon",
    "export",
    "serve",
    "info",
    "check",
    "warm",
    "write-fields",
    "move",
    "route",
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TrsmError as error:
            raise click.ClickException(plain(str(error))) from None
        except BrokenPipeError:  # as in `| head`; Python would complain again when it flushes at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise click.exceptions.Exit(141) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(plain(f"{place}{error.strerror or error}.")) from None
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            from trsm_search.whoosh.opening import arose_in_whooshs_files

            if not arose_in_whooshs_files(error):
                raise
            problem = f"Whoosh cannot read its own files ({error!r:.200}); if they are damaged, rebuild the index."
            raise click.ClickException(plain(problem)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="trsm-search", prog_name="trsm-search")
def main() -> None:
    """A learned thesaurus, document clusters and fast search for Whoosh and OpenSearch indexes.

    Start with `trsm-search demo`.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # documents hold characters that the terminal's encoding may lack
        sys.stdout.reconfigure(errors="replace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("opensearch").disabled = True  # it logs each failed request, even one that is then repeated


def run() -> None:
    """The program. Importing numba makes so many objects that collecting them would be a third of a search's time."""
    gc.set_threshold(100_000)
    try:
        main(prog_name="trsm-search")
    finally:
        gc.freeze()
