"""The text that a reader sees on a web page, with its headings."""

import re
from html.parser import HTMLParser
from typing import Any

from trsm_search.sources.outlines import DEFINED, HEADINGS, LINKS, Heading, local_address

_UNSEEN = frozenset({"script", "style", "template", "noscript", "svg", "nav"})
_INLINE = frozenset(
    {"a", "abbr", "acronym", "b", "big", "cite", "code", "del", "dfn", "em", "font", "i", "ins", "kbd", "mark", "q"}
    | {"s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)
_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"dt": DEFINED}
_FURNITURE_ROLES = frozenset({"navigation", "search", "banner", "contentinfo"})
# What the common generators of manuals and wikis call their navigation and the marks that link to a heading.
_FURNITURE = re.compile(
    r"nav|nav(?:header|footer|bar|igation)|breadcrumbs?|footer|toc|toctree-wrapper"
    r"|headerlink|header-anchor|hash-link|id_link|mw-editsection",
    re.I,
)


def html_page(source: str, *, quotes: bool = True) -> dict[str, Any]:
    """The title, the text with a line for each block, and the headings."""
    page = _Page(_UNSEEN if quotes else _UNSEEN | {"blockquote"})
    # The last tag flushes the text before it. close() would too, but takes quadratic time on an unclosed tag.
    page.feed(source + "<br>")
    lines, headings, length = [], list[Heading](), 0
    for parts, level, anchor in page.blocks:
        if text := "\n".join(filter(None, (" ".join(line.split()) for line in "".join(parts).split("\n")))):
            if level:
                headings.append(Heading(length, length + len(text), level, anchor))
            lines.append(text)
            length += len(text) + 1
    text = "\n".join(lines)
    first = next((text[heading.start : heading.stop] for heading in headings if heading.level == 1), "")
    title = " ".join(("".join(page.title).strip() or first).split())
    return {"title": title, "text": text, HEADINGS: headings, LINKS: list(page.links)}


class _Page(HTMLParser):
    def __init__(self, unseen: frozenset[str]) -> None:
        super().__init__()
        self.title: list[str] = []
        self.blocks: list[list[Any]] = [[[], 0, None]]  # each has its parts of text, its heading level and its anchor
        self.links: dict[tuple[str, str], None] = {}
        self._link: tuple[str, list[str], int] | None = (
            None  # its address, and the parts that its text is at the end of
        )
        self._unseen, self._open = unseen, {"title": 0, "pre": 0}
        self._anchor: str | None = None  # the first since the last text, as that of a section is before its heading
        # The tag of the element that is left out, how deep it is nested in itself, and where it began. Its text is held
        # back, not dropped: if the element is never closed, that is the rest of the page.
        self._hidden, self._depth, self._hidden_from = "", 0, (0, 0)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if not self._hidden and (tag in self._unseen or _is_furniture(tag, values)):
            self._hidden, self._hidden_from = tag, (len(self.blocks), len(self.blocks[-1][0]))
        self._depth += tag == self._hidden
        if tag == "body":
            self._open["title"] = 0
        self._cross(tag, 1)
        if tag == "a" and not self._hidden and (address := local_address(values.get("href"))):
            self._link = address, self.blocks[-1][0], len(self.blocks[-1][0])
        anchor = values.get("id") or (values.get("name") if tag == "a" else None)
        if tag in _LEVELS:
            self.blocks[-1][1:] = _LEVELS[tag], anchor or (self._anchor if tag != "dt" else None)
        elif self.blocks[-1][1] and not self._hidden:
            self.blocks[-1][2] = self.blocks[-1][2] or anchor
        elif anchor and (tag in ("section", "div") or not self._anchor):
            self._anchor = anchor

    def handle_endtag(self, tag: str) -> None:
        if tag == "a" and self._link:
            (address, parts, first), self._link = self._link, None
            self.links[address, " ".join("".join(parts[first:]).split())] = None
        if tag == self._hidden:
            self._depth -= 1
            if not self._depth:
                (blocks, kept), self._hidden = self._hidden_from, ""
                # Some generators wrap a heading's own words in the link to it, where others have only a mark.
                if tag != "a" or not re.search(r"\w", "".join(self.blocks[blocks - 1][0][kept:])):
                    del self.blocks[blocks:], self.blocks[-1][0][kept:]
        self._cross(tag, -1)

    def handle_data(self, data: str) -> None:
        if self._open["title"] and not self._hidden:
            self.title.append(data)
        else:
            self.blocks[-1][0].append(data if self._open["pre"] else data.replace("\n", " "))
            self._anchor = self._anchor if data.isspace() else None

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # Older Pythons raise on a "<![" that they do not know; browsers take it as a comment.
        if self.rawdata.startswith("<![CDATA[", i):
            return super().parse_marked_section(i, report)
        return self.parse_bogus_comment(i)

    def unknown_decl(self, data: str) -> None:
        self.handle_data(data.removeprefix("CDATA["))

    def _cross(self, tag: str, step: int) -> None:
        if tag in self._open:
            self._open[tag] = max(self._open[tag] + step, 0)
        if self.blocks[-1][1] and tag in ("br", "img"):
            self.blocks[-1][0].append(" ")
        elif tag not in _INLINE:
            self.blocks.append([[], 0, None])


def _is_furniture(tag: str, values: dict[str, str | None]) -> bool:
    """Only tags that must be closed count, or a stray end tag could take the page's own text with it."""
    if tag not in ("a", "div", "span", "ul", "ol", "aside", "header", "footer", "form", "table"):
        return False
    names = (values.get("class") or "").split()
    if "section" not in names:  # a section's id is made from its heading, which may well be "Navigation"
        names.append(values.get("id") or "")
    return values.get("role") in _FURNITURE_ROLES or any(map(_FURNITURE.fullmatch, names))
