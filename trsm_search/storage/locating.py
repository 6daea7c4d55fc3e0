"""Finding the user's config file from an index that may have been moved or copied since it was named."""

import glob
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

DEEPEST_INDEX = 4  # folders below a project's root, when looking for the original of a copy


class Location(NamedTuple):
    path: str
    is_borrowed: bool  # the file belongs to the index that this one is a copy of, so this one must not change it


def locate(config: str, home: str | None, directory: str, manifest_name: str) -> Location:
    """Where the config is for an index in `directory`, given that it was at `config` when the index was in `home`."""
    here = Path(directory).resolve()
    original = Path(home) if home else _guessed_home(Path(config), here, manifest_name)
    if original == here:
        return Location(config, False)
    if original.drive == Path(config).drive:
        beside = os.path.normpath(here / os.path.relpath(config, original))
        if beside != config and Path(beside).is_file():  # the file was moved or copied together with the index
            return Location(beside, False)
    return Location(config, original.is_dir() and not original.samefile(here))


def _guessed_home(config: Path, here: Path, manifest_name: str) -> Path:
    """Format 1 does not say where its index was. An original is near its config, under the same last folders."""
    for root in config.parents:
        for depth in range(1, min(DEEPEST_INDEX, len(here.parts) - 1) + 1):
            candidate = root.joinpath(*here.parts[-depth:])
            if (candidate / manifest_name).is_file():
                return candidate if candidate != here else _older_sibling(here, manifest_name)
    return _older_sibling(here, manifest_name)


def _older_sibling(here: Path, manifest_name: str) -> Path:
    """A directory beside this one that has the very same manifest, and had it first; or else this one."""
    with suppress(OSError):
        content = (here / manifest_name).read_bytes()
        twins = [path for path in here.parent.glob(f"*/{glob.escape(manifest_name)}") if path.read_bytes() == content]
        return min(twins, key=lambda path: path.stat().st_ctime_ns, default=here / manifest_name).parent
    return here
