"""Names that users give to clusters. A name goes with its cluster's id or, once that is retired, with its words."""

from typing import Any

import numpy as np

from trsm_search.checks import is_share
from trsm_search.clusters import description
from trsm_search.clusters.described import DescribedTree
from trsm_search.clusters.lineage import lasting_nodes
from trsm_search.corpus.spelling import entry_for
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array

REMEMBERED_WORDS = 30
LEAST_COSINE = 0.5  # the cosine of two clusters' heaviest words, for one to inherit the other's name
SHORTLIST = 6
UNBROWSABLE = 0.85  # a cluster that is seen only in a cut has to fit clearly better

Name = dict[str, Any]  # as the config keeps it: a name, an id, words with their weights, and perhaps `cut`


def named_nodes(tree: DescribedTree) -> dict[int, Name]:
    """The name that each named node has. A name that is missing here is orphaned."""
    if tree.known.named is None:
        names, named, placed = tree.known.names, dict[int, Name](), set()
        claims = [(*claim, place) for place, entry in enumerate(names) for claim in _claims(tree, entry)]
        for _, node, place in sorted(claims, reverse=True):
            if node not in named and place not in placed:
                named[node] = names[place]
                placed.add(place)
        tree.known.named = named
    return tree.known.named


def name_of(tree: DescribedTree, node: int) -> str | None:
    return named_nodes(tree).get(node, {}).get("name")


def orphans(tree: DescribedTree, name: str | None = None) -> list[Name]:
    """The names that fit no cluster: all of them, or those with one text."""
    placed = set(map(id, named_nodes(tree).values()))
    return [entry for entry in tree.known.names if id(entry) not in placed and name in (None, entry["name"])]


def new_name(tree: DescribedTree, node: int, name: str) -> Name:
    words = tree.spelled(node, *description.representative(tree.profile(tree.rows(node)), REMEMBERED_WORDS))
    return {
        "name": name,
        "id": tree.membership.id_of(node),
        "words": [word for word, _ in words],
        "weights": [round(weight, 4) for _, weight in words],
    } | ({} if node == 0 or node in tree.tree.browsable else {"cut": True})


def _claims(tree: DescribedTree, entry: Name) -> list[tuple[float, int]]:
    """The nodes that a name could belong to, with how well each fits."""
    node = tree.membership.node_of(entry.get("id", ""))
    if node is not None:
        return [(np.inf, node)] if tree.membership.size(node) else []
    words, weights, length = _remembered(tree, entry)
    if not len(words):
        return []
    browsable = tree.tree.browsable
    # A name that was given while browsing must not move to a cluster that only a cut shows.
    nodes = lasting_nodes(tree.tree) if entry.get("cut") else np.sort(browsable)
    means = np.array([_mean_weights(tree, word, nodes) for word in words.tolist()])
    # Dice, unlike the cosine, tells a cluster from its parent, which has the same words more thinly.
    fits = 2 * (weights[:, None] * means).sum(axis=0) / (length**2 + (means**2).sum(axis=0))
    fits *= np.where(np.isin(nodes, browsable), 1, UNBROWSABLE)
    claims = []
    for place in np.argsort(-fits, kind="stable")[:SHORTLIST]:
        its_words, its_weights = description.representative(tree.profile(tree.rows(nodes[place])), REMEMBERED_WORDS)
        _, ours, theirs = np.intersect1d(words, its_words, return_indices=True)
        cosine = np.sum(weights[ours] * its_weights[theirs]) / (length * np.linalg.norm(its_weights) or 1)
        if cosine >= LEAST_COSINE:
            claims.append((float(cosine * fits[place]), int(nodes[place])))
    return claims


def _remembered(tree: DescribedTree, entry: Name) -> tuple[Array, Array, float]:
    """An entry's words that the model knows, their weights, and the length of all its weights. People edit these."""
    texts, weights = entry.get("words"), entry.get("weights")
    texts = [str(text) for text in texts] if isinstance(texts, list) else []
    if not (isinstance(weights, list) and len(weights) == len(texts) and all(map(is_share, weights)) and any(weights)):
        weights = [0.1] * len(texts)
    known: dict[int, float] = {}
    for text, weight in zip(texts[:REMEMBERED_WORDS], weights, strict=False):
        for term in entry_for(tree.corpus, text):
            known.setdefault(tree.base.vocabulary.find(term), weight)
    known.pop(UNKNOWN, None)
    return np.array(list(known), int), np.array(list(known.values())), float(np.linalg.norm(weights[:REMEMBERED_WORDS]))


def _mean_weights(tree: DescribedTree, word: int, nodes: Array) -> Array:
    """A word's weight in the centroid of each node."""
    documents, starts, stops = tree.base.block, tree.tree.start[nodes], tree.tree.stop[nodes]
    rows, impacts = documents.postings.at(word)
    sums = np.append(0, np.cumsum(impacts / documents.norms[rows], dtype=np.float64)) * tree.base.idf[word]
    return (sums[rows.searchsorted(stops)] - sums[rows.searchsorted(starts)]) / (stops - starts)
