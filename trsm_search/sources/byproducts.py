"""The files of a folder that programs keep there for themselves, and that hold no document of their own."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from trsm_search.sources.outlines import LINKS

# By a file that shows which program made a site: the indexes and the copies of sources that it puts beside the pages.
_GENERATED = {
    "searchindex.js": re.compile(
        r"_(?:sources|static|modules)|genindex.*|\w+-modindex(?:\.html)?|search(?:\.html)?|objects\.inv"
    ),
    "doxygen.css": re.compile(
        r"search|(?:(?:functions|globals|namespacemembers)(?:_\w+)?|.*-members|.*_source"
        r"|dir_\w+|classes|hierarchy)\.html"
    ),
    "index-all.html": re.compile(r"(?:index-all|allclasses.*|allpackages-index|overview-tree|help-doc|search)\.html"),
}
_GENERATED["_sources"] = _GENERATED["searchindex.js"]
_PAGE_SOURCE = re.compile(r"(.*)\.(?:txt|md|rst|adoc)(?:\.gz)?")
_ASSET = re.compile(
    r".*\.(?:css|m?js|map|png|jpe?g|gif|svg|xpm|ico|webp|woff2?|ttf|otf|eot)(?:\.gz)?"
    r"|sitemap\.xml(?:\.gz)?|search_index\.json|404\.html",
    re.I,
)
_MAIL_SERVER = re.compile(r"tmp$|dovecot|courier|maildir(?:folder|size)$|subscriptions$")
_LEFTOVER = re.compile(r"~\$.*|.*\.msf|thumbs\.db|desktop\.ini", re.I)  # Office's locks, Thunderbird's summaries

_INDEX_WORDS = re.compile(
    r"\b(?:index|indices|contents|site ?map|all classes|(?:class|file|namespace) members)\b", re.I
)
INDEX_LINKS = 100
WORDS_BESIDE_A_LINK = 4


def hidden_names(folder: Path, names: Collection[str]) -> set[str]:
    """Of the names in one folder, those to pass over in silence. A Maildir's other mailboxes are hidden folders."""
    if is_maildir(folder):
        return {
            name for name in names if _MAIL_SERVER.match(name) or (name[0] == "." and not is_maildir(folder / name))
        }
    return {name for name in names if name[0] == "." or _LEFTOVER.fullmatch(name)}


def is_maildir(folder: Path) -> bool:
    return os.path.isdir(folder / "cur") and os.path.isdir(folder / "new")  # noqa: PTH112 (it never raises)


def is_site(names: Collection[str]) -> bool:
    return "index.html" in names or "index.htm" in names


def generated_names(names: Collection[str], in_site: bool) -> set[str]:
    """A site's styles, scripts and pictures, its generated indexes, and its pages' sources and gzipped copies."""
    has_pages = any(name.endswith(".html") for name in names)
    patterns = [pattern for mark, pattern in _GENERATED.items() if mark in names and has_pages] + [_ASSET] * in_site
    sources = (found for found in map(_PAGE_SOURCE.fullmatch, names) if in_site and found)
    made = {name for name in names if any(pattern.fullmatch(name) for pattern in patterns)}
    made |= {f"{name}.gz" for name in names if in_site and f"{name}.gz" in names}
    return made | {found[0] for found in sources if f"{found[1]}.html" in names}


def is_index_page(page: dict[str, Any]) -> bool:
    """Whether a page is called an index or a table of contents, and is little but links to other pages."""
    links, top = page[LINKS], page["text"][:100].partition("\n")[0]
    if len(links) < INDEX_LINKS or not _INDEX_WORDS.search(f"{page['title']}\n{top}"):
        return False
    linked = sum(len(text.split()) for _, text in links)
    return len(page["text"].split()) - linked < WORDS_BESIDE_A_LINK * len(links)
