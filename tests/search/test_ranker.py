"""The default ranker against a slow twin on dense arrays."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array

from trsm_search.corpus.records import Bags
from trsm_search.corpus.terms import NEAR_COPY, block_of
from trsm_search.numerics.arrays import Lists, Matches, frozen
from trsm_search.numerics.bits import best_places
from trsm_search.numerics.compiled import kernel
from trsm_search.search import weights as defaults
from trsm_search.search.blending import LENDERS
from trsm_search.search.cluster_first import leaf_weights
from trsm_search.search.head import FEEDBACK_DOCUMENTS, FEEDBACK_POWER, FEEDBACK_WORDS, HALF_STAND_IN, WORDS_READ
from trsm_search.search.ranker import HEAD, SignalRanker
from trsm_search.search.signals import SIGNALS
from trsm_search.search.word_scores import WeightedQuery

BASE, ROWS, OLD_WORDS, WORDS = 700, 800, 4400, 4500  # more words than the hash tables have buckets

# Places and substitutes have their own tests.
WEIGHTS = defaults.WEIGHTS | dict.fromkeys(SIGNALS.keys() - {"feedback"}, 0) | {"stand_ins": 1}


class World:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.shares = random.permutation(0.6 / np.arange(1, WORDS + 1) ** 0.7)
        chances = np.tile(self.shares, (ROWS, 1))
        chances[::50] *= 20  # too long to be read in full
        self.impacts = (0.2 + 2 * random.random(chances.shape, np.float32)) * (random.random(chances.shape) < chances)
        self.impacts[1:200:2] = 1.1 * self.impacts[:200:2]  # near-copies
        self.impacts[:BASE, OLD_WORDS:] = 0
        self.idf, self.burstiness = 0.5 + 4 * random.random(WORDS), 0.5 + random.random(OLD_WORDS)
        self.cosines = random.random((ROWS, BASE)) * (random.random((ROWS, BASE)) < 0.02)
        idf, neighbours = frozen(self.idf, np.float32), csr_array(self.cosines)
        base, tail = csr_array(self.impacts[:BASE, :OLD_WORDS]), csr_array(self.impacts[BASE:])
        self.bags = Bags(
            block_of(base, idf[:OLD_WORDS], Lists.from_matrix(neighbours[:BASE]), BASE, 0),
            block_of(tail, idf, Lists.from_matrix(neighbours[BASE:]), BASE, BASE),
            idf,
            frozen(self.burstiness, np.float32),
        )
        leaf_of, sizes = np.arange(ROWS) % 80, np.full(80, 10)
        snapshot = SimpleNamespace(collection=SimpleNamespace(bags=self.bags))
        membership = SimpleNamespace(snapshot=snapshot, leaf_of=leaf_of, tree=SimpleNamespace(leaves=range(80)))
        self.ranker = SignalRanker(membership, leaf_weights(base, leaf_of[:BASE], sizes), None)

    def fast(self, typed, matches, by_words, given=None, head=HEAD):
        query = SimpleNamespace(
            weighted=typed, weights=WEIGHTS, bags=self.bags, may_be_title=False, by_words=lambda found: by_words
        )
        return self.ranker.rank(query, matches, head, given)

    def words(self, count):
        chances = self.shares**2
        return self.random.choice(WORDS, count, replace=False, p=chances / chances.sum()).astype(np.int32)

    def typed(self, count):
        members = np.concatenate([np.zeros(0, np.int32), *(self.words(25) for _ in range(count))])
        classes = Lists(np.arange(count + 1) * 25, members, self.random.random(len(members), np.float32))
        return WeightedQuery(
            self.words(count), 0.5 + self.random.random(count, np.float32), classes, np.sort(self.words(3))
        )

    def matches(self, count):
        rows = np.sort(self.random.choice(ROWS, count, replace=False)).astype(np.int32)
        return Matches(rows, self.random.normal(4, 3, count)), 6 * self.random.random(count)

    def weights(self, typed):
        idf, burstiness = self.idf[typed.words], np.append(self.burstiness, np.ones(WORDS - OLD_WORDS))[typed.words]
        weights = typed.boosts * idf ** WEIGHTS["rarity"] * burstiness ** WEIGHTS["burstiness"]
        return weights * (typed.boosts @ (idf + 1)) / (weights.sum() or 1)

    def slow(self, typed, matches, by_words, given=None, head=HEAD):
        """The scores, and the feedback vector and lent scores that related rows are given."""
        impacts, weights = self.impacts[matches.rows], self.weights(typed)
        explained = np.minimum(matches.scores, by_words).clip(0)
        own = (1 - WEIGHTS["plain"]) * impacts[:, typed.words] @ weights + WEIGHTS["plain"] * explained
        held = impacts[:, typed.words] > 0

        def with_credit(credit):
            covered = np.minimum((held @ weights + credit) / (weights.sum() or 1), 1)
            return (own + credit) * (1 - WEIGHTS["coverage"] + WEIGHTS["coverage"] * covered)

        first = with_credit(0)
        in_head = best(first + matches.scores - explained, head) > 0
        read = np.array([row * (best(row * self.idf, WORDS_READ) > 0) for row in impacts]).reshape(-1, WORDS)
        read *= in_head[:, None]
        classes = np.zeros((len(weights), WORDS))
        for at in range(len(weights)):
            members, strengths = typed.stand_ins.at(at)
            classes[at, members] = strengths * ~np.isin(members, typed.blocked)
        support = read @ classes.T * (read[:, typed.words] == 0)
        scores = with_credit(WEIGHTS["stand_ins"] * (support / (support + HALF_STAND_IN)) @ weights)

        if given is None:
            leaders = best(first * in_head, FEEDBACK_DOCUMENTS)
            lengths = np.linalg.norm(read * self.idf, axis=1).clip(1e-9)
            units = (read * self.idf / lengths[:, None])[leaders > 0]
            copies = np.ones(len(leaders))
            copies[leaders > 0] = (units @ units.T > NEAR_COPY).sum(axis=1).clip(1)
            feedback = (leaders**FEEDBACK_POWER / copies / lengths) @ (read * self.idf)
            feedback[typed.blocked] = 0
            feedback = best(feedback, FEEDBACK_WORDS)
            feedback *= WEIGHTS["feedback"] * leaders.max(initial=0) / (read @ feedback).max(initial=1e-99)
            lent = np.zeros(ROWS)
            lent[matches.rows] = best((scores + read @ feedback) * in_head, LENDERS)
        else:
            feedback, lent = given
        shares = (self.cosines * (self.cosines <= NEAR_COPY))[matches.rows] ** 2
        borrowed = shares @ lent[:BASE] ** 2 / shares.sum(axis=1).clip(1e-12)
        smoothed = np.sqrt((scores + read @ feedback) ** 2 + WEIGHTS["neighbours"] * borrowed)
        final = matches.scores - explained + smoothed / (1 + WEIGHTS["feedback"])
        for lender in (
            np.flatnonzero((lent[matches.rows] > 0) & held.all(axis=1) & (matches.rows < BASE)) if given is None else ()
        ):
            before = first + matches.scores - explained
            behind = (shares[:, matches.rows[lender]] > 0) & ~held.all(axis=1) & (before < before[lender])
            final[behind] = np.minimum(final[behind], final[lender] - 0.01 * lent[matches.rows[lender]])
        return final, (feedback, lent)


def best(values, count):
    """The values, with all but the `count` highest positive ones made zero."""
    kept = values.clip(0)
    kept[np.argsort(-values, kind="stable")[count:]] = 0
    return kept


@pytest.fixture(scope="module")
def world():
    return World(0)


@pytest.mark.parametrize("word_count", [0, 1, 2, 6, 40])
@pytest.mark.parametrize("match_count", [0, 1, 30, 500])
def test_the_ranker_equals_the_slow_ranking(world, word_count, match_count):
    world.random = np.random.default_rng([word_count, match_count])
    typed, matches, related = world.typed(word_count), world.matches(match_count), world.matches(300)
    reranking = world.fast(typed, *matches)
    expected, given = world.slow(typed, *matches)
    assert reranking.scores == pytest.approx(expected, rel=1e-4, abs=1e-4)
    expected, _ = world.slow(typed, *related, given)
    assert world.fast(typed, *related, reranking).scores == pytest.approx(expected, rel=1e-4, abs=1e-4)
    assert not np.isin(reranking.head.reading.words, typed.blocked).any()


def test_a_narrowed_search_reads_fewer_matches(world):
    typed, matches = world.typed(5), world.matches(400)
    expected, _ = world.slow(typed, *matches, head=64)
    assert world.fast(typed, *matches, head=64).scores == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_nearness_equals_the_slow_one(world):
    typed, expected = world.typed(8), np.zeros(80)
    for rows in (np.arange(BASE), np.arange(BASE, ROWS)):
        for leaf in range(80):
            norms = np.linalg.norm(world.impacts[rows[rows % 80 == leaf]][:, typed.words], 3, axis=0)
            expected[leaf] += norms @ world.weights(typed) / 10 ** (1 / 3)
    assert world.ranker.nearness(typed, WEIGHTS).clip(0) == pytest.approx(expected, rel=1e-4)


def test_leaves_without_a_typed_word_follow_by_their_distance_from_the_nearest(world):
    word = np.flatnonzero(np.count_nonzero(world.impacts, axis=0) == 1)[0]
    leaf = world.impacts[:, word].argmax() % 80
    order = np.argsort(-world.ranker.nearness(world.typed(1)._replace(words=np.array([word], np.int32)), WEIGHTS))
    assert order[0] == leaf
    assert np.all(np.diff(abs(order - leaf)) >= 0)


def test_best_places_with_ties_zeros_and_infinity():
    compiled = kernel(lambda scores, count: best_places(scores, count))
    random = np.random.default_rng(0)
    for _ in range(300):
        scores = random.choice([-1, 0, 1e-40, 1, 1.0000001, 2, 3, np.inf], random.integers(30)).astype(np.float32)
        count = int(random.integers(1, 20))
        assert compiled(scores, count).tolist() == np.flatnonzero(best(scores, count)).tolist()
