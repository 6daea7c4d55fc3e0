"""Virginia and Nguyen's study of topics, on Inspec: python -m benchmarks.topics DATA_DIR

Rewrites the tables and the plot in docs/paper.md.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import trsm_search
from benchmarks.tables import rewrite, save_plot, table
from trsm_search.building.indexing import index_files
from trsm_search.paper.topic_space import SETS, rarity, topic_weights
from trsm_search.paper.topics import Topics
from trsm_search.sources import read_documents

LARGEST = 127  # as many topics as the papers' corpus has
MEASURES = {"words": "topic's words", "recall": "keyword recall", "precision": "keyword precision"}
# Table 1 of the second paper: upper, lower and boundary with stemming, then without.
PUBLISHED = {
    "words": [100.00, 5.00, 95.00, 100.00, 4.43, 95.57],
    "recall": [97.64, 5.55, 92.08, 97.55, 4.64, 92.91],
    "precision": [13.77, 27.49, 13.50, 14.13, 26.30, 13.75],
}
WEIGHTINGS: dict[str, Callable[..., Any]] = {
    "frequency in the topic, as in the papers": lambda members, counts, *_: members @ counts,
    "tf-idf": lambda members, counts, *_: (members @ counts).multiply(rarity(counts)).tocsr(),
    "ours, when no text is stored": lambda members, counts, *_: topic_weights(members, counts, counts, counts),
}


def sets(both: list[Topics]) -> str:
    rows = []
    thetas = {"θ = 1 to 75": range(1, 76), "θ = 21": [21], f"chosen θ ({both[0].theta}, {both[1].theta})": None}
    for measure, name in MEASURES.items():
        rows.append([name, "published, θ = 1 to 75", *(f"{value:.1f}" for value in PUBLISHED[measure])])
        for label, values in thetas.items():
            shares = [share for topics in both for share in topics.table(values)[measure].values()]
            rows.append(["", label, *(f"{100 * share:.1f}" if share is not None else "-" for share in shares)])
    missing = [f"{len(topics.missing_keywords):,}" for topics in both]
    note = f"Words of keywords that no document has: {missing[0]} with stemming, {missing[1]} without."
    return table(["%", "", *SETS, *(f"{name}, unstemmed" for name in SETS)], rows) + f"\n\n{note}"


def curve(name: str, topics: Topics) -> list[str]:
    recall, precision = np.array([list(topics.selection(n / 200).values()) for n in range(1, 201)], float).T
    at = [f"{np.interp(level, recall, precision):.3f}" if level <= recall[-1] else "-" for level in (0.5, 0.8, 0.9)]
    return [name, *at, *("{recall:.3f} / {precision:.3f}".format(**topics.selection(*share)) for share in ([], [1]))]


def selection(ix: Any, both: list[Topics], corpus: Path) -> str:
    rows = []
    for name, weigh in WEIGHTINGS.items():
        with patch("trsm_search.paper.topic_study.topic_weights", weigh):
            rows.append(curve(name, ix.thesaurus.topics(largest=LARGEST)))
    rows += [curve("**ours**", both[0]), curve("ours, unstemmed", both[1])]
    # The weighting was designed on the largest topics, so their documents lose their labels and keywords.
    with ix.writer() as writer:
        for document in read_documents(corpus):
            if any(label in both[0] for label in document.topics):
                writer.update_document(id=document.id, title=document.title, text=document.text)
    others = ix.thesaurus.topics(largest=LARGEST)
    size = np.mean([topic.size for topic in others.values()])
    rows.append(curve(f"ours, held out: {size:.0f} documents a topic", others))
    header = ["weighting", *(f"precision at recall {level}" for level in (".50", ".80", ".90"))]
    return table([*header, "`selected()`: recall / precision", "all words: recall / precision"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds inspec/corpus.jsonl, with topics and keywords")
    corpus = parser.parse_args().data / "inspec" / "corpus.jsonl"
    with tempfile.TemporaryDirectory() as scratch:
        ix = trsm_search.augment(index_files(scratch, corpus).index)
        both = [ix.thesaurus.topics(largest=LARGEST, stem=stem) for stem in (True, False)]
        rewrite("sets", sets(both), "paper.md")
        rewrite("selection", selection(ix, both, corpus), "paper.md")
        save_plot(both[0].plot(both[1]), "topics")


if __name__ == "__main__":
    main()
