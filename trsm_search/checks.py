"""Tests of the values that users give for options."""

from collections.abc import Iterable
from numbers import Integral, Real

from trsm_search.errors import OptionError


def is_count(value: object, least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def is_share(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1


def checked_count(option: str, value: int, least: int = 1) -> int:
    if not is_count(value, least):
        raise OptionError(option, f"a whole number, {least} or more", value)
    return int(value)


def listed(words: Iterable[str]) -> list[str]:
    """One string is a word, not a list of letters."""
    if not isinstance(words, Iterable):
        raise OptionError("A set of words", "a list of strings", words)
    return [words] if isinstance(words, str) else list(words)
