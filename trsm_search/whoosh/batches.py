"""Many searches at once, in forked processes. Threads would gain little, since half of a search is Python."""

import gc
import multiprocessing
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from itertools import takewhile
from typing import Any

from whoosh import query

from trsm_search.search.top import Hits
from trsm_search.whoosh.results import DeferredResults, Results

LEAST_SHARE = 50  # queries for each process; fewer take less time than the fork


def can_fork(arguments: dict[str, Any]) -> bool:
    """Whether a search with these arguments leaves only hits behind, and runs none of the application's code."""
    arranges = any(arguments.get(name) for name in ("sortedby", "groupedby", "collapse", "reverse", "terms"))
    limits = (arguments.get(name) for name in ("filter", "mask"))
    is_plain = all(given is None or isinstance(given, query.Query | set | frozenset) for given in limits)
    return (
        is_plain
        and not arranges
        and arguments.get("scored", True)
        and "fork" in multiprocessing.get_all_start_methods()
    )


def search_in_processes(search: Callable[[Any], Results], queries: list[Any], procs: int) -> list[Results]:
    """This process takes a share too. A child sends back only its hits, and anything more is searched for again."""
    procs, context = min(procs, len(queries) // LEAST_SHARE), multiprocessing.get_context("fork")
    if procs < 2:
        return list(map(search, queries))
    found = {0: search(queries[0])}  # whatever the first search loads, the children then have too
    shares = [range(1 + number, len(queries), procs) for number in range(procs)]
    with ExitStack() as ending:
        pipes = []
        for share in shares[1:]:
            receiving, sending = context.Pipe(duplex=False)
            child = context.Process(target=_serve, args=(search, [queries[at] for at in share], sending))
            with sending:
                child.start()
            ending.callback(child.join)
            ending.callback(child.kill)
            pipes.append(ending.enter_context(receiving))
        found |= {at: search(queries[at]) for at in shares[0]}
        for share, pipe in zip(shares[1:], pipes, strict=True):
            try:
                pages = pipe.recv()
            except (EOFError, OSError):  # the child failed, and if a query was the cause, it will raise here too
                found |= {at: search(queries[at]) for at in share}
                continue
            for at, (hits, related) in zip(share, pages, strict=True):
                found[at] = DeferredResults(found[0].searcher, hits, partial(search, queries[at]), related=related)
    return [found[at] for at in range(len(queries))]


def _serve(search: Callable[[Any], Results], queries: list[Any], pipe: Any) -> None:
    gc.disable()  # a collection would make this process copy every page of its parent's objects
    with suppress(Exception):
        pipe.send([_page(search(q)) for q in queries])


def _page(results: Results) -> tuple[Hits, list[int]]:
    """The hits, and the docnums of the related ones. Those come last, so most pages are done after one look."""
    return results.top_n, list(takewhile(results.is_related, (docnum for _, docnum in reversed(results.top_n))))
