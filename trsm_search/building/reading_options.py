"""The options that each source was last read with, so that a run without them does not change its documents."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from trsm_search.errors import InputError
from trsm_search.sources.files import StrPath
from trsm_search.sources.folders import as_paths, name_sources, namesakes

#: By the path from the index directory to a source, which holds when the two are moved together.
BySource = dict[str, dict[str, Any]]

# The options of `read_documents` that decide what a document holds.
_REMEMBERED = (
    *("format", "encoding", "label_separator", "keep_quotes", "include", "exclude"),
    *("id_column", "title_column", "text_columns", "topics_column", "keywords_column"),
)


def recall(
    known: BySource, directory: Path, sources: Iterable[StrPath], given: Mapping[str, Any]
) -> tuple[dict[str, Any], BySource]:
    """The options for this run, and what to remember after it. An empty value takes an option back."""
    home = directory.resolve()
    before = {Path(os.path.normpath(home / name)): options for name, options in known.items()}
    # A pipe's name says nothing of what comes through it.
    paths = [path for path in (Path(source).resolve() for source in sources) if path.is_file() or path.is_dir()]
    folders = set(filter(Path.is_dir, paths))
    inside = {path: options for path, options in before.items() if not folders.isdisjoint(path.parents)}
    earlier = dict(inside)
    for path in paths:
        if holder := next((each for each in (path, *path.parents) if each in before), None):
            earlier[path] = before[holder]

    chosen = {}
    for name in _REMEMBERED:
        value = given.get(name)
        if value is None or value == ():
            value = _agreed(earlier, name)
        elif name in ("include", "exclude"):
            value = [os.fspath(pattern) for pattern in as_paths(value) if pattern]
        elif not isinstance(value, str) and isinstance(value, Iterable):
            value = list(filter(None, value))
        if value:
            chosen[name] = value
    after = {path: options for path, options in before.items() if path not in inside} | dict.fromkeys(paths, chosen)
    others = {name: value for name, value in given.items() if name not in _REMEMBERED}
    return others | chosen, {_name(path, home): options for path, options in after.items()}


class Naming:
    """The names that sources' ids start with. They are remembered, so that two files called alike stay apart."""

    def __init__(self, known: dict[str, str | None], directory: Path, sources: list[Path]) -> None:
        """`known` has each earlier source's name, or None if an earlier release indexed it and did not record one."""
        self._home = directory.resolve()
        paths = {Path(os.path.normpath(self._home / path)): name for path, name in known.items()}
        given = {source.resolve() for source in sources}
        self.earlier = {path: Path(name or path.name) for path, name in paths.items() if name or path not in given}
        self._names = {source.resolve(): name for source, name in name_sources(sources, self.earlier).items()}
        # A source with the name of one that has gone may be that one, moved, or another whose rows must not replace it.
        self._doubtful = {
            path: gone
            for path, name in self._names.items()
            for gone in namesakes(path, name, self.earlier)
            if path not in paths
        }
        self._doubtful |= {path: path for path in self._names if not (path.is_file() or path.is_dir())}  # a pipe

    def check_replacing(self, document_id: str) -> None:
        """Refuse to replace a document that may have come from another source of the same name."""
        for path, gone in self._doubtful.items():
            name = self._names[path].as_posix().removesuffix(".gz")
            if name == "." or document_id == name or document_id.startswith((f"{name}/", f"{name}#")):
                raise InputError(
                    path,
                    f"this would replace {document_id!r}, which came from {'a pipe' if gone == path else gone}. "
                    "If it is the same source, pass --moved; if not, give it another name.",
                )

    def to_remember(self) -> dict[str, str]:
        kept = {path: name for path, name in self.earlier.items() if path not in self._doubtful.values()}
        kept |= {path: name for path, name in self._names.items() if self._doubtful.get(path) != path}
        return {_name(path, self._home): name.as_posix() for path, name in kept.items()}


def _agreed(earlier: dict[Path, dict[str, Any]], name: str) -> Any:
    first = next(iter(earlier), None)
    for path, options in earlier.items():
        if first and options.get(name) != earlier[first].get(name):
            option = "--" + name.replace("_", "-").replace("columns", "column")
            raise InputError(path, f"this and {first} were read with different {option}; give it, or index them apart.")
    return earlier[first].get(name) if first else None


def _name(path: Path, home: Path) -> str:
    return os.path.relpath(path, home) if path.drive == home.drive else str(path)
