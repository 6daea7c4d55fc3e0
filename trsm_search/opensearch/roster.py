"""Which of the server's documents each row of the base is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.records import NO_ROW, Base, Record
from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Array, Lists, frozen, starts_of
from trsm_search.storage.layout import Layout, Part

GONE = -1  # in place of a _seq_no

ROSTER: Layout = {
    "ids.starts": Part("ids.starts", "<i8"),
    "ids.text": Part("ids.text", "|u1"),
    "ids.prefixes": Part("ids.prefixes", "<u8"),
    "seq_nos": Part("seq_nos", "<i8"),
    "checksums": Part("checksums", "<u4"),
    "shards": Part("shards", "<i4"),
    "irregular": Part("irregular", "<u4"),
}


class Roster(NamedTuple):
    """By row. A hit is a row if it has the row's id, and either its _seq_no or, having been rewritten, its text."""

    ids: Vocabulary  # in no order; empty for a document that is gone
    seq_nos: Array
    checksums: Array  # of the modelled text
    shards: Array
    irregular: Array | None = None  # not by row: see spellings.py

    def names(self) -> list[str]:
        return [name.decode(errors="surrogatepass") for name in self.ids.terms()]

    def seen_at(self, seq_nos: Array) -> "Roster":
        """With new numbers, and with no trace of the documents that are GONE."""
        live = seq_nos != GONE
        ids = [name if is_live else b"" for name, is_live in zip(self.ids.terms(), live.tolist(), strict=True)]
        return self._replace(ids=Vocabulary.of(ids), seq_nos=seq_nos, checksums=self.checksums * live)

    def record(self, base: Base) -> Record:
        """That of the one segment whose docnums are the base's rows."""
        live, postings = self.seq_nos != GONE, base.postings
        frequencies = np.diff(starts_of(live[postings.rows])[postings.starts])
        return Record(
            rows=frozen(np.where(live, np.arange(base.rows), NO_ROW), np.int32),
            new_words=Vocabulary.of([]),
            keys=frozen(np.arange(len(frequencies)), np.int32),
            frequencies=frozen(frequencies, np.int32),
            terms=Lists.empty(),
            lengths=frozen(np.zeros((0, len(base.fields))), np.uint8),
            neighbours=Lists.empty(),
            anchors=frozen((), np.int32),
        )


def roster_of(ids: Sequence[str], seq_nos: Sequence[int], checksums: Sequence[int], shards: Sequence[int]) -> Roster:
    names = Vocabulary.of([name.encode(errors="surrogatepass") for name in ids])
    return Roster(names, frozen(seq_nos, np.int64), frozen(checksums, np.uint32), frozen(shards, np.int32))
