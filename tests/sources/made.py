"""Small PDF and office files, written by other programs than those that read them."""

import io
import zipfile

import docx
import openpyxl
import pptx
from odf import draw, opendocument, style, table, text
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

SLIDES = [("Boiler handbook", "Start here"), ("", "Order a gasket"), ("Valves", "Bleed the radiator")]


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def zipped(parts):
    def save(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in parts.items():
                archive.writestr(name, content)

    return saved(save)


def pdf(
    pages=(("Boiler handbook", "Start here", "and go on"), ("Valves", "Open them"), ("Bleed the radiator",)), **options
):
    """A page with no lines is a picture."""

    def save(stream):
        canvas = Canvas(stream, **options)
        for number, lines in enumerate(pages):
            for at, line in enumerate(lines):
                canvas.setFontSize(24 if number == at == 0 else 10)
                canvas.drawString(50, 700 - 30 * at, line)
            if not lines:
                canvas.drawImage(ImageReader(Image.new("L", (9, 9))), 0, 0)
            elif lines[0] == "Valves":
                canvas.bookmarkPage("v")
                canvas.addOutlineEntry("Valves", "v")
            canvas.showPage()
        canvas.save()

    return saved(save)


def word():
    document = docx.Document()
    document.add_heading("Boiler handbook", 0)
    document.add_table(1, 1).cell(0, 0).text = "Start here"
    document.add_heading("Valves", 1)
    document.add_paragraph("Bleed the radiator", style="List Bullet")
    return saved(document.save)


def powerpoint():
    deck = pptx.Presentation()
    for title, body in reversed(SLIDES):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
    slide.notes_slide.notes_text_frame.text = "Greet them"
    order = deck.slides._sldIdLst  # Slides that have been moved keep the names of their parts.
    order[:] = reversed(order)
    return saved(deck.save)


def open_text():
    document = opendocument.OpenDocumentText()
    for level, words in [(1, "Boiler handbook"), (0, "Start here"), (2, "Valves"), (0, "Bleed the radiator")]:
        document.text.addElement(text.H(outlinelevel=level, text=words) if level else text.P(text=words))
    return saved(document.write)


def open_slides():
    document = opendocument.OpenDocumentPresentation()
    document.automaticstyles.addElement(style.PageLayout(name="p"))
    document.masterstyles.addElement(style.MasterPage(name="m", pagelayoutname="p"))
    for words in SLIDES:
        document.presentation.addElement(page := draw.Page(masterpagename="m"))
        for kind, each in zip(("title", "outline", "footer"), (*words, "Confidential"), strict=True):
            page.addElement(frame := draw.Frame())
            frame.setAttrNS("urn:oasis:names:tc:opendocument:xmlns:presentation:1.0", "class", kind)
            frame.addElement(box := draw.TextBox())
            box.addElement(text.P(text=each))
    return saved(document.write)


def epub(**more):
    container = '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
    container += '<rootfile full-path="book.opf"/></rootfiles></container>'
    book = '<package xmlns="http://www.idpf.org/2007/opf"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">'
    book += '<dc:title>Boiler handbook</dc:title></metadata><manifest><item id="a" href="a.xhtml" '
    book += 'media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>'
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><body><p>Start here</p><h2 id="v">Valves</h2>'
    page += "<p>Bleed the radiator</p></body></html>"
    parts = {"mimetype": "application/epub+zip", "META-INF/container.xml": container, "book.opf": book}
    return zipped(parts | {"a.xhtml": page} | more)


def excel(hidden=(), merged=(), **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    return saved(workbook.save)


def open_sheet(rows):
    document = opendocument.OpenDocumentSpreadsheet()
    document.spreadsheet.addElement(sheet := table.Table(name="Tools"))
    for cells in rows:
        sheet.addElement(row := table.TableRow())
        for value in cells:
            row.addElement(cell := table.TableCell(valuetype="string"))
            cell.addElement(text.P(text=value))
    return saved(document.write)
