"""Ranking quality on public collections: python -m benchmarks.quality DATA_DIR [TABLE...]

Rewrites the tables and the plot in docs/results.md.
"""

import argparse
import itertools
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import networkx
import numpy as np
from whoosh import analysis, fields, index, qparser
from whoosh.query import Term

import trsm_search
from benchmarks.tables import rewrite, save_plot, table
from trsm_search.building.indexing import TEXT_FIELDS, index_files
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.sources import Document, read_documents, read_judgements, read_queries
from trsm_search.thesaurus import enriching

NAMES = ["cacm", "cisi", "cranfield", "med", "npl", "scifact", "id-tydiqa"]
FIVE = 5  # the first five have many relevant documents a query; in the others, one document is the answer
# nDCG@10 and MAP, measured once outside this benchmark; docs/results.md says how.
# fmt: off
PEERS = {
    "Lucene BM25": [.494, .341, .385, .218, .359, .295, .690, .526, .433, .285, .699, .664, .810, .782],
    "Lucene + RM3": [.422, .297, .403, .244, .367, .319, .718, .609, .423, .276, .667, .627, .768, .731],
    "Lucene + Rocchio": [.437, .301, .411, .248, .371, .322, .723, .616, .431, .283, .653, .605, .725, .683],
    "all-MiniLM-L6-v2": [.409, .311, .421, .247, .374, .323, .787, .721, .433, .279],
}
# fmt: on
LUCENE = np.reshape(PEERS["Lucene BM25"], (-1, 2))
SHARES = [0.01, 0.02, 0.03, 0.05, 0.08, 0.17]
# Each setting is tried on either side of its default, so the defaults themselves cannot win.
GRID = {
    "rarity": (1.0, 1.75),
    "burstiness": (0.5, 1.25),
    "coverage": (0.2, 0.6),
    "stand_ins": (0.3, 1.0),
    "feedback": (0.4, 1.2),
    "neighbours": (0.8, 1.8),
}


class Collection:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.name, self.scratch = folder.name, scratch / folder.name
        self.documents = list(read_documents(folder / "corpus.jsonl"))
        self.judgements = read_judgements(folder / "qrels.tsv")
        self.queries = {q: text for q, text in read_queries(folder / "queries.jsonl").items() if q in self.judgements}
        language = "id" if self.name.startswith("id-") else "en"
        built = index_files(self.scratch, folder / "corpus.jsonl", language=language)
        self.ix = trsm_search.augment(built.index, fields=TEXT_FIELDS)

    def summary(self, options: dict[str, Any] | None, ix: Any = None, queries: Any = None) -> dict[str, float]:
        """The mean measures of our search with these options, or of stock Whoosh for None."""
        found = trsm_search.evaluate(ix or self.ix, queries or self.queries, self.judgements, systems={"": options})
        return found.summary[""]

    def scores(self, options: dict[str, Any] | None, ix: Any = None, queries: Any = None) -> list[float]:
        summary = self.summary(options, ix, queries)
        return [summary["nDCG@10"], summary["MAP"]]

    @contextmanager
    def copy(self) -> Iterator[Any]:
        with tempfile.TemporaryDirectory() as directory:
            yield trsm_search.open_dir(shutil.copytree(self.scratch, directory, dirs_exist_ok=True))


def pair(scores: Sequence[float]) -> str:
    return " / ".join(f"{score:.3f}".removeprefix("0") for score in scores)


def gain(scores: Any, baseline: Any) -> str:
    """The mean relative gain over the first five collections, in nDCG@10 and MAP."""
    return " / ".join(f"{mean - 1:+.1%}" for mean in np.divide(scores[:FIVE], baseline[:FIVE]).mean(axis=0))


def compared(systems: dict[str, Any], baseline: Any, names: Sequence[str] = NAMES) -> str:
    rows = [
        [system, gain(scores, baseline), *map(pair, scores), *["-"] * (len(names) - len(scores))]
        for system, scores in systems.items()
    ]
    return table(["", "mean gain", *names], rows)


def with_weights(collections: list[Collection], **changes: float) -> Array:
    return np.array([each.scores({"weights": changes}) for each in collections])


def peers(collections: list[Collection]) -> str:
    systems: dict[str, Any] = {name: np.reshape(scores, (-1, 2)) for name, scores in PEERS.items()}
    systems["`expand=False`"] = [each.scores({"expand": False}) for each in collections]
    systems["**expanded**"] = with_weights(collections)
    return compared(systems, LUCENE)


