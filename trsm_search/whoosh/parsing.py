"""Queries as people type them at our own command line and explorer."""

import math
import re
from typing import Any

from whoosh import qparser, query
from whoosh.qparser import syntax

from trsm_search.errors import LimitError, OptionError
from trsm_search.whoosh.column_fields import LABEL_FIELDS, WHOLE_VALUES, columns_of, has_columns, whole_value
from trsm_search.whoosh.queries import TYPED_TEXT, Exact
from trsm_search.whoosh.typed import in_whooshs_syntax, respelled

MAX_BRACKETS = 50
MAX_CHARACTERS = 10_000  # the time that Whoosh takes to parse grows as the square


class _Alternatives(syntax.GroupNode):
    """Clauses side by side. In Whoosh's OrGroup, "kidney NOT rat" would match every document without "rat"."""

    qclass = query.Or

    def query(self, parser: Any) -> Any:
        q = super().query(parser)
        wanted = [part for part in q if not isinstance(part, query.Not)]
        unwanted = query.Or([part.query for part in q if isinstance(part, query.Not)])
        groups = _narrowing_groups(wanted, parser.schema)
        kept = query.And(list(map(query.Or, groups)), q.boost) if groups[1:] else query.Or(wanted, boost=q.boost)
        if not len(unwanted):
            return kept
        return query.AndNot(kept, unwanted) if wanted else query.Not(unwanted)


def _narrowing_groups(clauses: list[Any], schema: Any) -> list[list[Any]]:
    """A hit must match one clause of each group: "drill price:[10 TO 50]" asks for drills at that price."""
    narrowing = {*columns_of(schema), *LABEL_FIELDS} if has_columns(schema) else set()
    groups: dict[Any, list[Any]] = {}
    for number, clause in enumerate(clauses):
        names = frozenset(atom.field() for atom in clause.leaves())
        if names and not is_empty(clause.normalize()):
            is_range = isinstance(clause, query.ranges.RangeMixin)
            groups.setdefault((number if is_range else names) if names <= narrowing else None, []).append(clause)
    return list(groups.values()) if narrowing else []


def parse(text: str, searcher: Any, *, all_words: bool = False) -> Any:
    """Whoosh's query syntax over the modelled fields. Unless `all_words`, any bare word is enough for a match."""
    fields = searcher.text_fields
    parser = qparser.MultifieldParser(fields, searcher.schema, group=qparser.AndGroup if all_words else _Alternatives)
    parser.add_plugin(qparser.FuzzyTermPlugin())
    _check_size(text)
    written = "*:*" if text.strip() == "*" else in_whooshs_syntax(text, searcher)
    q = _parsed(parser, written)
    # If all the words are stop words, they are meant as names.
    if is_empty(q.normalize()) and re.fullmatch(r"[\w\s'\"?!.,]+", written):
        written = re.sub(r"\w+", lambda word: f"'{word[0].upper()}'", re.sub("['\"]", "", written))
        q = _parsed(parser, written)
    q = q.accept(lambda atom: _shielded(_in_any_case(respelled(atom, written, searcher), searcher.schema)))
    for atom in q.leaves():
        _check(atom, searcher)
    if not is_empty(q := q.normalize()):  # the empty query is one object that the whole process shares
        setattr(q, TYPED_TEXT, text)
    return q


def is_empty(q: Any) -> bool:
    """Whether the analyzer left nothing of a query, as it does of stop words and punctuation."""
    return isinstance(q, type(query.NullQuery))


def parse_restriction(text: str, schema: Any) -> Any:
    """A query in which every word names its field. A slip must not widen it, so nothing is guessed."""
    for name in re.findall(r"(\w+):", re.sub(r'"[^"]*"|\[[^\]]*\]', "", text)):
        if name not in schema:
            raise OptionError("Each field in the query", f"one of {', '.join(schema.names())}", name)
    _check_size(text)
    q = _parsed(qparser.QueryParser(None, schema), text)
    slips = [atom for atom in q.leaves() if atom.error or not (atom.field() or atom == query.Every())]
    if slips or is_empty(q.normalize()):
        raise OptionError("The query", "made of clauses such as field:word", text)
    return q


def _check_size(text: str) -> None:
    depth = deepest = 0
    for bracket in re.findall(r"[()]", text):
        depth = depth + 1 if bracket == "(" else max(depth - 1, 0)
        deepest = max(deepest, depth)
    if deepest > MAX_BRACKETS or len(text) > MAX_CHARACTERS:
        raise LimitError(f"A query may have {MAX_CHARACTERS:,} characters and {MAX_BRACKETS} levels of brackets.")


def _parsed(parser: Any, text: str) -> Any:
    try:
        return parser.parse(re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text), normalize=False)
    except Exception as error:  # the parser trips over some operators in a row, in ways of its own
        raise OptionError("The query", "in Whoosh's query syntax", text) from error


def _in_any_case(q: Any, schema: Any) -> Any:
    """The fields of labels keep their case, for those who count by them."""
    is_label = isinstance(q, query.Term | query.Phrase | query.Prefix) and q.fieldname in LABEL_FIELDS
    if not is_label or not has_columns(schema):
        return q
    text = whole_value(q.fieldname, " ".join(q.words) if isinstance(q, query.Phrase) else q.text)
    return (query.Prefix if isinstance(q, query.Prefix) else query.Term)(WHOLE_VALUES, text, boost=q.boost)


def _shielded(q: Any) -> Any:
    """Keep `normalize` from making a bare word of a quoted one, and from widening "*:* AND x" and pairs of ranges."""
    if isinstance(q, query.Phrase) and len(q.words) == 1:
        return Exact(query.Term(q.fieldname, q.words[0], boost=q.boost))
    return Exact(q) if isinstance(q, query.Every | query.ranges.RangeMixin) else q


def _check(atom: Any, searcher: Any) -> None:
    """Refuse what Whoosh would fail on in mid-search, or quietly find nothing for."""
    name, schema = atom.field(), searcher.schema
    if atom.error:
        raise OptionError("Each value in the query", "one that its field can hold", str(atom.error))
    if not math.isfinite(getattr(atom, "boost", 1.0)):
        raise OptionError("A boost", "a finite number", atom.boost)
    if name is None or name not in schema:
        return
    if not schema[name].format:
        raise OptionError("Each field in the query", "an indexed one", name)
    if isinstance(atom, query.Phrase) and not schema[name].supports("positions"):
        raise OptionError("The field of a phrase", "one that keeps positions", name)
    if isinstance(atom, query.TermRange) and (column := columns_of(schema).get(name)) and column.reason:
        raise OptionError("The column of a range", "one that `info` lists as numbers or dates", name)
    names_cluster = name in schema.cluster_fields and isinstance(atom, query.Term)
    if names_cluster:
        searcher.view.membership().nodes_of(atom.text)
