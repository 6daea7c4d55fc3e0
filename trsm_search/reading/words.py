"""From stems back to words, read from the stored text of documents that hold them.

Nothing is kept on disk, so a spelling that only a deleted or hidden document has can never be shown.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from trsm_search.arrays import Array
from trsm_search.model.vocabulary import UNKNOWN
from trsm_search.reading.analysis import Analysis, entries_for
from trsm_search.reading.view import View

Entry: TypeAlias = tuple[bytes, ...]  # the terms of a word or a phrase
Usable: TypeAlias = Callable[[Array], Array]

DOCUMENTS_ASKED = 5


class Spelling(NamedTuple):
    usual: str
    forms: list[str]  # every one that was seen; none if no stored text holds the term


def words_for(view: View, terms: Iterable[bytes], usable: Usable | None = None) -> dict[bytes, str]:
    """Each term's usual spelling, or the term itself where no text is stored. `usable` marks the rows to read."""
    return {term: spelling.usual for term, spelling in spellings_for(view, terms, usable).items()}


def spellings_for(view: View, terms: Iterable[bytes], usable: Usable | None = None) -> dict[bytes, Spelling]:
    """A term's usual spelling comes from a few documents of its own, so it does not depend on the other terms."""
    stored = _stored_fields(view)
    counts: dict[bytes, Counter[str]] = {term: Counter() for term in terms}
    wanted: dict[int, dict[str, list[bytes]]] = defaultdict(dict)  # by row and field
    for term in counts:
        for field in stored:
            rows = view.rows_holding(field, term)
            rows = rows[usable(rows) if usable else view.snapshot.live[rows]]
            for row in rows[:: max(1, len(rows) // DOCUMENTS_ASKED)][:DOCUMENTS_ASKED].tolist():
                wanted[row].setdefault(field, []).append(term)
    chains = {field: chain for chain in view.analyses.values() for field in chain.names}
    for row, by_field in wanted.items():
        values = view.stored_fields(row)
        for field, its_terms in by_field.items():
            if isinstance(values.get(field), str):
                for term, word in {
                    (term, folded(word, term)) for term, word in chains[field].spellings(values[field], its_terms)
                }:
                    counts[term][word] += 1
    return {
        term: Spelling(usual_spelling(seen) or term.decode(errors="replace"), sorted(seen))
        for term, seen in counts.items()
    }


def entry_for(view: View, text: str) -> Entry:
    """The terms that a user most likely means by a word or phrase; none for a stop word."""
    return next(iter(meanings_of(view, text)), ())


def meanings_of(view: View, text: str) -> list[Entry]:
    """What a word or phrase is under each analyzer, those that the index has first.

    A stem that we showed for want of stored text stands for itself, since stemming it again may change it.
    """
    analysed = entries_for(text, list(view.analyses.values()))
    known = [entry for entry in analysed if view.lexicon and UNKNOWN not in map(view.lexicon.find, entry)]
    stem = stem_shown_as(view, text)
    if stem and stem not in known and not any(len(entry) == 1 and _is_stored(view, entry[0]) for entry in known):
        return [stem]
    # A term copied from a parsed query or from Whoosh's lexicon may not survive a second stemming either.
    literal = text.encode(errors="replace")
    return known or ([(literal,)] if analysed and view.lexicon and view.lexicon.find(literal) != UNKNOWN else analysed)


def stem_shown_as(view: View, text: str) -> Entry:
    """The text as it stands, if it is a term that the index has only in fields that are not stored."""
    if not view.lexicon or len(_stored_fields(view)) == len(view.fields):
        return ()
    term = text.encode(errors="replace")
    return (term,) if view.lexicon.find(term) != UNKNOWN and not _is_stored(view, term) else ()


def stored_texts(view: View, row: int) -> Iterator[tuple[Analysis, str]]:
    """The stored text of each modelled field of a live row, with its analyzer."""
    values = view.stored_fields(row)
    for chain in view.analyses.values():
        for field in chain.names:
            if isinstance(values.get(field), str):
                yield chain, values[field]


def _stored_fields(view: View) -> list[str]:
    return [field for field in view.fields if view.schema[field].stored]


def _is_stored(view: View, term: bytes) -> bool:
    return any(len(view.rows_holding(field, term)) for field in _stored_fields(view))


def folded(word: str, term: bytes) -> str:
    """A word in lower case, unless the index keeps the capitals of its term."""
    return word.lower() if term == term.lower() else word


def usual_spelling(spellings: Counter[str]) -> str | None:
    """The shortest of the common spellings: "kidney", though "kidneys" may be a little more frequent."""
    common = [word for word, count in spellings.items() if 3 * count >= max(spellings.values())]
    return min(common, key=lambda word: (len(word), -spellings[word], word), default=None)
