"""From a record, whose columns have the names that its owner gave them, to a document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from trsm_search.sources.columns import USUAL_NAMES, BadRecordError, Columns, as_id, as_labels, as_text
from trsm_search.sources.outlines import HEADINGS, LINKS, Heading

ROLE_OPTIONS = {role: f"{role}_column" for role in USUAL_NAMES} | {"text": "text_columns"}


@dataclass(frozen=True, slots=True)
class Document:
    """A document, with the columns that have no other place in `extra`."""

    id: str
    title: str = ""
    text: str = ""
    topics: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    extra: dict[str, Any] = field(default_factory=dict)
    headings: tuple[Heading, ...] = field(default=(), compare=False)
    links: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # each has an address and a text
    roles: dict[str, str] = field(default_factory=dict, compare=False)  # the column that gave its id, its title...
    # For Python's data: the columns that became the id, title, text or labels, as they were given.
    given: dict[str, Any] = field(default_factory=dict, compare=False)
    is_numbered: bool = field(default=False, compare=False)  # whether its id is only its position in Python's data


def named_columns(options: Mapping[str, Any]) -> dict[str, list[str]]:
    """The columns that options such as `id_column` name for each role."""
    chosen = {role: options.get(option) for role, option in ROLE_OPTIONS.items()}
    return {role: [names] if isinstance(names, str) else list(names) for role, names in chosen.items() if names}


class RecordReader:
    """`named` has the columns of some roles, and the other roles go by their usual names."""

    def __init__(self, named: Mapping[str, Sequence[str]], label_separator: str | None = None) -> None:
        self.named, self._label_separator = named, label_separator
        self.columns = Columns(**{**USUAL_NAMES, **named})

    def document(self, record: dict[str, Any], fallback_id: str) -> Document:
        found = self.columns.find(record)
        if not found["text"] and not found["title"]:
            raise BadRecordError(self.lacks({"text"}, record))
        used = {role: names[0] for role, names in found.items() if names}
        title = used.get("title") if used.get("title") not in found["text"] else None
        taken = {*used.values(), *found["text"]}
        return Document(
            id=as_id(record[used["id"]] if "id" in used else fallback_id),
            title=" ".join(as_text(record[title]).split()) if title else "",
            text=as_text([record[name] for name in found["text"]]),
            topics=as_labels(record[used["topics"]], self._label_separator) if "topics" in used else (),
            keywords=as_labels(record[used["keywords"]], self._label_separator) if "keywords" in used else (),
            roles=used,
            extra={name: value for name, value in record.items() if name not in taken and value not in ("", None)},
        )

    def page(self, record: dict[str, Any], name: str) -> Document:
        """The document of a file that is one, with its headings and links."""
        headings, links = tuple(record.pop(HEADINGS, ())), tuple(dict.fromkeys(record.pop(LINKS, ())))
        return replace(self.document(record, name), headings=headings, links=links)

    def lacks(self, roles: set[str], record: dict[str, Any]) -> str:
        role = min(roles)
        wanted = f"column {self.named[role][0]!r}" if role in self.named else "text column"
        present = ", ".join(repr(name[:40]) for name in list(record)[:20]) or "no columns"
        return f"there is no {wanted} among {present}; name one with --{role}-column."
