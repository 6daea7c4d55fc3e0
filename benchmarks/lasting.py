"""What relearning keeps as an index grows; writes two tables in docs/results.md.

python -m benchmarks.lasting DATA_DIR [--only lasting|growing]
"""

import argparse
import random
import statistics
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

from sklearn.metrics import normalized_mutual_info_score
from whoosh import analysis, fields, index

import trsm_search
from benchmarks.tables import rewrite, table
from trsm_search.analyzers import analyzer
from trsm_search.sources import Document, read_documents, read_judgements, read_queries

ROUNDS, GROWTH = 10, 1.05
COMMITS = 100
LABELLED = {"bbc": "en", "20ng": "en", "id-news": "id"}
JUDGED = ("cacm", "cisi", "cranfield", "med", "npl")


def shuffled(folder: Path) -> list[Document]:
    documents = list(read_documents(next(folder.glob("corpus.jsonl*"))))
    random.Random(0).shuffle(documents)
    return documents


def empty_index(directory: str, chain: Any) -> Any:
    text = {name: fields.TEXT(chain, stored=True) for name in ("title", "text")}
    plain = index.create_in(directory, fields.Schema(id=fields.ID(stored=True), **text))
    return trsm_search.augment(plain, fields=list(text))


def add(ix: Any, documents: list[Document], **options: Any) -> None:
    writer = ix.writer(limitmb=512)
    for document in documents:
        writer.add_document(id=document.id, title=document.title, text=document.text)
    writer.commit(**options)


def clusters_of(ix: Any) -> dict[str, tuple[str, str]]:
    """By document: the ids of its top cluster and its leaf."""
    tops = {leaf.id: [*leaf.ancestors, leaf][1].id for leaf in ix.clusters.leaves}
    return {name: (tops[leaf], leaf) for name, leaf in ix.clusters.assignments()}


def nmi(ix: Any, truth: dict[str, str]) -> str:
    names, clusters = zip(*ix.clusters.assignments(len(set(truth.values()))), strict=True)
    return f"{normalized_mutual_info_score([truth[name] for name in names], clusters):.3f}"


def lasting(documents: list[Document], language: str) -> list[str]:
    sizes = [int(len(documents) / GROWTH**left) for left in range(ROUNDS, -1, -1)]
    with tempfile.TemporaryDirectory() as directory:
        ix, states = empty_index(directory, analyzer(language)), []
        for start, stop in pairwise([0, *sizes]):
            add(ix.whoosh_index, documents[start:stop], merge=False)
            states.append(clusters_of(trsm_search.augment(ix)))
        kept = [
            [statistics.mean(old[name][level] == new[name][level] for name in old) for old, new in pairwise(states)]
            for level in (0, 1)
        ]
        truth = {document.id: document.topics[0] for document in documents}
        shares = [f"{statistics.mean(each):.1%}, {min(each):.1%}" for each in kept]
        return [*shares, nmi(ix, truth), nmi(trsm_search.augment(ix, fresh=True), truth)]


def growing(folder: Path) -> list[str]:
    documents, judgements = shuffled(folder), read_judgements(folder / "qrels.tsv")
    queries = {name: text for name, text in read_queries(folder / "queries.jsonl").items() if name in judgements}

    def mean_precision(ix: Any) -> float:
        return float(trsm_search.evaluate(ix, queries, judgements, systems={"": {}}).summary[""]["MAP"])

    with tempfile.TemporaryDirectory() as directory:
        ix = empty_index(directory, analysis.StemmingAnalyzer())
        for start, stop in pairwise(len(documents) * number // COMMITS for number in range(COMMITS + 1)):
            add(ix, documents[start:stop])
        drift, grown = ix.info()["drift"], mean_precision(ix)
        fresh = mean_precision(trsm_search.augment(ix, fresh=True))
    return [f"{drift:.0%}", f"{grown:.3f}", f"{fresh:.3f}", f"{grown / fresh - 1:+.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["lasting", "growing"])
    arguments = parser.parse_args()
    if arguments.only != "lasting":
        rows = [[name, *growing(arguments.data / name)] for name in JUDGED]
        header = ["Collection", "Drift at the end", "MAP", "After a fresh `augment`", "Difference"]
        rewrite("growing", table(header, rows))
    if arguments.only != "growing":
        rows = []
        for name, language in LABELLED.items():
            documents = shuffled(arguments.data / name)
            rows.append([name, "at random", *lasting(documents, language)])
            documents.sort(key=lambda document: document.topics[0])
            rows.append([name, "a topic at a time", *lasting(documents, language)])
        header = ["Collection", "Documents come", "Same top cluster", "Same leaf", "NMI", "Fresh NMI"]
        rewrite("lasting", table(header, rows))


if __name__ == "__main__":
    main()
