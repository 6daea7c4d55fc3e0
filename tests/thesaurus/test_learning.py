"""The steps of learning, each against a slow and obvious one."""

import random
import re

import numpy as np
import pytest

from tests.engine.strings import Words
from trsm_search.corpus import gaps
from trsm_search.corpus.aligning import FieldTokens, aligned_text
from trsm_search.corpus.uses import uses_of
from trsm_search.numerics.arrays import csr
from trsm_search.thesaurus.learning import passages
from trsm_search.thesaurus.learning.acronyms import find_definitions
from trsm_search.thesaurus.learning.company import company_of, compare
from trsm_search.thesaurus.learning.phrases import find_phrases, phrase_uses
from trsm_search.thesaurus.learning.prose import REPEAT, Prose

STOPPED = {b"the", b"of", b"a", b"is"}


class Stopping(Words):
    def tokens(self, text):
        return [token for token in super().tokens(text) if token.term not in STOPPED]


def prose_of(texts):
    documents = list(map(Stopping().terms, texts))
    terms = sorted({term for document in documents for term in document})
    tokens = [(n, at, terms.index(term)) for n, document in enumerate(documents) for at, term in enumerate(document)]
    field, stored = FieldTokens(*np.array(tokens, np.int32).T), [{"text": text} for text in texts]
    return Prose(aligned_text(terms, {"text": field}, {"text": Stopping()}, stored, len(texts)), terms)


def random_texts(seed):
    rng = random.Random(seed)
    return [" ".join(rng.choices(["xa", "xb", "xc", "xd", "the", ","], k=rng.randint(0, 300))) for _ in range(12)]


def spelled(prose, words):
    return " ".join(prose.terms[word].decode() for word in words)


def test_gaps_keep_the_first_two_and_the_last_two_fillers():
    prose = prose_of(["one-Two of the THREE (four) is a, of; the five"])
    codes = [["\0"], [], ["of", "the"], ["("], [")", "is", ";", "the"]]
    assert prose.fillers[1:].tolist() == [int.from_bytes(bytes(map(gaps.filler_code, c)), "little") for c in codes[1:]]
    assert prose.marks[1:4].tolist() == [
        gaps.CAPITAL,
        gaps.CAPITAL | gaps.CAPITALS | gaps.AFTER_ARTICLE,
        gaps.AFTER_OPENING | gaps.AFTER_PAUSE,
    ]


@pytest.mark.parametrize("seed", range(3))
def test_repeats_phrases_and_passages_equal_the_slow_ones(seed):
    prose, phrases = prose_of(random_texts(seed)), [(0, 1), (0, 1, 2), (3, 0), (2, 2, 1, 0)]
    words, seen, fresh, uses, cut = prose.words.tolist(), set(), np.ones(len(prose.words), bool), [], []
    for start, stop in zip(prose.starts, prose.starts[1:], strict=False):
        for at in range(start, stop - REPEAT + 1):
            fresh[at : at + REPEAT] &= tuple(words[at : at + REPEAT]) not in seen
            seen.add(tuple(words[at : at + REPEAT]))
    assert prose.is_fresh.tolist() == fresh.tolist() and 0 < fresh.mean() < 1

    for at in range(len(words)):
        for number, phrase in enumerate(phrases, 4):
            span = slice(at, at + len(phrase))
            if (
                tuple(words[span]) == phrase
                and fresh[span].all()
                and not (prose.marks[span][1:] & gaps.AFTER_PAUSE).any()
            ):
                uses.append((number, at, span.stop - 1))
    found = phrase_uses(prose, phrases)
    assert list(zip(*found, strict=True)) == uses

    for start, stop in zip(prose.starts, prose.starts[1:], strict=False):
        count = max(-(-(stop - start) // passages.PASSAGE_WORDS), 1)
        for part in range(count):
            its = range(start + (stop - start) * part // count, start + (stop - start) * (part + 1) // count)
            entries = [words[at] for at in its if fresh[at]] + [number for number, at, _ in uses if at in its]
            cut.append(np.bincount(entries, minlength=8).tolist())
    assert passages.cut_passages(prose, found, 8, csr((12, 4)))[0].matrix(8).toarray().tolist() == cut


def test_the_nearest_company_equals_the_dense_cosines():
    rng = random.Random(0)
    prose = prose_of([" ".join(f"w{int(rng.paretovariate(0.5)) % 30}" for _ in range(200)) for _ in range(20)])
    count = len(prose.terms)
    company = company_of(prose, phrase_uses(prose, []), count)
    vectors = company.contexts.matrix(company.contexts.ids.max() + 1).toarray()
    cosines = vectors @ vectors.T * (1 - np.eye(count))
    nearest, _ = company.nearest(np.ones(count, bool), count)
    assert nearest.matrix(count).toarray() == pytest.approx(cosines, abs=1e-5)
    products, shared = compare(company.contexts, nearest.owners, nearest.ids)
    assert products == pytest.approx(nearest.weights, abs=1e-5)
    assert shared.tolist() == ((vectors > 0) * 1 @ (vectors > 0).T)[nearest.owners, nearest.ids].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We keep a write-ahead log (WAL) here", "write ahead log"),
        ("The WAL (write-ahead log) grows", "write ahead log"),
        ("Ask the Department of Justice (DOJ) first", "department justice"),
        ("An electrocardiogram (ECG) shows it", "electrocardiogram"),
        ("Count natural killer cells (NKCs) now", "natural killer cells"),
        ("Pick a large table (SQL) here", None),
        ("It is wide, a log (WAL) here", None),
        ("The WAL (see write-ahead log) grows", None),
        ("We keep a write-ahead log (wal) here", None),
    ],
)
def test_definitions(text, expected):
    prose = prose_of([text])
    assert [spelled(prose, long) for _, long in find_definitions(prose)] == [expected] * bool(expected)


def test_a_phrase_is_a_whole_noun_phrase_that_is_used_again():
    frames = ["v{0} the virtual machine. w{0}", "x{0} quickly runs y{0}", "z{0} the solid state drive, u{0}"]
    prose = prose_of([frame.format(n) + f" the f{n} g{n} h{n}" * 3 for n in range(6) for frame in frames])
    assert {spelled(prose, phrase) for phrase in find_phrases(prose)} == {"virtual machine", "solid state drive"}


@pytest.mark.parametrize("seed", range(3))
def test_uses_in_a_text_equal_those_of_a_regular_expression(seed):
    text = " ".join(random.Random(seed).choices(["Xa", "xb", "xab", "other", "words", "and", "more"], k=600))
    assert list(uses_of(Words(), text, (b"xa",))) == [found.span() for found in re.finditer(r"Xa\b", text)]
    assert set(uses_of(Words(), text, (b"xa", b"xb"))) == {found.span() for found in re.finditer("Xa xb", text)}
