"""Reading Whoosh's files directly gives what its public reader gives."""

import random
from datetime import datetime

import pytest
from whoosh import analysis, fields, index, query
from whoosh.analysis.analyzers import CompositeAnalyzer
from whoosh.filedb.filestore import RamStorage
from whoosh.util.numeric import byte_to_length

import trsm_search
from tests import support
from trsm_search.analyzers import analyzer
from trsm_search.corpus.vocabulary import UNKNOWN, Vocabulary
from trsm_search.numerics.cache import Cache
from trsm_search.whoosh.analysis import analyzer_of
from trsm_search.whoosh.fields import prose_fields
from trsm_search.whoosh.matrices import read_segment
from trsm_search.whoosh.query_text import query_from_text, query_to_text


@pytest.mark.parametrize("compound", [True, False])
def test_the_term_matrix_has_every_posting_and_length(tmp_path, compound):
    plain = index.create_in(str(tmp_path), support.schema())
    with plain.writer(compound=compound) as writer:
        for number, doc in enumerate(support.documents(700)):  # enough for several blocks to a term
            writer.add_document(**doc | {"title": doc["title"] if number % 3 else None, "_boost": 1 + number // 400})
    with plain.reader() as stock, trsm_search.attach(plain).reader() as ours:
        matrix, names = read_segment(ours, ["title", "body"]), ["title", "body"]
        entries = matrix.weights.tocoo()
        found = zip(entries.col.tolist(), entries.row.tolist(), entries.data.tolist(), strict=True)
        expected = {posting[:4] for posting in stock.iter_postings() if posting[0] in names}
        assert {(names[key % 2], matrix.words[key // 2], row, weight) for key, row, weight in found} == expected
        lengths = [[stock.doc_field_length(docnum, name) or 0 for name in names] for docnum in range(700)]
        assert [[byte_to_length(byte) for byte in row] for row in matrix.lengths] == lengths
        assert list(ours.iter_postings()) == list(stock.iter_postings())
        assert list(ours.all_stored_fields()) == list(stock.all_stored_fields())
        assert list(ours.column_reader("year")) == list(stock.column_reader("year"))


class Doubling(analysis.LowercaseFilter):
    def __call__(self, tokens):
        return (token for token in super().__call__(tokens) for _ in range(2))


class Reversing(CompositeAnalyzer):
    def __call__(self, value, **options):
        return super().__call__(value[::-1], **options)


@pytest.mark.parametrize(
    "field",
    [
        fields.TEXT(),
        fields.TEXT(lang="de"),
        fields.KEYWORD(commas=True),
        fields.ID(),
        fields.TEXT(analyzer("en", protected=["kidneys"])),
        fields.TEXT(analyzer("id")),
        fields.TEXT(fields.analysis.FancyAnalyzer()),
        fields.TEXT(analysis.RegexTokenizer() | analysis.BiWordFilter()),
        fields.TEXT(analysis.StemmingAnalyzer(minsize=3, maxsize=7, ignore=["kidneys"])),
        # These see past a space, or depend on where the text starts.
        fields.TEXT(analysis.RegexTokenizer(r"\d{3} \d{4}|\w+") | analysis.LowercaseFilter()),
        fields.TEXT(analysis.RegexTokenizer(r"(?<!of )\b\w+(?! c)") | analysis.StemFilter()),
        fields.TEXT(analysis.RegexTokenizer(r"^\w+|(\d)+") | analysis.SubstitutionFilter("5+", "")),
        fields.TEXT(analysis.RegexTokenizer() | Doubling()),
        fields.TEXT(Reversing(analysis.RegexTokenizer(), analysis.LowercaseFilter())),
    ],
)
def test_remembered_analysis_equals_the_analyzers(field):
    chain, rng = analyzer_of(field, Cache(1)), random.Random(0)
    pieces = ["The", "Häuser,", "of", "U.S.A.", "wi-fi", "kidneys?", "a,b", "c", "PowerShot", "555", "1234", "\t"]
    for _ in range(100):
        text = " ".join([*rng.choices(pieces, k=rng.randrange(8)), "end"])
        assert chain.terms(text) == [term.encode() for term in field.process_text(text, mode="query")]
        tokens = field.analyzer(text, chars=True, positions=True, mode="index")
        assert chain.tokens(text) == [(token.text.encode(), token.startchar, token.endchar) for token in tokens]


def test_prose_is_told_from_labels_whatever_the_fields_are_called():
    plain = RamStorage().create_index(
        fields.Schema(**dict.fromkeys(["f1", "f2", "f3", "f4", "f5", "viewers"], fields.TEXT))
    )
    support.add(
        plain,
        [
            {
                "f1": doc["body"],
                "f2": doc["title"],
                "f3": doc["owner"],
                "f4": f"{number * 2654435761:032x}",
                "f5": f"{doc['owner']} staff report",
                "viewers": doc["body"],
            }
            for number, doc in enumerate(support.documents())
        ],
    )
    with plain.reader() as reader:
        assert prose_fields(reader) == ["f1", "f2"]


def test_a_query_survives_being_written_as_text():
    q = query.AndNot(
        query.Or([query.Term("a", "x", boost=2), query.Term("n", b"\x00\xff"), query.Phrase("a", ["y", "z"])]),
        query.And([query.DateRange("d", datetime(2020, 1, 2), None), query.Not(query.Prefix("a", "p")), query.Every()]),
    )
    assert query_from_text(query_to_text(q)) == q
    with pytest.raises(trsm_search.OptionError, match="learn_from"):
        query_from_text('{"class": "QueryError"}')


def test_phrases_over_many_blocks_equal_whooshs():
    plain = support.whoosh_index(docs=support.documents(600))
    support.add(plain, support.documents(300, seed=1), merge=False)
    plain.delete_by_term("owner", "bob")
    with trsm_search.augment(plain).searcher() as ours, plain.searcher() as stock:
        for words in (["report", "result"], ["small", "small"], ["larg", "renal", "number"], ["report"]):
            for slop in (1, 4):
                q = query.Phrase("body", words, slop=slop)
                expected = stock.search(q if len(words) > 1 else q.normalize(), limit=None).top_n
                assert support.rounded(ours.search(q, limit=None).top_n) == support.rounded(expected)


def test_a_vocabulary_finds_terms_that_share_their_first_bytes():
    terms = sorted([b"", b"a", b"a\0", b"internat", b"internation", b"international", b"\xff" * 9, "été".encode()])
    vocabulary = Vocabulary.of(terms)
    assert [vocabulary.find(term) for term in terms] == list(range(len(terms)))
    assert {vocabulary.find(term) for term in (b"b", b"internatio", b"internationals", b"\xff" * 10)} == {UNKNOWN}
    assert Vocabulary.of([]).find(b"a") == UNKNOWN
