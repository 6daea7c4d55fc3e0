"""The choice of leaves and of runs, against a plain sort."""

import math

import numpy as np
import pytest
from whoosh.query import Every

import trsm_search
from tests import support
from trsm_search.search import cluster_first, runs
from trsm_search.search.word_scores import word_weights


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


@pytest.fixture
def large(ix, monkeypatch):
    """An index that is searched by runs, with a tail and a deletion."""
    monkeypatch.setattr(runs, "LEAST_ROWS", 0)
    later = [{"id": f"z{number}", "body": "zeppelin kidney"} for number in range(70)]
    support.add(ix.whoosh_index, support.documents(600, seed=2))
    ix = trsm_search.augment(ix)
    support.add(ix.whoosh_index, [*support.documents(100, seed=1), *later])
    with ix.whoosh_index.writer() as writer:
        writer.delete_by_term("id", "z3")
    with ix.searcher(expand=False) as searcher:
        yield searcher


@pytest.mark.parametrize("text", ["kidney", "zeppelin", "heart failure report", "engine orbit zeppelin"])
@pytest.mark.parametrize("share", [0.05, 0.3, 0.99])
def test_the_runs_with_the_highest_bounds_are_searched(large, text, share):
    narrowed, full = (large.search_text(text, cluster_share=each, limit=None) for each in (share, None))
    query, snapshot = narrowed._ranking.query, narrowed._ranking.snapshot
    bags, base, words = query.bags, snapshot.base_rows, query.weighted.words.tolist()
    weights = word_weights(query.weighted, bags.idf, bags.burstiness, *map(query.weights.get, ("rarity", "burstiness")))
    parts = range(base), range(base, len(snapshot.live))
    every = [part[first : first + runs.RUN] for part in parts for first in range(0, len(part), runs.RUN)]

    def bound(run):
        vectors = [dict(zip(*map(np.ndarray.tolist, bags.vector(row)), strict=True)) for row in run]
        return sum(w * max(vector.get(word, 0) for vector in vectors) for word, w in zip(words, weights, strict=True))

    best = [run for run in sorted(every, key=bound, reverse=True)[: math.ceil(share * len(every))] if bound(run)]
    searched = {int(snapshot.docnums[row]) for run in best for row in run} - {-1}
    assert narrowed.top_n == [hit for hit in full.top_n if hit[1] in searched]
    assert narrowed.share_searched == len(searched) / large.doc_count()
    leaves = {hit["cluster"] for hit in large.search(Every(), filter=searched, limit=None)}
    assert sorted(narrowed.clusters_searched) == sorted(leaves)


def test_runs_that_hold_too_few_visible_matches_give_way_to_leaves(large):
    visible = set(sorted(large.search_text("report", limit=None).docs())[::20])
    assert len(large.search_text("report", cluster_share=0.01, filter=visible)) >= 10


def test_no_cluster_is_named_for_a_word_that_no_document_holds(ix):
    with ix.searcher() as searcher:
        assert searcher.search_text("zeppelin", cluster_share=0.1).clusters_searched == []
