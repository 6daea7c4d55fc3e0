"""The page of one word: its neighbourhood in the thesaurus, and the documents behind each link."""

from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

from flask import request

from trsm_search.web.layout import Point, on_ring

if TYPE_CHECKING:
    from trsm_search import Index

SHOWN_MEMBERS = 12
OUTER_WORDS, STRONGEST = 2, 6  # each close member shows so many of its own, from among its strongest
SUGGESTIONS = 24


class Graph(NamedTuple):
    inner: dict[str, Point]
    outer: dict[str, tuple[Point, Point]]  # a member's own members: where each is, and where that member is
    chords: list[tuple[Point, Point]]  # between members that are related to each other


def page(ix: "Index", searcher: Any) -> dict[str, Any]:
    word, theta = request.args.get("word", "").strip(), ix.thesaurus.theta
    if not word:
        return {"word": "", "suggestions": _suggestions(ix)}

    members = [other for other, _ in ix.thesaurus.related(word)][:SHOWN_MEMBERS]
    values = {"word": word, "theta": theta, "documents": ix.thesaurus.evidence(word, word).word_documents}
    evidence = [ix.thesaurus.evidence(word, other) for other in members]
    return values | {"evidence": evidence, "graphs": _graphs(ix, searcher, word, members)}


def _graphs(ix: "Index", searcher: Any, word: str, members: list[str]) -> dict[str, Graph]:
    """The members on a ring, related ones side by side. A wide screen has room for their own members too."""
    theirs = {member: dict(ix.thesaurus.related(member)) for member in members}

    def strength(a: str, b: str) -> float:
        return theirs[a].get(b) or theirs[b].get(a, 0.0)

    ring = members[:1]
    while rest := [member for member in members if member not in ring]:
        ring.append(max(rest, key=lambda member: strength(ring[-1], member)))

    def drawn(across: float, down: float, outer_words: int) -> Graph:
        inner = {member: on_ring((place + 0.5) / len(ring), across, down) for place, member in enumerate(ring)}
        outer: dict[str, tuple[Point, Point]] = {}
        for place, member in enumerate(ring):
            unseen = (other for other in list(theirs[member])[:STRONGEST] if other not in inner and other not in outer)
            fresh = [other for other in unseen if searcher.text_query(other) != searcher.text_query(word)]
            for step, other in enumerate(fresh[:outer_words]):
                outer[other] = on_ring((place + (step + 0.5) / outer_words) / len(ring), 43, 43), inner[member]
        return Graph(inner, outer, [(inner[a], inner[b]) for a, b in combinations(ring, 2) if strength(a, b)])

    return {"wide": drawn(26, 27, OUTER_WORDS), "tall": drawn(34, 42, 0)}


def _suggestions(ix: "Index") -> list[str]:
    """Somewhere to start: words from the labels of the top-level clusters."""
    words = dict.fromkeys(word for top in ix.clusters.root.children for word in top.label.split(", ")[:2])
    return [word for word in words if ix.thesaurus.related(word)][:SUGGESTIONS]
