"""Values that are computed once: lazy attributes, and a cache of bounded size."""

import sys
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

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

# All the caches of a process hold about this much at most, however many indexes it has open.
PROCESS_BYTES = 256 << 20
ENTRY_BYTES = 200  # what a word and its place in a dictionary take, roughly


class Cache(dict[Any, Value]):
    """A dictionary that starts afresh when it is full, which needs no lock and no record of use.

    `limit` is a number of entries or, if `bytes_of` is given to weigh each value, a number of bytes.
    """

    def __init__(self, limit: int, bytes_of: Callable[[Value], int] | None = None) -> None:
        self._limit, self._bytes_of, self.bytes = limit if bytes_of else limit * ENTRY_BYTES, bytes_of, 0

    def keep(self, key: Hashable, value: Value) -> Value:
        if self.bytes >= self._limit:
            self.clear()
        size = self._bytes_of(value) if self._bytes_of else ENTRY_BYTES
        _ALL.room -= size
        if _ALL.room < 0:
            _ALL.make_room()
        if not self.bytes:
            _ALL.caches[id(self)] = self
        self.bytes += size
        self[key] = value
        return value

    def fetch(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        value = self.get(key)
        return self.keep(key, compute()) if value is None else value

    def clear(self) -> None:
        super().clear()
        self.bytes = 0


class _AllCaches:
    """`room` only falls between calls of `make_room`, so it is never more than is truly left."""

    def __init__(self) -> None:
        self.caches: WeakValueDictionary[int, Cache[Any]] = WeakValueDictionary()
        self.room = PROCESS_BYTES

    def make_room(self) -> None:
        """Empty the largest caches until a quarter of the allowance is free."""
        caches = [cache for reference in self.caches.valuerefs() if (cache := reference()) is not None]
        caches.sort(key=lambda cache: cache.bytes)
        room = PROCESS_BYTES - sum(cache.bytes for cache in caches)
        while caches and room < PROCESS_BYTES // 4:
            room += caches[-1].bytes
            caches.pop().clear()
        self.room = room


_ALL = _AllCaches()


def array_cache() -> Cache[Any]:
    """A cache of 64 MB for tuples of arrays. An entry costs about 500 bytes beside them."""
    return Cache(64 << 20, lambda arrays: 500 + sum(map(_bytes_of_array, arrays)))


def _bytes_of_array(array: Any) -> int:
    return int(array.nbytes) + (sum(map(sys.getsizeof, array)) if array.dtype == object else 0)
