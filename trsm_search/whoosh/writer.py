"""Whoosh's writers, which also keep our files up to date."""

from typing import Any

from whoosh import multiproc, writing

from trsm_search.whoosh.follower import Follower
from trsm_search.whoosh.internals import WriterBase


class _Following(WriterBase):
    def __init__(self, follower: Follower, **options: Any) -> None:
        self._follower = follower
        super().__init__(follower.ix, **options)  # type: ignore[call-arg]

    def reader(self: Any, reuse: Any = None) -> Any:
        # Ours opens without copying the index, which `update_document` does every time, and knows the clusters.
        self.check_open()
        return self._follower.reader_of(self.schema, self.segments, self.generation)

    def commit(self: Any, *arguments: Any, **options: Any) -> None:
        before, added = list(self.segments), self.docnum
        super().commit(*arguments, **options)  # type: ignore[misc]
        self._follower.after_commit(before, added)


class SegmentWriter(_Following, writing.SegmentWriter):
    pass


class MpWriter(_Following, multiproc.MpWriter):
    pass