def ablation(collections: list[Collection]) -> str:
    def relearned(**settings: Any) -> Iterator[list[float]]:
        for each in collections:
            with each.copy() as ix:
                yield each.scores({}, trsm_search.augment(ix, fresh=True, **settings))

    systems: dict[str, Any] = {"everything": with_weights(collections)}
    systems["no thesaurus"] = list(relearned(thesaurus=networkx.Graph()))
    systems["no substitutes"] = with_weights(collections, substitutes=0.0)
    systems["no stand-ins"] = with_weights(collections, stand_ins=0.0)
    systems["no related documents"] = [each.scores({"related": 0}) for each in collections]
    enrich = enriching.enrich
    with patch.object(enriching, "enrich", lambda impacts, idf, _: enrich(impacts, idf, Lists.empty())):
        systems["no enrichment"] = list(relearned())
    for step in ("feedback", "neighbours", "burstiness", "coverage"):
        systems[f"no {step}"] = with_weights(collections, **{step: 0.0})
    with patch("trsm_search.corpus.terms.HEAVIEST_FIELD", 1.0):
        systems["no field weights"] = list(relearned())
    return compared(systems, LUCENE)


def application(collections: list[Collection]) -> str:
    def write(ix: Any, documents: list[Document]) -> None:
        with ix.writer() as writer:
            for document in documents:
                writer.add_document(id=document.id, title=document.title, body=document.text)

    systems: dict[str, list[list[float]]] = {}
    for each in collections[:FIVE]:
        prose = fields.TEXT(analyzer=analysis.StemmingAnalyzer())
        schema = fields.Schema(id=fields.ID(stored=True), title=prose, body=prose)
        parser = qparser.MultifieldParser(["title", "body"], schema, group=qparser.OrGroup)
        parsed = {name: parser.parse(" ".join(words_of(text))) for name, text in each.queries.items()}
        late = set(random.Random(0).sample([document.id for document in each.documents], len(each.documents) // 5))
        with tempfile.TemporaryDirectory() as directory:
            ix = index.create_in(directory, schema)
            write(ix, [document for document in each.documents if document.id not in late])
            ix = trsm_search.augment(ix)
            write(ix, [document for document in each.documents if document.id in late])
            drifted = each.scores({}, ix, parsed)
            ix = trsm_search.augment(ix)
            for system, scores in {
                "stock Whoosh": each.scores(None, ix, parsed),
                "`search(parsed)`": each.scores({}, ix, parsed),
                "the same, a fifth added after learning": drifted,
                "`search_text`": each.scores({}, ix),
            }.items():
                systems.setdefault(system, []).append(scores)
    return compared(systems, systems["stock Whoosh"], NAMES[:FIVE])


def words_of(text: str) -> list[str]:
    """A text's words, with nothing that a parser would take for syntax."""
    return [token.text for token in analysis.SimpleAnalyzer()(text)]


def rarest_words(each: Collection, count: int) -> dict[str, Any]:
    """Each query cut to its rarest indexed words, all of them required."""
    parser = qparser.MultifieldParser(list(TEXT_FIELDS), each.ix.schema)
    queries = {}
    with each.ix.searcher() as searcher:
        for name, text in each.queries.items():
            distinct = {parser.parse(word): word for word in words_of(text)}
            held = sorted((len(searcher.search(q, expand=False)), word) for q, word in distinct.items())
            queries[name] = parser.parse(" ".join([word for holders, word in held if holders][:count]))
    return queries


def short(collections: list[Collection]) -> str:
    rows: list[list[object]] = []
    every_related, every_rescued = [], []
    for count in (1, 2, 3):
        plain, expanded, rescued = [], [], []
        matches, related = list[bool](), list[bool]()
        for each in collections[:FIVE]:
            queries = rarest_words(each, count)
            plain.append(each.scores({"expand": False}, queries=queries))
            expanded.append(each.scores({"expand": True}, queries=queries))
            with each.ix.searcher() as searcher:
                for name, query in queries.items():
                    hits = list(searcher.search(query, limit=None, expand=True))
                    for hit in (hit for hit in hits if hit.related or hit.rank < 10):
                        (related if hit.related else matches).append(each.judgements[name].get(hit["id"], 0) > 0)
                    if all(hit.related for hit in hits):
                        rescued.append(bool(hits))
        means = [pair(np.mean(scores, axis=0)) for scores in (plain, expanded)]
        empty = f"{np.mean(rescued):.0%} of {len(rescued)}" if rescued else "-"
        each_query = f"{len(related) / sum(len(each.queries) for each in collections[:FIVE]):.1f}"
        relevant = [f"{np.mean(matches):.0%}", each_query, f"{np.mean(related):.0%}"]
        rows.append([count, *means, gain(expanded, plain), empty, *relevant])
        every_related += related
        every_rescued += rescued
    header = ["words", "`expand=False`", "expanded", "mean gain", "empty results rescued"]
    rows.append(
        [
            "all",
            "",
            "",
            "",
            f"{np.mean(every_rescued):.0%} of {len(every_rescued)}",
            "",
            "",
            f"{np.mean(every_related):.0%}",
        ]
    )
    return table([*header, "matches relevant", "related, a query", "related relevant"], rows)


def rare(collections: list[Collection]) -> str:
    rows = []
    for each in collections:
        with each.ix.searcher(expand=True) as searcher:
            terms = [term for term in searcher.reader().field_terms("text") if term.isalpha()]
            terms = [term for term in terms if 2 <= searcher.doc_frequency("text", term) <= 5]
            sample = random.Random(0).sample(terms, 500)
            counts = [searcher.search(Term("text", term)).related_count for term in sample]
        rows.append([each.name, *np.percentile(counts, [50, 95, 100], method="higher")])
    return table(["", "median", "95th percentile", "most"], rows)


def titles(collections: list[Collection]) -> str:
    rows = []
    for each in collections:
        if titled := [document for document in each.documents if document.title]:
            with each.ix.searcher() as searcher:
                firsts = [
                    [[hit["id"] for hit in searcher.search_text(d.title, limit=1, expand=on)] == [d.id] for d in titled]
                    for on in (False, True)
                ]
            rows.append([each.name, f"{len(titled):,}", *(f"{np.mean(first):.1%}" for first in firsts)])
    return table(["", "titles", "`expand=False`", "expanded"], rows)


def clusters(collections: list[Collection]) -> str:
    from matplotlib.figure import Figure

    full = with_weights(collections[:FIVE])
    runs = [[each.summary({"cluster_share": share}) for each in collections[:FIVE]] for share in SHARES]
    searched, ndcg, average = (
        np.array([[run[key] for run in row] for row in runs]) for key in ("share_searched", "nDCG@10", "MAP")
    )
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.axhline(100, color="grey", linewidth=0.8)
    axes.plot(100 * searched, 100 * ndcg / full[:, 0], marker="o", label=NAMES[:FIVE])
    axes.set(xlabel="documents searched, %", ylabel="nDCG@10, % of full search")
    axes.legend()
    save_plot(figure, "cluster-first")
    kept = np.column_stack([searched.mean(1), ndcg.mean(1) / full[:, 0].mean(), average.mean(1) / full[:, 1].mean()])
    rows = [[share, *(f"{cell:.1%}" for cell in row)] for share, row in zip(SHARES, kept, strict=True)]
    return table(["`cluster_share`", "really searched", "mean nDCG@10 kept", "mean MAP kept"], rows)


def held_out(collections: list[Collection]) -> str:
    grid = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
    scores = np.array([with_weights(collections[:FIVE], **settings) for settings in grid])
    gains = (scores / LUCENE[:FIVE]).mean(axis=2)
    chosen = [scores[np.delete(gains, out, axis=1).mean(axis=1).argmax(), out] for out in range(FIVE)]
    systems = {"the defaults": with_weights(collections[:FIVE]), "chosen on the other four": chosen}
    systems[f"the worst of the {len(grid)}"] = scores[gains.mean(axis=1).argmin()]
    return compared(systems, LUCENE, NAMES[:FIVE])


TABLES: dict[str, Callable[[list[Collection]], str]] = {
    make.__name__: make for make in (peers, application, titles, short, rare, clusters, ablation, held_out)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder that holds {', '.join(NAMES)} in the BEIR layout")
    parser.add_argument("tables", nargs="*", help=f"some of {', '.join(TABLES)}; all by default")
    arguments = parser.parse_args()
    for name in set(arguments.tables) - TABLES.keys():
        parser.error(f"there is no table {name!r}")
    with tempfile.TemporaryDirectory() as scratch:
        collections = [Collection(arguments.data / name, Path(scratch)) for name in NAMES]
        for name in arguments.tables or TABLES:
            rewrite(name, TABLES[name](collections))


if __name__ == "__main__":
    main()
