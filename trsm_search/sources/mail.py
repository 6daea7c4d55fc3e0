"""Messages from mbox and .eml files."""

import re
from collections import Counter
from collections.abc import Iterator
from email.errors import MessageError
from email.message import Message
from email.utils import getaddresses, parseaddr
from typing import Any

from trsm_search.sources.files import Record, SourceFile
from trsm_search.sources.mime import Contents, header_text, parse_message
from trsm_search.sources.replies import own_words
from trsm_search.sources.values import written_date

#: The key, in a message's record, of the name, the bytes and the encoding of each attached file.
ATTACHED = "\0attached"
# Archives often leave "From " unescaped in a body, so the line must hold a time as well. Thunderbird's has none.
_DATED, _BARE = r"From \S.{0,300}? \d\d?:\d\d(?::\d\d)? .{0,20}\d{4}", r"From -? ?\n"
STARTS_MESSAGE = f"(?:{_DATED}|{_BARE}[\\w-]+:)"
_ESCAPED_FROM = re.compile(rb">+From ")
_REPLY, _FORWARD = "re|aw|sv|antw|bls", "fwd?|wg|tr|rv|enc|trs|doorst"
_SUBJECT_PREFIXES = re.compile(rf"^(?:\s*(?:(?:{_REPLY}|{_FORWARD})\s*:|\[[^\] ]{{1,40}}\]))+", re.I)
_AFTER_LIST_NAME = r"(?:\s*\[[^\] ]{1,40}\])*\s*"
_IS_REPLY = re.compile(rf"{_AFTER_LIST_NAME}(?:{_REPLY})\s*:", re.I)
_IS_FORWARD = re.compile(rf"{_AFTER_LIST_NAME}\[?(?:{_FORWARD})\s*:|.*\(fwd\)$", re.I)
# The other headers trace a message's route, or like Bcc are not meant for its readers.
_COLUMNS = ("subject", "from", "date", "keywords", "reply-to", "in-reply-to", "list-id", "newsgroups", "organization")


def mail_records(file: SourceFile, seen: Counter[str], *, mbox: bool, keep_quotes: bool) -> Iterator[Record]:
    """The messages. Archives do repeat Message-IDs and their owners cannot mend that, so repeats are numbered."""
    encoding = "utf-8" if file.encoding.startswith("utf-16") else file.encoding
    repeats = []
    for line, data in _messages(file, mbox):
        try:
            message = parse_message(data)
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
    # Thunderbird has changed its separator, so one of its mailboxes may have both.
    has_bare = re.search(rf"^(?:{_BARE}[\w-]+|X-Mozilla-Status):", file.head, re.M)
    separator = re.compile((f"{_DATED}|{_BARE}" if has_bare else _DATED).encode())
    for number, line in file.byte_lines():  # Each part of each message names its own encoding.
        if mbox and separator.match(line):
            if message:
                yield start, bytes(message)
            start, message = number, bytearray()
        if message or line.strip():
            message += line[1:] if mbox and _ESCAPED_FROM.match(line) else line
            file.check_size(len(message), start)
    if message:
        yield start, _unwrapped(bytes(message)) if file.suffix == ".emlx" else bytes(message)


def _unwrapped(data: bytes) -> bytes:
    """Apple Mail writes a message's length on a line above it, and settings of its own below."""
    length, _, rest = data.partition(b"\n")
    return rest[: int(length)] if re.fullmatch(rb"\d{1,10}\s*", length) else data


def _record(message: Message, encoding: str, keep_quotes: bool) -> dict[str, Any]:
    headers: dict[str, Any] = {name: header_text(message.get(name, ""), encoding) for name in _COLUMNS}
    if not written_date(headers["date"]):  # One sender's slip must not make text of the whole archive's dates.
        headers["unread-date"] = headers.pop("date")
    contents, subject = Contents(message, encoding), headers["subject"]
    text = "\n\n".join(contents.texts)
    if not keep_quotes:
        # Pipermail writes "jo at example.org (Jo Bloggs)".
        name = parseaddr(headers["from"][:300].replace(" at ", "@"))[0]
        is_reply = bool(_IS_REPLY.match(subject) or "in-reply-to" in message or "references" in message)
        text = own_words(text, name, is_reply=is_reply, is_forward=bool(_IS_FORWARD.match(subject)))
    record = {
        "id": header_text(message.get("message-id", ""), encoding).strip("<>"),
        "title": _SUBJECT_PREFIXES.sub("", subject).strip(),
        "text": "\n\n".join(filter(None, [text, *contents.forwarded])),
        "topics": header_text(message.get("x-gmail-labels", ""), encoding),
        **headers,
        "to": _people(message, "to", encoding),
        "cc": _people(message, "cc", encoding),
        "attachments": [attachment.name for attachment in contents.attachments],
        ATTACHED: contents.attachments,
    }
    return {column: value for column, value in record.items() if value or column == "text"}


def _people(message: Message, header: str, encoding: str) -> list[str]:
    """Addresses are split before their names are decoded, since an encoded name may hold a comma."""
    values = [each if isinstance(each, str) else header_text(each, encoding) for each in message.get_all(header, [])]
    people = [(header_text(name, encoding), address) for name, address in getaddresses(values) if address]
    written = [f"{name} <{address}>" if name else address for name, address in people]
    return written or list(filter(None, (header_text(value, encoding) for value in values)))
