"""Reading an index into the arrays behind `Topics`."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from whoosh import query

from trsm_search.arrays import Array
from trsm_search.errors import LimitError, OptionError
from trsm_search.model.terms import TermMatrix, field_weights, stacked, word_counts
from trsm_search.plugin.thesaurus.curation import curated
from trsm_search.reading.analysis import Analysis, entries_for
from trsm_search.reading.labelled import Written, read_labels, read_written, shown
from trsm_search.reading.queries import query_from_text
from trsm_search.reading.segments import read_segment
from trsm_search.reading.view import View
from trsm_search.thesaurus.topics import MAX_TOPICS, rarity, topic_weights


class Study(NamedTuple):
    labels: list[str]  # largest topic first
    sizes: list[int]  # in documents
    words: list[str]  # the documents' words, then those that only keywords have
    weights: csr_array  # topics by the documents' words
    idf: Array  # by the documents' words
    keywords: csr_array | None  # topics by all the words: in how many documents' keywords


def study(searcher: Any, field: str, keywords: str | None, stem: bool, largest: int | None) -> Study:
    view = searcher.view.complete()
    learn_from = view.stored.settings.learn_from
    docnums = np.fromiter(searcher.docs_for_query(query_from_text(learn_from) if learn_from else query.Every()), int)
    labels, members = read_labels(view, "field", field, docnums)
    if not labels:
        raise OptionError("field", "one in which some document has a label", field)
    order = np.argsort(-np.diff(members.indptr), kind="stable")[:largest]
    if len(order) > MAX_TOPICS:
        raise LimitError(
            f"The field {field!r} has {len(labels):,} topics, and the limit is {MAX_TOPICS:,}: "
            "keep only the largest (largest, --largest)."
        )
    labels, members = [labels[topic] for topic in order], members[order]
    phrases, holders = read_labels(view, "keywords", keywords, docnums) if keywords is not None else ([], None)
    if not stem and not all(view.schema[name].stored for name in view.fields):
        raise OptionError("stem", f"True unless the index stores the text of {', '.join(view.fields)}", stem)

    written, width = read_written(view, docnums, stem), len(view.fields)
    if stem:
        parts = [read_segment(reader, view.fields) for reader in view.readers]
        owned = np.split(docnums, docnums.searchsorted(view.offsets[1:-1]))
        matrix = stacked([p.take(own - at) for p, own, at in zip(parts, owned, view.offsets, strict=False)], width)
    else:
        matrix = TermMatrix(written.terms, written.counts, np.zeros((len(docnums), width), np.uint8))
    blocked = _blocked(view, matrix.words, stem)
    kept = sorted((word for word, term in enumerate(matrix.words) if term not in blocked), key=matrix.words.__getitem__)
    ids = {matrix.words[word]: number for number, word in enumerate(kept)}
    counts = word_counts(matrix.weights, field_weights(matrix))[:, kept]
    weights = topic_weights(members, counts, *_phrasing(written, ids, width))

    spellings = dict(zip(written.terms, written.spellings, strict=True))
    chosen = None
    if phrases:
        main = max(view.analyses.values(), key=lambda chain: sum(map(searcher.field_length, chain.names)))
        in_phrases = _keyword_words(phrases, main if stem else main.unstemmed(), stem, ids, spellings, blocked)
        chosen = (members @ (holders.T @ in_phrases).sign()).tocsr()  # type: ignore[union-attr]
    words = [spellings.get(term) or term.decode(errors="replace") for term in ids]
    return Study(labels, np.diff(members.indptr).tolist(), words, weights, rarity(counts), chosen)


def _blocked(view: View, terms: list[bytes], stem: bool) -> set[bytes]:
    entries, chains = curated(view).blocked_words, list(view.analyses.values())
    if stem or not entries:
        return {entry[0] for entry in entries if len(entry) == 1}
    return {term for term in terms if not entries.isdisjoint(entries_for(term.decode(errors="replace"), chains))}


def _phrasing(written: Written, ids: dict[bytes, int], width: int) -> list[csr_array]:
    """Occurrences in phrases, and all occurrences, as documents by the words of `ids`."""
    words = np.repeat(np.array([ids.get(term, -1) for term in written.terms], int), width)
    keys = np.flatnonzero(words >= 0)
    to_words = csr_array((np.ones(len(keys), np.float32), (keys, words[keys])), shape=(len(words), len(ids)))
    return [written.in_phrases @ to_words, written.counts @ to_words]


def _keyword_words(
    phrases: list[str],
    analysis: Analysis,
    stem: bool,
    ids: dict[bytes, int],
    spellings: dict[bytes, str],
    blocked: set[bytes],
) -> csr_array:
    """Keywords by their words. A word that no document has is added to `ids` and `spellings`."""
    rows, words = [], []
    for row, phrase in enumerate(phrases):
        for term, start, stop in analysis.tokens(phrase):
            if term not in blocked:
                spellings.setdefault(term, shown(phrase[start:stop], term, stem))
                rows.append(row)
                words.append(ids.setdefault(term, len(ids)))
    return csr_array((np.ones(len(rows)), (np.array(rows, int), np.array(words, int))), shape=(len(phrases), len(ids)))
