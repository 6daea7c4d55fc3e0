"""Labelled topics as rough sets of words, and how well those sets meet people's keywords."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from trsm_search.checks import checked_count, is_share
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy
from trsm_search.paper.topic_plots import figure_of
from trsm_search.paper.topic_space import SETS, TopicSpace, knee, words_of
from trsm_search.paper.topic_study import Study

SELECTED_SHARE = 0.75
Ranked = list[tuple[str, float]]


class Topic:
    """A label and the words of its documents. Each set is a list of (word, weight), heaviest first."""

    def __init__(self, topics: "Topics", number: int) -> None:
        self._topics, self._study, self._number = topics, topics.study, number
        self.label, self.size = self._study.labels[number], self._study.sizes[number]

    @property
    def words(self) -> Ranked:
        return self._named(*self.heaviest())

    def selected(self, share: float = SELECTED_SHARE) -> Ranked:
        """The heaviest share of the topic's words.

        A word's weight multiplies log(1 + its frequency in the topic), its idf, the square of its burstiness, the share
        of its uses that are next to another word, and 1 + the topic's documents that hold it beyond chance.
        """
        words = self.words
        return words[: _selected_count(len(words), share)]

    @property
    def lower(self) -> Ranked:
        """The topic's words that tolerate no word outside it."""
        words, weights = self.heaviest()
        certain = ~self._boundary()[words]
        return self._named(words[certain], weights[certain])

    @property
    def upper(self) -> Ranked:
        """The topic's words, then those that they tolerate."""
        return self.words + self._tolerated()

    @property
    def boundary(self) -> Ranked:
        """The upper set less the lower."""
        words, weights = self.heaviest()
        uncertain = self._boundary()[words]
        return self._named(words[uncertain], weights[uncertain]) + self._tolerated()

    @property
    def keywords(self) -> list[str]:
        """The words of its documents' keywords."""
        return sorted(self._study.words[word] for word in self.keyword_ids())

    def __repr__(self) -> str:
        return f"<Topic {self.label!r}, {self.size:,} documents>"

    def heaviest(self) -> tuple[Array, Array]:
        matrix, number = self._study.weights, self._number
        words, weights = words_of(matrix, number), matrix.data[matrix.indptr[number] : matrix.indptr[number + 1]]
        order = np.argsort(-weights, kind="stable")
        return words[order], weights[order]

    def keyword_ids(self) -> Array:
        return np.zeros(0, int) if self._study.keywords is None else words_of(self._study.keywords, self._number)

    def _boundary(self) -> Array:
        return self._topics.space.boundary(self._number, self._topics.theta)

    def _tolerated(self) -> Ranked:
        """Weighted as in the papers' extended scheme: below the topic's lightest word, and the rarest first."""
        own, weights = self.heaviest()
        words = np.setdiff1d(np.flatnonzero(self._boundary()), own)
        words = words[np.argsort(-self._study.idf[words], kind="stable")]
        return self._named(words, weights.min(initial=1) * self._study.idf[words] / (1 + self._study.idf[words]))

    def _named(self, words: Array, weights: Array) -> Ranked:
        return list(zip(map(self._study.words.__getitem__, words.tolist()), weights.tolist(), strict=True))


