"""The model's files in one index directory: loaded once a process, committed atomically."""

import re
import secrets
import threading
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from trsm_search.corpus.records import Record
from trsm_search.errors import DamagedError, NotAugmentedError, OptionError, StoredFileError, WriteError
from trsm_search.model.model import Model
from trsm_search.model.settings import Settings
from trsm_search.storage import formats
from trsm_search.storage.folder import Folder
from trsm_search.storage.layout import MODEL, RECORD, Layout
from trsm_search.storage.mapping import Mapping

REBUILD = "run augment to rebuild it"


class BundleFile(TypedDict):
    file: str
    bytes: int
    checksum: int


class Manifest(NamedTuple):
    """What a commit holds. The names of these fields are stored; those with a default are not in format 1."""

    settings: dict[str, Any]
    config: str | None  # the path of the user's config file
    left_out: int  # the documents that `learn_from` kept out of the model
    provisional: bool  # whether the model was learned unasked
    model: BundleFile
    segments: dict[str, BundleFile]
    home: str | None = None  # where the index was when `config` was written
    relaxed_fields: list[str] | None = None

    @property
    def bundles(self) -> list[BundleFile]:
        return [self.model, *self.segments.values()]


@dataclass(frozen=True, eq=False)
class Stored:
    """One committed state."""

    manifest: Manifest
    settings: Settings
    model: Model
    records: dict[str, Record]  # by the identity of the segment
    mapped: list[tuple[str, Mapping, int]]  # the path, mapping and checksum of each file that is not a copy in memory

    def verify_mapped(self) -> None:
        """Raise if a file has been altered under its mapping. This costs one system call for each."""
        for path, mapping, checksum in self.mapped:
            if not mapping.has_checksum(checksum):
                raise DamagedError(path, "was altered while it was in use")


