"""Cluster-first search against our full search, as the index grows; writes the table in docs/results.md.

python -m benchmarks.cluster_first PASSAGES.jsonl [--work DIR]
"""

import argparse
import gc
import re
import statistics
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from whoosh import index

import trsm_search
from benchmarks import peers, scale, tables, timing

SIZES = (10_000, 54_000, 200_000, 1_000_000)
SHARES = (0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 0.3, 0.5)
KEPT = 0.9  # of the full search's top ten
QUERIES = 300


def cell(searcher: Any, texts: list[str]) -> str:
    """Half of the queries choose the least share that keeps enough of the top ten. The other half are measured."""

    def top(text: str, share: float | None = None) -> set[int]:
        return {docnum for _, docnum in searcher.search_text(text, cluster_share=share).top_n}

    def kept(some: list[str], share: float) -> float:
        return statistics.mean(len(full & top(text, share)) / len(full) for text in some if (full := top(text)))

    share = next((share for share in SHARES if kept(texts[::2], share) >= KEPT), SHARES[-1])
    # Each works through the queries from another end, so that neither always finds the other's postings in the cache.
    pairs = list(zip(texts[1::2], reversed(texts[1::2]), strict=True))
    full, narrow = timing.interleaved(lambda pair: top(pair[0]), lambda pair: top(pair[1], share), inputs=pairs)
    return f"{share:g}: {narrow:,.0f} µs, {full / narrow:.1f}x, {kept(texts[1::2], share):.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", type=Path, help="JSON Lines with title and text: 540,000 short passages")
    parser.add_argument("--work", type=Path, help="keep the indexes here between runs")
    arguments = parser.parse_args()
    passages = peers.read(arguments.passages, 540_000)
    openings = (re.findall(r"[a-z]+", passage["text"].lower())[:40] for passage in passages)
    kinds = {
        "2 to 6 words": timing.drawn(passages, QUERIES, (2, 6), seed=0),
        "10 to 16 words": timing.drawn(passages, QUERIES, (10, 16), seed=0),
        "A passage of 40 words": list(islice((" ".join(words) for words in openings if len(words) == 40), QUERIES)),
    }
    rows = []
    gc.freeze()
    with tempfile.TemporaryDirectory() as scratch:
        for size in SIZES:
            directory = scale.built((arguments.work or Path(scratch)) / str(size), partial(scale.grown, passages, size))
            ix = trsm_search.Index(index.open_dir(str(directory)))
            with (ix if ix.status == "ready" else trsm_search.augment(ix)).searcher() as searcher:
                rows.append([f"{size:,}", *(cell(searcher, texts) for texts in kinds.values())])
    tables.rewrite("cluster-first", tables.table(["Passages", *kinds], rows))


if __name__ == "__main__":
    main()
