"""Tables 1 to 6 of Kawasaki, Nguyen and Ho (2000): python -m benchmarks.paper DATA_DIR [TABLE...]

Rewrites the tables and the plot in docs/paper.md.
"""

import argparse
import platform
import shutil
import tempfile
import tracemalloc
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from time import process_time
from timeit import timeit
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from whoosh import index

import trsm_search
from benchmarks import published
from benchmarks.tables import rewrite, save_plot, table
from trsm_search.building.indexing import TEXT_FIELDS, index_files
from trsm_search.corpus.terms import fingerprints, stacked, word_counts
from trsm_search.model.learning import learn_model
from trsm_search.model.model import Model
from trsm_search.model.settings import Settings
from trsm_search.numerics.arrays import Array
from trsm_search.paper.equations import extended_weights, paper_relation
from trsm_search.paper.topic_plots import new_figure
from trsm_search.progress import Progress, silent
from trsm_search.sources import read_judgements, read_queries
from trsm_search.thesaurus import enriching
from trsm_search.thesaurus.learning.cooccurrence import document_topics
from trsm_search.whoosh.matrices import read_segment

FIELDS = list(TEXT_FIELDS)
DRAWS = 3
NEVER = 10**6  # a theta that no pair reaches, which leaves plain vectors
PAPER, PLAIN, DEFAULT = "paper preset", "plain vectors", "default preset"
PRESETS: dict[str, Any] = {PAPER: {"preset": "paper"}, PLAIN: {"preset": "paper", "theta": NEVER}, DEFAULT: {}}


class Collection:
    """Documents are numbered by docnum, and only the queries that have a relevant one are kept."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.name, self.directory = folder.name, scratch / folder.name
        with index_files(self.directory, folder / "corpus.jsonl").index.reader() as reader:
            self.matrix = stacked([read_segment(leaf, FIELDS) for leaf, _ in reader.leaf_readers()], len(FIELDS))
            docnums = {stored["id"]: docnum for docnum, stored in enumerate(reader.all_stored_fields())}
            self.field = reader.schema["text"]
        texts, judgements = read_queries(folder / "queries.jsonl"), read_judgements(folder / "qrels.tsv")
        relevant = {q: [docnums[d] for d, grade in judged.items() if grade > 0] for q, judged in judgements.items()}
        self.queries = [texts[q] for q in relevant if relevant[q]]
        self.relevant = [found for found in relevant.values() if found]
        self.cut = round(np.mean([len(found) for found in self.relevant]))
        self.counts = word_counts(self.matrix.weights, [1.0] * len(FIELDS))
        self.everyone = np.arange(len(docnums))

    def learned(self, documents: Array, progress: Progress = silent, **settings: Any) -> tuple[Model, Array]:
        """The model of some documents, and each one's row in it."""
        part = self.matrix.take(documents)
        model = learn_model(part, FIELDS, Settings(**settings), None, progress)
        known = model.base.fingerprints
        return model, known.rows[known.hashes.searchsorted(fingerprints(part.weights, part.lengths))]

    def weighted(self, counts: csr_array, theta: int) -> csr_array:
        holders = np.bincount(self.counts.indices, minlength=counts.shape[1])
        classes = paper_relation(self.counts, theta).classes
        return extended_weights(counts, holders, len(self.everyone), classes)

    def precision_and_recall(self, rankings: Iterable[Sequence[int]]) -> Array:
        pairs = []
        for ranking, relevant in zip(rankings, self.relevant, strict=True):
            hits = np.isin(ranking[: self.cut], relevant)
            pairs.append((hits.sum() / max(len(hits), 1), hits.sum() / len(relevant)))
        return np.mean(pairs, axis=0)


@cache
def augmented(each: Collection, system: str) -> Any:
    directory = shutil.copytree(each.directory, f"{each.directory} {system}")
    return trsm_search.augment(index.open_dir(directory), fields=FIELDS, strict=True, **PRESETS[system])


