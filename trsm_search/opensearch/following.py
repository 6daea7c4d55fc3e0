"""What a process knows of an index and its stored model, and how it keeps up with both."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.records import NO_ROW
from trsm_search.errors import DamagedError, NotAugmentedError, OptionError, ServerError
from trsm_search.model.engine import Engine, LiveModel
from trsm_search.model.model import Model
from trsm_search.model.settings import Config, Settings
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy
from trsm_search.opensearch.analysis import analyzers_of
from trsm_search.opensearch.lexicon import Lexicon
from trsm_search.opensearch.mapping import Mapping, checksum_of
from trsm_search.opensearch.roster import GONE, ROSTER, Roster
from trsm_search.opensearch.server import Json, Server
from trsm_search.opensearch.source import SEGMENT, Documents
from trsm_search.opensearch.spellings import term_of
from trsm_search.opensearch.store import CONFIG, Manifest, Store, Version
from trsm_search.opensearch.streaming import EVERYTHING, LARGEST_PAGE, NUMBERS_ONLY, hits_with_ids, writes_of
from trsm_search.storage.config import checked_config
from trsm_search.storage.layout import MODEL

FRESH_SECONDS = 1.0  # as long as the server itself takes to show a write, by default
MOSTLY = 0.8
LARGEST_POOL = 10_000


class LoadedModel:
    """A stored model, loaded. It is shared by all threads."""

    def __init__(self, server: Server, mapping: Mapping, settings: Settings, model: Model, roster: Roster) -> None:
        self.server, self.settings, self.model, self.roster = server, settings, model, roster
        self.fields, self.ids = model.base.fields, roster.names()
        self.rows = {name: row for row, name in enumerate(self.ids) if name}
        self.analyzers = analyzers_of(server, mapping, self.fields)
        for analyzer in self.analyzers.values() if roster.irregular is not None else ():
            analyzer.shortcut = partial(term_of, model.base, np.asarray(roster.irregular))
        self.live, self.records = LiveModel(model, settings), {SEGMENT: roster.record(model.base)}
        self.gone = frozenset(np.flatnonzero(roster.seq_nos == GONE).tolist())
        self.docnums = np.arange(model.base.rows + LARGEST_POOL, dtype=np.int32)
        self._lexicon: Lexicon | None = None

    def engine(self, config: Config, read: Callable[[int], Json]) -> Engine:
        """The engine over the sample. `read` gives a row's texts."""
        source = Documents(self.analyzers, self.ids, read, self.gone)
        engine = self.live.engine(source, self.records, lambda: config)
        source.collection = engine.corpus.collection
        return engine

    def lexicon(self, engine: Engine) -> Lexicon:
        if self._lexicon is None or self._lexicon.is_full:
            self._lexicon = Lexicon(engine.corpus.collection, self.analyzers)
        return self._lexicon

    def row_of(self, hit: Json, mapping: Mapping) -> int | None:
        """The base row that a hit is. Without its _source, one that has been written again is not recognised."""
        row = self.rows.get(hit["_id"])
        if row is None or self.roster.seq_nos.item(row) == hit["_seq_no"]:
            return row
        checksum = "_source" in hit and checksum_of(mapping.texts(hit["_source"], self.fields), self.fields)
        return row if checksum is not False and checksum == self.roster.checksums.item(row) else None

    def found(self, server: Server, mapping: Mapping, rows: list[int], filters: list[Json]) -> dict[int, int]:
        """The _seq_no of each of some rows whose document passes the filters, and still has the same text."""
        roster, by_shard, found = self.roster, dict[int, list[int]](), dict[int, int]()
        for row in (row for row in rows if self.ids[row]):
            by_shard.setdefault(roster.shards.item(row), []).append(row)
        size = min(mapping.window, LARGEST_PAGE)
        groups = [(shard, its[at : at + size]) for shard, its in by_shard.items() for at in range(0, len(its), size)]

        def search(shard: int, some: list[int]) -> tuple[Json, Json]:
            query = {"bool": {"filter": [{"ids": {"values": [self.ids[row] for row in some]}}, *filters]}}
            return {"preference": f"_shards:{shard}"}, {"query": query, "size": len(some), **NUMBERS_ONLY}

        step = 1 if len(rows) > LARGEST_PAGE else max(len(groups), 1)
        for batch in (groups[at : at + step] for at in range(0, len(groups), step)):
            unsure = []
            for (_, some), answer in zip(batch, server.searches([search(*group) for group in batch]), strict=True):
                numbers = {hit["_seq_no"] for hit in answer["hits"]["hits"]}
                same = {row: number for row in some if (number := roster.seq_nos.item(row)) in numbers}
                unsure += [self.ids[row] for row in some if row not in same] if len(same) < len(numbers) else []
                found |= same
            for hit in hits_with_ids(server, mapping, unsure, mapping.paths(self.fields), filters):
                if (known := self.row_of(hit, mapping)) is not None:
                    found[known] = hit["_seq_no"]
        return found

    def rows_numbered(self, seq_nos: list[int]) -> list[int]:
        """In an index of one shard, the base row that has each _seq_no, or NO_ROW."""
        order, rising = self._by_seq_no
        rows = order.take(rising.searchsorted(seq_nos), mode="clip")
        return np.where(self.roster.seq_nos[rows] == seq_nos, rows, NO_ROW).tolist()

    @lazy
    def _by_seq_no(self) -> tuple[Array, Array]:
        return (order := self.roster.seq_nos.argsort()), self.roster.seq_nos[order]

    @lazy
    def leaf_shards(self) -> Array:
        """By leaf and shard: how many of the sample's documents are in both."""
        leaves, shards = self.model.tree.leaf_of_rows(), self.roster.shards
        counts = np.zeros((len(self.model.tree.leaves), shards.max(initial=0) + 1))
        np.add.at(counts, (leaves, shards), self.roster.seq_nos != GONE)
        return counts


