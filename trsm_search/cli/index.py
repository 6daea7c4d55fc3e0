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
    click.option(
        "--include",
        metavar="GLOB",
        multiple=True,
        help="In folders, read only these; repeatable. GLOB matches a file, a folder or part of a path, in any case.",
    ),
    click.option("--exclude", metavar="GLOB", multiple=True, help="Files and folders to pass over; repeatable."),
    click.option(
        "--format",
        metavar="NAME",
        help="text, markdown, rst, ipynb, html, xml, json, jsonl, csv, tsv, mbox, eml, trec or smart.",
    ),
    click.option("--encoding", metavar="NAME", help="Of files that declare none.  [default: utf-8]"),
    click.option(
        "--id-column",
        metavar="NAME",
        help="The column of ids.  [default: the first of id, _id, doc_id, docno, document_id, identifier, uid, uuid, "
        "pid, pmid, article_id, message_id]",
    ),
    click.option(
        "--title-column",
        metavar="NAME",
        help="The column of titles.  [default: the first of title, headline, subject, heading, name, judul]",
    ),
    click.option(
        "--text-column",
        "text_columns",
        metavar="NAME",
        multiple=True,
        help="A column to search; repeatable.  [default: all of text, body, content, contents, full_text, abstract, "
        "summary, description, article, passage, message, isi, teks]",
    ),
    click.option(
        "--topics-column",
        metavar="NAME",
        help="The column of topic labels.  [default: the first of topics, topic, categories, category, labels, label, "
        "tags, tag, subjects, topik, kategori]",
    ),
    click.option(
        "--keywords-column",
        metavar="NAME",
        help="The column of keywords.  [default: the first of keywords, keyword, keyphrases, kata_kunci]",
    ),
    click.option(
        "--label-separator",
        metavar="TEXT",
        help="Between the labels in a cell; give it if they hold commas.  [default: ; or | or a line break, else ,]",
    ),
    click.option(
        "--keep-quotes/--cut-quotes",
        default=None,
        help="Mail's quoted replies, signatures and list footers.  [default: cut]",
    ),
    click.option(
        "--skip-bad",
        is_flag=True,
        help="Report bad records and go on, instead of stopping at the first. After damage to a JSON list, gzip data "
        "or the encoding, go on with the next file.",
    ),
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
@click.option(
    "--prune",
    is_flag=True,
    help="Remove the documents that the sources no longer hold. A file that cannot be read keeps its own.",
)
@click.option("--moved", is_flag=True, help="A source named like one that has gone is that one, and replaces it.")
@_analysis_options
@learning_options
@config_option
def command(directory: Path, sources: tuple[Path, ...], config: Path | None, **options: Any) -> None:
    """Build a Whoosh index from files and folders, and augment it.

    DIR must be new, empty, or one that this command made. PDF and office files need trsm-search[documents]. Bad input
    leaves the index as it was.

    Run again, it adds new documents and replaces changed ones, by id. The model is updated, and relearned if it has
    drifted or you pass a learning option. The index keeps its language and analyzer, and each source keeps the
    patterns, format, encoding, columns, label separator and --keep-quotes that it last had; an empty value, as in
    --text-column "", goes back to the default. All the sources of one run are read alike.

    A source's name starts its documents' ids, and stays from run to run. If another file has that name, it gains a
    folder: 2024/export.csv. If that other file has gone, the new one may be it or a namesake, so it may replace
    documents only with --moved or --prune. The same holds for a pipe.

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
