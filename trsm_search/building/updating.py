"""Storing what the application has committed since the model was learned."""

from typing import Any

from trsm_search.building.forgetting import forget_words
from trsm_search.reading.postings import segment_id_of
from trsm_search.reading.view import View

# Our writers leave this much to the searchers, which catch up on it faster than it could be stored.
DEFERRED_DOCUMENTS = 50
DEFERRED_SEGMENTS = 20


def update(view: View) -> None:
    """Commit a record for each of the view's segments. The caller holds our lock, and opened the view under it."""
    stored = view.stored
    if stored is None:
        raise view.problem or AssertionError
    from trsm_search.model.erasing import erased  # it loads scipy, which most commits never need

    mirror, manifest = view.mirror, stored.manifest
    records, model = mirror.fit(stored, view), None
    files = [mirror.own_config]
    if not mirror.borrows_config(view.config_path, manifest):
        files.append(view.config_file or mirror.own_config)
        if not view.config_path:  # the index may have moved
            manifest = manifest | mirror.naming(files[-1])
    if changed := erased(mirror.collection(stored, records), records):
        model, records = changed
        for file in dict.fromkeys(files):
            forget_words(file, list(view.analyses.values()), stored.model.vocabulary.holds, model.vocabulary.holds)
    segments = {
        leaf.identity: None if record is stored.segments.get(leaf.identity) else record
        for leaf, record in zip(view.leaves, records, strict=True)
    }
    if model or any(segments.values()) or segments.keys() != stored.segments.keys():
        mirror.store.commit(manifest, model, segments)


def is_due(stored_identities: list[str], segments: list[Any]) -> bool:
    """Whether Whoosh's segments hold enough that is not stored to be worth a commit of ours."""
    known = set(map(segment_id_of, stored_identities))
    sizes = [segment.doc_count_all() for segment in segments if segment.segment_id() not in known]
    return sum(sizes) >= DEFERRED_DOCUMENTS or len(sizes) >= DEFERRED_SEGMENTS
