"""Our additions to Whoosh's query language."""

import re
from typing import Any

from whoosh import query
from whoosh.qparser import plugins, syntax

from trsm_search.errors import OptionError

TYPED_TEXT = "trsm_typed_text"  # the attribute in which our own parser leaves what a query was parsed from


class Exact(query.WrappingQuery):
    """A clause that is never relaxed: related documents must match it as it stands. Plain Whoosh runs it too.

    Example:
        searcher.search(And([Exact(Term("body", "kidney")), parser.parse("dialysis")]), expand=True)
    """

    def __init__(self, child: Any) -> None:
        if not isinstance(child, query.Query):
            raise OptionError("The argument of Exact", "a Whoosh query", child)
        super().__init__(child)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Exact) and bool(self.child == other.child)

    def __hash__(self) -> int:
        return hash(("Exact", self.child))

    def __unicode__(self) -> str:
        return f"EXACT({self.child})"

    __str__ = __unicode__

    @property
    def boost(self) -> float:
        return float(getattr(self.child, "boost", 1.0))

    def normalize(self) -> Any:
        child = self.child.normalize()
        return child if child is query.NullQuery else Exact(child)

    def all_tokens(self, boost: float = 1.0) -> Any:
        return self.child.all_tokens(boost)


class _ClusterNode(syntax.SyntaxNode):
    has_boost = True

    def __init__(self, field: str, cluster_id: str) -> None:
        self.field, self.cluster_id, self.boost = field, cluster_id, 1.0

    def query(self, parser: Any) -> Any:
        return syntax.attach(query.Term(self.field, self.cluster_id, boost=self.boost), self)


class ClusterPlugin(plugins.TaggingPlugin):
    """Lets a parser made for the application's schema read `cluster:ID`, `cluster_top:ID` and `cluster_path:ID`.

    Example:
        parser.add_plugin(trsm_search.ClusterPlugin())
    """

    priority = -1  # ahead of the plugin that reads field names
    nodetype = _ClusterNode

    def __init__(self, prefix: str = "") -> None:
        super().__init__(rf"(?<![\w:])(?P<field>{re.escape(prefix)}cluster(?:_top|_path)?):(?P<cluster_id>\w+)")