class State(NamedTuple):
    """An index and its model, as they were a moment ago."""

    server: Server
    mapping: Mapping
    manifest: Manifest
    learned: LoadedModel
    config: Config
    versions: tuple[Version, Version]  # of the manifest and the config
    documents: int
    is_whole: bool  # whether no document has been deleted or replaced since the roster was compared with the index

    @property
    def store(self) -> Store:
        return Store(self.server, self.mapping.index)

    @property
    def is_mostly_learned(self) -> bool:
        return len(self.learned.rows) >= MOSTLY * self.documents

    def engine(self) -> Engine:
        """For one task. It fetches the documents that it reads, and one that has changed since learning is empty."""
        learned, mapping, texts = self.learned, self.mapping, dict[int, Json]()

        def read(row: int) -> Json:
            if row not in texts:
                hits = hits_with_ids(self.server, mapping, [learned.ids[row]], True) if learned.ids[row] else ()
                source: Json = next((hit["_source"] for hit in hits if learned.row_of(hit, mapping) == row), {})
                texts[row] = source | mapping.texts(source, learned.fields)
            return texts[row]

        return learned.engine(self.config, read)


class Follower:
    """Shared by all threads. While one of them looks again or loads a new model, the others go on with the last."""

    def __init__(self, server: Server) -> None:
        self.server, self._lock = server, threading.Lock()
        self._state: State | None = None
        self._due = 0.0

    def state(self) -> State:
        if self._state is None:
            return self.latest()
        if time.monotonic() > self._due and self._lock.acquire(blocking=False):
            try:
                self._look()
            finally:
                self._lock.release()
        return self._state

    def latest(self) -> State:
        with self._lock:
            return self._look()

    def _look(self) -> State:
        server, started, mapping = self.server, time.monotonic(), Mapping(self.server)
        last = self._state if self._state and self._state.mapping.uuid == mapping.uuid else None
        # The count comes first, so that a write between the two can only make the index seem less whole.
        documents, writes = server.count(EVERYTHING), writes_of(server, mapping)
        if writes is None:
            return self._look()
        store = Store(server, mapping.index)
        versions = store.versions()
        if last and last.versions[0] == versions[0]:
            manifest, learned = last.manifest, last.learned
        else:
            manifest, learned, version = self._load(store, mapping)
            versions = version, versions[1]
        config = last.config if last and last.versions[1] == versions[1] else config_in(store)
        if not last or config is not last.config or learned is not last.learned:
            _analyse_edits(learned, config)
        is_whole = writes.removals(documents) == manifest.removals
        self._state = State(server, mapping, manifest, learned, config, versions, documents, is_whole)
        self._due = started + FRESH_SECONDS
        return self._state

    def _load(self, store: Store, mapping: Mapping) -> tuple[Manifest, LoadedModel, Version]:
        manifest, version = store.manifest()
        if manifest.uuid != mapping.uuid:
            problem = "is not the index of that name which the stored model was learned from"
            raise NotAugmentedError(mapping.index, problem, "call opensearch.augment or run `trsm-search augment URL`")
        last = self._state
        try:
            is_same = last and last.manifest.model == manifest.model
            model = last.learned.model if last and is_same else store.download(manifest.model, Model, MODEL)
            roster = store.download(manifest.roster, Roster, ROSTER)
        except (DamagedError, ServerError):
            if store.versions()[0] == version:
                raise
            return self._load(store, mapping)  # a newer model has replaced it meanwhile
        settings = Settings.from_record(manifest.settings)
        return manifest, LoadedModel(self.server, mapping, settings, model, roster), version


def config_in(store: Store) -> Config:
    try:
        return checked_config(store.read(CONFIG)[0])
    except OptionError as error:
        raise DamagedError(store.path(CONFIG), f"has a bad entry ({error})", "restore it, or delete it") from None


def _analyse_edits(learned: LoadedModel, config: Config) -> None:
    """All at once, where the engine would make a request for each."""
    relations, blocked, words = config.edits
    texts = [*words, *(text for pair in (*relations, *blocked) for text in pair[:2])]
    texts += [word for name in config.names for word in name.get("words", ())]
    for analyzer in learned.analyzers.values():
        analyzer.table(chunk for text in texts for chunk in str(text).split())
