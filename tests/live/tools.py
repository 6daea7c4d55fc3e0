"""What the tests of a live index share: stock Whoosh as the oracle, and forked children."""

import ctypes
import os
import pickle
import traceback
from pathlib import Path

import pytest
from whoosh import index, query, searching

QUERIES = [
    query.Term("body", "kidnei"),
    query.Term("body", "zeppelin"),
    query.Or([query.Term("title", "car"), query.Term("body", "engin"), query.Term("body", "report")]),
    query.And([query.Term("body", "heart"), query.Term("owner", "bob")]),
    query.Phrase("body", ["report", "studi"]),
]

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def assert_right(searcher):
    """Stock Whoosh, on the same segments, gives the scores of the plain search and the matches of the expanded one."""
    leaves = [leaf.segment() for leaf, _ in searcher.reader().leaf_readers() if leaf.segment()]
    reader = index.FileIndex._reader(searcher._ix.storage, searcher.schema.original, leaves, 0)
    with searching.Searcher(reader) as stock:
        assert_answers(searcher, answers(stock))


def answers(stock):
    return [{hit["id"]: hit.score for hit in stock.search(q, limit=None)} for q in QUERIES]


def assert_answers(searcher, expected):
    for q, scores in zip(QUERIES, expected, strict=True):
        assert {hit["id"]: hit.score for hit in searcher.search(q, limit=None, expand=False)} == pytest.approx(scores)
        expanded = list(searcher.search(q, limit=10_000, expand=True))
        assert sorted(hit["id"] for hit in expanded[: len(scores)]) == sorted(scores)
        assert all(hit.related for hit in expanded[len(scores) :])


def clusters(searcher):
    return {hit["id"]: hit["cluster"] for hit in searcher.search(query.Every(), limit=None)}


def state(ix):
    """What a user can see of the model."""
    with ix.searcher() as searcher:
        assert_right(searcher)
        return ix.status.state, clusters(searcher), searcher.search_text("kidney engine", limit=50).top_n


def files(directory, pattern="*"):
    return {path.name: path.read_bytes() for path in Path(directory).glob(pattern) if path.is_file()}


class Child:
    """A function running in a forked process, which starts with everything compiled."""

    def __init__(self, function, *arguments):
        self._pipe, writing = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                try:
                    outcome = True, function(*arguments)
                except BaseException:
                    outcome = False, traceback.format_exc()
                with os.fdopen(writing, "wb") as pipe:
                    pickle.dump(outcome, pipe)
            finally:
                os._exit(0)
        os.close(writing)

    def result(self, may_die_of=None):
        """What the function returned, or else the signal that was allowed to kill it."""
        with os.fdopen(self._pipe, "rb") as pipe:
            data = pipe.read()
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        if code:
            assert -code == may_die_of, f"the child ended with {code}"
            return may_die_of
        succeeded, value = pickle.loads(data)
        assert succeeded, value
        return value


def obey_permissions():
    """Give up root's power to write to anything, for the rest of this process."""
    if not os.geteuid():
        header, no_capabilities = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, no_capabilities) == 0


def make_read_only(directory):
    for path in [directory, *directory.rglob("*")]:
        path.chmod(0o555)
