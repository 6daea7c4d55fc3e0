"""The formats of the classic test collections: TREC's loose SGML, and SMART."""

import html
import re
from collections.abc import Iterator

from trsm_search.sources.columns import BadRecordError
from trsm_search.sources.files import Record, SourceFile
from trsm_search.sources.htmltext import html_page

TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]*+)[^<>]*>")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_HUGE_REFERENCE = re.compile(r"&#\d{100,};?")  # Python raises on a number of thousands of digits
_ATTRIBUTE_ID = re.compile(r"""\s(?:id|docno|number|num)\s*=\s*["']?([^"'\s>]+)""", re.I)
_TITLES = ("title", "headline", "head", "hl", "ti", "doctitle")
_BODIES = ("lp", "leadpara", "summary", "abstract", "text", "body", "content", "supplem")
_TOPIC_LABEL = re.compile(r"^(?:number|topic|description|narrative)\s*:\s*", re.I)
_SMART_FIELDS = {"T": "title", "W": "text", "A": "author", "B": "source", "K": "keywords", "C": "codes", "N": "note"}
_SMART_MARK = re.compile(r"\.(?:I(?:[ \t]+(\S+))?|([A-Z]))\s*$")


def without_zeros(name: str) -> str:
    """Topic 051 is 51 in its judgements."""
    return name.lstrip("0") or "0" if name.isdecimal() else name


def trec_documents(file: SourceFile) -> Iterator[Record]:
    for line, tag, body in _elements(file, "doc"):
        fields, loose = _children(body)
        texts = [untagged(fields.pop(name)) for name in _BODIES if name in fields]
        if "html" in fields:  # a crawled page
            try:
                page = html_page(fields.pop("html"))
            except BadRecordError as error:
                file.bad(str(error), line)
                continue
            fields.setdefault("title", html.escape(page["title"]))
            texts.append(page["text"])
        record = {name: untagged(value) for name, value in fields.items() if name != "dochdr"}
        named = _ATTRIBUTE_ID.search(tag)
        name = record.pop("docno", None) or (named and named[1]) or record.pop("docid", None) or record.get("id")
        title = " ".join(record.pop(each, "") for each in _TITLES)
        # Where nothing is marked as the text, all of it is, inside other elements or not.
        texts = [*texts, untagged(loose)] if texts else [untagged(loose), *record.values()]
        yield line, record | {"id": name, "title": title, "text": texts}


def trec_topics(file: SourceFile) -> Iterator[Record]:
    if not re.search(r"<top(?:ic)?[\s>]", file.head, re.I):  # Some collections write their queries as documents.
        for line, record in trec_documents(file):
            yield line, record | {"text": "\n".join(record["text"]).strip() or record["title"]}
        return
    for line, tag, body in _elements(file, "top|topic"):
        # Topics seldom close their tags, so a field runs to the next tag.
        parts = TAG.split(uncommented(body))
        record = {
            name.lower(): _TOPIC_LABEL.sub("", untagged(text))
            for closing, name, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
            if not closing
        }
        named = _ATTRIBUTE_ID.search(tag)
        yield line, record | {"id": without_zeros(record.pop("num", named[1] if named else ""))}


def smart_records(file: SourceFile) -> Iterator[Record]:
    start, size, name, field = 0, 0, "", "text"
    fields: dict[str, list[str]] = {}

    def record() -> Record:
        fields.pop("X", None)  # the numbers of cited documents
        return start, {"id": name, "text": ""} | {key: "".join(lines).strip() for key, lines in fields.items()}

    for number, line in file.lines():
        mark = _SMART_MARK.match(line)
        if mark and mark[2]:
            field = _SMART_FIELDS.get(mark[2], mark[2])
        elif mark:
            if start:
                yield record()
            start, size, name, field, fields = number, 0, without_zeros(mark[1] or ""), "text", {}
        elif start:
            fields.setdefault(field, []).append(line.rstrip() + "\n")
            size += len(line)
            file.check_size(size, start)
        elif line.strip():
            file.bad("this text comes before the first .I line.", number)
    if start:
        yield record()


def _elements(file: SourceFile, names: str) -> Iterator[tuple[int, str, str]]:
    """The line, opening tag and content of each element with one of the names."""
    boundary = re.compile(rf"(</?(?:{names})(?:\s[^<>]*)?>)", re.I)
    start, size, tag = 0, 0, ""
    content: list[str] = []
    for number, line in file.lines():
        for index, piece in enumerate(boundary.split(line)):
            if index % 2 == 0 and tag:
                content.append(piece)
                size += len(piece)
                file.check_size(size, start)
            elif index % 2 == 0:
                if re.sub("<[^<>]*>", "", piece).strip():
                    file.bad(f"this text is outside any <{names.partition('|')[0].upper()}> element.", number)
            elif piece.startswith("</"):
                if tag:
                    yield start, tag, "".join(content)
                tag = ""
            else:
                if tag:
                    file.bad(f"{tag} is not closed before the next one opens.", start)
                start, size, tag, content = number, 0, piece, []
    if tag:
        file.bad(f"{tag} is never closed; the file may be cut short.", start)


def _children(body: str) -> tuple[dict[str, str], str]:
    """The outermost elements' content by name, and the text between them. An unclosed one ends at the next tag."""
    body = uncommented(body)
    tags = list(TAG.finditer(body))
    closers: dict[int, int] = {}
    nearest: dict[str, int] = {}
    for index in reversed(range(len(tags))):
        closing, name = tags[index].groups()
        if closing:
            nearest[name.lower()] = index
        elif name.lower() in nearest:
            closers[index] = nearest[name.lower()]

    fields: dict[str, list[str]] = {}
    loose, at = [], 0
    for index, tag in enumerate(tags):
        name = tag[2].lower()
        if tag.start() < at or tag[1] or (index not in closers and name not in ("docno", *_TITLES, *_BODIES)):
            continue
        loose.append(body[at : tag.start()])
        if index in closers:
            end, at = tags[closers[index]].span()
        elif name == "docno":
            end = at = tag.end() + len(re.split(r"(?<=\S)\s|<", body[tag.end() : tag.end() + 1100], maxsplit=1)[0])
        else:
            end = at = tags[index + 1].start() if index + 1 < len(tags) else len(body)
        fields.setdefault(name, []).append(body[tag.end() : end])
    return {name: "\n".join(parts) for name, parts in fields.items()}, "\n".join([*loose, body[at:]])


def uncommented(markup: str) -> str:
    return _COMMENT.sub(" ", _CDATA.sub(lambda section: html.escape(section[1]), markup))


def untagged(markup: str) -> str:
    return html.unescape(_HUGE_REFERENCE.sub(" ", TAG.sub(" ", markup))).strip()
