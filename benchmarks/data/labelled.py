"""Converts the public collections whose documents have topics."""

import csv
import html
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.data.downloads import Files, text_of
from benchmarks.data.layout import one_line, write_records


def bbc(files: Files, folder: Path) -> None:
    documents = []
    for (section, number), data in _matching(files, r"/bbc/(\w+)/(\d+)\.txt"):
        # One story has a pound sign in Latin-1, and all the others are UTF-8.
        story = data.decode(errors="surrogateescape").replace("\udca3", "£").replace("\r\n", "\n")
        title, _, text = story.partition("\n")
        documents.append(
            {"_id": f"{section}-{number}", "title": title.strip(), "text": text.strip(), "topics": [section]}
        )
    write_records(folder / "corpus.jsonl", documents)


def newsgroups(files: Files, folder: Path) -> None:
    """Of the headers only the subject is kept, since others name the group."""
    documents = []
    for (split, group, number), data in _matching(files, r"/20news-bydate-(test|train)/([\w.-]+)/(\d+)"):
        headers, _, body = data.decode("latin-1").partition("\n\n")
        title = "".join(re.findall("(?m)^Subject:(.*)", headers)[:1]).strip()
        documents.append(
            {"_id": f"{group}/{number}", "title": title, "text": body.strip(), "topics": [group], "split": split}
        )
    write_records(folder / "corpus.jsonl.gz", documents)


def indonesian_news(files: Files, folder: Path) -> None:
    documents = (
        {"_id": row["article_id"], "title": one_line(row["judul"]), "text": one_line(row["isi"])}
        | {"topics": [row["kategori"]], "url": row["url"], "date": row["tanggal"], "split": split}
        for split in ("train", "val", "test")
        for row in csv.DictReader(io.StringIO(text_of(files, f"{split}.csv")))
    )
    write_records(folder / "corpus.jsonl", documents)


def inspec(files: Files, folder: Path) -> None:
    """The topics are the terms of Inspec's thesaurus, and the keywords are those that its indexers chose freely."""
    parts = defaultdict[tuple[int, str], dict[str, str]](dict)
    pattern = r"/(Test|Training|Validation)\.zip/(?:.*/)?(\d+)\.(abstr|contr|uncontr)"
    for (split, number, kind), data in _matching(files, pattern):
        parts[int(number), split.lower()][kind] = data.decode("latin-1")
    documents = []
    for (number, split), texts in sorted(parts.items()):
        title, text = map(one_line, re.split(r"\n(?!\t)", texts["abstr"], maxsplit=1))  # a tab continues a line
        topics, keywords = (list(filter(None, map(one_line, texts[kind].split(";")))) for kind in ("contr", "uncontr"))
        documents.append(
            {"_id": str(number), "title": title, "text": text, "topics": topics, "keywords": keywords, "split": split}
        )
    write_records(folder / "corpus.jsonl", documents)


def ambient(files: Files, folder: Path) -> None:
    """A result's topics are the senses of its query that it is about. Half have none."""

    def rows(name: str) -> list[list[str]]:
        return [line.split("\t") for line in text_of(files, name).split("\n")[1:] if line]

    queries, senses, documents = dict(rows("topics.txt")), defaultdict[str, list[str]](list), []
    for sense, result in rows("STRel.txt"):
        senses[result].append(sense)
    for result, url, *escaped in rows("results.txt"):
        title, text = (one_line(html.unescape(html.unescape(each))) for each in [*escaped, ""][:2])  # "&amp;amp;"
        query = result.partition(".")[0]
        documents.append(
            {"_id": result, "title": title, "text": text, "topics": senses[result]}
            | {"query_id": query, "query": queries[query], "url": url}
        )
    write_records(folder / "corpus.jsonl", documents)


def _matching(files: Files, pattern: str) -> Iterator[tuple[tuple[str, ...], bytes]]:
    """The groups and the contents of each file whose path ends in `pattern`, in the order of the paths."""
    found = [(match.groups(), files[path]) for path in sorted(files) if (match := re.search(f"{pattern}$", path))]
    if not found:
        raise KeyError(pattern)
    return iter(found)
