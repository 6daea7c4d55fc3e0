"""The directory that `index` owns. A marker file proves that we made it, and remembers its options."""

import inspect
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from whoosh.filedb.filestore import FileStorage
from whoosh.index import EmptyIndexError, Index

from trsm_search.analyzers import analyzer, language_code
from trsm_search.building.reading_options import BySource
from trsm_search.building.writing import document_schema
from trsm_search.errors import InputError, OptionError, TrsmError
from trsm_search.sources.columns import USUAL_NAMES
from trsm_search.storage.folder import Folder
from trsm_search.whoosh.column_fields import EXTRA

MARKER = "trsm-index.json"
_DRAFTS = f"{MARKER}.*.tmp"
_LOCK = ".trsm-index.lock"
_FORMAT = 1
_DEFAULTS = {name: option.default for name, option in inspect.signature(analyzer).parameters.items()}


def remembered_analysis(directory: Path) -> dict[str, Any] | None:
    """The options of `analyzer` that the index was built with, or None if we did not make the directory."""
    return _remembered(directory)[0]


def _remembered(directory: Path) -> tuple[dict[str, Any] | None, BySource, dict[str, Any]]:
    path = directory / MARKER
    if not path.is_file():
        return None, {}, {}
    try:
        marker = json.loads(path.read_bytes())
        if marker["format"] == _FORMAT:
            sources = {name: dict(options) for name, options in marker.get("sources", {}).items()}
            return (
                _canonical(_DEFAULTS | marker["analysis"]),
                sources,
                dict(marker.get("names", dict.fromkeys(sources))),
            )
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise InputError(path, "this file is damaged or from a newer version; index into a new directory.")


class IndexDirectory:
    """Sole use of the directory for one run. If a first run fails, it leaves nothing behind."""

    def __init__(self, path: Path, asked: Mapping[str, Any]) -> None:
        self.path = path
        self.is_new = False
        self._asked = _canonical({name: value for name, value in asked.items() if value is not None})
        self.analysis = _canonical(_DEFAULTS) | self._asked
        self.sources: BySource = {}
        self.names: dict[str, Any] = {}
        self._storage = FileStorage(str(path), supports_mmap=False)
        self._lock = self._storage.lock(_LOCK)
        self._made = self._claimed = False

    def __enter__(self) -> Self:
        if self.path.is_file():
            raise InputError(self.path, "this is a file; name the index's directory first, and then the sources.")
        try:
            self._made = not self.path.exists()
            self.path.mkdir(parents=True, exist_ok=True)
            names = {entry.name for entry in self.path.iterdir() if not entry.match(_DRAFTS)} - {_LOCK}
            if names and MARKER not in names:
                raise InputError(self.path, "`index` did not make this directory; name a new or empty one.")
            if not self._lock.acquire(blocking=False):
                raise InputError(self.path, "another run is indexing here; try again when it has finished.")
        except OSError as error:
            raise self._unwritable(error) from error
        self._claimed = not any(entry.name != _LOCK for entry in self.path.iterdir())
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error and self._claimed:
            # The marker goes last, so that the directory is still ours if this is cut short.
            ours = [*self.path.glob("_MAIN_*"), *self.path.glob("MAIN_*"), self.path / MARKER]
            with suppress(OSError):
                for path in [*ours, self.path / _LOCK]:
                    path.unlink(missing_ok=True)
                if self._made:
                    self.path.rmdir()
        self._lock.release()
        if isinstance(error, OSError):
            raise self._unwritable(error) from error

    def open(self) -> Index:
        """The index, created unless a run has committed to it. One that was killed before then counts for nothing."""
        remembered, sources, names = _remembered(self.path)
        if remembered and (index := self._committed()):
            for name, value in self._asked.items():
                if value != remembered[name]:
                    was = "" if isinstance(remembered[name], list | dict) else f" ({remembered[name]!r})"
                    problem = (
                        f"this index was built with another {name}{was}; to change it, index into a new directory."
                    )
                    raise InputError(self.path, problem)
            if not {*USUAL_NAMES, EXTRA} <= set(index.schema.names()):
                problem = "another program has changed this index's fields; index into a new directory."
                raise InputError(self.path, problem)
            self.analysis, self.sources, self.names = remembered, sources, names
            return index

        self.is_new = True
        schema = document_schema(analyzer(**self.analysis))
        self.remember({}, {})
        return self._storage.create_index(schema)

    def remember(self, sources: BySource, names: dict[str, str]) -> None:
        marker = {"format": _FORMAT, "analysis": self.analysis, "sources": sources, "names": names}
        Folder(self.path).replace(MARKER, json.dumps(marker, indent=1).encode())

    def _committed(self) -> Index | None:
        try:
            index = self._storage.open_index()
        except EmptyIndexError:
            return None
        except TrsmError:
            raise
        except Exception as error:  # Unpickling damaged bytes can raise anything.
            raise InputError(
                self.path, f"Whoosh cannot open this index ({error}); index into a new directory."
            ) from error
        return index if index.latest_generation() > 0 else None

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(self.path, f"the index cannot be written here ({error.strerror or error}).")


def _canonical(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as JSON holds them, and such that equal choices compare equal."""
    canonical = {}
    for name, value in options.items():
        if name not in _DEFAULTS:
            raise OptionError("analysis", f"options of analyzer ({', '.join(_DEFAULTS)})", name)
        if name == "language":
            value = language_code(value)
        elif isinstance(value, Mapping):
            value = dict(value) or None
        elif isinstance(value, Iterable) and not isinstance(value, str):
            value = sorted(set(value))
        canonical[name] = value
    return canonical
