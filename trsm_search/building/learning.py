"""Learning or updating the model of an index that `index_files` has just written."""

from pathlib import Path
from typing import Any

from trsm_search.building.writing import TEXT_FIELDS, Indexed
from trsm_search.model.settings import Settings
from trsm_search.progress import Progress
from trsm_search.storage.config import UserConfigFile
from trsm_search.whoosh.column_fields import TAGS
from trsm_search.whoosh.index import Index, augment


def check_learning(learning: dict[str, Any], config: Path | None) -> None:
    """Refuse a mistake in `augment`'s options or its config before the long work, not after it."""
    Settings.from_record({name: value for name, value in learning.items() if value != "auto"})
    if config:
        UserConfigFile(config).load()


def learn_if_due(built: Indexed, learning: dict[str, Any], config: Path | None, progress: Progress) -> Index | None:
    """The index if a model was learned, or None if updating the one that it has was enough."""
    ix = Index(built.index, config=config)
    state = "not augmented" if built.created else ix.status.state
    chosen_before = state != "not augmented" or (config and "fields" in (UserConfigFile(config).load().settings or ()))
    # Unless the owner has chosen other fields, the first tags must join the model, or no plain word would find them.
    lacks_tags = built.gained_tags and not built.created and not config and ix.info().get("fields") == list(TEXT_FIELDS)
    if not built.created and ix.status.has_model and not learning and not config and not lacks_tags:
        return ix if ix.update(progress=progress) else None
    fields = [*TEXT_FIELDS, TAGS] if TAGS in ix.schema else TEXT_FIELDS
    return augment(ix, fields=None if chosen_before and not lacks_tags else fields, progress=progress, **learning)
