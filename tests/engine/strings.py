"""The engine over a list of strings: the least that an adapter has to write."""

import re
from collections import Counter
from contextlib import contextmanager

import numpy as np

from trsm_search.clusters.api import Clusters
from trsm_search.corpus.source import Segment, Token
from trsm_search.corpus.terms import TermMatrix
from trsm_search.corpus.weighting import damping
from trsm_search.model.engine import LiveModel
from trsm_search.model.learning import learn
from trsm_search.model.settings import Config, Settings
from trsm_search.numerics.arrays import csr
from trsm_search.search.matcher import Matcher
from trsm_search.search.options import Options
from trsm_search.search.ranking import Ranking
from trsm_search.search.visibility import Visibility
from trsm_search.thesaurus.api import Thesaurus
from trsm_search.thesaurus.editing import Editor


class Words:
    key = "words"

    def tokens(self, text):
        return [Token(found[0].lower().encode(), *found.span()) for found in re.finditer(r"\w+", text)]

    def terms(self, text):
        return [token.term for token in self.tokens(text)]

    def spelled(self, chunk):
        return [(term, term.decode()) for term in self.terms(chunk)]

    def spellings(self, text, terms):
        return {(term, text[start:stop]) for term, start, stop in self.tokens(text) if term in terms}


class Strings:
    """A Source of one segment and one field."""

    def __init__(self, texts):
        self.texts, self.terms = texts, list(map(Words().terms, texts))
        self.segments = [Segment("all", len(texts), frozenset())]

    def term_matrix(self, number, fields, with_text, advance=None):
        words = sorted({term for terms in self.terms for term in terms})
        counts = [[counted[word] for word in words] for counted in map(Counter, self.terms)]
        return TermMatrix(words, csr(np.array(counts, np.float32)), np.array([[len(t)] for t in self.terms], np.uint8))

    def holders(self, field, entry):
        return np.flatnonzero([b" %b " % b" ".join(entry) in b" %b " % b" ".join(terms) for terms in self.terms])

    def analyzer(self, field):
        return Words()

    def stores(self, field):
        return True

    def stored_fields(self, docnum):
        return {"text": self.texts[docnum]}

    def document_id(self, docnum, stored):
        return str(docnum)


class Library:
    """What `augment` returns, for strings."""

    def __init__(self, texts):
        self.source, self.config = Strings(texts), Config()
        model, records = learn(self.source, ["text"], Settings())
        self.engine = LiveModel(model, Settings()).engine(self.source, records, lambda: self.config)
        self.thesaurus, self.clusters = Thesaurus(self), Clusters(self)

    def search(self, text, **options):
        average = np.mean(list(map(len, self.source.terms)))
        matcher = Matcher(self.engine.corpus, damping(1.2, 0.75, average, np.arange(256))[None], 1.2, ["text"])
        visibility = Visibility(matcher, matcher.any_word(text, True), matcher.snapshot.live)
        hits = Ranking(self.engine, visibility, Options(True).taking(options), text).top(None)
        return [self.source.texts[docnum] for _, docnum in hits]

    @contextmanager
    def relation(self):
        yield self.engine.relation

    @contextmanager
    def tree(self):
        yield self.engine.tree

    @contextmanager
    def editor(self):
        yield (editor := Editor(self.engine.corpus, self.config.edits))
        self.config = Config(edits=editor.result)
