"""The text of a presentation, slide by slide. It is read from the XML, since anydoc does not number the slides."""

from collections.abc import Iterable, Iterator
from typing import Any

from trsm_search.sources.outlines import Prose
from trsm_search.sources.packages import Package

#: The title of a slide, and its other paragraphs with the speaker's notes.
Slide = tuple[str, list[str]]

# Placeholders that repeat on every slide, as PowerPoint and OpenDocument name them.
_REPEATED = {"sldNum", "dt", "ftr", "hdr", "page-number", "date-time", "footer", "header"}
_TITLES = {"title", "ctrTitle"}
_PRESENTATION = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}"


def presentation(slides: Iterable[Slide]) -> Prose:
    prose = Prose()
    for number, (title, paragraphs) in enumerate(slides, 1):
        prose.start_page(number)
        prose.add(title, 1)
        for paragraph in paragraphs:
            prose.add(paragraph)
    return prose


def powerpoint_slides(package: Package) -> Iterator[Slide]:
    main = next((name for kind, name in package.related("").values() if kind == "officeDocument"), "")
    parts = package.related(main)
    for listed in package.part(main).iterfind("{*}sldIdLst/{*}sldId"):
        reference = next((value for key, value in listed.items() if key.endswith("}id")), "")
        name = parts.get(reference, ("", ""))[1]
        inside = [
            part for kind, part in package.related(name).values() if kind in ("notesSlide", "diagramData", "chart")
        ]
        roots = [package.part(each) for each in (name, *inside)]
        for root in roots:
            for fallback in root.findall(".//{*}Fallback"):  # the same content again, for older programs
                fallback.clear()
        paragraphs = [(_placeholder(p), _drawing_text(p)) for root in roots for p in root.iter("{*}p")]
        labels = dict.fromkeys(label.text or "" for root in roots for label in root.iterfind(".//{*}strCache/*/{*}v"))
        yield _slide([*paragraphs, *((None, label) for label in labels)])  # a chart's series and categories


def opendocument_slides(package: Package) -> Iterator[Slide]:
    for page in package.part("content.xml").iterfind("{*}body/*/{*}page"):
        for space in page.iter("{*}s", "{*}tab", "{*}line-break"):
            space.text = " "
        yield _slide((_frame_class(p), "".join(p.itertext())) for p in page.iter("{*}p", "{*}h"))


def _slide(paragraphs: Iterable[tuple[str | None, str]]) -> Slide:
    """`paragraphs` has the kind of placeholder that each is in, and its text."""
    kept = [(kind, " ".join(text.split())) for kind, text in paragraphs if kind not in _REPEATED]
    return " ".join(text for kind, text in kept if kind in _TITLES), [t for kind, t in kept if kind not in _TITLES]


def _drawing_text(paragraph: Any) -> str:
    return "".join(run.text or " " for run in paragraph.iter("{*}t", "{*}br"))


def _placeholder(paragraph: Any) -> str | None:
    marks = (shape.find("{*}nvSpPr/{*}nvPr/{*}ph") for shape in paragraph.iterancestors("{*}sp"))
    return next((mark.get("type") for mark in marks if mark is not None), None)


def _frame_class(paragraph: Any) -> str | None:
    return next((frame.get(f"{_PRESENTATION}class") for frame in paragraph.iterancestors("{*}frame")), None)
