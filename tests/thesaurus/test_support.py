"""Testing pairs again, against plain counting on dense arrays."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from trsm_search.numerics.arrays import Lists
from trsm_search.thesaurus.doubts import may_be_luck
from trsm_search.thesaurus.learning.cooccurrence import find_topics
from trsm_search.thesaurus.relation import Kind, Passages, Substitutes, strength_beyond_chance
from trsm_search.thesaurus.support import Population, seen_grounds, supported, supported_classes, witness_rows

PASSAGES, TAIL, WORDS = 150, 50, 40
COPIES = np.tile(np.array([1, 2, 0], np.int32), 30)  # every second document has two rows
FIRSTS = np.flatnonzero(COPIES).astype(np.int32)


def any_copy(marked, row):
    return row >= 0 and marked[row : row + COPIES[row]].any()


@pytest.mark.parametrize("share", [0.9, 1])
@pytest.mark.parametrize("seed", range(5))
def test_supported_strengths_equal_the_plain_ones(seed, share):
    rng, units = np.random.default_rng(seed), PASSAGES + TAIL
    held = rng.random((units, WORDS)) < np.where(np.arange(units)[:, None] % 8 == np.arange(WORDS) % 8, 0.4, 0.02)
    held[:, 0], held[:, 8] = np.isin(np.arange(units), [0, 8]), np.arange(units) % 4 == 0  # one is far commoner
    classes, holders = find_topics(Lists.from_matrix(csr_array(held[:PASSAGES])), WORDS, 2)
    passages = Passages(holders.starts, holders.ids, rng.choice(FIRSTS, PASSAGES))
    counted_rows = rng.random(len(COPIES) + TAIL) < share
    seen_rows = counted_rows & (rng.random(len(counted_rows)) < rng.choice([0.5, 0.98]))
    counted, seen = (
        np.append([any_copy(marked, row) for row in passages.rows], marked[len(COPIES) :])
        for marked in (counted_rows, seen_rows)
    )
    tail = Lists.from_matrix(csr_array(held[PASSAGES:].T))
    tail = Lists.of(tail.starts, tail.ids + len(COPIES), tail.weights)
    population = Population(passages, tail, COPIES, counted_rows, share == 1, int(counted.sum()), 2, True)

    expected = []
    for word in range(WORDS):
        judged = counted & (seen | ~held[:, word])
        for member, strength in zip(*classes.at(word), strict=True):
            both = held[:, word] & held[:, member]
            n, a, b = (int(rows[judged].sum()) for rows in (both, held[:, word], held[:, member]))
            again = strength_beyond_chance(n, a, b, int(judged.sum())) if n >= 2 else 0
            expected.append(min(strength, again) if (both & ~seen)[:PASSAGES].any() else strength)
    assert supported(population, seen_rows, np.arange(WORDS), classes).tolist() == pytest.approx(expected)
    assert 0 in expected or seen.mean() > 0.8

    whole = supported_classes(population, classes).matrix(WORDS)
    assert (whole != whole.T).nnz == 0


@pytest.mark.parametrize("seed", range(3))
def test_seen_grounds_equal_the_plain_count_and_read_only_the_witness_rows(seed):
    rng, pairs = np.random.default_rng(seed), np.arange(20)
    witnesses, seen = rng.choice([-1, *FIRSTS], (20 * 7, 2, 3)), rng.random(len(COPIES)) < 0.2
    substitutes = Substitutes.of(
        np.zeros((20, 2)), np.ones(20), np.full(20, Kind.SYNONYM), np.arange(21) * 7, witnesses
    )
    for pair in pairs:
        grounds = witnesses[pair * 7 : pair * 7 + 7]
        expected = sum(all(any(any_copy(seen, row) for row in side) for side in ground) for ground in grounds)
        asked = seen & np.isin(np.arange(len(seen)), witness_rows(substitutes, pair, 7, COPIES))
        assert seen_grounds(substitutes, pairs, asked, COPIES)[pair] == expected


@pytest.mark.parametrize("seed", range(3))
def test_luck_is_judged_as_by_counting_every_shared_passage(seed):
    rng, units, judged = np.random.default_rng(seed), 3000, set()
    held = rng.random((units, WORDS)) < np.where(np.arange(units)[:, None] // 300 == np.arange(WORDS) % 10, 0.15, 0.01)
    classes, holders = find_topics(Lists.from_matrix(csr_array(held)), WORDS, 2)
    rows = np.sort(rng.choice(150, units)).astype(np.int32)
    for word in range(WORDS):
        found = may_be_luck(Passages(holders.starts, holders.ids, rows), 150, word, *map(np.array, classes.at(word)))
        for other, strength, is_luck in zip(*classes.at(word), found, strict=True):
            both = held[:, word] & held[:, other]
            lift = both.sum() * units / held[:, word].sum() / held[:, other].sum()
            counted = np.minimum(np.bincount(rows[both]), 2).sum()
            is_surprising = counted * (np.log(lift) - 1 + 1 / lift) >= np.log(WORDS + 1) + 2
            assert is_luck != (is_surprising or strength >= 0.3 or (strength >= 0.2 and counted >= 5))
            judged.add(is_luck)
    assert len(judged) == 2
