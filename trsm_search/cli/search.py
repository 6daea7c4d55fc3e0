"""trsm-search search"""

from typing import TYPE_CHECKING, Any

import click

from trsm_search.cli.console import console, note, print_json
from trsm_search.cli.options import json_option, search_options, with_index

if TYPE_CHECKING:
    from trsm_search import Index


@click.command("search")
@with_index()
@click.argument("text", metavar="QUERY")
@search_options
@click.option("--all-words", is_flag=True, help="Require every word, as Whoosh's default parser does.")
@click.option("--explain", is_flag=True, help="Show the added words with their weights, and each hit's score.")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="Hits to show, or each topic's.")
@click.option("--topics", is_flag=True, help="Group the top 100 hits into labelled topics.")
@json_option
def command(
    ix: "Index", text: str, all_words: bool, explain: bool, topics: bool, as_json: bool, **options: Any
) -> None:
    """Search an index.

    QUERY is words, any of which may match, or Whoosh's syntax: AND, NOT, "a phrase", pre*, field:word, cluster:ID.

    \b
    trsm-search search indexdir "kidney failure" --explain
    """
    from trsm_search.cli.hits import as_record, print_results
    from trsm_search.cli.result_topics import print_topics, topic_records
    from trsm_search.whoosh.parsing import is_empty, parse

    with ix.searcher() as searcher:
        q = parse(text, searcher, all_words=all_words)
        if is_empty(q):
            note("The query has no word that is searched for: stop words and punctuation are left out.")
        results = searcher.search(q, **options)
        if as_json:
            grouped = {"topics": topic_records(results)} if topics else {}
            print_json({"query": text} | as_record(results, explain) | grouped)
        elif topics:
            print_topics(console(), results, options["limit"])
        else:
            print_results(console(), results, explain)
