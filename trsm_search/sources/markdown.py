"""The text of a Markdown file or a notebook, with its headings."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from trsm_search.sources.columns import BadRecordError, as_plain
from trsm_search.sources.files import SourceFile
from trsm_search.sources.frontmatter import front_matter
from trsm_search.sources.htmltext import html_page
from trsm_search.sources.jsonfiles import first_value
from trsm_search.sources.outlines import LINKS, Prose, local_address

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_DEEPEST = 100
_TABLE_RULE = re.compile(r"^(?=.*\|)(?=.*-)[-|: \t]++$\n?", re.M)


def markdown_page(file: SourceFile) -> dict[str, Any]:
    """The text without its markup, and the settings of any front matter."""
    source = file.text()
    try:
        settings, source = front_matter(source)
    except BadRecordError as error:
        file.note(f"{error}, so it was read as text; put quotes around a value that holds a colon.")
        settings, source = {}, "\n" + source.replace("\n---", "\n\n---", 1)  # or it would underline a heading
    return _page([source], settings)


def notebook_page(file: SourceFile) -> dict[str, Any]:
    """The prose and the code of a Jupyter notebook, without their output."""
    notebook = first_value(file)
    try:
        sheets = notebook.get("worksheets", [notebook])  # before format 4, the cells were in worksheets
        return _page([as_plain(_cell(cell)) for sheet in sheets for cell in sheet["cells"]], {})
    except (KeyError, TypeError, AttributeError):
        raise file.unreadable("this is not a Jupyter notebook: it has no list of cells.") from None


def _cell(cell: dict[str, Any]) -> str:
    source = "".join(cell.get("source") or cell.get("input") or "")
    if cell["cell_type"] == "heading":
        return f"{'#' * min(cell.get('level', 1), 6)} {source}"
    return source if cell["cell_type"] == "markdown" else "    " + source.replace("\n", "\n    ")


def _page(sources: list[str], settings: dict[str, Any]) -> dict[str, Any]:
    """Unless the settings give a title, it is the opening heading, or else the first main one."""
    tokens = [token for source in sources for token in _markdown().parse(source)]
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # The parser has dropped whatever lies deeper.
        return settings | {"text": "\n\n".join(sources)}
    prose, slugs = Prose("\n\n"), Counter[str]()
    later_title = ""  # badges, a logo or a notebook's imports often come before it
    for number, token in enumerate(tokens):
        text = token.content
        if token.type == "html_block":
            block = html_page(token.content)
            text, later_title = block["text"], later_title or block["title"]
        elif token.children is not None:
            text = _untabled("".join(_inline(part.type, part.content) for part in token.children))
        if not number or tokens[number - 1].type != "heading_open":
            prose.add(text)
            continue
        text, anchor = _anchored(text, slugs)
        if number == 1 and not settings.get("title"):
            settings["title"] = text
        else:
            prose.add(text, int(tokens[number - 1].tag[1]), anchor)
            later_title = later_title or (text if tokens[number - 1].tag == "h1" else "")
    if later_title and not settings.get("title"):
        settings["title"] = later_title
    links = (link for token in tokens for link in _links(token.children or []))
    return settings | prose.record() | {LINKS: list(links)}


def _untabled(paragraph: str) -> str:
    """A table's rows without their bars. The parser's own rule pads short rows, which can take quadratic time."""
    rows, rules = _TABLE_RULE.subn("", paragraph) if "|" in paragraph else ("", 0)
    return "\n".join(" ".join(row.replace("|", " ").split()) for row in rows.split("\n")) if rules else paragraph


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


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable("strikethrough")
