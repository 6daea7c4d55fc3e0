"""The text of a Markdown file, with its headings and its front matter."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from trsm_search.sources.htmltext import html_page
from trsm_search.sources.outlines import HEADINGS, LINKS, Heading, local_address

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_DEEPEST = 100
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(\w[\w -]*[:=].*?\n)\1[ \t]*(?:\n|\Z)", re.S)
_SETTING = re.compile(r"^(\w[\w-]*)[ \t]*[:=](.*(?:\n[ \t-].*)*)", re.M)


def markdown_page(source: str) -> dict[str, Any]:
    """The text without its markup, and the settings of any front matter. The first heading may be the title."""
    record: dict[str, Any] = {}
    if front := _FRONT_MATTER.match(source):
        record = {name: _setting(value) for name, value in _SETTING.findall(front[2])}
        source = source[front.end() :]
    tokens = _markdown().parse(source)
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # The parser has dropped whatever lies deeper.
        return record | {"text": source}
    blocks, headings, length, slugs = [], list[Heading](), 0, Counter[str]()
    links = [link for token in tokens for link in _links(token.children or [])]
    for number, token in enumerate(tokens):
        text = token.content.rstrip()
        if token.type == "html_block":
            text = html_page(token.content)["text"]
        elif token.children is not None:
            text = "".join(_inline(part.type, part.content) for part in token.children)
        if number and tokens[number - 1].type == "heading_open":
            text, anchor = _anchored(text, slugs)
            if number == 1 and not record.get("title"):
                record["title"], text = text, ""
            elif text:
                headings.append(Heading(length, length + len(text), int(tokens[number - 1].tag[1]), anchor))
        if text:
            blocks.append(text)
            length += len(text) + 2
    return record | {"text": "\n\n".join(blocks), HEADINGS: headings, LINKS: list(dict.fromkeys(links))}


def _links(parts: list[Any]) -> Iterator[tuple[str, str]]:
    address, text = "", ""
    for part in parts:
        text += part.content
        if part.type == "link_open":
            address, text = local_address(part.attrs["href"]), ""
        elif part.type == "link_close" and address:
            yield address, text


def _anchored(heading: str, slugs: Counter[str]) -> tuple[str, str]:
    """A heading and its anchor: one that is given as {#name}, or else the slug that GitHub makes."""
    if given := re.search(r"\{#([\w:.-]{1,200})\}$", heading):
        return heading[: given.start()].rstrip(), given[1]
    slug = re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
    slugs[slug] += 1
    return heading, slug if slugs[slug] == 1 else f"{slug}-{slugs[slug] - 1}"


def _inline(kind: str, content: str) -> str:
    return " " if kind == "html_inline" else "\n" if kind.endswith("break") else content


def _setting(value: str) -> str | list[str]:
    """A value of front matter: text, or a list written in brackets or with dashes."""
    value = value.strip()
    if value.startswith("[") and value.endswith("]"):
        items = re.findall(r"""\s*("[^"]*"|'[^']*'|[^,]+)""", value[1:-1])
    elif value.startswith("- "):
        items = [line.strip().removeprefix("- ") for line in value.split("\n")]
    else:
        return " ".join(value.lstrip(">|").split()).strip("\"'")
    return [item.strip().strip("\"'") for item in items]


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
