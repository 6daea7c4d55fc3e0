"""The weight of every step of the ranking. Signals add theirs. docs/results.md measures each."""

from collections.abc import Mapping

WEIGHTS = {
    "rarity": 1.5,  # the power of idf in a word's weight
    "burstiness": 1.0,  # the power of its burstiness
    "plain": 0.3,  # the share of the words' score that is the search engine's own, field by field
    "coverage": 0.4,  # the share of that score which depends on how much of the query a document covers
    "neighbours": 1.3,  # their mean squared score, against 1 for a document's own
}
# A short query names a thing, and a long one describes a subject. These steps help with subjects, so a short query
# takes only this share of their weights.
SHORT_SHARES = {"rarity": 0.67, "feedback": 0.3, "neighbours": 0.15}
BY_PLACE: set[str] = set()  # the signals that look at where the query's own words stand
SHORT, LONG = 2, 6  # words


def weights_for(words: int, weights: Mapping[str, float]) -> dict[str, float]:
    """The weights for a query of some length."""
    length = min(max((words - SHORT) / (LONG - SHORT), 0), 1)
    return {**weights, **{name: weights[name] * (share + (1 - share) * length) for name, share in SHORT_SHARES.items()}}
