"""Synonym files for Solr, which can weigh a synonym, and for OpenSearch and Elasticsearch, which cannot.

Every rule is `word => word, member, ...`. A list `a, b, c` would relate b to c, and tolerance is not transitive.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from trsm_search.analyzers import languages
from trsm_search.checks import is_count, listed
from trsm_search.errors import OptionError
from trsm_search.integrations.exported import KINDS, Exported, chosen_pairs
from trsm_search.numerics.arrays import Array
from trsm_search.sources.synonyms import is_entry
from trsm_search.thesaurus.members import CLOSE_MEMBERS
from trsm_search.thesaurus.relation import Kind, Origin
from trsm_search.thesaurus.spelled import Edges, SpelledRelation
from trsm_search.whoosh.view import View

# Lucene scores a word and its synonyms as one term, as frequent as the most frequent of them. So without weights only
# the strongest pairs help; with weights, weak ones do too, unless they are much more frequent than the word.
STRONG = 0.4
WEIGHTED_SYNONYM, PLAIN_SYNONYM = 0.3, 0.5  # most weaker ones are only of the same sort, as "row" and "column" are
MORE_FREQUENT = 2
FULL_WEIGHTS = {Kind.TOPIC: 0.3, Kind.SYNONYM: 0.4, Kind.VARIANT: 0.6, Kind.ACRONYM: 0.6, Kind.EDIT: 0.6}
SUBSTITUTES = [str(kind) for kind in Kind if kind is not Kind.TOPIC]

MAX_RULES = 100_000
ELASTICSEARCH_RULES = 10_000  # its limit for a set
MAX_MEMBERS = 200  # a query has at most 1,024 clauses
ZOOKEEPER_BYTES = 1_000_000
LUCENE_STOP_WORDS = "a an and are as at be but by for if in into is it no not of on or such that the their then there"
LUCENE_STOP_WORDS += " these they this to was will with"

# Words as Lucene's standard tokenizer cuts them, by the rules of Unicode's UAX 29. An ideograph is a word by itself.
_IDEOGRAPH = "\u3041-\u3096\u3400-\u9fff"
_STANDARD_WORD = re.compile(
    rf"[{_IDEOGRAPH}]|(?:[^\W{_IDEOGRAPH}]|[\u0300-\u036f\u0900-\u0963]|(?<=[^\W\d])['’.:·](?=[^\W\d])|(?<=\d)[.,;'](?=\d))+"
)
_POSSESSIVE = re.compile("['’]s$")

_HEADER = "# Written by trsm-search. Apply at query time only, after lower-casing{}.\n"
_SOLR_HEADER = _HEADER.format(", with synonymGraph followed by delimitedBoost")
_PLAIN_HEADER = _HEADER.format(", with a synonym_graph filter")


def rules(
    weighted: bool,
    view: View,
    exported: Exported,
    *,
    kinds: Iterable[str] | None = None,
    min_strength: float | None = None,
    max_rules: int = MAX_RULES,
    stop_words: Iterable[str] | None = None,
    language: str = "en",
) -> Iterator[str]:
    if not is_count(max_rules, 1):
        raise OptionError("max_rules", "a whole number of at least 1", max_rules)
    stopped = _stop_words(stop_words, language)
    relation = view.engine().relation
    edges = relation.edges(_chosen(relation, weighted, kinds, min_strength))
    if kinds is None and relation.tolerance.origin is Origin.LEARNED and not relation.tolerance.relation.passages:
        exported.notes.append("This model is from before synonyms were learned. Run augment again to get them.")
    exported.note_stems([word.forms for word in edges.words])

    def fits(word: str) -> bool:
        """An entry that the engine's analyzer leaves empty, or with a gap, stops the whole file from loading."""
        has_text = is_entry(word) and any(char.isalpha() or char.isdecimal() for char in word)
        return has_text and stopped.isdisjoint(re.findall(r"[^\W_]+", word.lower()))

    fitting = np.array([fits(word.usual) for word in edges.words], bool)
    if unfit := [word.usual for word, is_fit in zip(edges.words, fitting, strict=True) if not is_fit]:
        why = "stop words or characters that the engine would not load"
        exported.notes.append(f"Left out {len(unfit):,} with {why}, such as {', '.join(map(repr, unfit[:5]))}.")
    edges = edges.take(fitting[edges.firsts] & fitting[edges.seconds])

    # The engine may see the query before it is stemmed, so each spelling has a rule.
    bounds = np.flatnonzero(np.diff(edges.firsts, prepend=-1, append=-1)).tolist()
    usual = {word.usual for word in edges.words}
    heads: dict[str, slice] = {}
    for start, stop in pairwise(bounds):
        word = edges.words[edges.firsts[start]]
        for form in [word.usual, *(form for form in word.forms if form not in usual and fits(form))]:
            heads.setdefault(form, slice(start, min(stop, start + MAX_MEMBERS)))
    if len(heads) > max_rules:
        exported.notes.append(f"Kept the strongest {max_rules:,} of {len(heads):,} rules.")
        heads = _strongest(heads, edges, max_rules)

    exported.count, exported.unit, size = len(heads), "rules", 0
    written = _as_solr_reads if weighted else _escaped
    names = [written(word.usual) for word in edges.words]
    yield _SOLR_HEADER if weighted else _PLAIN_HEADER
    for head, span in heads.items():
        members = zip(*(column[span].tolist() for column in edges[2:]), strict=True)
        right = (f"{names[m]}|{max(FULL_WEIGHTS[k] * s, 0.001):.3f}" if weighted else names[m] for m, s, k in members)
        line = f"{written(head)} => {written(head)}, {', '.join(right)}\n"
        size += len(line.encode())
        yield line
    if weighted and size > ZOOKEEPER_BYTES:
        exported.notes.append("SolrCloud takes files of up to 1 MB by default; for it, ask for fewer rules.")


