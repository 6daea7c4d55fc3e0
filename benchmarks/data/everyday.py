"""Judged sets of the kinds that people search every day: three manuals and a catalogue."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from lxml import html

from benchmarks.data.debian import Debian, stanzas
from benchmarks.data.layout import Record, one_line, write_collection, write_queries, write_rows

SEED = 1
MANUAL_QUERIES = 400
FEWEST_TAGGED = 10
SHORTEST_MISSPELLED = 5

#: The words of each entry in a manual's index, and where it links to.
Entries = Iterator[tuple[str, str]]

# The facets of debtags that say what a package is for. The others give its language, toolkit and the like.
_SUBJECT_TAG = re.compile(r"(?:accessibility|field|game|mail|network|security|use|works-with)::(?!TODO)")
_GENERATED_ENTRY = re.compile(r"PEP|RFC|Python Enhancement|environment variable|audit|.*\(")


def docbook_entries(index: html.HtmlElement) -> Entries:
    """An entry is a <dt>. The <dd> after it holds its subentries, and in some styles its links."""
    for term in index.iter("dt"):
        broader = (holder.getprevious() for holder in term.iterancestors("dd"))
        words = " ".join(one_line(each.text) for each in (*broader, term) if each is not None)
        yield from ((words, link) for link in term.xpath("(. | following-sibling::*[1]/self::dd/p)/a/@href"))


def sphinx_entries(index: html.HtmlElement) -> Entries:
    """Only those that an author wrote. Sphinx adds one for every function and class, which would outnumber them."""
    for item in index.xpath("//table[contains(@class, 'genindextable')]//li"):
        if links := [link for link in item.xpath("a/@href") if re.search("#(?:index|term)-", link)]:
            levels = (*item.iterancestors("li"), item)
            words = " ".join(one_line(level.text) or one_line(level[0].text_content()) for level in levels)
            if not _GENERATED_ENTRY.match(words):
                yield from ((words, link) for link in links)


@dataclass(frozen=True)
class Manual:
    """The queries are entries of the manual's index, and the answers are the pages that they link to."""

    package: str
    root: str  # the folder of its pages
    index: str
    entries: Callable[[html.HtmlElement], Entries]
    unwanted: str  # a pattern for the names of its indexes and contents, which would give the answers away

    def make(self, debian: Debian, folder: Path) -> None:
        shipped = debian.files(self.package, rf"/{re.escape(self.root)}/.*\.html$")
        pages = {path.partition(f"/{self.root}/")[2]: data for path, data in shipped}
        kept = sorted((name for name in pages if not re.search(self.unwanted, name)), key=lambda name: name.split("/"))
        for name in kept:
            (folder / "pages" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "pages" / name).write_bytes(pages[name])

        links = defaultdict[str, set[str]](set)
        for words, link in self.entries(html.fromstring(pages[self.index])):
            if link.partition("#")[0] in kept and re.search("[A-Za-z]{2}", words):
                links[one_line(words.replace(",", " "))].add(f"pages/{link}")
        chosen = random.Random(SEED).sample(sorted(links), min(MANUAL_QUERIES, len(links)))
        anchors = ((number, link) for number, query in enumerate(chosen, 1) for link in sorted(links[query]))
        write_rows(folder / "anchors.tsv", anchors)
        answers = {query: {link.partition("#")[0] for link in links[query]} for query in chosen}
        _write(folder, [_page_record(name, pages[name]) for name in kept], answers)


MANUALS = {
    "postgres": Manual("postgresql-doc-15", "postgresql-doc-15/html", "bookindex.html", docbook_entries, "bookindex"),
    "exim": Manual("exim4-doc-html", "spec_html", "ch-concept_index.html", docbook_entries, r"^(?!c)|_index\."),
    "python": Manual(
        "python3.11-doc", "python3.11/html", "genindex-all.html", sphinx_entries, "(gen|mod)index|^(search|contents)"
    ),
}


def _page_record(name: str, data: bytes) -> Record:
    """The text that other engines are given. It does not come from our reader, so a change there cannot move them."""
    page = html.fromstring(data)
    texts = page.xpath("//body//text()[not(ancestor::nav | ancestor::script | ancestor::style)]")
    return {"_id": f"pages/{name}", "title": one_line(page.findtext(".//title")), "text": one_line(" ".join(texts))}


def catalogue(debian: Debian, folder: Path) -> None:
    """The tagged packages' descriptions. A query is a tag's name, and its answers are the packages that have it."""
    tags = {each["Package"]: each["Tag"] for each in stanzas(debian.listing("Packages")) if "Tag" in each}
    translated = stanzas(debian.listing("Translations"))
    descriptions = {each["Package"]: each["Description-en"] for each in translated if each.get("Package") in tags}
    documents, tagged = [], defaultdict[str, set[str]](set)
    for package, description in sorted(descriptions.items()):
        summary, *lines = description.split("\n")
        text = one_line(" ".join(line for line in lines if line != " ."))  # which stands for an empty line
        documents.append({"_id": package, "title": f"{package}: {summary}", "text": text})
        for tag in tags[package].split(","):
            tagged[tag.strip()].add(package)

    [(_, vocabulary)] = debian.files("debtags", "/usr/share/debtags/vocabulary$")
    answers = {
        each["Description"].partition("\n")[0].strip(): tagged[each["Tag"]]
        for each in stanzas(vocabulary.decode())
        if _SUBJECT_TAG.match(each.get("Tag", "")) and len(tagged[each["Tag"]]) >= FEWEST_TAGGED
    }
    _write(folder, documents, answers)


def recorded_misspellings() -> dict[str, list[str]]:
    """For each word, the ways in which codespell's contributors have seen it misspelled."""
    found = defaultdict(list)
    for line in (resources.files("codespell_lib") / "data" / "dictionary.txt").read_text("utf-8").splitlines():
        typo, _, word = line.partition("->")
        if re.fullmatch("[A-Za-z]+", typo):
            found[word].append(typo)
    return dict(found)


def with_typos(queries: Mapping[str, str], misspellings: Mapping[str, list[str]]) -> dict[str, str]:
    """Each query with one word misspelled, if any of its words has a known misspelling."""
    chance, typed = random.Random(SEED), {}
    for name, query in queries.items():
        words = query.split()
        known = [
            at for at, word in enumerate(words) if len(word) >= SHORTEST_MISSPELLED and word.lower() in misspellings
        ]
        if known:
            at = chance.choice(known)
            typed[name] = " ".join([*words[:at], chance.choice(misspellings[words[at].lower()]), *words[at + 1 :]])
    return typed


def _write(folder: Path, documents: list[Record], answers: Mapping[str, set[str]]) -> None:
    queries = {str(number): query for number, query in enumerate(answers, 1)}
    judgements = {name: dict.fromkeys(sorted(answers[query]), 1) for name, query in queries.items()}
    write_collection(folder, documents, queries, judgements)
    write_queries(folder / "typos.jsonl", with_typos(queries, recorded_misspellings()))
