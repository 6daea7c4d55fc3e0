"""Sorting, collapsing and faceting a ranking, with Whoosh's own facet objects."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from whoosh import matching, sorting

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.cache import lazy
from trsm_search.search.ranking import Ranking
from trsm_search.search.top import falling
from trsm_search.whoosh.cluster_fields import PATH, cluster_levels
from trsm_search.whoosh.columns import ColumnOrder, column_order


class _Related(matching.ListMatcher):
    """A matcher on a related document, where nothing matched as typed."""

    def spans(self) -> list[Any]:
        return []


class _Cursor:
    """What a categorizer asks of the matcher, in one segment. For more than id and score, Whoosh's own is run."""

    def __init__(self, arrangement: "Arrangement", searcher: Any) -> None:
        self.arrangement, self.searcher, self.docnum, self.place = arrangement, searcher, 0, 0
        self.matcher: Any = None

    def __getattr__(self, name: str) -> Any:
        if self.matcher is None:
            context = self.arrangement.searcher.context(needs_current=True)
            self.matcher = self.arrangement.typed_query().matcher(self.searcher, context)
        while self.matcher.is_active() and self.matcher.id() < self.docnum:
            self.matcher.next()
        is_match = self.matcher.is_active() and self.matcher.id() == self.docnum
        return getattr(self.matcher if is_match else _Related([self.docnum]), name)

    def id(self) -> int:
        return self.docnum

    def score(self) -> float:
        return self.arrangement.unfinished_score(self.place)


class _Groups:
    """A facet map that is already filled."""

    def __init__(self, groups: dict[Any, Any]) -> None:
        self.groups = groups

    def as_dict(self) -> dict[Any, Any]:
        return dict(self.groups)


