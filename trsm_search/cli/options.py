"""The arguments and options that several commands share."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import click

from trsm_search.errors import InputError

Command = Callable[..., Any]

config_option = click.option(
    "--config",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A TOML file that keeps settings, thesaurus edits and cluster names. The index remembers it.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def stacked(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


# Named as `augment`'s arguments are. One that is left out is None, and keeps the value that it last had.
learning_options = stacked(
    click.option("--preset", type=click.Choice(["default", "paper"]), help="paper is the model as it was printed."),
    click.option(
        "--theta",
        metavar="N|auto",
        callback=lambda _, __, value: int(value) if value and value.isdecimal() else value,
        help="The fewest passages that a topical pair shares.  [default: chosen from the data]",
    ),
    click.option("--sigma", type=float, help="Paper preset: the share of a cluster that makes a word representative."),
    click.option("--similarity", type=click.Choice(["cosine", "dice", "jaccard"]), help="Paper preset: the measure."),
)

# Named as `search`'s arguments are.
search_options = stacked(
    click.option("--no-expand", "expand", flag_value=False, default=True, help="The engine's own ranking, faster."),
    click.option(
        "--cluster-share",
        type=click.FloatRange(0, 1, min_open=True),
        metavar="SHARE",
        help="Search only the nearest clusters, about this share of the documents (0.08, say).",
    ),
    click.option("--gamma", type=click.FloatRange(0, 1), help="Paper preset: search clusters at least this similar."),
)


def with_index(
    *, strict: bool = True, edits: bool = False, remote: Literal["attached", "address"] | None = None
) -> Callable[[Command], Command]:
    """Give a command the argument DIR and the options that go with it, and pass it the opened index.

    Only a command that `edits` the config may name a file that does not exist yet. A `remote` command takes the URL of
    an OpenSearch index too, and is then passed that index attached, or only its client and name.
    """

    def decorate(command: Command) -> Command:
        @click.argument("directory", metavar="DIR|URL" if remote else "DIR")
        @click.option("--index-name", metavar="NAME", help="Which index, if the directory holds several.")
        @config_option
        @functools.wraps(command)
        def opened(directory: str, index_name: str | None, config: Path | None, **options: Any) -> Any:
            if "://" in directory:
                if not remote:
                    raise click.UsageError("This command needs the directory of a Whoosh index, and not a URL.")
                refuse_for("OpenSearch", index_name=index_name, config=config)
                from trsm_search.opensearch import attach

                address = address_of(directory)
                return command(attach(*address) if remote == "attached" else address, **options)

            from trsm_search.whoosh.opening import open_index

            if config and not edits and not config.exists():
                raise InputError(config, "there is no such file; `trsm-search augment DIR --config FILE` makes one.")
            return command(open_index(Path(directory), index_name, config, strict=strict), **options)

        return opened

    return decorate


def address_of(url: str) -> tuple[Any, str]:
    """A client, and the name of an OpenSearch index."""
    from trsm_search.opensearch import connect

    return connect(url)


def is_remote(ix: Any) -> bool:
    return isinstance(ix, tuple) or hasattr(ix, "client")


def refuse_for(engine: str, **options: Any) -> None:
    """Stop if any of some options was given."""
    for name in (name for name, value in options.items() if value is not None):
        raise click.UsageError(f"--{name.replace('_', '-')} does not apply to an index of {engine}.")


def json_query(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"An OpenSearch query must be JSON ({error}).") from None
