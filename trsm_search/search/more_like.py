"""More like this: the documents nearest to a document or a text."""

from collections import Counter

import numpy as np

from trsm_search.checks import is_count
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.records import NO_ROW
from trsm_search.corpus.similar import HEAVIEST_WORDS, similar_rows
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array, frozen
from trsm_search.search.clauses import AllOf, AnyOf, Prescored


def similar_to(corpus: Corpus, docnum: int, text: str | None) -> tuple[AllOf, Array]:
    """A clause that scores rows by cosine, the document itself left out, and the words compared, heaviest first."""
    bags, rows = corpus.collection.bags, corpus.snapshot.rows
    if text:
        row = int(rows[docnum]) if is_count(docnum, 0) and docnum < len(rows) else NO_ROW
        counts = Counter(corpus.collection.find(term) for entry in corpus.entries(text) for term in entry)
        counts.pop(UNKNOWN, None)
        words, impacts = np.array(list(counts), np.int32), np.log1p(np.array(list(counts.values()), np.float32))
        order = np.argsort(-impacts * bags.idf[words], kind="stable")
        words, impacts = frozen(words[order], np.int32), frozen(impacts[order], np.float32)
    else:
        words, impacts = bags.vector(row := corpus.snapshot.row_of(docnum))
    found = similar_rows(bags, words, impacts)
    return AllOf(AnyOf(Prescored(found.take(found.rows != row), 1.0))), words[:HEAVIEST_WORDS]
