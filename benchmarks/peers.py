"""One corpus, indexed by stock Whoosh, tantivy-py and bm25s. Each has a `search` that starts from text."""

import gzip
import json
import re
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from whoosh import analysis, fields, index

Document = dict[str, str]
OWNERS = 4
SHELVES = 12


def read(path: Path, count: int | None = None) -> list[Document]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in islice(lines, count)]


def whoosh_index(directory: Path, documents: list[Document]) -> tuple[Any, float]:
    """An application's index and the CPU seconds that it took to write. One that is there already is used again."""
    timing = directory / "seconds.txt"
    if not timing.exists():
        directory.mkdir(parents=True, exist_ok=True)
        stemming = analysis.StemmingAnalyzer()
        schema = fields.Schema(
            id=fields.ID(stored=True, unique=True),
            title=fields.TEXT(analyzer=stemming, stored=True),
            text=fields.TEXT(analyzer=stemming, stored=True),
            owner=fields.ID,
            shelf=fields.ID(sortable=True),
        )
        started = time.process_time()
        with index.create_in(str(directory), schema).writer(limitmb=512) as writer:
            for n, document in enumerate(documents):
                labels = {"owner": f"o{n % OWNERS}", "shelf": f"s{n * 7 // 5 % SHELVES}"}
                writer.add_document(id=document["_id"], title=document["title"], text=document["text"], **labels)
        timing.write_text(str(time.process_time() - started))
    return index.open_dir(str(directory)), float(timing.read_text())


def tantivy_search(documents: list[Document]) -> Callable[[str], Any]:
    import tantivy

    builder = tantivy.SchemaBuilder()
    for name in ("title", "text"):
        builder.add_text_field(name, tokenizer_name="en_stem")
    ix = tantivy.Index(builder.build())
    writer = ix.writer(heap_size=1_000_000_000, num_threads=1)
    for document in documents:
        writer.add_document(tantivy.Document(title=document["title"], text=document["text"]))
    writer.commit()
    writer.wait_merging_threads()
    ix.reload()
    searcher = ix.searcher()
    return lambda text: searcher.search(ix.parse_query(text, ["title", "text"]), 10, count=False).hits


def bm25s_search(documents: list[Document]) -> Callable[[str], Any]:
    import bm25s
    import Stemmer

    stemmer, stop_words = Stemmer.Stemmer("english"), frozenset(bm25s.stopwords.STOPWORDS_EN)
    texts = [f"{document['title']} {document['text']}" for document in documents]
    retriever = bm25s.BM25(backend="numba")
    retriever.index(bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False), show_progress=False)
    find_words = re.compile(r"\w\w+").findall

    def search(text: str) -> Any:
        # bm25s.tokenize is made for batches, and would take longer than the search.
        words = stemmer.stemWords([word for word in find_words(text.lower()) if word not in stop_words])
        return retriever.retrieve([words], k=10, n_threads=1, show_progress=False)

    return search
