"""What is searched in a run or an evaluation: a Whoosh index, or one on OpenSearch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple

from trsm_search.errors import OptionError
from trsm_search.whoosh.ids import DocumentIds
from trsm_search.whoosh.index import attach
from trsm_search.whoosh.searcher import Searcher

BATCH = 32  # results keep all their matches, so only this many exist at once

Options = Mapping[str, Any] | None  # None stands for the search engine alone


class Outcome(NamedTuple):
    query: str  # its id
    ranking: dict[str, float]  # scores by document id, best first
    share_searched: float
    seconds: float


class WhooshSubject:
    def __init__(self, searcher: Searcher, id_field: str | None) -> None:
        self._searcher, self._ids = searcher, DocumentIds(searcher.reader(), id_field)
        self.id_field = self._ids.field

    def ids(self, wanted: set[str]) -> set[str]:
        """Those of the wanted documents that the index has, and some others."""
        return self._ids.everyone()

    def outcomes(self, queries: dict[str, Any], depth: int, options: Options) -> Iterator[Outcome]:
        if options is None:
            yield from self._stock(queries, depth)
            return
        if options.get("sortedby") or options.get("reverse") or options.get("groupedby") or "limit" in options:
            raise OptionError("A run's options", "without sortedby, reverse, groupedby and limit (use depth)", options)
        names = list(queries)
        for start in range(0, len(names), BATCH):
            batch = names[start : start + BATCH]
            answers = self._searcher.search_many(map(queries.get, batch), limit=depth, **options)
            for name, results in zip(batch, answers, strict=True):
                yield Outcome(name, self._ids.ranking(results.top_n), results.share_searched, results.runtime)

    def _stock(self, queries: dict[str, Any], depth: int) -> Iterator[Outcome]:
        ours = self._searcher
        with ours.stock() as searcher:
            for name, query in queries.items():
                started = perf_counter()
                results = searcher.search(ours.text_query(query) if isinstance(query, str) else query, limit=depth)
                seconds = perf_counter() - started
                yield Outcome(name, self._ids.ranking(results.top_n), 1.0, seconds)


class RemoteSubject:
    id_field = "_id"

    def __init__(self, remote: Any) -> None:
        self._remote = remote

    def ids(self, wanted: set[str]) -> set[str]:
        return {row["id"] for row in self._remote.search(limit=3)}.union(self._remote.existing(sorted(wanted)))

    def outcomes(self, queries: dict[str, Any], depth: int, options: Options) -> Iterator[Outcome]:
        for name, query in queries.items():
            started = perf_counter()
            ranking, share = self._remote.ranking(query, depth, **({"expand": False} if options is None else options))
            yield Outcome(name, ranking, share, perf_counter() - started)


def is_remote(ix: Any) -> bool:
    """Without importing the OpenSearch adapter, whose client may not be installed."""
    return type(ix).__module__.startswith("trsm_search.opensearch")


def augmented(ix: Any) -> Any:
    """The index, made strict: figures from its fallback to plain Whoosh would be mistaken for ours."""
    return ix if is_remote(ix) else attach(ix, strict=True)


@contextmanager
def subject_of(ix: Any, id_field: str | None) -> Iterator[WhooshSubject | RemoteSubject]:
    if not is_remote(ix):
        with ix.searcher() as searcher:
            yield WhooshSubject(searcher, id_field)
    elif id_field in (None, RemoteSubject.id_field):
        yield RemoteSubject(ix)
    else:
        raise OptionError("id_field", "left out, since OpenSearch names its documents by _id", id_field)
