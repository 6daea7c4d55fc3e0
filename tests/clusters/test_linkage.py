import itertools

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from tests.clusters.samples import parts
from trsm_search.clusters import graph
from trsm_search.clusters.linkage import average_link, roots
from trsm_search.numerics.arrays import Lists


@pytest.mark.parametrize("power", [1.0, 1.5])
@pytest.mark.parametrize("seed", range(5))
def test_the_chain_merges_as_a_search_of_all_pairs_does(seed, power):
    rng, count = np.random.default_rng(seed), 30
    weights = np.triu(rng.random((count, count)) * (rng.random((count, count)) < 0.15), 1)
    weights, masses = weights + weights.T, rng.uniform(1, 3, count)
    graph = csr_array(weights.astype(np.float32))
    pairs, similarities = average_link(graph.indptr, graph.indices.astype(np.int32), graph.data, masses, power=power)

    def similarity(pair):
        one, other = map(list, pair)
        return weights[np.ix_(one, other)].sum() / (masses[one].sum() * masses[other].sum()) ** power

    clusters = {frozenset([vertex]) for vertex in range(count)}
    for done in range(count - 1):
        best = max(itertools.combinations(clusters, 2), key=similarity)
        assert similarities[done] == pytest.approx(similarity(best), rel=1e-5)
        if not similarity(best):
            break
        clusters = clusters - set(best) | {best[0] | best[1]}
        assert parts(roots(pairs[: done + 1], count)) == clusters
    assert len(set(roots(pairs, count))) == 1


def test_unrelated_parts_make_a_shallow_tree():
    pairs, _ = average_link(np.zeros(65, int), np.zeros(0, np.int32), np.zeros(0, np.float32), np.ones(64))
    assert [len(part) for part in parts(roots(pairs[:-3], 64))] == [16] * 4


def test_no_vector_keeps_so_many_followers_that_linking_turns_quadratic():
    count = 5000
    star = Lists.of(np.arange(count + 1), np.append(1, np.zeros(count - 1)), np.full(count, 0.9))
    edges = graph._graph(star, np.arange(count), np.zeros(count, int), np.arange(count, dtype=np.int32))
    assert np.diff(edges.indptr).max() <= graph.MOST_FOLLOWERS + 1 and connected_components(edges)[0] == 1
