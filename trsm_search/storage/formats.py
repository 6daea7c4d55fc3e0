"""The two kinds of file: sealed JSON, and bundles of arrays. Neither is ever a pickle."""

import io
import json
import mmap
import zlib
from functools import cache
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

from trsm_search.errors import DamagedError, TooNewError
from trsm_search.numerics.arrays import Array
from trsm_search.storage.layout import Layout

FORMAT = 2  # format 1 is the same, without the optional parts
ALIGNMENT = 64
NPY_HEADER_BYTES = 128

Bundled = TypeVar("Bundled", bound=tuple[Any, ...])


def sealed(content: dict[str, Any]) -> bytes:
    """JSON that carries its format and checksum."""
    return json.dumps({"format": FORMAT, "checksum": _checksum(content), "content": content}, indent=1).encode()


def unsealed(data: bytes, path: str, remedy: str) -> dict[str, Any]:
    try:
        envelope = json.loads(data)
        if type(envelope["format"]) is int and envelope["format"] > FORMAT:
            raise TooNewError(path, envelope["format"], FORMAT)
        if envelope["format"] in range(1, FORMAT + 1) and envelope["checksum"] == _checksum(envelope["content"]):
            return dict(envelope["content"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise DamagedError(path, "cannot be read", remedy) from None
    raise DamagedError(path, "does not match its checksum", remedy)


def bundled(record: tuple[Any, ...], layout: Layout) -> list[bytes | memoryview]:
    """The parts of a named tuple, as the pieces of one .npy file of bytes.

    The bytes are a line of JSON that gives the format, the values and each array's place, and then the arrays.
    """
    values, places, pieces, size = {}, {}, list[bytes | memoryview](), 0
    for name, part in layout.items():
        if (value := value_at(record, part.path)) is None:
            continue
        if part.dtype:
            array = np.ascontiguousarray(value, part.dtype)
            places[name] = {"dtype": array.dtype.str, "shape": array.shape, "offset": size}
            pieces += [array.reshape(-1).view(np.uint8).data, bytes(-array.nbytes % ALIGNMENT)]
            size += array.nbytes + len(pieces[-1])
        else:
            values[name] = value
    contents = json.dumps({"format": FORMAT, "values": values, "arrays": places}).encode()
    contents += b" " * (-(len(contents) + 1) % ALIGNMENT) + b"\n"
    header = io.BytesIO()
    shape = (len(contents) + size,)
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": shape})
    return [header.getvalue(), contents, *pieces]


def unbundled(kind: type[Bundled], layout: Layout, data: bytes | mmap.mmap, path: str) -> Bundled:
    """The record in a bundle whose checksum has been verified. Its arrays are read-only views of `data`."""
    start = data.find(b"\n", NPY_HEADER_BYTES) + 1
    contents = json.loads(data[NPY_HEADER_BYTES:start])
    values: dict[str, Any] = contents["values"]
    for name, place in contents["arrays"].items():
        flat: Array = np.frombuffer(data, place["dtype"], int(np.prod(place["shape"])), start + place["offset"])
        values[name] = flat.reshape(place["shape"])
    try:
        return _assembled(kind, {part.path: values[name] for name, part in layout.items() if name in values}, "")
    except KeyError as error:
        raise DamagedError(path, f"lacks {error}") from None


def checksum_of(pieces: list[Any]) -> int:
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return checksum


def _checksum(content: object) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def value_at(record: Any, path: str) -> Any:
    """The attribute at a dotted path, or None if an optional part on the way is missing."""
    for name in path.split("."):
        record = None if record is None else getattr(record, name)
    return record


def _assembled(kind: Any, values: dict[str, Any], prefix: str) -> Any:
    """A named tuple from values by their paths. A field that has a default may be missing."""
    found = {}
    for name, hint in _hints(kind).items():
        path, inner = prefix + name, next((t for t in (hint, *get_args(hint)) if hasattr(t, "_fields")), None)
        if name not in kind._field_defaults or any(f"{known}.".startswith(f"{path}.") for known in values):
            found[name] = _assembled(inner, values, f"{path}.") if inner else values[path]
    return kind(**found)


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)
