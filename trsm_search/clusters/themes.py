"""The top of the tree: a few dozen themes, in which every document is with the centroid that it is nearest to.

A neighbour graph finds what the themes are but misplaces many documents. So its clusters are only a draft: they are
merged into broad themes, documents are reassigned among those, and the same is done inside them, level by level. A
document never leaves its theme of the level above, so the levels nest.
"""

import itertools
from typing import NamedTuple

import numpy as np

from trsm_search.clusters.centroids import Centroids
from trsm_search.clusters.linkage import roots
from trsm_search.numerics.arrays import Array, Lists

DRAFT_GROUPS = 56
FIRST_LEVELS = (4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 48)  # the clearest is taken: some collections have no broad themes
GROWTH = 3  # of the number of themes, from one level to the next
ROUNDS = 6
DISCOUNT = 0.3  # of a centroid's mean cosine: a diffuse group is a little like everything


class Level(NamedTuple):
    """What assigns documents at one level."""

    centroids: Centroids
    parents: Array  # by group: its group one level up
    offsets: Array
    mixing: Array | None  # from the cosines and a constant to least-squares estimates of membership

    @classmethod
    def of(cls, vectors: Lists, word_count: int, groups: Array, above: Array, mixed: bool) -> tuple["Level", Array]:
        """The level that these groups teach, and the cosines of their own documents."""
        centroids = Centroids.of(vectors, word_count, groups)
        cosines = centroids.cosines(vectors, groups)
        level = cls(centroids, _parents(groups, above), DISCOUNT * cosines.mean(axis=0), None)
        if mixed:
            features = level._features(cosines).astype(np.float64)
            squares = np.einsum("ri,rj->ij", features, features) + 1e-3 * np.eye(features.shape[1])
            sums = np.array([np.bincount(groups, feature) for feature in features.T])
            level = level._replace(mixing=np.linalg.solve(squares, sums).astype(np.float32))
        return level, cosines

    def choose(self, cosines: Array, above: Array) -> Array:
        """Each document's best group among those under its group one level up."""
        scores = cosines - self.offsets
        if self.mixing is not None:
            # Related themes draw each other's documents; the regression learns what to allow for that.
            features = self._features(cosines)
            scores = features[:, :-1] + np.einsum("ri,ij->rj", features, self.mixing)
        return np.where(above[:, None] == self.parents, scores, -np.inf).argmax(axis=1)

    def _features(self, cosines: Array) -> Array:
        scores = cosines - self.offsets
        lengths = np.sqrt(np.einsum("rg,rg->r", scores, scores))
        return np.column_stack([scores / np.maximum(lengths, 1e-9)[:, None], np.ones(len(scores), np.float32)])


class Themes(NamedTuple):
    groups: Array  # by document learned from: its finest theme
    merges: Array  # of the themes, numbered as in SciPy
    levels: list[Level]  # broadest first

    def assign(self, vectors: Lists) -> Array:
        """The finest themes of other documents."""
        groups, strangers = np.zeros(vectors.size, np.int64), np.full(vectors.size, -1)
        for level in self.levels:
            groups = level.choose(level.centroids.cosines(vectors, strangers), groups)
        return groups


def learn_themes(vectors: Lists, word_count: int, draft: Array) -> Themes:
    """Themes from unit vectors and a draft of their groups."""
    above = np.zeros(vectors.size, np.int64)
    draft, _ = _reassigned(vectors, word_count, _numbered(draft), above, ROUNDS)
    levels: list[Level] = []
    partitions = []
    while True:
        centroids = Centroids.of(vectors, word_count, draft)
        merges = centroids.merges(_parents(draft, above))
        if not levels:
            counts = [count for count in FIRST_LEVELS if count <= len(centroids.sizes)] or [1]
            wanted = max(counts, key=lambda count: _clarity(vectors, word_count, _cut(merges, count)[draft]))
        above, level = _reassigned(vectors, word_count, _cut(merges, wanted)[draft], above, ROUNDS, mixed=True)
        levels.append(level)
        partitions.append(above)
        if 1.25 * wanted >= len(centroids.sizes):
            return Themes(above, _nested_merges(vectors, word_count, partitions), levels)
        draft, wanted = _redrafted(vectors, word_count, draft, centroids, above), GROWTH * wanted


def _reassigned(
    vectors: Lists, word_count: int, groups: Array, above: Array, rounds: int, *, mixed: bool = False
) -> tuple[Array, Level]:
    """Move documents to their best groups until they settle. The level's groups are those returned, none empty."""
    for done in itertools.count(1):  # past `rounds`, each round empties a group, so this ends
        level, cosines = Level.of(vectors, word_count, groups, above, mixed)
        before, groups = groups, _numbered(level.choose(cosines, above))
        if groups.max() == before.max() and (done >= rounds or np.mean(groups != before) < 0.001):
            break
    return groups, level


def _clarity(vectors: Lists, word_count: int, groups: Array) -> float:
    """The silhouette by centroids: how far a document's best group leads its second, on average."""
    if not groups.max():
        return 0.0
    cosines = Centroids.of(vectors, word_count, groups).cosines(vectors, groups)
    scores = np.sort(cosines - DISCOUNT * cosines.mean(axis=0), axis=1)
    return float(np.mean((scores[:, -1] - scores[:, -2]) / (np.abs(scores[:, -1]) + 1e-3)))


def _redrafted(vectors: Lists, word_count: int, draft: Array, centroids: Centroids, above: Array) -> Array:
    """A draft that nests in `above`: each group follows most of its documents, and the rest find another."""
    votes = np.zeros((len(centroids.sizes), above.max() + 1), np.int64)
    np.add.at(votes, (draft, above), 1)
    scores = np.where(above[:, None] == votes.argmax(axis=1), centroids.cosines(vectors, draft), -1)
    return _reassigned(vectors, word_count, _numbered(scores.argmax(axis=1) * votes.shape[1] + above), above, 1)[0]


def _nested_merges(vectors: Lists, word_count: int, levels: list[Array]) -> Array:
    """Merge the finest groups into those of each broader level in turn, and at last into one."""
    count = int(levels[-1].max()) + 1
    pairs, number = np.zeros((0, 2), np.int64), np.arange(count)
    for groups, above in zip(levels[::-1], [*levels[-2::-1], levels[0] * 0], strict=True):
        parents = _parents(groups, above)
        merges = Centroids.of(vectors, word_count, groups).merges(parents)[: len(parents) - parents.max() - 1]
        number = np.append(number, count + len(pairs) + np.arange(len(merges)))
        pairs = np.vstack([pairs, number[merges]])
        number = number[_parents(parents, roots(merges, len(parents)))]
    return pairs


def _cut(merges: Array, count: int) -> Array:
    return _numbered(roots(merges[: max(len(merges) + 1 - count, 0)], len(merges) + 1))


def _parents(groups: Array, above: Array) -> Array:
    """For each group, the value of `above` that its members share."""
    parents = np.zeros(groups.max() + 1, np.int64)
    parents[groups] = above
    return parents


def _numbered(groups: Array) -> Array:
    """The same groups, numbered from 0 with no gaps."""
    return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
