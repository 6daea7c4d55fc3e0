"""Documents, queries and judgements from users' files."""

from trsm_search.sources.documents import FORMATS, read_documents
from trsm_search.sources.judgements import read_judgements
from trsm_search.sources.queries import read_queries
from trsm_search.sources.records import Document
from trsm_search.sources.wordlists import read_word_map, read_words

__all__ = ["FORMATS", "Document", "read_documents", "read_judgements", "read_queries", "read_word_map", "read_words"]
