"""The second adapter: the same thesaurus, ranking and clusters on an OpenSearch index."""

from importlib.util import find_spec

from trsm_search.errors import MissingExtraError

if not find_spec("opensearchpy"):
    raise MissingExtraError("OpenSearch", "opensearch")

from trsm_search.opensearch.index import RemoteIndex, attach, augment
from trsm_search.opensearch.results import Results
from trsm_search.opensearch.urls import connect

__all__ = ["RemoteIndex", "Results", "attach", "augment", "connect"]
