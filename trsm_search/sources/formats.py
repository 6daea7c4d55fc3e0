"""Tell a file's format from its name and its beginning."""

import re

from trsm_search.sources.files import SourceFile
from trsm_search.sources.mail import STARTS_MESSAGE

_BY_SUFFIX = {
    ".md": "markdown", ".markdown": "markdown", ".mdown": "markdown", ".mdx": "markdown", ".rst": "rst",
    ".ipynb": "ipynb", ".html": "html", ".htm": "html", ".xhtml": "html", ".json": "json", ".jsonl": "jsonl",
    ".ndjson": "jsonl", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".mbox": "mbox", ".mbx": "mbox", ".eml": "eml",
    ".emlx": "eml", ".mht": "eml", ".mhtml": "eml", ".trec": "trec", ".rmd": "markdown", ".qmd": "markdown",
}  # fmt: skip

# These formats go by many names, .txt among them.
_BY_CONTENT = {
    "trec": re.compile(r"\s*(?:<[^<>]*>\s*){0,8}<(?:doc|top|topic)[\s>]", re.I),
    "smart": re.compile(r"\s*\.I[ \t]+\S+\s*\n\.[A-Z]\s"),
    "mbox": re.compile(r"\s*" + STARTS_MESSAGE),
    "html": re.compile(r"\s*(?:<\?xml[^<>]*>\s*|(?><!--.*?-->)\s*){0,4}<(?:!doctype\s+html|html)[\s>]", re.I | re.S),
    "xml": re.compile(r"\s*<(?:\?xml|!doctype)\s", re.I),
    "jsonl": re.compile(r'\s*\{\s*"[^\n]*\}[ \t]*(?:\n\s*\{|\s*\Z)'),
    "json": re.compile(r'\s*\[\s*\{\s*"'),
    # What a spreadsheet saves as "Text (tab delimited)".
    "tsv": re.compile(r'(?=[^\n]*\t)(?:[^\n]*\t)?"?(?:text|body|contents?|abstract|description)"?[\t\n]', re.I),
    "csv": re.compile(
        r'(?:"?\w[\w ]{0,30}"?[,;|])+"?(?:text|body|contents?|abstract|description)"?(?:[,;|]\S|\n)', re.I
    ),
}
_MAIL_HEADER = re.compile(r"^(?:message-id|received|mime-version):", re.I | re.M)
_XML_SUFFIXES = (".xml", ".sgm", ".sgml", ".rss", ".atom")

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OFFICE_SUFFIXES = (
    *(".docx", ".docm", ".dotx", ".doc", ".odt", ".ott", ".rtf", ".epub"),
    *(".pptx", ".pptm", ".ppsx", ".potx", ".ppt", ".pps", ".odp", ".otp"),
    *_WORKBOOK_SUFFIXES,
)
# Pictures that would otherwise pass for text.
_PICTURE_SUFFIXES = (".svg", ".svgz", ".xpm", ".xbm", ".pbm", ".pgm", ".ppm", ".dia", ".fig", ".drawio")
_OFFICE_ARCHIVE = re.compile(rb"PK\x03\x04.{26}(?:mimetypeapplication/|\[Content_Types\]\.xml|_rels/)", re.S)
_FLAT_OFFICE = re.compile(r"\s*<\?xml[^<>]*>\s*<(?:\?mso-application|office:document)\s")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # the container of the older Microsoft formats, and of encrypted newer ones

