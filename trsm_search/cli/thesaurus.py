"""trsm-search thesaurus"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from trsm_search.cli.console import note, plain, print_json
from trsm_search.cli.options import json_option, with_index

if TYPE_CHECKING:
    from trsm_search import Index

SKIPPED_SHOWN = 20


@click.group("thesaurus")
def command() -> None:
    """Edit the thesaurus. Edits apply at once, and outlast updating and relearning.

    \b
    trsm-search thesaurus add indexdir "heart attack" "myocardial infarction"
    trsm-search thesaurus block indexdir kidney rats
    """


@command.command()
@with_index(edits=True, remote="attached")
@click.argument("word")
@click.argument("other")
@click.option("--strength", type=float, default=1.0, show_default=True, help="Above 0 and at most 1.")
def add(ix: "Index", word: str, other: str, strength: float) -> None:
    """Relate two words or phrases, or give a relation a new strength."""
    ix.thesaurus.add(word, other, strength)
    note(f"Related {word!r} and {other!r} at strength {strength:g}.")
    pair = ix.thesaurus.evidence(word, other)
    if not pair.word_documents and not pair.other_documents:
        note("No document has either of them yet.")


@command.command()
@with_index(edits=True, remote="attached")
@click.argument("word")
@click.argument("other")
def remove(ix: "Index", word: str, other: str) -> None:
    """Undo `add`. A pair that was also learned has its learned strength again."""
    ix.thesaurus.remove(word, other)
    note(f"Removed the edit that related {word!r} and {other!r}.")


@command.command()
@with_index(edits=True, remote="attached")
@click.argument("word")
@click.argument("other", required=False)
def block(ix: "Index", word: str, other: str | None) -> None:
    """Keep two words apart, or keep one word out of every expansion. Typing it still finds it."""
    ix.thesaurus.block(word, other)
    note(f"Blocked {_named(word, other)}.")


@command.command()
@with_index(edits=True, remote="attached")
@click.argument("word")
@click.argument("other", required=False)
def unblock(ix: "Index", word: str, other: str | None) -> None:
    """Undo `block`."""
    ix.thesaurus.unblock(word, other)
    note(f"Unblocked {_named(word, other)}.")


@command.command("import")
@with_index(edits=True, remote="attached")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--encoding", help="The file's encoding, if it is not UTF-8.")
def import_synonyms(ix: "Index", file: Path, encoding: str | None) -> None:
    """Add the rules of a Solr, Elasticsearch or OpenSearch synonym file."""
    done = ix.thesaurus.import_synonyms(file, encoding=encoding)
    for skipped in done.skipped[:SKIPPED_SHOWN]:
        note(f"Skipped {skipped}")
    if len(done.skipped) > SKIPPED_SHOWN:
        note(f"Skipped {len(done.skipped) - SKIPPED_SHOWN:,} more.")
    counts = f"{done.added:,} added, {done.reweighted:,} reweighted, {done.unchanged:,} already there"
    note(f"Relations in {file}: {counts}, {len(done.skipped):,} skipped.")


@command.command("list")
@with_index(remote="attached")
@json_option
def list_edits(ix: "Index", as_json: bool) -> None:
    """List the edits, and say which have no effect."""
    edits = ix.thesaurus.edits
    if as_json:
        print_json([edit._asdict() for edit in edits])
    elif not edits:
        note("The thesaurus has no edits.")
    for action, word, other, strength, problem in [] if as_json else edits:
        columns = (
            action,
            word,
            other or "",
            f"{strength:g}" if strength else "",
            f"no effect: {problem}" * bool(problem),
        )
        click.echo("\t".join(map(plain, columns)).rstrip("\t"))


def _named(word: str, other: str | None) -> str:
    return f"the word {word!r}" if other is None else f"{word!r} with {other!r}"