class Topics(Mapping[str, Topic]):
    """Each `Topic` by its label, largest first, as the index was when this was made. `theta` may be assigned."""

    def __init__(self, found: Study, stem: bool) -> None:
        self.study, self.space, self.stem = found, TopicSpace(found.weights), stem
        self._numbers = {label: number for number, label in enumerate(found.labels)}
        self._theta: int | None = None

    @property
    def theta(self) -> int:
        """The fewest topics that two tolerant words share. None takes the knee in the upper sets' sizes."""
        return self._theta or knee(self._curves["size"][0])

    @theta.setter
    def theta(self, theta: int | None) -> None:
        self._theta = None if theta is None else checked_count("theta", theta)

    @property
    def has_keywords(self) -> bool:
        return self.study.keywords is not None and self.study.keywords.nnz > 0

    @property
    def missing_keywords(self) -> list[str]:
        """The words of keywords that no document has, those given to the most documents of the topics first."""
        known = len(self.study.idf)
        uses = self.study.keywords.sum(axis=0)[known:] if self.study.keywords is not None else np.zeros(0)
        return [self.study.words[known + word] for word in np.argsort(-uses, kind="stable")]

    def table(self, thetas: Iterable[int] | None = None) -> dict[str, dict[str, float | None]]:
        """The papers' Table 1, as table[measure][set]: means over the topics, at `theta` or over several.

        "size" is the set's words, and "words" the share of the topic's own words that it holds. With keywords there
        are also their "recall" and "precision". A mean over no topics is None.
        """
        thetas = [self.theta] if thetas is None else [checked_count("theta", theta) for theta in thetas]
        places = [min(theta, self.space.last_theta) - 1 for theta in thetas]
        return {
            measure: {name: _mean(curve[places]) for name, curve in zip(SETS, curves, strict=True)}
            for measure, curves in self._curves.items()
        }

    def sweep(self) -> dict[int, dict[str, dict[str, float | None]]]:
        """`table()` by theta, from 1 until the sets stop changing."""
        return {theta: self.table([theta]) for theta in range(1, self.space.last_theta + 1)}

    def selection(self, share: float = SELECTED_SHARE) -> dict[str, float | None]:
        """The mean "recall" and "precision" of each topic's `selected(share)` against its keywords."""
        found = []
        for hits, wanted in self._selection_hits:
            count = _selected_count(len(hits) - 1, share)
            found.append((hits[count] / wanted, hits[count] / count if count else np.nan))
        recall, precision = np.reshape(found, (-1, 2)).T
        return {"recall": _mean(recall), "precision": _mean(precision)}

    def plot(self, *others: "Topics") -> Any:
        """A matplotlib figure of the sets across theta, and of selection. Pass the unstemmed topics to see both."""
        return figure_of([self, *others])

    def __getitem__(self, label: str) -> Topic:
        return Topic(self, self._numbers[label])

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        return f"<Topics: {len(self):,}, theta {self.theta}>"

    @lazy
    def _curves(self) -> dict[str, Array]:
        """By measure: sets by theta. Recall divides by the keywords; the paper's equation 7 misprints that."""
        measures = ("size", "words", "recall", "precision")[: 4 if self.has_keywords else 2]
        sums, counts = np.zeros((2, len(measures), len(SETS), self.space.last_theta))
        with np.errstate(invalid="ignore"):  # a ratio of empty sets is left out of its mean
            for number, topic in enumerate(self.values()):
                own, keywords = self.space.words(number), topic.keyword_ids()
                sizes = self.space.sizes(number)
                values = [sizes, self.space.sizes(number, own) / len(own)]
                if len(keywords):
                    hits = self.space.sizes(number, keywords[keywords < len(self.study.idf)])
                    values += [hits / len(keywords), hits / sizes]
                sums[: len(values)] += np.nan_to_num(values)
                counts[: len(values)] += ~np.isnan(values)
            return dict(zip(measures, sums / counts, strict=True))

    @lazy
    def _selection_hits(self) -> list[tuple[Array, int]]:
        """For each topic with keywords: how many are among its heaviest 0, 1, 2... words, and how many it has."""
        judged = ((topic.heaviest()[0], topic.keyword_ids()) for topic in self.values())
        return [(np.append(0, np.isin(own, wanted).cumsum()), len(wanted)) for own, wanted in judged if len(wanted)]


def _selected_count(count: int, share: float) -> int:
    if not (is_share(share) and share > 0):
        raise OptionError("share", "above 0 and at most 1", share)
    return int(np.ceil(round(count * share, 6)))


def _mean(values: Array) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
