"""Whoosh readers that know the model and answer for the cluster fields."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from whoosh import matching, reading
from whoosh.filedb.filestore import RamStorage

from trsm_search.whoosh.cluster_fields import ClusterColumnReader, SchemaWithClusters, cluster_levels
from trsm_search.whoosh.mapped import mapped
from trsm_search.whoosh.view import View


class SegmentReader(reading.SegmentReader):
    def __init__(self, storage: Any, schema: SchemaWithClusters, segment: Any, generation: int, view: View) -> None:
        super().__init__(storage, schema, segment, generation=generation)
        self.view, self._offset, self._cluster_fields = view, view.source.offsets[-1], schema.cluster_fields
        self._columns: dict[tuple[str, bool], ClusterColumnReader] = {}
        self._files = storage
        view.source.add_reader(self)

    @property
    def is_in_memory(self) -> bool:
        """Whether its files are mapped or in memory. A forked child would share an open file's position with us."""
        return getattr(self._files, "maps_all", isinstance(self._files, RamStorage))

    def __contains__(self, term: tuple[str, Any]) -> bool:
        return bool(self._members(term[1])) if term[0] in self._cluster_fields else super().__contains__(term)

    def postings(self, fieldname: str, text: Any, scorer: Any = None) -> Any:
        if fieldname not in self._cluster_fields:
            return super().postings(fieldname, text, scorer=scorer)
        field = self.schema[fieldname]
        term, info = (fieldname, field.to_bytes(text)), self.term_info(fieldname, text)
        return matching.ListMatcher(self._members(text), format=field.format, scorer=scorer, term=term, terminfo=info)

    def term_info(self, fieldname: str, text: Any) -> Any:
        if fieldname not in self._cluster_fields:
            return super().term_info(fieldname, text)
        members = self._members(text)
        if not members:
            raise reading.TermNotFound(f"{fieldname}:{text!r}")
        return reading.TermInfo(len(members), len(members), 1, 1, 1, members[0], members[-1])

    def doc_frequency(self, fieldname: str, text: Any) -> int:
        return len(self._members(text)) if fieldname in self._cluster_fields else super().doc_frequency(fieldname, text)

    def frequency(self, fieldname: str, text: Any) -> float:
        return len(self._members(text)) if fieldname in self._cluster_fields else super().frequency(fieldname, text)

    def terms_from(self, fieldname: str, prefix: Any) -> Iterator[tuple[str, bytes]]:
        if fieldname not in self._cluster_fields:
            return super().terms_from(fieldname, prefix)
        field = self.schema[fieldname]
        levels = cluster_levels(self.view.membership(), field.kind)
        terms = sorted(name.encode() for level in levels for name in level.ids)
        return ((fieldname, term) for term in terms if term >= field.to_bytes(prefix) and self._members(term))

    def stored_fields(self, docnum: int) -> dict[str, Any]:
        values: dict[str, Any] = super().stored_fields(docnum)
        for name in self.schema.written:  # what is on disk may be from an earlier model, or missing
            if name in self._cluster_fields and not self.view.behind:
                values[name] = self.column_reader(name)[docnum]
            values.setdefault(name, "")
        return values

    def has_column(self, fieldname: str) -> bool:
        return fieldname in self._cluster_fields or super().has_column(fieldname)

    def column_reader(self, fieldname: str, column: Any = None, reverse: bool = False, translate: bool = True) -> Any:
        if fieldname not in self._cluster_fields:
            return super().column_reader(fieldname, column=column, reverse=reverse, translate=translate)
        if (fieldname, reverse) not in self._columns:
            kind, count = self.schema[fieldname].kind, self.doc_count_all()
            self._columns[fieldname, reverse] = ClusterColumnReader(self.view, kind, self._offset, count, reverse)
        return self._columns[fieldname, reverse]

    def _members(self, cluster_id: Any) -> list[int]:
        docnums = self.view.membership().docnums_in(cluster_id) - self._offset
        return np.sort(docnums[(docnums >= 0) & (docnums < self.doc_count_all())]).tolist()


def open_reader(view: View, storage: Any, segments: list[Any], generation: int) -> Any:
    """A reader of some segments, as Whoosh would make it, with a new view of them as its `view`."""
    schema, storage = SchemaWithClusters(view.schema, view.prefix, not view.problem), mapped(storage)
    readers = [SegmentReader(storage, schema, segment, generation, view) for segment in segments]
    if len(readers) == 1:
        return readers[0]
    reader = reading.MultiReader(readers, generation=generation) if readers else reading.EmptyReader(schema)
    reader.view = view
    return reader
