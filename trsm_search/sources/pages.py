"""Files that are one document each."""

from collections.abc import Callable
from typing import Any

from trsm_search.sources.files import SourceFile
from trsm_search.sources.htmltext import html_page
from trsm_search.sources.markdown import markdown_page, notebook_page
from trsm_search.sources.office import OfficeFile
from trsm_search.sources.pdf import pdf_page
from trsm_search.sources.rst import rst_page

PAGE_READERS: dict[str, Callable[[SourceFile], dict[str, Any]]] = {
    "text": lambda file: {"text": file.text()},
    "markdown": markdown_page,
    "rst": rst_page,
    "ipynb": notebook_page,
    "html": lambda file: html_page(file.text()),
    "pdf": pdf_page,
    "office": lambda file: OfficeFile(file).page(),
}
