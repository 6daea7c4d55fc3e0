import pytest

from trsm_search.errors import InputError
from trsm_search.sources import read_judgements, read_queries, read_word_map, read_words


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.replace("\n", "\r\n").encode("utf-8-sig"))
        return tmp_path / name

    return write


TOPICS = """<top>\n<num> Number: 001\n<title> Topic: wing,\nlift\n<desc> Description:\nD1\n</top>
<TOP><NUM>2</NUM><TITLE>drag</TITLE><DESC>D2</DESC></TOP>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.txt", TOPICS),
        ("q.xml", '<topics>\n<topic number="1"><query>wing, lift</query></topic><topic number="2"><query>drag</topic>'),
        ("q.qry", ".I 001\n.W\nwing,\nlift\n.A\nAl\n.I 002\n.W\ndrag\n"),
        ("q.tsv", "1\twing, lift\n2\tdrag\n"),
        ("q.tsv", '# exported\n"1"\t"wing, lift"\n"2"\t"drag"\n'),
        ("q.tsv", "Query\tQID\nwing, lift\t1\ndrag\t2\n"),
        ("q.txt", "1;wing, lift\n2;drag\n"),
        ("q.csv", 'query\n"wing, lift"\ndrag\n'),
        ("q.jsonl", '{"_id": "1", "text": "wing, lift"}\n{"_id": 2, "text": "drag"}\n'),
        ("q.json", '{"1": "wing, lift", "2": "drag"}'),
        ("q.txt", "1 wing, lift\n2: drag\n"),
        ("q.txt", "wing, lift\n\ndrag\n"),
    ],
)
def test_queries(write, name, content):
    assert read_queries(write(name, content)) == {"1": "wing, lift", "2": "drag"}


def test_query_options(write):
    assert read_queries(write("q", TOPICS), field="desc") == {"1": "D1", "2": "D2"}
    assert read_queries(write("q", "4\ta\n8\tb\n"), renumber=True) == {"1": "a", "2": "b"}
    assert read_queries(write("q", "kidney\trenal?\nmusic\tchoir\n")) == {"kidney": "renal?", "music": "choir"}
    assert read_queries(write("q", "1984 novel\ntitle\n")) == {"1": "1984 novel", "2": "title"}


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("1\ta\n1\tb\n", "line 2: .*repeated"),
        ("1\ta\n2\t\n", "line 2: .*empty"),
        ("\ta\n2\tb\n", "line"),
        ("", "no queries"),
    ],
)
def test_bad_queries(write, content, problem):
    with pytest.raises(InputError, match=problem):
        read_queries(write("q.tsv", content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("qrels", "# judged in May\n1 0 a 2\n1  Q0\tb -1\n\n2 0 a 1\n2 0 a 1\n"),
        ("qrels", "1 a 2\n1 b -1\n2 a 1\n"),
        ("qrels", "qid docid rel\n1 a 2\n1 b -1\n2 a 1\n"),
        ("j.tsv", "query-id\tcorpus-id\tscore\n1\ta\t2.0\n1\tb\t-1\n2\ta\t1e+00\n"),
        ("j.tsv", '"1"\t"a"\t"2"\n"1"\t"b"\t"-1"\n"2"\t"a"\t"1"\n'),
        ("j.csv", "1;a;2,0\n1;b;-1,0\n2;a;1,0\n"),
        ("j.json", '{"1": {"a": 2, "b": -1}, "2": {"a": 1}}'),
        ("j.jsonl", '{"qid":1,"docid":"a","rel":2}\n{"qid":1,"docid":"b","rel":-1}\n{"qid":2,"docid":"a","rel":true}'),
    ],
)
def test_judgements(write, name, content):
    assert read_judgements(write(name, content)) == {"1": {"a": 2, "b": -1}, "2": {"a": 1}}


def test_smart_judgements_and_ids_with_spaces(write):
    assert read_judgements(write("j.rel", " 01  0028\t0\t0.000000\n 01  35\t0\t0.000000\n")) == {
        "1": {"28": 1, "35": 1}
    }
    assert read_judgements(write("j.tsv", "1\tmy notes.txt\t1\n")) == {"1": {"my notes.txt": 1}}


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("1 0 a 1\n1 0 a 2\n", "line 2: .*another grade"),
        ("1 0 a 1\n1 0 b 0.5\n", "line 2: .*whole number"),
        ("1 0 a 1\n1 b 1\n", "line 2: expected 4"),
        ("1 Q0 a 1 9.5 run\n", "line 1: expected 4"),
        ("qid,docid,verdict\n1,a,0\n", "columns must be"),
        ("", "no judgements"),
    ],
)
def test_bad_judgements(write, content, problem):
    with pytest.raises(InputError, match=problem):
        read_judgements(write("j", content))


def test_word_lists(write):
    assert read_words(write("w", "# mine\na, b\nc | a comment\n")) == ["a", "b", "c"]
    content = 'gpp tidak apa\ngak => tidak\n"yg","yang",note\nsy\tsaya\n'
    assert read_word_map(write("m", content)) == {"gpp": "tidak apa", "gak": "tidak", "yg": "yang", "sy": "saya"}
    for bad in ("a b\nc\n", "a b\na c\n"):
        with pytest.raises(InputError, match="line 2"):
            read_word_map(write("m", bad))


@pytest.mark.parametrize(
    "content",
    ["Slang,Formal,note\ngak,tidak,x\n", "formal\tslang\ntidak\tgak\n", "sep=;\n;word;stem\n;gak;tidak;\n;;\n"],
)
def test_a_word_map_as_a_spreadsheet_saves_it(write, content):
    assert read_word_map(write("m.csv", content)) == {"gak": "tidak"}


def test_a_word_list_in_another_encoding_is_to_be_saved_again(tmp_path):
    (tmp_path / "w").write_bytes(b"caf\xe9\n")
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_words(tmp_path / "w")


def test_topics_written_as_documents_or_with_a_filler_for_each_title(write):
    assert read_queries(write("q", "<DOC>\n<DOCNO> 1 </DOCNO>\n\n wing lift\n</DOC>\n")) == {"1": "wing lift"}
    topics = write("q", "".join(f"<top>\n<num> {n}\n<title> blank\n<desc> D{n}\n</top>\n" for n in (1, 2)))
    with pytest.raises(InputError, match=r"every query is 'blank'; .*--field: desc"):
        read_queries(topics)
