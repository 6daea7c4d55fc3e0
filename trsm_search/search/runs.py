"""Cluster-first search of a large index, whose leaves are too large to tell much about their best documents.

Rows are in tree order, so a short run of them is a small cluster. A run's bound is what a document would score that had
each word at its highest impact in the run. The runs with the highest bounds are searched.
"""

import weakref
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.records import Bags
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.numerics.bits import best_places
from trsm_search.numerics.compiled import kernel
from trsm_search.search.word_scores import WeightedQuery, word_weights

RUN = 64  # rows
LEAST_ROWS = 100_000  # in a smaller index, a leaf is only a few runs

_KNOWN: dict[int, Lists] = {}  # by the identity of the postings' rows, for as long as those exist


class Runs(NamedTuple):
    """The runs that a query searches."""

    ranges: Array  # rising (start, stop) pairs of rows, in which adjacent runs are joined
    firsts: Array  # the first row of each run
    bounds: Array  # of each run

    def rows(self) -> Array:
        """Every row, those of the best run first."""
        stops = self.ranges[1::2][self.ranges[::2].searchsorted(self.firsts, "right") - 1]
        rows, order = self.firsts[:, None] + np.arange(RUN), np.argsort(-self.bounds, kind="stable")
        return rows[order][(rows < stops[:, None])[order]]


def best_runs(bags: Bags, query: WeightedQuery, weights: Mapping[str, float], share: float) -> Runs:
    """About `share` of all the runs, or fewer if no more hold a word of the query."""
    sizes, statistics = (bags.base.vectors.size, bags.tail.vectors.size), (bags.idf, bags.burstiness)
    peaks = _peaks_of(bags.base.postings, 0), _peaks_of(bags.tail.postings, sizes[0])
    return Runs(*_best_runs(peaks, sizes, query, statistics, weights["rarity"], weights["burstiness"], float(share)))


def _peaks_of(postings: Lists, first_row: int) -> Lists:
    """For each word, its highest impact in each run that holds it. The base's outlast commits, as its postings do."""
    if (key := id(postings.ids)) not in _KNOWN:
        _KNOWN[key] = Lists.of(*_peaks(postings, first_row))
        weakref.finalize(postings.ids, _KNOWN.pop, key, None)
    return _KNOWN[key]


@kernel
def _peaks(postings: Lists, first_row: int) -> tuple[Array, Array, Array]:
    starts, size = np.zeros(len(postings.starts), np.int64), 0
    runs, peaks = np.empty(len(postings.ids), np.int32), np.empty(len(postings.ids), np.float32)
    for word in range(len(starts) - 1):
        for entry in range(postings.starts[word], postings.starts[word + 1]):
            run, impact = (postings.ids[entry] - first_row) // RUN, postings.weights[entry]
            if size > starts[word] and runs[size - 1] == run:
                peaks[size - 1] = max(peaks[size - 1], impact)
            else:
                runs[size], peaks[size] = run, impact
                size += 1
        starts[word + 1] = size
    return starts, runs[:size].copy(), peaks[:size].copy()


@kernel
def _best_runs(
    peaks: tuple[Lists, Lists],
    sizes: tuple[int, int],
    query: WeightedQuery,
    statistics: tuple[Array, Array],
    rarity: float,
    burstiness: float,
    share: float,
) -> tuple[Array, Array, Array]:
    weights = word_weights(query, statistics[0], statistics[1], rarity, burstiness)
    base_runs, tail_runs = (sizes[0] + RUN - 1) // RUN, (sizes[1] + RUN - 1) // RUN
    bounds = np.zeros(base_runs + tail_runs, np.float32)
    for part, (starts, runs, impacts) in enumerate(peaks):
        own = bounds[part * base_runs :]
        for at, word in enumerate(query.words):
            if word < len(starts) - 1:
                weight = weights[at]
                for entry in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
                    own[np.uint32(runs[entry])] += weight * impacts[entry]
    chosen = best_places(bounds, int(np.ceil(share * len(bounds))))
    firsts, ranges, size = np.empty(len(chosen), np.int64), np.empty(2 * len(chosen), np.int64), 0
    for at, run in enumerate(chosen):
        in_tail = run >= base_runs
        firsts[at] = first = sizes[0] + (run - base_runs) * RUN if in_tail else run * RUN
        if not size or ranges[size - 1] != first or run == base_runs:  # no range crosses into the tail
            ranges[size] = first
            size += 2
        ranges[size - 1] = min(first + RUN, sizes[0] + in_tail * sizes[1])
    return ranges[:size], firsts, bounds[chosen]