class Store:
    """Only the manifest is ever replaced. Bundles have unique names, because rewriting a mapped file kills readers."""

    def __init__(self, folder: Folder, indexname: str) -> None:
        self.folder, self.indexname = folder, indexname
        # Whoosh deletes files that start with the index's name, taking them for dead segments.
        self.stem = f"trsm.{indexname}"
        self.manifest_name = f"{self.stem}.json"
        self.loading = threading.Lock()  # so that threads share one mapping
        self._loaded: tuple[dict[str, Hashable], Stored | StoredFileError] | None = None
        self._bundles: dict[Hashable, tuple[Any, Any]] = {}

    def load(self) -> Stored:
        """The committed state. Files are verified again whenever they have changed on disk."""
        outcome = self._unchanged()
        if outcome is None:
            with self.loading:
                # Looking at the stamps after reading also catches a commit that removed a bundle under us.
                while (outcome := self._unchanged()) is None:
                    stamps = {self.manifest_name: self.folder.stamp(self.manifest_name)}
                    try:
                        self._loaded = stamps, self._read(stamps)
                    except StoredFileError as error:
                        self._loaded = stamps, error
                if isinstance(outcome, StoredFileError) and outcome.__cause__:
                    self._loaded = None  # the system's refusal, such as too many open files, may pass
        if isinstance(outcome, StoredFileError):
            raise outcome.with_traceback(None)
        return outcome

    def unload(self) -> None:
        """Let go of what has been loaded. Searchers that are open keep their own hold on it."""
        with self.loading:
            self._loaded, self._bundles = None, {}

    def damaged_bundles(self) -> Iterator[StoredFileError]:
        """Every file that the manifest names and that fails its checksum, where `load` stops at the first."""
        with suppress(StoredFileError):
            for entry in self.manifest().bundles:
                try:
                    self._verified(entry)
                except StoredFileError as error:
                    yield error

    def manifest(self) -> Manifest:
        if self.folder.stamp(self.manifest_name) is None:
            raise NotAugmentedError(f"The index {self.indexname!r} in {self.folder.directory}")
        path = self.folder.path(self.manifest_name)
        manifest = formats.unsealed(self._data(self.manifest_name)[:], path, REBUILD)
        for key in set(Manifest._fields) - Manifest._field_defaults.keys() - manifest.keys():
            raise DamagedError(path, f"lacks {key!r}")
        return Manifest(**{key: manifest[key] for key in Manifest._fields if key in manifest})

    def commit(self, manifest: Manifest, model: Model | None = None, records: dict[str, Record] | None = None) -> None:
        """Store a new state: the manifest, with a new model and some new records if they are given.

        The caller holds the lock.
        """
        try:
            self._sweep()  # what a killed commit left may be all that fills the disk
            written = self._write(model, MODEL) if model else manifest.model
            segments = {identity: self._write(record, RECORD) for identity, record in (records or {}).items()}
            manifest = manifest._replace(model=written, segments=manifest.segments | segments)
            self.folder.restrict([f"{self.stem}.config.json", *(entry["file"] for entry in manifest.bundles)])
            self.folder.replace(self.manifest_name, formats.sealed(manifest._asdict()))
        except OSError as error:
            raise WriteError(self.folder.path(f"{self.stem}.*"), error.strerror or error) from error
        finally:
            self._sweep()

    def _sweep(self) -> None:
        """Remove those of our files that the manifest on disk does not need."""
        ours = re.compile(re.escape(self.stem) + r"\.([0-9a-f]{16}\.npy|(config\.)?json\.[0-9a-f]{16}\.tmp)")
        with suppress(OSError, StoredFileError):  # if the manifest cannot be read now, it may need any of them
            names = self.folder.names()
            needed = {entry["file"] for entry in self.manifest().bundles} if self.manifest_name in names else ()
            for name in names:
                if ours.fullmatch(name) and name not in needed:
                    self.folder.remove(name)

    def _write(self, record: Model | Record, layout: Layout) -> BundleFile:
        name, pieces = f"{self.stem}.{secrets.token_hex(8)}.npy", formats.bundled(record, layout)
        self.folder.write(name, pieces)
        return {"file": name, "bytes": sum(map(len, pieces)), "checksum": formats.checksum_of(pieces)}

    def _unchanged(self) -> Stored | StoredFileError | None:
        loaded = self._loaded
        if loaded is None or any(self.folder.stamp(name) != stamp for name, stamp in loaded[0].items()):
            return None
        return loaded[1]

    def _read(self, stamps: dict[str, Hashable]) -> Stored:
        used: dict[Hashable, tuple[Any, Any]] = {}
        mapped = []

        def bundle(kind: Any, layout: Layout, entry: BundleFile) -> Any:
            name = entry["file"]
            stamps[name] = self.folder.stamp(name)
            key = name, entry["checksum"], stamps[name]
            if key not in self._bundles:
                data = self._verified(entry)
                self._bundles[key] = formats.unbundled(kind, layout, data, self.folder.path(name)), data
            record, data = used[key] = self._bundles[key]
            if isinstance(data, Mapping):
                mapped.append((self.folder.path(name), data, entry["checksum"]))
            return record

        manifest = self.manifest()
        try:
            settings = Settings.from_record(manifest.settings)
        except OptionError as error:
            path = self.folder.path(self.manifest_name)
            raise DamagedError(path, f"has a bad entry ({str(error).rstrip('.')})") from None
        model = bundle(Model, MODEL, manifest.model)
        records = {identity: bundle(Record, RECORD, entry) for identity, entry in manifest.segments.items()}
        self._bundles = used
        return Stored(manifest, settings, model, records, mapped)

    def _verified(self, entry: BundleFile) -> Any:
        data = self._data(entry["file"])
        if len(data) != entry["bytes"]:
            raise DamagedError(self.folder.path(entry["file"]), f"has {len(data):,} bytes, not {entry['bytes']:,}")
        if formats.checksum_of([data]) != entry["checksum"]:
            raise DamagedError(self.folder.path(entry["file"]), "does not match its checksum")
        return data

    def _data(self, name: str) -> Any:
        try:
            return self.folder.read(name)
        except FileNotFoundError:
            raise DamagedError(self.folder.path(name), "is missing") from None
        except OSError as error:
            remedy = "let this user read it" if isinstance(error, PermissionError) else REBUILD
            raise DamagedError(self.folder.path(name), f"cannot be read ({error.strerror})", remedy) from error
