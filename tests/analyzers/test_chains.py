import pickle
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh import fields, index
from whoosh.qparser import QueryParser

from trsm_search.analyzers import LANGUAGES, analyzer, language_code, stop_words, unknown_words
from trsm_search.errors import OptionError


def terms(chain, text, **options):
    return [token.text for token in chain(text, **options)]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "The kidneys' failures", "kidney failur"),
        ("en", "Parkinson’s O'Brien don't we're", "parkinson obrien"),
        ("en", "boundary-layer snake_case", "boundari layer snake case"),
        ("en", "vitamin C, e.g. Python 3.11.", "vitamin c python 3.11"),
        ("en", "Café cafe\u0301 ＣＡＦＥ ﬁsh hy\u00adphen Łódź", "cafe cafe cafe fish hyphen lodz"),
        ("en", "computer system fire", "comput system fire"),
        ("en", "x" * 256, ""),
        ("id", "Buku-buku yang dibaca, buku2 dan buku-bukunya", "buku baca buku buku"),
        ("id", "workshopnya workshop-nya mp2", "workshop workshop mp2"),
        ("fr", "l'école des chevaux", "ecol cheval"),
        ("de", "die Häuser", "haus"),
        ("ru", "и книги", "книг"),
    ],
)
def test_terms(language, text, expected):
    assert terms(analyzer(language), text) == expected.split()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [("tr", "İSTANBUL'da IŞIK", "istanbul ışık"), ("hi", "किताबें", "किताबें"), ("en", "John's cats", "john cats")],
)
def test_unstemmed_words(language, text, expected):
    assert terms(analyzer(language, stem=False), text) == expected.split()
    assert terms(analyzer(language), text, no_morph=True) == expected.split()


@pytest.mark.parametrize("code", [code for code, name in LANGUAGES.items() if name in Stemmer.algorithms()])
def test_every_language_pickles_without_us_and_stops_its_words(code):
    data = pickle.dumps(analyzer(code, protected=["zzzzs"]), 2)
    assert b"trsm_search" not in data
    chain = pickle.loads(data)
    plain = " ".join(word for word in stop_words(code) if word.isalpha())
    assert terms(chain, f"{plain} zzzzs") == ["zzzzs"]
    assert terms(chain, unicodedata.normalize("NFD", "éçñüzzz")) == terms(chain, "éçñüzzz")


def test_names_of_languages():
    assert [language_code(name) for name in ("Indonesian", "pt-BR", "EN_us", "nb")] == ["id", "pt", "en", "no"]


def test_stop_words_and_accents_can_be_chosen():
    assert terms(analyzer(stop_words=False), "the cats") == ["the", "cat"]
    assert terms(analyzer(stop_words=["Cats"]), "the cats") == ["the"]
    assert terms(analyzer(fold_accents=False), "café") == ["café"]
    assert terms(analyzer("fr", fold_accents=True), "école été") == terms(analyzer("fr", fold_accents=True), "ecole")


@pytest.mark.parametrize("stemmer", ["snowball", "sastrawi"])
def test_protected_words_overrides_and_spellings(stemmer):
    spellings = {"gpp": "tidak apa-apa", "Nulis": "menulis", "rs": "rumah sakit"}
    options = {"protected": ["Bekasi", "tahun"], "overrides": {"dikurangi": "kurang", "menulis": "tulis"}}
    chain = pickle.loads(pickle.dumps(analyzer("id", stemmer=stemmer, spellings=spellings, **options), 2))
    tokens = chain("bekasi tahun gpp RS dikurangi nulis", positions=True)
    expected = ["bekasi", "tahun", "rumah", "sakit", "kurang", "tulis"]
    assert [(token.pos, token.text) for token in tokens] == list(enumerate(expected))


def test_sastrawi_joins_word_families_and_frees_foreign_words():
    chain = analyzer("id", stemmer="sastrawi")
    text = "menulis tulisan berlari-lari workshopnya Abdullah москва"
    assert terms(chain, text) == ["tulis", "tulis", "lari", "lari", "workshop", "abdullah", "москва"]


def test_missing_extra_is_named():
    code = "import sys; sys.modules['Sastrawi'] = None\nfrom trsm_search.analyzers import analyzer\n"
    code += "analyzer('id'); analyzer('id', stemmer='sastrawi')"
    assert (
        "trsm-search[indonesian]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(
    "options",
    [
        {"language": "klingon"},
        {"stemmer": "sastrawi"},
        {"stem": "snowball"},
        {"protected": "word"},
        {"protected": ["two words"]},
        {"stop_words": 3},
        {"overrides": {"a": "b"}, "stem": False},
        {"spellings": ["a"]},
        {"spellings": {"a": 1}},
    ],
)
def test_bad_options(options):
    with pytest.raises(OptionError):
        analyzer(**options)


CHAINS = [analyzer(), analyzer("id"), analyzer("tr")]


@settings(derandomize=True, deadline=None)
@given(st.text("abIİs'’.-_2é\u0301\u00ad \n\u00a0\x1c") | st.text())
def test_no_token_depends_on_text_beyond_a_space(text):
    for chain in CHAINS:
        assert terms(chain, text) == [term for chunk in text.split() for term in terms(chain, chunk)]


def test_threads_share_an_analyzer():
    chain = analyzer()
    texts = [" ".join(f"word{number}x{other}ations" for other in range(300)) for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: terms(chain, text), texts)) == [terms(chain, text) for text in texts]


def test_phrases_and_highlights_in_an_application_schema(tmp_path):
    ix = index.create_in(tmp_path, fields.Schema(body=fields.TEXT(analyzer(), stored=True)))
    with ix.writer() as writer:
        writer.add_document(body="The angles of attack at the Café")
    with ix.searcher() as searcher:
        (hit,) = searcher.search(QueryParser("body", ix.schema).parse('"angle of attack" cafe'))
        assert ">Café</b>" in hit.highlights("body")


def test_unknown_words():
    texts = ["Saya membaca di Jakarta, nggak download", "nggak menulis 2001 jakarta", "Nggak Bandung"]
    assert unknown_words(texts, analyzer("id"), limit=2) == [("nggak", 3, pytest.approx(1 / 3)), ("jakarta", 2, 0.5)]
    mended = analyzer("id", spellings={"nggak": "tidak"}, protected=["jakarta", "bandung"])
    assert [found.word for found in unknown_words(texts, mended)] == ["download"]
    assert unknown_words(["cats purr"], analyzer(), lexicon=["cat"]) == [("purr", 1, 0)]
