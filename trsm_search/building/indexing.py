"""Build a plain Whoosh index from users' files, or bring one up to date."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from trsm_search.building.directory import IndexDirectory
from trsm_search.building.reading_options import Naming, recall
from trsm_search.building.writing import TEXT_FIELDS, Indexed, Indexer, document_schema
from trsm_search.errors import InputError, OptionError, UnreadableError
from trsm_search.progress import Progress, silent
from trsm_search.sources import read_documents
from trsm_search.sources.files import StrPath, log_note
from trsm_search.sources.folders import as_paths

__all__ = ["TEXT_FIELDS", "Indexed", "document_schema", "index_files"]


def index_files(
    directory: StrPath,
    sources: StrPath | Iterable[StrPath],
    *,
    language: str | None = None,
    analysis: Mapping[str, Any] | None = None,
    prune: bool = False,
    moved: bool = False,
    progress: Progress | None = None,
    **reading: Any,
) -> Indexed:
    """Index files and folders in one commit, replacing changed documents by id. A run that fails changes nothing.

    The result has the plain Whoosh `index`, and counts of the documents `added`, `replaced`, `unchanged` and `removed`.
    The index's fields are:

    - `id`, and the stored prose of `title` and `text`;
    - `topics` and `keywords`: stored lists, with one term for each label. Facet with `allow_overlap=True`;
    - `all_tags`, if there are any: the labels, senders, authors and brands as prose, so that a plain word finds them.
      To keep labels out of the thesaurus and the clusters, augment with only `title` and `text`;
    - one for each other column, with its words, number or date, for any Whoosh query or `sortedby`;
    - `extra`: a stored dictionary of those columns, as they were written;
    - `outline`: the headings, pages and relative links, for passages and ranking.

    Args:
        directory: A new or empty directory, or one that this function made.
        sources: Files and folders.
        language: The documents' language, English by default.
        analysis: Further options of `analyzer`. With the language, they are remembered and cannot be changed.
        prune: Remove the documents that the sources no longer hold.
        moved: A source that has the name of one which has gone is that one, and may replace its documents.
        progress: Called with the stage, the work done and the total if it is known.
        reading: Options of `read_documents`. One that is left out keeps the value that these sources last had.

    Example:
        ix = trsm_search.augment(index_files("my-index", ["notes/", "articles.csv"]).index)
    """
    if prune and reading.get("skip_bad"):
        raise OptionError("skip_bad", "off when pruning, or a bad record would delete its document", True)
    asked = {"language": language, **(analysis or {})}
    paths, on_note = as_paths(sources), reading.pop("on_skip", None) or log_note
    unread: list[UnreadableError] = []

    def note(error: InputError) -> None:
        if isinstance(error, UnreadableError):
            unread.append(error)
        on_note(error)

    with IndexDirectory(Path(directory), asked) as home:
        index = home.open()
        reading, by_source = recall(home.sources, home.path, paths, reading)
        naming = Naming(home.names, home.path, list(map(Path, paths)))
        reading["exclude"] = [home.path, *reading.get("exclude", ())]
        documents = read_documents(paths, names=naming.earlier, on_skip=note, **reading)
        indexer = Indexer(index, home.is_new, home.analysis, progress or silent, on_note)
        if prune:
            built = indexer.write(documents, prunable=lambda ids: _prunable(ids, unread))
        elif moved:
            built = indexer.write(documents)
        else:
            built = indexer.write(documents, check_replacing=lambda document: naming.check_replacing(document.id))
        if (by_source, naming.to_remember()) != (home.sources, home.names):
            home.remember(by_source, naming.to_remember())
        return built


def _prunable(ids: list[str], unread: list[UnreadableError]) -> list[str]:
    """A file that is still there keeps its documents, although it could not be read this time."""
    for error in unread:
        if ids and not error.ids_start:
            problem = (
                "this could not be read, so --prune cannot tell which documents are its own; mend or --exclude it."
            )
            raise InputError(error.path, problem)
    kept = {error.ids_start for error in unread}
    return [name for name in ids if name not in kept and str(name).rpartition("#")[0] not in kept]
