"""Everything that a kernel's machine code depends on, as text that changes whenever the machine code would.

It is read from the functions in memory and not from their files, which an upgrade may replace under a running process.
Comments and line numbers are left out, so that an edit recompiles only the kernels that it affects.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config

# The libraries are known by their versions, so their own functions need not be read.
_LIBRARIES = {"numba": numba.__version__, "llvmlite": llvmlite.__version__, "numpy": np.__version__}


def code_fingerprint(function: Any) -> str:
    """Of a function, with every helper and constant that it uses, in whichever file."""
    return _digest(_described(function, set()))


def target_fingerprint(argument_types: Any, options: dict[str, Any], processor: Any) -> str:
    """Of what a function is compiled for: its arguments' types, the processor, and the compiler with its options."""
    settings = [vars(config)[name] for name in ("BOUNDSCHECK", "OPT")]
    compiler = getattr(sys, "abiflags", ""), _LIBRARIES, options, settings
    return _digest([repr((compiler, processor)), *map(_type_name, argument_types)])


def functions_used(function: Any) -> set[Any]:
    """A Python function and all that it calls, however indirectly."""
    seen: set[Any] = set()
    _digest(_described(function, seen))
    return seen


def _digest(parts: Any) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def _type_name(kind: Any) -> str:
    """numba's own name for a named tuple leaves out the fields, whose order the machine code relies on."""
    if hasattr(kind, "types"):  # a tuple
        return f"{kind}{getattr(kind, 'fields', '')}{[_type_name(member) for member in kind.types]}"
    return str(kind)


def _described(value: Any, seen: set[Any]) -> Iterator[str]:
    value = inspect.unwrap(value) if callable(value) else value  # a kernel or an intrinsic wraps its Python function
    if isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
        if value not in seen and value.__module__.partition(".")[0] not in _LIBRARIES:
            seen.add(value)
            yield from _described((value.__code__, value.__defaults__, *_outer_values(value)), seen)
    elif isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names, value.co_varnames, value.co_argcount, value.co_exceptiontable))
        yield from _described(value.co_consts, seen)
    elif isinstance(value, tuple | list):
        yield f"{len(value)}{getattr(value, '_fields', '')}"
        for member in value:
            yield from _described(member, seen)
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, type):
        yield repr((value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)))
    else:
        yield repr(value)


def _outer_values(function: FunctionType) -> Iterator[Any]:
    """What a function takes from outside itself. numba compiles these in as constants."""
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    names = dict.fromkeys(_names(function.__code__))
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType | type) and _is_ours(value, function):  # as in `weighting.K1`
            yield from (vars(value)[name] for name in names if name in vars(value))


def _is_ours(value: ModuleType | type, function: FunctionType) -> bool:
    package = (value.__name__ if isinstance(value, ModuleType) else value.__module__).partition(".")[0]
    return package == function.__module__.partition(".")[0]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
