"""The name of every stored array and value. These names are the format; Python's are free to change.

To add a part, give its field a default and list it here. Files without it then read as that default, and a release
that does not know it passes it over.
"""

from typing import NamedTuple


class Part(NamedTuple):
    """`length` and `limit` name sizes that storage/checking.py knows."""

    path: str  # of attributes, from the record
    dtype: str = ""  # empty for a plain value
    length: str = ""
    limit: str = ""  # its values are below this...
    least: int = 0  # ...and at least this


Layout = dict[str, Part]


def _lists(name: str, path: str, count: str, limit: str) -> Layout:
    return {
        f"{name}.starts": Part(f"{path}.starts", "<i8", count and f"{count} + 1"),
        f"{name}.ids": Part(f"{path}.ids", "<i4", limit=limit),
        f"{name}.weights": Part(f"{path}.weights", "<f4"),
    }


def _vocabulary(name: str, path: str, count: str) -> Layout:
    return {
        f"{name}.starts": Part(f"{path}.starts", "<i8"),
        f"{name}.text": Part(f"{path}.text", "|u1"),
        f"{name}.prefixes": Part(f"{path}.prefixes", "<u8", count),
    }


MODEL: Layout = {
    "tag": Part("tag"),
    "fields": Part("base.fields"),
    "field_weights": Part("base.field_weights", length="fields"),
    "average_length": Part("base.average_length"),
    **_vocabulary("vocabulary", "base.vocabulary", "words"),
    "idf": Part("base.idf", "<f4", "words"),
    "burstiness": Part("base.burstiness", "<f4", "words"),
    "postings.starts": Part("base.postings.starts", "<i8", "keys + 1"),
    "postings.rows": Part("base.postings.rows", "<i4", limit="rows"),
    "postings.weights": Part("base.postings.weights", "<f4"),
    "postings.lengths": Part("base.postings.lengths", "|u1"),
    **_lists("documents.postings", "base.block.postings", "words", "rows"),
    **_lists("documents.vectors", "base.block.vectors", "", "words"),
    **_lists("documents.borrowers", "base.block.borrowers", "rows", "rows"),
    "documents.norms": Part("base.block.norms", "<f4", "rows"),
    "fingerprints.hashes": Part("base.fingerprints.hashes", "<u8"),
    "fingerprints.rows": Part("base.fingerprints.rows", "<i4", "distinct", "rows"),
    "fingerprints.copies": Part("base.fingerprints.copies", "<i4", "distinct", "rows + 1"),
    "fingerprints.text_hashes": Part("base.fingerprints.text_hashes", "<u8", "distinct"),
    "positions.row_starts": Part("base.positions.row_starts", "<i8", "rows + 1"),
    "positions.starts": Part("base.positions.occurrences.starts", "<i8", "words + 1"),
    "positions.places": Part("base.positions.occurrences.places", "<u4", limit="places"),
    "positions.forms": Part("base.positions.occurrences.forms", "<u2"),
    "positions.roles": Part("base.positions.occurrences.roles", "|u1"),
    **_vocabulary("spellings", "base.positions.spellings.keys", "spellings"),
    "spellings.words": Part("base.positions.spellings.words", "<i4", "spellings", "words"),
    "spellings.counts": Part("base.positions.spellings.counts", "<i4", "spellings", "places"),
    "spellings.forms": Part("base.positions.spellings.forms", "<u2", "spellings"),
    "links.starts": Part("links.starts", "<i8", "words + 1"),
    "links.targets": Part("links.targets", "<i4", limit="rows"),
    "links.sources": Part("links.sources", "<i4", limit="rows"),
    "links.weights": Part("links.weights", "<f4"),
    **_lists("relation.classes", "relation.classes", "entries", "entries"),
    "relation.theta": Part("relation.theta"),
    "relation.nouns": Part("relation.nouns", "<f4", "words"),
    **_vocabulary("phrases", "relation.phrases", "phrases"),
    "passages.starts": Part("relation.passages.entry_starts", "<i8", "entries + 1", "passage entries + 1"),
    "passages.ids": Part("relation.passages.ids", "<i4", limit="passages"),
    "passages.rows": Part("relation.passages.rows", "<i4", limit="rows"),
    "substitutes.pairs": Part("relation.substitutes.pairs", "<i4", limit="entries"),
    "substitutes.strengths": Part("relation.substitutes.strengths", "<f4", "substitutes"),
    "substitutes.kinds": Part("relation.substitutes.kinds", "|u1", "substitutes", "kinds", least=1),
    "substitutes.starts": Part("relation.substitutes.ground_starts", "<i8", "substitutes + 1", "grounds + 1"),
    "substitutes.witnesses": Part("relation.substitutes.witnesses", "<i4", limit="rows", least=-1),
    "tree.start": Part("tree.start", "<i4", limit="rows + 1"),
    "tree.stop": Part("tree.stop", "<i4", "nodes", "rows + 1"),
    "tree.parent": Part("tree.parent", "<i4", "nodes", "nodes", least=-1),
    "tree.browsable": Part("tree.browsable", "<i4", limit="nodes"),
    "tree.leaves": Part("tree.leaves", "<i4", limit="nodes"),
    "preset": Part("preset"),
    **_vocabulary("lineage.ids", "lineage.ids", "ids"),
    "lineage.heirs": Part("lineage.heirs", "<i4", "ids", "nodes", least=-1),
    **_lists("lineage.successors", "lineage.successors", "ids", "nodes"),
    **_lists("leaves", "leaf_words", "", "words or leaves"),  # which of the two depends on the preset
}

RECORD: Layout = {
    "rows": Part("rows", "<i4", limit="rows and own", least=-1),
    **_vocabulary("new_words", "new_words", ""),
    "keys": Part("keys", "<i4", limit="keys and new"),
    "frequencies": Part("frequencies", "<i4", "held keys"),
    **_lists("terms", "terms", "own", "keys and new"),
    "lengths": Part("lengths", "|u1", "own"),
    **_lists("neighbours", "neighbours", "own", "rows"),
    "anchors": Part("anchors", "<i4", limit="rows or 1"),
    "text.starts": Part("text.starts", "<i8", "own + 1"),
    "text.places": Part("text.places", "<i4", limit="places in a row"),
    "text.forms": Part("text.forms", "<i4", limit="forms"),
    "text.roles": Part("text.roles", "|u1"),
    **_vocabulary("text.terms", "text.terms", "forms"),
    **_vocabulary("text.spellings", "text.spellings", "forms"),
}
