import csv
import gzip
import io
import json
import os
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trsm_search.cli.index import command
from trsm_search.errors import InputError, OptionError
from trsm_search.sources import FORMATS, Document, files, read_documents
from trsm_search.sources.columns import USUAL_NAMES, plain_name

TWO = [Document("1", "Café", "a, b"), Document("2", "", "c")]
ROWS = '{"id": 1, "title": "Café", "text": "a, b"}', '{"id": 2.0, "title": NaN, "text": "c"}'
FORMS = {
    "plain.csv": 'id,title,text\n1,Café,"a, b"\n2,,c',
    "excel.csv": "sep=;\nDoc ID;Headline;BODY;;\n1;Café;a, b;;\n;;;;\n2;;c;;\n",
    "titled.csv": 'Export of May\n\nid, title, text\n1, Café, "a, b"\nid,title,text\n2, , c\n',
    "excel.txt": 'id\ttitle\ttext\n1\tCafé\t"a, b"\n2\t\tc\n',
    "lines.jsonl": "\n\n".join(ROWS),
    "lines.json": "\n".join(ROWS),
    "list.json": f"[\n{ROWS[0]},\n{ROWS[1]}\n]",
    "list.jsonl": f"[{ROWS[0]}, {ROWS[1]}]",
    "wrapped.json": f'{{"description": "mine", "documents": [{ROWS[0]}, {ROWS[1]}]}}',
    "keyed.json": '{"1": {"title": "Café", "text": "a, b"}, "2": {"text": "c"}}',
    "pandas.json": '{"id": {"0": 1, "1": 2}, "title": {"0": "Café", "1": null}, "text": {"0": "a, b", "1": "c"}}',
    "trec.txt": "<DOC>\n<DOCNO> 1 </DOCNO>\n<HL>Caf&eacute;</HL><TEXT><P>a, b</P></TEXT></DOC>"
    "<doc>\n<docno>2\nc\n</doc>",
    "trec.xml": '<?xml version="1.0"?><all><doc id="1"><title>Café<text><![CDATA[a, b]]></doc>\n'
    '<doc id="2">c</doc></all>',
    "smart.all": ".I 001\n.T\nCafé\n.W\n a, b\n.X\n1 5 1\n.I 2\n.W\nc\n",
}
SAVED = {
    "utf-8": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_documents(read, name, saved):
    assert read(name + ".gz" * (saved == "gzip"), SAVED[saved](FORMS[name])) == TWO


def test_other_encodings_are_named_or_declared(read):
    assert read("a.csv", FORMS["plain.csv"].encode("cp1252"), encoding="latin1") == TWO
    assert read("a.html", '<meta charset="koi8-r"><p>да'.encode("koi8-r"))[0].text == "да"


def test_columns(read):
    table = 'key,name,plot,quote,genre,year\nk,N,P,Q,"a, b/c",1999\n'
    options = {"id_column": "KEY", "text_columns": ["plot", "quote"], "topics_column": "genre", "label_separator": "/"}
    assert read("a.csv", table, **options) == [Document("k", "N", "P\n\nQ", ("a, b", "c"), (), {"year": "1999"})]
    assert read("a.csv", "title\nA, b\n", text_columns="title") == [Document("a.csv#1", "", "A, b")]
    assert read("a.json", '{"abstract": "A", "body": ["B", "C"], "comments": [{"text": "D"}]}')[0].text == "B\n\nC\n\nA"


@pytest.mark.parametrize("cell", ["x, y;z", "x, y | z|z", "['x, y', 'z']", ["x,  y", {"name": "z"}, None]])
def test_labels_may_hold_commas(read, cell):
    assert read("a.json", json.dumps({"text": "t", "tags": cell}))[0].topics == ("x, y", "z")


def test_a_stray_quote_in_tsv_is_text(read):
    documents = read("a.tsv", '1\t"Open quote\n2\t"Hi" she said\n3\tend\n')
    assert [document.text for document in documents] == ['"Open quote', '"Hi" she said', "end"]


def test_half_a_character_is_replaced(read):
    assert read("a.jsonl", r'{"text": "a\ud83d", "x": ["\udc00"]}') == [
        Document("a.jsonl#1", text="a\ufffd", extra={"x": ["\ufffd"]})
    ]


def test_html(read):
    page = """<title>A &amp;\nB</title><style>p {}</style><nav><h1>Menu</h1></nav><![if x]>
        <svg><title>Icon</title></svg>
        <p>un<b>br</b>oken\nline<script>if (a<b) x("</p>")</script><td>one<td>two &amp"""
    assert read("a.htm", page) == [Document("a.htm", "A & B", "unbroken line\none\ntwo &")]
    assert read("a.htm", "<h1>Head</h1><nav>never closed<p>body")[0] == Document(
        "a.htm", "Head", "Head\nnever closed\nbody"
    )


def test_markdown(read):
    page = "---\nid: x\ntags:\n  - a, b\n  - c\n---\n# The *title*\nSee [this](http://x.y) `<b>`.\n\n    code\n"
    assert read("a.md", page) == [
        Document("a.md", "The title", "See this <b>.\n\ncode", ("a, b", "c"), (), {"id": "x"})
    ]


def test_markdown_nested_past_the_parsers_limit_keeps_its_text(read):
    assert read("a.md", ">" * 200 + " deep")[0].text.endswith("deep")


MBOX = """From jo at x.org  Thu Nov  1 11:19:12 2001
From: jo at x.org (Jo Bloggs)
Subject: [list] Re: =?iso-8859-1?q?caf=E9?= hours
Message-ID: <1@x>

Mine, é.
From here on too.
>From there too.
> theirs

From jo at x.org  Thu Nov  1 11:19:12 2001
Message-ID: <1@x>

Again
"""


@pytest.mark.parametrize("saved", SAVED)
def test_mbox(read, saved):
    notes = []
    first, second = read("archive", SAVED[saved](MBOX), on_skip=notes.append)
    assert (first.id, first.title) == ("1@x", "café hours")
    assert first.text == "Mine, é.\nFrom here on too.\nFrom there too."
    assert (second.id, [note.line for note in notes]) == ("1@x#2", [11])


def test_mime(read):
    message = EmailMessage()
    message["Subject"] = "Привет"
    message.set_content("мир\n> quoted", charset="koi8-r", cte="base64")
    message.add_alternative("<p>twice</p>", subtype="html")
    message.add_attachment(b"\0\1", maintype="image", subtype="png", filename="a.png")
    (document,) = read("a.eml", message.as_bytes())
    assert (document.id, document.title, document.text) == ("a.eml", "Привет", "мир")
    assert document.extra["attachments"] == ["a.png"]
    assert "quoted" in read("a.eml", message.as_bytes(), keep_quotes=True)[0].text
    assert (
        read("b.eml", "Content-Type: text/html\n\n<p>mine</p><blockquote type=cite>theirs</blockquote>")[0].text
        == "mine"
    )


GOOD = '{"id": "a", "text": "t"}\n'


@pytest.mark.parametrize(
    ("name", "content", "line", "problem"),
    [
        ("a.jsonl", GOOD + "{oops\n", 2, "not valid JSON"),
        ("a.jsonl", GOOD + GOOD, 2, "first used in .*line 1"),
        ("a.jsonl", GOOD + '{"text": "t"}', 2, "no id"),
        ("a.jsonl", GOOD + '{"id": "b", "txet": "t"}', 2, "no text column"),
        ("a.jsonl", GOOD + '{"id": "b\\n1", "text": "t"}', 2, "control character"),
        ("a.jsonl", GOOD + '{"id": "b", "text": "t", "text": "u"}', 2, "repeated in one object"),
        ("a.jsonl", GOOD + "3", 2, "JSON object"),
        ("a.jsonl", GOOD + '{"text": ' + "[" * 200 + "]" * 200 + "}", 2, "nested"),
        ("a.json", f"[{GOOD},\n" + "[" * 100_000, 1, "nested"),
        ("a.json", f"[{GOOD}", 2, "not valid JSON"),
        ("a.csv", "id,text\na,t\nb,t,u\n", 3, "this row has 3"),
        ("a.csv", "id,title,text\na,t,t\nb,t\n", 3, "this row has 2"),
        ("a.csv", 'id,text\na,t\nb,"t\n', 3, "closing quote"),
        ("a.csv", "id,text\na,t\n,t\n", 3, "id is missing"),
        ("a.csv", b"id,text\na,t\nb,caf\xe9\n", 3, "--encoding"),
        ("a.trec", "<DOC><DOCNO>a</DOCNO>t</DOC>\n<DOC><DOCNO>b</DOCNO>t", 2, "never closed"),
        ("a.trec", "<DOC><DOCNO>a</DOCNO>t</DOC>\nstray", 2, "outside"),
        ("a.trec", "<DOC><DOCNO>a</DOCNO>t</DOC>\n<DOC>t</DOC>", 2, "id is missing"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_record_stops_the_run_or_is_reported(read, name, content, line, problem):
    with pytest.raises(InputError, match=f"{name}, line {line}: .*{problem}"):
        read(name, content)
    skipped = []
    assert [document.id for document in read(name, content, skip_bad=True, on_skip=skipped.append)] == ["a"]
    assert [error.line for error in skipped] == [line]


@pytest.mark.parametrize(
    ("name", "content", "options", "problem"),
    [
        ("a.png", b"\x89PNG\0\0", {}, "binary"),
        ("a.txt.gz", gzip.compress(b"words " * 999, mtime=0)[:-9], {}, "cut short"),
        ("a.csv", "id,title,plot\n1,a,b\n", {}, "'plot'; name one with --text-column"),
        ("a.jsonl", '{"title": "a", "plot": "b"}', {}, "--text-column"),
        ("a.jsonl", GOOD, {"topics_column": "genre"}, "no column 'genre'"),
    ],
)
def test_a_bad_file(read, name, content, options, problem):
    with pytest.raises(InputError, match=problem):
        read(name, content, **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "word\n" * 99),
        ("a.jsonl", json.dumps({"text": "word " * 99})),
        ("a.json", json.dumps([{"text": "word " * 99}])),
        ("a.csv", 'text\n"' + "word\n" * 99),
        ("a.trec", "<DOC>" + "word\n" * 99),
        ("a.all", ".I 1\n.W\n" + "word\n" * 99),
        ("a.eml", "Subject: a\n\n" + "word\n" * 99),
    ],
    ids=lambda value: value[:7],
)
def test_the_size_limit(read, monkeypatch, name, content):
    monkeypatch.setattr(files, "LONGEST_RECORD", 200)
    monkeypatch.setattr(files, "CHUNK", 50)
    with pytest.raises(InputError, match="over the limit"):
        read(name, content)


def test_a_json_list_longer_than_a_chunk(read):
    records = [{"id": number, "text": "é" * (number * 9973 % 30_000 + 1), "n": 1e-7} for number in range(100)]
    documents = read("a.json", json.dumps(records))
    assert [document.text for document in documents] == [record["text"] for record in records]


def test_folders(tmp_path, monkeypatch):
    for name, content in {
        "b.txt": "B",
        "sub/a.md": "A",
        ".git/x": "X",
        "ix/y": "Y",
        "c.bin": "\0",
        "d.txt": "",
    }.items():
        (tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "notes" / name).write_text(content)
    (tmp_path / "private").write_text("P")
    (tmp_path / "notes/link").symlink_to(tmp_path / "private")
    (tmp_path / "notes/sub/loop").symlink_to(tmp_path / "notes")
    os.mkfifo(tmp_path / "notes/pipe")
    monkeypatch.chdir(tmp_path)
    for sources in (["notes"], [tmp_path / "notes"], ["./notes/", "notes/sub/a.md"]):
        notes = []
        documents = read_documents(sources, exclude="notes/ix", on_skip=notes.append)
        assert [document.id for document in documents] == ["notes/b.txt", "notes/sub/a.md"]
        assert [note.path.name for note in notes] == ["c.bin", "d.txt", "link", "pipe"]
    with pytest.raises(InputError, match="no such file"):
        list(read_documents(["notes", "missing"], skip_bad=True))


@pytest.mark.parametrize("options", [{"format": "pdf"}, {"encoding": "runes"}])
def test_bad_options(options):
    with pytest.raises(OptionError):
        read_documents("a", **options)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('ab,;|"\t\né\\', min_size=1).map("x{}x".format), min_size=1), st.sampled_from(",;\t|"))
