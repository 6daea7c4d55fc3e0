"""A large corpus of real English for timing, from Debian's dictionaries and manuals. It has no judgements."""

import base64
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.data.debian import Debian
from benchmarks.data.layout import one_line, write_queries, write_records

SEED = 0
QUERIES = 1000
QUERIED_ENTRIES = 200_000  # the most that a benchmark reads
LONGEST_QUERY = 6
SHORTEST_PASSAGE = 5

_DICTIONARIES = ("dict-gcide", "dict-wn", "dict-foldoc")
_MANUALS = {
    "linux-doc-6.1": r"/Documentation/(?!translations).*\.(?:rst|txt)\.gz$",
    "python3.11-doc": r"_sources/.*\.txt$",
    "perl-doc": r"\.pod$",
}
_NOT_PROSE = re.compile(
    r"\\[^\\\n]*\\"  # a pronunciation
    r"|\[[^\]]*(?:1913 Webster|Webster 1913|WordNet|PJC|Century Dict)[^\]]*\]"  # the source of a sense
    r"|[{}]"  # the marks around a cross-reference
)
# An empty line, or the start of one of WordNet's numbered senses.
_BETWEEN_PASSAGES = re.compile(r"\n\s*\n|\n\s+(?=(?:(?:n|v|adj|adv) )?\d+: )")


class Text(NamedTuple):
    title: str
    body: str


def make(debian: Debian, folder: Path) -> None:
    """Both files are shuffled, so that the first lines of either are a fair sample of it."""
    entries = []
    for package in _DICTIONARIES:
        files = {Path(name).suffix: data for name, data in debian.files(package, r"/dictd/.*\.(?:index|dz)$")}
        entries += dictd_entries(files[".index"], files[".dz"])
    pages = [
        Text(Path(name).name.partition(".")[0], data.decode(errors="replace"))
        for package, pattern in _MANUALS.items()
        for name, data in debian.files(package, pattern)
    ]
    chance = random.Random(SEED)
    for name, texts in {"passages": passages([*entries, *pages]), "entries": entries}.items():
        chance.shuffle(texts)
        records = ({"_id": str(at), "title": text.title, "text": one_line(text.body)} for at, text in enumerate(texts))
        write_records(folder / f"{name}.jsonl", records)
    queries = random_queries(entries[:QUERIED_ENTRIES], QUERIES, chance)
    write_queries(folder / "queries.jsonl", {str(at): query for at, query in enumerate(queries)})


def dictd_entries(index: bytes, data: bytes) -> Iterator[Text]:
    """Each entry once, under the first headword that leads to it. Those that start with 00 describe the file."""
    titles: dict[tuple[int, int], str] = {}
    for headword, start, size, *_ in (line.split("\t") for line in index.decode(errors="replace").splitlines()):
        if not headword.startswith("00"):
            titles.setdefault((_number(start), _number(size)), headword)
    for start, size in sorted(titles):
        yield Text(titles[start, size], _NOT_PROSE.sub("", data[start : start + size].decode(errors="replace")))


def _number(digits: str) -> int:
    """dictd writes a number in the digits of Base64, where A is zero."""
    return int.from_bytes(base64.b64decode(digits.rjust(8, "A")))


def passages(texts: Iterable[Text]) -> list[Text]:
    """The distinct paragraphs that are mostly words, and so not code or tables."""
    found: dict[str, Text] = {}
    for text in texts:
        for paragraph in map(one_line, _BETWEEN_PASSAGES.split(text.body)):
            are_words = [token.strip(".,;:").isalpha() for token in paragraph.split()]
            if len(are_words) >= SHORTEST_PASSAGE and sum(are_words) >= 0.6 * len(are_words):
                found.setdefault(paragraph, Text(text.title, paragraph))
    return list(found.values())


def random_queries(texts: list[Text], count: int, chance: random.Random) -> list[str]:
    """Each is a few words of one text, from among those that under 5% of the texts have."""
    vocabularies = [set(re.findall("[a-z]{3,}", text.body.lower())) for text in texts]
    counts = Counter(word for words in vocabularies for word in words)
    common = {word for word, holders in counts.items() if 20 * holders >= len(texts)}
    choices = [rare for words in vocabularies if len(rare := words - common) > LONGEST_QUERY]
    chosen = chance.sample(choices, count)
    return [" ".join(chance.sample(sorted(words), chance.randint(2, LONGEST_QUERY))) for words in chosen]
