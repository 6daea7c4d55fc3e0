"""trsm-search clusters"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from trsm_search.cli.console import console, note, plain, print_json
from trsm_search.cli.options import json_option, with_index

if TYPE_CHECKING:
    from rich.console import Console

    from trsm_search import Index

Record = dict[str, Any]


@click.command("clusters")
@with_index(edits=True, remote="attached")
@click.option("--cut", type=click.IntRange(1), metavar="K", help="Exactly K clusters, in place of the tree.")
@click.option("--assignments", is_flag=True, help="A line for each document: its id, a tab, and its cluster's id.")
@click.option("--under", metavar="ID", help="Only the tree below this cluster.")
@click.option("--depth", type=click.IntRange(0), metavar="N", help="Levels to show.  [default: 2; with --json, all]")
@click.option("--typical", type=click.IntRange(0), default=0, metavar="N", help="Show N typical documents of each.")
@click.option("--place", metavar="TEXT", help="The clusters that a document with this text would join.")
@click.option("--rename", nargs=2, metavar="ID NAME", help='Name a cluster; "" gives it back its learned label.')
@click.option("--forget", metavar="NAME", help="Drop a name that no longer fits any cluster.")
@json_option
def command(ix: "Index", **options: Any) -> None:
    """Show the cluster tree.

    \b
    trsm-search clusters indexdir
    trsm-search clusters indexdir --cut 20 --assignments
    """
    _refuse_conflicts(options)
    clusters, cut, typical = ix.clusters, options["cut"], options["typical"]
    if options["rename"]:
        cluster_id, name = options["rename"]
        clusters.rename(cluster_id, name or None)
        note(f"{cluster_id} is now called {clusters[cluster_id].label}.")
    elif options["forget"] is not None:
        clusters.forget(options["forget"])
    elif options["assignments"]:
        pairs = clusters.assignments(cut)
        if options["as_json"]:
            print_json([{"id": document, "cluster": cluster} for document, cluster in pairs])
        else:
            click.echo("".join(f"{plain(document)}\t{cluster}\n" for document, cluster in pairs), nl=False)
    elif cut or options["place"] is not None:
        chosen = clusters.cut(cut) if cut else _path_for(ix, options["place"])
        records = [clusters.to_dict(cluster, depth=0, typical=typical) for cluster in chosen]
        print_json(records) if options["as_json"] else _print_list(records)
    else:
        depth = 2 if options["depth"] is None and not options["as_json"] else options["depth"]
        tree = clusters.to_dict(options["under"], depth=depth, typical=typical)
        print_json(tree) if options["as_json"] else print_tree(console(), tree)
    note_orphans(ix)


def print_tree(out: "Console", tree: Record) -> None:
    """Draw what `ix.clusters.to_dict` returns, with lines on a terminal and plain indents elsewhere."""
    from rich.text import Text

    branches = ("├─ ", "└─ ", "│  ", "   ") if out.is_terminal and out.encoding.startswith("utf") else ("  ",) * 4

    def lines(cluster: Record, first: str, rest: str) -> Iterator[Text]:
        label = plain(cluster["label"]), "bold" if cluster["children"] else ""
        yield Text.assemble((first, "dim"), label, (f"  {cluster['size']:,}", "cyan"), (f"  {cluster['id']}", "dim"))
        for document in cluster.get("typical", ()):
            yield Text(rest + branches[2 if cluster["children"] else 3] + "* " + _document_line(document), "dim")
        for child in cluster["children"]:
            last = child is cluster["children"][-1]
            yield from lines(child, rest + branches[last], rest + branches[2 + last])

    for line in lines(tree, "", ""):
        out.print(line)


def note_orphans(ix: "Index") -> None:
    if orphaned := ix.clusters.orphaned:
        names = ", ".join(f'"{name}"' for name in orphaned)
        note(f"No cluster fits the names {names} any more: use `clusters --rename` or `clusters --forget`.")


def _refuse_conflicts(options: dict[str, Any]) -> None:
    """Each task goes with only some of the other options."""
    tasks = {
        "rename": set(),
        "forget": set(),
        "assignments": {"cut", "as_json"},
        "place": {"typical", "as_json"},
        "cut": {"typical", "as_json"},
    }
    given = {name for name, value in options.items() if value or (name in ("depth", "place") and value is not None)}
    task = next((name for name in tasks if name in given), None)
    if task and (others := given - tasks[task] - {task}):
        raise click.UsageError(f"--{task} does not go with --{min(others).removeprefix('as_')}.")


def _path_for(ix: "Index", text: str) -> list[Any]:
    leaf = ix.clusters.place(text)
    if leaf is None:
        raise click.ClickException("No document shares a word with that text, so it has no place in the tree.")
    return [*leaf.ancestors[1:], leaf]


def _print_list(records: list[Record]) -> None:
    for cluster in records:
        click.echo(f"{cluster['id']}\t{cluster['size']}\t{plain(cluster['label'])}")
        for document in cluster.get("typical", ()):
            click.echo(f"\t\t{_document_line(document)}")


def _document_line(document: Record) -> str:
    return plain(f"[{document['id']}] {document['title'][:100]}").rstrip()
