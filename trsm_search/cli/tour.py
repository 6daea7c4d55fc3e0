"""What the demo prints: plain Whoosh beside ours, their times, related words, and the top of the cluster tree."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from statistics import median
from time import perf_counter
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from trsm_search.cli.clusters import print_tree
from trsm_search.cli.console import plain, progress_bars
from trsm_search.cli.hits import marked
from trsm_search.whoosh.parsing import parse
from trsm_search.whoosh.previews import Marker, counted, summary

if TYPE_CHECKING:
    from trsm_search import Index

HITS = 8
WORDS = 4
BROAD_QUERY = "shortest path in a weighted graph"
TIMED_SECONDS = 0.1
WIDEST = 120


def print_tour(out: Console, ix: "Index", text: str, seconds: float) -> None:
    width, info = min(out.width, WIDEST) if out.is_terminal else 80, ix.info()
    with ix.searcher() as ours, ours.stock() as whoosh:
        q = parse(text, ours)
        with progress_bars() as progress:
            progress("Searching", 0, None)
            results, unexpanded = ours.search(q, limit=HITS, expand=True), ours.search(q, limit=HITS, expand=False)
            left = _column("Plain Whoosh", whoosh.search(q, limit=HITS), unexpanded)
            right = _column("trsm-search", results, results)
        learned = f"{info['related_pairs']:,} related pairs of words and {info['leaf_clusters']:,} clusters"
        out.print(f"\n{counted(info['documents'], 'document')}, {learned}, in {seconds:.0f} s.")
        out.print(Text.assemble("\n", ("Search: ", "bold"), (plain(text), "bold yellow"), "\n"))
        _print_beside(out, left, right, width)
        if results.expansion:
            out.print()
            out.print(_listed("Added words: ", [added.word for added in results.expansion], width))
        if any(hit.related for hit in results):
            out.print(Text.assemble(("+", "bold cyan"), " marks a related document: only the thesaurus finds it."))
        _print_times(out, ours, whoosh, [text, BROAD_QUERY])
        _print_related(out, ix, text.lower().split(), width)
        _print_clusters(out, ix, results[0].docnum if len(results) else None)


def _column(name: str, results: Any, ours: Any) -> list[Text]:
    """`ours` is the same search on our searcher, which can count it and mark its words."""
    marker = Marker(ours.searcher, ours)
    lines = [Text(name, "bold"), Text(summary(ours), "dim")]
    for hit in results:
        preview, flag = marker.preview(hit.docnum), "+" if hit.docnum in ours.related_docs else " "
        heading = (preview.id.rpartition(".")[2], "green"), ": ", marked(preview.title)
        lines.append(Text.assemble((f"{hit.rank + 1}", "dim"), (flag, "bold cyan"), " ", *heading))
    return lines


def _print_beside(out: Console, left: list[Text], right: list[Text], width: int) -> None:
    half = (width - 2) // 2
    for first, second in zip_longest(left, right, fillvalue=Text()):
        row = Text("  ").join([_fitted(first, half), _fitted(second, half)])
        row.rstrip()
        out.print(row)


def _print_times(out: Console, ours: Any, whoosh: Any, texts: list[str]) -> None:
    searches = {"Whoosh": whoosh.search, "expanded": partial(ours.search, expand=True)}
    searches["unexpanded"] = partial(ours.search, expand=False)
    headings = "".join(f"{name:>12}" for name in searches)
    out.print(f"\n{f'Top {HITS}, in ms (warm, median)':<35}{'matches':>8}{headings}", style="bold")
    for text in dict.fromkeys(texts):
        q = parse(text, ours)
        times = "".join(f"{1000 * _seconds(partial(search, q, limit=HITS)):12.2f}" for search in searches.values())
        out.print(_fitted(Text(f"  {plain(text)}"), 35) + f"{len(ours.search(q, expand=False)):8,}{times}")


def _print_related(out: Console, ix: "Index", typed: list[str], width: int) -> None:
    """The typed words, and then the first words of the largest clusters' labels."""
    largest = sorted(ix.clusters.root.children, key=lambda cluster: -cluster.size)
    words = [*typed[:WORDS], *(cluster.label.split(", ")[0] for cluster in largest)]
    related = {word: [other for other, _ in ix.thesaurus.related(word)] for word in words}
    out.print("\nRelated words, learned from these documents", style="bold")
    for word in [word for word in related if related[word]][:WORDS]:
        out.print(_listed(f"  {word}: ", related[word], width))


def _print_clusters(out: Console, ix: "Index", docnum: int | None) -> None:
    tree = ix.clusters.to_dict(depth=1)
    above = [] if docnum is None else [cluster.id for cluster in ix.clusters.of(docnum).ancestors]
    tree["children"] = [ix.clusters.to_dict(top["id"], depth=int(top["id"] in above)) for top in tree["children"]]
    out.print("\nClusters, with that of the first hit opened" if above[1:] else "\nClusters", style="bold")
    print_tree(out, tree)


def _fitted(line: Text, width: int) -> Text:
    line = line.copy()
    line.truncate(width, overflow="ellipsis", pad=True)
    return line


def _listed(heading: str, words: list[str], width: int) -> Text:
    """As many of the words as fit on one line."""
    while len(words) > 1 and len(heading + ", ".join(words)) > width:
        words = words[:-1]
    return Text.assemble(plain(heading), (plain(", ".join(words)), "cyan"))


def _seconds(search: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 5 or sum(times) < TIMED_SECONDS:
        started = perf_counter()
        search()
        times.append(perf_counter() - started)
    return median(times)
