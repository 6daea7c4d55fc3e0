"""Telling a title in a file's properties from what a program left there."""

import re

_PLACEHOLDER = re.compile(
    r"(?:(?:untitled|unknown)(?: \w+)?|(?:no )?title|slide|(?:word )?document|(?:powerpoint )?presentation)?[ \d-]*"
    r"|(?:table of )?contents|microsoft (?:word|powerpoint) - .*"
    r"|.*\.(?:docx?|pptx?|xlsx?|od[tps]|pdf|rtf|dvi|tex|indd|txt)",
    re.I,
)


def stated_title(title: str | None) -> str:
    title = " ".join((title or "").replace("\0", " ").split())
    return "" if _PLACEHOLDER.fullmatch(title) else title
