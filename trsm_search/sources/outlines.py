"""A page's headings and links, as they are stored beside its text."""

import re
from typing import Any, NamedTuple

OUTLINE = "outline"  # the stored field: the headings of each text field and the links, as lists of plain tuples
HEADINGS = "\0headings"  # keys in a page's record, which no front matter can have
LINKS = "\0links"
DEFINED = 7  # the level of a term in a definition list, below that of any heading
PAGE = 8  # the level of the start of a page or a slide, which is a heading with no words


class Heading(NamedTuple):
    start: int  # where its own words are in the text
    stop: int
    level: int
    anchor: str | None


class Prose:
    """A text that is put together block by block, with the places of its headings."""

    def __init__(self, separator: str = "\n") -> None:
        self.headings: list[Heading] = []
        self.length = 0
        self._blocks: list[str] = []
        self._separator = separator

    def add(self, text: str, level: int = 0, anchor: str | None = None) -> None:
        """Add a paragraph or, with a level, a heading."""
        if text := text.strip():
            if level:
                self.headings.append(Heading(self.length, self.length + len(text), level, anchor))
            self._blocks.append(text)
            self.length += len(text) + len(self._separator)

    def start_page(self, number: int) -> None:
        self.headings.append(Heading(self.length, self.length, PAGE, f"page={number}"))

    def heading_text(self, heading: Heading) -> str:
        return self.text[heading.start : heading.stop]

    @property
    def text(self) -> str:
        return self._separator.join(self._blocks)

    def record(self, **columns: Any) -> dict[str, Any]:
        # Empty pages at the end would start beyond the text.
        return {**columns, "text": self.text, HEADINGS: [each for each in self.headings if each.start < self.length]}


def headings_of(stored: dict[str, Any], field: str) -> list[Heading]:
    """In the order of the text."""
    return [Heading(*each) for each in _listed(stored, field) if list(map(type, each[:-1])) == [int] * 3]


def links_of(stored: dict[str, Any]) -> list[tuple[str, str]]:
    """The address and the text of each link to another page of the same site."""
    return [each for each in _listed(stored, "links") if list(map(type, each)) == [str] * 2]


def local_address(href: str | None) -> str:
    """A relative link's path, or else nothing."""
    path = re.split("[#?]", href or "")[0]
    return "" if re.match(r"/|[\w+.-]+:", path) else path


def _listed(stored: dict[str, Any], key: str) -> list[Any]:
    """An application may have a field of the same name, which is then passed over."""
    outline = stored.get(OUTLINE)
    listed = outline.get(key) if isinstance(outline, dict) else None
    return [each for each in listed if type(each) is tuple] if isinstance(listed, list) else []
