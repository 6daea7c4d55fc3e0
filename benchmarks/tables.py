"""Writing benchmarks' tables and plots into the docs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

DOCS = Path(__file__).parent.parent / "docs"
RESULTS = "results.md"


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table. Cells are shown as `str` shows them."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |" for line in lines)


def rewrite(marker: str, text: str, page: str = RESULTS) -> None:
    """Print the text, and put it between `<!-- marker -->` and `<!-- /marker -->` in a page of the manual."""
    print(f"\n{text}\n", flush=True)
    path, opening, closing = DOCS / page, f"<!-- {marker} -->", f"<!-- /{marker} -->"
    marked = re.compile(f"{re.escape(opening)}.*?{re.escape(closing)}", re.S)
    changed, count = marked.subn(lambda _: f"{opening}\n\n{text}\n\n{closing}", path.read_text("utf-8"))
    if count != 1:
        raise SystemExit(f"{path} must have {opening} and {closing} once.")
    path.write_text(changed, "utf-8")


def cells(marker: str) -> dict[tuple[str, str], str]:
    """What a table of results has now, by the names of the row and the column."""
    text = (DOCS / RESULTS).read_text("utf-8").partition(f"<!-- {marker} -->")[2].partition(f"<!-- /{marker} -->")[0]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.strip().splitlines())
    return {(row[0], column): cell for row in rows for column, cell in zip(header, row, strict=True)}


def save_plot(figure: Any, name: str) -> None:
    """Save a matplotlib figure as docs/images/NAME.png."""
    (DOCS / "images").mkdir(exist_ok=True)
    figure.savefig(DOCS / "images" / f"{name}.png", dpi=90, metadata={"Software": None})