class Arrangement:
    """A ranking's documents in docnum order, which is how categorizers read them."""

    def __init__(
        self, searcher: Any, ranking: Ranking, typed_query: Callable[[], Any], sortedby: Any, scored: bool
    ) -> None:
        self.typed_query = typed_query
        self.ranking, self.searcher, self.is_scored = ranking, searcher, scored
        # The matches, and then the related documents.
        self._found = ranking.snapshot.docnums[np.concatenate([ranking.matches.rows, ranking.related.rows])]
        self.count = len(self._found)
        self._columns: ColumnOrder | None = None
        self.collapsed_counts: dict[Any, int] = defaultdict(int)
        if sortedby:
            facet = sorting.MultiFacet.from_sortedby(sortedby)
            categorizer = facet.categorizer(searcher)
            self._columns = column_order(searcher, facet.facets, categorizer, self.count)
            if not self._columns:
                self.sort_keys = list(self._keys(categorizer))

    @lazy
    def docnums(self) -> Array:
        return self._found[self._places]

    @lazy
    def _places(self) -> Array:
        """Where each of `docnums` is in `_found`."""
        return self._found.argsort()

    @lazy
    def sort_keys(self) -> list[Any] | None:
        """None unless the search is sorted."""
        return self._columns.keys(self.docnums) if self._columns else None

    @property
    def is_related(self) -> Array:
        return self._places >= len(self.ranking.matches.rows)

    @property
    def scores(self) -> Array:
        return np.append(self.ranking.scored.scores, self.ranking.related.scores)[self._places]

    @lazy
    def _unfinished_scores(self) -> list[float]:
        matches = self.ranking.matches if self.searcher.weighting.use_final else self.ranking.scored
        return list(np.append(matches.scores, self.ranking.related.scores).tolist())

    def unfinished_score(self, place: int) -> float:
        """ScoreFacet applies the weighting's `final` itself."""
        return self._unfinished_scores[self._places[place]]

    def collapse(self, facet: Any, limit: int, order: Any) -> None:
        """Keep the best `limit` documents of each key. A related document never displaces a match."""
        keyer = sorting.MultiFacet.from_sortedby(facet).categorizer(self.searcher)
        names = [keyer.key_to_name(key) for key in self._keys(keyer)]
        if order:
            merits = list(self._keys(sorting.MultiFacet.from_sortedby(order).categorizer(self.searcher)))
        else:
            merits = self._merits()
        kept, counts = np.ones(len(names), bool), Counter[Any]()
        for *_, place in sorted(zip(self.is_related.tolist(), merits, range(len(names)), strict=True)):
            name = names[place]
            counts[name] += 1
            if name and counts[name] > limit:
                kept[place] = False
                self.collapsed_counts[name] += 1
        if self.sort_keys is not None:
            self.sort_keys = [key for key, stays in zip(self.sort_keys, kept.tolist(), strict=True) if stays]
        self._places, self.docnums, self._columns = self._places[kept], self.docnums[kept], None
        self.count = len(self.docnums)

    def top(self, limit: int | None, reverse: bool) -> list[tuple[Any, int]]:
        if self._columns and limit:
            return self._columns.first(self._found, limit, reverse)
        if self.sort_keys is not None:
            return sorted(zip(self.sort_keys, self.docnums.tolist(), strict=True), reverse=reverse)[:limit]
        if not self.is_scored:
            return [(None, docnum) for docnum in self.docnums[self._order].tolist()]
        order = (self._order[::-1] if reverse else self._order)[:limit]
        return list(zip(self.scores[order].tolist(), self.docnums[order].tolist(), strict=True))

    def facet_maps(self, groupedby: Any, maptype: Any) -> dict[str, Any]:
        return {name: self._grouped(facet, maptype) for name, facet in sorting.Facets.from_groupedby(groupedby).items()}

    def by_cluster(self, counts_only: bool) -> dict[str, Any]:
        return self._by_cluster(PATH, counts_only).groups

    @lazy
    def _order(self) -> Array:
        """Places in the order of the hits."""
        if self.sort_keys is not None:
            return np.array(sorted(range(len(self.sort_keys)), key=self.sort_keys.__getitem__), np.int64)
        return falling(self.scores if self.is_scored else ~self.is_related, self.docnums)

    def _merits(self) -> list[Any]:
        """What orders the documents, least first."""
        if self.sort_keys is not None:
            return self.sort_keys
        return list((-self.scores).tolist()) if self.is_scored else [0] * len(self.docnums)

    def _grouped(self, facet: Any, maptype: Any) -> Any:
        groups = facet.map(maptype)
        fields = self.searcher.schema.cluster_fields
        if type(facet) is sorting.FieldFacet and facet.fieldname in fields:
            if type(groups) in (sorting.OrderedList, sorting.Count):
                return self._by_cluster(fields[facet.fieldname].kind, type(groups) is sorting.Count)
            facet = sorting.FieldFacet(facet.fieldname, allow_overlap=fields[facet.fieldname].kind == PATH)
        categorizer = facet.categorizer(self.searcher)
        overlaps, add, name_of = categorizer.allow_overlap, groups.add, categorizer.key_to_name
        for found, docnum, merit in zip(
            self._keys(categorizer, overlaps), self.docnums.tolist(), self._merits(), strict=True
        ):
            for key in found if overlaps else (found,):
                add(name_of(key), docnum, merit)
        return groups

    def _by_cluster(self, kind: str, counts_only: bool) -> _Groups:
        """A cluster is a range of leaves, so all the documents are grouped at once."""
        membership = self.searcher.view.membership()
        docnums = self.docnums if counts_only else self.docnums[self._order]
        leaves = membership.leaves_of(docnums)
        groups: dict[str, Any] = {}
        for level in cluster_levels(membership, kind):
            numbers = level.by_leaf[leaves]
            sizes = np.bincount(numbers, minlength=len(level.ids) + 1)[: len(level.ids)].tolist()
            members, start = [] if counts_only else docnums[numbers.argsort(kind="stable")].tolist(), 0
            for cluster_id, size in zip(level.ids, sizes, strict=True):
                if size:
                    groups[cluster_id] = size if counts_only else members[start : start + size]
                    start += size
        return _Groups(groups)

    def _keys(self, categorizer: Any, overlaps: bool = False) -> Iterator[Any]:
        key_for = categorizer.keys_for if overlaps else categorizer.key_for
        for searcher, offset in self.searcher.leaf_searchers():
            first, last = self.docnums.searchsorted([offset, offset + searcher.doc_count_all()])
            if first < last:
                categorizer.set_searcher(searcher, offset)
                cursor = _Cursor(self, searcher)
                for cursor.place, cursor.docnum in enumerate((self.docnums[first:last] - offset).tolist(), first):
                    yield key_for(cursor, cursor.docnum)
