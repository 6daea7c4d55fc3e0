"""The quality of the clusters: python -m benchmarks.clustering DATA_DIR [--only trees|results] [--large FILE]

Rewrites the tables in docs/results.md. The baselines need scikit-learn.
"""

import argparse
import itertools
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.preprocessing import normalize
from whoosh import query

import trsm_search
from benchmarks.tables import rewrite, table
from trsm_search.analyzers import analyzer
from trsm_search.building.indexing import TEXT_FIELDS, index_files
from trsm_search.clusters.agglomeration import build_tree
from trsm_search.clusters.graph import NEIGHBOURS
from trsm_search.clusters.neighbours import nearest_neighbours
from trsm_search.corpus import weighting
from trsm_search.sources import Document, read_documents
from trsm_search.thesaurus import enriching
from trsm_search.thesaurus.learning.cooccurrence import chosen_theta, document_topics

COLLECTIONS = {"bbc": "en", "20ng": "en", "id-news": "id"}
SAMPLES, SAMPLE_SHARE = 3, 0.8


@contextmanager
def indexed(data: Path, name: str, language: str) -> Iterator[tuple[Any, list[Document]]]:
    source = next((data / name).glob("corpus.jsonl*"))
    with tempfile.TemporaryDirectory() as directory:
        ix = index_files(directory, source, language=language).index
        yield trsm_search.augment(ix, fields=TEXT_FIELDS), list(read_documents(source))


def vectorised(documents: list[Document], language: str, **options: Any) -> Any:
    chain = analyzer(language)
    vectoriser = TfidfVectorizer(analyzer=lambda text: [token.text for token in chain(text)], **options)
    return vectoriser.fit_transform(f"{document.title} {document.text}" for document in documents)


def k_means(vectors: Any, k: int, seed: int = 0) -> Any:
    return KMeans(k, n_init=3, random_state=seed).fit_predict(vectors)


def cut_nmi(ix: Any, truth: dict[str, str]) -> float:
    ids, clusters = zip(*ix.clusters.assignments(len(set(truth.values()))), strict=True)
    return float(normalized_mutual_info_score([truth[name] for name in ids], clusters))


def sample_nmi(ix: Any, truth: dict[str, str], seed: int) -> float:
    """Learn from a random sample. The other documents are placed as new ones would be, and count too."""
    dropped = np.random.default_rng(seed).permutation(list(truth))[int(SAMPLE_SHARE * len(truth)) :].tolist()
    trsm_search.augment(ix, learn_from=query.Not(query.Or([query.Term("id", name) for name in dropped])), fresh=True)
    return cut_nmi(ix, truth)


def trees(data: Path) -> None:
    figures = []
    for name, language in COLLECTIONS.items():
        with indexed(data, name, language) as (ix, documents):
            truth = {document.id: document.topics[0] for document in documents}
            ours = cut_nmi(ix, truth)
            samples = [sample_nmi(ix, truth, seed) for seed in range(SAMPLES)]
        vectors, topics = vectorised(documents, language, sublinear_tf=True, min_df=2), list(truth.values())
        reduced = normalize(TruncatedSVD(100, random_state=0).fit_transform(vectors))
        baselines = [
            np.mean([normalized_mutual_info_score(topics, k_means(space, len(set(topics)), seed)) for seed in range(3)])
            for space in (vectors, reduced)
        ]
        figures.append([*baselines, ours, np.mean(samples), min(samples)])
    rows = zip([*COLLECTIONS, "mean"], [*figures, np.mean(figures, axis=0)], strict=True)
    header = ["collection", "k-means", "LSA + k-means", "`cut(k)`", "from samples: mean", "from samples: worst"]
    rewrite("trees", table(header, ([name, *(f"{value:.3f}" for value in row)] for name, row in rows)))


def results(data: Path) -> None:
    scores: dict[str, list[list[float]]] = defaultdict(list)
    seconds = []
    with indexed(data, "ambient", "en") as (ix, documents), ix.searcher() as searcher:
        for _, its_documents in itertools.groupby(documents, lambda document: document.extra["query_id"]):
            hits = list(its_documents)
            found = searcher.search(query.Or([query.Term("id", hit.id) for hit in hits]))
            start = time.process_time()
            topics = found.topics(len(hits))
            seconds.append(time.process_time() - start)
            ours = {hit["id"]: number for number, topic in enumerate(topics) for hit in topic.hits}
            labelled = [place for place, hit in enumerate(hits) if hit.topics]
            senses, vectors = [hits[place].topics[0] for place in labelled], vectorised(hits, "en", sublinear_tf=True)
            groupings = {
                "one cluster": np.zeros(len(hits)),
                **{f"k-means, k = {k}": k_means(vectors, k) for k in (5, 10)},
                "k-means, told the number of senses": k_means(vectors, len(set(senses))),
                "`results.topics()`": np.array([ours[hit.id] for hit in hits]),
            }
            for method, groups in groupings.items():
                scores[method].append([adjusted_rand_score(senses, groups[labelled]), len(set(groups))])
    means = {method: np.mean(values, axis=0) for method, values in scores.items()}
    rows = [[method, f"{index:.3f}", f"{groups:.1f}"] for method, (index, groups) in means.items()]
    timing = f"Grouping and labelling 100 hits took a median of {1000 * np.median(seconds):.0f} ms of CPU time."
    rewrite("results", f"{table(['method', 'adjusted Rand index', 'groups'], rows)}\n\n{timing}")


def speed(source: Path) -> None:
    from scipy.sparse import csr_array

    documents = list(itertools.islice(read_documents(source), 200_000))
    every_count = csr_array(vectorised(documents, "en", use_idf=False, norm=None, dtype=np.float32))
    rows = []
    for size in (1000, 100, 2000, 20_000, len(documents)):  # the first run loads the compiled code
        counts = every_count[:size]
        idf = weighting.idf(np.bincount(counts.indices, minlength=counts.shape[1]), size)
        impacts = weighting.saturate(counts, counts.sum() / size)
        vectors = enriching.enrich(impacts, idf, document_topics(counts, chosen_theta(None, size)))
        start = time.process_time()
        neighbours = nearest_neighbours(vectors, NEIGHBOURS)
        middle = time.process_time()
        build_tree(vectors, neighbours, copies=np.ones(counts.shape[0], int))
        stop = time.process_time()
        found = wanted = 0
        for row in range(0, counts.shape[0], max(size // 200, 1)):
            cosines = np.delete(vectors @ vectors[[row]].toarray()[0], row)
            best = np.sort(cosines[cosines > 0])[-NEIGHBOURS:]
            found += np.count_nonzero(neighbours.at(row)[1] >= best.min(initial=1) - 1e-5)
            wanted += len(best)
        rows.append([f"{counts.shape[0]:,}", f"{middle - start:.3f}", f"{stop - middle:.3f}", f"{found / wanted:.0%}"])
    rewrite("tree-speed", table(["documents", "neighbours, CPU s", "tree, CPU s", "true neighbours found"], rows[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds bbc/, 20ng/, id-news/ and ambient/")
    parser.add_argument("--only", choices=["trees", "results"])
    parser.add_argument("--large", type=Path, help="time the building on this file's first 200,000 documents instead")
    arguments = parser.parse_args()
    if arguments.large:
        speed(arguments.large)
        return
    for part in (results, trees):
        if arguments.only in (None, part.__name__):
            part(arguments.data)


if __name__ == "__main__":
    main()
