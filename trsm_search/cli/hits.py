"""Search results, for a terminal and as JSON."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from trsm_search.cli.console import plain
from trsm_search.corpus.excerpts import Piece, title_of, unmarked
from trsm_search.whoosh.previews import TITLE_CHARACTERS, Marker, remarks, summary
from trsm_search.whoosh.rows import other_columns, values_of

STYLES = {"": "", "typed": "bold yellow", "added": "underline cyan"}
SHOWN_REASONS = 6
SHOWN_VALUES = 15


def as_record(results: Any, explain: bool) -> dict[str, Any]:
    marker = Marker(results.searcher, results)
    hits = [_hit_record(hit, marker, explain) for hit in results]
    return search_record(results, len(results), {"clusters_searched": results.clusters_searched}, hits)


def search_record(results: Any, total: int, searched: dict[str, Any], hits: list[Any]) -> dict[str, Any]:
    """What --json prints on either engine. `searched` says, in the engine's own terms, where the search looked."""
    return {
        "total": total,
        "related_count": results.related_count,
        "share_searched": results.share_searched,
        **searched,
        "corrections": [correction._asdict() for correction in results.corrections],
        "unmatched": results.unmatched,
        "expansion": [added._asdict() for added in results.expansion],
        "hits": hits,
    }


def print_results(out: Console, results: Any, explain: bool, fields: Sequence[str] = ()) -> None:
    """Each hit shows its values in those of `fields` that are not its id or its prose."""
    shown = [name for name in dict.fromkeys(fields) if name and name not in ("id", *results.searcher.text_fields)]
    print_notes(out, summary(results), results, explain)
    marker = Marker(results.searcher, results)
    for hit in results:
        preview = marker.preview(hit.docnum)
        place, section = preview.passage.anchor, preview.passage.heading
        heading = Text.assemble(
            f"{hit.rank + 1:>2}. ", (plain(f"{preview.id}#{place}" if place else preview.id), "green")
        )
        heading.append("  [related]" if hit.related else "", "cyan")
        heading.append(f"  score {hit.score:.3f}  cluster {_cluster(hit)}" if explain else "", "dim")
        reasons = {"matched": preview.matched, "added": preview.added[: None if explain else SHOWN_REASONS]}
        why = "; ".join(f"{kind}: {', '.join(words)}" for kind, words in reasons.items() if words)
        out.print()
        out.print(heading)
        title = marked(preview.title, "bold")
        if section and section not in title.plain:
            title.append(f"{' > ' if title else ''}{plain(section[:TITLE_CHARACTERS])}", "bold")
        values = [f"{name}: {', '.join(map(str, its))[:80]}" for name, its in values_of(hit, shown).items() if its]
        for line in filter(
            None, (title, Text(plain("; ".join(values))), marked(preview.snippet), Text(plain(why), "dim"))
        ):
            print_indented(out, line, 4)


def print_notes(out: Console, heading: str, results: Any, explain: bool) -> None:
    """What comes before the hits: their count, what became of unknown words, and what was added."""
    out.print(Text(heading, "bold"))
    for remark in remarks(results):
        out.print(Text(plain(remark), "yellow"))
    for source in ("edit", "thesaurus", "feedback") if explain else ():
        words = [f"{plain(added.word)} {added.weight:.2f}" for added in results.expansion if added.source == source]
        if words:
            out.print(Text.assemble((f"Added by {source}: ", "dim"), ", ".join(words)))


def facet_records(facets: dict[str, dict[Any, int]]) -> dict[str, Any]:
    """Lists, since the keys of JSON cannot be numbers."""
    listed = {name: [{"value": value, "count": n} for value, n in counts.items()] for name, counts in facets.items()}
    return {"facets": listed} if listed else {}


def print_facets(out: Console, facets: dict[str, dict[Any, int]]) -> None:
    for name, counts in facets.items():
        out.print()
        out.print(Text(plain(name), "bold"))
        for value, count in islice(counts.items(), SHOWN_VALUES):
            out.print(Text(f"{count:>7,}  {plain(value)[:TITLE_CHARACTERS]}"))
        if len(counts) > SHOWN_VALUES:
            out.print(Text(f"{'':>9}and {len(counts) - SHOWN_VALUES:,} more; --json lists them all", "dim"))


def print_indented(out: Console, line: Text, indent: int) -> None:
    out.print(Text(" " * indent) + line if out.soft_wrap else Padding.indent(line, indent))


def marked(pieces: list[Piece], style: str = "") -> Text:
    return Text.assemble(*((plain(piece.text), STYLES[piece.kind]) for piece in pieces), style=style)


def _cluster(hit: Any) -> str:
    return str(hit[hit.searcher.cluster_prefix + "cluster"])


def _hit_record(hit: Any, marker: Marker, explain: bool) -> dict[str, Any]:
    preview = marker.preview(hit.docnum)
    record = {
        "id": preview.id,
        "score": hit.score,
        "related": hit.related,
        "title": title_of(hit.fields()),
        "cluster": _cluster(hit),
        "snippet": unmarked(preview.snippet),
        "heading": preview.passage.heading,
        "anchor": preview.passage.anchor,
        "columns": other_columns(hit),
    }
    return record | {"matched": preview.matched, "added": preview.added} if explain else record
