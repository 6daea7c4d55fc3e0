"""The files that are attached to a message, as documents of their own."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from trsm_search.errors import InputError, UnreadableError
from trsm_search.sources.columns import BadRecordError
from trsm_search.sources.files import Place, SourceFile
from trsm_search.sources.formats import binary_format, format_of
from trsm_search.sources.mime import Attachment
from trsm_search.sources.pages import PAGE_READERS
from trsm_search.sources.records import Document, RecordReader

_SHARED_COLUMNS = ("from", "to", "cc", "date", "subject")
# Nearly every archive has hundreds of these, and no one expects their text.
_UNREPORTED = (".png", ".jpg", ".jpeg", ".gif", ".ics", ".vcf", ".asc", ".sig")


def attached_documents(
    file: SourceFile, line: Place, message: Document, attachments: Iterable[Attachment], pages: RecordReader
) -> Iterator[Document]:
    """No one can mend an attachment, so one that cannot be read is reported and never stops a run."""
    shared = {name: message.extra[name] for name in _SHARED_COLUMNS if name in message.extra}
    uses = Counter[str]()
    for attachment in attachments:
        if attachment.name.lower().endswith(_UNREPORTED) or not attachment.data:
            continue
        name = f"{message.id}/{attachment.name}"
        uses[name] += 1
        try:
            page = _page(file.attachment(*attachment))
            page |= shared | {"title": page.get("title") or attachment.name, "attached-to": message.id}
            yield pages.page(page, name if uses[name] == 1 else f"{name}#{uses[name]}")
        except (InputError, BadRecordError, UnicodeError) as error:
            problem = f"the attachment {attachment.name!r} was left out: {getattr(error, 'problem', error)}"
            note = UnreadableError(file.path, problem, line)
            note.ids_start = name
            file.on_note(note)


def _page(file: SourceFile) -> dict[str, Any]:
    """A table is one document here, since it is the attachment that a reader looks for."""
    format = binary_format(file) or format_of(file)
    if format not in (*PAGE_READERS, "csv", "tsv"):
        raise file.unreadable(f"it holds records in the format {format}; save it, and index it as a file.")
    return PAGE_READERS.get(format, PAGE_READERS["text"])(file)
