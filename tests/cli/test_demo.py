import io
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from rich.console import Console

import trsm_search
from trsm_search.cli import main
from trsm_search.cli.tour import EXAMPLES, print_tour


def test_the_demo_shows_what_plain_whoosh_misses_and_keeps_a_usable_index(tmp_path):
    command = [sys.executable, "-m", "trsm_search", "demo", "--keep", "kept"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path, check=True)
    assert "Warning" not in done.stderr and "\x1b" not in done.stdout + done.stderr
    assert max(map(len, done.stdout.splitlines())) <= 80
    typo, synonym, passage = (re.search(rf"^{name}: .*?\n\n", done.stdout, re.M | re.S)[0] for name in EXAMPLES)
    assert re.search(r"^Plain Whoosh: 0 matches +trsm-search: [1-9]", typo, re.MULTILINE)
    assert 'Searched for "butterworth" in place of "butterwroth"' in typo and " butter: " in typo
    assert re.search(r"Plain Whoosh: (\d+) matches +trsm-search: \1 matches and \d+ related", synonym)
    assert re.search(r'for "svd": singular value decomposition', synonym) and re.search(r"\d\+ \w+: ", synonym)
    ix = trsm_search.open_dir(tmp_path / "kept", strict=True)
    assert ix.doc_count() > 1000
    name, start, shown = re.search(r"in (\S+) is ([\d,]+) characters in:(.*)", passage, re.S).groups()
    with ix.searcher() as searcher:
        rest = searcher.document(id=name)["text"][int(start.replace(",", "")) :]
    assert "Sturges" in shown and " ".join(shown.split()).strip("…") in " ".join(rest.split())
    assert all(cluster.label in done.stdout for cluster in ix.clusters.root.children)


@pytest.mark.parametrize(
    "text", [None, "zzzz", "", "NOT kidney", "[bold]\x1b[2J kidney", "kidney heart NOT failure", "ki*"]
)
def test_any_query_gives_a_whole_tour(ix, text, monkeypatch):
    monkeypatch.setattr("trsm_search.cli.tour.TIMED_SECONDS", 0)
    out = Console(file=io.StringIO())
    print_tour(out, ix, text, 1.0)
    assert "All documents" in out.file.getvalue() and "\x1b" not in out.file.getvalue()


def test_it_keeps_out_of_a_directory_that_is_not_its_own(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result = CliRunner().invoke(main, ["demo", "--keep", str(tmp_path)], catch_exceptions=False)
    assert (result.exit_code, "new or empty" in result.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
