"""A thesaurus that the owner gives as a graph, in place of a learned one."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from trsm_search.corpus.source import Analyzer
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Lists, csr
from trsm_search.numerics.strongest import strongest

Edge = tuple[bytes, bytes, float]


def graph_edges(graph: Any, analyzers: list[Analyzer], known: set[bytes]) -> list[Edge]:
    """A networkx graph of words, as pairs of terms. Words that the index lacks have no class to be in."""

    def terms_of(word: object) -> list[bytes]:
        if not isinstance(word, str):
            raise OptionError("Each node of thesaurus", "a word", word)
        entries = [*(analyzer.terms(word) for analyzer in analyzers), [word.encode()]]
        return [entry[0] for entry in entries if len(entry) == 1 and entry[0] in known][:1]

    terms, edges = {word: terms_of(word) for word in graph}, []
    for word, other, weight in graph.edges(data="weight", default=1.0):
        if not isinstance(weight, int | float | np.number) or not 0 < weight < np.inf:
            raise OptionError(f"The weight of {word!r} and {other!r} in thesaurus", "a positive number", weight)
        edges += [(first, second, float(weight)) for first in terms[word] for second in terms[other]]
    return edges


def relation_edges(classes: Lists, terms: list[bytes]) -> list[Edge]:
    """The pairs of a stored relation, by which a graph that was given once outlasts relearning."""
    return [(terms[a], terms[b], weight) for a, b, weight in zip(classes.owners, *classes[1:], strict=True)]


def given_classes(edges: Iterable[Edge], words: list[bytes]) -> Lists:
    """The tolerance classes of some terms, with the heaviest edge at strength 1 or less."""
    ids = {term: word for word, term in enumerate(words)}
    strengths: dict[tuple[int, int], float] = {}
    for first, second, weight in edges:
        if first != second and first in ids and second in ids:
            for pair in ((ids[first], ids[second]), (ids[second], ids[first])):
                strengths[pair] = max(weight, strengths.get(pair, 0))
    weights = np.array(list(strengths.values()))
    pairs = np.array(list(strengths), np.int32).reshape(-1, 2).T
    matrix = csr((weights / weights.max(initial=1), tuple(pairs)), shape=(len(words), len(words)))
    return strongest(Lists.from_matrix(matrix), len(words))
