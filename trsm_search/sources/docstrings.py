"""The docstrings of installed packages as documents: real text that is on every machine that can run the demo."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from trsm_search.errors import OptionError
from trsm_search.progress import Progress, silent
from trsm_search.sources.records import Document

PACKAGES = ("scipy", "numpy", "networkx")
FEWEST_WORDS = 15
MOST_COPIES = 4  # a paragraph that more docstrings repeat is boilerplate

# Tests, build tools and other projects' code.
_LEFT_OUT = {"tests", "testing", "distutils", "f2py", "_lib", "_external", "_build_utils", "cobyqa", "pyprima"}
# The other sections are examples, citations, and lists of arguments that read alike whatever the topic.
_PROSE_SECTIONS = {"", "notes", "note", "warnings", "algorithm"}
_HEADING = re.compile(r"^ *(\w[\w ]*):?\n *[-=]{3,} *$", re.MULTILINE)
_NOT_PROSE = re.compile(
    r"""\A\s | \A\.\.\s | \A:\w+[^:`]*:\s   # an indented block, a directive, a list of fields
    | ^\s*(>>>|[-=+|]{3,})                  # a session, a table
    | ^\s*\{\w+\}$ | %\(\w+\)s              # a template's blank
    | \b\d\.\d+\.\d\b                       # a note on a release""",
    re.MULTILINE | re.VERBOSE,
)
_FORMULA = re.compile(r":math:`([^`]*)`|\$([^$]*)\$")
_MARKUP = re.compile(
    r"""\s?<[^\s>`]+>(?=`) | \s?https?://[^\s)`]+ | \s?\[\w+\]_   # a link's target, an address, a citation
    | (?::\w+)+:`~? | `+_{0,2}                                    # a role, quotes
    | (?<!\S)\*\*?(?=\w) | (?<=\w)\*\*?(?![\w*(]) | (?<=:):$      # emphasis, the second colon before a block""",
    re.VERBOSE,
)


def read_docstrings(packages: Sequence[str] = PACKAGES, *, progress: Progress = silent) -> Iterator[Document]:
    """One document for each public function and class that has some prose. The source is parsed, never run."""
    files = [file for package in packages for file in _source_files(package)]
    found: dict[str, list[str]] = {}
    for done, (module, path) in enumerate(files, 1):
        with warnings.catch_warnings(action="ignore"):  # about another project's code
            nodes = ast.parse(path.read_bytes(), path).body
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                found.setdefault(f"{module}.{node.name}", prose(ast.get_docstring(node) or ""))
        progress("Reading docstrings", done, len(files))
    copies = Counter(paragraph for paragraphs in found.values() for paragraph in paragraphs)
    for name, paragraphs in found.items():
        paragraphs[1:] = [paragraph for paragraph in paragraphs[1:] if copies[paragraph] <= MOST_COPIES]
        if sum(len(paragraph.split()) for paragraph in paragraphs) >= FEWEST_WORDS:
            title, *rest = re.split(r"(?<=[a-z)]{2}\.) (?=[A-Z])", paragraphs[0], maxsplit=1)
            yield Document(name, title.rstrip("."), "\n\n".join([*rest, *paragraphs[1:]]))


def prose(docstring: str) -> list[str]:
    """The paragraphs of a numpydoc string that describe its subject, without reStructuredText's markup."""
    parts = ["", *_HEADING.split(docstring)]
    paragraphs = []
    for heading, section in zip(parts[::2], parts[1::2], strict=True):
        if heading.lower() in _PROSE_SECTIONS:
            for paragraph in re.split(r"\n\s*\n", section.strip("\n")):
                if paragraph and not _NOT_PROSE.search(paragraph):
                    paragraphs.append(_MARKUP.sub("", _FORMULA.sub(_formula, " ".join(paragraph.split()))))
    return paragraphs


def _formula(found: re.Match[str]) -> str:
    """A formula that reads as plain text stays, as does a Greek letter's name; TeX's commands are not words."""
    latex = re.sub(r"\A\\([A-Za-z]+)\Z", r"\1", found[1] or found[2] or "")
    return "…" if "\\" in latex or "{" in latex else latex


def _source_files(package: str) -> Iterator[tuple[str, Path]]:
    """Each file, with the nearest public package above it."""
    spec = find_spec(package)
    if not spec or not spec.submodule_search_locations:
        raise OptionError("Each package", "an installed package", package)
    root = Path(spec.submodule_search_locations[0])
    for path in sorted(root.rglob("*.py")):
        folders = path.relative_to(root).parts[:-1]
        if _LEFT_OUT.isdisjoint(folders) and path.name != "conftest.py":
            yield ".".join([package, *folders]).partition("._")[0], path
