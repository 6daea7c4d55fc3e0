"""The pool: the documents that the server has returned for one search, laid out for the engine's ranker.

Those that the model learned from are rows of its base already. The rest become a tail, as in corpus/collection.py, but
at a cost that follows their own size and not the model's.
"""

import copy
from collections.abc import Iterator

import numpy as np

from trsm_search.clusters.graph import NEIGHBOURS
from trsm_search.corpus import weighting
from trsm_search.corpus.collection import Collection
from trsm_search.corpus.positions import NO_POSITIONS
from trsm_search.corpus.records import NO_POSTINGS, Bags, Block, Postings, key_of
from trsm_search.corpus.similar import HEAVIEST_WORDS, nearest_base_rows
from trsm_search.corpus.snapshot import Snapshot
from trsm_search.corpus.speller import Form, Speller
from trsm_search.corpus.terms import lent_shares
from trsm_search.corpus.text import FIELD_GAP, LONGEST_ROLE
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array, Lists, frozen, starts_of
from trsm_search.numerics.cache import array_cache, lazy
from trsm_search.opensearch.lexicon import Lexicon, Stretch, form_number, tokens_of
from trsm_search.opensearch.source import length_bytes
from trsm_search.thesaurus.support import Population
from trsm_search.thesaurus.tolerance import Tolerance


class Pool(Collection):
    """`rows` are the rising base rows in it, and `tail` has the stretches of each other document.

    Word statistics stay those of the model's sample, so a document scores the same whichever shard it is on.
    Unless the base `has_neighbours` that are worth keeping, as a small sample has not, its rows take the pool's too.
    """

    def __init__(self, lexicon: Lexicon, rows: Array, tail: list[list[Stretch]], has_neighbours: bool = True) -> None:
        whole = lexicon.collection
        self.__dict__.update(whole.__dict__)
        self.lexicon, self.word_count = lexicon, len(lexicon.terms)
        self.counted_words, self.frequencies = self.word_count, lexicon.frequencies
        self.row_count = whole.base.rows + len(tail)
        self.rows = np.append(rows, np.arange(whole.base.rows, self.row_count)).astype(np.int32)
        self.tail_postings, self.bags = NO_POSTINGS, whole.bags._replace(idf=lexicon.idf)
        self.speller = _PoolSpeller(whole.speller)
        if tail:
            self._add_stretches(tail)
        if len(self.rows) > 1 and (tail or not has_neighbours):
            borrowers = _borrowers(self.bags, self.rows, self.base.rows if has_neighbours else 0)
            base = self.bags.base if has_neighbours else self.bags.base._replace(borrowers=Lists.empty())
            self.bags = self.bags._replace(base=base, tail=self.bags.tail._replace(borrowers=borrowers))

    def find(self, term: bytes) -> int:
        word = self.lexicon.words.get(term, UNKNOWN)
        return word if word < self.word_count else UNKNOWN  # another thread may have added it since

    def term(self, word: int) -> bytes:
        return self.lexicon.terms[word]

    def snapshot(self, whole: Snapshot, docnums: Array) -> Snapshot:
        """The sample's, with the tail added. `docnums` counts from 0 to beyond the last row."""
        snapshot, base_rows = copy.copy(whole), whole.base_rows
        snapshot.collection, snapshot.matches = self, array_cache()
        snapshot.rows = snapshot.docnums = docnums[: self.row_count]
        snapshot.live = np.append(whole.live, np.ones(self.row_count - base_rows, bool))
        snapshot.all_ranges = np.array([0, base_rows, base_rows, self.row_count], np.int64)
        return snapshot

    def _add_stretches(self, tail: list[list[Stretch]]) -> None:
        base, count, fields = self.base, len(tail), self.field_count
        stretches = [stretch for each in tail for stretch in each]
        words, forms, sizes = tokens_of(stretches)
        # A slot is one field of one document.
        slots = np.repeat([at * fields + stretch.field for at, each in enumerate(tail) for stretch in each], sizes)
        roles = np.array([stretch.role for stretch in stretches])
        roles = np.where(roles, roles + sizes.clip(max=LONGEST_ROLE), 0).repeat(sizes)
        lengths = np.bincount(slots, minlength=count * fields)
        row_starts = starts_of(lengths + FIELD_GAP)[::fields]

        order = _stable_order(words)
        words, slots = words[order], slots[order]
        places = frozen(order + FIELD_GAP * slots, np.uint32)
        occurrences = _starts(words, self.word_count), places, frozen(forms[order], np.uint16)
        self.speller.blocks[1] = frozen(row_starts, np.int64), *occurrences, frozen(roles[order], np.uint8)

        firsts = _firsts(words, slots)
        counts, words, slots, order = np.diff(firsts, append=len(words)), words[firsts], slots[firsts], order[firsts]
        documents, its_fields = np.divmod(slots, fields)
        keys = key_of(words, its_fields, fields)
        by_key = _stable_order(keys)
        self.tail_postings = Postings(
            _starts(keys[by_key], self.word_count * fields),
            frozen(documents[by_key] + base.rows, np.int32),
            frozen(counts[by_key], np.float32),
            frozen(length_bytes(lengths)[slots[by_key]], np.uint8),
        )

        firsts, by_field = _firsts(words, documents), np.array(base.field_weights)
        counts = np.add.reduceat(counts * by_field[its_fields], firsts)
        words, documents, lengths = words[firsts], documents[firsts], lengths.reshape(-1, fields) @ by_field
        impacts = weighting.impact(counts, weighting.impact_damping(lengths, base.average_length)[documents])
        weights = (impacts * self.bags.idf[words]).astype(np.float32)
        # Equal weights keep the text's order, since the ids of new words differ from one process to the next.
        heaviest = order[firsts].argsort()
        heaviest = heaviest[((documents << 32) - weights.view(np.int32))[heaviest].argsort(kind="stable")]
        block = Block(
            Lists.of(_starts(words, self.word_count), documents + base.rows, impacts),
            Lists.of(starts_of(np.bincount(documents, minlength=count)), words[heaviest], impacts[heaviest]),
            frozen(np.sqrt(np.bincount(documents[heaviest], weights[heaviest] ** 2, count)), np.float32),
            Lists.empty(),
        )
        self.bags = self.bags._replace(tail=block)


