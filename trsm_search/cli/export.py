"""trsm-search export"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trsm_search.cli.console import note, plain
from trsm_search.cli.options import with_index

if TYPE_CHECKING:
    from trsm_search import Index

FORMATS = ["solr", "opensearch", "elasticsearch", "skos", "graphml", "csv"]
FORMATS += [f"{engine}-documents" for engine in FORMATS[:3]]
_BY_SUFFIX = {".ttl": "skos", ".graphml": "graphml", ".csv": "csv"}


@click.command("export")
@with_index()
@click.option("-f", "--format", type=click.Choice(FORMATS), help="An engine's name alone means its synonym file.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(["synonym", "variant", "acronym", "topic", "edit"]),
    help="Keep only this kind of relation. Can be repeated.  [default: all, but no topic in synonyms]",
)
@click.option("--min-strength", type=float, help="Leave out weaker relations.  [default: by format]")
@click.option("--max-rules", type=int, help="Synonyms: keep only the strongest rules.  [default: by format]")
@click.option("--stop-words", type=click.Path(path_type=Path), help="Synonyms: a file of the engine's stop words.")
@click.option("--language", help="Synonyms: the engine's language, for its stop words. SKOS: the labels' language.")
@click.option("--base-iri", help="SKOS: what the concepts' IRIs start with.")
@click.option("--id-field", help="Documents: the stored field that names them.")
def command(ix: "Index", format: str | None, output: Path | None, stop_words: Path | None, **options: Any) -> None:
    """Write the thesaurus, or the documents with their clusters, for another program.

    \b
    trsm-search export indexdir --format solr -o synonyms.txt
    trsm-search export indexdir --format opensearch-documents -o bulk.ndjson
    """
    from trsm_search.integrations.exporting import export
    from trsm_search.sources import read_words

    format = format or (_BY_SUFFIX.get(output.suffix.lower()) if output else None)
    if not format:
        raise click.UsageError(f"Choose a --format: {', '.join(FORMATS)}.")
    stopped = read_words(stop_words) if stop_words else None
    is_piped = output is None or str(output) == "-"
    target: Any = _StandardOutput() if is_piped else output
    options["kinds"] = options["kinds"] or None
    exported = export(ix, format, target, stop_words=stopped, **options)
    for message in [f"Exported {exported.count:,} {exported.unit}.", *exported.notes]:
        note(message)


class _StandardOutput:
    """UTF-8 whatever the locale; but on a terminal, a document's control characters are not passed on."""

    def writelines(self, text: Iterable[str]) -> None:
        if sys.stdout.isatty():
            text = ("\n".join(map(plain, piece.split("\n"))) for piece in text)
        sys.stdout.buffer.writelines(map(str.encode, text))
        sys.stdout.buffer.flush()
