import numpy as np
import pytest
from scipy.sparse import csr_array

from trsm_search.corpus.terms import TermMatrix, field_weights


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ([[4, 16], [4, 16]], [2, 1]),
        ([[1, 100]], [3, 1]),
        ([[4, 16], [4, 0], [4, 0]], [2, 1]),  # a missing field is not a short one
        ([[10, 0]] * 20 + [[10, 90]], [1, 1]),  # nor does a rare long field make the main one short
        ([[0, 0]], [1, 1]),
    ],
)
def test_a_short_field_counts_for_more(lengths, expected):
    matrix = TermMatrix([b"word"], csr_array(np.array(lengths, np.float32)), np.array(lengths, np.uint8))
    assert field_weights(matrix) == expected
