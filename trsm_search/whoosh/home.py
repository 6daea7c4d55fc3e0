"""What `ix.thesaurus` and `ix.clusters` ask of their index."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from whoosh import query

from trsm_search.checks import checked_count
from trsm_search.clusters.described import DescribedTree
from trsm_search.clusters.names import Name
from trsm_search.corpus.records import NO_ROW
from trsm_search.errors import OptionError
from trsm_search.model.fitting import learnable_documents
from trsm_search.paper.topic_study import study
from trsm_search.paper.topics import Topics
from trsm_search.storage.config import ConfigFile, replace_names, write_edits
from trsm_search.thesaurus.editing import Editor
from trsm_search.thesaurus.spelled import SpelledRelation
from trsm_search.whoosh.cluster_fields import PATH
from trsm_search.whoosh.column_fields import TAGS
from trsm_search.whoosh.follower import Follower
from trsm_search.whoosh.labels import read_labels


class IndexHome:
    """Each call opens the latest commit, so the objects that users keep hold no file open."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    @contextmanager
    def relation(self) -> Iterator[SpelledRelation]:
        with self._follower.viewing() as view:
            yield view.engine().relation

    @contextmanager
    def tree(self) -> Iterator[DescribedTree]:
        with self._follower.viewing() as view:
            yield view.engine().tree

    @contextmanager
    def editor(self) -> Iterator[Editor]:
        with self._follower.viewing() as view, self._config_file() as file:
            editor = Editor(view.engine().corpus, file.load().edits)
            yield editor
            file.edit(lambda table: write_edits(table, editor.result))

    def replace_names(self, stale: list[Name], new: Name | None) -> None:
        with self._config_file() as file:
            file.edit(lambda table: replace_names(table, stale, new))

    def cluster_query(self, cluster_id: str) -> Any:
        return query.Term(self._follower.shared.store.load().settings.prefix + PATH, cluster_id)

    def topics(self, field: str, keywords: str | None, stem: bool, largest: int | None) -> Topics:
        if not isinstance(stem, bool):
            raise OptionError("stem", "True or False", stem)
        largest = largest if largest is None else checked_count("largest", largest)
        with self._follower.viewing() as view:
            engine, source = view.engine(), view.source
            learnable = np.concatenate([np.zeros(0, bool), *learnable_documents(source, view.usable.stored.settings)])
            docnums = np.flatnonzero(learnable & (engine.corpus.snapshot.rows != NO_ROW))
            labels = read_labels(source, "field", field)
            if set(docnums.tolist()).isdisjoint(docnum for holders in labels.values() for docnum in holders):
                raise OptionError("field", "one in which some document has a label", field)
            is_unwanted = keywords == "keywords" and keywords not in view.schema  # the default, which an index may lack
            judged = {} if keywords is None or is_unwanted else read_labels(source, "keywords", keywords)
            # A label that is counted among its own documents' words would always be their best keyword.
            prose = [name for name in engine.corpus.fields if name not in (field, TAGS)]
            return Topics(study(engine.corpus, engine.tolerance, docnums, labels, judged, stem, largest, prose), stem)

    @contextmanager
    def _config_file(self) -> Iterator[ConfigFile]:
        shared = self._follower.shared
        with self._follower.locked():
            yield shared.configs.file_to_change(self._follower.config, shared.store.manifest())
