"""What people type and paste, against an index that we build."""

import json

import pytest
from click.testing import CliRunner

import trsm_search
from trsm_search.cli import main

TEXTS = {
    "null": "A NOT NULL constraint forbids empty values",
    "table": "CREATE TABLE IF NOT EXISTS makes a table once",
    "url": "Watch it at https://videos.example.org/watch?v=abc123 tonight",
    "cup": "The world cup final",
    "apart": "A cup of tea for the world",
    "wifi": "Reset the Wi-Fi router",
    "sum": "The total is 1,250.00",
    "kidney": "Kidney failure in adults",
    "rat": "Kidney failure in the rat",
    "fire": "如何配置防火墙规则以保护服务器",
    "japanese": "ファイアウォールを設定する",
    "c": "Pointers in C",
    "cpp": "A long guide to C++ templates",
    "cs": "A long guide to C# generics",
    "it": "The IT department resets passwords",
    "hr": "The HR department hires",
    "who": "The WHO issued guidance on vitamin A",
    "vitamin": "Take vitamin D",
    "may": "Minutes for May 2024",
    "june": "Minutes for June 2024",
    "code": "Part XK-42-7",
    "other code": "Part XK-7-42",
    "config": "The configuration of an organization",
    "label:x": "Odd name",
    "SKU-123": "Spanner",
}
FILLER = "<p>" + "Nothing much is said here. " * 400 + "</p>"
PAGE = f"""<title>Manual</title><div class="navheader">Prev Up</div>
<section id="top"><h1>Manual</h1>{FILLER}
<section id="locks"><h2>Advisory <code>locks</code><a class="headerlink" href="#locks">¶</a></h2>
<p>They wait.</p>{FILLER}
<dl><dt id="tmo">lock_timeout</dt><dd>Gives up.</dd></dl></section>
<h2><a name="end"></a>Last</h2>{FILLER}<p>Zebras graze.</p>"""
NOTES = "# Notes\nIntro.\n## Set-up & use\nInstall.\n## Set-up & use\nLlamas hum.\n## Named {#own}\nYaks grunt."


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typing")
    rows = [{"id": name, "text": text} for name, text in TEXTS.items()] + [
        {"id": "if", "title": "If", "text": "Splits"}
    ]
    files = {"rows.jsonl": "\n".join(map(json.dumps, rows)), "manual.html": PAGE, "notes.md": NOTES}
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    assert (
        not CliRunner().invoke(main, ["index", str(folder / "ix"), *(str(folder / name) for name in files)]).exit_code
    )
    return folder / "ix"


def search(directory, text, *options):
    return CliRunner().invoke(main, ["search", str(directory), *options, "--", text])


def hits(directory, text):
    return [hit["id"] for hit in json.loads(search(directory, text, "--json").stdout)["hits"] if not hit["related"]]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("NOT NULL", "null"), ("CREATE TABLE IF NOT EXISTS", "table"), ("wifi", "wifi"), ("1250", "sum"),
        ("C++", "cpp"), ("防火墙", "fire"), ("設定", "japanese"), ("C#", "cs"), ("constriant", "null"),
        ("vitamin A", "who"), ("who", "who"),
        ("If", "if"), ("SKU-123", "SKU-123"), ("label:x", "label:x"), ("other code", "other code"),
    ],
)  # fmt: skip
def test_it_comes_first(directory, text, wanted):
    assert hits(directory, text)[0] == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("“world cup”", "cup"), ("kidney -rat", "kidney"), ('"IT department"', "it"), ('"May 2024"', "may"),
        ("https://videos.example.org/watch?v=abc123", "url"), ("XK-42-7", "code"), ("configurat*", "config"),
        ("organi?ation", "config"), ("organizaton~", "config"), ('"table if not exists"', "table"),
    ],
)  # fmt: skip
def test_it_finds_nothing_else(directory, text, wanted):
    assert hits(directory, text) == [wanted]


def test_an_unknown_field_a_correction_and_an_unknown_word_are_told(directory):
    assert "one of id, keywords, text, title" in search(directory, "label:sport").stderr
    printed = search(directory, "kidny xqzzyx").stdout
    assert 'Searched for "kidney" in place of "kidny".\nNo document has "xqzzyx".' in printed


@pytest.mark.parametrize(
    ("text", "heading", "anchor", "words"),
    [
        ("advisory locks", "Advisory locks", "locks", "They wait."),
        ("lock_timeout", "lock_timeout", "tmo", "Gives up."),
        ("zebras", "Last", "end", "Zebras graze."),
        ("llamas", "Set-up & use", "set-up--use-1", "Llamas hum."),
        ("yaks", "Named", "own", "Yaks grunt."),
    ],
)
def test_a_hit_lands_on_its_passage(directory, text, heading, anchor, words):
    with trsm_search.open_dir(directory).searcher() as searcher:
        hit = searcher.search_text(text)[0]
        assert hit.passage[1:3] == (heading, anchor) and words in hit.passage.text and "Prev" not in hit["text"]
        assert hit["text"][hit.passage.start :].startswith(hit.passage.text)
        printed = search(directory, text).stdout
        assert f"{hit['id']}#{anchor}\n" in printed and heading in printed and words in printed


def test_french_is_found_without_accents_and_is_still_stemmed(tmp_path):
    (tmp_path / "fr.csv").write_text("id,text\npupil,Un élève attend\ndoor,La sécurité est fermée\n", "utf-8")
    CliRunner().invoke(main, ["index", str(tmp_path / "ix"), str(tmp_path / "fr.csv"), "--language", "fr"])
    found = [hits(tmp_path / "ix", text) for text in ("eleves", "fermé", "fermee", "securite")]
    assert found == [["pupil"], ["door"], ["door"], ["door"]]
