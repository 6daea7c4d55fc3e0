"""List the files of the sources, each with the name that its documents' ids are made from."""

import os
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from trsm_search.errors import InputError
from trsm_search.sources import byproducts
from trsm_search.sources.files import Report, StrPath


class Listed(NamedTuple):
    path: Path
    name: str
    in_folder: bool


class Selection:
    """Which files of a folder to read. A pattern may match a file, a folder, or any stretch of a path."""

    def __init__(
        self, include: StrPath | Iterable[StrPath] | None, exclude: StrPath | Iterable[StrPath] | None
    ) -> None:
        self._include = list(map(_pattern, as_paths(include)))
        # A Path is one folder, such as the index's own, and must not hide others of the same name.
        self._exclude = [_pattern(each) for each in as_paths(exclude) if isinstance(each, str)]
        self.excluded_paths = {Path(each).resolve() for each in as_paths(exclude) if os.path.isdir(each)}  # noqa: PTH112

    def includes(self, root: Path, inner: Path) -> bool:
        return not self._include or _matches(self._include, root, inner)

    def excludes(self, root: Path, inner: Path) -> bool:
        return bool(self._exclude) and _matches(self._exclude, root, inner)


def as_paths(paths: StrPath | Iterable[StrPath] | None) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


def _pattern(given: StrPath) -> str:
    return Path(given).as_posix().lower().replace("**/", "*").replace("**", "*")


def _matches(patterns: list[str], root: Path, inner: Path) -> bool:
    """`root` is the source's name and `inner` the path below it. A match must reach into the latter."""
    parts = (root / inner).as_posix().lower().split("/")
    stops = range(len(parts) - len(inner.parts) + 1, len(parts) + 1)
    stretches = ("/".join(parts[start:stop]) for stop in stops for start in range(stop))
    return any(
        fnmatchcase(name, each) for path in stretches for name in {path, path.removesuffix(".gz")} for each in patterns
    )


def list_files(
    sources: Iterable[StrPath], selection: Selection, on_bad: Report, on_note: Report, names: Mapping[Path, Path]
) -> Iterator[Listed]:
    """Each file once, in a fixed order. `names` has the names that sources were given before, by their real paths."""
    paths = [Path(source) for source in sources]
    for path in paths:  # before any long work
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises where access is denied)
            raise InputError(path, "there is no such file or folder.")

    seen = set(selection.excluded_paths)
    for source, root in name_sources(paths, names).items():
        in_folder = source.is_dir()
        for path in _walk(source, root, selection, seen, on_bad, on_note) if in_folder else [source]:
            if (real := path.resolve()) not in seen:
                seen.add(real)
                name = (root / path.relative_to(source)).as_posix()
                # A file keeps its id when it is gzipped, unless its namesake is still beside it.
                if not (in_folder and path.suffix == ".gz" and path.with_suffix("").is_file()):
                    name = name.removesuffix(".gz")
                yield Listed(path, os.fsencode(name).decode("utf-8", "backslashreplace"), in_folder)


def name_sources(sources: list[Path], earlier: Mapping[Path, Path]) -> dict[Path, Path]:
    """The name that the ids of each source's documents start with. No two files that exist get the same one.

    It is the path as it was typed, or the last part of one that is absolute or climbs. So the same command gives the
    same ids wherever the files have moved to, and shows no private path. A name that is taken gains more parts.
    """
    taken, names = dict(earlier), {}
    for source in sources:
        real = source.resolve()
        typed = Path(real.name) if source.is_absolute() or ".." in source.parts else source
        longer = (Path(*real.parts[-count:]) for count in range(len(typed.parts) + 1, len(real.parts)))
        free = (name for name in (typed, *longer) if not any(map(Path.exists, namesakes(real, name, taken))))
        names[source] = taken[real] = taken.get(real) or next(free, None) or Path(f"{typed}~{len(taken)}")
    return names


def namesakes(real: Path, name: Path, taken: Mapping[Path, Path]) -> Iterator[Path]:
    """The other files and folders, whether or not they still exist, that have a name which this source would use."""
    name = Path(str(name).removesuffix(".gz"))
    for other, its_name in taken.items():
        its_name = Path(str(its_name).removesuffix(".gz"))
        if name.is_relative_to(its_name):
            ours, theirs = real, other / name.relative_to(its_name)
        elif its_name.is_relative_to(name):
            ours, theirs = real / its_name.relative_to(name), other
        else:
            continue
        if ours.exists() and ours.resolve() != theirs.resolve():
            yield theirs


def _walk(
    folder: Path, root: Path, selection: Selection, seen: set[Path], on_bad: Report, on_note: Report
) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        on_bad(InputError(error.filename, f"cannot be read ({error.strerror})."))

    inside, site_folders, generated = folder.resolve(), set[Path](), list[Path]()
    for parent_name, folders, files in os.walk(folder, onerror=unreadable):
        parent, names = Path(parent_name), {*folders, *files}
        if byproducts.is_site(names) or parent.parent in site_folders:
            site_folders.add(parent)
        here = parent.relative_to(folder)
        unwanted = byproducts.hidden_names(parent, names) | {
            name for name in names if selection.excludes(root, here / name)
        }
        unwanted |= {name for name in files if not selection.includes(root, here / name)}
        made = byproducts.generated_names(names, parent in site_folders) - unwanted
        generated += (here / name for name in sorted(made))
        names -= unwanted | made
        folders[:] = sorted(name for name in folders if name in names and (parent / name).resolve() not in seen)
        for name in sorted(names.intersection([*files, *folders])):
            path = parent / name
            # Following it would publish a file that the user never put in the folder.
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(inside):
                on_note(InputError(path, "this link leads out of the folder, and was left out."))
            elif path.is_file():
                yield path
            elif name not in folders:
                on_note(InputError(path, "this is not a regular file, and was left out."))
    if generated:
        listed = ", ".join(map(str, generated[:3])) + (f" and {len(generated) - 3:,} more" if generated[3:] else "")
        on_note(InputError(folder, f"a web site's sources, indexes and assets were left out: {listed}."))
