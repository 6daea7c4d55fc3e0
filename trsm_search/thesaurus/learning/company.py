"""The company that words keep: what stands just before and after them, stop words and punctuation included.

Words that can replace each other rarely meet, but keep the same company.
"""

from typing import NamedTuple

import numpy as np

from trsm_search.corpus.gaps import AFTER_CONJUNCTION
from trsm_search.numerics.arrays import Array, Lists, Matrix, csr, starts_of
from trsm_search.numerics.compiled import kernel, over_blocks
from trsm_search.numerics.strongest import insert_ranked
from trsm_search.thesaurus.learning.prose import Prose, Uses
from trsm_search.thesaurus.relation import MOST_GROUNDS, WITNESSES

READ_TOKENS = 3_000_000  # a sample past this size
MOST_KEEPERS = 400  # a context that more words keep says little of any, and comparing them all would be quadratic
NEAREST, USUAL_NEAREST = 40, 10
# A context is the items at some offsets from a use: negative from its first token, positive from its last.
CONTEXTS = (-2,), (-1,), (1,), (2,), (-2, -1), (1, 2)
MERELY_NEXT = 0.1  # of a listing
_FILLERS = 256


class Company(NamedTuple):
    """Each entry's telling contexts, in rising order."""

    contexts: Lists  # with weights, as a unit vector
    witnesses: Array  # beside contexts.ids: some documents in which the entry keeps the context
    counts: Array  # by entry: the uses that were read
    beside: Matrix  # by entry and entry: how often the two are listed together

    def listed_shares(self, firsts: Array, seconds: Array) -> Array:
        """For some pairs: the share of the rarer one's uses in which it is listed with the other."""
        together = self.beside[firsts.copy(), seconds.copy()] if len(firsts) else 0
        return together / np.maximum(np.minimum(self.counts[firsts], self.counts[seconds]), 1)

    def grounds(self, firsts: Array, seconds: Array) -> tuple[Array, Array]:
        """For some pairs: how many grounds each has, and those end to end. A ground is a context that both keep."""
        places = np.full((len(firsts), MOST_GROUNDS, 2), -1)
        shared = _compare(self.contexts, firsts, seconds, places)[1]
        return np.minimum(shared, MOST_GROUNDS), self.witnesses[places[places[:, :, 0] >= 0]]

    def nearest(self, is_compared: Array, word_count: int) -> tuple[Lists, Array]:
        """For the marked entries: the words with the highest cosines, and the usual cosine of the very nearest.

        Phrases are left out of the answers, since those that end in a word would crowd out all else that is near it.
        """
        vectors = self.contexts.where(is_compared[self.contexts.owners])
        keepers = Lists.from_matrix(vectors.part(0, word_count).matrix(int(vectors.ids.max(initial=0)) + 1).T.tocsr())
        ids, cosines = np.zeros((vectors.size, NEAREST), np.int32), np.zeros((vectors.size, NEAREST), np.float32)
        over_blocks(lambda start, stop: _nearest(vectors, keepers, start, stop, ids, cosines), vectors.size, 2048)
        found = cosines > 0
        return Lists.of(starts_of(found.sum(axis=1)), ids[found], cosines[found]), cosines[:, :USUAL_NEAREST].mean(1)


def company_of(prose: Prose, phrases: Uses, entry_count: int) -> Company:
    stop = min(len(prose.words), READ_TOKENS)
    tokens, phrases = np.flatnonzero(prose.is_fresh[:stop]), phrases.take(phrases.lasts < stop)
    uses = phrases.with_words(prose.words, tokens)
    uses = uses.take(np.argsort(uses.entries, kind="stable"))
    # The text once more, with each token's fillers before it.
    fillers = prose.fillers[:stop].astype("<u4").view(np.uint8).reshape(-1, 4)
    table = np.column_stack([fillers, prose.words[:stop] + _FILLERS])
    items = np.pad(table[table > 0], 2)
    places = np.flatnonzero(items >= _FILLERS)
    before, after, documents = places[uses.firsts], places[uses.lasts], prose.documents_of(uses.firsts)
    del table, places

    def slot(number: int, _: int) -> tuple[Array, ...]:
        first, *rest = (items[(before if offset < 0 else after) + offset] for offset in CONTEXTS[number])
        keys = first.astype(np.int64) << 32 | (rest[0] if rest else 0)
        return _telling(keys, uses.entries, documents, len(prose.terms))

    slots = over_blocks(slot, len(CONTEXTS), 1)
    offsets = starts_of(np.array([contexts.max(initial=0) + 1 for _, contexts, _, _ in slots]))
    entries, contexts, weights, witnesses = map(np.concatenate, zip(*slots, strict=True))
    contexts += offsets[:-1].repeat([len(each[0]) for each in slots])
    order, lengths = np.argsort(entries, kind="stable"), np.sqrt(np.bincount(entries, weights**2, entry_count))
    starts = starts_of(np.bincount(entries, minlength=entry_count))
    vectors = Lists.of(starts, contexts[order], (weights / lengths[entries])[order])
    return Company(
        vectors,
        witnesses[order],
        np.bincount(uses.entries, minlength=entry_count),
        _side_by_side(prose, phrases, entry_count),
    )


