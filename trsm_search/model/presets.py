"""The steps of learning and ranking that differ between the default preset and the paper's."""

from collections.abc import Callable

import numpy as np

from trsm_search.clusters import agglomeration
from trsm_search.clusters.graph import NEIGHBOURS
from trsm_search.clusters.membership import Membership
from trsm_search.clusters.neighbours import nearest_neighbours
from trsm_search.clusters.tree import Tree
from trsm_search.corpus.links import Links
from trsm_search.corpus.records import Base
from trsm_search.corpus.terms import Counts, TermMatrix, field_weights
from trsm_search.model.settings import Settings
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.paper.preset import PaperPreset
from trsm_search.search.cluster_first import leaf_weights
from trsm_search.search.ranker import Ranker, SignalRanker
from trsm_search.thesaurus import enriching
from trsm_search.thesaurus.learning.cooccurrence import document_topics
from trsm_search.thesaurus.learning.whole import learn_relation
from trsm_search.thesaurus.relation import Origin, Relation


class DefaultPreset:
    origin = Origin.LEARNED

    def check_size(self, documents: int) -> None:
        """Any number is allowed."""

    def field_weights(self, matrix: TermMatrix) -> list[float]:
        return field_weights(matrix)

    def relation(self, counts: Counts, theta: int | None) -> Relation:
        return learn_relation(counts.distinct, counts.terms, counts.text, theta)

    def tree(self, counts: Counts, relation: Relation, advance: Callable[[], None]) -> tuple[Array, Tree, Lists]:
        """The distinct documents in tree order, their tree, and each one's nearest neighbours."""
        # Clusters are of whole documents, and come out better from words that share those than from passages' topics.
        classes = document_topics(counts.distinct, relation.theta) if relation.passages else relation.classes
        vectors = enriching.enrich(counts.impacts, counts.idf, classes)
        advance()
        neighbours = nearest_neighbours(vectors, NEIGHBOURS)
        advance()
        return *agglomeration.build_tree(vectors, neighbours, copies=counts.copies), neighbours

    def leaf_words(self, base: Base, classes: Lists, tree: Tree) -> Lists:
        leaf_of = tree.leaf_of_rows()
        return leaf_weights(base.block.vectors.matrix(base.vocabulary.size), leaf_of, np.bincount(leaf_of))

    def ranker(self, membership: Membership, classes: Lists, leaf_words: Lists, links: Links | None) -> Ranker:
        return SignalRanker(membership, leaf_words, links)

    def representative(self, base: Base, classes: Lists) -> None:
        """It has none of its own, so a cluster is represented by its centroid."""


def preset_of(settings: Settings) -> DefaultPreset | PaperPreset:
    return PaperPreset(settings.sigma, settings.similarity) if settings.preset == "paper" else DefaultPreset()


def origin_of(settings: Settings) -> Origin:
    return Origin.GIVEN if settings.given_thesaurus else preset_of(settings).origin
