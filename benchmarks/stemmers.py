"""Each Indonesian stemmer on id-tydiqa: python -m benchmarks.stemmers DATA_DIR

Rewrites the table in docs/results.md.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import ir_measures

import trsm_search
from benchmarks.tables import rewrite, table
from trsm_search.building.indexing import TEXT_FIELDS, index_files
from trsm_search.sources import read_judgements, read_queries

MEASURES = [ir_measures.nDCG @ 10, ir_measures.AP]
CHAINS: dict[str, dict[str, Any]] = {
    "no stemming": {"stem": False},
    "Snowball (the default)": {},
    "Snowball, no stop list": {"stop_words": False},
    "Sastrawi": {"stemmer": "sastrawi"},
}


def measure(collection: Path, analysis: dict[str, Any]) -> list[str]:
    queries, judgements = read_queries(collection / "queries.jsonl"), read_judgements(collection / "qrels.tsv")
    with tempfile.TemporaryDirectory() as directory:
        start = time.process_time()
        built = index_files(directory, collection / "corpus.jsonl", language="id", analysis=analysis)
        seconds = time.process_time() - start
        with trsm_search.augment(built.index, fields=TEXT_FIELDS).searcher() as searcher:
            ids = {number: stored["id"] for number, stored in searcher.reader().iter_docs()}
            cells = [f"{sum(1 for _ in searcher.lexicon('text')):,}", f"{seconds:.1f}"]
            for expand in (False, True):
                # By rank, so that the scorer does not reorder ties.
                run = {
                    name: {
                        ids[number]: -float(rank)
                        for rank, (number, _) in enumerate(
                            searcher.search_text(text, limit=1000, expand=expand).items()
                        )
                    }
                    for name, text in queries.items()
                }
                means = ir_measures.calc_aggregate(MEASURES, judgements, run)
                cells.append(" / ".join(f"{means[each]:.3f}" for each in MEASURES))
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds id-tydiqa/ in the BEIR layout")
    collection = parser.parse_args().data / "id-tydiqa"
    rows = [[name, *measure(collection, analysis)] for name, analysis in CHAINS.items()]
    rewrite("stemmers", table(["analyzer", "terms", "indexing, CPU s", "`expand=False`", "expanded"], rows))


if __name__ == "__main__":
    main()
