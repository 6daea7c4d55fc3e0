import numba
import numpy as np
import pytest

from trsm_search.numerics import bits

ROW_INDEX, LOCATE = (
    numba.njit(lambda rows: bits.row_index(rows)),
    numba.njit(lambda index, row: bits.locate(index, row)),
)


@pytest.mark.parametrize("size", [0, 1, 2, 3, 17, 1000])
def test_seeking_many_rows_at_once_is_searchsorted(size):
    rng = np.random.default_rng(size)
    rows, wanted = np.sort(rng.integers(0, 3 * size + 1, size + 4)), rng.integers(-1, 3 * size + 3, 200)
    places = np.empty(len(wanted), np.int64)
    bits.seek_all(rows, 2, size + 2, wanted, places)
    assert places.tolist() == (2 + rows[2 : size + 2].searchsorted(wanted)).tolist()


@pytest.mark.parametrize("count", [0, 1, 5, 3000])
def test_a_row_index_locates_rows_however_sparse(count):
    rng = np.random.default_rng(count)
    rows = np.sort(rng.choice(20_000, count, replace=False))
    index = ROW_INDEX(rows)
    for row in [*rows[:50].tolist(), *rng.integers(0, 21_000, 200).tolist()]:
        assert LOCATE(index, row) == (row in rows, rows.searchsorted(row))
