"""The options that we add to a search."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from trsm_search.errors import OptionError
from trsm_search.model.settings import is_count, is_share


class Options(NamedTuple):
    expand: bool | None = None  # None gives Whoosh's documents in our order
    cluster_share: float | None = None
    related: int = 100
    gamma: float | None = None
    without: Sequence[str] = ()

    @property
    def narrows(self) -> bool:
        """Whether only some clusters are searched."""
        return self.gamma is not None or (self.cluster_share or 1) < 1

    @property
    def needs_words(self) -> bool:
        return self.expand is not False or self.narrows

    def taking(self, arguments: dict[str, Any]) -> "Options":
        """These options, changed by those among `arguments`, which are checked and removed from it."""
        if arguments.keys().isdisjoint(self._fields):
            return self
        if arguments.get("expand") is False and len(arguments) == 1 and self is DEFAULTS:
            arguments.clear()
            return _UNEXPANDED  # the shortest searches would spend a twentieth of their time below
        take = arguments.pop
        expand, share, related, gamma, without = (
            take(name, value) for name, value in zip(self._fields, self, strict=True)
        )
        if expand not in (None, True, False):
            raise OptionError("expand", "True or False", expand)
        if share is not None and not (is_share(share) and share > 0):
            raise OptionError("cluster_share", "a share above 0 and at most 1", share)
        if related is not self.related and not is_count(related, 0):
            raise OptionError("related", "a whole number, 0 or more", related)
        if gamma is not None and not is_share(gamma):
            raise OptionError("gamma", "a number from 0 to 1", gamma)
        if without and not (isinstance(without, list | tuple | set) and all(isinstance(w, str) for w in without)):
            raise OptionError("without", "a list of words", without)
        return Options(None if expand is None else bool(expand), share, related, gamma, without)


DEFAULTS, _UNEXPANDED = Options(), Options(expand=False)
