"""trsm-search augment"""

from functools import partial
from typing import Any

import click

from trsm_search.cli.clusters import note_orphans
from trsm_search.cli.console import note, progress_bars
from trsm_search.cli.options import is_remote, json_query, learning_options, refuse_for, with_index


@click.command("augment")
@with_index(strict=False, edits=True, remote="address")
@click.option("--field", "fields", metavar="NAME", multiple=True, help="A field to model.  [default: those of prose]")
@learning_options
@click.option("--prefix", help="Goes before the cluster fields' names, if the index has fields of those names.")
@click.option(
    "--learn-from",
    metavar="QUERY",
    help="Learn only from this Whoosh query's matches; '*:*' undoes it. For OpenSearch, a query in JSON.",
)
@click.option("--fresh", is_flag=True, help="Ignore the last model: new clusters, with new ids.")
@click.option(
    "--relearn/--no-relearn",
    default=None,
    help="Whoosh: whether update and commits relearn a model that has drifted.  [default: yes]",
)
@click.option(
    "--sample",
    type=click.IntRange(1),
    metavar="N",
    help="OpenSearch: the most documents to learn from.  [default: 1000000]",
)
def command(ix: Any, fields: tuple[str, ...], learn_from: str | None, **options: Any) -> None:
    """Learn a thesaurus and clusters from an existing Whoosh or OpenSearch index.

    Run again, it relearns with the same settings. The index itself is not changed.

    \b
    trsm-search augment indexdir --field title --field body
    trsm-search augment http://localhost:9200/articles
    """
    if is_remote(ix):
        from trsm_search import opensearch

        refuse_for("OpenSearch", **{name: options.pop(name) for name in ("preset", "sigma", "similarity", "relearn")})
        augment: Any = partial(opensearch.augment, *ix)
        query = json_query(learn_from)
    else:
        import trsm_search
        from trsm_search.whoosh.parsing import parse_restriction

        refuse_for("Whoosh", sample=options.pop("sample"))
        query = parse_restriction(learn_from, ix.schema) if learn_from is not None else None
        augment = partial(trsm_search.augment, ix)
    with progress_bars() as progress:
        report(augment(fields=fields or None, learn_from=query, progress=progress, **options))


def report(ix: Any) -> None:
    from trsm_search.whoosh.previews import counted

    info = ix.info()
    note(
        f"Learned from {counted(info['learned_from'], 'document')} ({', '.join(info['fields'])}): "
        f"{counted(info['related_pairs'], 'related pair')} among {counted(info['words'], 'word')} "
        f"at theta {info['theta']}, and {counted(info['top_clusters'], 'top-level cluster')} "
        f"with {counted(info['leaf_clusters'], 'leaf', 'leaves')}."
    )
    note_orphans(ix)
