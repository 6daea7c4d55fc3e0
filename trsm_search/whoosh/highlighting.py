"""The terms that results report and highlight."""

from collections.abc import Iterable, Iterator
from typing import Any

from whoosh import highlight, query

from trsm_search.numerics.arrays import Array, among
from trsm_search.search.visibility import Visibility
from trsm_search.whoosh.translating import Translator

Term = tuple[str, bytes]


class EarliestFirst(highlight.BasicFragmentScorer):
    """Of two equally good fragments, the earlier wins. Whoosh would compare their addresses in memory."""

    def __call__(self, fragment: Any) -> float:
        return super().__call__(fragment) + 0.01 / (1 + max(fragment.startchar, 0)) ** 0.25


def held_terms(translator: Translator, visibility: Visibility, atoms: Iterable[Any], expand: bool) -> dict[Term, Array]:
    """The terms of some atoms that a visible document holds, and their rows. `expand` spells out wildcards."""
    found = {}
    for atom in atoms:
        for field, text in atom.expanded_terms(translator.searcher.reader(), True) if expand else atom.terms(True):
            term = translator.term_bytes(field, text)
            if term is not None and visibility.sees_any(rows := translator.rows_holding(field, term)):
                found[field, term] = rows
    return found


def matched_terms(
    translator: Translator, visibility: Visibility, q: Any, rows: Array, related: Array
) -> Iterator[tuple[Term, Array]]:
    """Each term of a query, with those of `rows` in which a clause that has it matched, as Whoosh reports them.

    A related document matches no clause as it was typed, so each of the terms that it holds counts.
    """
    if q.is_leaf():
        for term, holders in held_terms(translator, visibility, [q], True).items():
            yield term, holders[among(holders, rows) | among(holders, related)]
    elif not isinstance(q, query.Not):
        are_required = isinstance(q, query.And | query.AndNot)
        for child in [q.a] if isinstance(q, query.AndNot) else q.children():
            is_one_term = child.is_leaf() and not isinstance(child, query.Phrase)
            its_rows = rows if are_required or is_one_term else rows[among(rows, translator.rows(child))]
            yield from matched_terms(translator, visibility, child, its_rows, related)
