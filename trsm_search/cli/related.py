"""trsm-search related"""

import sys
from typing import TYPE_CHECKING

import click

from trsm_search.cli.console import note, plain, print_json
from trsm_search.cli.options import json_option, with_index

if TYPE_CHECKING:
    from trsm_search import Index
    from trsm_search.thesaurus.evidence import Evidence


@click.command("related")
@with_index(remote="attached")
@click.argument("word")
@click.argument("other", required=False)
@json_option
def command(ix: "Index", word: str, other: str | None, as_json: bool) -> None:
    """List the close members of a word or phrase, with the kind and the evidence of each; or show one pair.

    \b
    trsm-search related indexdir kidney
    trsm-search related indexdir kidney renal
    """
    thesaurus = ix.thesaurus
    if other is not None:
        pair = thesaurus.evidence(word, other)
        print_json(pair.to_json()) if as_json else _print_pair(pair)
        return
    related = [thesaurus.evidence(word, member) for member, _ in thesaurus.related(word)]
    if as_json:
        print_json({"word": word, "related": [pair.to_json() for pair in related]})
    elif related:
        _print_members(related)
    else:
        note(f"No word is related to {word!r}. {_why_none(thesaurus.evidence(word, word))}")


def _why_none(alone: "Evidence") -> str:
    if alone.source == "blocked":
        return "It is blocked."
    if not alone.word_documents:
        return "No document has it, or it is a stop word."
    return f"It is in {alone.word_documents:,} of the documents; `trsm-search thesaurus add` relates it by hand."


def _print_members(related: list["Evidence"]) -> None:
    """A table for a person; for a pipe, one line a member, with tabs."""
    if not sys.stdout.isatty():
        for pair in related:
            counts = f"{pair.shared}\t{pair.other_documents}\t{pair.expected:.1f}"
            click.echo(
                f"{plain(pair.other)}\t{pair.strength:.3f}\t{pair.source}\t{counts}\t{_passage(pair)}\t{pair.kind}"
            )
        return
    width = max(len(plain(pair.other)) for pair in related)
    click.echo(f"{plain(related[0].word)} is in {related[0].word_documents:,} documents.")
    for pair in related:
        name = click.style(plain(pair.other).ljust(width), bold=True)
        click.echo(f"\n{name}  {pair.strength:.3f}  {_reason(pair)}")
        if pair.passage:
            click.echo(f"  {_passage(pair)}")


def _print_pair(pair: "Evidence") -> None:
    word, other = plain(pair.word), plain(pair.other)
    verdict = {"none": "not related", "blocked": "blocked"}.get(pair.source, f"{pair.strength:.3f}, {_reason(pair)}")
    click.echo(f"{word} and {other}: {verdict}")
    click.echo(f"Documents with {word}: {pair.word_documents:,}\nDocuments with {other}: {pair.other_documents:,}")
    click.echo(f"Documents with both: {pair.shared:,} ({pair.expected:,.1f} expected by chance)")
    if pair.passage:
        click.echo(f"In {plain(pair.document)}: {_passage(pair)}")


def _reason(pair: "Evidence") -> str:
    shares = f"shares {pair.shared:,} of its {pair.other_documents:,} documents ({pair.expected:,.1f} by chance)"
    reasons = {
        "synonym": "used in the same company",
        "variant": "spelled and used alike",
        "acronym": "one is short for the other",
    }
    return f"{'given' if pair.source == 'given' else pair.kind}: {reasons.get(pair.kind or '', shares)}"


def _passage(pair: "Evidence") -> str:
    def marked(text: str) -> str:
        return click.style(text, bold=True, underline=True) if sys.stdout.isatty() else f"[{text}]"

    return "".join(marked(plain(text)) if kind else plain(text) for text, kind in pair.passage)
