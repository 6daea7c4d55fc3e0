"""Short labels for sibling groups of documents, in words and phrases that those documents use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set

import numpy as np

from trsm_search.analyzers import stop_words
from trsm_search.clusters.description import Profile, label_words, sample
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.source import Analyzer, Entry
from trsm_search.corpus.spelling import spellings_for
from trsm_search.numerics.arrays import Array, among
from trsm_search.thesaurus.tolerance import Tolerance

NO_WORDS = "(no words)"
PARTS, CANDIDATES = 3, 40
LABEL_CHARACTERS, PART_CHARACTERS = 48, 32
WEAKEST_PART = 0.25  # of the first part's score
DOCUMENTS_READ, CHARACTERS_READ, USES_READ = 8, 20_000, 5  # for each word; of each document; of the word in each
PHRASE_TOKENS = 4
PHRASE_SHARE = 0.6  # of the documents read, for a phrase to replace its word

_POSSESSIVE = re.compile(r"['’]s$")
_TOKEN = re.compile(r"\w+(?:['’.&-]\w+)*|\S|\n\s*\n")


class Labeller:
    """Reads only the rows that it is asked to label, and never shows a word that the user has blocked."""

    def __init__(self, corpus: Corpus, tolerance: Tolerance, unwanted: Set[bytes] = frozenset()) -> None:
        """`unwanted` terms, such as a query's own, may appear only inside phrases."""
        self.corpus, self.blocked_words, self.unwanted = corpus, tolerance.blocked_words, unwanted
        self._texts: dict[int, list[tuple[Analyzer, list[str]]]] = {}

    def labels(self, groups: Sequence[Array], profiles: Sequence[Profile], wanted: int | None = None) -> list[str]:
        """A label for each of the first `wanted` groups of rising rows. No two start alike, if their words allow."""
        ranked = label_words(profiles, CANDIDATES)[:wanted]
        labels, leads = [NO_WORDS] * len(ranked), set[bytes]()
        # Where two siblings have the same best word, it goes to the one that it describes better.
        for place in sorted(range(len(ranked)), key=lambda place: -ranked[place][1].max(initial=0)):
            terms = map(self.corpus.collection.term, ranked[place][0].tolist())
            scores = dict(zip(terms, ranked[place][1].tolist(), strict=True))
            labels[place] = self._label(groups[place], scores, leads) or NO_WORDS
            self._texts.clear()
        return labels

    def _label(self, rows: Array, scores: dict[bytes, float], leads: set[bytes]) -> str:
        allowed = [term for term in scores if (term,) not in self.blocked_words]
        parts: list[str] = []
        shown: set[bytes] = set()
        least, last_resort = 0.0, ""
        for term in sorted(allowed, key=lambda term: (term in self.unwanted, term in leads)):
            if term in shown or scores[term] < least or (parts and term in self.unwanted):
                continue
            text, entry = self._phrase_for(term, rows)
            last_resort = last_resort or text[:LABEL_CHARACTERS]
            if not _is_readable(text) or any(_is_variant(text, part) for part in parts):
                continue
            if len(", ".join([*parts, text])) > LABEL_CHARACTERS:
                break
            if not parts:
                leads.update(set(entry).difference(self.unwanted))
                least = WEAKEST_PART * scores[term]
            parts.append(text)
            shown.update(entry)
            if len(parts) == PARTS:
                break
        return ", ".join(parts) or last_resort

    def _phrase_for(self, term: bytes, rows: Array) -> tuple[str, Entry]:
        """The longest phrase that most of these rows use the term in, or else its spelling; and the terms of that."""
        holders = self.corpus.holders(term)
        read = sample(holders[among(holders, rows)], DOCUMENTS_READ)
        documents: Counter[Entry] = Counter()
        spellings: dict[Entry, Counter[str]] = defaultdict(Counter)
        for row in read.tolist():
            uses = dict.fromkeys(self._uses(term, row))
            documents.update(dict.fromkeys(entry for entry, _ in uses).keys())
            for entry, text in uses:
                spellings[entry][text] += 1
        phrases = [entry for entry, count in documents.items() if count >= max(2, PHRASE_SHARE * len(read))]
        entry = max(phrases, key=lambda entry: (len(entry), documents[entry]), default=(term,))
        if entry not in spellings:
            return spellings_for(self.corpus, [term], lambda found: np.isin(found, read))[term].usual, entry
        return _usual(spellings[entry]), entry

    def _uses(self, term: bytes, row: int) -> Iterator[tuple[Entry, str]]:
        """The term as a row spells it, and the runs of words around it that start and end with an indexed word."""
        if row not in self._texts:
            texts = self.corpus.stored_texts(row)
            self._texts[row] = [(analyzer, _TOKEN.findall(text[:CHARACTERS_READ])) for analyzer, text in texts]
        # Analysing every token takes ten times as long, so those that resemble the term are tried first.
        beginning = term.decode(errors="ignore").lower()[:3]
        found = self._places(term, row, beginning) or self._places(term, row, "")
        for analyzer, tokens, at, word in found[:USES_READ]:
            yield (term,), word
            for first in range(max(at - PHRASE_TOKENS + 1, 0), at + 1):
                for stop in range(at + 1, min(first + PHRASE_TOKENS, len(tokens)) + 1):
                    if entry := self._phrase(analyzer, tokens[first:stop]):
                        yield entry, " ".join(tokens[first:stop])

    def _places(self, term: bytes, row: int, beginning: str) -> list[tuple[Analyzer, list[str], int, str]]:
        return [
            (analyzer, tokens, at, token[found.start : found.stop])
            for analyzer, tokens in self._texts[row]
            for at, token in enumerate(tokens)
            if beginning in token.lower()
            for found in analyzer.tokens(token)
            if found.term == term
        ]

    def _phrase(self, analyzer: Analyzer, tokens: list[str]) -> Entry:
        if not (all(token[0].isalnum() for token in tokens) and _is_readable(" ".join(tokens))):
            return ()
        if not (analyzer.terms(tokens[0]) and analyzer.terms(tokens[-1])):
            return ()
        entry = tuple(analyzer.terms(" ".join(tokens)))
        runs = (entry[first:stop] for stop in range(len(entry) + 1) for first in range(stop))
        return entry if len(entry) > 1 and self.blocked_words.isdisjoint(runs) else ()


def _usual(spellings: Counter[str]) -> str:
    """The commonest spelling, never a possessive, with capitals only if it is seldom seen without them."""
    texts = Counter(_POSSESSIVE.sub("", text) for text in spellings.elements())
    folded = Counter(text.lower() for text in texts.elements())
    best = min(folded, key=lambda text: (-folded[text], len(text), text))
    if 4 * texts[best] >= folded[best]:
        return best
    return next(text for text, _ in texts.most_common() if text.lower() == best)


def _is_readable(text: str) -> bool:
    """Not a number, a code or a function word, which many applications' analyzers keep."""
    words = text.lower().split() or [""]
    if len(text) > PART_CHARACTERS or 2 * sum(map(str.isdigit, text)) >= len(text):
        return False
    is_word = len(text) > 2 or text.isupper() or not text.isascii()
    return is_word and stop_words("en").isdisjoint((words[0], words[-1]))


def _is_variant(text: str, other: str) -> bool:
    """Whether two parts would say the same, as "Israel" and "Israeli" do."""
    words, others = text.lower().split(), other.lower().split()
    return any(
        min(len(word), len(known)) > 3 and (word.startswith(known) or known.startswith(word))
        for word in words
        for known in others
    )
