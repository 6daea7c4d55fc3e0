"""From Python's data to an index that is ready to search, in one call."""

import tempfile
from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from whoosh.filedb.filestore import FileStorage, RamStorage

from trsm_search.analyzers import analyzer
from trsm_search.building.directory import IndexDirectory
from trsm_search.building.indexing import index_files
from trsm_search.building.learning import learn_if_due
from trsm_search.building.writing import Indexed, Indexer, document_schema
from trsm_search.errors import InputError
from trsm_search.progress import Progress, silent
from trsm_search.sources import Document, read_documents
from trsm_search.sources.files import StrPath, log_note
from trsm_search.sources.objects import DATA, SAMPLE, are_paths, items_of, read_objects
from trsm_search.whoosh.index import Index


class _Memory(RamStorage):
    _scratch = ""  # a writer removes it when it finishes

    def temp_storage(self, name: str | None = None) -> Any:
        """Whoosh would give the writers of every index in memory, in any process, the same scratch folder."""
        if not self._scratch or not Path(self._scratch).is_dir():
            self._scratch = tempfile.mkdtemp(prefix="trsm-")
        return FileStorage(self._scratch)


def index(
    data: Any,
    directory: StrPath | None = None,
    *,
    language: str | None = None,
    analysis: Mapping[str, Any] | None = None,
    prune: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> Index:
    """Index strings, dicts, a DataFrame or files, and learn a thesaurus and clusters from them.

    If no column has a usual name for text, those that hold sentences are the text. An item with no id has its
    position, or its label in the frame.

    Args:
        data: Strings, dicts, a pandas, Polars or Arrow table, or the paths of files and folders. One string is a
            path, and so are the strings of a list if most of them name a file.
        directory: Where to keep the index, which a later call updates. By default it is kept in memory.
            `open_dir` opens it again.
        language: The documents' language, English by default.
        analysis: Further options of `analyzer`.
        prune: Remove the directory's documents that the data no longer holds.
        progress: Called with (stage, done, total) as the work goes on.
        reading: Options of `read_documents`, such as `id_column` and `text_columns`.

    Example:
        ix = trsm_search.index(["Kidney failure is treated by dialysis.", "Comets orbit the sun."])
    """
    items = items_of(data)
    first = list(islice(items, SAMPLE))
    items, asked = chain(first, items), {"language": language, **(analysis or {})}
    if are_paths(data, [value for _, value in first]):
        paths = [value for _, value in items]
        if directory is not None:
            built = index_files(
                directory, paths, language=language, analysis=analysis, prune=prune, progress=progress, **reading
            )
            return _learned(built, progress)
        documents = read_documents(paths, **reading)
    else:
        documents = read_objects(items, **reading)

    on_note = reading.get("on_skip") or log_note
    if directory is None:
        options = {name: value for name, value in asked.items() if value is not None}
        ix = _Memory().create_index(document_schema(analyzer(**options)))
        return _learned(Indexer(ix, True, options, progress, on_note).write(documents), progress)
    with IndexDirectory(Path(directory), asked) as home:
        indexer = Indexer(home.open(), home.is_new, home.analysis, progress, on_note)
        built = (
            indexer.write(documents, prunable=list)
            if prune
            else indexer.write(documents, check_replacing=_check_has_id)
        )
    return _learned(built, progress)


def _check_has_id(document: Document) -> None:
    """A position says nothing of which document an item is, so another list must not overwrite this one."""
    if document.is_numbered:
        problem = "this would replace another item that had no id; give each an id, or pass prune=True to replace all."
        raise InputError(DATA, problem, f"item {document.id}")


def _learned(built: Indexed, progress: Progress) -> Index:
    return learn_if_due(built, {}, None, progress) or Index(built.index)
