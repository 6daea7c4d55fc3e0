"""Clustering as printed in Kawasaki, Nguyen and Ho (2000), section 3. Time and memory are quadratic."""

import itertools

import numpy as np

from trsm_search.clusters import layout
from trsm_search.clusters.linkage import average_link, complete_graph
from trsm_search.clusters.tree import Tree
from trsm_search.errors import LimitError, OptionError
from trsm_search.numerics.arrays import Array, Lists, Matrix
from trsm_search.numerics.compiled import over_blocks

MAX_DOCUMENTS = 12_000  # 8 bytes a pair: 1.2 GB


def check_size(documents: int) -> None:
    """Refuse a collection whose matrix of similarities would be too large."""
    if documents > MAX_DOCUMENTS:
        raise LimitError(
            f'The "paper" preset compares every pair of documents and takes at most {MAX_DOCUMENTS:,}, '
            f'not {documents:,}: use the "default" preset.'
        )


def similarity(products: Array, squares: Array | float, other_squares: Array | float, *, measure: str) -> Array:
    """Cosine, Dice or Jaccard, from inner products x·y and squared lengths x·x and y·y, which broadcast.

    A zero vector is similar to nothing.
    """
    if measure == "cosine":
        divisor = np.sqrt(squares * other_squares)
    elif measure == "dice":
        divisor = np.add(squares, other_squares) / 2
    elif measure == "jaccard":
        divisor = squares + other_squares - products
    else:
        raise OptionError("measure", "cosine, dice or jaccard", measure)
    return products / np.where(divisor > 0, divisor, 1)


def build_tree(vectors: Matrix, *, copies: Array, measure: str = "cosine") -> tuple[Array, Tree]:
    """Figure 1: merge the two most similar clusters, by group-average link, until one is left.

    The vectors are upper approximations weighted by equation 4, and vector i stands for copies[i] rows. The paper does
    not say how it cuts the tree: leaves are the largest clusters of the same size as in the default preset.
    """
    count = vectors.shape[0]
    check_size(count)
    squares = vectors.multiply(vectors).sum(axis=1)
    sums = np.zeros((count, count), np.float32)  # of the similarities between two vectors' copies

    def compare(start: int, stop: int) -> None:
        products = vectors[:stop] @ vectors[start:stop].T.toarray(order="C")
        block = similarity(products, squares[:stop, None], squares[start:stop], measure=measure)
        sums[:stop, start:stop] = block * copies[:stop, None] * copies[start:stop]
        sums[start:stop, :start] = sums[:start, start:stop].T

    over_blocks(compare, count, 128)
    pairs, _ = average_link(*complete_graph(sums), copies)
    return layout.lay_out(pairs, copies, layout.leaf_size_for(int(copies.sum())))


def representative(documents: Lists, enriched: Matrix, *, sigma: float) -> tuple[Array, Array]:
    """The terms, in rising order, and unit-length weights that represent some rows.

    `enriched` has the rows weighted by equation 4, and `documents` the part of that which is each row's own terms.
    Rule (ii) takes the terms in more than a share sigma of the rows. Rule (iii) adds, row by row, the heaviest term of
    each row that has none in the representative yet. A term's weight is its sum over all the rows, those that only
    tolerate it included, divided by the number that hold it.
    """
    if not 0 <= sigma <= 1:
        raise OptionError("sigma", "from 0 to 1", sigma)
    terms, places, holders = np.unique(documents.ids, return_inverse=True, return_counts=True)
    chosen = holders / max(documents.size, 1) > sigma
    for begin, end in itertools.pairwise(documents.starts):
        if begin < end and not chosen[places[begin:end]].any():
            chosen[places[begin + documents.weights[begin:end].argmax()]] = True
    means = (enriched.sum(axis=0)[terms] / holders)[chosen]
    return terms[chosen], means / (np.sqrt(np.sum(means**2)) or 1)


def representatives(documents: Lists, enriched: Matrix, tree: Tree, *, sigma: float) -> Lists:
    """The representative of each of tree.leaves, from documents in tree order."""
    ranges = zip(tree.start[tree.leaves], tree.stop[tree.leaves], strict=True)
    found = [representative(documents.part(start, stop), enriched[start:stop], sigma=sigma) for start, stop in ranges]
    if not found:
        return Lists.empty()
    terms, weights = zip(*found, strict=True)
    return Lists.of(np.cumsum([0, *map(len, terms)]), np.concatenate(terms), np.concatenate(weights))
