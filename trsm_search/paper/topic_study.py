"""The arrays behind `Topics`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.source import Analyzer, Entry
from trsm_search.corpus.terms import TermMatrix, field_weights, stacked, word_counts
from trsm_search.errors import LimitError, OptionError
from trsm_search.numerics.arrays import Array, Matrix, csr
from trsm_search.paper.topic_space import MAX_TOPICS, rarity, topic_weights
from trsm_search.paper.written_text import Written, read_written, shown
from trsm_search.thesaurus.tolerance import Tolerance


class Study(NamedTuple):
    labels: list[str]  # largest topic first
    sizes: list[int]  # in documents
    words: list[str]  # the documents' words, then those that only keywords have
    weights: Matrix  # topics by the documents' words
    idf: Array  # by the documents' words
    keywords: "Matrix | None"  # topics by all the words: in how many documents' keywords


Labels = Mapping[str, list[int]]  # the docnums that have each label


def study(
    corpus: Corpus,
    tolerance: Tolerance,
    docnums: Array,
    topics: Labels,
    keywords: Labels,
    stem: bool,
    largest: int | None,
    fields: list[str],
) -> Study:
    """The study of some documents' words in some of the modelled fields, given their topics and their keywords."""
    labels, members = _members(corpus, topics, docnums)
    order = np.argsort(-np.diff(members.indptr), kind="stable")[:largest]
    if len(order) > MAX_TOPICS:
        raise LimitError(
            f"That field has {len(labels):,} topics, and the limit is {MAX_TOPICS:,}: "
            "keep only the largest (largest, --largest)."
        )
    labels, members = [labels[topic] for topic in order], members[order]
    phrases, holders = _members(corpus, keywords, docnums)
    if not stem and corpus.stored_names != corpus.fields:
        raise OptionError("stem", f"True unless the index stores the text of {', '.join(corpus.fields)}", stem)

    collection, rows, width = corpus.collection, corpus.snapshot.rows[docnums], len(corpus.fields)
    written, no_lengths = read_written(corpus, rows, stem, fields), np.zeros((len(rows), width), np.uint8)
    if stem:
        terms = list(map(collection.term, range(collection.word_count)))
        by_key = collection.by_row()[rows]
        by_key.data *= np.isin(corpus.fields, fields)[by_key.indices % width]
        by_key.eliminate_zeros()
        matrix = stacked([TermMatrix(terms, by_key, no_lengths)], width)
    else:
        matrix = TermMatrix(written.terms, written.counts, no_lengths)
    blocked = _blocked(corpus, tolerance.blocked_words, matrix.words, stem)
    kept = sorted((word for word, term in enumerate(matrix.words) if term not in blocked), key=matrix.words.__getitem__)
    ids = {matrix.words[word]: number for number, word in enumerate(kept)}
    counts = word_counts(matrix.weights, field_weights(matrix))[:, kept]
    weights = topic_weights(members, counts, *_phrasing(written, ids, width))

    spellings = dict(zip(written.terms, written.spellings, strict=True))
    chosen = None
    if phrases:
        main = corpus.source.analyzer(corpus.fields[np.bincount(matrix.weights.indices % width, minlength=1).argmax()])
        in_phrases = _keyword_words(phrases, main if stem else main.unstemmed(), stem, ids, spellings, blocked)
        chosen = (members @ (holders.T @ in_phrases).sign()).tocsr()
    words = [spellings.get(term) or term.decode(errors="replace") for term in ids]
    return Study(labels, np.diff(members.indptr).tolist(), words, weights, rarity(counts), chosen)


def _members(corpus: Corpus, holders: Labels, docnums: Array) -> tuple[list[str], Matrix]:
    """The labels that one of the documents has, in order, and those labels by the documents."""
    labels = sorted(holders)
    starts = np.cumsum([0, *(len(holders[label]) for label in labels)])
    held = np.array([docnum for label in labels for docnum in holders[label]], np.int32)
    members = csr((np.ones(len(held), np.float32), held, starts), shape=(len(labels), corpus.snapshot.document_count))
    members.sum_duplicates()
    members = members[:, docnums].sign()
    used = np.flatnonzero(np.diff(members.indptr))
    return [labels[number] for number in used], members[used]


def _blocked(corpus: Corpus, entries: set[Entry], terms: list[bytes], stem: bool) -> set[bytes]:
    if stem or not entries:
        return {entry[0] for entry in entries if len(entry) == 1}
    return {term for term in terms if not entries.isdisjoint(corpus.entries(term.decode(errors="replace")))}


def _phrasing(written: Written, ids: dict[bytes, int], width: int) -> list[Matrix]:
    """Occurrences in phrases, and all occurrences, as documents by the words of `ids`."""
    words = np.repeat(np.array([ids.get(term, -1) for term in written.terms], int), width)
    keys = np.flatnonzero(words >= 0)
    to_words = csr((np.ones(len(keys), np.float32), (keys, words[keys])), shape=(len(words), len(ids)))
    return [written.in_phrases @ to_words, written.counts @ to_words]


def _keyword_words(
    phrases: list[str],
    analyzer: Analyzer,
    stem: bool,
    ids: dict[bytes, int],
    spellings: dict[bytes, str],
    blocked: set[bytes],
) -> Matrix:
    """Keywords by their words. A word that no document has is added to `ids` and `spellings`."""
    rows, words = [], []
    for row, phrase in enumerate(phrases):
        for term, start, stop in analyzer.tokens(phrase):
            if term not in blocked:
                spellings.setdefault(term, shown(phrase[start:stop], term, stem))
                rows.append(row)
                words.append(ids.setdefault(term, len(ids)))
    return csr((np.ones(len(rows)), (np.array(rows, int), np.array(words, int))), shape=(len(phrases), len(ids)))
