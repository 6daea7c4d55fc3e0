"""The content of a web page, with its headings and links, and without the furniture around it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from lxml import etree

from trsm_search.sources.columns import BadRecordError
from trsm_search.sources.outlines import DEFINED, LINKS, Prose, local_address

DEEPEST_ELEMENT = 2000

_UNSEEN = frozenset({"script", "style", "template", "noscript", "svg", "iframe", "select"})
_INLINE = frozenset(
    {"a", "abbr", "acronym", "b", "big", "cite", "code", "del", "dfn", "em", "font", "i", "ins", "kbd", "mark", "q"}
    | {"s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)
_STYLES = _INLINE - {"a"}
_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"dt": DEFINED}
_CONTAINERS = frozenset(
    {"div", "span", "ul", "ol", "aside", "header", "footer", "form", "table", "td", "a", "nav", "h1"}
)
_ROLES = {"navigation": "navigation", "search": "navigation", "complementary": "navigation"}
_ROLES |= {"banner": "header", "contentinfo": "footer", "main": "main"}
# The classes and ids that the common generators of manuals, wikis and blogs give to each kind of region.
_NAMES = re.compile(
    r"(?P<navigation>nav|nav(?:header|footer|bar|igation|path)|(?:top|side|main|site|global|doc)[-_]?nav"
    r"|breadcrumbs?|toc|titlearea|toctree-wrapper|sphinxsidebar|skip-link|cookie-(?:banner|notice|consent))"
    r"|(?P<footer>(?:site-|page-)?footer)"
    r"|(?P<mark>headerlink|header-anchor|hash-link|id_link)"
    r"|(?P<unseen>mw-editsection)"
    r"|(?P<doubtful>(?:site-|page-|main-|left-|right-)?(?:side-?bar|header|menu)|masthead|related|quickview|path"
    r"|pager|pagination|(?:prev|previous|next|toc)[-_]page|(?:top|bottom)lang|banner|hd|ft|\w+[-_]nav)",
    re.I,
)
# All that follows one of these is its text, so one that is never closed would swallow the page.
_RAW_TEXT = ("title", "iframe", "textarea")
_QUOTE_CLASS = re.compile("gmail_quote|protonmail_quote")


@dataclass(eq=False)
class _Region:
    """An element that may be furniture, or that is marked as the main content."""

    kind: str
    parent: "_Region | None"
    sizes: list[int] = field(default_factory=lambda: [0, 0])  # the characters of its text outside links, and inside
    is_dropped: bool = False


@dataclass(slots=True)
class _Piece:
    """A run of text that is all in one element, but for those that style it."""

    texts: list[str]
    element: "_Element"


@dataclass(slots=True)
class _Block:
    quotes: int  # how deep it is in the quotations of a mail
    level: int = 0
    anchor: str | None = None
    pieces: list[_Piece] = field(default_factory=list)


class _Element(NamedTuple):
    """What holds inside an open element."""

    region: _Region
    is_main: bool = False
    in_article: bool = False
    is_preformatted: bool = False
    is_title: bool = False
    link: list[_Piece] | None = None
    quotes: int = 0
    heading: _Block | None = None


def html_page(source: str) -> dict[str, Any]:
    """The title, the content with a line for each block, the headings, and the links to other pages of the site."""
    page, prose = _parsed(source), Prose()
    title = " ".join("".join(page.title).split())
    first_heading = next(filter(None, (_text(block.pieces) for block in page.blocks if block.level == 1)), "")
    only_main = page.drop_furniture(title)

    def content(pieces: list[_Piece]) -> str:
        return _text([p for p in pieces if not p.element.region.is_dropped and (p.element.is_main or not only_main)])

    for block in page.blocks:
        prose.add(content(block.pieces), block.level, block.anchor)
    links = [(address, text) for address, pieces in page.links if (text := content(pieces))]
    heading = next((prose.heading_text(each) for each in prose.headings if each.level == 1), first_heading)
    return prose.record(title=title or heading) | {LINKS: links}


def html_mail(source: str) -> str:
    """A message as a plain-text client would have written it, with ">" before what it quotes. Nothing is furniture."""
    lines: list[str] = []
    for block in _parsed(source).blocks:
        text = _text([piece for piece in block.pieces if piece.element.region.kind != "unseen"])
        lines += ("> " * block.quotes + line for line in text.splitlines())
    return "\n".join(lines)


def _text(pieces: list[_Piece]) -> str:
    texts = ["".join(piece.texts) for piece in pieces]
    if not pieces or not pieces[0].element.is_preformatted:
        return " ".join("".join(texts).split())
    lines = "".join(texts).split("\n")
    return "\n".join(filter(None, [" ".join(line.split()) for line in lines]))


def _parsed(source: str) -> "_Page":
    lowered = source.lower()
    for tag in _RAW_TEXT:
        if lowered.rfind(f"<{tag}") > lowered.rfind(f"</{tag}"):
            source = re.sub(rf"<{tag}\b[^<>]*>([^<]*+)(?!</{tag})", rf"<{tag}>\1</{tag}>", source, flags=re.I)
    page = _Page()
    etree.fromstring(source.encode() or b" ", etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True))
    return page


class _Page:
    """The target of lxml's parser, which closes every element that it opens."""

    def __init__(self) -> None:
        self.title: list[str] = []
        self.blocks = [_Block(0)]
        self.links: list[tuple[str, list[_Piece]]] = []
        self._regions = [_Region("page", None)]
        self._open = [_Element(self._regions[0])]
        self._anchor: str | None = None  # the first since the last text, as that of a section is before its heading

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > DEEPEST_ELEMENT:
            raise BadRecordError(f"the page's elements are nested more than {DEEPEST_ELEMENT:,} levels deep.")
        # Most elements only style some words, and change nothing.
        if tag in _STYLES and (not attributes or (len(attributes) == 1 and _only_styles(attributes.get("class")))):
            self._open.append(self._open[-1])
            return
        self._open.append(element := self._entered(self._open[-1], tag, attributes))
        anchor = (attributes.get("id") or (attributes.get("name") if tag == "a" else None)) if attributes else None
        if tag in _LEVELS or (tag == "title" and not element.is_title):  # XML has a title in each section
            anchor = anchor or (self._anchor if tag != "dt" else None)
            self.blocks.append(_Block(element.quotes, _LEVELS.get(tag, 2), anchor))
            self._open[-1] = element._replace(heading=self.blocks[-1])
            return
        if tag not in _INLINE:
            self._cross(tag)
        if anchor and element.heading:
            if element.region.kind != "mark":
                element.heading.anchor = element.heading.anchor or anchor
        elif anchor and (tag in ("section", "div") or not self._anchor):
            self._anchor = anchor

    def end(self, tag: str) -> None:
        self._open.pop()
        if tag not in _INLINE:
            self._cross(tag)

    def data(self, text: str) -> None:
        element, pieces = self._open[-1], self.blocks[-1].pieces
        if pieces and pieces[-1].element is element:
            pieces[-1].texts.append(text)
        elif element.is_title:
            self.title.append(text)
            return
        elif pieces or not text.isspace():
            pieces.append(_Piece([text], element))
            if element.link is not None:
                element.link.append(pieces[-1])
        if self._anchor and not text.isspace() and element.region.kind != "unseen":
            self._anchor = None

    def comment(self, text: str) -> None:
        if text.startswith("[CDATA["):  # XHTML's verbatim text, which HTML takes for a comment
            self.data(text.removeprefix("[CDATA[").removesuffix("]]"))

    def close(self) -> None:
        pass

    def drop_furniture(self, title: str) -> bool:
        """Mark the regions that are not content. Returns whether the content is only what the page marks as main."""
        pieces = [piece for block in self.blocks for piece in block.pieces if piece.element.region.kind != "unseen"]
        sized = [(piece.element, size) for piece in pieces if (size := len("".join(piece.texts).strip()))]
        for element, size in sized:
            element.region.sizes[element.link is not None] += size
        for piece in pieces:
            if piece.element.region.kind == "mark" and re.search(r"\w", "".join(piece.texts)):
                piece.element.region.kind = "text"  # Some generators wrap a heading's own words in the link to it.
        for region in reversed(self._regions):
            if region.parent:
                region.parent.sizes = [ours + its for ours, its in zip(region.parent.sizes, region.sizes, strict=True)]

        kept = set[_Region]()
        at_end = sized[-1][0].region if sized else None
        while at_end:  # One that runs to the end and has most of the text was never closed.
            if at_end.kind != "footer" and 2 * at_end.sizes[False] > self._regions[0].sizes[False]:
                kept.add(at_end)
            at_end = at_end.parent
        # A header that holds the page's one main heading is the start of the article, and not the site's banner.
        headings = [block.pieces for block in self.blocks if block.level == 1 and block.pieces]
        if (
            len(headings) == 1
            and headings[0][0].element.region.kind == "header"
            and title.startswith(_text(headings[0]))
        ):
            kept.add(headings[0][0].element.region)
        for region in self._regions:
            if region.kind != "main" and region.parent:
                region.is_dropped = region.parent.is_dropped or (region not in kept and _is_furniture(region))

        unlinked = [(each.is_main, size) for each, size in sized if each.link is None and not each.region.is_dropped]
        return sum(size if is_main else -size for is_main, size in unlinked) > 0

    def _entered(self, outer: _Element, tag: str, attributes: Mapping[str, str]) -> _Element:
        if outer.region.kind == "unseen":
            return outer
        changes: dict[str, Any] = {}
        if kind := _kind(tag, attributes, outer.in_article):
            # The main content is never part of the furniture, even of a region that was left open.
            self._regions.append(_Region(kind, self._regions[0] if kind == "main" else outer.region))
            changes = {"region": self._regions[-1], "is_main": outer.is_main or kind == "main"}
        if tag == "a" and "href" in attributes:
            changes["link"] = []
            if address := local_address(attributes["href"]):
                self.links.append((address, changes["link"]))
        elif tag in ("article", "section") or kind == "main":
            changes["in_article"] = True
        elif tag == "pre":
            changes["is_preformatted"] = True
        elif tag == "title":
            changes["is_title"] = not self.title
        elif tag == "blockquote" and self._is_quotation(attributes):
            changes["quotes"] = outer.quotes + 1
        return outer._replace(**changes) if changes else outer

    def _is_quotation(self, attributes: Mapping[str, str]) -> bool:
        """Mail clients also use <blockquote> to indent what the sender writes."""
        last = next((block.pieces for block in self.blocks[:-3:-1] if block.pieces), [])
        before = "".join(text[-200:] for piece in last[-9:] for text in piece.texts[-9:])
        is_marked = attributes.get("type") == "cite" or _QUOTE_CLASS.search(attributes.get("class", ""))
        return bool(is_marked or re.search(r"[\d@][^:]*:\s*$", before[-200:]))

    def _cross(self, tag: str) -> None:
        """Pass a start or an end tag that breaks the text."""
        element = self._open[-1]
        if element.heading is self.blocks[-1] and (tag in ("br", "img") or not self.blocks[-1].pieces):
            self.data(" ")
        elif self.blocks[-1].pieces or self.blocks[-1].level:
            self.blocks.append(_Block(element.quotes))
        else:
            self.blocks[-1].quotes = element.quotes


