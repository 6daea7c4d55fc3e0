"""One open Whoosh reader, together with the model and the config that were current when it was opened."""

import weakref
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from trsm_search.arrays import Array
from trsm_search.errors import DamagedError, NotAugmentedError, OptionError, StoredFileError
from trsm_search.lazy import lazy
from trsm_search.model.collection import Collection
from trsm_search.model.records import NO_ROW
from trsm_search.model.vocabulary import UNKNOWN
from trsm_search.ranking.matching import Matches, whoosh_bm25, whoosh_idf
from trsm_search.reading.analysis import Analysis, analyses
from trsm_search.reading.fields import check_fields
from trsm_search.reading.mirror import Mirror
from trsm_search.reading.postings import length_bytes, term_postings
from trsm_search.reading.queries import query_from_text
from trsm_search.reading.snapshot import Leaf, Snapshot, damping
from trsm_search.storage.config import ConfigFile
from trsm_search.storage.store import Stored

# A search reads at most this many documents that `update` has not stored. Past it, terms are read through Whoosh.
CATCH_UP_DOCUMENTS = 20_000

Bm25 = tuple[float, float, float]  # K1, B, the field's average length


class View:
    """Opening one never raises for our files: `problem` says what is wrong, and the view is then plain Whoosh's."""

    def __init__(
        self, mirror: Mirror, schema: Any, config_path: str | None, match: Callable[["View", Any], Array]
    ) -> None:
        self.mirror, self.schema, self.config_path, self._match = mirror, schema, config_path, match
        self.readers: list[Any] = []
        self.offsets: list[int] = [0]
        self.stored: Stored | None = None
        self.config_file: ConfigFile | None = None
        self.problem: StoredFileError | None = None
        self.prefix = ""
        try:
            stored = mirror.store.load()
            self.prefix = stored.settings.prefix
            self.config_file = mirror.config_file(config_path, stored.manifest)
            if self.config_file.load().settings is None and self.config_file is mirror.own_config:
                raise DamagedError(self.config_file.path, "is missing", self.config_file.remedy)
            check_fields(schema, stored.model.fields)
            self.stored = stored
        except OptionError as error:
            problem = f"no longer has the text field {error.given!r} that was modelled"
            self.problem = NotAugmentedError(f"The index in {mirror.store.folder.directory}", problem)
        except StoredFileError as error:
            self.problem = error
            self.prefix = self.prefix or _remembered_prefix(mirror, config_path)
        self.fields: list[str] = self.stored.model.fields if self.stored else []

    def add_reader(self, reader: Any) -> None:
        # Readers refer to their view, and a cycle would keep an unclosed one's files open until a collection.
        self.readers.append(weakref.proxy(reader))
        self.offsets.append(self.offsets[-1] + reader.doc_count_all())

    def drop_model(self) -> None:
        """Be plain Whoosh's from here on."""
        self.stored, self.fields = None, []
        for name in ("unstored", "behind", "snapshot", "lexicon", "analyses", "_complete"):
            vars(self).pop(name, None)

    def verified_snapshot(self) -> Snapshot:
        """The snapshot, which loses the model if one of its files has been damaged since this view was opened."""
        if self.stored and self.stored.mapped:
            try:
                self.stored.verify_mapped()
            except DamagedError as error:
                self.problem = error
                self.mirror.warn_of(error)
                self.drop_model()
        return self.snapshot

    @lazy
    def leaves(self) -> tuple[Leaf, ...]:
        return tuple(map(Leaf.of, self.readers))

    @lazy
    def unstored(self) -> list[Leaf]:
        """The segments that `update` has yet to store."""
        return [leaf for leaf in self.leaves if self.stored and leaf.identity not in self.stored.segments]

    @lazy
    def behind(self) -> bool:
        return sum(leaf.size for leaf in self.unstored) > CATCH_UP_DOCUMENTS

    @lazy
    def snapshot(self) -> Snapshot:
        return self.mirror.snapshot(None if self.behind else self.stored, self)

    @lazy
    def lexicon(self) -> Collection | None:
        """The model's words: the snapshot's collection or, when behind, the bare model's."""
        if self.behind and self.stored:
            return self.mirror.collection(self.stored, [])
        return self.snapshot.collection

    def complete(self) -> "View":
        """This view with every document placed in the model, however long that takes."""
        return self._complete if self.behind else self

    @lazy
    def _complete(self) -> "View":
        view = object.__new__(View)
        vars(view).update(vars(self), behind=False)
        for name in ("snapshot", "lexicon"):
            vars(view).pop(name, None)
        return view

    def learnable(self, learn_from: str | None) -> list[Array]:
        """For each segment, by docnum: whether `learn_from` lets the model learn from the document."""

        def marks(place: int) -> tuple[Array]:
            alone = object.__new__(View)
            vars(alone).update(vars(self))
            alone.drop_model()
            alone.readers, alone.leaves = [self.readers[place]], (self.leaves[place],)
            alone.offsets, alone.snapshot = [0, self.leaves[place].size], Snapshot(alone.leaves, None, [])
            marked = np.zeros(self.leaves[place].size, bool)
            marked[self._match(alone, query_from_text(learn_from or ""))] = True
            return (marked,)

        return [
            self.mirror.postings.get((leaf.identity, learn_from), partial(marks, place))[0]
            if learn_from
            else np.ones(leaf.size, bool)
            for place, leaf in enumerate(self.leaves)
        ]

    @lazy
    def analyses(self) -> dict[bytes, Analysis]:
        return analyses(self.schema, self.fields, self.mirror.memos)

    def stored_fields(self, row: int) -> dict[str, Any]:
        docnum = int(self.snapshot.docnums[row])
        place = bisect_right(self.offsets, docnum) - 1
        return dict(self.readers[place].stored_fields(docnum - self.offsets[place]))

    def rows_holding(self, field: str, term: bytes) -> Array:
        """The rows that hold a term, in rising order. Some may not be live."""
        collection = self.snapshot.collection
        if not collection or field not in self.fields:
            return self.term_matches(field, term, None).rows
        word = collection.find(term)
        if word == UNKNOWN:
            return np.zeros(0, np.int32)
        return collection.rows_of(word * len(self.fields) + self.fields.index(field))

    def holders(self, term: bytes) -> Array:
        """The rows that hold a term in any modelled field, in rising order. Some may not be live."""
        collection = self.snapshot.collection
        if not collection:
            return np.unique(np.concatenate([self.rows_holding(field, term) for field in self.fields]))
        word = collection.find(term)
        return np.zeros(0, np.int32) if word == UNKNOWN else collection.holders(word)

    def term_matches(self, field: str, term: bytes, bm25: Bm25 | None) -> Matches:
        """A term's postings, read through Whoosh, and scored by BM25 or else by their weights."""
        return self.snapshot.lists.get((field, term, bm25), lambda: self._scored(field, term, bm25))

    def matches_of(self, docnums: Array, scores: Array) -> Matches:
        """The live ones among some distinct documents, as rows."""
        rows = self.snapshot.rows[docnums]
        order = rows.argsort()
        return Matches(rows, scores).take(order[rows[order] != NO_ROW])

    def _scored(self, field: str, term: bytes, bm25: Bm25 | None) -> Matches:
        parts = [(np.zeros(0, np.int32), np.zeros(0), np.zeros(0, np.uint8))]
        for place in range(len(self.readers)):
            docnums, weights = self.cached(place, term_postings, field, term)
            if len(docnums):
                lengths = self.cached(place, _lengths, field)[0][docnums] if bm25 else parts[0][2]
                parts.append((docnums + self.offsets[place], weights, lengths))
        docnums, scores, lengths = map(np.concatenate, zip(*parts, strict=True))
        if bm25 and len(docnums):
            scores = whoosh_bm25(whoosh_idf(len(docnums), self.offsets[-1]), scores, damping(*bm25)[lengths], bm25[0])
        return self.matches_of(docnums, scores)

    def cached(self, place: int, read: Any, *what: Any) -> Any:
        """What `read` makes of one segment, which never changes."""
        return self.mirror.postings.get((self.leaves[place].identity, *what), lambda: read(self.readers[place], *what))


def _lengths(reader: Any, field: str) -> tuple[Array]:
    return (length_bytes(reader, field),)


def _remembered_prefix(mirror: Mirror, config_path: str | None) -> str:
    """The cluster fields keep their names while the model is unusable, so that queries on them do not raise."""
    try:
        return str((mirror.config_file(config_path, None).load().settings or {}).get("prefix", ""))
    except StoredFileError:
        return ""
