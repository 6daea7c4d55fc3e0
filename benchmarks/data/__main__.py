"""Make the data that the benchmarks read, each set in DIR/NAME. A set that is already there is only checked."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.data.debian import Debian
from benchmarks.data.layout import UnavailableError, fingerprint
from benchmarks.data.sets import FINGERPRINTS, FROM_DEBIAN, PUBLISHED


def make(name: str, directory: Path, debian: Debian) -> None:
    """A set's folder appears only when it is whole."""
    with tempfile.TemporaryDirectory(prefix=".making-", dir=directory) as scratch:
        (draft := Path(scratch, name)).mkdir()
        if name in FROM_DEBIAN:
            FROM_DEBIAN[name](debian, draft)
        else:
            PUBLISHED[name].make(directory / "downloads" / name, draft)
        draft.rename(directory / name)


def main(arguments: list[str] | None = None) -> int:
    known = [*FROM_DEBIAN, *PUBLISHED]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.data", description=__doc__)
    parser.add_argument("directory", metavar="DIR", type=Path)
    parser.add_argument("names", metavar="NAME", nargs="*", help=f"By default, all of {', '.join(known)}.")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no set called {unknown[0]!r}; choose from {', '.join(known)}")
    if options.directory.is_file():
        parser.error(f"{options.directory} is a file, and DIR must be a folder")
    options.directory.mkdir(parents=True, exist_ok=True)

    lacking = []
    with tempfile.TemporaryDirectory() as scratch:
        debian = Debian(Path(scratch))
        for name in options.names or known:
            try:
                if not (options.directory / name).exists():
                    make(name, options.directory, debian)
            except UnavailableError as error:
                lacking.append(name)
                print(f"{name}: {error}", flush=True)
                continue
            if fingerprint(options.directory / name) == FINGERPRINTS[name]:
                print(f"{name}: ready, and the same as the data behind the published figures.", flush=True)
            else:
                print(f"{name}: ready, but not the same as the data behind the published figures.", flush=True)
    if lacking:
        print(f"Not made: {', '.join(lacking)}.", file=sys.stderr)
    return 1 if lacking else 0


if __name__ == "__main__":
    sys.exit(main())
