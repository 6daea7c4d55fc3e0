"""A model fitted to a source's documents as they are now: all that searching, the thesaurus and the clusters need."""

import threading
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from trsm_search.clusters.described import DescribedTree, Descriptions
from trsm_search.clusters.membership import Membership
from trsm_search.corpus.collection import Collection
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.records import Record
from trsm_search.corpus.snapshot import Snapshot
from trsm_search.corpus.source import Source
from trsm_search.model.fitting import Fitter, claim, learnable_documents
from trsm_search.model.model import Model
from trsm_search.model.presets import origin_of, preset_of
from trsm_search.model.settings import Config, Settings
from trsm_search.numerics.cache import Cache, lazy
from trsm_search.search.ranker import Ranker
from trsm_search.thesaurus.edits import Edits
from trsm_search.thesaurus.spelled import SpelledRelation
from trsm_search.thesaurus.tolerance import Tolerance

KEPT_GENERATIONS = 3
KEPT_CONFIGS = 4  # a config is analysed once for each set of analyzers that it is used with

Records: TypeAlias = Mapping[str, Record]  # by the identity of the segment


class Generation:
    """The model fitted to one state of the index. It is shared by all threads."""

    def __init__(self, model: Model, settings: Settings, snapshot: Snapshot) -> None:
        self.model, self.settings, self.snapshot = model, settings, snapshot
        self.membership = Membership(model.tree, model.tag, model.lineage, snapshot)
        self.curated = Cache[tuple[Tolerance, Descriptions]](KEPT_CONFIGS)

    @lazy
    def ranker(self) -> Ranker:
        return preset_of(self.settings).ranker(
            self.membership, self.model.relation.classes, self.model.leaf_words, self.model.links
        )

    def curate(self, config: Config, edits: Edits) -> tuple[Tolerance, Descriptions]:
        model, settings, readable = self.model, self.settings, self.snapshot.live
        if settings.learn_from is not None:
            readable = readable & (np.arange(len(readable)) < model.base.rows)
        tolerance = Tolerance(self.snapshot, readable, model.relation, origin_of(settings), edits)
        representative = preset_of(settings).representative(model.base, model.relation.classes)
        return tolerance, Descriptions(config.names, representative)


class Engine:
    """A generation with a source to read text from. Like the source's reader, it belongs to one thread.

    `config` gives the latest config, so that an edit applies even to a searcher that is open.
    """

    def __init__(
        self, generation: Generation, corpus: Corpus, config: Callable[[], Config], edits: Cache[Edits]
    ) -> None:
        self.generation, self.corpus, self.membership = generation, corpus, generation.membership
        self._config, self._edits = config, edits

    @property
    def ranker(self) -> Ranker:
        return self.generation.ranker

    @property
    def tolerance(self) -> Tolerance:
        return self._curated()[0]

    @property
    def relation(self) -> SpelledRelation:
        return SpelledRelation(self.tolerance, self.corpus)

    @property
    def tree(self) -> DescribedTree:
        tolerance, descriptions = self._curated()
        return DescribedTree(self.membership, tolerance, self.corpus, descriptions)

    def _curated(self) -> tuple[Tolerance, Descriptions]:
        config, curated = self._config(), self.generation.curated
        key = config, self._analyzer_keys
        if found := curated.get(key):
            return found
        edits = self._edits.fetch(key, lambda: Edits(config.edits, self.corpus))
        return curated.keep(key, self.generation.curate(config, edits))

    @lazy
    def _analyzer_keys(self) -> tuple[object, ...]:
        return tuple(analyzer.key for analyzer, _ in self.corpus.analyzers)


class LiveModel:
    """A model, and the work that a process has done to fit later segments to it. It is shared by all threads."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self.lock = threading.Lock()
        self._fitters: dict[str, Fitter] = {}
        self._collection = Collection(model.base, [])
        self._generations = Cache[tuple[Records, Generation]](KEPT_GENERATIONS)
        self._edits = Cache[Edits](KEPT_CONFIGS)

    def engine(
        self, source: Source, stored: Records, config: Callable[[], Config], fields: list[str] | None = None
    ) -> Engine:
        """The engine for a source. Segments that have no record among the `stored` ones are read, once.

        `fields` are those that edits apply to, where they are not the model's.
        """
        key = id(stored), tuple(source.segments)  # the entry keeps `stored`, so its id is not used again
        found = self._generations.get(key)
        if found is None:
            with self.lock:
                found = self._generations.fetch(key, lambda: (stored, self._generation(source, stored)))
        corpus = Corpus(found[1].snapshot, source, fields or self.model.base.fields)
        return Engine(found[1], corpus, config, self._edits)

    def collection(self, source: Source, stored: Records) -> Collection:
        """With a record for each segment: the stored one, or else the one that a process just started would make."""
        segments, learnable = source.segments, learnable_documents(source, self.settings)
        taken, records, fitters = np.zeros(self.model.base.rows, bool), dict[int, Record](), dict[str, Fitter]()
        for number, segment in enumerate(segments):
            if (record := stored.get(segment.identity)) and claim(record, segment.live(), learnable[number], taken):
                records[number] = record
        for number, segment in enumerate(segments):
            if number not in records:
                fitter = self._fitters.get(segment.identity) or self._fitter(source, number)
                fitters[segment.identity] = fitter
                records[number] = fitter.record(segment.live(), learnable[number], taken)
        self._fitters, ordered, last = fitters, [records[number] for number in range(len(segments))], self._collection
        if list(map(id, ordered)) != list(map(id, last.records)):
            last = self._collection = Collection(self.model.base, ordered)
        return last

    def _fitter(self, source: Source, number: int) -> Fitter:
        base = self.model.base
        return Fitter(self.model, source.term_matrix(number, base.fields, base.positions is not None))

    def _generation(self, source: Source, stored: Records) -> Generation:
        collection = self.collection(source, stored) if self.model.base.fields else self._collection
        return Generation(self.model, self.settings, Snapshot(source.segments, collection))
