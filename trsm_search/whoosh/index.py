"""The application's Whoosh index, with a thesaurus, clusters and our searcher."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from whoosh import index as whoosh_index

from trsm_search.clusters.api import Clusters
from trsm_search.errors import OptionError, StoredFileError
from trsm_search.progress import Progress, silent
from trsm_search.storage.checking import check
from trsm_search.storage.formats import FORMAT
from trsm_search.thesaurus.api import Thesaurus
from trsm_search.whoosh.column_fields import described
from trsm_search.whoosh.follower import Follower
from trsm_search.whoosh.health import drift, status_of
from trsm_search.whoosh.home import IndexHome
from trsm_search.whoosh.internals import IndexBase, despite_commits
from trsm_search.whoosh.query_text import query_to_text
from trsm_search.whoosh.rows import row_of, table_search
from trsm_search.whoosh.searcher import Searcher
from trsm_search.whoosh.shared import Shared, shared_by
from trsm_search.whoosh.status import Status
from trsm_search.whoosh.writer import MpWriter, SegmentWriter
from trsm_search.whoosh.written_fields import write_cluster_fields

PathLike = str | os.PathLike[str]


class Index(IndexBase):
    """A Whoosh index in every respect. Get one from `augment`, `attach` or `open_dir`."""

    unasked: dict[str, Any] | None = None  # for an integration that has no step at which to call `augment`

    def __init__(
        self, ix: Any, *, config: PathLike | None = None, strict: bool = False, expand: bool | None = None
    ) -> None:
        if not isinstance(ix, whoosh_index.FileIndex):
            raise OptionError("The index", "a Whoosh index (open_dir takes a directory)", ix)
        if expand not in (None, True, False):
            raise OptionError("expand", "True or False", expand)
        super().__init__(ix)
        self.whoosh_index: Any = ix.whoosh_index if isinstance(ix, Index) else ix
        self.config = str(Path(config).resolve()) if config is not None else getattr(ix, "config", None)
        self.strict, self.expand = strict, getattr(ix, "expand", None) if expand is None else expand
        self.shared = shared_by(self.storage, self.indexname)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), config=self.config, strict=self.strict, expand=self.expand), (self.whoosh_index,)

    @property
    def follower(self) -> Follower:
        return Follower(self, self.shared, self.config, self.strict, self.unasked)

    @property
    def status(self) -> Status:
        """The word "ready", or else what is wrong and what to do about it.

        Example:
            if ix.status != "ready":
                print(ix.status.state, ix.status.remedy)
        """
        with self.reader() as reader:
            return status_of(reader.view)

    @property
    def thesaurus(self) -> Thesaurus:
        """The tolerance relation, in words. Its methods raise if the index has no usable model."""
        return Thesaurus(IndexHome(self.follower))

    @property
    def clusters(self) -> Clusters:
        """The cluster tree. Its methods raise if the index has no usable model."""
        return Clusters(IndexHome(self.follower))

    def info(self) -> dict[str, Any]:
        """The columns' types, and the model's settings, size and drift, as plain values."""
        with self.reader() as reader:
            view, segments = reader.view, len(reader.view.source.segments)
            info = {"status": str(status_of(view)), "documents": reader.doc_count(), "segments": segments}
            info |= described(reader.schema)
            if view.problem:
                return info
            stored, config_file = view.usable
            return info | {
                "fields": stored.model.base.fields,
                "relaxed_fields": view.relaxed_fields(reader),
                "preset": stored.settings.preset,
                "theta": stored.model.relation.theta,
                "learned_from": stored.model.base.rows,
                "drift": None if view.behind else drift(view),
                "unstored": view.unstored,
                "words": stored.model.base.vocabulary.size,
                "related_pairs": len(stored.model.relation.classes.ids) // 2,
                "top_clusters": len(stored.model.tree.top),
                "leaf_clusters": len(stored.model.tree.leaves),
                "cluster_fields": list(reader.schema.cluster_fields),
                "config": config_file.path,
                "format": FORMAT,
                "bytes": sum(entry["bytes"] for entry in stored.manifest.bundles),
            }

    def search(
        self,
        text: str | None = None,
        *,
        limit: int | None = 10,
        filter: Any = None,
        sort: str | Sequence[str] | None = None,
        **options: Any,
    ) -> list[dict[str, Any]]:
        """The best hits as plain dicts: id, score, related, passage, heading, anchor, and the document's columns.

        Args:
            text: Words, of which any may match. Nothing is query syntax. Without it, every document is a hit.
            limit: The most rows, or None for all.
            filter: A dict of a value or a list of values for each column, conditions such as "price<50", or a query.
            sort: A column or several. "-price" puts the largest first.
            options: Any others of `search_text`.

        Example:
            rows = ix.search("kidny failure", limit=5)
        """
        with self.searcher() as searcher:
            return list(
                map(row_of, table_search(searcher, text, filter=filter, sort=sort, limit=limit, **options).results)
            )

    def facet(self, column: str, text: str | None = None, *, filter: Any = None, **options: Any) -> dict[Any, int]:
        """How many matches have each value of a column, the commonest first. The arguments are those of `search`.

        Example:
            counts = ix.facet("year", "kidney")
        """
        with self.searcher() as searcher:
            return table_search(searcher, text, filter=filter, facets=[column], **options).facets[column]

    def searcher(self, **options: Any) -> Searcher:
        """Takes Whoosh's `weighting`, and any of our search options as that searcher's defaults."""
        reader = self.reader()
        try:
            problem, status = reader.view.problem, status_of(reader.view)
            if problem and self.strict:
                raise problem
            self.shared.warn(str(problem) if problem else None if status == "ready" else status.state, status)
            options.setdefault("expand", self.expand)
            return Searcher(reader, fromindex=self, **options)
        except BaseException:
            reader.close()
            raise

    def reader(self, reuse: Any = None) -> Any:
        return self.follower.reader()

    def writer(self, procs: int = 1, **options: Any) -> Any:
        """Whoosh's writer, which also updates our files. An index class with writers of its own keeps those."""
        if type(self.whoosh_index).writer is not whoosh_index.FileIndex.writer:
            return self.whoosh_index.writer(procs=procs, **options)
        return MpWriter(self.follower, procs=procs, **options) if procs > 1 else SegmentWriter(self.follower, **options)

    def update(self, *, progress: Progress = silent) -> bool:
        """Store what has been committed since, erase what Whoosh has dropped, and relearn a model that has drifted.

        In a rebuilt directory, this learns the model again from the settings in `config`. Returns whether it learned.
        """
        with self.follower.locked():
            return self.follower.update(progress)

    def check(self, *, progress: Progress = silent) -> list[StoredFileError]:
        """Verify every file of ours against its checksum, its bounds and Whoosh's postings. Returns what is wrong."""
        unread = Shared(self.storage, self.indexname)  # so that every file is read from the disk again
        with Follower(self, unread, self.config, self.strict).reader() as reader:
            if problem := reader.view.problem:
                return [problem, *(error for error in unread.store.damaged_bundles() if error.path != problem.path)]
            return check(unread.store, reader.view.usable.stored, reader.view.source, progress)

    def write_cluster_fields(self, *, timeout: float = 0.0, progress: Progress = silent) -> None:
        """Write the cluster fields into the Whoosh index, in one commit, for programs that read it with plain Whoosh.

        `timeout` is how many seconds to wait for Whoosh's write lock.
        """
        if not isinstance(timeout, int | float) or not timeout >= 0:
            raise OptionError("timeout", "a number of seconds, 0 or more", timeout)
        with self.follower.locked():
            schema = write_cluster_fields(self.follower, timeout, progress)
        self.whoosh_index = self.adopt_schema(schema, self.whoosh_index)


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
    relearn: bool | None = None,
    fresh: bool = False,
    config: PathLike | None = None,
    strict: bool = False,
    expand: bool | None = None,
    progress: Progress = silent,
) -> Index:
    """Learn a thesaurus and clusters from a Whoosh index, store them beside it, and return the index with them.

    An option that is left out keeps the value that it last had for this index. The clusters keep their ids.

    Args:
        fields: The fields to model. By default, or with "auto", those that hold prose.
        theta: The fewest passages that a topical pair shares. By default, or with "auto", chosen from the data.
        preset: "default", or "paper" for the model as Kawasaki, Nguyen and Ho printed it.
        prefix: Goes before the names of the cluster fields, if the index has fields of those names.
        learn_from: A query; only its documents teach the thesaurus and shape the clusters. `Every()` undoes it.
        thesaurus: A networkx graph of words to use as the tolerance relation. "learn" undoes it.
        sigma: For the paper preset, the share of a cluster's documents that puts a word in its representative.
        similarity: For the paper preset, "cosine", "dice" or "jaccard".
        relearn: False stops `update` and our writers from relearning the model when it has drifted.
        fresh: Ignore the last model, and so give up its clusters and their ids. It is not stored.
        config: A TOML file that keeps settings, thesaurus edits and cluster names outside the index directory.
        strict: Make the returned index raise, not fall back to plain Whoosh, when our files are unusable.
        expand: As for `attach`. It is not stored.
        progress: Called with (stage, done, total) as the work goes on.

    Example:
        ix = trsm_search.augment(whoosh.index.open_dir("indexdir"), fields=["title", "body"])
    """
    given = {"fields": fields, "theta": theta, "preset": preset, "prefix": prefix, "sigma": sigma}
    given |= {"similarity": similarity, "relearn": relearn}
    if not isinstance(fresh, bool):
        raise OptionError("fresh", "True or False", fresh)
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
    with index.follower.locked():
        graph = thesaurus if changes.get("given_thesaurus") else None
        index.follower.learn(changes, graph, progress, start=None if fresh else "last")
    return index


def attach(ix: Any, *, config: PathLike | None = None, strict: bool = False, expand: bool | None = None) -> Index:
    """A Whoosh index with the model that `augment` stored for it.

    If our files are missing, damaged or too new, this logs a warning and the index behaves as plain Whoosh, with the
    cause in its `status`. With `strict=True` it raises instead.

    `expand` is the default of every search. Left out, `search` returns Whoosh's documents in our order. With True,
    related documents follow them; with False, the order is Whoosh's too.

    Example:
        ix = trsm_search.attach(whoosh.index.open_dir("indexdir"), expand=True)
    """
    index = Index(ix, config=config, strict=strict, expand=expand)
    try:
        index.shared.configs.file(index.config, index.shared.store.load().manifest).load()
    except StoredFileError as error:
        if strict:
            raise
        index.shared.warn_of(error)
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
    """Whoosh's `open_dir`, then `attach`.

    Example:
        with trsm_search.open_dir("indexdir").searcher() as searcher:
            print(len(searcher.search_text("kidney")))
    """
    ix = despite_commits(lambda: whoosh_index.open_dir(os.fspath(dirname), indexname, readonly, schema))
    return attach(ix, config=config, strict=strict, expand=expand)
