"""Values that are computed once: lazy attributes, and a cache of bounded size."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        """Like functools.cached_property, whose one lock for all instances makes threads queue on Python 3.11."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.compute, self.name, self.__doc__ = compute, compute.__name__, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.name, self.compute(instance))


__all__ = ["Cache", "array_cache", "lazy"]

Value = TypeVar("Value")


class Cache(dict[Any, Value]):
    """A dictionary that starts afresh when it is full, which needs no lock and no record of use."""

    def __init__(self, limit: int, size_of: Callable[[Value], int] = lambda value: 1) -> None:
        self._limit, self._size_of, self._used = limit, size_of, 0

    def keep(self, key: Hashable, value: Value) -> Value:
        if self._used >= self._limit:
            self.clear()
            self._used = 0
        self._used += self._size_of(value)
        self[key] = value
        return value

    def fetch(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        value = self.get(key)
        return self.keep(key, compute()) if value is None else value


def array_cache() -> Cache[Any]:
    """A cache of 64 MB for tuples of arrays. An entry costs about 500 bytes beside them."""
    return Cache(64 << 20, lambda arrays: 500 + sum(array.nbytes for array in arrays))
