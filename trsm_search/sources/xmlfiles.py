"""XML and SGML of no kind that we know: one document, or a list of records such as a feed or a news collection."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from trsm_search.sources.classic import TAG, uncommented, untagged
from trsm_search.sources.columns import DEEPEST, Columns
from trsm_search.sources.files import Record, SourceFile
from trsm_search.sources.htmltext import html_page

# The roots of DocBook, DITA, JATS and TEI, whose repeated elements are the sections of one document.
_PROSE_ROOTS = frozenset(
    {"article", "book", "chapter", "appendix", "part", "preface", "section", "sect1", "refentry", "reference"}
    | {"concept", "task", "topic", "tei", "document", "manualpage"}
)
_RECORD_DEPTH = 3  # an RSS item is inside <rss> and <channel>
_ATTRIBUTE = re.compile(r"""\s([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")


class _Element(NamedTuple):
    name: str
    tag: str
    start: int  # of its content
    stop: int
    children: list["_Element"]


def xml_records(file: SourceFile, source: str, columns: Columns) -> list[Record]:
    """The records, or none if the file is one document."""
    markup = uncommented(source)
    elements = _repeated(_tree(file, markup))
    records = [_record(element, markup) for element in elements]
    if records and not any(columns.find(record)["text"] for record in records):
        raise file.unreadable(
            f"this holds {len(records):,} <{elements[0].name}> records with no element of text that we know; "
            "name one with --text-column, or pass --format html to index the file as one document."
        )
    # A story that is only a headline leaves out its element of text.
    filled = (each if columns.find(each)["text"] else each | {columns.roles["text"][0]: ""} for each in records)
    return [(f"item {number}", record) for number, record in enumerate(filled, 1)]


def _tree(file: SourceFile, markup: str) -> list[_Element]:
    """The outermost elements. SGML has no one root and may leave tags open, so an XML parser would refuse it."""
    opened = [_Element("", "", 0, 0, [])]
    for tag in TAG.finditer(markup):
        name = tag[2].rpartition(":")[2]
        if not tag[1]:
            element = _Element(name, tag[0], tag.end(), tag.end(), [])
            (opened[-1].children if tag[0].endswith("/>") else opened).append(element)
            if len(opened) > DEEPEST:
                raise file.unreadable(f"its elements are nested, or left open, more than {DEEPEST} levels deep.")
        elif any(element.name == name for element in opened):
            while (element := opened.pop()._replace(stop=tag.start())).name != name:
                opened[-1].children.append(element)
            opened[-1].children.append(element)
    if len(opened) > 1:
        raise file.unreadable(f"<{opened[1].name}> is never closed; the file may be cut short.")
    return opened[0].children


def _repeated(elements: list[_Element]) -> list[_Element]:
    """The elements of one name, with parts of their own, that make up most of the file."""
    for _ in range(_RECORD_DEPTH):
        sizes = Counter[str]()
        for element in elements:
            sizes[element.name] += element.stop - element.start + len(element.tag)
        alike = [element for name, _ in sizes.most_common(1) for element in elements if element.name == name]
        if len(alike) > 1:
            return alike if any(each.children or _ATTRIBUTE.search(each.tag) for each in alike) else []
        if not alike or alike[0].name.lower() in _PROSE_ROOTS:
            break
        elements = alike[0].children
    return []


def _record(element: _Element, markup: str) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for name, text in _columns(element, markup):
        # A feed's text is HTML, written with entities.
        values.setdefault(name, []).append(html_page(text)["text"] if "</" in text else text)
    if not element.children and element.stop > element.start:
        values["text"] = [untagged(markup[element.start : element.stop])]
    # Where an attribute and an element share a name, the element says more.
    attributes = {name: untagged(double or single) for name, double, single in _ATTRIBUTE.findall(element.tag)}
    return attributes | {name: texts if texts[1:] else texts[0] for name, texts in values.items()}


def _columns(element: _Element, markup: str) -> Iterator[tuple[str, str]]:
    """An element that only groups others gives way to them, and one that lists alike ones gives each."""
    for child in element.children:
        names, text = {each.name for each in child.children}, untagged(markup[child.start : child.stop])
        parts = [untagged(markup[each.start : each.stop]) for each in child.children]
        if not parts or len("".join(text.split())) > len("".join("".join(parts).split())) + 2:
            yield child.name, text
        elif len(names) == 1:
            yield from ((child.name, part) for part in parts)
        else:
            yield from _columns(child, markup)
