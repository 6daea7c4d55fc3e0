"""trsm-search index"""

from pathlib import Path
from typing import Any

import click

from trsm_search.analyzers.chains import STEMMERS
from trsm_search.cli.augment import report
from trsm_search.cli.console import note, progress_bars
from trsm_search.cli.options import config_option, learning_options, stacked

_FILE = click.Path(dir_okay=False, path_type=Path)

# Named as `read_documents`'s arguments are. One that is left out keeps the value that the sources last had.
_reading_options = stacked(
    click.option("--include", metavar="GLOB", multiple=True, help="In folders, read only these files; repeatable."),
    click.option("--exclude", metavar="GLOB", multiple=True, help="Files and folders to pass over; repeatable."),
    click.option(
        "--format",
        metavar="NAME",
        help="text, markdown, rst, ipynb, html, xml, json, jsonl, csv, tsv, mbox, eml, trec or smart.",
    ),
    click.option("--encoding", metavar="NAME", help="Of files that declare none.  [default: utf-8]"),
    click.option("--id-column", metavar="NAME", help="The column of ids."),
    click.option("--title-column", metavar="NAME", help="The column of titles."),
    click.option(
        "--text-column", "text_columns", metavar="NAME", multiple=True, help="A column to search; repeatable."
    ),
    click.option("--topics-column", metavar="NAME", help="The column of topic labels."),
    click.option("--keywords-column", metavar="NAME", help="The column of keywords."),
    click.option("--label-separator", metavar="TEXT", help="Between the labels in a cell.  [default: ; or |, else ,]"),
    click.option(
        "--keep-quotes/--cut-quotes", default=None, help="Mail's quoted replies and signatures.  [default: cut]"
    ),
    click.option("--skip-bad", is_flag=True, help="Report bad records and go on, instead of stopping at the first."),
)

# Named as `analyzer`'s arguments are. One that is left out is None, and keeps the value that the index was built with.
_analysis_options = stacked(
    click.option("--language", metavar="CODE", help="A code or a name: id, french...  [default: en]"),
    click.option("--stem/--no-stem", default=None, help="Whether to stem.  [default: stem]"),
    click.option("--stemmer", type=click.Choice(STEMMERS), help="sastrawi is for Indonesian, and non-commercial."),
    click.option("--stop-words", metavar="FILE|none", help="A stop list in place of the language's."),
    click.option(
        "--fold-accents/--keep-accents", default=None, help="[default: fold in en, id, fr, es, pt, it and ca]"
    ),
    click.option("--protected", metavar="FILE", type=_FILE, help="Words that are neither stemmed nor stopped."),
    click.option("--overrides", metavar="FILE", type=_FILE, help="Lines of a word and its stem."),
    click.option("--spellings", metavar="FILE", type=_FILE, help="Lines of a colloquial and a standard spelling."),
)
_ANALYSIS = ("stem", "stemmer", "stop_words", "fold_accents", "protected", "overrides", "spellings")
_LEARNING = ("preset", "theta", "sigma", "similarity")


@click.command("index")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@_reading_options
@click.option("--prune", is_flag=True, help="Remove the documents that the sources no longer hold.")
@click.option("--moved", is_flag=True, help="A source named like one that has gone is that one, and replaces it.")
@_analysis_options
@learning_options
@config_option
def command(directory: Path, sources: tuple[Path, ...], config: Path | None, **options: Any) -> None:
    """Build a Whoosh index from files and folders, and augment it.

    Run again, it adds new documents and replaces changed ones, by id, and reads each source with the options that
    it last had. Bad input leaves the index as it was. PDF and office files need trsm-search[documents].

    \b
    trsm-search index my-index notes/ archive.mbox.gz articles.csv
    """
    from trsm_search.building.indexing import index_files
    from trsm_search.building.learning import check_learning, learn_if_due
    from trsm_search.whoosh.previews import counted

    analysis = _with_word_lists({name: options.pop(name) for name in _ANALYSIS})
    learning = {name: value for name in _LEARNING if (value := options.pop(name)) is not None}
    check_learning(learning, config)
    with progress_bars() as progress:
        done = index_files(
            directory, sources, analysis=analysis, progress=progress, on_skip=lambda error: note(str(error)), **options
        )
        counts = {"replaced": done.replaced, "unchanged": done.unchanged, "removed": done.removed}
        others = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
        note(f"Indexed {directory}: {counted(done.added, 'document')} added{others}.")
        if learned := learn_if_due(done, learning, config, progress):
            report(learned)


def _with_word_lists(analysis: dict[str, Any]) -> dict[str, Any]:
    from trsm_search.sources import read_word_map, read_words

    if analysis["stop_words"] == "none":
        analysis["stop_words"] = False
    readers = {
        "stop_words": read_words,
        "protected": read_words,
        "overrides": read_word_map,
        "spellings": read_word_map,
    }
    return analysis | {name: read(analysis[name]) for name, read in readers.items() if analysis[name]}
