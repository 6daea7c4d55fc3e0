"""The settings in YAML or TOML at the top of a Markdown file."""

import re
import tomllib
from typing import Any

import yaml

from trsm_search.sources.columns import DEEPEST, TOO_DEEP, BadRecordError, as_plain

MOST_VALUES = 100_000
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n((?:#.*\n|\n)*+[\"']?\w[\w \"'.-]*[:=](?s:.*?)\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
# This loader reads every value as text, so "no" stays a word and 1.10 keeps its zero. A column's type is chosen later.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def front_matter(source: str) -> tuple[dict[str, Any], str]:
    """The settings, and the text after them."""
    found = _FRONT_MATTER.match(source)
    if not found:
        return {}, source
    language = "YAML" if found[1] == "---" else "TOML"
    try:
        settings = as_plain(_yaml(found[2]) if language == "YAML" else tomllib.loads(found[2]))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        problem = getattr(error, "problem", None) or str(error).rstrip(".")
        raise BadRecordError(f"the front matter is not valid {language} ({problem})") from None
    if not isinstance(settings, dict):
        return {}, source
    return {name: value for name, value in settings.items() if value not in ("~", "null")}, source[found.end() :]


def _yaml(text: str) -> Any:
    """Sizes are checked first, since the loader recurses in C and each alias can double what a value holds."""
    count, opened, sizes = 0, list[tuple[str | None, int]](), dict[str | None, int]()
    for event in yaml.parse(text, _LOADER):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        if len(opened) > DEEPEST or count > MOST_VALUES:
            raise BadRecordError(TOO_DEEP if count <= MOST_VALUES else f"it has over {MOST_VALUES:,} values")
    return yaml.load(text, _LOADER)
