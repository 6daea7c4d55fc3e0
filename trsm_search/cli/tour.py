"""What the demo prints: searches beside plain Whoosh's, their times, related words, and the top of the cluster tree."""

from collections.abc import Callable, Iterable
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
from trsm_search.whoosh.previews import counted, remarks, summary

if TYPE_CHECKING:
    from trsm_search import Index

# Only the queries are given. All that is printed under them is what the searches return.
EXAMPLES = {"A typo": "butterwroth", "A synonym": "svd", "A passage": "Sturges rule"}
BROAD_QUERY = "shortest path in a weighted graph"
HITS, RELATED_HITS = 3, 3  # that are shown
TIMED_HITS, TIMED_SECONDS = 10, 0.1
WORDS = 3
WIDEST = 120


def print_tour(out: Console, ix: "Index", text: str | None, seconds: float) -> None:
    """For one query, or without one for the examples."""
    width, info = min(out.width, WIDEST) if out.is_terminal else 80, ix.info()
    queries = EXAMPLES if text is None else {"Search": text}
    with ix.searcher() as ours, ours.stock() as whoosh:
        with progress_bars() as progress:
            progress("Searching", 0, None)
            compared = {name: _compared(ix, ours, whoosh, each, width) for name, each in queries.items()}
        learned = f"{info['related_pairs']:,} related pairs of words and {info['leaf_clusters']:,} clusters"
        out.print(f"\n{counted(info['documents'], 'document')}, {learned}, in {seconds:.0f} s.")
        for name, lines in compared.items():
            out.print(Text.assemble("\n", (f"{name}: ", "bold"), (plain(queries[name]), "bold yellow")))
            out.print(Text("\n").join(lines))
        _print_times(out, ours, whoosh, [*queries.values(), BROAD_QUERY])
    _print_related(out, ix, (text or "").lower().split(), width)
    out.print("\nClusters", style="bold")
    print_tree(out, ix.clusters.to_dict(depth=1))


def _compared(ix: "Index", ours: Any, whoosh: Any, text: str, width: int) -> list[Text]:
    """The two rankings side by side, and then what ours did that Whoosh's did not."""
    q, half = parse(text, ours), (width - 2) // 2
    results, unexpanded = ours.search(q, limit=None, expand=True), ours.search(q, limit=HITS, expand=False)
    related = [hit for hit in results[HITS:] if hit.related][:RELATED_HITS]
    left = _column("Plain Whoosh", whoosh.search(q, limit=HITS), unexpanded)
    right = _column("trsm-search", [*results[:HITS], *related], results)
    rows = zip_longest(left, right, fillvalue=Text())
    lines = [Text("  ").join([_fitted(first, half), _fitted(second, half)]) for first, second in rows]
    lines += [Text(plain(remark), "yellow") for remark in remarks(results)]
    added = {each.word for each in results.expansion}
    for word in text.split()[:WORDS] if results.related_count else ():
        if used := [other for other, _ in ix.thesaurus.synonyms(word) if other in added]:
            lines.append(_listed(f'Learned to stand for "{word}": ', used, width))
    if results.related_count:
        lines.append(Text.assemble(("+", "bold cyan"), " marks a related document: only the thesaurus finds it."))
    lines += _passage(results[0], width) if len(results) else []
    for line in lines:
        line.rstrip()
    return lines


def _column(name: str, hits: Iterable[Any], ours: Any) -> list[Text]:
    """`ours` is the same search on our searcher, which can count it and mark its words."""
    lines = [Text.assemble((name, "bold"), (f": {summary(ours)}", "dim"))]
    for hit in hits:
        preview, flag = ours.marker.preview(hit.docnum), "+" if hit.docnum in ours.related_docs else " "
        heading = (preview.id.rpartition(".")[2], "green"), ": ", marked(preview.title)
        lines.append(Text.assemble((f"{hit.rank + 1:>3}", "dim"), (flag, "bold cyan"), " ", *heading))
    return lines


def _passage(hit: Any, width: int) -> list[Text]:
    """Where in a long document the answer is. There is nothing to show if that is at its start."""
    preview = hit.results.marker.preview(hit.docnum)
    if not preview.passage.start:
        return []
    heading = Text(f"The answer in {plain(preview.id)} is {preview.passage.start:,} characters in:", "yellow")
    return [heading, *(Text("  ") + line for line in marked(preview.snippet).wrap(Console(), width - 2))]


def _print_times(out: Console, ours: Any, whoosh: Any, texts: list[str]) -> None:
    searches = {"Whoosh": whoosh.search, "expanded": partial(ours.search, expand=True)}
    searches["unexpanded"] = partial(ours.search, expand=False)
    headings = "".join(f"{name:>12}" for name in searches)
    out.print(f"\n{f'Top {TIMED_HITS}, in ms (warm, median)':<35}{'matches':>8}{headings}", style="bold")
    for text in dict.fromkeys(texts):
        q = parse(text, ours)
        times = "".join(
            f"{1000 * _seconds(partial(search, q, limit=TIMED_HITS)):12.2f}" for search in searches.values()
        )
        out.print(_fitted(Text(f"  {plain(text)}"), 35) + f"{len(ours.search(q, expand=False)):8,}{times}")


def _print_related(out: Console, ix: "Index", typed: list[str], width: int) -> None:
    """The typed words, and then the first words of the largest clusters' labels."""
    largest = sorted(ix.clusters.root.children, key=lambda cluster: -cluster.size)
    words = [*typed[:WORDS], *(cluster.label.split(", ")[0] for cluster in largest)]
    related = {word: [other for other, _ in ix.thesaurus.related(word)] for word in words}
    out.print("\nRelated words, learned from these documents", style="bold")
    for word in [word for word in related if related[word]][:WORDS]:
        out.print(_listed(f"  {word}: ", related[word], width))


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
