import gzip
import mailbox

import pytest

from trsm_search.errors import InputError
from trsm_search.sources import read_documents

PAGE = "<title>Locks</title><p>Rows are locked."


def index_page(title, words=""):
    return f"<title>{title}</title>" + "".join(f'<p>term{n} {words}<a href="a.html#{n}">Locks</a>' for n in range(120))


def test_a_site_gives_each_page_once(read_folder):
    pages = dict.fromkeys(["index.html", "a.html", "guide/search.html"], PAGE)
    pages |= {"notes.txt": "mine", "methods.html": index_page("Index methods", "has much to be said about it ")}
    made = ["_sources/a.rst.txt", "_static/x.html", "genindex-A.html", "py-modindex.html", "search.html", "a.txt"]
    made += ["searchindex.js", "guide/style.css"]
    documents, notes = read_folder(pages | dict.fromkeys(made, PAGE) | {"ix01.html": index_page("Index")})
    assert sorted(documents) == sorted(pages)
    assert ["ix01.html: this page is an index" in notes[0], "and 5 more" in notes[1]] == [True, True]
    assert len(list(read_documents(["in/ix01.html", "in/_sources"]))) == 2


def test_outside_a_site_scripts_and_sources_are_documents(read_folder):
    files = dict.fromkeys(["a.js", "a.html", "a.txt", "_static/b.txt"], "words")
    assert sorted(read_folder(files)[0]) == sorted(files)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"include": "*.md"}, "a.MD docs/b.md docs/old/c.md"),
        ({"include": ["docs"], "exclude": ["old"]}, "docs/b.md docs/b.txt"),
        ({"include": "docs/**/*.md"}, "docs/b.md docs/old/c.md"),
        ({"exclude": ["in/docs/old/", "*.txt"]}, "a.MD docs/b.md"),
        ({"exclude": "i?"}, "a.MD docs/b.md docs/b.txt docs/old/c.md"),
    ],
)
def test_include_and_exclude(read_folder, options, names):
    files = dict.fromkeys(["a.MD", "docs/b.md", "docs/b.txt", "docs/old/c.md"], "words")
    assert sorted(read_folder(files, **options)[0]) == names.split()


def test_a_maildir_with_its_hidden_mailboxes(read_folder, tmp_path):
    maildir = mailbox.Maildir(tmp_path / "in")
    maildir.add(b"Message-ID: <a@x>\n\ninbox")
    maildir.add_folder("sent").add(b"Subject: no id\n\nsent")
    documents, notes = read_folder({"dovecot-uidlist": "3 V1", "tmp/1": "Subject: half\n\nwritten", ".git/x": "x"})
    assert (sorted(each.text for each in documents.values()), notes) == (["inbox", "sent"], [])


def test_a_file_that_stops_a_folder_names_the_way_past_it(read_folder):
    with pytest.raises(InputError, match=r"a.jsonl, line 1: .*--skip-bad"):
        read_folder({"a.jsonl": "{oops", "b.txt": "fine"})
    assert list(read_folder({}, skip_bad=True)[0]) == ["b.txt"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\n"),
        ("a.bib", "% mine\n@article{knuth74,\n title={Go to}}\n"),
        ("a.txt", "TY  - JOUR\nTI  - Comets\nER  -\n"),
        ("a.sql", "-- dump\nCREATE TABLE t (a);\nINSERT INTO t VALUES (1);\n"),
        ("a.yaml", "- name: a\n  text: b\n- name: c\n  text: d\n"),
        ("a.yml", "---\nname: a\ntext: b\n---\nname: c\ntext: d\n"),
        ("a.yml", "one:\n  name: a\n  text: b\ntwo:\n  name: c\n  text: d\n"),
        ("a.toml", '[[item]]\nname = "a"\n\n[[item]]\nname = "c"\n'),
        ("a.po", '# French\nmsgid "a"\nmsgstr "b"\n'),
        ("a.dat", "sku;colour\n1;red\n2;blue\n3;green\n"),
        ("a.geojson", '{\n "type": "FeatureCollection"\n}'),
        ("a.xml", '<points><point x="1"/><point x="2"/></points>'),
        ("a.fodt", '<?xml version="1.0"?>\n<office:document a="b"/>'),
    ],
)
def test_records_that_cannot_be_split_are_reported(read_folder, name, content):
    documents, (note,) = read_folder({name: content})
    assert (documents, name in note) == ({}, True)
    assert name == "a.fodt" or len(read_folder({}, format="text")[0]) == 1


@pytest.mark.parametrize(
    "content",
    [
        "Dear Al,\nthe rent, as agreed, is\n1,000 a month, or\n12,000 a year, from May.\n",
        "\tOne\n\tindented\n\tline after\n\tanother\n",
        "Shopping:\n- eggs: six\n- milk: a pint\n",
    ],
)
def test_prose_is_not_taken_for_records(read, content):
    assert read("a.txt", content)[0].text == content.strip()


@pytest.mark.parametrize(
    "content",
    [
        "<rss><channel><title>News</title>"
        + "<item><title>Tea</title><description>&lt;p&gt;Scarce&lt;/p&gt;</description><category>x</category></item>"
        * 2
        + "</channel></rss>",
        '<!DOCTYPE a SYSTEM "a.dtd">'
        + '<STORY TOPICS="YES"><TOPICS><D>x</D></TOPICS><TEXT>&#2;<TITLE>Tea</TITLE><BODY>Scarce</BODY></TEXT></STORY>'
        * 2,
        "<rows>" + '<row title="Tea" body="Scarce" tags="x"/>' * 2 + "</rows>",
    ],
    ids=["feed", "sgml", "attributes"],
)
def test_xml_records_are_split(read, content):
    assert [(each.title, each.text, each.topics) for each in read("a.xml", content)] == [("Tea", "Scarce", ("x",))] * 2


def test_the_sections_of_an_xml_document_stay_together(read):
    (document,) = read(
        "a.xml", "<book><title>Tea</title>" + "<chapter><title>C</title><para>P</para></chapter>" * 2 + "</book>"
    )
    assert (document.title, document.text, len(document.headings)) == ("Tea", "C\nP\nC\nP", 2)


def test_a_file_beside_its_gzipped_namesake(read_folder):
    files = {"log.txt": "new", "log.txt.gz": gzip.compress(b"old"), "other.txt.gz": gzip.compress(b"other")}
    files |= {"site/index.html": PAGE, "site/index.html.gz": gzip.compress(PAGE.encode())}
    texts = {name: document.text for name, document in read_folder(files)[0].items()}
    assert texts == {"log.txt": "new", "log.txt.gz": "old", "other.txt": "other", "site/index.html": "Rows are locked."}


@pytest.mark.parametrize("name", ["a.xpm", "a.svg", "a.dia"])
def test_a_picture_that_is_written_as_text_is_no_document(read_folder, name):
    documents, (note,) = read_folder({name: "static char *logo[] = {};"})
    assert (documents, "picture" in note) == ({}, True)
