import io
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from rich.console import Console

import trsm_search
from trsm_search.cli import main
from trsm_search.cli.tour import print_tour


def test_the_demo_shows_what_plain_whoosh_misses_and_keeps_a_usable_index(tmp_path):
    command = [sys.executable, "-m", "trsm_search", "demo", "--keep", "kept"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path, check=True)
    assert "Warning" not in done.stderr and "\x1b" not in done.stdout + done.stderr
    assert max(map(len, done.stdout.splitlines())) <= 80
    plain, ours = re.search(r"^(\d+) matches +(\d+) matches and \d+ related$", done.stdout, re.MULTILINE).groups()
    assert plain == ours
    assert re.search(r"\d\+ (cheb|ellip|iir|bessel)", done.stdout)
    ix = trsm_search.open_dir(tmp_path / "kept", strict=True)
    assert ix.doc_count() > 1000
    assert f"  butterworth: {ix.thesaurus.related('butterworth')[0][0]}" in done.stdout
    assert all(cluster.label in done.stdout for cluster in ix.clusters.root.children)


@pytest.mark.parametrize("text", ["zzzz", "", "NOT kidney", "[bold]\x1b[2J kidney", "kidney heart NOT failure", "ki*"])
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
