"""The paper preset's ranking: similarity of the query to documents enriched by equation 4."""

from collections.abc import Mapping

import numpy as np

from trsm_search.numerics.arrays import Array, Lists, Matches
from trsm_search.paper.clustering import similarity
from trsm_search.search.ranker import Scores
from trsm_search.search.rewriting import RewrittenQuery
from trsm_search.search.word_scores import WeightedQuery


class PaperRanker:
    """The query keeps its own words: it is the documents that are enriched."""

    takes_gamma = True

    def __init__(self, enriched: Lists, rarity: Array, representatives: Lists, measure: str) -> None:
        self.enriched = enriched  # word -> rows, with equation 4's weights; each row has unit length
        self.rarity = rarity  # log(M / f(t)), by word
        self.leaves = Lists.from_matrix(representatives.matrix(len(rarity)).T.tocsr())  # word -> leaves, likewise
        self.leaf_count, self.row_count = representatives.size, int(enriched.ids.max(initial=-1)) + 1
        self.measure = measure

    def nearness(self, query: WeightedQuery, weights: Mapping[str, float]) -> Array:
        """The query's similarity to each leaf's representative, which is what gamma bounds."""
        return self._similarities(query, self.leaves, self.leaf_count)

    def rank(self, query: RewrittenQuery, found: Matches, head_size: int, matches: Scores | None = None) -> Scores:
        count, by_words = max(self.row_count, found.rows.max(initial=0) + 1), query.by_words(found)
        # The paper has no phrases or other clauses. They keep their plain scores, against 1 for the words' best.
        others = (found.scores - by_words) / (np.abs(by_words).max(initial=0) or 1)
        return Scores(self._similarities(query.weighted, self.enriched, count)[found.rows] + others)

    def _similarities(self, query: WeightedQuery, by_word: Lists, count: int) -> Array:
        """The query is weighted by equation 4, where a boost counts as a frequency; below 1 it scales the weight."""
        weights = (np.minimum(query.boosts, 1) + np.log(np.maximum(query.boosts, 1))) * self.rarity[query.words]
        products = np.zeros(count)
        for word, weight in zip(query.words, weights / (np.linalg.norm(weights) or 1), strict=True):
            holders, held = by_word.at(word)
            products[holders] += weight * held
        return similarity(products, 1.0, 1.0, measure=self.measure)
