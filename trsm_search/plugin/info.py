"""The facts about an index's model."""

from typing import Any

from trsm_search.plugin.status import drift, status_of
from trsm_search.reading.fields import running_text_field
from trsm_search.storage.formats import FORMAT


def reader_relaxes(reader: Any) -> list[str]:
    """The fields in which a parsed query's word may be relaxed when it is asked for there alone."""
    stored = reader.view.stored
    if stored.settings.fields:
        return list(stored.model.fields)
    if "running_text" not in stored.manifest:  # format 1
        stored.manifest["running_text"] = running_text_field(reader, stored.model.fields)
    return list(filter(None, [stored.manifest["running_text"]]))


def info_of(reader: Any) -> dict[str, Any]:
    view = reader.view
    info = {"status": str(status_of(view)), "documents": reader.doc_count(), "segments": len(view.leaves)}
    if not view.stored:
        return info
    manifest, settings, model = view.stored.manifest, view.stored.settings, view.stored.model
    return info | {
        "fields": model.fields,
        "relaxed_fields": reader_relaxes(reader),
        "preset": settings.preset,
        "theta": model.relation.theta,
        "learned_from": model.rows,
        "drift": drift(view),
        "unstored": sum(leaf.size for leaf in view.unstored),
        "words": model.vocabulary.size,
        "related_pairs": len(model.relation.classes.ids) // 2,
        "top_clusters": len(model.tree.top),
        "leaf_clusters": len(model.tree.leaves),
        "cluster_fields": list(reader.schema.cluster_fields),
        "config": view.config_file.path,
        "format": FORMAT,
        "bytes": sum(entry["bytes"] for entry in (manifest["model"], *manifest["segments"].values())),
    }
