import io
import json

import pytest
from click.testing import CliRunner
from rich.console import Console

from tests import support
from trsm_search.cli import main
from trsm_search.cli.hits import print_results

ODD = "[bold]zebra[/] :smile: \x1b[2J\x1b]0;title\x07 \u202eline\nbreak"


@pytest.fixture
def search(directory):
    return lambda *words: CliRunner().invoke(main, ["search", str(directory), *words], catch_exceptions=False)


def test_json_gives_the_librarys_hits(ix, search):
    record = json.loads(search("kidney", "--json", "--explain", "--limit", "100").stdout)
    with ix.searcher() as searcher:
        hits = searcher.search_text("kidney", limit=100)
        assert [(hit["id"], hit["related"]) for hit in record["hits"]] == [(hit["id"], hit.related) for hit in hits]
    assert 0 < record["related_count"] < record["total"] == len(record["hits"])
    assert all(hit["matched"] == ([] if hit["related"] else ["kidney"]) for hit in record["hits"])


def test_piped_output_is_plain_and_says_why_each_hit_matched(search):
    summary, *hits = search("kidney", "--limit", "100", "--explain").stdout.split("\n\n")
    assert "related\nAdded by thesaurus: " in summary
    assert "\n    matched: kidney" in hits[0]
    assert "[related]" in hits[-1] and "\n    added: " in hits[-1]
    assert "\x1b" not in "".join(hits)


def test_the_options_reach_the_search(search):
    def total(*options):
        return json.loads(search("kidney failure", "--json", *options).stdout)["total"]

    assert total("--no-expand", "--all-words") < total("--no-expand") < total()
    assert "% of the documents" in search("kidney", "--cluster-share", "0.08").stdout


def test_a_terminal_gets_marks_within_its_width_and_no_codes_from_documents(ix):
    support.add(ix, [{"id": ODD, "title": ODD, "body": f"{ODD} kidney renal " * 5}])
    ix.thesaurus.add("zebra", "oven")
    out = Console(file=io.StringIO(), force_terminal=True, color_system="standard", width=60, record=True)
    with ix.searcher() as searcher:
        print_results(out, searcher.search_text("zebra kidney", limit=500), explain=True)
    shown = out.file.getvalue()
    assert "\x1b[1;33mkidney\x1b[0m" in shown and "\x1b[4;36moven\x1b[0m" in shown
    assert not any(code in shown for code in ("\x1b[2J", "\x1b]", "\x07", "\u202e"))
    assert max(map(len, out.export_text().splitlines())) <= 60


def test_markup_in_documents_stays_text(ix, search):
    support.add(ix, [{"id": ODD, "title": f"{ODD}\ud800", "body": ODD}])
    assert search("zebra").stdout.count("[bold]zebra[/] :smile: �[2J�]0;title� �line break") == 3
    assert json.loads(search("zebra", "--json").stdout)["hits"][0]["id"] == ODD


@pytest.mark.parametrize("text", ["", "the", "?!"])
def test_a_query_of_no_words_says_so(search, text):
    result = search(text)
    assert (result.exit_code, result.stdout, "stop words" in result.stderr) == (0, "0 matches\n", True)


@pytest.mark.parametrize("text", ["year:soon", "cluster:old7", "(" * 99])
def test_a_bad_query_is_one_sentence(search, text):
    result = search(text)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)


def test_bytes_that_are_not_text_find_nothing(search):
    assert search("\udcff*").stdout == "0 matches\n"
