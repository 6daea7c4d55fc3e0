"""Learning an index's model and storing it."""

from functools import partial
from typing import Any

import numpy as np

from trsm_search.building.forgetting import HasTerm, forget_words
from trsm_search.building.given import given_classes
from trsm_search.clustering import paper
from trsm_search.errors import DamagedError, StoredFileError, TooNewError, WriteError
from trsm_search.model.learning import learn
from trsm_search.model.placing import Fitter
from trsm_search.model.records import Segment
from trsm_search.model.settings import Settings
from trsm_search.model.terms import TermMatrix, stacked
from trsm_search.progress import Progress
from trsm_search.reading.analysis import analyses
from trsm_search.reading.fields import check_fields, check_prefix, prose_fields, running_text_field
from trsm_search.reading.mirror import Mirror, log
from trsm_search.reading.segments import read_segment
from trsm_search.reading.snapshot import Leaf, claim
from trsm_search.storage.config import ConfigFile, Document


def augment(
    mirror: Mirror,
    searcher: Any,
    changes: dict[str, Any],
    graph: Any,
    config_path: str | None,
    progress: Progress,
    provisional: bool,
) -> None:
    """Learn from the searcher's documents and commit. The caller holds our lock.

    Settings are those in `changes`, and otherwise the ones last used. `graph` is a thesaurus to use as it is.
    """
    manifest = _manifest(mirror)
    config_file = mirror.config_to_change(config_path, manifest)
    settings = Settings.from_record(_remembered(mirror, config_file, manifest) | changes)
    reader = searcher.reader()
    fields = list(dict.fromkeys(settings.fields or prose_fields(reader)))
    check_fields(reader.schema, fields)
    check_prefix(reader.schema, settings.prefix)

    readers = [leaf for leaf, _ in reader.leaf_readers() if leaf.segment() is not None]
    leaves = [Leaf.of(leaf) for leaf in readers]
    learnable = searcher.view.learnable(settings.learn_from)
    chosen = [np.flatnonzero(leaf.live() & allowed) for leaf, allowed in zip(leaves, learnable, strict=True)]
    if settings.preset == "paper":
        paper.check_size(sum(map(len, chosen)))
    parts = _read(readers, fields, progress)
    matrix = stacked([part.take(docnums) for part, docnums in zip(parts, chosen, strict=True)], len(fields))
    given = given_classes(mirror, graph, reader.schema, fields, matrix.words) if settings.given_thesaurus else None
    model = learn(matrix, fields, settings, given, progress)
    del matrix

    segments: dict[str, Segment | None] = {}
    taken = np.zeros(model.rows, bool)
    for done, leaf in enumerate(leaves):
        progress("Storing", done, len(leaves))
        segments[leaf.identity] = segment = Fitter(model, parts[done]).record(leaf.live(), learnable[done], taken)
        claim(model, segment, leaf, learnable[done], taken)
    chains = list(analyses(reader.schema, fields, {}).values())
    vocabularies = [model.vocabulary, *(segment.new_words for segment in segments.values() if segment)]
    # The settings go first: if the commit then fails, a later augment still learns what was asked for.
    # The index keeps a copy, so that `learn_from` outlives a damaged manifest, which alone names the user's file.
    for file in dict.fromkeys([config_file, mirror.own_config]):
        file.edit(partial(_save_settings, settings=settings, mirror=mirror, config_file=file))
        # In a rebuilt directory, the documents that a name was given for may be yet to come.
        had = (lambda term: True) if file is mirror.own_config and not provisional else _earlier_words(mirror)
        forget_words(file, chains, had, lambda term: any(words.holds(term) for words in vocabularies))
    facts = {
        "settings": settings.record(),
        **mirror.naming(config_file),
        "left_out": reader.doc_count() - model.rows,
        "provisional": provisional,
        "running_text": None if settings.fields else running_text_field(reader, fields),
    }
    mirror.store.commit(facts, model, segments)
    progress("Storing", len(leaves), len(leaves))


def _manifest(mirror: Mirror) -> dict[str, Any]:
    try:
        return mirror.store.manifest()
    except TooNewError:
        raise
    except StoredFileError:
        return {}


def _remembered(mirror: Mirror, config_file: ConfigFile, manifest: dict[str, Any]) -> dict[str, Any]:
    own = mirror.own_config
    try:
        own.load()
    except DamagedError:
        try:
            own.folder.rename(own.name, f"{own.name}.damaged")
        except OSError as error:
            raise WriteError(own.path, error.strerror or error) from error
        log.warning("%s was damaged and has been set aside as %s.damaged; its edits are lost.", own.path, own.name)
    saved = (config_file.load().settings, manifest.get("settings"), own.load().settings)
    return dict(next((settings for settings in saved if settings is not None), {}))


def _save_settings(document: Document, settings: Settings, mirror: Mirror, config_file: ConfigFile) -> None:
    if not config_file.exists():  # a new config file takes over the edits made without one
        document.update(mirror.own_config.document())
    document.setdefault("settings", {})
    saved, record = document["settings"], settings.record()
    for name in [name for name in saved if name not in record and saved[name] != getattr(settings, name)]:
        del saved[name]
    for name, value in record.items():
        if saved.get(name) != value:
            saved[name] = value


def _earlier_words(mirror: Mirror) -> HasTerm:
    try:
        return mirror.store.load().model.vocabulary.holds
    except StoredFileError:
        return lambda term: False


def _read(readers: list[Any], fields: list[str], progress: Progress) -> list[TermMatrix]:
    total, done = sum(reader.field_length(field) for reader in readers for field in fields), 0

    def advance(postings: int) -> None:
        nonlocal done
        done = min(done + postings, total)
        progress("Reading the index", done, total)

    advance(0)
    parts = [read_segment(reader, fields, advance) for reader in readers]
    advance(total)
    return parts
