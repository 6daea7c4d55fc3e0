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
from trsm_search.integrations.exported import Exported
from trsm_search.numerics.arrays import Array
from trsm_search.sources.synonyms import is_entry
from trsm_search.thesaurus.spelled import Edges
from trsm_search.thesaurus.tolerance import CLOSE_MEMBERS, Pairs
from trsm_search.whoosh.view import View

# Lucene scores a word and its synonyms as one term, as frequent as the most frequent of them. So without weights only
# the strongest pairs help; with weights, weak ones do too, unless they are much more frequent than the word.
STRONG = 0.4
MORE_FREQUENT = 2
FULL_WEIGHT = 0.3

MAX_RULES = 100_000  # Elasticsearch's limit for a set
MAX_MEMBERS = 200  # a query has at most 1,024 clauses
ZOOKEEPER_BYTES = 1_000_000
LUCENE_STOP_WORDS = "a an and are as at be but by for if in into is it no not of on or such that the their then there"
LUCENE_STOP_WORDS += " these they this to was will with"

_HEADER = "# Written by trsm-search. Apply at query time only, after lower-casing{}.\n"
_SOLR_HEADER = _HEADER.format(", with synonymGraph followed by delimitedBoost")
_PLAIN_HEADER = _HEADER.format(", with a synonym_graph filter")


def rules(
    weighted: bool,
    view: View,
    exported: Exported,
    *,
    min_strength: float | None = None,
    max_rules: int = MAX_RULES,
    stop_words: Iterable[str] | None = None,
    language: str = "en",
) -> Iterator[str]:
    if not is_count(max_rules, 1):
        raise OptionError("max_rules", "a whole number of at least 1", max_rules)
    stopped = _stop_words(stop_words, language)
    relation = view.engine().relation
    edges = relation.edges(_chosen(relation.pairs, weighted, min_strength))
    exported.note_stems([word.forms for word in edges.words])

    def fits(word: str) -> bool:
        """An entry that the engine's analyzer leaves empty, or with a gap, stops the whole file from loading."""
        has_text = is_entry(word) and any(char.isalpha() or char.isdecimal() for char in word)
        return has_text and stopped.isdisjoint(re.findall(r"[^\W_]+", word.lower())) and not (weighted and "|" in word)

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
    names = [_escaped(word.usual) for word in edges.words]
    yield _SOLR_HEADER if weighted else _PLAIN_HEADER
    for head, span in heads.items():
        members = zip(edges.seconds[span].tolist(), edges.strengths[span].tolist(), strict=True)
        right = ", ".join(f"{names[m]}|{max(FULL_WEIGHT * s, 0.001):.3f}" if weighted else names[m] for m, s in members)
        line = f"{_escaped(head)} => {_escaped(head)}, {right}\n"
        size += len(line.encode())
        yield line
    if weighted and size > ZOOKEEPER_BYTES:
        exported.notes.append("SolrCloud takes files of up to 1 MB by default; for it, ask for fewer rules.")


def _chosen(pairs: Pairs, weighted: bool, min_strength: float | None) -> Array:
    strengths, close = pairs.classes.weights, pairs.ranks < CLOSE_MEMBERS
    if weighted:
        close &= (strengths >= STRONG) | (
            pairs.documents[pairs.classes.ids] <= MORE_FREQUENT * pairs.documents[pairs.classes.owners]
        )
    least = min_strength if min_strength is not None else 0 if weighted else STRONG
    return (strengths >= np.float32(least)) & (close | pairs.edited)


def _strongest(heads: dict[str, slice], edges: Edges, count: int) -> dict[str, slice]:
    """Rules with an edit come first."""
    ranked = sorted(heads, key=lambda head: (not edges.edited[heads[head]].any(), -edges.strengths[heads[head].start]))
    return {head: heads[head] for head in sorted(ranked[:count])}


def _stop_words(given: Iterable[str] | None, language: str) -> set[str]:
    if given is None:
        is_english = languages.language_code(language) == "en"
        given = LUCENE_STOP_WORDS.split() if is_english else languages.stop_words(language)
    return {str(word).lower() for word in listed(given)}


def _escaped(word: str) -> str:
    return re.sub(r"[\\,=#|]", r"\\\g<0>", word)
