"""The text of a reStructuredText file, Sphinx's included."""

import re
from collections.abc import Iterator
from typing import Any

from trsm_search.errors import UnreadableError
from trsm_search.sources.files import SourceFile
from trsm_search.sources.outlines import DEFINED, Prose

MOST_MARKS = 2000  # in one paragraph, over which docutils takes quadratic time

# Nothing that a file says may read another file, fetch an address or print.
_SETTINGS = {"file_insertion_enabled": False, "raw_enabled": False, "report_level": 5, "halt_level": 5}
_SETTINGS |= {"line_length_limit": 100_000}
_DIRECTIVE = re.compile(r"\.\. +([\w:-]+)::(.*)")
_OPTION_OR_DIRECTIVE = re.compile(r"^ *(?::[\w -]+:(?= |$)|\.\. +[\w:-]+::)", re.M)
_ROLE = re.compile(r"(?<![\w:])(?::[\w-]+){1,3}:`[~!]?([^`<]*)[^`]*`|``")
_NO_PROSE = frozenset({"toctree", "index", "highlight", "include", "literalinclude", "raw", "currentmodule", "module"})
_DEFINING = re.compile(
    r"(?:\w+:)?(?:function|class|method|attribute|data|exception|decorator|option|envvar|macro|type)"
)


def rst_page(file: SourceFile) -> dict[str, Any]:
    source = file.text()
    try:
        document = _parsed(file, source)
    except UnreadableError as error:
        file.note(f"this was read as plain text, without its headings, because {error.problem}")
        return {"text": source}
    prose, title = Prose("\n\n"), ""
    settings = _front_matter(document)
    for text, level, anchor in _blocks(document, 0):
        if level == 1 and not title:
            title = text
        else:
            prose.add(text, level, anchor)
    return settings | prose.record(title=title or settings.get("title", ""))


def _front_matter(document: Any) -> dict[str, str]:
    """Takes out the fields, such as ":author:", that stand just above or below the title."""
    nodes = (node for node in document.findall() if node.tagname in ("field_list", "paragraph", "system_message"))
    first = next(nodes, None)
    if first is None or first.tagname != "field_list" or first.parent.tagname not in ("document", "section"):
        return {}
    first.parent.remove(first)
    return {name.astext(): _inline(body) for name, body in (field.children for field in first.children)}


def _parsed(file: SourceFile, source: str) -> Any:
    parser = file.library("docutils.parsers.rst").Parser()
    settings = file.library("docutils.frontend").get_default_settings(parser)
    vars(settings).update(_SETTINGS, syntax_highlight="none")
    if max(map(len, source.split("\n"))) > settings.line_length_limit:
        raise file.unreadable(f"a line is over {settings.line_length_limit:,} characters.")
    if any(len(re.findall("[*`:]", paragraph)) > MOST_MARKS for paragraph in re.split(r"\n *\n", source)):
        raise file.unreadable(f"a paragraph has over {MOST_MARKS:,} marks of markup.")
    document = file.library("docutils.utils").new_document(file.path.name, settings)
    try:
        parser.parse(source, document)
    except Exception as error:  # Directives raise what they like, and deep nesting exhausts the stack.
        raise file.unreadable(f"docutils cannot parse it ({error!r:.100}).") from None
    return document


def _blocks(node: Any, depth: int) -> Iterator[tuple[str, int, str | None]]:
    """Each block's text, its level if it is a heading, and its anchor."""
    for child in node.children:
        kind = child.tagname
        if kind == "title" and node.tagname == "section":
            yield _inline(child), min(depth, 6), next(iter(node["ids"]), None)
        elif kind == "term":
            yield _inline(child), DEFINED, None
        elif kind == "system_message":  # docutils does not know Sphinx's directives, and quotes each in its complaint
            for quoted in child.children[1:]:
                yield from _unknown_directive(quoted.astext())
        elif kind in ("comment", "substitution_definition", "target"):
            continue
        elif kind == "#text" or (hasattr(child, "child_text_separator") and not child.child_text_separator):
            yield _inline(child), 0, None
        else:
            yield from _blocks(child, depth + (kind == "section"))


def _inline(node: Any) -> str:
    return _without_roles(node.astext()) if node.tagname != "literal_block" else str(node.astext())


def _unknown_directive(source: str) -> Iterator[tuple[str, int, None]]:
    found = _DIRECTIVE.match(source)
    if found and found[1] in _NO_PROSE:
        return
    if found:
        yield _without_roles(found[2]), DEFINED if _DEFINING.fullmatch(found[1]) else 0, None
    body = _OPTION_OR_DIRECTIVE.sub("", _without_roles(source[found.end() if found else 0 :]))
    yield "\n".join(line.strip() for line in body.split("\n")), 0, None


def _without_roles(text: str) -> str:
    return _ROLE.sub(lambda role: (role[1] or "").strip(), text)
