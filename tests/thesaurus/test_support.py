"""Testing pairs again, against plain counting on dense arrays."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from trsm_search.numerics.arrays import Lists
from trsm_search.thesaurus.cooccurrence import learn_relation
from trsm_search.thesaurus.relation import strength_beyond_chance
from trsm_search.thesaurus.support import Population, supported, supported_relation

BASE, ROWS, WORDS = 150, 200, 40


@pytest.mark.parametrize("seed", range(5))
def test_supported_strengths_equal_the_plain_ones(seed):
    rng = np.random.default_rng(seed)
    held = rng.random((ROWS, WORDS)) < np.where(np.arange(ROWS)[:, None] % 8 == np.arange(WORDS) % 8, 0.4, 0.02)
    classes = learn_relation(csr_array(held[:BASE].astype(np.float32))).classes
    counted, seen = rng.random(ROWS) < 0.95, rng.random(ROWS) < rng.choice([0.5, 0.98])
    is_base = np.arange(ROWS) < BASE
    base, tail = (Lists.from_matrix(csr_array((held & part[:, None]).T)) for part in (is_base, ~is_base))
    population = Population(
        base, tail, counted, held[counted].sum(axis=0).astype(np.int32), int(counted.sum()), 2, True
    )

    expected = []
    for word in range(WORDS):
        judged = counted & (seen | ~held[:, word])
        for member, strength in zip(*classes.at(word), strict=True):
            both = held[:, word] & held[:, member]
            n, a, b = (int(rows[judged].sum()) for rows in (both, held[:, word], held[:, member]))
            again = strength_beyond_chance(n, a, b, int(judged.sum())) if n >= 2 else 0
            expected.append(min(strength, again) if (both & is_base & ~(counted & seen)).any() else strength)
    assert supported(population, seen, np.arange(WORDS), classes).tolist() == pytest.approx(expected)
    assert 0 in expected or seen.mean() > 0.9

    whole = supported_relation(population, classes).matrix(WORDS)
    assert (whole != whole.T).nnz == 0
