"""The parts of a mail message: what its sender wrote, the messages that it forwards, and the files attached."""

import mimetypes
import re
from email import message_from_bytes
from email.header import Header, decode_header
from email.message import Message
from email.policy import Compat32
from typing import NamedTuple

from trsm_search.sources.files import codec_of
from trsm_search.sources.htmltext import html_mail

_FORWARDED_HEADERS = ("From", "Date", "Subject")
_LONGEST_CONTENT_HEADER = 4000
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature", "x-vcard")


class _Policy(Compat32):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        """The library takes quadratic time over a header's parameters, and no real header has thousands."""
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_LONGEST_CONTENT_HEADER] if name.lower().startswith("content-") else value


def parse_message(data: bytes) -> Message:
    return message_from_bytes(data, policy=_Policy())


class Attachment(NamedTuple):
    name: str
    data: bytes
    encoding: str | None


class Contents:
    """`encoding` is that of the parts which name none."""

    def __init__(self, message: Message, encoding: str) -> None:
        self.forwarded: list[str] = []
        self.attachments: list[Attachment] = []
        self._encoding = encoding
        self.texts = self._texts(message)

    def _texts(self, part: Message) -> list[str]:
        if not part.is_multipart():
            return self._single(part)
        children = [child for child in part.get_payload() if isinstance(child, Message)]
        if part.get_content_maintype() == "message":
            for child in children:
                self._forward(child)
            return []
        versions = [self._texts(child) for child in children]
        if part.get_content_subtype() != "alternative":
            return [text for texts in versions for text in texts]
        # The plainest version comes first, but it may say only that the message is in HTML.
        sizes = [sum(len(text.split()) for text in texts) for texts in versions]
        return next((texts for texts, size in zip(versions, sizes, strict=True) if 2 * size >= max(sizes)), [])

    def _forward(self, message: Message) -> None:
        named = (name for name in _FORWARDED_HEADERS if name in message)
        self.forwarded.append("\n".join(f"{name}: {header_text(message[name], self._encoding)}" for name in named))
        self.forwarded.extend(self._texts(message))

    def _single(self, part: Message) -> list[str]:
        payload, kind, charset = part.get_payload(decode=True), part.get_content_subtype(), part.get_content_charset()
        data, name = payload if isinstance(payload, bytes) else b"", part.get_filename()
        if kind in _SIGNATURES:
            return []
        if name and name.lower().endswith(".eml"):
            self._forward(parse_message(data))
            return []
        # Archives strip the parts from a multipart message, and leave its header over plain text.
        is_text = part.get_content_maintype() in ("text", "multipart") and kind not in ("calendar", "rtf")
        if name or not is_text or part.get_content_disposition() == "attachment":
            name = header_text(name or "", self._encoding)
            name = name or f"attachment{mimetypes.guess_extension(part.get_content_type()) or ''}"
            self.attachments.append(Attachment(name, data, codec_of(charset) or self._encoding))
            return []
        text = re.sub("\r\n?", "\n", _decoded(data, charset, self._encoding))
        if str(part.get_param("delsp")).lower() == "yes":  # The space before such a break may be inside a word.
            text = re.sub(r"(?<!^--) \n(?:>+ ?)?", "", text, flags=re.M)
        return [html_mail(text) if kind == "html" else text]


def header_text(value: str | Header, encoding: str) -> str:
    # The library drops the space of a folded line that follows an encoded word.
    parts = decode_header(" ".join(value[:10_000].split()) if isinstance(value, str) else value)
    text = "".join(part if isinstance(part, str) else _decoded(part, charset, encoding) for part, charset in parts)
    return " ".join(text.split())


def _decoded(data: bytes, charset: str | None, encoding: str) -> str:
    """Mail has some encodings that browsers refuse, such as UTF-7, and names that stand for none."""
    try:
        return data.decode(codec_of(charset) or charset or encoding, "replace")
    except (LookupError, UnicodeError):
        return data.decode(encoding, "replace")
