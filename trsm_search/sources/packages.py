"""The ZIP archive of XML parts that a modern office file is."""

import io
import posixpath
import zipfile
import zlib
from typing import Any
from urllib.parse import unquote

from lxml import etree

from trsm_search.sources.files import SourceFile
from trsm_search.sources.titles import stated_title

_MANIFEST = "META-INF/manifest.xml"
ENCRYPTED = "this file is encrypted; save a copy without its password."


def damaged(error: Exception) -> str:
    return f"this file is damaged or cut short ({str(error).rstrip('.'):.100})."


class Package:
    """An archive that is whole, not encrypted, and within our limit when it is unpacked."""

    def __init__(self, file: SourceFile, data: bytes) -> None:
        self._file = file
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
            file.check_unpacked(sum(entry.file_size for entry in self._archive.infolist()))
            # This also proves the sizes, and the libraries would pass over a damaged part in silence.
            if part := self._archive.testzip():
                raise zipfile.BadZipFile(f"{part} fails its checksum")
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError) as error:
            raise file.unreadable(damaged(error)) from None
        except RuntimeError:  # zipfile's way of asking for a password
            raise file.unreadable(ENCRYPTED) from None
        self._names = set(self._archive.namelist())
        # OpenOffice wrote manifests that are not well-formed, so this one is not parsed.
        is_locked = _MANIFEST in self._names and b":encryption-data" in self._archive.read(_MANIFEST)
        # An EPUB may scramble only its fonts.
        scrambled = (each.get("URI", "") for each in self.part("META-INF/encryption.xml").iter("{*}CipherReference"))
        if is_locked or any(name.endswith(("html", ".htm", ".xml")) for name in scrambled):
            raise file.unreadable(ENCRYPTED)

    @property
    def title(self) -> str:
        """The title in the file's properties."""
        return stated_title(
            self.part("docProps/core.xml").findtext("{*}title") or self.part("meta.xml").findtext("{*}meta/{*}title")
        )

    def part(self, name: str) -> Any:
        """The root element of a part, which is empty if there is no such part."""
        if name not in self._names:
            return etree.Element("missing")
        try:
            return etree.fromstring(self._archive.read(name), etree.XMLParser(resolve_entities=False))
        except etree.XMLSyntaxError as error:
            raise self._file.unreadable(damaged(error)) from None

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """In Office Open XML, the kind and the name of each part that a part refers to, by the reference's id."""
        folder, base = posixpath.split(name)
        return {
            each.get("Id"): (
                posixpath.basename(each.get("Type", "")),
                posixpath.normpath(posixpath.join("/", folder, unquote(each.get("Target", "")))).lstrip("/"),
            )
            for each in self.part(posixpath.join(folder, "_rels", f"{base}.rels")).iter("{*}Relationship")
        }
