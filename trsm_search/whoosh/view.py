"""One open Whoosh reader, together with the model and the config that were current when it was opened."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from trsm_search.clusters.membership import Membership
from trsm_search.corpus.records import Record
from trsm_search.errors import DamagedError, NotAugmentedError, OptionError, StoredFileError
from trsm_search.model.engine import Engine
from trsm_search.model.settings import Config
from trsm_search.storage.config import ConfigFile
from trsm_search.storage.store import Stored
from trsm_search.whoosh.fields import check_fields, relaxed_fields
from trsm_search.whoosh.shared import Shared
from trsm_search.whoosh.source import WhooshSource

_NO_RECORDS: Mapping[str, Record] = {}
_NO_CONFIG = Config()


class Usable(NamedTuple):
    """The state of an index whose model can be used."""

    stored: Stored
    config_file: ConfigFile


class View:
    """Opening one never raises for our files. Its `state` is then the problem, and it searches as plain Whoosh.

    It is `behind` when more than `catch_up` documents are in segments that have no stored record.
    """

    def __init__(self, shared: Shared, schema: Any, config: str | None, catch_up: int) -> None:
        self.shared, self.schema, self._catch_up = shared, schema, catch_up
        self.source = WhooshSource(schema, shared.postings, shared.tokens)
        self._engines: dict[bool, Engine] = {}  # by whether every document is placed
        self.state: Usable | StoredFileError
        # The cluster fields keep their names while there is no usable model, so that queries on them do not raise.
        self.prefix = ""
        try:
            stored = shared.store.load()
            self.prefix, file = stored.settings.prefix, shared.configs.file(config, stored.manifest)
            if file.load().settings is None and file is shared.configs.own:
                raise DamagedError(file.path, "is missing", file.remedy)
            check_fields(schema, stored.model.base.fields)
            self.state = Usable(stored, file)
        except OptionError as error:
            problem = f"no longer has the text field {error.given!r} that was modelled"
            self.state = NotAugmentedError(f"The index in {shared.store.folder.directory}", problem)
        except StoredFileError as error:
            self.state = error
            with suppress(StoredFileError):
                self.prefix = self.prefix or str((shared.configs.file(config).load().settings or {}).get("prefix", ""))

    @property
    def problem(self) -> StoredFileError | None:
        return None if isinstance(self.state, Usable) else self.state

    @property
    def usable(self) -> Usable:
        """The state, if there is a usable model. Otherwise this raises the problem."""
        if isinstance(self.state, StoredFileError):
            raise self.state
        return self.state

    @property
    def unstored(self) -> int:
        """How many documents are in the segments that `update` has yet to store."""
        records = self.usable.stored.records
        return sum(segment.size for segment in self.source.segments if segment.identity not in records)

    @property
    def behind(self) -> bool:
        return not self.problem and self.unstored > self._catch_up

    def search_engine(self) -> Engine:
        """The engine to search with. It loses the model if one of its files has been damaged since it was opened."""
        if type(self.state) is Usable and self.state.stored.mapped:
            try:
                self.state.stored.verify_mapped()
            except DamagedError as error:
                self.state, self._engines = error, {}
                self.shared.warn_of(error)
        if False not in self._engines:
            self._engines[False] = self._plain_engine() if self.behind else self.engine()
        return self._engines[False]

    def engine(self) -> Engine:
        """The engine with every document placed in the model, however long that takes."""
        if True not in self._engines and isinstance(self.state, Usable):
            stored, config_file = self.state
            self._engines[True] = self.shared.live(stored).engine(self.source, stored.records, config_file.latest)
        return self._engines.get(True) or self._engines.setdefault(True, self._plain_engine())

    def membership(self) -> Membership:
        return self.engine().membership

    def relaxed_fields(self, reader: Any) -> list[str]:
        """The fields in which a parsed query's word may be relaxed when it is asked for there alone."""
        stored = self.usable.stored
        if stored.manifest.relaxed_fields is not None:
            return stored.manifest.relaxed_fields
        guess = partial(relaxed_fields, reader, stored.settings, stored.model.base.fields)
        return self.shared.relaxed_fields.fetch((stored.model.tag, str(stored.settings)), guess)

    def _plain_engine(self) -> Engine:
        """One that reads every term through Whoosh. The owner's edits still apply, if there is a model."""
        if not isinstance(self.state, Usable):
            return self.shared.no_model.engine(self.source, _NO_RECORDS, lambda: _NO_CONFIG)
        stored, config_file = self.state
        return self.shared.no_model.engine(self.source, _NO_RECORDS, config_file.latest, stored.model.base.fields)
