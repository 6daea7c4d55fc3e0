"""The place in a long text that answers a query best."""

from bisect import bisect_right
from collections import Counter
from itertools import pairwise
from math import log, sqrt
from typing import NamedTuple

from trsm_search.corpus.source import Token
from trsm_search.corpus.weighting import K1
from trsm_search.sources.outlines import DEFINED, PAGE, Heading

PASSAGE_CHARACTERS = 1200
WINDOW_CHARACTERS = 400
LENGTH_SHARE = 0.1  # BM25's b, for sections
HEADING_WEIGHT, DEFINED_WEIGHT, PAIR_WEIGHT, WINDOW_WEIGHT = 2.5, 1.5, 0.5, 2.0


class Passage(NamedTuple):
    """Part of a document's text, with the heading that it is under and the id or slug that links to that."""

    text: str
    heading: str | None
    anchor: str | None
    start: int  # where it is in the text
    stop: int


def best_passage(text: str, headings: list[Heading], tokens: list[Token], idfs: dict[bytes, float]) -> Passage:
    """`idfs` has the query's terms, in its order."""
    page = _Page(text, headings, tokens, idfs)
    section = max(page.uses, key=page.score, default=0)
    (start, stop), heading = page.bounds[section : section + 2], page.sections[section]
    fit, defined = page.defined.get(section, (0, None))
    if defined and fit > max(page.fit(heading), 0.4):
        start, stop = defined.start, next((other.start for other in headings if other.start > defined.start), stop)
        heading = defined if defined.anchor else heading
    elif stop - start > PASSAGE_CHARACTERS and (place := page.window(section)[1]) > start + WINDOW_CHARACTERS:
        line = text.rfind("\n", place - WINDOW_CHARACTERS, place)
        start = (line if line >= 0 else max(text.rfind(" ", start, place - 100), place - WINDOW_CHARACTERS)) + 1
    if heading and start == heading.start and text[heading.stop : stop].strip():
        start = heading.stop
    if stop - start > PASSAGE_CHARACTERS:
        stop = max(text.rfind(" ", start, start + PASSAGE_CHARACTERS), start + PASSAGE_CHARACTERS - 100)
    start += len(text[start:stop]) - len(text[start:stop].lstrip())
    # A heading with no anchor of its own is reached by that of the last one before it.
    earlier = [each for each in page.sections[: section + 1] if each and each.anchor]
    anchor = heading and (heading.anchor or (earlier[-1].anchor if earlier else None))
    if heading and heading.level == PAGE:  # a page goes on under the last heading before it
        heading = next((each for each in page.sections[section::-1] if each and each.level != PAGE), None)
    return Passage(text[start:stop].rstrip(), heading and text[heading.start : heading.stop], anchor, start, stop)


class _Page:
    """Section 0 is what comes before the first heading. Defined terms do not start a section."""

    def __init__(self, text: str, headings: list[Heading], tokens: list[Token], idfs: dict[bytes, float]) -> None:
        self.tokens, self.starts, self.pairs = tokens, [token.start for token in tokens], set(pairwise(idfs))
        titled = [heading for heading in headings if heading.level != DEFINED]
        self.sections, self.bounds = [None, *titled], [0, *(heading.start for heading in titled), len(text)]
        self.uses: dict[int, list[int]] = {}  # by section: the numbers of the tokens that the query has
        for number, token in enumerate(tokens):
            if token.term in idfs:
                self.uses.setdefault(self._section(token.start), []).append(number)
        # A word that is all over the page cannot tell its sections apart, however rare it is elsewhere.
        spread = Counter(term for uses in self.uses.values() for term in {tokens[number].term for number in uses})
        weights = {term: sqrt(idfs[term] * log(1 + (len(titled) + 1) / count)) for term, count in spread.items()}
        self.shares = {term: weight / (sum(weights.values()) or 1) for term, weight in weights.items()}
        self.defined: dict[int, tuple[float, Heading]] = {}  # by section: the term that fits best
        for heading in headings:
            section = self._section(heading.start)
            if heading.level == DEFINED and (fit := self.fit(heading)) > self.defined.get(section, (0,))[0]:
                self.defined[section] = fit, heading

    def score(self, section: int) -> float:
        """BM25 of the words and of the query's pairs, with the best window and the fit of the headings."""
        uses, tokens, shares = self.uses[section], self.tokens, self.shares
        length = (self.bounds[section + 1] - self.bounds[section]) * len(self.sections) / self.bounds[-1]
        damping = K1 * (1 - LENGTH_SHARE + LENGTH_SHARE * length)
        words = Counter(tokens[number].term for number in uses)
        pairs = Counter((tokens[a].term, tokens[b].term) for a, b in pairwise(uses) if b == a + 1)
        return (
            sum(shares[term] * (K1 + 1) * count / (count + damping) for term, count in words.items())
            + PAIR_WEIGHT
            * sum((shares[a] + shares[b]) * n / (n + 1) for (a, b), n in pairs.items() if (a, b) in self.pairs)
            + WINDOW_WEIGHT * self.window(section)[0]
            + max(
                HEADING_WEIGHT * self.fit(self.sections[section]), DEFINED_WEIGHT * self.defined.get(section, (0,))[0]
            )
        )

    def window(self, section: int) -> tuple[float, int]:
        """The largest share of the query that a stretch of a section holds, and where that stretch starts."""
        uses, counts = [self.tokens[number] for number in self.uses.get(section, ())], Counter[bytes]()
        best, first = (0.0, 0), 0
        for token in uses:
            counts[token.term] += 1
            while token.start - uses[first].start > WINDOW_CHARACTERS:
                counts[uses[first].term] -= 1
                first += 1
            if (held := sum(self.shares[term] * n / (n + 0.3) for term, n in counts.items())) > best[0]:
                best = held, uses[first].start
        return best

    def fit(self, heading: Heading | None) -> float:
        """A heading's share of the query, times the root of the query's share of its words."""
        if not heading:
            return 0.0
        its = self.tokens[bisect_right(self.starts, heading.start - 1) : bisect_right(self.starts, heading.stop - 1)]
        held = [token.term for token in its if token.term in self.shares]
        return sum(map(self.shares.__getitem__, set(held))) * sqrt(len(held) / max(len(its), 1))

    def _section(self, place: int) -> int:
        return min(bisect_right(self.bounds, place), len(self.sections)) - 1