@cache
def searched(each: Collection, system: str, **options: float) -> tuple[Array, float, float]:
    """Through the searcher: precision and recall, the mean share searched, and the CPU seconds of all the queries."""
    with augmented(each, system).searcher(**options) as searcher:
        found = searcher.search_many(each.queries, limit=each.cut)
        seconds = timeit(lambda: searcher.search_many(each.queries, limit=each.cut), timer=process_time, number=1)
        rankings = [[docnum for _, docnum in results.top_n] for results in found]
        return each.precision_and_recall(rankings), float(np.mean([r.share_searched for r in found])), seconds


@cache
def as_printed(each: Collection, theta: int | None) -> Array:
    """Precision and recall when every document is ranked by its cosine with the query."""
    words = {term.decode(): word for word, term in enumerate(each.matrix.words)}
    asked = np.zeros((len(each.queries), len(words)), np.float32)
    for row, text in zip(asked, each.queries, strict=True):
        counts = Counter(words[term] for term in each.field.process_text(text) if term in words)
        row[list(counts)] = list(counts.values())
    cosines = each.weighted(each.counts, theta or NEVER) @ each.weighted(csr_array(asked), NEVER).T.toarray()
    return each.precision_and_recall(np.argsort(-row, kind="stable")[: np.count_nonzero(row)] for row in cosines.T)


def pair(values: Iterable[float]) -> str:
    return " / ".join(f"{value:.3f}".removeprefix("0") for value in values)


def tendency(collections: list[Collection]) -> str:
    rows = []
    for each, (terms, *figures) in zip(collections, published.TENDENCY, strict=True):
        model, places = each.learned(each.everyone)
        impacts = model.base.block.vectors.matrix(len(model.base.idf))
        enriched = enriching.enrich(impacts, model.base.idf, document_topics(impacts, model.relation.theta))
        vectors = {PAPER: each.weighted(each.counts, 15), PLAIN: each.weighted(each.counts, NEVER)}
        rows.append([each.name, "published", terms, *figures])
        for system, matrix in (vectors | {DEFAULT: enriched[places]}).items():
            dense = matrix.toarray()
            cosines = dense @ dense.T
            np.fill_diagonal(cosines, -1)
            nearest = np.argpartition(-cosines, 5)[:, :5]
            found = np.concatenate([np.isin(nearest[relevant], relevant).sum(axis=1) for relevant in each.relevant])
            shares = (f"{100 * count / len(found):.1f}" for count in np.bincount(found, minlength=6))
            rows.append(["", system, len(each.matrix.words), *shares, f"{found.mean():.2f}"])
    return table(["", "", "terms", *(f"% with {count}" for count in range(6)), "mean"], rows)


def changes(each: Collection, **settings: Any) -> list[str]:
    """For each percentage removed, the percentage of the remaining documents that change their leaf."""

    def leaves(documents: Array) -> Array:
        model, rows = each.learned(documents, **settings)
        return model.tree.start[model.tree.leaves].searchsorted(rows, "right") - 1

    def moved(percent: int, draw: int) -> float:
        shuffled = np.random.default_rng([percent, draw]).permutation(each.everyone)
        kept = np.sort(shuffled[round(len(shuffled) * percent / 100) :])
        shared = csr_array((np.ones(len(kept)), (before[kept], leaves(kept)))).toarray()
        return float(1 - shared[linear_sum_assignment(shared, maximize=True)].sum() / len(kept))

    before = leaves(each.everyone)
    return [f"{100 * np.mean([moved(percent, draw) for draw in range(DRAWS)]):.1f}" for percent in published.REMOVED]


def stability(collections: list[Collection]) -> str:
    rows = [["JSAI", f"published, θ = {theta}", *figures] for theta, figures in published.STABILITY.items()]
    for each in collections:
        thetas = [*published.STABILITY, 15] if each.name == "med" else [15]
        rows += [[each.name, f"{PAPER}, θ = {theta}", *changes(each, preset="paper", theta=theta)] for theta in thetas]
        rows.append([each.name, DEFAULT, *changes(each)])
    return table(["", "", *(f"{percent}%" for percent in published.REMOVED)], rows)


def full(collections: list[Collection]) -> str:
    rows = []
    for theta, figures in published.FULL.items():
        cells = (f"{pair(as_printed(each, theta))} ({pair(f)})" for each, f in zip(collections, figures, strict=True))
        rows.append([f"θ = {theta}" if theta else PLAIN, *cells])
    rows += [[system, *(pair(searched(each, system)[0]) for each in collections)] for system in (PAPER, DEFAULT)]
    return table(["", *(f"{each.name}, top {each.cut}" for each in collections)], rows)


