"""Writing the cluster fields into the Whoosh index, for programs that read it without this package."""

import copy
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from whoosh import fields, index
from whoosh.codec.whoosh3 import W3Codec

from trsm_search.building import updating
from trsm_search.building.segment_copy import Values, copy_segment
from trsm_search.errors import TrsmError, WriteError
from trsm_search.plugin.cluster_fields import Places
from trsm_search.progress import Progress
from trsm_search.reading.fields import CLUSTER_FIELDS, WRITTEN_MARK, check_prefix, written_names
from trsm_search.reading.postings import segment_id_of
from trsm_search.reading.view import View
from trsm_search.storage.access import grant

if TYPE_CHECKING:
    from trsm_search.plugin.index import Index

STAGE = "Writing the cluster fields"


def write_cluster_fields(ix: "Index", timeout: float, progress: Progress) -> None:
    """Replace each segment by a copy with the fields, in one Whoosh commit. The caller holds our lock."""
    folder = ix.mirror.store.folder
    with ix.viewing():  # without a model, leave Whoosh's lock alone
        pass
    try:
        writer = ix.whoosh_index.writer(timeout=timeout)
    except index.LockError:
        raise WriteError(folder.directory, "another writer has the index; try again when it has finished") from None
    except OSError as error:
        raise WriteError(folder.directory, error.strerror or error) from error
    writer._cleanup_on_error = lambda: None  # whoosh3 would release the lock before the copies are removed
    access = folder.access("")
    try:
        with ix.viewing() as view:
            segments = _copies(view, writer, progress)
            assert view.stored
            stored, records = view.stored, ix.mirror.fit(view.stored, view)
        for segment in segments:  # Whoosh is about to delete the originals, and syncs nothing itself
            for name in segment.list_files(ix.storage):
                folder.sync(name)
                if access:
                    grant(folder.path(name), access)
        writer.commit(mergetype=lambda writer, old: segments)
    except OSError as error:
        raise WriteError(folder.directory, error.strerror or error) from error
    finally:
        if not writer.is_closed:
            _abandon(writer, ix)
    if ix._schema is not None:  # as after `create_in`: the next commit would write the schema without the fields
        ix._schema = ix.whoosh_index._schema = writer.schema
    # If this is not reached, searches catch up by themselves: the schema says whose the fields are.
    by_name = {segment.segment_id(): record for segment, record in zip(segments, records, strict=True)}
    with ix.reader() as reader, suppress(WriteError):
        names = {leaf.identity: segment_id_of(leaf.identity) for leaf in reader.view.leaves}
        ix.mirror.remember(stored, {identity: by_name[name] for identity, name in names.items() if name in by_name})
        updating.update(reader.view)


def _copies(view: View, writer: Any, progress: Progress) -> list[Any]:
    check_prefix(view.schema, view.prefix)
    if not all(isinstance(reader.codec(), W3Codec) for reader in view.readers):
        raise TrsmError("Cluster fields can be written only into an index that has Whoosh's default codec.")
    # The writer's schema may be the application's own object, and its `copy` loses dynamic fields.
    schema = writer.schema = copy.deepcopy(writer.schema)
    dropped = written_names(schema)
    for name in dropped:
        schema.remove(name)
    for kind in CLUSTER_FIELDS:
        # No column: once a later segment lacked it, Whoosh would give its documents the values of others.
        field = fields.ID(stored=True)
        setattr(field, WRITTEN_MARK, True)
        schema.add(view.prefix + kind, field)
    segments = []
    for place, reader in enumerate(view.readers):
        progress(STAGE, view.offsets[place], view.offsets[-1])
        segments.append(copy_segment(reader, writer.storage, schema, _values(view, place), dropped))
    progress(STAGE, view.offsets[-1], view.offsets[-1])
    return segments


def _values(view: View, place: int) -> Values:
    """The three fields of one segment's documents. Deleted ones have none."""
    places, live = Places(view), view.leaves[place].live()
    leaves = np.full(len(live), -1)
    leaves[live] = places.leaves_of(np.flatnonzero(live) + view.offsets[place])
    values = {}
    for kind in CLUSTER_FIELDS:
        by_leaf = {leaf: places.value(kind, leaf) for leaf in np.unique(leaves[live]).tolist()}
        values[view.prefix + kind] = list(map(by_leaf.get, leaves.tolist()))
    return values


def _abandon(writer: Any, ix: "Index") -> None:
    """Clear away the copies and let go of Whoosh's lock. Its `cancel` does neither on a full disk."""
    with suppress(OSError):
        toc = ix._read_toc()
        index.clean_files(ix.storage, ix.indexname, toc.generation, toc.segments)
        writer.temp_storage().destroy()
    writer.writelock.release()
