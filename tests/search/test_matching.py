"""The matching kernel against dense arithmetic, on enough rows to cross its windows."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from trsm_search.corpus.terms import postings_of
from trsm_search.corpus.weighting import damping
from trsm_search.numerics.arrays import Matches
from trsm_search.search import matching, top
from trsm_search.search.clauses import AllOf, AnyOf, Prescored, evaluate
from trsm_search.whoosh.internals import LENGTHS

ROWS, BASE_ROWS, FIELDS, KEYS = 3 * matching.WINDOW + 77, 2 * matching.WINDOW + 500, 2, 12


@pytest.mark.parametrize("seed", range(6))
def test_conjunctions_of_unions_over_ranges(seed):
    rng = np.random.default_rng(seed)
    held = rng.random((ROWS, KEYS)) < rng.choice([0.0003, 0.02, 0.6], KEYS)
    weights = (held * rng.integers(1, 5, held.shape)).astype(np.float32)
    lengths = rng.integers(1, 60, (ROWS, FIELDS)).astype(np.uint8)
    dampings = np.array([damping(1.2, 0.75, 9.0, LENGTHS), damping(1.2, 0.4, 30.0, LENGTHS)])
    dampings.flags.writeable = False
    scoring = matching.Scoring(
        postings_of(csr_array(weights[:BASE_ROWS]), lengths[:BASE_ROWS], 0),
        postings_of(csr_array(weights[BASE_ROWS:]), lengths[BASE_ROWS:], BASE_ROWS),
        BASE_ROWS,
        held.sum(axis=0).astype(np.int32),
        ROWS,
        dampings,
        1.2,
    )
    fields = np.arange(KEYS) % FIELDS
    dense = (
        (np.log(ROWS / (held.sum(axis=0) + 1)) + 1) * weights * 2.2 / (weights + dampings[fields, lengths[:, fields]])
    )

    def union():
        made, keys = AnyOf(), rng.choice(KEYS, rng.integers(0, 4))
        made.keys, made.boosts = keys.tolist(), rng.random(len(keys)).tolist()
        listed = (rng.random(ROWS) < rng.choice([0, 0.01, 0.5])) * (1 + rng.random(ROWS))
        if listed.any():
            made.nested.append(Prescored(Matches(np.flatnonzero(listed).astype(np.int32), listed[listed > 0]), 2.0))
        return made, held[:, keys].any(axis=1) | (listed > 0), dense[:, keys] @ made.boosts + 2 * listed

    for _ in range(25):
        required, prohibited, optional = [union() for _ in range(rng.integers(1, 4))], union(), union()
        clause, visible = AllOf(*(made for made, _, _ in required)), rng.random(ROWS) < 0.9
        expected = visible & np.all([rows for _, rows, _ in required], axis=0)
        scores = sum(scores for _, _, scores in required)
        if rng.random() < 0.5:
            clause.prohibited, clause.optional = prohibited[0], optional[0]
            expected, scores = expected & ~prohibited[1], scores + optional[2]
        inner = np.sort(rng.choice(BASE_ROWS, 2 * rng.integers(0, 9), replace=False))
        ranges = np.concatenate([inner if len(inner) else [0, BASE_ROWS], [BASE_ROWS, ROWS]])
        expected &= ranges.searchsorted(np.arange(ROWS), "right") % 2 == 1
        found = evaluate(clause, scoring, visible, ranges)
        assert found.rows.tolist() == np.flatnonzero(expected).tolist()
        assert found.scores == pytest.approx(scores[expected])

        plain, docnums = required[0][0], rng.permutation(ROWS).astype(np.int32)
        plain.nested.clear()
        found = evaluate(AllOf(plain), scoring, visible, np.array([0, BASE_ROWS, BASE_ROWS, ROWS]))
        keys, boosts = np.array(plain.keys, np.int64), np.array(plain.boosts, float)
        expected = top.best(found, docnums, None)[:20], len(found.rows)
        assert top.best_of_union((*scoring[:2], scoring[2:]), keys, boosts, visible, docnums, 20) == expected


@pytest.mark.parametrize("count", [1, 10, top.INSERTED_HITS + 1, 5000, None])
def test_the_best_hits_are_the_start_of_a_plain_sort(count):
    rng = np.random.default_rng(0)
    docnums = rng.permutation(2000).astype(np.int32)
    matches = Matches(np.arange(0, 2000, 2, dtype=np.int32), rng.integers(-5, 40, 1000) / 4)
    plain = sorted(zip(matches.scores, docnums[matches.rows], strict=True), key=lambda hit: (-hit[0], hit[1]))
    assert top.best(matches, docnums, count) == plain[:count]
