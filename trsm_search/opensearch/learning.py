"""Learning a model from a sample of an index, and storing it in the cluster."""

import json
import secrets
from contextlib import suppress
from math import inf
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.field_names import CLUSTER_FIELDS
from trsm_search.corpus.records import NO_ROW
from trsm_search.errors import DamagedError, NotAugmentedError, OptionError, TrsmError
from trsm_search.model.learning import learn
from trsm_search.model.model import Model
from trsm_search.model.settings import Settings
from trsm_search.opensearch import sampling
from trsm_search.opensearch.analysis import analyzers_of
from trsm_search.opensearch.mapping import Mapping, checksum_of
from trsm_search.opensearch.queries import filters_of
from trsm_search.opensearch.roster import ROSTER, roster_of
from trsm_search.opensearch.server import Json, Server
from trsm_search.opensearch.source import SEGMENT, Documents
from trsm_search.opensearch.spellings import irregular_spellings
from trsm_search.opensearch.store import CONFIG, Manifest, Store
from trsm_search.opensearch.streaming import EVERYTHING, searchable_writes
from trsm_search.progress import Progress
from trsm_search.storage.configs import blank_gone_words
from trsm_search.storage.layout import MODEL


class Former(NamedTuple):
    """A model from another search engine, whose terms are not ours, so its documents are known by their ids."""

    model: Model
    rows: dict[str, int]


def settings_changed(server: Server, options: Json) -> Json:
    """The settings that some of `augment`'s options change, as they are stored."""
    changes = {name: value for name, value in options.items() if value is not None}
    changes |= {name: None for name in ("fields", "theta") if changes.get(name) == "auto"}
    if isinstance(fields := changes.get("fields"), str | tuple):
        changes["fields"] = [fields] if isinstance(fields, str) else list(fields)
    if filters := filters_of(changes.get("learn_from"), "learn_from"):
        written = server.client.transport.serializer.dumps({"bool": {"filter": filters}})
        changes["learn_from"] = None if filters == [EVERYTHING] else written
    return changes


def store_model(
    server: Server, changes: Json, sample: int | None, fresh: bool, progress: Progress, former: Former | None = None
) -> None:
    """Learn with the last settings and some `changes`. Until the last step, searches keep the model that they had.

    The clusters go on from those of the stored model or, if that is to be ignored as `fresh` says, of a `former` one.
    """
    mapping = Mapping(server)
    store = Store(server, mapping.index)
    version, last, previous = store.versions()[0], None, former and former.model
    with suppress(DamagedError, NotAugmentedError):
        last = store.manifest()[0]
        previous = previous if fresh else store.download(last.model, Model, MODEL)
    # The config has a copy of the settings, so that `learn_from` outlives a damaged manifest.
    saved = last.settings if last else store.read(CONFIG)[0].get("settings", {})
    settings, sample = Settings.from_record(saved | changes), sample or (last.sample if last else sampling.SAMPLE)
    query = json.loads(settings.learn_from) if settings.learn_from else EVERYTHING
    mapping.check_fields(settings.fields or [])

    # Read in this order, a write that comes between can only make the index seem less whole later.
    writes = searchable_writes(server, mapping)
    removals = writes.removals(server.count(EVERYTHING))
    if not (sources := sampling.pilot(server, mapping, query)):
        raise TrsmError(f"The index {server.name} has no document to learn from.")
    fields = list(dict.fromkeys(settings.fields or sampling.prose_fields(mapping, sources)))
    check_prefix(mapping, settings.prefix)
    length = fmean(sum(len(mapping.texts(source, fields)[name]) for name in fields) for source in sources)
    sampled = sampling.sample(server, mapping, writes, query, fields, sample, length, progress)
    analyzers = analyzers_of(server, mapping, fields, inf)
    source = Documents(analyzers, [each.id for each in sampled], lambda docnum: sampled[docnum].texts)
    rows = np.array([former.rows.get(each.id, NO_ROW) for each in sampled]) if former else None
    model, records = learn(source, fields, settings, None, progress, previous=previous, former_rows=rows)
    by_row = [sampled[docnum] for docnum in np.argsort(records[SEGMENT].rows).tolist()]
    roster = roster_of(*zip(*((d.id, d.seq_no, checksum_of(d.texts, fields), d.shard) for d in by_row), strict=True))
    roster = roster._replace(irregular=irregular_spellings(model.base, analyzers.values()))

    store.create()
    postings, is_same_index = model.base.postings, last and last.uuid == mapping.uuid
    by_key = np.diff(np.append(0, postings.weights.cumsum(dtype=float))[postings.starts])
    manifest = Manifest(
        uuid=mapping.uuid,
        settings=settings.record(),
        sample=sample,
        model=store.upload(model, MODEL),
        roster=store.upload(roster, ROSTER),
        edition=secrets.token_hex(8),
        field_lengths=(by_key.reshape(-1, len(fields)).sum(axis=0) / max(model.base.rows, 1)).tolist(),
        source_length=fmean(len(json.dumps(source)) for source in sources),
        removals=removals,
        routing=last.routing if last and is_same_index else None,
    )

    def save(table: dict[str, Any]) -> None:
        table["settings"] = settings.record()
        blank_gone_words(table, list(analyzers.values()), lambda term: True, model.base.vocabulary.holds)

    store.edit(CONFIG, save)
    store.commit(manifest, version)


def check_prefix(mapping: Mapping, prefix: str) -> None:
    for name in (prefix + kind for kind in CLUSTER_FIELDS):
        if mapping.has_own(name):
            raise OptionError("prefix", f"one that keeps clear of the index's own field {name!r}", prefix)
