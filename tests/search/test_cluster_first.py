"""The choice of leaves, against a plain sort."""

import numpy as np
import pytest

from trsm_search.search import cluster_first


@pytest.mark.parametrize("seed", range(20))
def test_the_nearest_leaves_and_their_ranges(seed):
    rng = np.random.default_rng(seed)
    scores, sizes = rng.integers(-2, 6, 30).astype(float), rng.integers(1, 9, 30)
    wanted, least = float(rng.integers(1, 200)), rng.choice([-np.inf, 2.0])
    expected = []
    for leaf in sorted(range(30), key=lambda leaf: -scores[leaf]):
        if sizes[expected].sum() < wanted and scores[leaf] >= least:
            expected.append(leaf)
    chosen = cluster_first.nearest_leaves(scores, least, sizes, wanted)
    assert chosen.tolist() == expected

    bounds, rows = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum()]), int(sizes.sum())
    ranges = cluster_first.ranges_of(chosen, bounds, rows + 3)
    searched = [row for pair in ranges.reshape(-1, 2) for row in range(*pair)]
    assert searched == [*sorted(row for leaf in expected for row in range(*bounds[leaf])), rows, rows + 1, rows + 2]


def test_leaves_are_added_until_they_hold_enough_matches():
    scores, match_leaves = np.array([5.0, 4, 3, 2, 1]), np.array([0] * 3 + [2] * 4 + [3] * 4 + [4] * 9)
    assert cluster_first.topped_up(np.array([0]), scores, match_leaves).tolist() == [0, 2, 3]
    assert cluster_first.topped_up(np.array([0]), scores, match_leaves[:5]).tolist() == [0, 2]
