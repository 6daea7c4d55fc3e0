"""trsm-search lexicon"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from trsm_search.cli.console import plain, print_json
from trsm_search.cli.options import json_option, with_index
from trsm_search.errors import TrsmError

if TYPE_CHECKING:
    from trsm_search import Index


@click.command("lexicon")
@with_index(strict=False)
@click.option(
    "--words",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A list of known words.  [default: Sastrawi's Indonesian roots]",
)
@click.option("--field", "fields", metavar="NAME", multiple=True, help="A stored field.  [default: those of prose]")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="How many words to list.")
@json_option
def command(ix: "Index", words: Path | None, fields: tuple[str, ...], limit: int, as_json: bool) -> None:
    """List the frequent words that the lexicon lacks.

    They are names, foreign words, colloquial spellings and the stemmer's misses: candidates for the --protected,
    --overrides and --spellings files of `index`.

    \b
    trsm-search lexicon indexdir --limit 100
    """
    from trsm_search.analyzers import unknown_words
    from trsm_search.building.directory import remembered_analysis
    from trsm_search.sources import read_words
    from trsm_search.whoosh.fields import check_fields, prose_fields

    analysis = remembered_analysis(Path(ix.storage.folder))
    if not words and analysis and analysis["language"] != "id":
        raise click.UsageError("Only Indonesian has a lexicon of its own; give a list of known words with --words.")
    with ix.whoosh_index.reader() as reader:
        names = list(fields or prose_fields(reader))
        check_fields(reader.schema, names)
        stored = [name for name in names if reader.schema[name].stored]
        if not stored or (fields and stored != names):
            unstored = ", ".join(name for name in names if name not in stored)
            raise TrsmError(f"The index does not store the text of {unstored}: name a stored field with --field.")
        texts = ("\n".join(str(values.get(name, "")) for name in stored) for _, values in reader.iter_docs())
        lexicon = read_words(words) if words else None
        found = unknown_words(texts, reader.schema[stored[0]].analyzer, lexicon=lexicon, limit=limit)
    if as_json:
        print_json([each._asdict() for each in found])
        return
    click.echo("word\tdocuments\tcapitalised")
    for word, documents, capitalised in found:
        click.echo(f"{plain(word)}\t{documents}\t{capitalised:.0%}")
