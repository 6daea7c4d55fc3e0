"""What expansion added to a query, in terms and in words. Only what the returned documents hold is ever told."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from trsm_search.arrays import Array
from trsm_search.lazy import lazy
from trsm_search.plugin.search.answer import Answer
from trsm_search.plugin.search.relaxing import MEMBER_WEIGHT, Relaxation
from trsm_search.plugin.thesaurus.curation import Entry
from trsm_search.ranking.evidence import HALF_STAND_IN
from trsm_search.ranking.matching import among, share_a_row
from trsm_search.reading.words import words_for

WORDS_TOLD = 10  # of each kind; lighter ones would only clutter the explanation


class AddedWord(NamedTuple):
    word: str
    weight: float
    source: str  # "thesaurus", "feedback" or "edit"


class Explanation:
    def __init__(self, answer: Answer, relaxation: Relaxation) -> None:
        self.answer, self.relaxation, self.view = answer, relaxation, answer.planner.view

    @lazy
    def stood_in(self) -> dict[Entry, tuple[float, str, Array]]:
        """Each close member that brought related documents: its weight, its source, and their rows."""
        relaxation, term_of = self.relaxation, self.relaxation.thesaurus.lexicon.term
        related, found = self.answer.related.rows, dict[Entry, tuple[float, str, Array]]()
        for term, weight in relaxation.weights.items() if len(related) else ():
            fields = dict.fromkeys(word.field for word in relaxation.bare if word.term == term)
            lacking = related[~self._hold((term,), related, fields)]
            close = [((term_of(word),), strength, "thesaurus") for word, strength in relaxation.members[term].close]
            for entry, strength, source in close + [(*edit, "edit") for edit in relaxation.edits_of(term)]:
                if len(rows := lacking[self._hold(entry, lacking, fields)]):
                    before = found.get(entry, (0.0, "", rows))
                    told = max((MEMBER_WEIGHT * weight * strength, source), before[:2])
                    found[entry] = *told, np.union1d(rows, before[2])
        return found

    @lazy
    def added(self) -> dict[Entry, tuple[float, str]]:
        """The words that brought related documents or changed the order of the matches, heaviest first."""
        added = self._reordering() | {entry: told[:2] for entry, told in self.stood_in.items()}
        typed = {(term,) for term in self.relaxation.weights}
        kept = [entry for entry in added.keys() - typed if added[entry][1] == "edit" or _has_letter(entry)]
        return {entry: added[entry] for entry in sorted(kept, key=lambda entry: (-added[entry][0], entry))}

    def terms(self, row: int | None = None) -> list[bytes]:
        """The terms of the added words, or of those that stood in for typed words in one related row."""
        entries = [e for e in self.added if row is None or (e in self.stood_in and row in self.stood_in[e][2])]
        return list(dict.fromkeys(term for entry in entries for term in entry if term not in self.relaxation.weights))

    def words(self) -> list[AddedWord]:
        shown = np.zeros(len(self.view.snapshot.live), bool)
        shown[self.answer.matches.rows] = shown[self.answer.related.rows] = True
        # Once the searcher is closed, there is no stored text to spell stems from.
        is_open = not self.answer.planner.searcher.is_closed
        terms = [entry[0] for entry in self.added if len(entry) == 1]
        words = words_for(self.view, terms, shown.__getitem__) if is_open else {}
        texts = self.relaxation.thesaurus.edits.texts

        def word_for(entry: Entry) -> str:
            spelled = words.get(entry[0]) if len(entry) == 1 else None
            return texts.get(entry) or spelled or entry[0].decode(errors="replace")

        return [AddedWord(word_for(entry), *told) for entry, told in self.added.items()]

    def _reordering(self) -> dict[Entry, tuple[float, str]]:
        """The heaviest stand-ins and feedback words, with their weights against 1 for the heaviest typed word."""
        reranking, typed, lexicon = self.answer.reranking, self.relaxation.typed, self.relaxation.thesaurus.lexicon
        if reranking is None or len(reranking.head) < 2:
            return {}
        head, unit = reranking.head, float(reranking.typed_weights.max(initial=1e-30))
        left_out = {*typed.words.tolist(), *typed.banned.tolist()}
        stand_ins, feedback = Counter[int](), dict[int, Any]()
        for at, weight in enumerate(reranking.typed_weights.tolist()):
            lacking = head[~among(head, lexicon.holders(typed.words[at]))]
            for member, strength in (
                zip(*(part.tolist() for part in typed.classes.at(at)), strict=True) if len(lacking) else ()
            ):
                if member not in left_out and share_a_row(lexicon.holders(member), lacking):
                    stand_ins[member] += weight / unit * strength / (strength + HALF_STAND_IN)
        for place in np.argsort(-reranking.weights, kind="stable").tolist():
            word = int(reranking.words[place])
            is_wanted = len(feedback) < WORDS_TOLD and word not in left_out and _has_letter((lexicon.term(word),))
            # A word that only the match which gave it holds has told us nothing of any other.
            if is_wanted and np.count_nonzero(among(head, lexicon.holders(word))) > 1:
                feedback[word] = float(reranking.weights[place]) / unit
        stand_ins = Counter(dict(stand_ins.most_common(WORDS_TOLD)))
        edited = {entry for members in self.relaxation.members.values() for entry in members.edited}
        found: dict[Entry, tuple[float, str]] = {}
        for word, weight in (stand_ins + Counter(feedback)).items():
            entry = (lexicon.term(word),)
            found[entry] = weight, "feedback" if word not in stand_ins else "edit" if entry in edited else "thesaurus"
        return found

    def _hold(self, entry: Entry, rows: Array, fields: Iterable[str]) -> Array:
        """For each of some rows, whether one of the fields holds all the terms of an entry."""
        held = np.zeros(len(rows), bool)
        for field in fields:
            held |= np.all([among(rows, self.view.rows_holding(field, term)) for term in entry], axis=0)
        return held


def _has_letter(entry: Entry) -> bool:
    return any(map(str.isalpha, b"".join(entry).decode(errors="replace")))
