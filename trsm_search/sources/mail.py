"""Messages from mbox and .eml files."""

import re
from collections import Counter
from collections.abc import Iterator
from email import message_from_bytes
from email.errors import MessageError
from email.header import Header, decode_header
from email.message import Message
from email.utils import parseaddr
from typing import Any

import webencodings

from trsm_search.sources.files import Record, SourceFile
from trsm_search.sources.htmltext import html_page
from trsm_search.sources.replies import own_words

# Archives often leave "From " unescaped in a body, so the line must hold a time as well.
STARTS_MESSAGE = r"From \S.{0,300}? \d\d?:\d\d(?::\d\d)? .{0,20}\d{4}"
_SEPARATOR = re.compile(STARTS_MESSAGE.encode())
_ESCAPED_FROM = re.compile(rb">+From ")
_SUBJECT_PREFIXES = re.compile(r"^(?:\s*(?:(?:re|fwd?|aw|sv|bls|trs)\s*:|\[[^\] ]{1,40}\]))+", re.I)


def mail_records(file: SourceFile, seen: Counter[str], *, mbox: bool, keep_quotes: bool) -> Iterator[Record]:
    """The messages. Archives do repeat Message-IDs and their owners cannot mend that, so repeats are numbered."""
    encoding = "utf-8" if file.encoding.startswith("utf-16") else file.encoding
    repeats = []
    for line, data in _messages(file, mbox):
        try:
            message = message_from_bytes(data)
            record = _record(message, encoding, keep_quotes) if message.keys() else None
        except (MessageError, ValueError, RecursionError) as error:
            file.bad(f"this message cannot be decoded ({error}).", line)
            continue
        if not record:
            file.bad("this is not a mail message: it has no headers.", line)
            continue
        if name := record.get("id"):
            seen[name] += 1
            if seen[name] > 1:
                record["id"] = f"{name}#{seen[name]}"
                repeats.append(line)
        yield line, record
    if repeats:
        more = f", and in {len(repeats) - 1:,} later messages" if len(repeats) > 1 else ""
        file.note(f"an earlier Message-ID is repeated here{more}; repeats are kept, as ID#2 and so on.", repeats[0])


def _messages(file: SourceFile, mbox: bool) -> Iterator[tuple[int, bytes]]:
    start, message = 1, bytearray()
    for number, line in file.byte_lines():  # Each part of each message names its own encoding.
        if mbox and _SEPARATOR.match(line):
            if message:
                yield start, bytes(message)
            start, message = number, bytearray()
        if message or line.strip():
            message += line[1:] if mbox and _ESCAPED_FROM.match(line) else line
            file.check_size(len(message), start)
    if message:
        yield start, bytes(message)


def _record(message: Message, encoding: str, keep_quotes: bool) -> dict[str, Any]:
    headers = {name: _header(message.get(name, ""), encoding) for name in ("message-id", "subject", "from", "date")}
    body = re.sub("\r\n?", "\n", _body(message, encoding, keep_quotes))
    sender = headers["from"]
    # Pipermail writes "jo at example.org (Jo Bloggs)".
    name = parseaddr(sender[:300].replace(" at ", "@"))[0]
    record = {
        "id": headers["message-id"].strip("<>"),
        "title": _SUBJECT_PREFIXES.sub("", headers["subject"]).strip(),
        "text": body if keep_quotes else own_words(body, name),
        "keywords": _header(message.get("keywords", ""), encoding),
        "subject": headers["subject"],
        "from": sender,
        "date": headers["date"],
        "attachments": [_header(file, encoding) for part in message.walk() if (file := part.get_filename())],
    }
    return {column: value for column, value in record.items() if value or column == "text"}


def _decoded(data: bytes, charset: str | None, encoding: str) -> str:
    text: str = webencodings.decode(data, webencodings.lookup(charset or encoding) or "utf-8")[0]
    return text


def _header(value: str | Header, encoding: str) -> str:
    parts = decode_header(value[:10_000] if isinstance(value, str) else value)
    text = "".join(part if isinstance(part, str) else _decoded(part, charset, encoding) for part, charset in parts)
    return " ".join(text.split())


def _body(part: Message, encoding: str, keep_quotes: bool) -> str:
    if part.is_multipart():
        children = [child for child in part.get_payload() if isinstance(child, Message)]
        if part.get_content_subtype() == "alternative":
            children.sort(key=lambda child: child.get_content_type() != "text/plain")
            return next(filter(str.strip, (_body(child, encoding, keep_quotes) for child in children)), "")
        return "\n\n".join(filter(None, (_body(child, encoding, keep_quotes) for child in children)))
    # Archives strip the parts from a multipart message, and leave its header over plain text.
    if part.get_content_maintype() not in ("text", "multipart") or part.get_content_disposition() == "attachment":
        return ""
    data = part.get_payload(decode=True)
    text = _decoded(data if isinstance(data, bytes) else b"", part.get_content_charset(), encoding)
    return html_page(text, quotes=keep_quotes)["text"] if part.get_content_subtype() == "html" else text
