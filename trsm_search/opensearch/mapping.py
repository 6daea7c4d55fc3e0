"""What an index's mapping and settings say: its text fields, where their text is, and its shards and limits."""

import zlib
from collections.abc import Iterator
from typing import Any

from trsm_search.errors import OptionError, TrsmError
from trsm_search.opensearch.server import Json, Server
from trsm_search.sources.outlines import OUTLINE

RESULT_WINDOW = 10_000  # the default of index.max_result_window
WRITTEN_MARK = {"trsm_search": "cluster field"}  # the `meta` of the fields that we have added to a mapping
_TEXT_TYPES = ("text", "match_only_text")


class Mapping:
    """Of the one index that a name stands for."""

    def __init__(self, server: Server) -> None:
        found = server.call("GET")
        if len(found) != 1 or "mappings" not in next(iter(found.values())):
            raise OptionError("The index", "one index, or an alias of one", server.name)
        ((self.index, described),) = found.items()
        if described["aliases"].get(server.name, {}).keys() & {"filter", "search_routing"}:
            raise TrsmError(f"The alias {server.name} hides documents: name its index, and give each search a filter.")
        self.mappings, self.settings = described["mappings"], described["settings"]["index"]
        self.uuid, self.shards = self.settings["uuid"], int(self.settings["number_of_shards"])
        self.window = int(self.settings.get("max_result_window", RESULT_WINDOW))
        fields = list(_fields(self.mappings, ""))
        self.fields: dict[str, Json] = {name: field for name, field, _ in fields}
        # A multi-field has its parent's text, and the target of `copy_to` has that of other fields too.
        copied = [(target, path) for _, field, path in fields for target in _listed(field.get("copy_to"))]
        self._paths = {name: [path, *(p for target, p in copied if target == path)] for name, _, path in fields}

    @property
    def text_fields(self) -> list[str]:
        return [name for name, field in self.fields.items() if field["type"] in _TEXT_TYPES and field.get("index", 1)]

    def check_fields(self, names: list[str]) -> None:
        if not self.mappings.get("_source", {}).get("enabled", True):
            raise TrsmError(f"The index {self.index} keeps no _source, so there is no text to learn from.")
        for name in set(names).difference(self.text_fields):
            raise OptionError(
                "Each of fields", f"a text field ({', '.join(self.text_fields) or 'there is none'})", name
            )

    def check_source_is_whole(self) -> None:
        """An update or a copy is made from _source, and would lose whatever that leaves out."""
        if self.mappings.get("_source", {}).keys() & {"includes", "excludes"}:
            raise TrsmError(f"The _source of {self.index} leaves fields out, which writing its documents would lose.")

    def has_written(self, name: str) -> bool:
        return bool(self.fields.get(name, {}).get("meta") == WRITTEN_MARK)

    def has_own(self, name: str) -> bool:
        """Whether the user has a field or an object of this name."""
        return name in self.mappings.get("properties", {}) and not self.has_written(name)

    def has_positions(self, name: str) -> bool:
        field = self.fields[name]
        return field["type"] == "text" and field.get("index_options") not in ("docs", "freqs")

    def column(self, name: str, option: str) -> str:
        """The field that holds a column's whole values: its own, or a text field's keyword."""
        whole = [each for each, field in self.fields.items() if field["type"] not in _TEXT_TYPES]
        for each in whole:
            if each == name or (name in self.fields and self._paths[each][0] == name and name not in whole):
                return each
        raise OptionError(option, f"a field that is not only text ({', '.join(whole) or 'there is none'})", name)

    def paths(self, fields: list[str]) -> list[str]:
        """The parts of _source that `texts` reads."""
        return list(dict.fromkeys([OUTLINE, *(path for name in fields for path in self._paths[name])]))

    def texts(self, source: Json, fields: list[str]) -> Json:
        """A document as the engine reads it: one string for each field, and any outline that `move` has brought."""
        texts: Json = {}
        for name in fields:
            paths = self._paths[name]
            text = source.get(paths[0]) if len(paths) == 1 else None
            texts[name] = text if type(text) is str else "\n".join(v for p in paths for v in _values(source, p))
        if isinstance(outline := source.get(OUTLINE), dict):
            lists = ((key, each) for key, each in outline.items() if isinstance(each, list))
            texts[OUTLINE] = {key: [tuple(part) for part in each if isinstance(part, list)] for key, each in lists}
        return texts


def checksum_of(texts: Json, fields: list[str]) -> int:
    """Tells whether a document that has been written again still has the same text."""
    return zlib.crc32("\0".join(map(texts.__getitem__, fields)).encode(errors="replace"))


def _fields(parent: Json, prefix: str) -> Iterator[tuple[str, Json, str]]:
    """Each field's name, definition and path in _source. Nested objects are documents of their own, and left out."""
    for name, field in parent.get("properties", {}).items():
        if field.get("type", "object") == "object":
            yield from _fields(field, f"{prefix}{name}.")
        elif field["type"] != "nested":
            yield prefix + name, field, prefix + name
            yield from ((f"{prefix}{name}.{sub}", its, prefix + name) for sub, its in field.get("fields", {}).items())


def _values(value: Any, path: str) -> Iterator[str]:
    """The values at a dotted path, whether the document nests its objects or has dots in its keys."""
    if isinstance(value, list):
        for each in value:
            yield from _values(each, path)
    elif isinstance(value, dict):
        for key, each in value.items():
            if f"{path}.".startswith(f"{key}."):
                yield from _values(each, path[len(key) + 1 :])
    elif value is not None and not path:
        yield str(value)


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else value or []
