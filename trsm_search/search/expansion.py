"""What an expanded search added to its query, in terms and in words. Only words that did something are told."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.source import Entry
from trsm_search.corpus.spelling import spellings_for
from trsm_search.corpus.uses import phrase_spelling
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array, among, share_a_row
from trsm_search.numerics.cache import lazy
from trsm_search.search.head import HALF_STAND_IN
from trsm_search.search.ranking import Ranking
from trsm_search.search.rewriting import MEMBER_WEIGHT, RewrittenQuery
from trsm_search.thesaurus.learned import Member
from trsm_search.thesaurus.relation import Kind

WORDS_TOLD = 10  # of the stand-ins and of the feedback words; lighter ones would only be clutter
LIGHTEST_TOLD = 0.001


class AddedWord(NamedTuple):
    word: str
    weight: float
    source: str  # "thesaurus", "feedback" or "edit"


class Expansion:
    def __init__(self, ranking: Ranking, query: RewrittenQuery) -> None:
        self.ranking, self.query, self.corpus = ranking, query, query.corpus

    def words(self, can_read: bool = True) -> list[AddedWord]:
        """Spelled as the returned documents spell them, or as terms unless their text can still be read."""
        shown = np.zeros(len(self.corpus.snapshot.live), bool)
        shown[self.ranking.matches.rows] = shown[self.ranking.related.rows] = True
        terms = [entry[0] for entry in self._added if len(entry) == 1 and can_read]
        found = spellings_for(self.corpus, terms, shown.__getitem__)
        texts: dict[Entry, str] = {(term,): spelling.usual for term, spelling in found.items()}
        written = self.query.tolerance.edits.texts
        for entry in (entry for entry in self._added if len(entry) > 1 and entry not in written and can_read):
            rows = self.corpus.collection.phrase_holders(entry)
            texts[entry] = phrase_spelling(self.corpus, entry, rows[shown[rows]]).usual
        return [
            AddedWord(written.get(entry) or texts.get(entry) or b" ".join(entry).decode(errors="replace"), *told)
            for entry, told in self._added.items()
        ]

    def terms(self) -> list[bytes]:
        """The terms of the added words, heaviest first."""
        return self._terms_of(self._added)

    def stand_ins(self, row: int) -> list[tuple[str, bytes]]:
        """The fields and terms that stood in for bare words in one related row, heaviest first."""
        entries = [entry for entry in self._added if entry in self._brought and row in self._brought[entry][2]]
        fields = dict.fromkeys(word.field for word in self.query.bare)
        pairs = ((field, term) for term in self._terms_of(entries) for field in fields)
        return [pair for pair in pairs if share_a_row(np.array([row]), self.corpus.rows_holding(*pair))]

    @lazy
    def _added(self) -> dict[Entry, tuple[float, str]]:
        """Each added word's weight, against 1 for the heaviest bare word, and its source; heaviest first."""
        added = self._reordering() | {entry: told[:2] for entry, told in self._brought.items()}
        typed = {(term,) for term in self.query.boosts}
        kept = [entry for entry in added.keys() - typed if added[entry][1] == "edit" or _has_letter(entry)]
        return {entry: added[entry] for entry in sorted(kept, key=lambda entry: (-added[entry][0], entry))}

    @lazy
    def _brought(self) -> dict[Entry, tuple[float, str, Array]]:
        """Each close member that brought related documents: its weight, its source, and their rows."""
        query, related, found = self.query, self.ranking.related.rows, dict[Entry, tuple[float, str, Array]]()
        for term, boost in query.boosts.items() if len(related) else ():
            fields = dict.fromkeys(word.field for word in query.bare if word.term == term)
            lacking = related[~self._hold((term,), related, fields)]
            close = [
                Member((self.corpus.collection.term(word),), s, Kind.TOPIC) for word, s in query.members[term,].close
            ]
            for entry, strength, kind, _ in close + query.close_substitutes(term):
                if len(rows := lacking[self._hold(entry, lacking, fields)]):
                    before = found.get(entry, (0.0, "", rows))
                    told = max((MEMBER_WEIGHT * boost * strength, _source(kind)), before[:2])
                    found[entry] = *told, np.union1d(rows, before[2])
        return found

    def _reordering(self) -> dict[Entry, tuple[float, str]]:
        """The heaviest stand-ins and feedback words that changed the order of the matches."""
        head = self.ranking.reranked and self.ranking.reranked.head
        query, collection = self.query.weighted, self.corpus.collection
        if not head or len(head.rows) < 2:
            return {}
        unit, left_out = float(head.words.weights.max(initial=1e-30)), {*query.words.tolist(), *query.blocked.tolist()}
        stand_ins: Any = Counter()
        for at, weight in enumerate((head.words.weights / unit).tolist()):
            lacking = head.rows[~among(head.rows, collection.holders(query.words[at]))]
            for member, strength in zip(*(part.tolist() for part in query.stand_ins.at(at)), strict=True):
                if len(lacking) and member not in left_out and share_a_row(collection.holders(member), lacking):
                    stand_ins[member] += weight * strength / (strength + HALF_STAND_IN)
        stand_ins, feedback = Counter(dict(stand_ins.most_common(WORDS_TOLD))), dict[int, float]()
        weights = head.reading.weights * head.weights["feedback"] / unit
        for place in np.argsort(-weights, kind="stable").tolist():
            word = int(head.reading.words[place])
            if len(feedback) == WORDS_TOLD or weights[place] < LIGHTEST_TOLD:
                break
            is_wanted = word not in left_out and _has_letter((collection.term(word),))
            # A word that only the match which gave it holds has told us nothing of any other.
            if is_wanted and np.count_nonzero(among(head.rows, collection.holders(word))) > 1:
                feedback[word] = float(weights[place])
        found: dict[Entry, tuple[float, str]] = {}
        for word, weight in (stand_ins + Counter(feedback)).items():
            found[collection.term(word),] = weight, "thesaurus" if word in stand_ins else "feedback"
        return found | self._substituted(head.rows)

    def _substituted(self, rows: Array) -> dict[Entry, tuple[float, str]]:
        """The substitutes that one of the best matches holds in place of a word that it lacks."""
        query, found = self.query, dict[Entry, tuple[float, str]]()
        for replaced, member in query.substitutes if query.weights["substitutes"] else ():
            lacking = rows[~self._hold(replaced, rows, self.corpus.fields)]
            if self._hold(member.entry, lacking, self.corpus.fields).any():
                found[member.entry] = member.strength, _source(member.kind)
        return found

    def _terms_of(self, entries: Iterable[Entry]) -> list[bytes]:
        return list(dict.fromkeys(term for entry in entries for term in entry if term not in self.query.boosts))

    def _hold(self, entry: Entry, rows: Array, fields: Iterable[str]) -> Array:
        """For some rows, whether one of the fields holds all the terms of an entry; a learned phrase's together."""
        held = np.zeros(len(rows), bool)
        for field in fields:
            held |= np.all([among(rows, self.corpus.rows_holding(field, term)) for term in entry], axis=0)
        if len(entry) > 1 and self.query.tolerance.learned.number(entry) != UNKNOWN:
            held &= among(rows, self.corpus.collection.phrase_holders(entry))
        return held


def _source(kind: Kind) -> str:
    return "edit" if kind is Kind.EDIT else "thesaurus"


def _has_letter(entry: Entry) -> bool:
    return any(map(str.isalpha, b"".join(entry).decode(errors="replace")))
