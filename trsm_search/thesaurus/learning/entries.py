"""The words and phrases that the relation is between."""

import numpy as np

from trsm_search.corpus.phrases import phrase_term
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.compiled import kernel
from trsm_search.thesaurus.learning.prose import Prose


class Entries:
    """Arrays are by entry: first the words, and then the phrases in the order of their terms."""

    def __init__(self, prose: Prose, phrases: set[tuple[int, ...]]) -> None:
        by_term = sorted((phrase_term([prose.terms[word] for word in phrase]), phrase) for phrase in phrases)
        self.phrases, self.word_count = [phrase for _, phrase in by_term], len(prose.terms)
        self.terms = prose.terms + [term for term, _ in by_term]
        self.count = len(self.terms)
        self.numbers = {phrase: number for number, phrase in enumerate(self.phrases, self.word_count)}
        self._words = np.full((self.count, max(map(len, phrases), default=1)), -1, np.int32)
        self._words[: self.word_count, 0] = np.arange(self.word_count)
        for phrase, number in self.numbers.items():
            self._words[number, : len(phrase)] = phrase
        self.is_content = np.append(prose.is_content, np.ones(len(phrases), bool))
        self.is_name = np.asarray(np.append(prose.is_name, True)[self._words].all(axis=1))

    def number(self, words: tuple[int, ...]) -> int:
        return words[0] if len(words) == 1 else self.numbers[words]

    def overlap(self, firsts: Array, seconds: Array) -> Array:
        """For some pairs, whether they have a word in common. Of course those meet, and it tells nothing."""
        return _overlap(self._words, firsts, seconds)


@kernel
def _overlap(words: Array, firsts: Array, seconds: Array) -> Array:
    found = np.zeros(len(firsts), np.bool_)
    for pair in range(len(firsts)):
        for word in words[firsts[pair]]:
            if word < 0:
                break
            for other in words[seconds[pair]]:
                found[pair] |= word == other
    return found
