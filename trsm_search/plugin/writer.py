"""The application's own writer, which also keeps our files up to date."""

from functools import cache
from typing import Any

from trsm_search.plugin import upkeep


class _Updating:
    """Mixed into whichever writer class Whoosh chose."""

    trsm_index: Any

    def reader(self: Any, reuse: Any = None) -> Any:
        # Ours opens without copying the index, which `update_document` does every time, and knows the clusters.
        self._check_state()
        return self.trsm_index.reader_of(self.schema, self.segments, self.generation)

    def commit(self: Any, *arguments: Any, **options: Any) -> None:
        before, added = list(self.segments), self.docnum
        super().commit(*arguments, **options)  # type: ignore[misc]
        upkeep.after_commit(self.trsm_index, before, added)


def updating(writer: Any, index: Any) -> Any:
    writer.__class__ = _mixed(writer.__class__)
    writer.trsm_index = index
    return writer


@cache
def _mixed(kind: type) -> type:
    return type(kind.__name__, (_Updating, kind), {})
