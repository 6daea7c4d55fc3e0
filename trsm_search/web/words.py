"""The page of a word or phrase: what is related to it, in which way, and the documents behind each link."""

from typing import TYPE_CHECKING, Any

from flask import request

from trsm_search.errors import LimitError
from trsm_search.web.links import State
from trsm_search.whoosh.standing import standing_of

if TYPE_CHECKING:
    from trsm_search import Index

KINDS = ("edit", "acronym", "variant", "synonym", "topic")  # in the order of the page
SHOWN_MEMBERS = 20
SUGGESTIONS = 24
WORD_CHARACTERS = 300


def page(ix: "Index", searcher: Any, state: State) -> dict[str, Any]:
    word, thesaurus = request.args.get("word", "").strip(), ix.thesaurus
    if not word:
        return {"word": "", "suggestions": _suggestions(ix)}
    if len(word) > WORD_CHARACTERS:
        raise LimitError(f"A word or phrase to look up may have {WORD_CHARACTERS} characters.")

    members = [other for other, _ in thesaurus.related(word)]
    evidence = [thesaurus.evidence(word, other) for other in members[:SHOWN_MEMBERS]]
    kinds = {kind: pairs for kind in KINDS if (pairs := [pair for pair in evidence if pair.kind == kind])}
    weaker = [other for other, _ in thesaurus.synonyms(word) if other not in members]
    values = {"word": word, "theta": thesaurus.theta, "standing": standing_of(searcher, word), "kinds": kinds}
    values |= {"others": members[SHOWN_MEMBERS:], "weaker": weaker, "blocks": _blocks(ix, searcher, word)}
    return values | {"instead": [] if members else _instead(searcher, word)}


def _blocks(ix: "Index", searcher: Any, word: str) -> list[Any]:
    """The owner's blocks that name the word, in any inflection."""
    own, blocks = searcher.text_query(word), (edit for edit in ix.thesaurus.edits if edit.action == "block")
    return [edit for edit in blocks if own in map(searcher.text_query, filter(None, (edit.word, edit.other)))]


def _instead(searcher: Any, word: str) -> list[str]:
    """What to look up in place of a word that has no members: its correction, its capitals, or a phrase's words."""
    standing, parts = standing_of(searcher, word), word.split()
    corrected = [searched for _, searched in searcher.search_text(word).corrections]
    tried = dict.fromkeys([*corrected, *([] if standing.is_searched else [word.upper()]), *parts])
    return [other for other in tried if other != word and standing_of(searcher, other).documents]


def _suggestions(ix: "Index") -> list[str]:
    """Somewhere to start: words from the labels of the top-level clusters."""
    words = dict.fromkeys(word for top in ix.clusters.root.children for word in top.label.split(", ")[:2])
    return [word for word in words if ix.thesaurus.related(word)][:SUGGESTIONS]
