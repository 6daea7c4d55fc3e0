"""The files of a set's folder. A judged collection has BEIR's layout."""

import gzip
import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

Record = dict[str, Any]
#: For each query's id, the grade of each judged document.
Judgements = Mapping[str, Mapping[str, int]]


class UnavailableError(Exception):
    """A set cannot be made yet. The message says what to do."""


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def write_records(path: Path, records: Iterable[Record]) -> None:
    with (gzip.open if path.suffix == ".gz" else open)(path, "wb") as file:
        file.writelines(f"{json.dumps(record)}\n".encode() for record in records)


def write_queries(path: Path, queries: Mapping[str, str]) -> None:
    write_records(path, ({"_id": name, "text": text} for name, text in queries.items()))


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8", newline="\n")


def write_collection(
    folder: Path, documents: Iterable[Record], queries: Mapping[str, str], judgements: Judgements
) -> None:
    write_records(folder / "corpus.jsonl", documents)
    write_queries(folder / "queries.jsonl", queries)
    grades = ((query, *judged) for query, documents in judgements.items() for judged in documents.items())
    write_rows(folder / "qrels.tsv", [("query-id", "corpus-id", "score"), *grades])


def fingerprint(folder: Path) -> str:
    """A digest of what a set holds. How its JSON is spelled, and the order of its judgements, do not count."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()):
        digest.update(name.encode())
        with (gzip.open if name.endswith(".gz") else open)(folder / name, "rb") as file:
            for line in sorted(file) if name.endswith(".tsv") else file:
                digest.update(json.dumps(json.loads(line), sort_keys=True).encode() if ".jsonl" in name else line)
    return digest.hexdigest()[:16]
