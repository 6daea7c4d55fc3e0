"""The two commits of ours: a newly learned model, and the records of new segments. The caller holds our lock."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal

from trsm_search.corpus.corpus import grouped_analyzers
from trsm_search.corpus.records import Record
from trsm_search.corpus.source import Analyzer
from trsm_search.errors import DamagedError, NotAugmentedError, OptionError
from trsm_search.model.erasing import erased
from trsm_search.model.learning import learn
from trsm_search.model.model import NO_MODEL, Model
from trsm_search.model.settings import Settings
from trsm_search.progress import Progress
from trsm_search.storage.configs import forget_words
from trsm_search.storage.store import BundleFile, Manifest
from trsm_search.thesaurus.given import Edge, graph_edges, relation_edges
from trsm_search.whoosh.fields import check_fields, check_prefix, prose_fields, relaxed_fields
from trsm_search.whoosh.view import View

# The model whose clusters a new one keeps: the index's last, or one from before its directory was rebuilt, or none.
Start = Literal["last"] | Model | None


def store_model(
    reader: Any,
    config: str | None,
    changes: dict[str, Any],
    graph: Any,
    progress: Progress,
    *,
    provisional: bool,
    start: Start,
) -> None:
    """Learn from a reader's documents, with the last settings and some `changes`. `graph` is a thesaurus to use."""
    store, configs, source = reader.view.shared.store, reader.view.shared.configs, reader.view.source
    manifest = earlier = None
    with suppress(DamagedError, NotAugmentedError):
        manifest = store.manifest()
        earlier = store.load().model
    file = configs.file_to_change(config, manifest)
    settings = Settings.from_record(configs.last_settings(file, manifest) | changes)
    fields = list(dict.fromkeys(settings.fields or prose_fields(reader)))
    check_fields(reader.schema, fields)
    check_prefix(reader.schema, settings.prefix)
    analyzers = [analyzer for analyzer, _ in grouped_analyzers(source, fields)]
    given = _given_edges(graph, earlier, analyzers) if settings.given_thesaurus else None
    model, records = learn(
        source, fields, settings, given, progress, previous=earlier if isinstance(start, str) else start
    )

    # The settings go first: if the commit then fails, a later augment still learns what was asked for.
    # The index keeps a copy, so that `learn_from` outlives a damaged manifest, which alone names the user's file.
    vocabularies = [model.base.vocabulary, *(record.new_words for record in records.values())]
    for each in dict.fromkeys([file, configs.own]):
        configs.save_settings(each, settings)
        # In a rebuilt directory, the documents that a name was given for may be yet to come.
        is_complete = each is configs.own and not provisional
        had = (lambda term: True) if is_complete else (earlier or NO_MODEL).base.vocabulary.holds
        forget_words(each, analyzers, had, lambda term: any(words.holds(term) for words in vocabularies))
    manifest = Manifest(
        settings=settings.record(),
        left_out=reader.doc_count() - model.base.rows,
        provisional=provisional,
        model=BundleFile(file="", bytes=0, checksum=0),
        segments={},
        relaxed_fields=relaxed_fields(reader, settings, fields),
        **configs.naming(file),
    )
    store.commit(manifest, model, records)
    progress("Storing", len(records), len(records))


def store_segments(view: View, config: str | None, copies: Mapping[str, Record] | None = None) -> None:
    """Commit a record for each of a view's segments, and erase what none holds. `copies` are records made before."""
    (stored, file), configs = view.usable, view.shared.configs
    manifest, files, model = stored.manifest, [configs.own], None
    if not configs.is_borrowed(config, manifest):
        files.append(file)
        manifest = manifest if config else manifest._replace(**configs.naming(file))  # the index may have moved
    collection = view.shared.live(stored).collection(view.source, {**stored.records, **(copies or {})})
    records = collection.records
    if changed := erased(stored.model, stored.settings, collection):
        model, records = changed
        analyzers = [analyzer for analyzer, _ in grouped_analyzers(view.source, model.base.fields)]
        for each in dict.fromkeys(files):
            forget_words(each, analyzers, stored.model.base.vocabulary.holds, model.base.vocabulary.holds)
    by_identity = dict(zip((segment.identity for segment in view.source.segments), records, strict=True))
    new = {identity: record for identity, record in by_identity.items() if record is not stored.records.get(identity)}
    kept = {identity: manifest.segments[identity] for identity in by_identity if identity not in new}
    if model or new or kept != manifest.segments:
        view.shared.store.commit(manifest._replace(segments=kept), model, new)


def _given_edges(graph: Any, earlier: Model | None, analyzers: list[Analyzer]) -> Callable[[list[bytes]], list[Edge]]:
    """The edges of a graph or, without one, of the graph that was given before."""
    if graph is not None:
        return lambda terms: graph_edges(graph, analyzers, set(terms))
    if earlier is None:
        raise OptionError("thesaurus", 'the graph that this index was given before, or "learn"', None)
    return lambda terms: relation_edges(earlier.relation.classes, earlier.base.vocabulary.terms())
