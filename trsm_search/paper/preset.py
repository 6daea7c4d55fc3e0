"""`preset="paper"`: every step of learning and ranking as Kawasaki, Nguyen and Ho (2000) printed it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from trsm_search.clusters.membership import Membership
from trsm_search.clusters.tree import Tree
from trsm_search.corpus.collection import Collection
from trsm_search.corpus.links import Links
from trsm_search.corpus.records import Base
from trsm_search.corpus.terms import Counts, TermMatrix, word_counts
from trsm_search.numerics.arrays import Array, Lists, Matrix
from trsm_search.paper import clustering
from trsm_search.paper.equations import extended_weights, paper_relation
from trsm_search.paper.ranking import PaperRanker
from trsm_search.search.ranker import Ranker
from trsm_search.thesaurus.relation import Origin, Relation

THETA = 15


class PaperPreset(NamedTuple):
    sigma: float
    similarity: str

    @property
    def origin(self) -> Origin:
        return Origin.PRINTED

    def check_size(self, documents: int) -> None:
        clustering.check_size(documents)

    def field_weights(self, matrix: TermMatrix) -> list[float]:
        return [1.0] * matrix.field_count

    def relation(self, counts: Counts, theta: int | None) -> Relation:
        return paper_relation(counts.every, theta or THETA)

    def tree(self, counts: Counts, relation: Relation, advance: Callable[[], None]) -> tuple[Array, Tree, Lists]:
        vectors = extended_weights(counts.distinct, counts.holders, counts.every.shape[0], relation.classes)
        order, tree = clustering.build_tree(vectors, copies=counts.copies, measure=self.similarity)
        return order, tree, Lists.empty(len(counts.copies))

    def leaf_words(self, base: Base, classes: Lists, tree: Tree) -> Lists:
        own, enriched = _weights(base, classes)
        return clustering.representatives(Lists.from_matrix(own), enriched, tree, sigma=self.sigma)

    def ranker(self, membership: Membership, classes: Lists, leaf_words: Lists, links: Links | None) -> Ranker:
        collection = membership.snapshot.collection
        # Upper approximations are nearly dense, and a search must not refuse an index that has outgrown the preset.
        is_small = collection.row_count <= clustering.MAX_DOCUMENTS
        enriched, _, holders = _enriched(collection, classes if is_small else Lists.empty())
        rarity = np.log(max(collection.row_count, 1) / np.maximum(holders, 1))
        return PaperRanker(Lists.from_matrix(enriched.T.tocsr()), rarity, leaf_words, self.similarity)

    def representative(self, base: Base, classes: Lists) -> Callable[[Array], tuple[Array, Array]]:
        matrices = cache(lambda: _weights(base, classes))

        def of(rows: Array) -> tuple[Array, Array]:
            own, enriched = (matrix[rows] for matrix in matrices())
            words, weights = clustering.representative(Lists.from_matrix(own), enriched, sigma=self.sigma)
            order = np.argsort(-weights, kind="stable")
            return words[order], weights[order]

        return of


def _enriched(collection: Collection, classes: Lists) -> tuple[Matrix, Matrix, Array]:
    """Each row weighted by equation 4, its counts, and how many rows hold each word."""
    counts = word_counts(collection.by_row(), [1.0] * collection.field_count)
    holders = np.bincount(counts.indices, minlength=collection.word_count)
    return extended_weights(counts, holders, collection.row_count, classes), counts, holders


def _weights(base: Base, classes: Lists) -> tuple[Matrix, Matrix]:
    """Equation 4's weights of the words that each base row really holds, and of all its upper approximation."""
    enriched, counts, _ = _enriched(Collection(base, []), classes)
    return enriched.multiply(counts.astype(bool)).tocsr(), enriched