def test_tables_read_back_what_the_csv_module_writes(tmp_path_factory, texts, delimiter):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    path = tmp_path_factory.getbasetemp() / "table.csv"
    path.write_bytes(written.getvalue().encode())
    assert [document.text for document in read_documents(path)] == texts


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from([*FORMS.values(), MBOX]), st.sampled_from(FORMATS), st.integers(0, 200), st.binary(max_size=3))
def test_damage_gives_documents_or_our_error(tmp_path_factory, content, format, at, damage):
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content.encode()[:at] + damage + content.encode()[at + 2 :])
    notes = []
    documents = list(read_documents(path, format=format, skip_bad=True, on_skip=notes.append))
    assert documents or notes
    assert all(document.id for document in documents)


def test_a_list_past_the_limit_of_a_record_is_streamed(read, monkeypatch):
    records = [{"id": n, "text": "é", "x": [{"y": 1.5}, [], 10**30]} for n in range(50)]
    whole = read("a.json", json.dumps(records))
    monkeypatch.setattr(files, "LONGEST_RECORD", 200)
    monkeypatch.setattr(files, "CHUNK", 7)
    assert read("a.json", json.dumps(records)) == whole
    with pytest.raises(InputError, match=r"item 51: .*strictly valid JSON"):
        read("a.json", json.dumps([*records, {"text": float("nan")}]))


