"""From text to terms, by the server's own analyzers.

The server is asked about each chunk, a run of characters between spaces, and its answer is remembered. So any analyzer
works, except that a filter which looks across spaces, as shingles do, is not seen.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate

from trsm_search.corpus.aligning import spelled
from trsm_search.corpus.source import Token
from trsm_search.errors import ServerError
from trsm_search.opensearch.mapping import Mapping
from trsm_search.opensearch.server import Server

REMEMBERED_CHUNKS = 300_000
REQUEST_CHARACTERS = 30_000  # of prose, well under the 10,000 tokens of index.analyze.max_token_count
FEW_CHUNKS = 50  # as in a query. For more, a request is quicker than looking each up in the model.
LONGEST_PIECE = 1000  # a longer chunk is analysed in pieces

Table = dict[str, tuple[Token, ...]]

_CHUNK = re.compile(r"\S+")
_SURROGATE = re.compile("[\ud800-\udfff]")


class FieldAnalyzer:
    """Shared by all threads. It starts afresh when it remembers more than `most` chunks."""

    def __init__(self, server: Server, field: str, key: str, most: float) -> None:
        self.server, self.field, self._most = server, field, most
        self.key: Hashable = key
        self._table: Table = {}
        self.shortcut: Callable[[str], bytes | None] = lambda chunk: None  # the one term of a plain word, if known

    def table(self, chunks: Iterable[str]) -> Table:
        """The tokens of these chunks, and of others. Whoever has many texts calls this first, to save requests."""
        if len(self._table) > self._most:
            self._table = {}
        table = self._table
        if unknown := set(chunks).difference(table):
            found: dict[str, list[Token]] = {chunk: [] for chunk in unknown}
            for chunk in found if len(found) <= FEW_CHUNKS else ():
                if term := self.shortcut(chunk):
                    found[chunk].append(Token(term, 0, len(chunk)))
                    unknown.remove(chunk)
            for batch in _batches(unknown):
                self._ask(batch, found)
            table.update(zip(found, map(tuple, found.values()), strict=True))
        return table

    def terms(self, text: str) -> list[bytes]:
        table = self.table(chunks := text.split())
        return [token.term for chunk in chunks for token in table[chunk]]

    def tokens(self, text: str) -> list[Token]:
        if (known := self._table.get(text)) is not None:
            return list(known)
        table, chunks = self.table(text.split()), ((found[0], found.start()) for found in _CHUNK.finditer(text))
        return [Token(term, at + start, at + stop) for chunk, at in chunks for term, start, stop in table[chunk]]

    def spellings(self, text: str, terms: list[bytes]) -> set[tuple[bytes, str]]:
        table = self.table(chunks := set(text.split()))
        return {(term, chunk[start:stop]) for chunk in chunks for term, start, stop in table[chunk] if term in terms}

    def spelled(self, chunk: str) -> list[tuple[bytes, str]]:
        return list(spelled(chunk, self.tokens(chunk)))

    def unstemmed(self) -> "FieldAnalyzer":
        """The server does not say which of its filters stem."""
        return self

    def _ask(self, pieces: list[tuple[str, int]], found: dict[str, list[Token]]) -> None:
        """Each piece is a chunk, and the place in it at which to start."""
        texts = [chunk[start : start + LONGEST_PIECE] for chunk, start in pieces]
        texts = [text if text.isascii() else _SURROGATE.sub("\ufffd", text) for text in texts]
        wanted = "error,tokens.token,tokens.start_offset,tokens.end_offset"
        try:
            answer = self.server.call("POST", "/_analyze", {"field": self.field, "text": texts}, filter_path=wanted)
        except ServerError as error:
            if "max_token_count" not in str(error) or len(pieces) == 1:
                raise
            self._ask(pieces[: len(pieces) // 2], found)
            return self._ask(pieces[len(pieces) // 2 :], found)
        # Offsets count UTF-16 units, on through the texts, with one more between each text and the next.
        sizes = [len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2 for text in texts]
        firsts, at = [0, *accumulate(size + 1 for size in sizes)], 0
        for token in answer.get("tokens", ()):
            while token["start_offset"] >= firsts[at + 1]:
                at += 1
            (chunk, before), start, stop = (
                pieces[at],
                token["start_offset"] - firsts[at],
                token["end_offset"] - firsts[at],
            )
            if sizes[at] != len(texts[at]):
                units = texts[at].encode("utf-16-le")
                start, stop = (len(units[: 2 * offset].decode("utf-16-le", "ignore")) for offset in (start, stop))
            found[chunk].append(Token(token["token"].encode(errors="replace"), before + start, before + stop))
        return None


def analyzers_of(
    server: Server, mapping: Mapping, fields: list[str], most: float = REMEMBERED_CHUNKS
) -> dict[str, FieldAnalyzer]:
    """By field. Fields that name the same analyzer share one."""
    keys, shared = {name: mapping.fields[name].get("analyzer", "default") for name in fields}, {}
    for name, key in keys.items():
        shared[key] = FieldAnalyzer(server, name, key, most)
    return {name: shared[key] for name, key in keys.items()}


def _batches(chunks: Iterable[str]) -> Iterator[list[tuple[str, int]]]:
    batch, size = list[tuple[str, int]](), 0
    for chunk in chunks:
        for start in range(0, len(chunk), LONGEST_PIECE):
            if size > REQUEST_CHARACTERS:
                yield batch
                batch, size = [], 0
            batch.append((chunk, start))
            size += min(len(chunk) - start, LONGEST_PIECE)
    if batch:
        yield batch
