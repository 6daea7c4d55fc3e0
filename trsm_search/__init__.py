"""A learned thesaurus, document clusters and fast search for Whoosh."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from trsm_search.errors import (
    DamagedError,
    EditError,
    EvaluationError,
    ExportError,
    InputError,
    LimitError,
    NotAugmentedError,
    OptionError,
    ServerError,
    TooNewError,
    TrsmError,
    UnknownClusterError,
    WriteError,
)

if TYPE_CHECKING:
    from trsm_search.building.data import index
    from trsm_search.evaluation.comparison import evaluate
    from trsm_search.evaluation.runs import run
    from trsm_search.integrations.exporting import export
    from trsm_search.integrations.moving import move
    from trsm_search.whoosh.index import Index, attach, augment, open_dir
    from trsm_search.whoosh.queries import ClusterPlugin, Exact
    from trsm_search.whoosh.warming import warm

# Whoosh 2.7.4 predates these compile-time warnings, and its users can do nothing about them.
for _category in (SyntaxWarning, DeprecationWarning):
    warnings.filterwarnings("ignore", category=_category, module=r"(.*[/\\])?whoosh[/\\.]")

# Loaded on first use, so that importing the package is instant.
_HOMES = {
    "Index": "whoosh.index",
    "attach": "whoosh.index",
    "augment": "whoosh.index",
    "open_dir": "whoosh.index",
    "index": "building.data",
    "ClusterPlugin": "whoosh.queries",
    "Exact": "whoosh.queries",
    "evaluate": "evaluation.comparison",
    "export": "integrations.exporting",
    "move": "integrations.moving",
    "run": "evaluation.runs",
    "warm": "whoosh.warming",
}

__all__ = [
    "ClusterPlugin",
    "DamagedError",
    "EditError",
    "EvaluationError",
    "Exact",
    "ExportError",
    "Index",
    "InputError",
    "LimitError",
    "NotAugmentedError",
    "OptionError",
    "ServerError",
    "TooNewError",
    "TrsmError",
    "UnknownClusterError",
    "WriteError",
    "attach",
    "augment",
    "evaluate",
    "export",
    "index",
    "move",
    "open_dir",
    "run",
    "warm",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(f"{__name__}.{_HOMES[name]}"), name))


def __dir__() -> list[str]:
    return __all__