def compare(lists: Lists, firsts: Array, seconds: Array) -> tuple[Array, Array]:
    """For some pairs of rising lists: their inner products, and how many ids they share."""
    return _compare(lists, firsts, seconds, np.zeros((0, 0, 2), np.int64))


def _side_by_side(prose: Prose, phrases: Uses, entry_count: int) -> Matrix:
    """How often two entries are listed together: "read or write", "min, max". Other neighbours count for less.

    Where no text is stored, nothing shows what stood between two words, so all neighbours count as listed.
    """
    stop = min(len(prose.words), READ_TOKENS)
    is_next = np.append(prose.is_fresh[:stop] & (prose.fillers[:stop] < 1 << 16), False)
    is_next[prose.starts[prose.starts < stop]] = False
    is_listed = np.append(prose.marks[:stop] & AFTER_CONJUNCTION > 0, False) | (not prose.is_stored)
    weights = is_next * np.where(is_listed, np.float32(1), np.float32(MERELY_NEXT))
    entries, firsts, lasts = phrases.with_words(prose.words, np.arange(stop))
    ending = csr((weights[lasts + 1], (entries, lasts + 1)), shape=(entry_count, stop + 1))
    following = ending @ csr((np.ones(len(firsts), np.float32), (firsts, entries)), shape=(stop + 1, entry_count))
    return following + following.T


def _telling(keys: Array, entries: Array, documents: Array, word_count: int) -> tuple[Array, ...]:
    """From the context and the document of each use: entries, their contexts, weights and witnesses.

    A weight is the positive pointwise mutual information, with the contexts' counts damped as Levy, Goldberg and Dagan
    (2015) do, and held back where a pair is seen only once or twice.
    """
    if not len(keys):
        return entries, keys, np.zeros(0), np.zeros((0, WITNESSES), np.int32)
    order = np.argsort(keys, kind="stable")  # the uses of one context stay in the order of their entries
    keys, ordered = keys[order], entries[order]
    is_new = np.append(True, keys[1:] != keys[:-1])
    firsts = np.flatnonzero(is_new | np.append(True, ordered[1:] != ordered[:-1]))
    counts, contexts, owners = np.diff(firsts, append=len(keys)), is_new[firsts].cumsum() - 1, ordered[firsts]
    damped = np.maximum(np.bincount(contexts, counts * (owners < word_count)), 1) ** 0.75
    chance = np.bincount(owners, counts)[owners] * damped[contexts] / damped.sum()
    weights = np.log(counts / chance) * counts / (counts + 0.5)
    keepers = np.bincount(contexts, (weights > 0) & (owners < word_count))
    kept = (weights > 0) & ((keepers > 1) & (keepers <= MOST_KEEPERS))[contexts]
    witnesses = documents[order[firsts[kept, None] + counts[kept, None] * np.arange(WITNESSES) // WITNESSES]]
    return owners[kept], contexts[kept], weights[kept], witnesses


@kernel
def _compare(vectors: Lists, firsts: Array, seconds: Array, places: Array) -> tuple[Array, Array]:
    """`places` takes, as far as it has room, where each pair's shared contexts are in `vectors`."""
    cosines, shared = np.zeros(len(firsts), np.float32), np.zeros(len(firsts), np.int64)
    for pair in range(len(firsts)):
        one, other = vectors.starts[firsts[pair]], vectors.starts[seconds[pair]]
        while one < vectors.starts[firsts[pair] + 1] and other < vectors.starts[seconds[pair] + 1]:
            ours, theirs = vectors.ids[one], vectors.ids[other]
            if ours == theirs:
                if shared[pair] < places.shape[1]:
                    places[pair, shared[pair], 0], places[pair, shared[pair], 1] = one, other
                cosines[pair] += vectors.weights[one] * vectors.weights[other]
                shared[pair] += 1
            one, other = one + (ours <= theirs), other + (theirs <= ours)
    return cosines, shared


@kernel
def _nearest(vectors: Lists, keepers: Lists, start: int, stop: int, ids: Array, cosines: Array) -> None:
    sums, met = np.zeros(len(vectors.starts), np.float32), np.zeros(len(vectors.starts), np.int32)
    for entry in range(start, stop):
        met_count = size = 0
        for own in range(vectors.starts[entry], vectors.starts[entry + 1]):
            context, weight = vectors.ids[own], vectors.weights[own]
            for theirs in range(keepers.starts[context], keepers.starts[context + 1]):
                other = met[met_count] = keepers.ids[theirs]
                met_count += sums[other] == 0
                sums[other] += weight * keepers.weights[theirs]
        for other in met[:met_count]:
            cosine, sums[other] = sums[other], 0
            if other != entry and cosine >= cosines[entry, -1]:
                size = insert_ranked(ids[entry], cosines[entry], size, other, cosine)
