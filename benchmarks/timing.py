"""Drawing queries from a corpus, and timing systems side by side on them."""

import random
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from benchmarks import peers

BLOCK = 20  # the systems take turns every so many queries
ROUNDS = 3

Work = Callable[[Any], Any]


def interleaved(*works: Work, inputs: Sequence[Any], clock: Callable[[], float] = time.thread_time) -> list[float]:
    """Each function's mean microseconds: the median of some rounds. No function is given the same input twice.

    The first input is not timed, since it may load code.
    """
    for work in works:
        work(inputs[0])
    means: list[list[float]] = [[] for _ in works]
    for own in (inputs[1 + number :: ROUNDS] for number in range(ROUNDS)):
        totals = [0.0] * len(works)
        for start in range(0, len(own), BLOCK):
            for number, work in enumerate(works):
                started = clock()
                for given in own[start : start + BLOCK]:
                    work(given)
                totals[number] += clock() - started
        for each, total in zip(means, totals, strict=True):
            each.append(1e6 * total / len(own))
    return list(map(statistics.median, means))


def drawn(documents: list[peers.Document], count: int, sizes: tuple[int, int], seed: int | str) -> list[str]:
    """Queries made of one document's words, leaving out those that over 5% of the documents hold."""
    rng = random.Random(seed)
    sample = rng.sample(documents, min(len(documents), 20_000))
    words = [sorted(set(re.findall(r"[a-z]{3,}", document["text"].lower()))) for document in sample]
    frequency = Counter(word for each in words for word in each)
    content = [[word for word in each if frequency[word] < len(sample) / 20] for each in words]
    content = [each for each in content if len(each) >= sizes[1]]
    return [" ".join(rng.sample(each, rng.randint(*sizes))) for each in rng.choices(content, k=count)]


def word_pairs(documents: list[peers.Document], count: int, seed: int | str) -> list[str]:
    """Different pairs of words that stand side by side in a document."""
    rng = random.Random(seed)
    pairs = (re.findall(r"\b[a-z]{4,} [a-z]{4,}\b", each["text"]) for each in rng.choices(documents, k=10 * count))
    return list(dict.fromkeys(rng.choice(found) for found in pairs if found))[:count]