@lru_cache(maxsize=1024)
def _only_styles(classes: str | None) -> bool:
    return classes is not None and not any(map(_NAMES.fullmatch, classes.split()))


def _kind(tag: str, attributes: Mapping[str, str], in_article: bool) -> str | None:
    """The kind of region that an element starts, if any."""
    if tag in _UNSEEN:
        return "unseen"
    if tag == "main" or attributes.get("role") == "main":
        return "main"
    if tag == "a" and attributes.get("rel") in ("prev", "next"):
        return "navigation"
    if tag not in _CONTAINERS:
        return None
    names = attributes.get("class", "").split()
    if "section" not in names and tag != "span" and tag != "a":  # such an id is made from a heading, like "Navigation"
        names.append(attributes.get("id", ""))
    if tag == "nav" or (tag == "aside" and not in_article and "footnote" not in " ".join(names)):
        return "navigation"
    if tag in ("header", "footer") and not in_article:
        return tag
    by_name = (found.lastgroup for found in map(_NAMES.fullmatch, names) if found)
    return _ROLES.get(attributes.get("role", "")) or next(by_name, None)


def _is_furniture(region: _Region) -> bool:
    if region.kind == "doubtful":  # A manual's sidebar is a note, and a site's is a list of links.
        return 2 * region.sizes[True] > region.sizes[False]
    return region.kind != "text"