def _chosen(relation: SpelledRelation, weighted: bool, kinds: Iterable[str] | None, least: float | None) -> Array:
    pairs, is_learned = relation.pairs, relation.tolerance.origin is Origin.LEARNED
    owners, members, strengths = pairs.classes.owners, *pairs.classes[1:]
    close = pairs.ranks < CLOSE_MEMBERS
    if weighted:
        close &= (strengths >= STRONG) | (pairs.documents[members] <= MORE_FREQUENT * pairs.documents[owners])
    if least is None:
        close &= (pairs.kinds != Kind.SYNONYM) | (strengths >= (WEIGHTED_SYNONYM if weighted else PLAIN_SYNONYM))
    if relation.tolerance.origin is not Origin.GIVEN:
        numbers = np.flatnonzero(relation.collection.numbers)
        close &= ~np.isin(owners, numbers) & ~np.isin(members, numbers)
    # A given graph and the paper's relation have no kinds to choose among.
    kinds = kinds if kinds is not None else SUBSTITUTES if is_learned else KINDS
    least = least if least is not None else 0 if weighted else STRONG
    return chosen_pairs(pairs, kinds, least) & (close | (pairs.kinds == Kind.EDIT))


def _strongest(heads: dict[str, slice], edges: Edges, count: int) -> dict[str, slice]:
    """Rules with an edit come first."""
    ranked = sorted(
        heads, key=lambda head: (Kind.EDIT not in edges.kinds[heads[head]], -edges.strengths[heads[head].start])
    )
    return {head: heads[head] for head in sorted(ranked[:count])}


def _stop_words(given: Iterable[str] | None, language: str) -> set[str]:
    if given is None:
        is_english = languages.language_code(language) == "en"
        given = LUCENE_STOP_WORDS.split() if is_english else languages.stop_words(language)
    return {str(word).lower() for word in listed(given)}


def _as_solr_reads(word: str) -> str:
    """Solr cuts a rule only at spaces and keeps its capitals, but by then the query has been through its analyzer."""
    return _escaped(" ".join(_POSSESSIVE.sub("", token) for token in _STANDARD_WORD.findall(word.lower())))


def _escaped(word: str) -> str:
    return re.sub(r"[\\,=#|]", r"\\\g<0>", word)
