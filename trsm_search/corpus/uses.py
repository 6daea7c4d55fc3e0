"""Finding a word or a phrase in stored text, without analysing all of a long page."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.source import Analyzer, Entry
from trsm_search.corpus.spelling import Spelling, as_shown, usual_spelling
from trsm_search.numerics.arrays import Array

REACH = 40  # characters that one more word of a phrase may take, with the stop words before it
MOST_TRIED = 300  # places that only look like a use
DOCUMENTS_READ, USES_READ = 4, 3  # for a spelling; and of the entry in each text
ENOUGH_USES = 5
ANALYSED_WHOLE = 20_000  # characters

_SPACE = re.compile(r"\s|$")
_UNBROKEN = re.compile(r"[^,;:!?()\[\]{}<>=|\"]*")


def uses_of(analyzer: Analyzer, text: str, entry: Entry) -> Iterator[tuple[int, int]]:
    """Where each use starts and stops, in order.

    A term nearly always begins as its word does, so only the text around such beginnings is analysed. If that finds
    nothing, the text's first pages are analysed whole.
    """
    beginnings = [re.escape(term.decode(errors="ignore")[: max(len(term) - 2, 3)]) for term in entry]
    likely, done, is_found = re.compile(f"(?is){f'.{{0,{REACH}}}?'.join(beginnings)}"), 0, False
    for found in islice(likely.finditer(text), MOST_TRIED):
        start = max(done, *(text.rfind(space, done, found.start()) + 1 for space in " \n"))
        done = max(done, _SPACE.search(text, found.end()).start())  # type: ignore[union-attr]
        for first, stop in _exact(analyzer, text[start:done], entry):
            is_found = True
            yield start + first, start + stop
    if not is_found:
        yield from _exact(analyzer, text[:ANALYSED_WHOLE], entry)


def _exact(analyzer: Analyzer, text: str, entry: Entry) -> Iterator[tuple[int, int]]:
    tokens = analyzer.tokens(text)
    terms = tuple(token.term for token in tokens)
    for at, term in enumerate(terms):
        if term == entry[0] and terms[at : at + len(entry)] == entry:
            yield tokens[at].start, tokens[at + len(entry) - 1].stop


def written_as(corpus: Corpus, entry: Entry, rows: Array) -> Counter[str]:
    """How a few of some live rows write a word or a phrase. Words that punctuation parts are no phrase."""
    found = Counter[str]()
    for row in rows[:: max(1, len(rows) // DOCUMENTS_READ)][:DOCUMENTS_READ].tolist():
        for analyzer, text in corpus.stored_texts(row):
            uses = (text[start:stop] for start, stop in islice(uses_of(analyzer, text, entry), USES_READ))
            found.update(" ".join(use.split()) for use in uses if len(entry) == 1 or _UNBROKEN.fullmatch(use))
        if found.total() >= ENOUGH_USES:
            break
    return found


def phrase_spelling(corpus: Corpus, entry: Entry, rows: Array) -> Spelling:
    """How some live rows that hold a phrase spell it. Where no text is stored, its terms stand for it."""
    analyzer = corpus.analyzers[0][0]
    seen = Counter(as_shown(analyzer, text, entry) for text in written_as(corpus, entry, rows).elements())
    return Spelling(usual_spelling(seen) or b" ".join(entry).decode(errors="replace"), sorted(seen))