class PoolTolerance(Tolerance):
    """The sample's relation. Where a search must test a pair again, the pool's tail counts as evidence too."""

    def __init__(self, whole: Tolerance, pool: Pool) -> None:
        self.__dict__.update(whole.__dict__, members=whole.members, collection=pool)
        self.__dict__.pop("population", None)
        self._whole = whole
        if self.blocked_words:
            self.blocked_ids = np.unique(self._ids(self.blocked_words)).astype(np.int32)

    @lazy
    def population(self) -> Population:
        whole, base, tail = self._whole.population, self.collection.base, self.collection.bags.tail
        return whole._replace(
            tail=tail.postings._replace(starts=tail.postings.starts[: base.vocabulary.size + 1]),
            counted=np.append(whole.counted, np.ones(tail.vectors.size, bool)),
            size=whole.size + tail.vectors.size,
        )


class _PoolSpeller(Speller):
    """The sample's spellings, each with the number that it has in a tail that a Lexicon has read."""

    def __init__(self, whole: Speller) -> None:
        self.whole, self.positions, self.term_of = whole, whole.positions, whole.term_of
        self.blocks = [whole.blocks[0], (NO_POSITIONS.row_starts, *NO_POSITIONS.occurrences)]

    def alike(self, spelling: str) -> list[Form]:
        return list(map(_in_tail, self.whole.alike(spelling)))

    def near(self, spelling: str, term: bytes, slips: int) -> Iterator[tuple[Form, int]]:
        return ((_in_tail(form), cost) for form, cost in self.whole.near(spelling, term, slips))

    def starting(self, prefix: str, most: int | None = None) -> list[Form]:
        return list(map(_in_tail, self.whole.starting(prefix, most)))


def _in_tail(form: Form) -> Form:
    return Form(form.text, form.word, (form.numbers[0], form_number(form.text))) if any(form.numbers) else form


def _borrowers(bags: Bags, rows: Array, first: int) -> Lists:
    """For each of some rows, those of them from `first` on that count it among their nearest, with its share."""
    base_rows, parts, norms = bags.base.vectors.size, [], []
    for block, its in ((bags.base, rows[rows < base_rows]), (bags.tail, rows[rows >= base_rows] - base_rows)):
        firsts = block.vectors.starts[its]
        sizes = np.minimum(block.vectors.starts[its + 1] - firsts, 2 * HEAVIEST_WORDS)
        entries = np.arange(sizes.sum()) + (firsts - sizes.cumsum() + sizes).repeat(sizes)
        parts.append((sizes, block.vectors.ids[entries], block.vectors.weights[entries]))
        norms.append(block.norms[its])
    vectors = Lists.joined(parts)
    order = _stable_order(vectors.ids)
    words, ids = vectors.ids[order], np.empty(len(order), np.int32)
    firsts = _firsts(words)
    ids[order] = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(words)))
    postings = Lists.of(np.append(firsts, len(words)), vectors.owners[order], vectors.weights[order])
    vectors = Lists.of(vectors.starts, ids, vectors.weights)
    block = Block(postings, vectors, frozen(np.concatenate(norms), np.float32), Lists.empty())
    nearest = nearest_base_rows(block, frozen(bags.idf[words[firsts]], np.float32), vectors, NEIGHBOURS + 1)
    shares = lent_shares(nearest.where((nearest.ids != nearest.owners) & (rows[nearest.owners] >= first)))
    order = _stable_order(shares.ids)
    starts = _starts(rows[shares.ids[order]], int(rows[-1]) + 1)
    return Lists.of(starts, rows[shares.owners[order]], shares.weights[order])


def _stable_order(values: Array) -> Array:
    """A stable argsort. Sorting the values with their places is several times as fast."""
    packed = values.astype(np.int64) << 32 | np.arange(len(values))
    packed.sort()
    return packed & 0xFFFFFFFF


def _firsts(*columns: Array) -> Array:
    """Where each run of equal rows starts."""
    is_first = np.zeros(len(columns[0]), bool)
    is_first[:1] = True
    for column in columns:
        is_first[1:] |= column[1:] != column[:-1]
    return is_first.nonzero()[0]


def _starts(rising: Array, count: int) -> Array:
    """Where each number below `count` starts among some rising ones, and where the last stops."""
    firsts = _firsts(rising)
    return frozen(np.append(firsts, len(rising)).repeat(np.diff(rising[firsts], prepend=-1, append=count)), np.int64)
