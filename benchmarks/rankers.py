"""Other engines' rankings of a collection: for each query, the ids of the first hundred documents."""

import re
import sqlite3
from collections import Counter

import numpy as np

from trsm_search.sources import Document

DEPTH = 100
PASSAGE_WORDS = 140
FUSION_K = 60
MODEL = "Xenova/all-MiniLM-L6-v2"

Run = dict[str, list[str]]


def words(text: str) -> list[str]:
    """An identifier stays whole, so that the engines search for its parts as a phrase."""
    return re.findall(r"[^\W_]+(?:_+[^\W_]+)*", text.lower())


def tantivy(documents: list[Document], queries: dict[str, str]) -> Run:
    """BM25 with `en_stem` on title and body, any word."""
    import tantivy

    builder = tantivy.SchemaBuilder().add_text_field("id", stored=True, tokenizer_name="raw")
    for name in ("title", "text"):
        builder.add_text_field(name, tokenizer_name="en_stem")
    index = tantivy.Index(builder.build())
    writer = index.writer(num_threads=1)
    for document in documents:
        writer.add_document(tantivy.Document(id=document.id, title=document.title, text=document.text))
    writer.commit()
    index.reload()
    searcher = index.searcher()
    parsed = {name: index.parse_query(" ".join(words(text)), ["title", "text"]) for name, text in queries.items()}
    return {name: [searcher.doc(at)["id"][0] for _, at in searcher.search(q, DEPTH).hits] for name, q in parsed.items()}


def fts5(documents: list[Document], queries: dict[str, str]) -> Run:
    """SQLite's BM25 with `porter` and a title weight of 5, any word."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE d USING fts5(id UNINDEXED, title, text, tokenize='porter unicode61')")
    database.executemany("INSERT INTO d VALUES (?, ?, ?)", [(d.id, d.title, d.text) for d in documents])
    search = f"SELECT id FROM d WHERE d MATCH ? ORDER BY bm25(d, 0, 5, 1) LIMIT {DEPTH}"
    asked = {name: " OR ".join(f'"{word}"' for word in words(text)) for name, text in queries.items()}
    return {name: [row[0] for row in database.execute(search, [q])] for name, q in asked.items()}


def minilm(documents: list[Document], queries: dict[str, str]) -> Run:
    """The cosine of the query with a document's best passage, by the quantized all-MiniLM-L6-v2."""
    passages, starts = [], []
    for document in documents:
        starts.append(len(passages))
        text = f"{document.title} {document.text}".split()
        passages += [" ".join(text[at : at + PASSAGE_WORDS]) for at in range(0, len(text) or 1, PASSAGE_WORDS)]
    cosines = np.maximum.reduceat(_embedded(list(queries.values())) @ _embedded(passages).T, starts, axis=1)
    return {
        name: [documents[n].id for n in np.argsort(-row)[:DEPTH]] for name, row in zip(queries, cosines, strict=True)
    }


def fused(*runs: Run) -> Run:
    """Reciprocal rank fusion."""
    scores: dict[str, Counter[str]] = {name: Counter() for name in runs[0]}
    for run in runs:
        for name, ids in run.items():
            scores[name].update({each: 1 / (FUSION_K + rank) for rank, each in enumerate(ids, 1)})
    return {name: [each for each, _ in counted.most_common(DEPTH)] for name, counted in scores.items()}


def _embedded(texts: list[str]) -> np.ndarray:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(256)
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"), options)
    vectors = []
    for text in texts:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors.append(model.run(None, inputs)[0][0].mean(axis=0))
    return np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)
