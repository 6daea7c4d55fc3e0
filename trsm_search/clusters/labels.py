"""Short labels for sibling groups of documents: the nouns and noun phrases that tell each from the others."""

import re
from collections import Counter
from collections.abc import Sequence, Set

import numpy as np

from trsm_search.analyzers import stop_words
from trsm_search.clusters.description import Profile, label_words
from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.excerpts import TITLE_FIELDS
from trsm_search.corpus.source import Entry
from trsm_search.corpus.uses import written_as
from trsm_search.numerics.arrays import Array, among
from trsm_search.thesaurus.tolerance import Tolerance

NO_WORDS, BETWEEN_PARTS = "(no words)", ", "
PARTS, CANDIDATES = 3, 25
LABEL_CHARACTERS, PART_CHARACTERS = 52, 40
WEAKEST_PART = 0.25  # of the first part's score
NO_NOUN = 0.05  # of its score is left to a word that is never a noun, or that only templates have
LEAST_PHRASE_SHARE = 0.15  # of the group's passages with a word, for a phrase to take any of that word's score
PHRASE_FAVOUR, TITLE_FAVOUR = 1.4, 5

_POSSESSIVE = re.compile(r"['’]s$")
# A noun shares its stem with a verb, and these are the verb's uses in English: "elected", "implements the loader".
_VERBAL = re.compile(r"\b[a-z]{3,}(?<![eh])ed$|(?<! of) (?:the|an?) ")


class Labeller:
    """Reads only the rows that it is asked to label, and never shows a word that the user has blocked."""

    def __init__(
        self, corpus: Corpus, tolerance: Tolerance, unwanted: Set[bytes] = frozenset(), above: str = ""
    ) -> None:
        """`unwanted` terms, such as a query's own, may appear only inside phrases. No part of `above` is repeated."""
        self.corpus, self.tolerance, self.unwanted = corpus, tolerance, unwanted
        self.above = above.lower().split(BETWEEN_PARTS)

    def labels(self, groups: Sequence[Array], profiles: Sequence[Profile], wanted: int | None = None) -> list[str]:
        """A label for each of the first `wanted` groups of rising rows. No two start alike, if their words allow."""
        ranked = label_words(profiles, CANDIDATES)[:wanted]
        labels, leads = [NO_WORDS] * len(ranked), set[bytes]()
        # Where two siblings have the same best word, it goes to the one that it describes better.
        for place in sorted(range(len(ranked)), key=lambda place: -ranked[place][1].max(initial=0)):
            label = self._label(groups[place], self._candidates(groups[place], *ranked[place]), leads) or NO_WORDS
            labels[place] = f"{label} ({place + 1})" if [label.lower()] == self.above != [NO_WORDS] else label
        return labels

    def _candidates(self, rows: Array, words: Array, scores: Array) -> dict[Entry, float]:
        """A word scores as far as it is a noun. A phrase takes from its words, as far as they are used in it."""
        learned, nouns = self.tolerance.learned, self.tolerance.relation.nouns
        in_group = np.zeros(self.corpus.collection.row_count, bool)
        in_group[rows] = True
        found: dict[Entry, float] = {}
        for word, score in zip(words.tolist(), scores.tolist(), strict=True):
            score *= 1 + TITLE_FAVOUR * self._titled_share(word, in_group, len(rows)) ** 0.5
            is_noun = 1 if nouns is None or word >= len(nouns) else nouns[word]
            found[self.corpus.collection.term(word),] = score * (NO_NOUN + (1 - NO_NOUN) * is_noun)
            if phrases := learned.phrases_with(word):
                own, *counts = learned.passage_counts(np.array([word, *phrases]), in_group).tolist()
                own = max(own, np.count_nonzero(in_group[self.corpus.collection.holders(word)]))
                for phrase, count in zip(phrases, counts, strict=True):
                    if count >= max(2, LEAST_PHRASE_SHARE * own):
                        entry = learned.entry(phrase)
                        found[entry] = found.get(entry, 0) + PHRASE_FAVOUR * score * min(count / own, 1) ** 0.5
        return {entry: score for entry, score in found.items() if not self.tolerance.is_blocked(entry)}

    def _titled_share(self, word: int, in_group: Array, size: int) -> float:
        """Of a group's documents: those that have a word in their titles, which is where authors name a subject."""
        titles = (name for name in self.corpus.fields if name in TITLE_FIELDS)
        holders = (self.corpus.collection.rows_holding(name, word) for name in titles)
        return max((np.count_nonzero(in_group[rows]) / size for rows in holders), default=0)

    def _label(self, rows: Array, scores: dict[Entry, float], leads: set[bytes]) -> str:
        parts: list[str] = []
        shown: set[bytes] = set()
        least, last_resort = 0.0, ""

        def order(entry: Entry) -> tuple[bool, bool, float]:
            return self.unwanted >= set(entry), len(entry) == 1 and entry[0] in leads, -scores[entry]

        for entry in sorted(scores, key=order):
            if not shown.isdisjoint(entry) or scores[entry] < least or (parts and self.unwanted >= set(entry)):
                continue
            if not parts and len(entry) > 1 and leads.issuperset(set(entry) - self.unwanted):
                continue
            text = self._text(entry, rows)
            last_resort = last_resort or text[:LABEL_CHARACTERS]
            if not _is_readable(text) or text.lower() in self.above or any(_is_variant(text, part) for part in parts):
                continue
            if len(BETWEEN_PARTS.join([*parts, text])) > LABEL_CHARACTERS:
                break
            if not parts:
                leads.update(set(entry) - self.unwanted)
                least = WEAKEST_PART * scores[entry]
            parts.append(text)
            shown.update(set(entry) - self.unwanted)
            if len(parts) == PARTS:
                break
        return BETWEEN_PARTS.join(parts) or last_resort

    def _text(self, entry: Entry, rows: Array) -> str:
        """An entry as these rows write it."""
        holders = self.corpus.holders(*entry) if len(entry) == 1 else self.corpus.collection.phrase_holders(entry)
        written = written_as(self.corpus, entry, holders[among(holders, rows)])
        return _usual(written) if written else b" ".join(entry).decode(errors="replace")


def _usual(spellings: Counter[str]) -> str:
    """The commonest spelling, never a possessive, with capitals only if it is seldom seen without them."""
    texts = Counter(_POSSESSIVE.sub("", text) for text in spellings.elements())
    folded = Counter(text.lower() for text in texts.elements())
    best = min(folded, key=lambda text: (bool(_VERBAL.search(text)), -folded[text], len(text), text))
    if 4 * texts[best] >= folded[best]:
        return best
    return next(text for text, _ in texts.most_common() if text.lower() == best)


def _is_readable(text: str) -> bool:
    """Not a number, a code, a verb, a lone letter or a function word, which many applications' analyzers keep."""
    words = text.lower().split() or [""]
    if len(text) > PART_CHARACTERS or 2 * sum(map(str.isdigit, text)) >= len(text) or _VERBAL.search(text):
        return False
    is_word = len(text) > 2 or (len(text) == 2 and text.isupper()) or not text.isascii()
    return is_word and stop_words("en").isdisjoint((words[0], words[-1]))


def _is_variant(text: str, other: str) -> bool:
    """Whether two parts would say the same, as "Israel" and "Israeli" do."""
    words, others = text.lower().split(), other.lower().split()
    return any(
        min(len(word), len(known)) > 3 and (word.startswith(known) or known.startswith(word))
        for word in words
        for known in others
    )
