"""The array shapes that all layers share."""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = "csr_array"


def csr(*arguments: Any, **options: Any) -> Matrix:
    """A scipy.sparse.csr_array. That module is slow to import, and searching does not need it."""
    from scipy.sparse import csr_array

    return csr_array(*arguments, **options)


def frozen(values: Any, dtype: Any) -> Array:
    """A contiguous read-only array. Mapped arrays are read-only, and numba compiles once for each kind."""
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


class Lists(NamedTuple):
    """Numbered lists of (id, weight): a CSR matrix that kernels can read and whose lists keep any order."""

    starts: Array  # int64; list n is starts[n]:starts[n + 1]
    ids: Array  # int32
    weights: Array  # float32

    @classmethod
    def of(cls, starts: Any, ids: Any, weights: Any) -> "Lists":
        return cls(frozen(starts, np.int64), frozen(ids, np.int32), frozen(weights, np.float32))

    @classmethod
    def empty(cls, count: int = 0) -> "Lists":
        return cls.of(np.zeros(count + 1), (), ())

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> "Lists":
        return cls.of(matrix.indptr, matrix.indices, matrix.data)

    @classmethod
    def joined(cls, blocks: list[tuple[Array, Array, Array]]) -> "Lists":
        """Lists from consecutive blocks of (lengths, ids, weights)."""
        lengths, ids, weights = (np.concatenate(part) for part in zip(*blocks, strict=True))
        return cls.of(starts_of(lengths), ids, weights)

    @property
    def owners(self) -> Array:
        """For each entry, the number of its list."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.starts))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def at(self, number: int) -> tuple[Array, Array]:
        """The ids and weights of one list."""
        start, stop = self.starts[number], self.starts[number + 1]
        return self.ids[start:stop], self.weights[start:stop]

    def part(self, start: int, stop: int) -> "Lists":
        """Some consecutive lists."""
        first, last = self.starts[start], self.starts[stop]
        return Lists.of(self.starts[start : stop + 1] - first, self.ids[first:last], self.weights[first:last])

    def where(self, kept: Array) -> "Lists":
        """The same lists, with only the entries that are marked."""
        return Lists.of(starts_of(kept)[self.starts], self.ids[kept], self.weights[kept])

    def entries(self, numbers: Array) -> Array:
        """Where the entries of some lists are in `ids` and `weights`, list after list."""
        lengths = self.starts[numbers + 1] - self.starts[numbers]
        return np.arange(lengths.sum()) + np.repeat(self.starts[numbers] - np.cumsum(lengths) + lengths, lengths)

    def matrix(self, columns: int) -> Matrix:
        """A copy for scipy, which sorts indices in place."""
        starts = self.starts.astype(np.int32 if len(self.ids) < 2**31 else np.int64)
        return csr((self.weights.copy(), self.ids.copy(), starts), shape=(self.size, columns))


class Matches(NamedTuple):
    """Some rows in rising order, with a score for each."""

    rows: Array  # int32
    scores: Array  # float64

    def take(self, chosen: Array) -> "Matches":
        return Matches(self.rows[chosen], self.scores[chosen])


NO_MATCHES = Matches(np.zeros(0, np.int32), np.zeros(0))


def starts_of(lengths: Array) -> Array:
    """Where lists of these lengths start when laid end to end, and where the last one stops."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def among(rows: Array, others: Array) -> Array:
    """For each of `rows`, whether it is one of the rising `others`."""
    if not len(others):
        return np.zeros(len(rows), bool)
    return others.take(others.searchsorted(rows), mode="clip") == rows


def share_a_row(rows: Array, others: Array) -> bool:
    """Whether two rising arrays meet."""
    few, many = (rows, others) if len(rows) < len(others) else (others, rows)
    return bool(among(few, many).any())


def mixed(values: Array) -> Array:
    """A hash of each uint64, in place: the finaliser of SplitMix64."""
    values += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    values ^= values >> np.uint64(31)
    return values
