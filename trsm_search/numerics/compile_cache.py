"""Kernels' machine code on disk, in place of numba's own cache.

numba's ignores a directory that it cannot write, trusts whatever it reads, and overlooks changes to helpers in other
files. Here each compiled function is one file, which is named after all that it was made from and holds a checksum.
"""

import glob
import hashlib
import logging
import os
import pickle
import secrets
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching, compiler, config, serialize
from numba.misc.appdirs import AppDirs

from trsm_search.numerics.cache import lazy
from trsm_search.numerics.fingerprints import code_fingerprint, target_fingerprint

log = logging.getLogger("trsm_search")

BESIDE_PACKAGE = Path(__file__).parents[1] / "__pycache__" / "kernels"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def directories() -> list[Path]:
    """Machine code is looked for in all of these, and saved in the first that can be written."""
    chosen = [Path(named, "trsm_search")] if (named := vars(config)["CACHE_DIR"]) else []
    users = _users_directory()
    return [*chosen, BESIDE_PACKAGE, *([users] if users.is_absolute() else [])]  # a user may have no home


def _users_directory() -> Path:
    return Path(AppDirs("trsm_search", appauthor=False).user_cache_dir)


class CompileCache(caching.NullCache):
    """What a numba dispatcher asks for one function's machine code, and hands new code to."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        module = function.__module__.removeprefix("trsm_search.")
        self._stem = f"{module}.{function.__name__}.{sys.implementation.cache_tag}"
        self.files: dict[Any, Path | None] = {}  # for each signature in use, where it is kept; None if nowhere

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        name = self._file_name(sig, target_context.codegen())
        for path in (directory / name for directory in directories()):
            with suppress(OSError):
                content = path.read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if checksum == _checksum(name, payload):
                    # The payload names classes, and one may have moved since. Compiling again is always right.
                    with suppress(ImportError, AttributeError):
                        loaded = compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))  # noqa: SLF001
                        self.files[sig] = path
                        return loaded
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        self.files[sig] = None
        if cres.library.has_dynamic_globals:  # the code holds addresses, which are right only in this process
            return
        name, payload = self._file_name(sig, cres.codegen), serialize.dumps(cres._reduce())  # noqa: SLF001
        for directory in directories():
            with suppress(OSError):
                _write(directory / name, _checksum(name, payload) + payload)
                self.files[sig] = directory / name
                if directory == BESIDE_PACKAGE:  # the others may be shared with other installations
                    self._remove_outdated(directory)
                return
        _warn_of_compiling()

    @lazy
    def _code(self) -> str:
        """Taken at first use, since helpers may be defined below the kernel that calls them."""
        return code_fingerprint(self._function)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        return f"{self._stem}-{self._code}-{target_fingerprint(signature, self._options, codegen.magic_tuple())}.kernel"

    def _remove_outdated(self, directory: Path) -> None:
        for path in directory.glob(f"{glob.escape(self._stem)}-*"):
            if not path.name.startswith(f"{self._stem}-{self._code}-"):
                with suppress(OSError):
                    path.unlink()


def _checksum(name: str, payload: bytes) -> bytes:
    """It covers the name, so that a sound file is not run in another's place."""
    return hashlib.sha256(name.encode() + payload).digest()


def _write(path: Path, content: bytes) -> None:
    """Outside a user's home it is as readable as the package is, since root often writes what another user runs."""
    readable = 0 if path.parent == _users_directory() else Path(__file__).stat().st_mode & 0o044
    for directory in reversed([parent for parent in path.parents if not os.path.lexists(parent)]):
        directory.mkdir(exist_ok=True)
        directory.chmod(0o700 | readable | readable >> 2)
    temporary = path.with_suffix(f".{secrets.token_hex(8)}.tmp")
    try:
        temporary.write_bytes(content)
        temporary.chmod(0o600 | readable)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@cache
def _warn_of_compiling() -> None:
    log.warning(
        "trsm_search: compiled code cannot be saved, so every process spends seconds compiling it. Run "
        "`trsm-search warm` as a user who can write to %s, or set NUMBA_CACHE_DIR.",
        BESIDE_PACKAGE,
    )
