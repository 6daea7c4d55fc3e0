"""All that is learned from an index."""

from typing import NamedTuple

from trsm_search.clusters.lineage import NO_LINEAGE, Lineage
from trsm_search.clusters.tree import NO_TREE, Tree
from trsm_search.corpus.links import Links
from trsm_search.corpus.records import NO_BASE, Base
from trsm_search.numerics.arrays import Lists
from trsm_search.thesaurus.relation import Relation


class Model(NamedTuple):
    tag: str  # starts the id of every cluster that is new in this model
    base: Base
    relation: Relation
    tree: Tree
    leaf_words: Lists  # what the preset's ranker needs to find the nearest leaves
    links: Links | None = None
    lineage: Lineage = NO_LINEAGE
    preset: str = "default"  # which built the tree


# What an index has when it has no usable model. It knows no field, so every term is read from the source.
NO_MODEL = Model("", NO_BASE, Relation(Lists.empty(), 0), NO_TREE, Lists.empty())
