"""Our order for some candidates: score their words, let each signal score the best of them, and blend."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from trsm_search.clusters.membership import Membership
from trsm_search.corpus.links import Links
from trsm_search.numerics.arrays import Array, Lists, Matches
from trsm_search.numerics.cache import lazy
from trsm_search.numerics.compiled import kernel
from trsm_search.search.blending import put_first, with_neighbours
from trsm_search.search.cluster_first import leaf_nearness, leaf_weights
from trsm_search.search.head import Head
from trsm_search.search.proximity import IS_TITLE
from trsm_search.search.rewriting import RewrittenQuery
from trsm_search.search.signals import SIGNALS
from trsm_search.search.word_scores import WeightedQuery, WordScores, score_words

HEAD = 256  # only this many of the best candidates are read, so the costly steps do not grow with the index


class Scores(NamedTuple):
    scores: Array  # float64, one for each candidate
    head: Head | None = None  # what the signals saw
    lenders: tuple[Array, Array] | None = None  # the rows that lend to their neighbours, and what each lends


class Ranker(Protocol):
    """What a preset ranks with."""

    takes_gamma: bool  # whether nearness is a similarity from 0 to 1

    def nearness(self, query: WeightedQuery, weights: Mapping[str, float]) -> Array:
        """How near each leaf is to the query."""

    def rank(self, query: RewrittenQuery, found: Matches, head_size: int, matches: Scores | None = None) -> Scores:
        """Score some candidates anew. Only matches give feedback or lend, so related ones are given the `matches`."""


class SignalRanker:
    """The default preset's ranker. `leaf_words` has the base's weight of each word in each leaf."""

    takes_gamma = False

    def __init__(self, membership: Membership, leaf_words: Lists, links: Links | None) -> None:
        self._links = links
        self._membership, self._leaf_words, self._bags = membership, leaf_words, membership.snapshot.collection.bags

    def nearness(self, query: WeightedQuery, weights: Mapping[str, float]) -> Array:
        leaves, count = (self._leaf_words, self._tail_leaf_words), len(self._membership.tree.leaves)
        return leaf_nearness(
            leaves, count, query, self._bags.idf, self._bags.burstiness, weights["rarity"], weights["burstiness"]
        )

    def rank(self, query: RewrittenQuery, found: Matches, head_size: int, matches: Scores | None = None) -> Scores:
        bags, weights = self._bags, query.weights
        first = weights["rarity"], weights["burstiness"], weights["plain"], weights["coverage"]
        postings, statistics = (bags.base.postings, bags.tail.postings), (bags.idf, bags.burstiness)
        by_words = query.by_words(found)
        words = WordScores(*score_words(postings, statistics, query.weighted, found, by_words, head_size, first))
        head = Head(query, found.rows, words, weights, self._links, matches.head if matches else None)
        found_values, factors = [head.scores], [1.0]
        for name, signal in SIGNALS.items():
            if weights[name] and (values := signal(head)) is not None:
                found_values.append(values)
                factors.append(weights[name])
        blended = _weighted_sum(np.array(found_values, np.float32), np.array(factors))
        # Feedback has made the words' scores larger, so they are brought back to the scale of the part that is kept.
        borrowers, shrink = (bags.base.borrowers, bags.tail.borrowers), 1 / (1 + weights["feedback"])
        given = matches.lenders if matches else None
        scores, lenders, lent = with_neighbours(
            borrowers, words, (head.rows, blended), given, weights["neighbours"], shrink
        )
        if not matches and query.may_be_title and (titled := head.proximity[IS_TITLE].nonzero()[0]).size:
            places = words.head[titled]
            if query.text is None:  # what an application's own clauses favour stays ahead
                places = places[words.kept[places] >= words.kept.max() - 1e-6]
            put_first(scores, places)
        return Scores(scores, head, (lenders, lent))

    @lazy
    def _tail_leaf_words(self) -> Lists:
        leaf_of, tail = self._membership.leaf_of, self._bags.tail.vectors
        if not tail.size:
            return Lists.empty()
        return leaf_weights(tail.matrix(len(self._bags.idf)), leaf_of[-tail.size :], np.bincount(leaf_of))


@kernel
def _weighted_sum(values: Array, factors: Array) -> Array:
    """Compiled, since numpy takes longer to start on arrays this short than to finish them."""
    sums = np.zeros(values.shape[1], np.float32)
    for row, factor in enumerate(factors):
        for at in range(len(sums)):
            sums[at] += factor * values[row, at]
    return sums
