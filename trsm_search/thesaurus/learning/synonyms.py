"""Synonyms: entries that keep the same company, less opposites and siblings."""

import numpy as np

from trsm_search.corpus.affixes import shared_start
from trsm_search.numerics.arrays import Array, Lists
from trsm_search.numerics.strongest import strongest
from trsm_search.thesaurus.learning.company import Company, compare
from trsm_search.thesaurus.learning.cooccurrence import TopicalPairs
from trsm_search.thesaurus.learning.entries import Entries

LEAST_USES, LEAST_SHARED = 10, 14  # uses of each entry, and contexts of the two
NO_LIKENESS, LEAST_LIKENESS = 0.6, 0.7  # that would have no strength, and that a synonym needs
MOST_SYNONYMS = 5  # that an entry chooses; more may choose it
LISTED = 0.011  # of the rarer one's uses: opposites and siblings are listed together, and synonyms seldom are
SAME_ENDING = 0.55  # of the shorter term, as in enable and disable
READ_PASSAGES = 50_000
USUAL_LIFT, MOST_LIFT = 2, 6  # times as often as chance that two synonyms share a passage


def likeness(company: Company, usual: Array, firsts: Array, seconds: Array) -> tuple[Array, Array]:
    """For some pairs: how alike their company is, and how many contexts they share.

    Some words are near to everything, so the cosine is taken against the `usual` one of each word's nearest. It is
    trusted more the more contexts it rests on.
    """
    cosines, shared = compare(company.contexts, firsts, seconds)
    usual = np.where(usual > 0, usual, np.median(usual[usual > 0]) if usual.any() else 1)
    return cosines / np.sqrt(usual[firsts] * usual[seconds]) * (shared / 30) ** 0.15, shared


def find_synonyms(entries: Entries, company: Company, topics: TopicalPairs, nearest: Lists, usual: Array) -> Lists:
    """Each entry's own choice among its `nearest`, with strengths."""
    alike, shared = likeness(company, usual, nearest.owners, nearest.ids)
    # Names keep the same company as all others of their sort, and none can replace another.
    kept = (alike > NO_LIKENESS) & (shared >= LEAST_SHARED) & ~entries.overlap(nearest.owners, nearest.ids)
    kept &= ~entries.is_name[nearest.owners] & ~entries.is_name[nearest.ids]
    pairs = Lists.of(nearest.starts, nearest.ids, alike).where(kept)
    firsts, seconds = pairs.owners, pairs.ids

    # Two words that fill the same slot in different subjects, as directory and node do, are no synonyms.
    alike, best = pairs.weights * (_lifts(topics, firsts, seconds) / USUAL_LIFT) ** 0.2, np.zeros(pairs.size)
    # Two that are each other's first choice are far more often synonyms than a third that is merely like them.
    for side in (firsts, seconds):
        np.maximum.at(best, side, alike)
    alike *= (alike / np.sqrt(best[firsts] * best[seconds])) ** 0.6

    listed = company.listed_shares(firsts, seconds) / LISTED
    kept = (alike > LEAST_LIKENESS) & (listed <= 1)
    for pair in np.flatnonzero(kept).tolist():
        kept[pair] = not _end_alike(entries.terms[firsts[pair]], entries.terms[seconds[pair]])
    strengths = (1 - NO_LIKENESS / np.maximum(alike, LEAST_LIKENESS)) ** 1.5 * (1 - listed / 3)
    return strongest(Lists.of(pairs.starts, seconds, strengths).where(kept), MOST_SYNONYMS)


def _lifts(topics: TopicalPairs, firsts: Array, seconds: Array) -> Array:
    """For some pairs: how many times as often as chance they share a passage, held near 1 where that is seldom."""
    passages, total = (
        topics.passages.where(topics.passages.ids < READ_PASSAGES),
        min(len(topics.documents), READ_PASSAGES),
    )
    counts = np.diff(passages.starts)
    chance = counts[firsts] * counts[seconds] / max(total, 1)
    return np.minimum((compare(passages, firsts, seconds)[1] + 1) / (chance + 1), MOST_LIFT)


def _end_alike(term: bytes, other: bytes) -> bool:
    return shared_start(term[::-1], other[::-1]) > SAME_ENDING * min(len(term), len(other))
