"""The thesaurus and the clustered documents, in other programs' formats."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any, TextIO

from trsm_search.checks import is_share
from trsm_search.errors import OptionError, WriteError
from trsm_search.integrations import bulk_documents, graphs, synonyms
from trsm_search.integrations.exported import Exported
from trsm_search.storage.folder import Folder
from trsm_search.whoosh.index import Index

# Each takes a view and the report to fill in, then its own options, and yields the text.
FORMATS: dict[str, Callable[..., Iterator[str]]] = {
    "solr": partial(synonyms.rules, True),
    "opensearch": partial(synonyms.rules, False),
    "elasticsearch": partial(synonyms.rules, False, max_rules=synonyms.ELASTICSEARCH_RULES),
    "skos": graphs.skos,
    "graphml": graphs.graphml,
    "csv": graphs.table,
    "solr-documents": bulk_documents.solr,
    "opensearch-documents": bulk_documents.opensearch,
    "elasticsearch-documents": bulk_documents.opensearch,
}


def export(
    ix: Any,
    format: str,
    output: str | os.PathLike[str] | TextIO,
    *,
    kinds: Iterable[str] | None = None,
    min_strength: float | None = None,
    max_rules: int | None = None,
    stop_words: Iterable[str] | None = None,
    language: str | None = None,
    base_iri: str | None = None,
    id_field: str | None = None,
) -> Exported:
    """Write an index's thesaurus, edits included, or its documents with their cluster fields.

    The output is UTF-8. Words are spelled from stored text, or else are stems. What was left out is told in `notes`.

    - `solr`: synonyms with weights. `opensearch`, `elasticsearch`: the strong ones, without. Every rule is one-way, so
      relations do not chain, and each spelling has a rule, of 200 members at most. An entry with one of the engine's
      stop words, or with no letter or digit, would stop the file from loading, and is left out.
    - `skos`: Turtle, with close members as `skos:related` and other spellings as `skos:altLabel`.
    - `graphml`: the graph. A node's `label` is its word, and so is its id, with other characters than XML's escaped.
    - `csv`: `word,other,strength,source,kind`. An apostrophe goes before a word that would run as a formula.
    - `solr-documents`: a JSON array for `CORE/update`. A nested value is JSON text, and an `id` that `id_field`
      displaces becomes `original_id`. `opensearch-documents`, `elasticsearch-documents`: NDJSON for `INDEX/_bulk`.
      Each document has its stored fields, the cluster fields and `cluster_top_label`; declare those as keywords. Times
      are UTC in ISO 8601, and bytes are base64. A repeated id stops the export, since the engine would lose one.

    Args:
        format: solr, opensearch or elasticsearch, for synonyms; one of those and -documents; skos, graphml or csv.
        output: A path, which is replaced all at once or not at all; or an open text file.
        kinds: Thesaurus formats: some of synonym, variant, acronym, topic and edit. Synonym files leave out topic by
            default, and the others hold all.
        min_strength: Thesaurus formats: leave out weaker relations. Each format has its own default.
        max_rules: Synonyms: keep this many rules at most, the strongest. By default 100,000; for Elasticsearch 10,000.
        stop_words: Synonyms: the words that the engine's analyzer drops. By default, Lucene's for `language`.
        language: Synonyms: the language of the engine's analyzer, by default English. SKOS: the labels' language tag.
        base_iri: SKOS: what the concepts' IRIs start with.
        id_field: Documents: the stored field that names them. By default `id`, or else a unique one.

    Example:
        trsm_search.export(ix, "solr", "synonyms.txt")
    """
    if not isinstance(format, str) or format not in FORMATS:
        raise OptionError("format", f"one of {', '.join(FORMATS)}", format)
    if min_strength is not None and not is_share(min_strength):
        raise OptionError("min_strength", "a number from 0 to 1", min_strength)
    given = {"min_strength": min_strength, "max_rules": max_rules, "stop_words": stop_words, "language": language}
    given |= {"kinds": kinds, "base_iri": base_iri, "id_field": id_field}
    options = {name: value for name, value in given.items() if value is not None}
    for name in sorted(options.keys() - signature(FORMATS[format]).parameters.keys()):
        raise OptionError(name, f"left out for the format {format}", options[name])
    if not isinstance(output, str | os.PathLike) and not hasattr(output, "writelines"):
        raise OptionError("output", "a path or an open text file", output)

    exported = Exported()
    with (ix if isinstance(ix, Index) else Index(ix)).follower.viewing() as view:
        text = FORMATS[format](view, exported, **options)
        _save(Path(output), text) if isinstance(output, str | os.PathLike) else output.writelines(text)
    return exported


def _save(path: Path, text: Iterator[str]) -> None:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device is written to, not replaced
            with path.open("wb") as file:
                file.writelines(map(str.encode, text))
        else:
            real = path.resolve()
            Folder(real.parent).replace(real.name, map(str.encode, text))
    except OSError as error:
        raise WriteError(str(path), error.strerror or error) from error
