"""Short queries on manuals and a catalogue: python -m benchmarks.everyday SETS_DIR [--work DIR]

Rewrites the everyday tables in docs/results.md. The neural peer takes most of an hour, so --work keeps the peers' runs.
"""

import argparse
import json
import random
import re
import tempfile
from bisect import bisect_right
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import analysis, fields, index, qparser

import trsm_search
from benchmarks import rankers
from benchmarks.tables import rewrite, table
from trsm_search.building.indexing import TEXT_FIELDS, index_files
from trsm_search.evaluation.measures import measure
from trsm_search.search.weights import BY_PLACE
from trsm_search.sources import read_documents, read_judgements, read_queries

NAMES = ["postgres", "exim", "python", "packages"]
STEPS = ["window", "nearness", "order", "heading", "title", "spelling", "links"]
STEPS += ["substitutes", "stand_ins", "feedback", "neighbours"]


class Collection:
    def __init__(self, folder: Path, scratch: Path, work: Path) -> None:
        self.folder, self.scratch, self.work = folder, scratch / folder.name, work
        self.documents = list(read_documents(folder / "corpus.jsonl"))
        self.queries, self.judgements = read_queries(folder / "queries.jsonl"), read_judgements(folder / "qrels.tsv")
        with chdir(folder):  # so that a page's id is pages/PATH
            built = index_files(self.scratch / "ours", "pages" if Path("pages").is_dir() else "corpus.jsonl")
        self.ix = trsm_search.augment(built.index, fields=TEXT_FIELDS)

    def ndcg(self, queries: Any = None, ix: Any = None, **options: Any) -> float:
        queries = queries or self.queries
        judged = {name: self.judgements[name] for name in queries}
        return trsm_search.evaluate(ix or self.ix, queries, judged, systems={"": options}, depth=10).summary[""][
            "nDCG@10"
        ]

    def peer(self, ranker: Any) -> rankers.Run:
        kept = self.work / f"{self.folder.name}.{ranker.__name__}.json"
        if not kept.exists():
            kept.write_text(json.dumps(ranker(self.documents, self.queries)))
        return json.loads(kept.read_text())

    def peers(self) -> dict[str, float]:
        runs = {"tantivy": self.peer(rankers.tantivy), "SQLite FTS5": self.peer(rankers.fts5)}
        runs["MiniLM"] = self.peer(rankers.minilm)
        runs["hybrid"] = rankers.fused(runs["tantivy"], runs["MiniLM"])
        return {
            name: np.mean([measure(ids, self.judgements[query])["nDCG@10"] for query, ids in run.items()])
            for name, run in runs.items()
        }

    def application(self) -> dict[str, float]:
        prose = fields.TEXT(analysis.StemmingAnalyzer())
        ix = index.create_in(str(self.scratch), fields.Schema(id=fields.ID(stored=True), title=prose, body=prose))
        with ix.writer(limitmb=512) as writer:
            for document in self.documents:
                writer.add_document(id=document.id, title=document.title, body=document.text)
        ix = trsm_search.augment(ix, fields=["title", "body"])
        parser, words = (
            qparser.MultifieldParser(["title", "body"], ix.schema, group=qparser.OrGroup),
            analysis.SimpleAnalyzer(),
        )
        parsed = {name: parser.parse(" ".join(t.text for t in words(text))) for name, text in self.queries.items()}
        return {"stock Whoosh's order": self.ndcg(parsed, ix, expand=False), "`search(parsed)`": self.ndcg(parsed, ix)}

    def typos_kept(self) -> float:
        typos = read_queries(self.folder / "typos.jsonl")
        return self.ndcg(typos) / self.ndcg({name: self.queries[name] for name in typos})

    def ids_first(self) -> float:
        ids = random.Random(0).sample([document.id for document in self.documents], min(len(self.documents), 500))
        with self.ix.searcher() as searcher:
            return np.mean([searcher.search_text(name)[0]["id"] == name for name in ids])

    def sections_found(self) -> float | None:
        """For the pages in a query's first ten that its index entry points into: how often the passage is there."""
        if not (self.folder / "anchors.tsv").exists():
            return None
        wanted: dict[tuple[str, str], set[int]] = {}
        for line in (self.folder / "anchors.tsv").read_text().splitlines():
            query, page, anchor = re.split("[\t#]", line + "#")[:3]
            if anchor:
                wanted.setdefault((query, page), set()).add(section_of(self.folder / page, anchor))
        with self.ix.searcher() as searcher:
            hits = ((query, hit) for query, text in self.queries.items() for hit in searcher.search_text(text))
            found = [(hit, wanted[query, hit["id"]]) for query, hit in hits if (query, hit["id"]) in wanted]
            return np.mean([section_of(self.folder / hit["id"], hit.passage.anchor) in its for hit, its in found])


def section_of(page: Path, anchor: str | None) -> int:
    """The number of the heading that the first text at an anchor is in or under, from the page's own markup."""
    source, headings = _markup(page)
    found = re.search(rf'(?:id|name)="{re.escape(anchor or "")}"[^>]*>(?:\s|<[^>]*>)*', source) if anchor else None
    return max(1, bisect_right(headings, found.end())) if found else 1


@cache
def _markup(page: Path) -> tuple[str, list[int]]:
    source = page.read_text("utf-8")
    return source, [heading.start() for heading in re.finditer(r"<h[1-6]\b", source)]


def compared(columns: list[dict[str, float]], over: str) -> str:
    """Each system's nDCG@10, with its mean gain over the first system."""
    scores = np.array([list(column.values()) for column in columns]).T
    cells = ([f"{np.mean(row / scores[0]) - 1:+.1%}", *(f"{x:.3f}".lstrip("0") for x in row)] for row in scores)
    return table(["", f"mean over {over}", *NAMES], [[name, *row] for name, row in zip(columns[0], cells, strict=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help=f"a folder that holds {', '.join(NAMES)}")
    parser.add_argument("--work", type=Path, help="where the peers' runs are kept")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sets = [Collection(arguments.sets.resolve() / n, Path(scratch), arguments.work or Path(scratch)) for n in NAMES]
        measures = {
            "nDCG@10 kept with a word misspelled": Collection.typos_kept,
            "first for its own id": Collection.ids_first,
            "`hit.passage` in the right section": Collection.sections_found,
        }
        rows = [[name, *(f"{x:.1%}" if x else "-" for x in map(find, sets))] for name, find in measures.items()]
        rewrite("everyday-typing", table(["", *NAMES], rows))
        steps = {"everything": [], "nothing by place": BY_PLACE} | {f"no `{step}`": [step] for step in STEPS}
        ablated = [{name: each.ndcg(weights=dict.fromkeys(off, 0)) for name, off in steps.items()} for each in sets]
        rewrite("everyday-ablation", compared(ablated, "everything"))
        rewrite("everyday-application", compared([each.application() for each in sets], "stock"))
        ours = [each.peers() | {"`expand=False`": each.ndcg(expand=False), "**ours**": each.ndcg()} for each in sets]
        rewrite("everyday", compared(ours, "tantivy"))


if __name__ == "__main__":
    main()