# What files of many records begin with, in formats that we do not read.
_UNSPLIT = {
    "a calendar or an address book": re.compile(r"\s*BEGIN:V(?:CALENDAR|CARD)", re.I),
    "a bibliography": re.compile(r"(?:\s*%.*\n)*+\s*(?:@[a-zA-Z]+\{[^\s,]+,|TY  - |PMID- )"),
    "a web archive": re.compile(r"WARC/\d"),
    "a database dump": re.compile(
        r"(?:--|/\*|BEGIN|PRAGMA|CREATE|SET)(?s:.*?)\n(?:INSERT INTO |COPY \S+ .*FROM stdin)"
    ),
    "a list in YAML": re.compile(r"(?:(?:#.*|---|\w+:|)\n){0,50}+( *)- (\w+:) .*\n(?:\1  .*\n|\n)++\1- \2 "),
    "a series of YAML documents": re.compile(r"(?:---\n)?(\w+:) .*\n(?:(?:\w+:| ).*\n)++\n*---\n\1 "),
    "a map of records in YAML": re.compile(
        r"(?:(?:#.*|---|)\n){0,50}+[\w.-]+:\n( +\w+:) .*\n(?: .*\n|\n)++[\w.-]+:\n\1 "
    ),
    "a list in TOML": re.compile(r"(?:(?:#.*|[\w.-]+ *=.*|)\n){0,50}+(\[\[[\w.-]+\]\]\n)(?s:.*?)\n\1"),
    "a catalogue of translations": re.compile(r'(?:#.*\n|\n)*+msgid "'),
    "JSON": re.compile(r'\s*\{\s*\n\s*"[^"\n]*"\s*:'),
}
_ADVICE = {"JSON": "read it with --format json", "a table": "read it with --format csv"}
_DELIMITED = (r"(?<=\S)\t", r";(?=\S)", r",(?=\S)(?!\d{3}\b)", r"(?<=\S)\|(?=\S)")
_TABLE_ROWS = 10


def format_of(file: SourceFile) -> str:
    """The format of a file of text."""
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    for name, pattern in _BY_CONTENT.items():
        if pattern.match(file.head):
            return name
    # Maildir and news spools keep a message in a file with no extension.
    if re.match(r"[\w-]+: ", file.head) and _MAIL_HEADER.search(file.head.partition("\n\n")[0]):
        return "eml"
    # Web applications often export a table or a report as a piece of HTML, under the name of an office file.
    if file.suffix in _OFFICE_SUFFIXES and file.head.lstrip().startswith("<"):
        return "html"
    return "xml" if file.suffix in _XML_SUFFIXES else "text"


def binary_format(file: SourceFile) -> str | None:
    """Either "pdf" or "office", or None for text. Any other file is refused."""
    start = file.head_bytes
    if start.lstrip().startswith(b"%PDF-") or file.suffix == ".pdf":
        return "pdf"
    if (
        start.startswith(b"{\\rtf")
        or _OFFICE_ARCHIVE.match(start)
        or (file.suffix in _OFFICE_SUFFIXES and file.is_binary)
    ):
        return "office"
    if start.startswith(_COMPOUND_FILE) and file.suffix == ".msg":
        raise file.unreadable("Outlook's .msg format cannot be read; save the message as .eml.")
    if _FLAT_OFFICE.match(file.head):
        raise file.unreadable("an office file that is saved as one XML file cannot be read; save it in the usual way.")
    if file.suffix in _PICTURE_SUFFIXES:
        raise file.unreadable("this is a picture, which has no text that we can read.")
    if file.is_binary:
        raise file.unreadable("this is a binary file of a kind that we cannot read, or text that holds a NUL byte.")
    return None


def has_own_ids(name: str) -> bool:
    """Whether the ids of a file's documents may come from its contents, so that its name does not tell them."""
    return name.lower().endswith((*_WORKBOOK_SUFFIXES, *_XML_SUFFIXES))


def check_is_prose(file: SourceFile) -> None:
    """Refuse to take a file of many records for one text."""
    kind = next((kind for kind, pattern in _UNSPLIT.items() if pattern.match(file.head)), None)
    if not kind and _is_table(file.head.split("\n", _TABLE_ROWS)[:_TABLE_ROWS]):
        kind = "a table"
    if kind:
        advice = _ADVICE.get(kind, "save it as CSV or JSON Lines")
        raise file.unreadable(f"this looks like {kind}; {advice}, or pass --format text to index it as one document.")


def _is_table(lines: list[str]) -> bool:
    """Whether each line has as many delimiters. In prose a space follows a comma, and a tab only starts a line."""
    rows = list(filter(None, lines))
    counts = ({len(re.findall(pattern, row)) for row in rows} for pattern in _DELIMITED)
    return len(rows) > 3 and len(lines) - len(rows) <= 1 and any(len(each) == 1 and each != {0} for each in counts)
