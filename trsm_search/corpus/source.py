"""What a search engine must give us. Nothing below the adapters knows more of one than this."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from trsm_search.corpus.terms import TermMatrix
from trsm_search.numerics.arrays import Array

Entry: TypeAlias = tuple[bytes, ...]  # the terms of a word or a phrase


class Token(NamedTuple):
    """A term, and where the text that it was made from starts and stops."""

    term: bytes
    start: int
    stop: int


class Segment(NamedTuple):
    """Some documents that were written together and never change, except that they may be deleted."""

    identity: str  # the same for the same content, in any process
    size: int
    deleted: frozenset[int]

    def live(self) -> Array:
        live = np.ones(self.size, bool)
        live[list(self.deleted)] = False
        return live


class Analyzer(Protocol):
    """How the text of some fields becomes terms."""

    key: Hashable  # equal for analyzers that behave alike

    def terms(self, text: str) -> list[bytes]:
        """The terms of a query's text."""

    def tokens(self, text: str) -> list[Token]:
        """The tokens of a document's text."""

    def spellings(self, text: str, terms: list[bytes]) -> set[tuple[bytes, str]]:
        """Each of the terms that a document's text holds, with each way in which it is written there."""

    def spelled(self, chunk: str) -> list[tuple[bytes, str]]:
        """What `aligning.spelled` makes of a query's run of characters between spaces."""

    def unstemmed(self) -> "Analyzer": ...


class Source(Protocol):
    """An index at one moment. A docnum counts through its segments' documents, deleted ones included."""

    @property
    def segments(self) -> Sequence[Segment]: ...

    def term_matrix(
        self, number: int, fields: list[str], with_text: bool, advance: Callable[[int], None] = ...
    ) -> TermMatrix:
        """Every document of a segment, deleted or not. `advance` is told how many more postings have been read.

        A source that knows no positions may ignore `with_text`.
        """

    def matching(self, number: int, query: str) -> Array:
        """For each document of a segment, whether it matches a query that the adapter wrote, such as `learn_from`."""

    def holders(self, field: str, entry: Entry) -> Array:
        """The docnums that hold a term or a phrase in a field, each once."""

    def analyzer(self, field: str) -> Analyzer: ...

    def stores(self, field: str) -> bool:
        """Whether a field's text is among the stored fields."""

    def stored_fields(self, docnum: int) -> dict[str, Any]: ...

    def document_id(self, docnum: int, stored: dict[str, Any]) -> str:
        """What people call a document, given its stored fields."""
