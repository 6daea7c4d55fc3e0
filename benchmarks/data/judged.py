"""Converts the public collections that have queries and judgements."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.data.downloads import Files, text_of
from benchmarks.data.layout import Judgements, Record, one_line, write_collection


def cacm(files: Files, folder: Path) -> None:
    documents = []
    for name, fields in _smart(files, "cacm.all"):
        labels = {"topics": re.findall(r"\d\.\d+", fields["C"]), "keywords": _parts(fields["K"], ",")}
        present = {kind: values for kind, values in labels.items() if values}
        documents.append(_document(name, fields) | present | {"authors": _parts(fields["A"], "\n")})
    write_collection(folder, documents, _queries(files, "query.text"), _relevant(files, "qrels.text", 1))


def cisi(files: Files, folder: Path) -> None:
    records = _smart(files, "CISI.ALL")
    documents = (_document(name, fields) | {"authors": _parts(fields["A"], "\n")} for name, fields in records)
    write_collection(folder, documents, _queries(files, "CISI.QRY"), _relevant(files, "CISI.REL", 1))


def cranfield(files: Files, folder: Path) -> None:
    documents = [_document(name, fields) for name, fields in _smart(files, "cran.all.1400")]
    for document in documents:
        document["text"] = document["text"].removeprefix(document["title"]).strip()
    # The judgements count the queries from 1, whatever their ids.
    queries = {str(number): text for number, text in enumerate(_queries(files, "cran.qry").values(), 1)}
    judgements = defaultdict[str, dict[str, int]](dict)
    for query, document, code in _rows(files, "cranqrel"):  # 1 is a complete answer, 4 the least, and -1 is none
        judgements[query][document] = 5 - int(code) if int(code) > 0 else 0
    write_collection(folder, documents, queries, judgements)


def med(files: Files, folder: Path) -> None:
    documents = (_document(name, fields) for name, fields in _smart(files, "MED.ALL"))
    write_collection(folder, documents, _queries(files, "MED.QRY"), _relevant(files, "MED.REL", 2))


def npl(files: Files, folder: Path) -> None:
    def records(name: str) -> dict[str, str]:
        """Each is a number and its words, and ends at a slash on a line of its own."""
        numbered = (record.partition(" ") for record in _parts(text_of(files, name), r"(?m)^ */ *$"))
        return {number: words.lower() for number, _, words in numbered}

    documents = ({"_id": name, "title": "", "text": text} for name, text in records("doc-text").items())
    judgements = {query: dict.fromkeys(relevant.split(), 1) for query, relevant in records("rlv-ass").items()}
    write_collection(folder, documents, records("query-text"), judgements)


def scifact(files: Files, folder: Path) -> None:
    """The training claims, from BEIR's edition."""

    def records(name: str) -> Iterator[Record]:
        return map(json.loads, text_of(files, name).strip().split("\n"))

    judgements = _relevant(files, "qrels/train.tsv", 1)
    queries = {each["_id"]: one_line(each["text"]) for each in records("queries.jsonl") if each["_id"] in judgements}
    documents = ({key: one_line(each[key]) for key in ("_id", "title", "text")} for each in records("corpus.jsonl"))
    write_collection(folder, documents, queries, judgements)


def tydiqa(files: Files, folder: Path) -> None:
    """Every distinct paragraph is a document. A held-out question's answer is the paragraph that it was asked of."""
    ids, queries, judgements = dict[str, str](), dict[str, str](), dict[str, dict[str, int]]()
    for split in ("train", "valid", "test"):
        for paragraph in json.loads(text_of(files, f"{split}.json")):
            document = ids.setdefault(one_line(paragraph["context"]), str(len(ids) + 1))
            for question in paragraph["qas"] if split != "train" else ():
                name = str(len(queries) + 1)
                queries[name], judgements[name] = one_line(question["question"]), {document: 1}
    documents = ({"_id": name, "title": "", "text": text} for text, name in ids.items())
    write_collection(folder, documents, queries, judgements)


def _smart(files: Files, name: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each record's id, and its fields by their letters. Our own reader would tie the data to the code under test."""
    for record in re.split(r"(?m)^\.I +", text_of(files, name, "latin-1"))[1:]:
        number, *parts = re.split(r"(?m)^\.([A-Z])(?=\s)", record)
        fields = defaultdict[str, str](str)
        for letter, text in zip(parts[::2], parts[1::2], strict=True):
            fields[letter] += text
        yield str(int(number)), fields


def _document(name: str, fields: dict[str, str]) -> Record:
    return {"_id": name, "title": one_line(fields["T"]), "text": one_line(fields["W"])}


def _queries(files: Files, name: str) -> dict[str, str]:
    texts = {number: one_line(f"{fields['T']} {fields['W']}") for number, fields in _smart(files, name)}
    return {number: text for number, text in texts.items() if text}


def _parts(text: str, separator: str) -> list[str]:
    return list(filter(None, map(one_line, re.split(separator, text))))


def _rows(files: Files, name: str) -> list[list[str]]:
    """The lines that start with a query's number, which a header does not."""
    return [row for row in map(str.split, text_of(files, name).splitlines()) if row and row[0].isdecimal()]


def _relevant(files: Files, name: str, document_column: int) -> Judgements:
    judgements = defaultdict[str, dict[str, int]](dict)
    for row in _rows(files, name):
        judgements[str(int(row[0]))][str(int(row[document_column]))] = 1
    return judgements
