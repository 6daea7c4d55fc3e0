"""A query's topics, for a terminal and as JSON."""

from typing import Any

from rich.console import Console
from rich.text import Text

from trsm_search.cli.console import plain
from trsm_search.cli.hits import marked, print_indented
from trsm_search.whoosh.ids import document_id
from trsm_search.whoosh.previews import Marker, summary


def topic_records(results: Any) -> list[dict[str, Any]]:
    schema = results.searcher.schema
    return [
        {
            "label": topic.label,
            "other": topic.other,
            "ids": [document_id(hit.fields(), schema, hit.docnum) for hit in topic.hits],
        }
        for topic in results.topics()
    ]


def print_topics(out: Console, results: Any, limit: int) -> None:
    """Each topic, with a line for each of its first `limit` hits."""
    out.print(Text(summary(results), "bold"))
    marker = Marker(results.searcher, results)
    for topic in results.topics():
        out.print()
        out.print(Text.assemble((plain(topic.label), "bold"), (f"  {topic.size}", "cyan")))
        for hit in topic.hits[:limit]:
            preview = marker.preview(hit.docnum)
            text = marked(preview.title or preview.snippet)
            print_indented(out, Text.assemble(f"{hit.rank + 1:>3}. ", (plain(preview.id), "green"), "  ", text), 2)