def by_share(collections: list[Collection], figures: dict[float, Any], systems: list[str]) -> str:
    rows = []
    for share, pairs in figures.items():
        rows.append([f"{share:.1%}", "published", *map(pair, pairs)])
        for system in systems:
            found = (searched(each, system, cluster_share=share) for each in collections)
            rows.append(["", system, *(f"{pair(scores)} at {real:.1%}" for scores, real, _ in found)])
    return table(["share", "", *published.NAMES], rows)


def clusters(collections: list[Collection]) -> str:
    return by_share(collections, published.BY_SHARE, [PAPER, DEFAULT])


def plain(collections: list[Collection]) -> str:
    return by_share(collections, published.PLAIN_BY_SHARE, [PLAIN])


def gammas(collections: list[Collection]) -> str:
    rows = [
        [gamma, f"{share:.1%}", *(f"{searched(each, PAPER, gamma=gamma)[1]:.1%}" for each in collections)]
        for share, gamma in published.GAMMAS.items()
    ]
    return table(["γ", "published", *published.NAMES], rows)


def cost(each: Collection, system: str) -> list[str]:
    seconds = [searched(each, system)[2], searched(each, system, cluster_share=0.08)[2]]
    marks: list[float] = []
    each.learned(each.everyone, lambda *_: marks.append(process_time()), **PRESETS[system])
    tracemalloc.start()
    each.learned(each.everyone, **PRESETS[system])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [*(f"{s:.3f}" for s in (marks[1] - marks[0], marks[-1] - marks[1], *seconds)), f"{peak / 1e6:.0f}"]


def costs(collections: list[Collection]) -> str:
    rows = []
    for each, figures in zip(collections, published.COSTS, strict=True):
        rows += [
            [each.name, "published", *figures],
            *(["", system, *cost(each, system)] for system in (PAPER, DEFAULT)),
        ]
    header = ["", "", "thesaurus, s", "clustering, s", "full search, s", "cluster search, s", "memory, MB"]
    return f"{table(header, rows)}\n\nMeasured on {platform.machine()} with Python {platform.python_version()}."


def plot(collections: list[Collection]) -> str:
    figure = new_figure(11, 5.5)
    thetas, shares = [theta for theta in published.FULL if theta], list(published.BY_SHARE)
    for at, (each, (above, below)) in enumerate(zip(collections, figure.subplots(2, 4).T, strict=True)):
        above.plot(thetas, [published.FULL[theta][at][0] for theta in thetas], "k.:")
        above.plot(thetas, [as_printed(each, theta)[0] for theta in thetas], "C0.-")
        above.axhline(as_printed(each, None)[0], color="C1")
        above.axhline(searched(each, DEFAULT)[0][0], color="C2")
        above.set(title=each.name, xlabel="θ", ylabel="" if at else "precision, full search")
        below.semilogx(shares, [published.BY_SHARE[share][at][0] for share in shares], "k.:", label="published")
        for system in PRESETS:
            found = [searched(each, system, cluster_share=share) for share in shares]
            below.plot([real for _, real, _ in found], [scores[0] for scores, _, _ in found], ".-", label=system)
        below.set(xlabel="share searched", ylabel="" if at else "precision, cluster-first")
    figure.legend(*below.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    save_plot(figure, "paper")
    return "![Precision across θ and across the share searched](images/paper.png)"


def main() -> None:
    makers = {make.__name__: make for make in (tendency, stability, full, clusters, gammas, plain, costs, plot)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"holds {', '.join(published.NAMES)} in the BEIR layout")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(makers)}; by default all")
    arguments = parser.parse_args()
    for name in set(arguments.tables) - set(makers):
        parser.error(f"there is no table {name!r}")
    with tempfile.TemporaryDirectory() as scratch:
        collections = [Collection(arguments.data / name, Path(scratch)) for name in published.NAMES]
        for name in arguments.tables or makers:
            rewrite(name, makers[name](collections), "paper.md")


if __name__ == "__main__":
    main()
