"""The application's Whoosh index, with a thesaurus, clusters and our searcher."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whoosh import index as whoosh_index

from trsm_search.errors import OptionError, StoredFileError
from trsm_search.plugin import upkeep, writer
from trsm_search.plugin.reader import open_reader
from trsm_search.plugin.status import Status, status_of
from trsm_search.progress import Progress, silent
from trsm_search.reading.mirror import Mirror, mirror_of
from trsm_search.reading.queries import query_to_text
from trsm_search.reading.view import View
from trsm_search.storage.config import Document

if TYPE_CHECKING:
    from trsm_search.plugin.clusters.api import Clusters
    from trsm_search.plugin.search.searcher import Searcher
    from trsm_search.plugin.thesaurus.api import Thesaurus

PathLike = str | os.PathLike[str]
OPEN_ATTEMPTS = 10


class Index(whoosh_index.FileIndex):
    """A Whoosh index in every respect. Get one from `augment`, `attach` or `open_dir`."""

    def __init__(
        self, ix: Any, *, config: PathLike | None = None, strict: bool = False, expand: bool | None = None
    ) -> None:
        if not isinstance(ix, whoosh_index.FileIndex):
            raise OptionError("The index", "a Whoosh index (open_dir takes a directory)", ix)
        self.whoosh_index: Any = ix.whoosh_index if isinstance(ix, Index) else ix
        self.storage, self.indexname, self._schema = ix.storage, ix.indexname, ix._schema
        self.config = str(Path(config).resolve()) if config is not None else getattr(ix, "config", None)
        if expand not in (None, True, False):
            raise OptionError("expand", "True or False", expand)
        self.strict, self.expand = strict, getattr(ix, "expand", None) if expand is None else expand
        self.mirror = mirror_of(ix)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), config=self.config, strict=self.strict, expand=self.expand), (self.whoosh_index,)

    @property
    def status(self) -> Status:
        """The word "ready", or else what is wrong and what to do about it."""
        with self.reader() as reader:
            return status_of(reader.view)

    @property
    def thesaurus(self) -> "Thesaurus":
        """The tolerance relation, in words. Its methods raise if the index has no usable model."""
        from trsm_search.plugin.thesaurus.api import Thesaurus

        return Thesaurus(self)

    @property
    def clusters(self) -> "Clusters":
        """The cluster tree. Its methods raise if the index has no usable model."""
        from trsm_search.plugin.clusters.api import Clusters

        return Clusters(self)

    def info(self) -> dict[str, Any]:
        """The model's settings, size and drift, as plain values."""
        from trsm_search.plugin.info import info_of

        with self.reader() as reader:
            return info_of(reader)

    def searcher(self, **options: Any) -> "Searcher":
        """Takes Whoosh's `weighting`, and any of our search options as that searcher's defaults."""
        from trsm_search.plugin.search.searcher import Searcher

        reader = self.reader()
        try:
            self._report(reader.view)
            return Searcher(
                reader, fromindex=self, **options if self.expand is None else {"expand": self.expand} | options
            )
        except BaseException:
            reader.close()
            raise

    def reader(self, reuse: Any = None) -> Any:
        return _despite_commits(self._latest_reader, pause=0.05)

    def reader_of(self, schema: Any, segments: list[Any], generation: int) -> Any:
        return open_reader(self.mirror, self.config, self.storage, schema, segments, generation)

    def writer(self, *arguments: Any, **options: Any) -> Any:
        return writer.updating(self.whoosh_index.writer(*arguments, **options), self)

    def update(self, *, progress: Progress = silent) -> None:
        """Store what has been committed since, at a cost that follows the change. Cluster ids stay as they are.

        In a rebuilt directory, this learns the model again from the settings in `config`.
        """
        with self.mirror.locked(self):
            upkeep.update(self, progress)

    def check(self, *, progress: Progress = silent) -> list[StoredFileError]:
        """Verify every file of ours against its checksum, its bounds and Whoosh's postings. Returns what is wrong."""
        from trsm_search.building.checking import check

        unread = Index(self)
        unread.mirror = Mirror(self.storage, self.indexname)
        with unread.reader() as reader:
            return check(reader.view, progress)

    def write_cluster_fields(self, *, timeout: float = 0.0, progress: Progress = silent) -> None:
        """Write the cluster fields into the Whoosh index, in one commit, for programs that read it with plain Whoosh.

        `timeout` is how many seconds to wait for Whoosh's write lock.
        """
        from trsm_search.plugin.written_fields import write_cluster_fields

        if not isinstance(timeout, int | float) or not timeout >= 0:
            raise OptionError("timeout", "a number of seconds, 0 or more", timeout)
        with self.mirror.locked(self):
            write_cluster_fields(self, timeout, progress)

    def standing_settings(self) -> dict[str, Any] | None:
        """The changes of settings with which this index may learn unasked, or None if it may not.

        It may when the user's config shows that it had a model before its directory was rebuilt.
        """
        was_augmented = self.config and self.mirror.config_file(self.config, None).load().settings is not None
        return {} if was_augmented else None

    @contextmanager
    def viewing(self) -> Iterator[View]:
        """The latest documents, all placed in the model. Raises if there is no usable model."""
        with self.reader() as reader:
            if reader.view.problem:
                raise reader.view.problem
            yield reader.view.complete()

    def edit_config(self, change: Callable[[Document], None]) -> None:
        """Change the curation, wherever it is kept."""
        with self.mirror.locked(self):
            self.mirror.config_to_change(self.config, self.mirror.store.manifest()).edit(change)

    def _read_toc(self) -> Any:
        return _despite_commits(super()._read_toc)

    def _latest_reader(self) -> Any:
        toc = self._read_toc()
        return self.reader_of(toc.schema, toc.segments, toc.generation)

    def _report(self, view: View) -> None:
        if view.problem and self.strict:
            raise view.problem
        status = status_of(view)
        topic = str(view.problem) if view.problem else None if status == "ready" else status.state
        self.mirror.warn(topic, status)


