import random

import pytest
from whoosh import analysis, fields

from trsm_search import analyzers
from trsm_search.corpus import aligning
from trsm_search.corpus.source import Token
from trsm_search.numerics.cache import Cache
from trsm_search.whoosh.analysis import analyzer_of

PIECES = ["Kidneys", "the", "MR", "a", "café", "x86", "don", "t", "s", "c++", *"()[]{}\"'\\,.;:!?-_/"]
CHAINS = [analysis.StemmingAnalyzer(), analysis.KeywordAnalyzer(), analyzers.analyzer("en")]


@pytest.mark.parametrize("chain", CHAINS)
def test_a_word_with_punctuation_is_read_as_the_analyzer_reads_the_whole(chain):
    rng, field = random.Random(0), fields.TEXT(chain)
    analyzer = analyzer_of(field, Cache(1))
    chunks = aligning._Chunks(analyzer, {})
    for _ in range(4000):
        chunk = "".join(rng.choices(PIECES, k=rng.randint(1, 4)))
        tokens = [Token(token.text.encode(), token.startchar, token.endchar) for token in chain(chunk, chars=True)]
        assert analyzer.tokens(chunk) == tokens
        assert memoryview(chunks[chunk]).cast("i").tolist() == chunks._analysed(chunk), chunk
