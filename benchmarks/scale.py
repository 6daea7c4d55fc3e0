"""Time and memory of `augment` and a search as the input grows or turns awkward; writes the table in docs/results.md.

python -m benchmarks.scale PASSAGES.jsonl [--work DIR]
"""

import argparse
import json
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from whoosh import analysis, fields, index

import trsm_search
from benchmarks import peers, tables, timing
from trsm_search.building.indexing import index_files

SIZES = (54_000, 540_000, 1_000_000)


def measured(directory: Path, texts: list[str]) -> list[str]:
    """Runs in a process of its own, so that the peak memory is this job's."""
    warm = trsm_search.augment(index.open_dir(str(directory.with_name("warm-up"))))
    warm.searcher().search_text(texts[0])
    started = time.process_time()
    ix = trsm_search.augment(index.open_dir(str(directory)), fresh=True)
    seconds = time.process_time() - started
    with ix.searcher() as searcher:
        (microseconds,) = timing.interleaved(searcher.search_text, inputs=texts * (1 if len(texts) > 1 else 4))
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return [
        f"{seconds:.1f} s",
        f"{peak / 1024:,.0f} MB",
        f"{ix.info()['bytes'] / 2**20:,.0f} MB",
        f"{microseconds / 1000:.2f} ms",
    ]


def built(directory: Path, documents: Callable[[], list[peers.Document]]) -> Path:
    if not directory.exists():
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch) / "corpus.jsonl"
            with source.open("w", encoding="utf-8") as out:
                out.writelines(json.dumps(row | {"_id": str(n)}) + "\n" for n, row in enumerate(documents()))
            index_files(directory, [source])
    return directory


def by_hand(directory: Path, documents: list[peers.Document], segments: int, **more: Any) -> Path:
    """An index of several segments. Each of `more` is a field that also gets the text."""
    if not directory.exists():
        directory.mkdir(parents=True)
        ix = index.create_in(str(directory), fields.Schema(text=fields.TEXT(analysis.StemmingAnalyzer()), **more))
        for first in range(segments):
            writer = ix.writer()
            for document in documents[first::segments]:
                writer.add_document(**dict.fromkeys(["text", *more], document["text"]))
            writer.commit(merge=False)
    return directory


def grown(passages: list[peers.Document], count: int) -> list[peers.Document]:
    """Past the last passage, new ones are made of the halves of two others."""
    made = passages[:count]
    for number in range(count - len(made)):
        first, second = (passages[n % len(passages)]["text"].split() for n in (number, number + 1))
        made.append({"title": "", "text": " ".join(first[len(first) // 2 :] + second[: len(second) // 2])})
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", type=Path, help="JSON Lines with title and text: 540,000 short passages")
    parser.add_argument("--work", type=Path, help="keep Whoosh's indexes here between runs")
    arguments = parser.parse_args()
    passages = peers.read(arguments.passages, SIZES[1])
    few, texts = passages[:10_000], timing.drawn(passages, 200, (2, 6), seed=0)
    prose = " ".join(passage["text"] for passage in passages[:60_000])
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        built(work / "warm-up", lambda: few[:2000])
        jobs = {f"{n:,} passages": (built(work / str(n), lambda n=n: grown(passages, n)), texts) for n in SIZES}
        jobs["54,000 passages, a query of 5,000 words"] = work / str(SIZES[0]), [" ".join(prose.split()[:5000])]
        long = built(work / "long", lambda: [*few, {"title": "", "text": prose[:5_000_000]}])
        jobs["10,000 passages and a 5 MB document"] = long, texts
        same = built(work / "same", lambda: few + few[:1] * 50_000)
        jobs["10,000 passages and 50,000 copies of one, searched by its text"] = same, [few[0]["text"]]
        jobs["10,000 passages in 200 segments"] = by_hand(work / "segments", few, 200), texts
        jobs["10,000 passages with an n-gram field"] = by_hand(work / "grams", few, 1, grams=fields.NGRAMWORDS), texts
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            rows = [[name, *pool.submit(measured, *job).result()] for name, job in jobs.items()]
    header = ["Input", "`augment`, CPU time", "Peak memory", "Our files", "Expanded search"]
    tables.rewrite("scale", tables.table(header, rows))


if __name__ == "__main__":
    main()
