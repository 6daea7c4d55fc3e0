"""All state is in the URL: reading it, and writing the next one."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from flask import request, url_for

from trsm_search.errors import OptionError
from trsm_search.whoosh.previews import Preview

PAGE_SIZE = 10


def link(endpoint: str, **values: Any) -> str:
    """The address of a page, with those of the values that are set."""
    given = {name: value for name, value in values.items() if value not in (None, "", [])}
    return url_for(endpoint) + ("?" + urlencode(given, doseq=True, errors="replace") if given else "")


def document_link(preview: Preview, query: str = "") -> str:
    """The number finds a document that has no indexed id, and the id finds one that a merge has renumbered."""
    return link("document", id=preview.id, n=preview.docnum, q=query)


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


class SearchState(NamedTuple):
    q: str
    without: list[str]  # added words that were removed
    share: float | None
    plain: int | None  # 1 shows plain Whoosh beside ours
    cluster: str
    topic: int | None  # counted from 1

    @classmethod
    def asked(cls) -> "SearchState":
        given = request.args
        share = given.get("share", type=float)
        if given.get("share") and not (share and 0 < share <= 1):
            raise OptionError("In the address, share", "above 0 and at most 1", given["share"])
        return cls(
            q=given.get("q", "").strip(),
            without=list(dict.fromkeys(filter(None, given.getlist("without")))),
            share=None if share == 1 else share,
            plain=1 if whole_number("plain", 0) else None,
            cluster=given.get("cluster", ""),
            topic=whole_number("topic", 1),
        )

    def link(self, **changes: Any) -> str:
        """This search with some changes. Topics are numbered anew by any but a change of page."""
        kept = self._replace(topic=self.topic if "page" in changes else None)
        return link("search", **kept._asdict() | changes)
