"""The array shapes that all layers share."""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]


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
    def from_matrix(cls, matrix: "csr_array") -> "Lists":
        return cls.of(matrix.indptr, matrix.indices, matrix.data)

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

    def entries(self, numbers: Array) -> Array:
        """Where the entries of some lists are in `ids` and `weights`, list after list."""
        lengths = self.starts[numbers + 1] - self.starts[numbers]
        return np.arange(lengths.sum()) + np.repeat(self.starts[numbers] - np.cumsum(lengths) + lengths, lengths)

    def matrix(self, columns: int) -> "csr_array":
        """A copy for scipy, which sorts indices in place."""
        from scipy.sparse import csr_array  # searching never needs scipy, and importing it is slow

        starts = self.starts.astype(np.int32 if len(self.ids) < 2**31 else np.int64)
        return csr_array((self.weights.copy(), self.ids.copy(), starts), shape=(self.size, columns))
