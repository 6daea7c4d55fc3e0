"""The model together with the documents that came after it: the arrays that searches read."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from trsm_search.arrays import Array, Lists, frozen
from trsm_search.lazy import lazy
from trsm_search.model.records import NO_ROW, Model, Segment
from trsm_search.model.settings import Settings
from trsm_search.ranking.corpus import Block, Corpus
from trsm_search.ranking.expansion import Ranker
from trsm_search.ranking.matching import no_postings
from trsm_search.ranking.selection import leaf_weights
from trsm_search.thesaurus.strongest import joined
from trsm_search.thesaurus.support import Population

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from trsm_search.ranking.paper import PaperRanker

REMEMBERED_WORDS = 200_000


class Collection:
    """Base and tail for one list of segments. It is immutable, and deletions do not change it."""

    def __init__(self, model: Model, settings: Settings, segments: list[Segment]) -> None:
        self.model, self.settings = model, settings
        self.field_count = len(model.fields)
        self._known = model.vocabulary.size
        self.memos: dict[Hashable, Any] = {}  # for the layers above
        self._ids: dict[bytes, int] = {}
        self._new_ids: dict[bytes, int] = {}
        new_ids = [self._numbered(segment) for segment in segments]
        self._new_terms = list(self._new_ids)
        self.word_count = self._known + len(self._new_ids)
        # Whoosh counts deleted documents, whose new words a record leaves out. Below this id, our counts are its own.
        is_whole = not self._new_ids or all(segment.rows.min(initial=0) != NO_ROW for segment in segments)
        self.counted_words = self.word_count if is_whole else self._known

        self.frequencies = np.zeros(self.word_count * self.field_count, np.int32)
        for segment, ids in zip(segments, new_ids, strict=True):
            self.frequencies[self._keys(segment.keys, ids)] += segment.frequencies
        self.anchors = np.concatenate([np.arange(model.rows, dtype=np.int32), *(part.anchors for part in segments)])
        self.row_count = len(self.anchors)
        self.tail_postings = no_postings()
        no_tail = Block(Lists.empty(), Lists.empty(), frozen((), np.float32), Lists.empty(model.rows))
        self.corpus = Corpus(
            model.documents, no_tail, frozen(model.idf, np.float32), frozen(model.burstiness, np.float32)
        )
        if self.row_count > model.rows:
            self._add_tail(segments, new_ids)
        elif self._new_ids:  # words of deleted documents only
            self.corpus = self.corpus._replace(idf=frozen(np.pad(model.idf, (0, len(self._new_ids))), np.float32))

    def find(self, term: bytes) -> int:
        """A term's word id, or UNKNOWN."""
        word = self._ids.get(term)
        if word is None:
            word = self._new_ids[term] if term in self._new_ids else self.model.vocabulary.find(term)
            if len(self._ids) > REMEMBERED_WORDS:
                self._ids.clear()
            self._ids[term] = word
        return word

    def term(self, word: int) -> bytes:
        return self.model.vocabulary.term(word) if word < self._known else self._new_terms[word - self._known]

    def holders(self, word: int) -> Array:
        """The rows that hold a word in any modelled field, in rising order."""
        base, tail = self.corpus.base.postings, self.corpus.tail.postings
        rows = base.at(word)[0] if word < base.size else base.ids[:0]
        return np.concatenate([rows, tail.at(word)[0]]) if tail.size else rows

    def rows_of(self, key: int) -> Array:
        """The rows that hold a word in one field, in rising order."""
        parts = [part for part in (self.model.postings, self.tail_postings) if key < len(part.starts) - 1]
        lists = [part.rows[part.starts[key] : part.starts[key + 1]] for part in parts]
        return np.concatenate([self.tail_postings.rows[:0], *lists])

    def rows_with_field(self, number: int) -> Array:
        """The rows that hold any word in one field, in rising order."""
        held = np.zeros(self.row_count, bool)
        for part in (self.model.postings, self.tail_postings):
            sizes = np.diff(part.starts)
            held[part.rows[np.repeat(np.arange(len(sizes)) % self.field_count == number, sizes)]] = True
        return np.flatnonzero(held).astype(np.int32)

    def population(self, counted: Array) -> Population:
        """Some rows, as the documents among which learned pairs are tested again."""
        holders = np.zeros(self.word_count, np.int32)
        for block, first in ((self.corpus.base, 0), (self.corpus.tail, self.model.rows)):
            left_out = np.flatnonzero(~counted[first : first + block.vectors.size])
            holders[: block.postings.size] += np.diff(block.postings.starts).astype(np.int32)
            holders -= np.bincount(block.vectors.ids[block.vectors.entries(left_out)], minlength=len(holders)).astype(
                np.int32
            )
        postings = self.corpus.base.postings, self.corpus.tail.postings
        size, theta = int(np.count_nonzero(counted)), self.model.relation.theta
        return Population(*postings, counted, holders, size, theta, self.settings.preset != "paper")

    @lazy
    def numbers(self) -> Array:
        """By word of the model: whether it is a bare number."""
        return self.model.vocabulary.numbers()

    @lazy
    def leaf_of(self) -> Array:
        """By row: the place of its leaf in tree.leaves."""
        tree = self.model.tree
        by_base_row = np.repeat(np.arange(len(tree.leaves), dtype=np.int32), (tree.stop - tree.start)[tree.leaves])
        return by_base_row[self.anchors] if self.model.rows else np.zeros(self.row_count, np.int32)

    @lazy
    def leaf_bounds(self) -> Array:
        """By leaf: its first base row and the one after its last."""
        tree = self.model.tree
        return np.column_stack([tree.start[tree.leaves], tree.stop[tree.leaves]]).astype(np.int64)

    @lazy
    def paths(self) -> list[list[str]]:
        """By leaf: the cluster ids from the top level down to it. A model of no documents has just its root."""
        tree, cluster_id = self.model.tree, self.model.cluster_id
        paths: list[list[str]] = [[] for _ in tree.leaves]
        nodes = tree.browsable[1:] if len(tree.leaves) > 1 else tree.browsable
        bounds = tree.start[tree.leaves].searchsorted([tree.start[nodes], tree.stop[nodes]])
        for node, first, last in zip(nodes.tolist(), *bounds.tolist(), strict=True):
            for path in paths[first:last]:
                path.append(cluster_id(node))
        return paths or [[cluster_id(0)]]

    @lazy
    def ranker(self) -> "Ranker | PaperRanker":
        if self.settings.preset == "paper":
            return self._paper_ranker()
        model, tail_leaves = self.model, Lists.empty()
        if 0 < model.rows < self.row_count:
            impacts, sizes = self.corpus.tail.vectors.matrix(self.word_count), np.bincount(self.leaf_of)
            tail_leaves = leaf_weights(impacts, self.leaf_of[model.rows :], sizes)
        return Ranker(self.corpus, (model.leaves, tail_leaves), len(model.tree.leaves))

    def _numbered(self, segment: Segment) -> Array:
        """The ids that a segment's new words have in this collection."""
        ids = self._new_ids
        return np.array([ids.setdefault(term, self._known + len(ids)) for term in segment.new_words.terms()], np.int32)

    def _keys(self, keys: Array, new_ids: Array) -> Array:
        keys = keys.copy()
        new = np.flatnonzero(keys >= self._known * self.field_count)
        words, fields = np.divmod(keys[new], self.field_count)
        keys[new] = new_ids[words - self._known] * self.field_count + fields
        return keys

    def _add_tail(self, segments: list[Segment], new_ids: list[Array]) -> None:
        # These load scipy, which an index without a tail never needs.
        from trsm_search.model.terms import block_of, postings_of, word_counts
        from trsm_search.thesaurus import weighting

        model = self.model
        own = [s.terms._replace(ids=self._keys(s.terms.ids, ids)) for s, ids in zip(segments, new_ids, strict=True)]
        weights = _chained(own).matrix(len(self.frequencies))
        self.tail_postings = postings_of(weights, np.vstack([segment.lengths for segment in segments]), model.rows)
        counts = word_counts(weights, model.field_weights)
        holders = np.bincount(counts.indices, minlength=self.word_count)
        holders[: self._known] += np.diff(model.documents.postings.starts)
        idf = frozen(weighting.idf(holders, self.row_count), np.float32)
        total_length = model.average_length * model.rows + float(counts.data.sum())
        impacts = weighting.saturate(counts, total_length / self.row_count)
        neighbours = _chained([segment.neighbours for segment in segments])
        self.corpus = self.corpus._replace(tail=block_of(impacts, idf, neighbours, model.rows, model.rows), idf=idf)

    def _paper_ranker(self) -> "PaperRanker":
        from trsm_search.clustering import paper
        from trsm_search.ranking.paper import PaperRanker
        from trsm_search.thesaurus.weighting import extended_weights

        counts = self.counts()
        holders = np.bincount(counts.indices, minlength=self.word_count)
        # Upper approximations are nearly dense, and a search must not refuse an index that has outgrown the preset.
        classes = self.model.relation.classes if self.row_count <= paper.MAX_DOCUMENTS else Lists.empty()
        enriched = extended_weights(counts, holders, self.row_count, classes)
        rarity = np.log(max(self.row_count, 1) / np.maximum(holders, 1))
        return PaperRanker(Lists.from_matrix(enriched.T.tocsr()), rarity, self.model.leaves, self.settings.similarity)

    def counts(self) -> "csr_array":
        """Rows by words: term frequencies, the fields added up."""
        from trsm_search.model.terms import word_counts

        parts = [Lists(*postings[:3]).matrix(self.row_count) for postings in (self.model.postings, self.tail_postings)]
        for part in parts:
            part.resize(len(self.frequencies), self.row_count)
        return word_counts((parts[0] + parts[1]).T.tocsr(), [1.0] * self.field_count)


def _chained(parts: list[Lists]) -> Lists:
    return joined([(np.diff(part.starts), part.ids, part.weights) for part in parts])
