"""The default preset's ranking. docs/ranking.md explains the steps and measures what each is worth."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from trsm_search.arrays import Array, Lists
from trsm_search.compiled import kernel
from trsm_search.places import best_places, locate, row_index
from trsm_search.ranking import evidence
from trsm_search.ranking.corpus import Corpus, Typed
from trsm_search.ranking.evidence import Recipe
from trsm_search.ranking.matching import Matches
from trsm_search.ranking.selection import nearness

HEAD = 256  # only this many of the best matches are read, so the costly steps do not grow with the index
NARROWED_HEAD = 64  # cluster-first search is after a quick first page
LENDERS = 48

_NO_IDS, _NO_WEIGHTS = np.zeros(0, np.int32), np.zeros(0, np.float32)


class Reranking(NamedTuple):
    """New scores for the matches, and what `score_related` needs to score other rows alike."""

    scores: Array  # float64, one for each match
    words: Array = _NO_IDS  # the feedback words
    weights: Array = _NO_WEIGHTS
    lenders: Array = _NO_IDS  # the rows that lend to their neighbours
    lent: Array = _NO_WEIGHTS
    typed_weights: Array = _NO_WEIGHTS  # empty if nothing stood in for the typed words
    head: Array = _NO_IDS  # the rows whose words were read
    covered: Array = _NO_WEIGHTS  # for each row, the share of the query that it holds or has stand-ins for


class Ranker:
    recipe = Recipe()

    def __init__(self, corpus: Corpus, leaves: tuple[Lists, Lists], leaf_count: int) -> None:
        self.corpus, self.leaves, self.leaf_count = corpus, leaves, leaf_count

    def nearness(self, typed: Typed) -> Array:
        """How near each leaf is to the query."""
        return nearness(self.leaves, self.leaf_count, typed, self.corpus.idf, self.corpus.burstiness, self.recipe)

    def rerank(self, typed: Typed, matches: Matches, by_words: Array, narrowed: bool = False) -> Reranking:
        """Score the matches anew. Only they give feedback or lend score.

        `by_words` is the part of each Whoosh score that the typed words gave. The rest comes from the application's
        phrases, field boosts and other clauses, and is kept as it is. `narrowed` says that few leaves were searched.
        """
        nothing = _NO_IDS, _NO_WEIGHTS, _NO_IDS, _NO_WEIGHTS
        head_size = NARROWED_HEAD if narrowed else HEAD
        return Reranking(*_score(self.corpus, self.recipe, typed, *matches, by_words, head_size, True, *nothing))

    def score_related(self, typed: Typed, reranking: Reranking, related: Matches, by_words: Array) -> Reranking:
        """Scores for rows that match only through close members, with the feedback and lenders of the matches."""
        return Reranking(*_score(self.corpus, self.recipe, typed, *related, by_words, HEAD, False, *reranking[1:5]))


@kernel
def _score(
    corpus: Corpus,
    recipe: Recipe,
    typed: Typed,
    rows: Array,
    whoosh: Array,
    by_words: Array,
    head_size: int,
    are_matches: bool,
    added: Array,
    added_weights: Array,
    lenders: Array,
    lent: Array,
) -> tuple[Array, ...]:
    """The fields of a Reranking. Matches choose their own feedback words and lenders; other rows are given them."""
    base, tail, count = corpus.base, corpus.tail, len(rows)
    weights = evidence.typed_weights(typed, corpus.idf, corpus.burstiness, recipe)
    index = row_index(rows, len(base.norms) + len(tail.norms))
    own, covered = np.zeros(count, np.float32), np.zeros(count, np.float32)
    evidence.add_typed(base.postings, typed.words, weights, rows, index, own, covered)
    evidence.add_typed(tail.postings, typed.words, weights, rows, index, own, covered)
    whole = 1e-30
    for weight in weights:
        whole += weight
    floor, slope = 1 - recipe.coverage, recipe.coverage / whole

    # Until the end, `final` holds just the part of Whoosh's score that is kept as it is.
    final, scores, totals = np.empty(count), np.empty(count, np.float32), np.empty(count, np.float32)
    for place in range(count):
        explained = max(min(min(whoosh[place], by_words[place]), evidence.LARGEST), 0.0)
        own[place] += recipe.whoosh * (explained - own[place])
        final[place], scores[place] = whoosh[place] - explained, own[place] * (floor + slope * covered[place])
        totals[place] = final[place] + scores[place]

    head = best_places(totals, head_size)
    head_rows, head_scores = np.empty(len(head), np.int32), np.empty(len(head), np.float32)
    for at, place in enumerate(head):
        head_rows[at], head_scores[at] = rows[place], scores[place]
    starts, words, impacts = evidence.heaviest_words(base.vectors, tail.vectors, head_rows)
    if are_matches:
        added, added_weights = evidence.feedback_words(starts, words, impacts, head_scores, corpus.idf, typed.banned)
    made_up, feedback = evidence.read_documents(starts, words, impacts, typed, weights, added, added_weights)
    scale = recipe.feedback * evidence.largest(head_scores) / evidence.largest(feedback) if are_matches else 1.0
    shares = covered / np.float32(whole)
    for at, place in enumerate(head):
        credit = recipe.thesaurus * made_up[at]
        shares[place] += made_up[at] / whole
        coverage = floor + slope * min(covered[place] + credit, whole)
        head_scores[at] = scores[place] = (own[place] + credit) * coverage + scale * feedback[at]

    if are_matches:
        for at in range(len(added)):
            added_weights[at] *= scale
        best = best_places(head_scores, LENDERS)
        lenders, lent = np.empty(len(best), np.int32), np.empty(len(best), np.float32)
        for at, place in enumerate(best):
            lenders[at], lent[at] = head_rows[place], head_scores[place]
    borrowed = np.zeros(count)
    evidence.add_borrowed(base.borrowers, lenders, lent, index, borrowed)
    evidence.add_borrowed(tail.borrowers, lenders, lent, index, borrowed)
    shrink = 1 / (1 + recipe.feedback)  # back to the scale of the part that was kept
    for place in range(count):
        final[place] += shrink * np.sqrt(np.float64(scores[place]) ** 2 + recipe.neighbours * borrowed[place])
    if are_matches:
        for borrowers in (base.borrowers, tail.borrowers):
            _keep_lenders_ahead(borrowers, lenders, lent, index, final, totals, covered, whole)
        _keep_first(final, whoosh, covered, whole)
    return final, added, added_weights, lenders, lent, weights, head_rows, shares


@register_jitable
def _keep_lenders_ahead(
    borrowers: Lists,
    lenders: Array,
    lent: Array,
    index: Array,
    final: Array,
    before: Array,
    covered: Array,
    whole: float,
) -> None:
    """A match with every typed word is not overtaken by a neighbour that lacks one and had borrowed from it.

    Two near-twins would otherwise end up level, as "Windows 10 setup" and "Windows 11 setup" do.
    """
    for at, lender in enumerate(lenders):
        _, place = locate(index, lender)
        if covered[place] > 0.999 * whole and lender < len(borrowers.starts) - 1:
            for row in borrowers.ids[borrowers.starts[lender] : borrowers.starts[lender + 1]]:
                matched, other = locate(index, row)
                if matched and covered[other] <= 0.999 * whole and before[other] < before[place]:
                    final[other] = min(final[other], final[place] - 0.01 * lent[at])


@register_jitable
def _keep_first(scores: Array, whoosh: Array, covered: Array, whole: float) -> None:
    """If Whoosh's best match holds every typed word, it stays first: someone may be looking it up by its title.

    Our scores decide between matches that Whoosh ties.
    """
    top, kept, best = -np.inf, -np.inf, -np.inf
    for place in range(len(scores)):
        best = max(best, scores[place])
        if whoosh[place] >= top:
            own = scores[place] if covered[place] > 0.999 * whole else -np.inf
            top, kept = whoosh[place], max(own, kept) if whoosh[place] == top else own
    if -np.inf < kept <= best and (kept < best or (whoosh[scores == best] < top).any()):
        for place in range(len(scores)):
            if whoosh[place] == top and scores[place] == kept:
                scores[place] = best + 0.01 * abs(best)
