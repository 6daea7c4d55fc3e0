"""trsm-search augment"""

from typing import TYPE_CHECKING, Any

import click

from trsm_search.cli.clusters import note_orphans
from trsm_search.cli.console import note, progress_bars
from trsm_search.cli.options import learning_options, with_index

if TYPE_CHECKING:
    from trsm_search import Index


@click.command("augment")
@with_index(strict=False, edits=True)
@click.option("--field", "fields", metavar="NAME", multiple=True, help="A field to model.  [default: those of prose]")
@learning_options
@click.option("--prefix", help="Goes before the cluster fields' names, if the index has fields of those names.")
@click.option("--learn-from", metavar="QUERY", help="Learn only from this Whoosh query's matches; '*:*' undoes it.")
def command(ix: "Index", fields: tuple[str, ...], learn_from: str | None, **options: Any) -> None:
    """Learn a thesaurus and clusters from an existing Whoosh index.

    Run again, it relearns with the same settings. None of Whoosh's files is changed.

    \b
    trsm-search augment indexdir --field title --field body
    """
    from trsm_search import augment
    from trsm_search.whoosh.parsing import parse_restriction

    query = parse_restriction(learn_from, ix.schema) if learn_from is not None else None
    with progress_bars() as progress:
        report(augment(ix, fields=fields or None, learn_from=query, progress=progress, **options))


def report(ix: "Index") -> None:
    from trsm_search.whoosh.previews import counted

    info = ix.info()
    note(
        f"Learned from {counted(info['learned_from'], 'document')} ({', '.join(info['fields'])}): "
        f"{counted(info['related_pairs'], 'related pair')} among {counted(info['words'], 'word')} "
        f"at theta {info['theta']}, and {counted(info['top_clusters'], 'top-level cluster')} "
        f"with {counted(info['leaf_clusters'], 'leaf', 'leaves')}."
    )
    note_orphans(ix)
