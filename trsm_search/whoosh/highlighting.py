"""The terms that results report, and how they are highlighted."""

from collections.abc import Iterable, Iterator
from typing import Any

from whoosh import highlight, query

from trsm_search.corpus.spelling import parts_of
from trsm_search.numerics.arrays import Array, among
from trsm_search.search.visibility import Visibility
from trsm_search.whoosh.fragments import best_fragments
from trsm_search.whoosh.translating import Translator

Term = tuple[str, bytes]


class EarliestFirst(highlight.BasicFragmentScorer):
    """Of two equally good fragments, the earlier wins. Whoosh would compare their addresses in memory."""

    def __call__(self, fragment: Any) -> float:
        return super().__call__(fragment) + 0.01 / (1 + max(fragment.startchar, 0)) ** 0.25


class Highlighter(highlight.Highlighter):
    """Gives Whoosh's text, sooner. Where Whoosh stops reading a long text before its first match, this reads on."""

    def highlight_hit(
        self, hitobj: Any, fieldname: str, text: Any = None, top: int = 3, minscore: float = 1, **options: Any
    ) -> Any:
        if text is None and fieldname in hitobj:
            text = hitobj[fieldname]
        shown = self._highlighted(hitobj, fieldname, text, top, minscore, options)
        limit = getattr(self.fragmenter, "charlimit", None)
        # A limit that the application chose is kept to.
        is_cut = limit == highlight.DEFAULT_CHARLIMIT and isinstance(text, str) and len(text) > limit
        if shown != "" or not is_cut or not self.fragmenter.must_retokenize():
            return shown
        if hitobj.results.holds_any(hitobj.docnum, _marked_terms(hitobj.results, fieldname)):
            for part in parts_of(text, highlight.DEFAULT_CHARLIMIT):
                if shown := self._highlighted(hitobj, fieldname, part, top, minscore, options):
                    break
        return shown

    def _highlighted(self, hit: Any, field: str, text: Any, top: int, minscore: float, options: dict[str, Any]) -> Any:
        searcher = hit.results.searcher
        if isinstance(text, str) and minscore >= 1 and top > 0 and not any(options.values()) and self._is_ordinary():
            analyzer = searcher.view.source.analyzer(field)
            words = {analyzer.field.from_bytes(term) for _, term in _marked_terms(hit.results, field)}
            fragments = best_fragments(analyzer, self.fragmenter, text, words, top)
            if fragments is not None:
                return self.formatter.format(highlight.top_fragments(fragments, top, self.scorer, self.order, minscore))
        return super().highlight_hit(hit, field, text, top, minscore, **options)

    def _is_ordinary(self) -> bool:
        """Whether only Whoosh's own code would read the tokens. An application's may want more of them than we keep."""
        methods = (getattr(self.formatter, name, None) for name in ("format", "format_fragment", "format_token"))
        return (
            type(self.fragmenter) is highlight.ContextFragmenter
            and type(self.scorer) in (EarliestFirst, highlight.BasicFragmentScorer)
            and self.order in (highlight.FIRST, highlight.SCORE, highlight.LONGER, highlight.SHORTER)
            and all(getattr(method, "__module__", None) == highlight.__name__ for method in methods)
        )


def _marked_terms(results: Any, field: str) -> list[Term]:
    if results.has_matched_terms():
        return [term for term in results.matched_terms() if term[0] == field]
    return list(results.query_terms(expand=True, fieldname=field))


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
