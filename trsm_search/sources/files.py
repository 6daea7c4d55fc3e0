"""One open file: decompressed, decoded, and read as a stream within our limits."""

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import IO, Any

from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

from trsm_search.errors import InputError, MissingExtraError, OptionError, UnreadableError

#: The most characters in a line, a record, a message, or a file that is one document.
LONGEST_RECORD = 32_000_000
#: The most bytes in a PDF or an office file, and in all that it unpacks to.
LARGEST_UNPACKED = 500_000_000
CHUNK = 1 << 20
_HEAD_BYTES = 1 << 16

StrPath = str | PathLike[str]
Report = Callable[[InputError], None]
#: Where a record starts: its line, a place in words such as "item 3", or None if it is the whole file.
Place = int | str | None
#: A record's place, and its columns.
Record = tuple[Place, dict[str, Any]]

# NUL, or a byte that did not decode and was escaped as a surrogate.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_CONTROL = re.compile("[\x01-\x07\x0e-\x19]")


def fail(error: InputError) -> None:
    raise error


def log_note(note: InputError) -> None:
    logging.getLogger("trsm_search").warning(note)


class SourceFile:
    """A file being read. `head` is its beginning, from which the format is told; read the rest in one way only."""

    encoding_advice = "name its encoding, as in --encoding windows-1252"

    def __init__(self, path: Path, stream: IO[bytes], encoding: str | None, on_bad: Report, on_note: Report) -> None:
        self.path, self._on_bad, self.on_note = path, on_bad, on_note
        self.is_reported = False  # whether the user has been told anything about it
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        self.head_bytes = stream.read(_HEAD_BYTES)
        self._bytes = io.BufferedReader(_Replay(self.head_bytes, stream), _HEAD_BYTES)
        self.encoding = _encoding_of(self.head_bytes, encoding)
        self.head = re.sub("\r\n?", "\n", self.head_bytes.decode(self.encoding, "replace").removeprefix("\ufeff"))

    @property
    def is_binary(self) -> bool:
        start = self.head[:1024]
        return "\0" in start or start.startswith(("%PDF-", "{\\rtf", "%!PS")) or len(_CONTROL.findall(start)) > 20

    def error(self, problem: str, line: Place = None) -> InputError:
        return InputError(self.path, problem, line)

    def unreadable(self, problem: str) -> UnreadableError:
        return UnreadableError(self.path, problem)

    def library(self, name: str) -> Any:
        """A module of the [documents] extra, which this file cannot be read without."""
        try:
            return import_module(name)
        except ImportError:
            raise self.unreadable(str(MissingExtraError("reading this file", "documents"))) from None

    def attachment(self, name: str, data: bytes, encoding: str | None) -> "SourceFile":
        """A file that is inside this one."""
        path = Path(f"{self.path}/{name}")
        return SourceFile(path, io.BytesIO(data), encoding, self._on_bad, self.on_note)

    def bad(self, problem: str, line: Place) -> None:
        """Report a record that cannot be used. If this returns, the caller goes on to the next."""
        self.is_reported = True
        self._on_bad(self.error(problem, line))

    def note(self, problem: str, line: Place = None) -> None:
        """Report something that the user should know, although nothing needs mending."""
        self.is_reported = True
        self.on_note(self.error(problem, line))

    def check_size(self, size: int, line: Place) -> None:
        if size > LONGEST_RECORD:
            raise self.error(f"this record is over the limit of {LONGEST_RECORD:,} characters; split it.", line)

    def check_unpacked(self, size: int) -> None:
        if size > LARGEST_UNPACKED:
            raise self.unreadable(f"this file is, or unpacks to, over the limit of {LARGEST_UNPACKED:,} bytes.")

    def data(self) -> bytes:
        """All of a binary file."""
        if self.path.is_file():
            self.check_unpacked(self.path.stat().st_size)
        whole = io.BytesIO()
        while chunk := self._bytes.read(CHUNK):
            whole.write(chunk)
            self.check_unpacked(whole.tell())
        return whole.getvalue()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number. Every kind of line ending becomes a line feed."""
        with self._decoded() as text:
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_RECORD + 1), ""), 1):
                self.check_size(len(line), number)
                yield number, self._checked(line, number).removeprefix("\ufeff")

    def byte_lines(self) -> Iterator[tuple[int, bytes]]:
        """Like `lines`, but not decoded. UTF-16 is given as UTF-8."""
        wide = self.encoding.startswith("utf-16")
        with io.TextIOWrapper(self._bytes, self.encoding if wide else "latin-1") as text:
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_RECORD + 1), ""), 1):
                self.check_size(len(line), number)
                yield number, line.encode("utf-8" if wide else "latin-1").removeprefix(b"\xef\xbb\xbf")

    def chunks(self) -> Iterator[str]:
        """The text in pieces, for formats that may be one enormous line."""
        line = 1
        with self._decoded() as text:
            for index, chunk in enumerate(iter(lambda: text.read(CHUNK), "")):
                yield self._checked(chunk if index else chunk.removeprefix("\ufeff"), line)
                line += chunk.count("\n")

    def text(self) -> str:
        whole = ""
        for chunk in self.chunks():
            whole += chunk
            self.check_size(len(whole), 1)
        return whole

    def _decoded(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self._bytes, self.encoding, errors="surrogateescape")

    def _checked(self, text: str, line: int) -> str:
        found = _NOT_TEXT.search(text) if "\0" in text or not text.isascii() else None
        if not found:
            return text
        line += text.count("\n", 0, found.start())
        if found[0] == "\0":
            raise self.error("this holds binary data (a NUL byte), not text.", line)
        raise self.error(f"this is not {self.encoding} text; {self.encoding_advice}.", line)


class _Replay(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def codec_of(label: str | None) -> str | None:
    """Python's name for the encoding that browsers take a label to mean."""
    name = resolve_encoding(label) if label else None
    return None if name in ("replacement", "x-user-defined") else name


def _encoding_of(start: bytes, option: str | None) -> str:
    if by_mark := read_bom(start)[0]:
        return by_mark
    declared = html_body_declared_encoding(start) if start.lstrip().startswith(b"<") else None
    named = [name for name in (declared != "replacement" and declared, codec_of(option)) if name]
    if len(set(named)) == 2 and "utf-8" in named:
        # The option is for a whole run, and a declaration may be wrong. Other text is all but never valid UTF-8.
        if "\ufffd" not in codecs.getincrementaldecoder("utf-8")("replace").decode(start, len(start) < _HEAD_BYTES):
            return "utf-8"
        named.remove("utf-8")
    return named[0] if named else "utf-8"


def check_encoding(encoding: str | None) -> None:
    if encoding is not None and not codec_of(encoding):
        raise OptionError("encoding", "a standard label such as utf-8, windows-1252, latin1 or shift_jis", encoding)


@contextmanager
def open_source(
    path: StrPath, encoding: str | None = None, on_bad: Report = fail, on_note: Report = lambda note: None
) -> Iterator[SourceFile]:
    """Open a file, gzipped or not. A failure to read it, now or later, becomes an InputError."""
    check_encoding(encoding)
    try:
        with Path(path).open("rb") as raw:
            stream: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
            yield SourceFile(Path(path), stream, encoding, on_bad, on_note)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(path, f"the gzip data is damaged or cut short ({error}).") from error
    except UnicodeError as error:
        raise InputError(path, f"the text is damaged or cut short ({error}).") from error
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror or error}).") from error
