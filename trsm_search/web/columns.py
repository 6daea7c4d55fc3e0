"""A search's columns: what it is filtered and sorted by, and the values that can narrow it further."""

from itertools import islice
from typing import Any, NamedTuple

from trsm_search.errors import OptionError
from trsm_search.web.links import State
from trsm_search.whoosh.column_fields import EXTRA, LABEL_FIELDS, checked_field, named_values
from trsm_search.whoosh.conditions import conditions_of, filter_query
from trsm_search.whoosh.facets import facet_counts, facet_fields, sortable_fields
from trsm_search.whoosh.selections import Selection

FACET_VALUES = 30
HIT_COLUMNS = 4


class Choice(NamedTuple):
    """One value of a facet."""

    value: str
    hits: int
    is_chosen: bool
    filter: tuple[str, ...]  # the search's conditions after a click on it


class Table:
    """Making one checks the filters and the column to sort by."""

    def __init__(self, searcher: Any, state: State) -> None:
        self.searcher, self.sortable = searcher, sortable_fields(searcher)
        self._conditions = {text: conditions_of(searcher.schema, text)[0] for text in state.filter}
        self._is_falling, name = state.sort.startswith("-"), state.sort.removeprefix("-")
        self._sort = checked_field(searcher.schema, name, "A column to sort by") if state.sort else ""
        if self._sort and self._sort not in self.sortable:
            raise OptionError("A column to sort by", f"a sortable one ({', '.join(self.sortable) or 'none is'})", name)
        self.sort = state.sort.removesuffix(name) + self._sort
        self.query()

    def query(self, *, but: str = "") -> Any:
        """What the filters let through, or None. `but` names a column whose chosen values are left out of it."""
        return filter_query(self.searcher.schema, conditions_of(self.searcher.schema, self._others(but)))

    def ordered(self, hits: Selection) -> Selection:
        return hits.sorted_by(self._sort, self._is_falling) if self._sort else hits

    def facets(self, unfiltered: Selection) -> dict[str, list[Choice]]:
        """Choosing a value replaces the column's chosen ones, so those do not narrow its own counts."""
        facets = {}
        for field in facet_fields(self.searcher):
            hits, others = unfiltered.matching(self.query(but=field)), self._others(field)
            chosen = [self._conditions[text].values[0] for text in self._conditions if text not in others]
            counts = facet_counts(self.searcher, field, hits.docnums)
            if not chosen and list(counts.values()) in ([], [len(hits)]):  # it could narrow nothing
                continue
            facets[field] = [
                Choice(value, count, value in chosen, others if [value] == chosen else (*others, f"{field}={value}"))
                for value, count in zip(map(str, counts), islice(counts.values(), FACET_VALUES), strict=False)
            ]
        return facets

    def values(self, docnum: int) -> dict[str, str]:
        """What is shown of a hit's columns, as it was written. Those that it is sorted or filtered by come first."""
        stored = self.searcher.stored_fields(docnum)
        extra = stored[EXTRA] if isinstance(stored.get(EXTRA), dict) else {}
        written = stored | {name: value for name, _, value in named_values(extra)}
        used = [self._sort, *(condition.field for condition in self._conditions.values())]
        names = [name for name in dict.fromkeys([*used, *LABEL_FIELDS, *self.sortable]) if name not in ("id", "")]
        found = {name: written[name] for name in names if written.get(name) not in (None, "", [])}
        return {name: as_text(value) for name, value in islice(found.items(), HIT_COLUMNS)}

    def _others(self, field: str) -> tuple[str, ...]:
        return tuple(text for text, each in self._conditions.items() if (each.field, each.comparison) != (field, "="))


def as_text(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
