"""The options that we add to a search."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from trsm_search.checks import is_count, is_share
from trsm_search.errors import OptionError
from trsm_search.search.weights import WEIGHTS


class Options(NamedTuple):
    expand: bool | None = None  # None gives the plain matches in our order
    cluster_share: float | None = None
    related: int = 100
    gamma: float | None = None
    without: Sequence[str] = ()
    weights: Mapping[str, float] | None = None  # those that differ from weights.WEIGHTS
    partial: bool = False

    @property
    def narrows(self) -> bool:
        """Whether only some clusters are searched."""
        return self.gamma is not None or (self.cluster_share or 1) < 1

    @property
    def reranks(self) -> bool:
        return self.expand is None or bool(self.expand)

    @property
    def needs_words(self) -> bool:
        return self.reranks or self.narrows

    def taking(self, arguments: dict[str, Any]) -> "Options":
        """These options, changed by those among `arguments`, which are checked and removed from it."""
        values = None
        for name in tuple(arguments):
            if rule := _RULES.get(name):
                values, (place, is_allowed, allowed) = values or list(self), rule
                values[place] = value = arguments.pop(name)
                if not is_allowed(value):
                    raise OptionError(name, allowed, value)
        return self if values is None else tuple.__new__(Options, values)


def _are_words(words: Any) -> bool:
    return not words or (isinstance(words, list | tuple | set) and all(isinstance(word, str) for word in words))


def _are_weights(weights: Any) -> bool:
    if not isinstance(weights, Mapping):
        return weights is None
    return all(name in WEIGHTS and isinstance(w, Real) and 0 <= float(w) <= 100 for name, w in weights.items())


_CHECKS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "expand": ((None, True, False).__contains__, "True or False"),
    "cluster_share": (lambda value: value is None or (is_share(value) and value > 0), "a share above 0 and at most 1"),
    "partial": ((True, False).__contains__, "True or False"),
    "related": (lambda value: is_count(value, 0), "a whole number, 0 or more"),
    "gamma": (lambda value: value is None or is_share(value), "a number from 0 to 1"),
    "without": (_are_words, "a list of words"),
    "weights": (_are_weights, f"numbers from 0 to 100 for some of {', '.join(WEIGHTS)}"),
}
_RULES = {name: (place, *_CHECKS[name]) for place, name in enumerate(Options._fields)}
