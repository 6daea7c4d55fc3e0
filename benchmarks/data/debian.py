"""The contents of Debian 12's packages, fetched by this machine's apt without installing them or needing root."""

import gzip
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from benchmarks.data.layout import UnavailableError

_NEEDS_DEBIAN = "this is made from Debian 12's packages; run the command there, or in a debian:12 container."


class Debian:
    """apt keeps its lists in `scratch`, since the machine's own may be stale and seldom have the descriptions."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def files(self, package: str, pattern: str) -> Iterator[tuple[str, bytes]]:
        """The path and contents of each file whose path holds `pattern`, in the package's order. Links are left out."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            _run([*self._apt, "download", package], folder)
            unpacked = Path(folder, "files.tar")
            with unpacked.open("wb") as file:
                subprocess.run(["dpkg-deb", "--fsys-tarfile", *Path(folder).glob("*.deb")], stdout=file, check=True)
            with tarfile.open(unpacked) as archive:
                for member in archive:
                    if member.isfile() and re.search(pattern, member.name):
                        data = archive.extractfile(member).read()
                        yield member.name, gzip.decompress(data) if member.name.endswith((".gz", ".dz")) else data

    def listing(self, kind: str) -> str:
        """The archive's list of "Packages", or of their descriptions, which it calls "Translations"."""
        return _run(["/usr/lib/apt/apt-helper", "cat-file", _lists(self._apt, kind)[0]])

    @cached_property
    def _apt(self) -> list[str]:
        if not shutil.which("apt-get"):
            raise UnavailableError(_NEEDS_DEBIAN)
        (self._scratch / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        settings = f"Dir::State::Lists={self._scratch}/lists", f"Dir::Cache={self._scratch}", "Acquire::Languages=en"
        apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
        _run([*apt, "update"])
        if not _lists(apt, "Packages"):
            raise UnavailableError(f"apt could fetch no list of bookworm's packages, and {_NEEDS_DEBIAN}")
        return apt


def stanzas(text: str) -> Iterator[dict[str, str]]:
    """The fields of each paragraph of a control file. A value keeps its continuation lines."""
    for paragraph in text.split("\n\n"):
        fields = (field.partition(":") for field in re.split(r"\n(?! )", paragraph.strip("\n")))
        yield {name: value.strip() for name, _, value in fields}


def wordnet(debian: Debian, folder: Path) -> None:
    for name, data in debian.files("wordnet-base", r"/wordnet/(data|index)\.(noun|verb|adj)$"):
        (folder / Path(name).name).write_bytes(data)


def _lists(apt: list[str], kind: str) -> list[str]:
    wanted = f"Created-By: {kind}", "Codename: bookworm", "Component: main", "Origin: Debian"
    return _run([*apt, "indextargets", "--format", "$(FILENAME)", *wanted]).splitlines()


def _run(command: list[str], folder: str | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise UnavailableError(f"apt failed: {done.stderr.strip()}")
    return done.stdout
