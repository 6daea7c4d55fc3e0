"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from docs import generate
from trsm_search.cli import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """A page's Python, and the commands of its console blocks, as one program."""
    program = []
    for kind, text in re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        commands = map(shlex.split, re.findall(r"^\$ trsm-search (.*)", text, re.M))
        calls = (
            f"from trsm_search.cli import main; assert not main({each}, standalone_mode=False)" for each in commands
        )
        program += [text] if kind == "python" else calls
    return "\n".join(program)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path, directory):
    directory.rename(tmp_path / "indexdir")  # the application's index that the guides start from
    (tmp_path / "examples.py").write_text(examples(page), "utf-8")
    done = subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], path


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("name", generate.PAGES)
def test_generated_pages_are_current(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == generate.PAGES[name](), "run python -m docs.generate"


def test_help_and_import_load_no_heavy_library():
    program = (
        "import sys, trsm_search.cli\n"
        f"for arguments in [[], *([name] for name in {COMMANDS!r})]:\n"
        "    trsm_search.cli.main([*arguments, '--help'], standalone_mode=False)\n"
        "print({'numpy', 'numba', 'scipy', 'networkx', 'whoosh', 'flask'}.intersection(sys.modules))"
    )
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert output.splitlines()[-1] == "set()"
