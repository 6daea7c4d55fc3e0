"""The cluster fields, which our readers answer for whether or not they have been written into the index."""

import copy
from collections.abc import Iterator
from typing import Any

from whoosh import columns, fields

from trsm_search.clusters.membership import Level, Membership
from trsm_search.whoosh.fields import CLUSTER_FIELDS, written_names
from trsm_search.whoosh.internals import declared_fields
from trsm_search.whoosh.view import View

LEAF, TOP, PATH = CLUSTER_FIELDS


def cluster_value(membership: Membership, kind: str, leaf: int) -> Any:
    """What one of the fields holds for the documents of a leaf."""
    path = membership.paths[leaf]
    return list(path) if kind == PATH else "" if not path else path[0 if kind == TOP else -1]


def cluster_levels(membership: Membership, kind: str) -> list[Level]:
    """A field's values as partitions of the leaves: one, or for the path, one for each depth."""
    depths = {LEAF: [-1], TOP: [0], PATH: range(max(map(len, membership.paths)))}[kind]
    return list(map(membership.level, depths))


class _Descending(str):
    """A sort key for FieldFacet(reverse=True)."""

    __lt__, __gt__, __le__, __ge__ = str.__gt__, str.__lt__, str.__ge__, str.__le__


class ClusterColumnReader(columns.ColumnReader):
    def __init__(self, view: View, kind: str, offset: int, count: int, reverse: bool) -> None:
        self._view, self._kind, self._offset, self._count, self._reverse = view, kind, offset, count, reverse

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, docnum: int) -> Any:
        membership = self._view.membership()
        return cluster_value(membership, self._kind, membership.leaves_of(self._offset + docnum))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(self._count))

    def sort_key(self, docnum: int) -> str:
        value = self[docnum]
        key = " ".join(value) if self._kind == PATH else value
        return _Descending(key) if self._reverse else key

    def set_reverse(self) -> None:
        self._reverse = True


class ClusterField(fields.ID):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind
        self.column_type = columns.VarBytesListColumn() if kind == PATH else columns.VarBytesColumn()
        self.column_type.reversible = True

    def from_column_value(self, value: Any) -> Any:
        return str(value) if isinstance(value, str) else value


_FIELDS = {kind: ClusterField(kind) for kind in CLUSTER_FIELDS}


class SchemaWithClusters(fields.Schema):
    """Answers for the cluster fields by name. It lists, compares, copies and pickles as the application's schema."""

    def __init__(self, schema: Any, prefix: str, has_model: bool) -> None:
        self.__dict__.update(vars(schema))
        self.original, self.written = schema, written_names(schema)
        # A field of the application's own keeps its meaning. One that we wrote is out of date after any commit.
        self.cluster_fields = {
            name: field
            for kind, field in _FIELDS.items()
            if (name := prefix + kind) not in declared_fields(schema) or (has_model and name in self.written)
        }

    def __getitem__(self, name: str) -> Any:
        return self.cluster_fields.get(name) or self.original[name]

    def __eq__(self, other: object) -> bool:
        return bool(self.original == getattr(other, "original", other))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copy.copy, (self.original,)

    def copy(self) -> Any:
        return self.original.copy()