@pytest.mark.parametrize(
    "front",
    [
        "---\n# mine\ntitle: >\n  A: b\ntags: [no, 'x, y']\nauthor: {name: Jo}\ndate: 2024-05-03\n...\n",
        '+++\ntitle = "A: b"\ntags = ["no", "x, y"]\ndate = 2024-05-03\n[author]\nname = "Jo"\n+++\n',
    ],
)
def test_front_matter(read, front):
    extra = {"author": {"name": "Jo"}, "date": "2024-05-03"}
    assert read("a.md", front + "Body") == [Document("a.md", "A: b", "Body", ("no", "x, y"), (), extra)]


@pytest.mark.parametrize(
    "front",
    [
        "title: A: b",
        "a: " + "[" * 100_000,
        "a0: &a0 [x]\n" + "\n".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60)),
        "a: &a [*a]",
    ],
    ids=["colon", "deep", "aliases", "circle"],
)
def test_front_matter_that_cannot_be_read_is_reported_and_kept_as_text(read_folder, front):
    documents, (note,) = read_folder({"a.md": f"---\n{front}\n---\nBody"})
    assert ("not valid YAML" in note, documents["a.md"].text[:2], documents["a.md"].text[-4:]) == (
        True,
        front[:2],
        "Body",
    )


def test_a_markdown_table_with_short_rows(read):
    (document,) = read("a.md", "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "x | *y*\n" * 250)
    assert document.text == " ".join("a" * 250) + "\nx y" * 250


def test_a_line_break_in_a_header_and_quotes_in_different_rows(read):
    assert read("a.csv", 'id,"Long\nname",text\n1,a,hello\n') == [Document("1", "", "hello", extra={"Long name": "a"})]
    documents = read("a.tsv", 'id\ttext\n1\t"Hello\n2\tsecond\n3\tthird 5"\n4\t"two\nlines"\n')
    assert [document.text for document in documents] == ['"Hello', "second", 'third 5"', "two\nlines"]


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [
        ("a.md", "[![build](b.svg)](ci)\n\n## About\n\n# Boiler\n\n# Other", "Boiler"),
        ("a.md", '<h1 align="center">Boiler</h1>\n\ntext', "Boiler"),
        ("a.md", "text\n\n## Section", ""),
        ("a.Rmd", "---\ntitle: Given\n---\ntext\n\n# Boiler", "Given"),
    ],
)
def test_a_main_heading_is_the_title_wherever_it_is(read, name, content, title):
    assert read(name, content)[0].title == title


def test_html_under_an_office_files_name_loses_its_markup(read):
    assert read("report.xls", "<table><tr><td>Drill</td><td>49</td></tr></table>")[0].text == "Drill\n49"


@pytest.mark.parametrize("layout", ["{fields}\n{title}\n", "{title}\n{fields}\n"])
def test_the_opening_fields_of_restructuredtext_are_columns(read, layout):
    start = layout.format(fields=":author: Quill\n:tags: heat, home\n", title="Boiler\n======\n")
    [page] = read("a.rst", f"{start}Bleed it.\n\n:later: stays\n")
    assert (page.title, page.topics, page.extra) == ("Boiler", ("heat", "home"), {"author": "Quill"})
    assert page.text.split() == ["Bleed", "it.", "later", "stays"]


@pytest.mark.parametrize("role", USUAL_NAMES)
def test_the_commands_help_lists_the_usual_names(role):
    [option] = (each for each in command.params if f"--{role}-column" in each.opts)
    listed = option.help.rpartition(" of ")[2].rstrip("]").split(", ")
    assert list(map(plain_name, listed)) == list(map(plain_name, USUAL_NAMES[role].split()))
