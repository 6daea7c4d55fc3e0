"""The files of a public collection: fetched where its keepers offer them to all, and otherwise asked of the user."""

import io
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from benchmarks.data.layout import UnavailableError

#: The contents of a collection's files by path, with each archive replaced by what is in it.
Files = Mapping[str, bytes]

_PATIENCE = 60  # seconds of silence from a host


@dataclass(frozen=True)
class Published:
    addresses: Mapping[str, str]  # by the name that each file is saved under
    convert: Callable[[Files, Path], None]
    terms: str = ""  # what the user must weigh before fetching it; with none, we fetch it

    def make(self, downloads: Path, folder: Path) -> None:
        """`downloads` keeps the files as they came, and one that is there is not fetched again."""
        missing = {downloads / name: url for name, url in self.addresses.items() if not (downloads / name).exists()}
        downloads.mkdir(parents=True, exist_ok=True)
        if missing and self.terms:
            raise UnavailableError(f"{self.terms} If that suits your use, {_by_hand(missing)}")
        for path, url in missing.items():
            _fetch(url, path)
        try:
            saved = {name: (downloads / name).read_bytes() for name in self.addresses}
            self.convert(unpacked(saved), folder)
        except (KeyError, ValueError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
            problem = (
                f"the files in {downloads} are not the expected ones ({error!r:.200}); delete them, and run again."
            )
            raise UnavailableError(problem) from error


def unpacked(files: Files) -> Files:
    """Archives are opened in memory, so no name inside one can write a file."""
    found: dict[str, bytes] = {}
    for name, data in files.items():
        if name.endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(data)) as zipped:
                inside = {f"{name}/{each}": zipped.read(each) for each in zipped.namelist() if not each.endswith("/")}
            found |= unpacked(inside)
        elif name.endswith(".tar.gz"):
            with tarfile.open(fileobj=io.BytesIO(data)) as tar:
                found |= unpacked(
                    {f"{name}/{each.name}": tar.extractfile(each).read() for each in tar if each.isfile()}
                )
        else:
            found[name] = data
    return found


def text_of(files: Files, name: str, encoding: str = "utf-8") -> str:
    """The file of that name, in whichever folder an archive has it."""
    for path, data in files.items():
        if f"/{path}".endswith(f"/{name}"):
            return data.decode(encoding).replace("\r\n", "\n")
    raise KeyError(name)


def _fetch(url: str, path: Path) -> None:
    partial = path.with_name(f"{path.name}.part")
    try:
        with urlopen(url, timeout=_PATIENCE) as response, partial.open("wb") as file:
            shutil.copyfileobj(response, file)
            if response.length:  # urllib does not raise when it is read in pieces
                raise OSError("it was cut short")
        partial.replace(path)
    except (OSError, HTTPException) as error:
        partial.unlink(missing_ok=True)
        raise UnavailableError(f"the download failed ({error}). Try again, or {_by_hand({path: url})}") from error


def _by_hand(addresses: Mapping[Path, str]) -> str:
    commands = "".join(f'\n  curl -fL -o "{path}" {url}' for path, url in addresses.items())
    return f"fetch it yourself and run this again:{commands}"
