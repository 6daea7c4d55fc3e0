"""trsm-search search, on OpenSearch."""

from typing import TYPE_CHECKING, Any

from rich.text import Text

from trsm_search.cli.console import console, plain, print_json
from trsm_search.cli.hits import facet_records, marked, print_facets, print_indented, print_notes, search_record
from trsm_search.cli.options import json_query
from trsm_search.corpus.excerpts import best_excerpt, excerpt, title_field, title_of, unmarked
from trsm_search.whoosh.previews import TITLE_CHARACTERS, counted

if TYPE_CHECKING:
    from trsm_search.opensearch import RemoteIndex, Results


def search(remote: "RemoteIndex", text: str, explain: bool, as_json: bool, options: dict[str, Any]) -> None:
    given, names = options.pop("filter"), options.pop("facets")
    filters = [json_query(each) if each.lstrip().startswith("{") else each for each in given]
    results = remote.search(None if text == "*" else text, filter=filters or None, **options)
    facets = {name: results.facet(name) for name in names}
    if as_json:
        print_json({"query": text} | _record(results) | facet_records(facets))
        return
    out, summary = console(), counted(results.total - results.related_count, "match", "matches")
    summary += f" and {results.related_count:,} related" if results.related_count else ""
    summary += f" in {counted(results.shards_searched, 'shard')}" if options["cluster_share"] else ""
    print_notes(out, summary, results, explain)
    for number, row in enumerate(results):
        title, snippet = _excerpts(results, number)
        name = f"{row['id']}#{row['anchor']}" if row["anchor"] else row["id"]
        heading = Text.assemble(f"{number + 1:>2}. ", (plain(name), "green"), ("  [related]" * row["related"], "cyan"))
        heading.append(f"  score {row['score']:.3f}" if explain else "", "dim")
        if row["heading"] and row["heading"] not in title.plain:
            title.append(f"{' > ' if title else ''}{plain(row['heading'][:TITLE_CHARACTERS])}", "bold")
        columns = (name.removeprefix("-") for name in options["sort"])
        values = "; ".join(f"{name}: {row[name]}" for name in columns if name in row)
        out.print()
        out.print(heading)
        for line in filter(None, (title, Text(plain(values)), marked(snippet))):
            print_indented(out, line, 4)
    print_facets(out, facets)


def _excerpts(results: "Results", number: int) -> tuple[Text, list[Any]]:
    (texts, marks, field, passage), row = results.marked(number), results[number]
    title = excerpt(title_of(row), marks.get(title_field(row) or "", []), 0, TITLE_CHARACTERS)
    is_title = field == title_field(row)
    return marked(title, "bold"), [] if is_title else best_excerpt(texts[field], marks[field], *passage[3:])


def _record(results: "Results") -> dict[str, Any]:
    hits = [row | {"snippet": unmarked(_excerpts(results, number)[1])} for number, row in enumerate(results)]
    return search_record(results, results.total, {"shards_searched": results.shards_searched}, hits)