def augment(
    ix: Any,
    *,
    fields: Sequence[str] | None = None,
    theta: int | str | None = None,
    preset: str | None = None,
    prefix: str | None = None,
    learn_from: Any = None,
    thesaurus: Any = None,
    sigma: float | None = None,
    similarity: str | None = None,
    config: PathLike | None = None,
    strict: bool = False,
    expand: bool | None = None,
    progress: Progress = silent,
) -> Index:
    """Learn a thesaurus and clusters from a Whoosh index, store them beside it, and return the index with them.

    An option that is left out keeps the value that it last had for this index.

    Args:
        fields: The fields to model. By default, or with "auto", those that hold prose.
        theta: The fewest documents that two related words share. By default, or with "auto", chosen from the data.
        preset: "default", or "paper" for the model as Kawasaki, Nguyen and Ho printed it.
        prefix: Goes before the names of the cluster fields, if the index has fields of those names.
        learn_from: A query; only its documents teach the thesaurus and shape the clusters. `Every()` undoes it.
        thesaurus: A networkx graph of words to use as the tolerance relation. "learn" undoes it.
        sigma: For the paper preset, the share of a cluster's documents that puts a word in its representative.
        similarity: For the paper preset, "cosine", "dice" or "jaccard".
        config: A TOML file that keeps settings, thesaurus edits and cluster names outside the index directory.
        strict: Make the returned index raise, not fall back to plain Whoosh, when our files are unusable.
        expand: As for `attach`. It is not stored.
        progress: Called with (stage, done, total) as the work goes on.
    """
    given = {"fields": fields, "theta": theta, "preset": preset, "prefix": prefix, "sigma": sigma}
    given["similarity"] = similarity
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    for name in ("fields", "theta"):
        if isinstance(changes.get(name), str) and changes[name] == "auto":
            changes[name] = None
    if changes.get("fields") is not None:
        changes["fields"] = [fields] if isinstance(fields, str) else list(fields or ())
    if learn_from is not None:
        changes["learn_from"] = query_to_text(learn_from)
    if thesaurus is not None:
        changes["given_thesaurus"] = hasattr(thesaurus, "edges")
        if not changes["given_thesaurus"] and thesaurus != "learn":
            raise OptionError("thesaurus", 'a networkx graph or "learn"', thesaurus)
    index = Index(ix, config=config, strict=strict, expand=expand)
    with index.mirror.locked(index):
        upkeep.learn(index, changes, thesaurus if changes.get("given_thesaurus") else None, progress)
    return index


def attach(ix: Any, *, config: PathLike | None = None, strict: bool = False, expand: bool | None = None) -> Index:
    """A Whoosh index with the model that `augment` stored for it.

    If our files are missing, damaged or too new, this logs a warning and the index behaves as plain Whoosh, with the
    cause in its `status`. With `strict=True` it raises instead.

    `expand` is the default of every search. Left out, `search` returns Whoosh's documents in our order. With True,
    related documents follow them; with False, the order is Whoosh's too.
    """
    index = Index(ix, config=config, strict=strict, expand=expand)
    try:
        index.mirror.config_file(index.config, index.mirror.store.load().manifest).load()
    except StoredFileError as error:
        if strict:
            raise
        index.mirror.warn_of(error)
    return index


def open_dir(
    dirname: PathLike,
    indexname: str | None = None,
    readonly: bool = False,
    schema: Any = None,
    *,
    config: PathLike | None = None,
    strict: bool = False,
    expand: bool | None = None,
) -> Index:
    """Whoosh's `open_dir`, then `attach`."""
    ix = _despite_commits(lambda: whoosh_index.open_dir(os.fspath(dirname), indexname, readonly, schema))
    return attach(ix, config=config, strict=strict, expand=expand)


def _despite_commits(read: Callable[[], Any], pause: float = 0.0) -> Any:
    """Whoosh lists the directory and then opens files, which a commit may have removed in between."""
    for _ in range(OPEN_ATTEMPTS - 1):
        try:
            return read()
        except (FileNotFoundError, NameError):  # RamStorage says NameError
            time.sleep(pause)
    return read()
