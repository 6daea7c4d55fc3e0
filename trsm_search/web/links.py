"""All state is in the address: reading it, and writing the next one."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from flask import request, url_for

from trsm_search.errors import OptionError
from trsm_search.whoosh.previews import Preview

PAGE_SIZE = 10


def link(endpoint: str, /, **values: Any) -> str:
    """The address of a page, with those of the values that are set."""
    given = _pairs(values)
    return url_for(endpoint) + ("?" + urlencode(given, errors="replace") if given else "")


def whole_number(name: str, least: int) -> int | None:
    text = request.args.get(name)
    if not text:
        return None
    if not (text.isdecimal() and len(text) < 10 and int(text) >= least):
        raise OptionError(f"In the address, {name}", f"a whole number, {least} or more", text)
    return int(text)


class Paging(NamedTuple):
    number: int
    last: int

    @classmethod
    def of(cls, count: int) -> "Paging":
        """The page asked for, or the last if the list has become shorter."""
        last = max(1, -(-count // PAGE_SIZE))
        return cls(min(whole_number("page", 1) or 1, last), last)

    @property
    def start(self) -> int:
        return (self.number - 1) * PAGE_SIZE

    @property
    def stop(self) -> int:
        return self.number * PAGE_SIZE


class State(NamedTuple):
    """The visitor's search. Every link and form carries it, so that any page can lead back to it."""

    q: str = ""
    without: tuple[str, ...] = ()  # added words that were removed
    share: float | None = None
    plain: int | None = None  # 1 shows plain Whoosh beside ours
    cluster: str = ""
    filter: tuple[str, ...] = ()  # conditions on columns, as the command line takes them
    sort: str = ""  # a column, after "-" for the largest first
    topic: int | None = None  # counted from 1
    page: int | None = None

    @classmethod
    def asked(cls) -> "State":
        given = request.args
        share = given.get("share", type=float)
        if given.get("share") and not (share and 0 < share <= 1):
            raise OptionError("In the address, share", "above 0 and at most 1", given["share"])
        return cls(
            q=given.get("q", "").strip(),
            without=_listed("without"),
            share=None if share == 1 else share,
            plain=1 if whole_number("plain", 0) else None,
            cluster=given.get("cluster", ""),
            filter=_listed("filter"),
            sort=given.get("sort", ""),
            topic=whole_number("topic", 1),
            page=whole_number("page" if request.endpoint == "search" else "from", 1),
        )

    def changed(self, **changes: Any) -> "State":
        """A changed search starts at its first page. Other hits have other topics, so the topic's number goes too."""
        if not changes:
            return self
        has_same_hits = changes.keys() <= {"page", "sort", "plain", "cluster", "filter"}
        return self._replace(topic=self.topic if has_same_hits else None, page=None)._replace(**changes)

    def link(self, **changes: Any) -> str:
        """The address of this search, with some changes."""
        return link("search", **self.changed(**changes)._asdict())

    def link_to(self, endpoint: str, /, **values: Any) -> str:
        """The address of another page, which remembers this search."""
        return link(endpoint, **values, **self._carried())

    def document_link(self, preview: Preview) -> str:
        """The number finds a document that has no indexed id, and the id finds one that a merge has renumbered."""
        is_marked = any(piece.kind for piece in preview.snippet)
        place = "#passage" if is_marked or (self.q and preview.passage.start) else ""
        return self.link_to("document", id=preview.id, n=preview.docnum) + place

    def fields(self, **changes: Any) -> list[tuple[str, Any]]:
        """The hidden fields of a form that leads to this search, with some changes."""
        return _pairs(self.changed(**changes)._asdict())

    def carried_fields(self) -> list[tuple[str, Any]]:
        """The hidden fields of a form that leads to another page."""
        return _pairs(self._carried())

    def _carried(self) -> dict[str, Any]:
        """Other pages have a `page` of their own, so there the search's is `from`."""
        return {"from" if name == "page" else name: value for name, value in self._asdict().items()}


def _listed(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, request.args.getlist(name)))))


def _pairs(values: dict[str, Any]) -> list[tuple[str, Any]]:
    listed = ((name, value if isinstance(value, list | tuple) else [value]) for name, value in values.items())
    return [(name, value) for name, several in listed for value in several if value not in (None, "")]
