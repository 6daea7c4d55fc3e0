"""trsm-search search"""

from typing import Any

import click

from trsm_search.cli.console import console, note, print_json
from trsm_search.cli.options import is_remote, json_option, refuse_for, search_options, with_index


@click.command("search")
@with_index(remote="attached")
@click.argument("text", metavar="QUERY")
@search_options
@click.option(
    "--filter", metavar="COLUMN=VALUE", multiple=True, help="Keep only such hits. Also != < <= > >=; repeatable."
)
@click.option("--sort", metavar="COLUMN", multiple=True, help="Order by a column, or by -COLUMN for the largest first.")
@click.option("--facet", "facets", metavar="COLUMN", multiple=True, help="Count the hits by a column's values.")
@click.option("--all-words", is_flag=True, help="Require every word, as Whoosh's default parser does.")
@click.option("--explain", is_flag=True, help="Show the added words with their weights, and each hit's score.")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="Hits to show, or each topic's.")
@click.option("--topics", is_flag=True, help="Group the top 100 hits into labelled topics.")
@json_option
def command(ix: Any, text: str, all_words: bool, explain: bool, topics: bool, as_json: bool, **options: Any) -> None:
    """Search an index.

    QUERY is words, any of which may match, or Whoosh's syntax: AND, NOT, "a phrase", pre*, field:word, cluster:ID,
    price:[10 TO 50]. * is every document. On OpenSearch, QUERY is words or *, and a --filter may be a query in JSON.

    \b
    trsm-search search indexdir "kidney failure" --explain
    trsm-search search shop drill --filter brand=acme --filter "price<50" --sort -price --facet category
    """
    if is_remote(ix):
        from trsm_search.cli.remote_search import search

        refuse_for("OpenSearch", all_words=all_words or None, topics=topics or None, gamma=options["gamma"])
        search(ix, text, explain, as_json, options)
        return

    from trsm_search.cli.hits import as_record, facet_records, print_facets, print_results
    from trsm_search.cli.result_topics import print_topics, topic_records
    from trsm_search.whoosh.parsing import is_empty, parse
    from trsm_search.whoosh.rows import table_search

    with ix.searcher() as searcher:
        q = parse(text, searcher, all_words=all_words)
        if is_empty(q):
            note("The query has no word that is searched for: stop words and punctuation are left out.")
        options["filter"] = options["filter"] or None  # Whoosh's empty list of documents would match nothing
        results, facets, fields = table_search(searcher, q, **options)
        if as_json:
            grouped = {"topics": topic_records(results)} if topics else {}
            print_json({"query": text} | as_record(results, explain) | facet_records(facets) | grouped)
            return
        if topics:
            print_topics(console(), results, options["limit"])
        else:
            print_results(console(), results, explain, [*fields, *(atom.field() for atom in q.leaves())])
        print_facets(console(), facets)
