"""A new index from documents that another search engine had."""

from collections.abc import Iterable
from typing import Any

from trsm_search.opensearch.index import RemoteIndex
from trsm_search.opensearch.learning import Former, settings_changed, store_model
from trsm_search.opensearch.server import Action, Json, Server
from trsm_search.opensearch.store import CONFIG, new_index
from trsm_search.progress import Progress


def create_from(
    client: Any,
    name: str,
    properties: Json,
    documents: Iterable[tuple[str, Json]],
    config: Json,
    former: Former,
    options: Json,
    progress: Progress,
) -> RemoteIndex:
    """Index some (id, document) pairs, learn with `augment`'s options, and write the cluster fields.

    The clusters go on from those of the `former` model.
    """
    server = Server(client, name).patient()
    # The settings of an earlier index of this name must not carry over.
    changes = {"theta": None, "learn_from": None} | settings_changed(server, options)
    definition = {"settings": {"auto_expand_replicas": "0-1"}, "mappings": {"dynamic": False, "properties": properties}}
    with new_index(server, definition) as store:
        server.bulk(Action("index", {"_id": key}, document) for key, document in documents)
        store.overwrite(CONFIG, config)
        store_model(server, changes, None, True, progress, former)
        (remote := RemoteIndex(client, name)).update(progress=progress)
    return remote
