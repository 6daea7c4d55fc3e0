"""The whole relation as SKOS, GraphML or CSV."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from urllib.parse import quote
from xml.sax.saxutils import escape

import numpy as np

from trsm_search.errors import OptionError
from trsm_search.integrations.exported import KINDS, Exported, chosen_pairs
from trsm_search.thesaurus.members import CLOSE_MEMBERS
from trsm_search.thesaurus.relation import Kind
from trsm_search.thesaurus.spelled import Edges
from trsm_search.whoosh.view import View

_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\\ud800-\udfff]*')
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# All but XML's name characters, which an id is made of. The colon is one, but is kept for escaping the rest.
_NOT_IN_ID = re.compile(
    "[^-.0-9A-Z_a-z\xb7\xc0-\xd6\xd8-\xf6\xf8-\u037d\u037f-\u1fff\u2070-\u218f\u2c00-\u2fef\u3001-\ud7ff]"
)
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")

_GRAPHML_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="label" for="node" attr.name="label" attr.type="string"/>
<key id="kind" for="edge" attr.name="kind" attr.type="string"/>
<key id="weight" for="edge" attr.name="weight" attr.type="double"/>
<key id="edited" for="edge" attr.name="edited" attr.type="boolean"/>
<graph edgedefault="undirected">
"""


def skos(
    view: View,
    exported: Exported,
    *,
    kinds: Iterable[str] = KINDS,
    min_strength: float = 0,
    language: str = "",
    base_iri: str = "urn:trsm-search:",
) -> Iterator[str]:
    """Turtle. SKOS has no weights, so a pair is kept only if one word is a close member of the other."""
    if not isinstance(base_iri, str) or not _IRI.fullmatch(base_iri):
        raise OptionError("base_iri", "an absolute IRI such as https://example.org/words/", base_iri)
    if not isinstance(language, str) or (language and not _LANGUAGE_TAG.fullmatch(language)):
        raise OptionError("language", "a tag such as en or pt-BR", language)
    relation = view.engine().relation
    pairs = relation.pairs
    owners, members, size = pairs.classes.owners.astype(np.int64), pairs.classes.ids, pairs.classes.size
    keys = np.minimum(owners, members) * size + np.maximum(owners, members)
    close = np.isin(keys, keys[(pairs.kinds != Kind.TOPIC) | (pairs.ranks < CLOSE_MEMBERS)])
    edges = _reported(relation.edges(close & chosen_pairs(pairs, kinds, min_strength)), exported)

    def literal(text: str) -> str:
        """JSON's escapes are Turtle's."""
        return json.dumps(text, ensure_ascii=False) + (f"@{language}" if language else "")

    # Dots are escaped too, or the word ".." would climb a path.
    concepts = {f"<{base_iri}{quote(word.usual, safe='').replace('.', '%2E')}>": word for word in edges.words}
    yield f"@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n\n<{base_iri}> a skos:ConceptScheme .\n"
    for concept, rows in groupby(edges.rows(list(concepts)), lambda row: row[0]):
        usual, forms = concepts[concept]
        yield f"\n{concept} a skos:Concept ;\n    skos:inScheme <{base_iri}> ;\n    skos:prefLabel {literal(usual)} ;\n"
        yield from (f"    skos:altLabel {literal(form)} ;\n" for form in forms if form != usual)
        yield f"    skos:related {', '.join(row[1] for row in rows)} .\n"


def graphml(view: View, exported: Exported, *, kinds: Iterable[str] = KINDS, min_strength: float = 0) -> Iterator[str]:
    """A node's label is its word, and so is its id as far as an id allows: a space is :20: there.

    XML cannot hold control characters, so a label spells them as Python's escapes.
    """
    edges = _whole(view, exported, kinds, min_strength)
    ids = [_NOT_IN_ID.sub(lambda char: f":{ord(char[0]):x}:", word.usual) for word in edges.words]
    labels = (escape(_NOT_XML.sub(lambda char: ascii(char[0])[1:-1], word.usual)) for word in edges.words)
    yield _GRAPHML_HEAD
    yield from (
        f'<node id="{name}"><data key="label">{label}</data></node>\n' for name, label in zip(ids, labels, strict=True)
    )
    for word, other, strength, kind in edges.rows(ids):
        data = f'<data key="weight">{strength:.6g}</data><data key="kind">{KINDS[kind]}</data>'
        mark = '<data key="edited">true</data>' if kind == Kind.EDIT else ""
        yield f'<edge source="{word}" target="{other}">{data}{mark}</edge>\n'
    yield "</graph>\n</graphml>\n"


def table(view: View, exported: Exported, *, kinds: Iterable[str] = KINDS, min_strength: float = 0) -> Iterator[str]:
    """CSV, one row a pair. A word that a spreadsheet would run as a formula gets an apostrophe before it."""
    edges = _whole(view, exported, kinds, min_strength)
    safe = ("'" * bool(_FORMULA.match(word.usual)) + word.usual for word in edges.words)
    names = ['"' + word.replace('"', '""') + '"' for word in safe]
    unedited = "given" if view.usable.stored.settings.given_thesaurus else "learned"
    yield "\ufeffword,other,strength,source,kind\n"  # without the byte-order mark, Excel does not read UTF-8
    for word, other, strength, kind in edges.rows(names):
        yield f"{word},{other},{strength:.6g},{'edit' if kind == Kind.EDIT else unedited},{KINDS[kind]}\n"


def _whole(view: View, exported: Exported, kinds: Iterable[str], min_strength: float) -> Edges:
    relation = view.engine().relation
    return _reported(relation.edges(chosen_pairs(relation.pairs, kinds, min_strength)), exported).once()


def _reported(edges: Edges, exported: Exported) -> Edges:
    exported.count = len(edges.firsts) // 2
    exported.note_stems([word.forms for word in edges.words])
    return edges
