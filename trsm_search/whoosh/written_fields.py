"""Writing the cluster fields into the Whoosh index, for programs that read it without this package."""

import copy
from contextlib import suppress
from typing import Any

import numpy as np
from whoosh import fields, index, writing
from whoosh.codec.whoosh3 import W3Codec

from trsm_search.errors import TrsmError, WriteError
from trsm_search.progress import Progress
from trsm_search.storage.access import grant
from trsm_search.whoosh.cluster_fields import cluster_value
from trsm_search.whoosh.fields import CLUSTER_FIELDS, WRITTEN_MARK, check_prefix, written_names
from trsm_search.whoosh.follower import Follower
from trsm_search.whoosh.internals import UndoneByHand
from trsm_search.whoosh.segment_copy import Values, copy_segment
from trsm_search.whoosh.segments import segment_id_of
from trsm_search.whoosh.storing import store_segments
from trsm_search.whoosh.view import View

STAGE = "Writing the cluster fields"


class _Writer(UndoneByHand, writing.SegmentWriter):
    def __init__(self, ix: Any, timeout: float) -> None:
        """Whoosh takes its lock and then creates files. If that fails, it stays locked until garbage is collected."""
        try:
            super().__init__(ix, timeout=timeout)
        except OSError:
            if hasattr(self, "storage"):  # which is set once the lock is held
                self.writelock.release()
            raise


def write_cluster_fields(follower: Follower, timeout: float, progress: Progress) -> Any:
    """Replace each segment by a copy with the fields, in one Whoosh commit, and return the new schema.

    The caller holds our lock.
    """
    ix, folder = follower.ix, follower.shared.store.folder
    with follower.viewing():  # without a model, leave Whoosh's lock alone
        access = folder.access("")
    try:
        writer = _Writer(ix, timeout=timeout)
    except index.LockError:
        raise WriteError(folder.directory, "another writer has the index; try again when it has finished") from None
    except OSError as error:
        raise WriteError(folder.directory, error.strerror or error) from error
    try:
        with follower.viewing() as view:
            segments, records = _copies(view, writer, progress), view.engine().corpus.collection.records
        for name in (name for segment in segments for name in segment.list_files(ix.storage)):
            folder.sync(name)  # Whoosh is about to delete the originals, and syncs nothing itself
            if access:
                grant(folder.path(name), access)
        writer.commit(mergetype=lambda writer, old: segments)
    except OSError as error:
        raise WriteError(folder.directory, error.strerror or error) from error
    finally:
        if not writer.is_closed:
            writer.abandon(ix)
    # If this is not reached, searches catch up by themselves: the schema says whose the fields are.
    by_name = {segment.segment_id(): record for segment, record in zip(segments, records, strict=True)}
    with follower.reader() as reader, suppress(WriteError):
        names = {segment.identity: segment_id_of(segment.identity) for segment in reader.view.source.segments}
        copies = {identity: by_name[name] for identity, name in names.items() if name in by_name}
        store_segments(reader.view, follower.config, copies)
    return writer.schema


def _copies(view: View, writer: Any, progress: Progress) -> list[Any]:
    check_prefix(view.schema, view.prefix)
    if not all(isinstance(reader.codec(), W3Codec) for reader in view.source.readers):
        raise TrsmError("Cluster fields can be written only into an index that has Whoosh's default codec.")
    # The writer's schema may be the application's own object, and its `copy` loses dynamic fields.
    schema = writer.schema = copy.deepcopy(writer.schema)
    dropped = written_names(schema)
    for name in dropped:
        schema.remove(name)
    whole: list[str] = []  # the segments in which every live document has the fields
    for kind in CLUSTER_FIELDS:
        # No column: once a later segment lacked it, Whoosh would give its documents the values of others.
        field = fields.ID(stored=True)
        setattr(field, WRITTEN_MARK, (view.membership().tag, whole))
        schema.add(view.prefix + kind, field)
    segments = []
    for number, reader in enumerate(view.source.readers):
        progress(STAGE, view.source.offsets[number], view.source.offsets[-1])
        segments.append(copy_segment(reader, writer.storage, schema, _values(view, number), dropped))
    progress(STAGE, view.source.offsets[-1], view.source.offsets[-1])
    whole += (segment.segment_id() for segment in segments)
    return segments


def _values(view: View, number: int) -> Values:
    """The three fields of one segment's documents. Deleted ones have none."""
    membership, live = view.membership(), view.source.segments[number].live()
    leaves = np.full(len(live), -1)
    leaves[live] = membership.leaves_of(np.flatnonzero(live) + view.source.offsets[number])
    values = {}
    for kind in CLUSTER_FIELDS:
        by_leaf = {leaf: cluster_value(membership, kind, leaf) for leaf in np.unique(leaves[live]).tolist()}
        values[view.prefix + kind] = list(map(by_leaf.get, leaves.tolist()))
    return values
