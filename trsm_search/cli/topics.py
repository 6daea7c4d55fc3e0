"""trsm-search topics"""

import difflib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trsm_search.cli.console import note, plain, print_json
from trsm_search.cli.options import json_option, with_index

if TYPE_CHECKING:
    from trsm_search import Index
    from trsm_search.paper.topics import Topics

TOPICS_SHOWN = 10
_ROWS = {"size": "words in the set", "words": "of the topic's words", "recall": "keyword recall"}
_ROWS |= {"precision": "keyword precision"}


@click.command("topics")
@with_index()
@click.argument("labels", metavar="[TOPIC]...", nargs=-1)
@click.option("--field", default="topics", show_default=True, metavar="NAME", help="The field of topic labels.")
@click.option("--keywords", default="keywords", show_default=True, metavar="NAME", help="The field of keywords.")
@click.option("--theta", type=click.IntRange(1), help="The fewest topics that related words share.  [default: chosen]")
@click.option("--no-stem", is_flag=True, help="Use words as written. The index must store their text.")
@click.option("--largest", type=click.IntRange(1), metavar="N", help="Use only the N largest topics.")
@click.option("--all", "every", is_flag=True, help=f"Show every topic, not just the {TOPICS_SHOWN} largest.")
@click.option("--limit", type=click.IntRange(0), default=10, show_default=True, help="Words in each list; 0 for all.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw the curves in a PNG, SVG or PDF.")
@json_option
def command(
    ix: "Index",
    labels: tuple[str, ...],
    no_stem: bool,
    every: bool,
    limit: int,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Show the lower, upper and boundary sets of labelled topics, and how they meet the documents' keywords.

    --json has every topic, unless some are named, and the table at each theta.

    \b
    trsm-search topics indexdir "fuzzy logic" --largest 100 --plot topics.png
    """
    from trsm_search.paper.topic_plots import new_figure
    from trsm_search.paper.topic_space import SETS

    if plot and plot.suffix[1:].lower() not in new_figure(1, 1).canvas.get_supported_filetypes():
        raise click.BadParameter("the name must end in .png, .svg or .pdf.", param_hint="--plot")
    topics = ix.thesaurus.topics(stem=not no_stem, **options)
    for label in (label for label in labels if label not in topics):
        nearest = ", ".join(map(repr, difflib.get_close_matches(label, topics) or list(topics)[:3]))
        raise click.ClickException(plain(f"There is no topic {label!r}; try {nearest}."))
    if plot:
        can_compare = not no_stem and all(ix.schema[name].stored for name in ix.info()["fields"])
        topics.plot(*([ix.thesaurus.topics(stem=False, **options)] if can_compare else [])).savefig(plot)
        note(f"Drew {plot}.")

    records: list[dict[str, Any]] = []
    for topic in map(topics.__getitem__, labels or list(topics)[: None if every or as_json else TOPICS_SHOWN]):
        sets = ((name, getattr(topic, name)) for name in SETS)
        lists = {name: {"size": len(words), "words": words[: limit or None]} for name, words in sets}
        records.append({"label": topic.label, "documents": topic.size} | lists)
    if as_json:
        judged = {"selection": topics.selection(), "missing_keywords": topics.missing_keywords}
        found = {"theta": topics.theta, "table": topics.table()} | (judged if topics.has_keywords else {})
        print_json(found | {"topics": records, "sweep": topics.sweep()})
        return
    click.echo(f"{len(topics):,} topics, theta {topics.theta}")
    for record in records:
        click.echo("\n" + plain(f"{record['label']} (documents: {record['documents']:,})"))
        for name in SETS:
            size, words = record[name].values()
            click.echo(plain(f"  {name:<9}{size:>7,}  {', '.join(word for word, _ in words)}").rstrip())
    if not labels:
        _print_table(topics, limit)


def _print_table(topics: "Topics", limit: int) -> None:
    table = topics.table()
    click.echo(f"\n{'Means over the topics':<22}" + "".join(f"{name:>10}" for name in table["size"]))
    for measure, row in table.items():
        cells = (_shown(value, ",.1f" if measure == "size" else ".1%") for value in row.values())
        click.echo(f"{_ROWS[measure]:<22}" + "".join(f"{cell:>10}" for cell in cells))
    if topics.has_keywords:
        selection, missing = topics.selection(), topics.missing_keywords
        click.echo("\nSelected words: " + ", ".join(f"{name} {_shown(v, '.1%')}" for name, v in selection.items()))
        listed = ", ".join(missing[: limit or None]) or "none"
        click.echo(plain(f"Words of keywords that no document has ({len(missing):,}): {listed}"))


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
