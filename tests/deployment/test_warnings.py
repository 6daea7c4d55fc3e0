"""What applications do that would silently cost them results is logged, once."""

import sys

import pytest
from whoosh import query

from trsm_search.whoosh import filtering, translating


@pytest.fixture
def logged(caplog):
    filtering._warn_of_empty_filter.cache_clear(), translating._warn_of_substrings.cache_clear()
    return lambda words: [words in record.getMessage() for record in caplog.records]


def test_a_filter_with_no_clauses(ix, logged):
    with ix.searcher() as searcher:
        assert not searcher.search_text("kidney", filter=query.Term("owner", "nobody"), mask=query.Or([]))
        assert logged("") == []
        assert [len(searcher.search_text("kidney", filter=query.Or([]))) for _ in range(2)] == [0, 0]
    assert logged("filter=None") == [True]


def test_flask_whooshees_substrings(ix, logged, monkeypatch):
    with ix.searcher() as searcher:
        searcher.search(query.Wildcard("body", "*kidn*"))
        assert logged("") == []
        monkeypatch.setitem(sys.modules, "flask_whooshee", sys)
        assert all(searcher.search(query.Wildcard("body", "*kidn*")) for _ in range(2))
    assert logged("match_substrings=False") == [True]
