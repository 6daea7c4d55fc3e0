"""The paper preset's ranking: similarity of the query to documents enriched by equation 4."""

import numpy as np

from trsm_search.arrays import Array, Lists
from trsm_search.clustering.paper import similarity
from trsm_search.ranking.corpus import Typed
from trsm_search.ranking.expansion import Reranking
from trsm_search.ranking.matching import Matches


class PaperRanker:
    """Has the methods of the default Ranker. The query keeps its own words: it is the documents that are enriched."""

    def __init__(self, enriched: Lists, rarity: Array, representatives: Lists, measure: str) -> None:
        self.enriched = enriched  # word -> rows, with equation 4's weights; each row has unit length
        self.rarity = rarity  # log(M / f(t)), by word
        self.leaves = Lists.from_matrix(representatives.matrix(len(rarity)).T.tocsr())  # word -> leaves, likewise
        self.leaf_count, self.row_count = representatives.size, int(enriched.ids.max(initial=-1)) + 1
        self.measure = measure

    def nearness(self, typed: Typed) -> Array:
        """The query's similarity to each leaf's representative, which is what gamma bounds."""
        return self._similarities(typed, self.leaves, self.leaf_count)

    def rerank(self, typed: Typed, matches: Matches, by_words: Array, narrowed: bool = False) -> Reranking:
        return Reranking(self._scores(typed, matches, by_words))

    def score_related(self, typed: Typed, reranking: Reranking, related: Matches, by_words: Array) -> Reranking:
        return Reranking(self._scores(typed, related, by_words))

    def _scores(self, typed: Typed, found: Matches, by_words: Array) -> Array:
        count = max(self.row_count, found.rows.max(initial=0) + 1)
        # The paper has no phrases or other clauses. They keep Whoosh's scores, against 1 for the words' best.
        others = (found.scores - by_words) / (np.abs(by_words).max(initial=0) or 1)
        return self._similarities(typed, self.enriched, count)[found.rows] + others

    def _similarities(self, typed: Typed, by_word: Lists, count: int) -> Array:
        """The query is weighted by equation 4, where a boost counts as a frequency; below 1 it scales the weight."""
        weights = (np.minimum(typed.weights, 1) + np.log(np.maximum(typed.weights, 1))) * self.rarity[typed.words]
        products = np.zeros(count)
        for word, weight in zip(typed.words, weights / (np.linalg.norm(weights) or 1), strict=True):
            holders, held = by_word.at(word)
            products[holders] += weight * held
        return similarity(products, 1.0, 1.0, measure=self.measure)
