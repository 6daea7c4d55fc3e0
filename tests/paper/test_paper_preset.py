"""Kawasaki, Nguyen and Ho (2000), from `augment` to the hits."""

import itertools
from collections import Counter
from math import log, sqrt

import pytest
from whoosh import fields, query
from whoosh.filedb.filestore import RamStorage

import trsm_search
from tests import support
from trsm_search.paper import clustering

# At theta = 2 the only pairs are kidney-renal and renal-failure.
TEXTS = ["kidney kidney renal", "kidney renal failure", "renal failure", "failure engine", "wheel"]


def augmented(texts, **options):
    ix = RamStorage().create_index(fields.Schema(id=fields.STORED, body=fields.TEXT(stored=True)))
    support.add(ix, [{"id": number, "body": text} for number, text in enumerate(texts)])
    return trsm_search.augment(ix, preset="paper", strict=True, **options)


def scores(results):
    return {hit["id"]: hit.score for hit in results}


def test_equations_1_to_3():
    thesaurus = augmented(TEXTS, theta=2).thesaurus
    assert thesaurus.tolerance_class("renal") == {"kidney", "renal", "failure"}
    assert thesaurus.tolerance_class("kidney") == {"kidney", "renal"}
    assert thesaurus.lower(["kidney", "renal", "wheel"]) == {"kidney", "wheel"}
    assert thesaurus.upper(["failure", "engine"]) == {"failure", "engine", "renal"}
    assert thesaurus.membership("renal", ["kidney", "wheel"]) == pytest.approx(1 / 3)
    assert augmented(TEXTS).thesaurus.theta == 15


@pytest.mark.parametrize("measure", ["cosine", "dice", "jaccard"])
def test_equation_4_worked_by_hand(measure):
    rare, common = log(5 / 2), log(5 / 3)  # kidney; renal and failure
    twice, tolerated = (1 + log(2)) * rare, common * common / (1 + common)  # failure, in document 0
    cosines = {0: twice / sqrt(twice**2 + common**2 + tolerated**2), 1: rare / sqrt(rare**2 + 2 * common**2)}
    expected = {doc: cosine / (2 - cosine) if measure == "jaccard" else cosine for doc, cosine in cosines.items()}
    with augmented(TEXTS, theta=2, similarity=measure).searcher() as s:
        results = s.search_text("kidney")
        assert [(hit["id"], hit.related) for hit in results] == [(0, False), (1, False), (2, True)]
        assert scores(results[:2]) == pytest.approx(expected)


def test_phrases_and_boosts_still_count():
    wheel, engine = query.Term("body", "wheel"), query.Term("body", "engine")
    with augmented(TEXTS, theta=2).searcher() as s:
        assert support.ids(s.search(wheel | engine))[:2] == [4, 3]
        assert support.ids(s.search(wheel.with_boost(0.1) | engine)) == [3, 4]
        assert scores(s.search(wheel | query.Phrase("body", ["kidney", "renal"])))[0] > 0


def test_past_the_limit_nothing_is_changed(ix, monkeypatch):
    monkeypatch.setattr(clustering, "MAX_DOCUMENTS", 239)
    with pytest.raises(trsm_search.LimitError, match="at most 239, not 240"):
        trsm_search.augment(ix, preset="paper")
    assert trsm_search.augment(ix).info()["preset"] == "default"


class Printed:
    """The paper's model, in dictionaries."""

    def __init__(self, texts, theta, measure):
        self.documents, self.measure = [Counter(text.split()) for text in texts], measure
        self.holders = Counter(word for document in self.documents for word in document)
        shared = Counter(pair for document in self.documents for pair in itertools.permutations(document, 2))
        self.vectors = []
        for document in self.documents:
            own = self.weighted(document)
            upper = {other for (word, other), count in shared.items() if word in document and count >= theta}
            added = {word: min(own.values()) * self.rarity(word) / (1 + self.rarity(word)) for word in upper}
            self.vectors.append(unit(added | own))

    def rarity(self, word):
        return log(len(self.documents) / self.holders[word])

    def weighted(self, counts):
        return {word: (1 + log(count)) * self.rarity(word) for word, count in counts.items()}

    def similarity(self, x, y):
        xy, xx, yy = (sum(a[word] * b.get(word, 0) for word in a) for a, b in ((x, y), (x, x), (y, y)))
        return {"cosine": xy / sqrt(xx * yy), "dice": 2 * xy / (xx + yy), "jaccard": xy / (xx + yy - xy)}[self.measure]

    def merged(self):
        """Figure 1: the clusters after each step."""
        between = [[self.similarity(x, y) for x in self.vectors] for y in self.vectors]
        clusters = {frozenset([number]) for number in range(len(between))}
        while len(clusters) > 1:
            pairs = itertools.combinations(clusters, 2)
            a, b = max(pairs, key=lambda p: sum(between[i][j] for i in p[0] for j in p[1]) / len(p[0]) / len(p[1]))
            clusters = clusters - {a, b} | {a | b}
            yield clusters

    def representative(self, members, sigma):
        holders = Counter(word for number in members for word in self.documents[number])
        words = {word for word, count in holders.items() if count / len(members) > sigma}
        assert all(words & self.documents[number].keys() for number in members)  # rule (iii) depends on their order
        sums = {word: sum(self.vectors[n].get(word, 0) for n in members) for word in words}
        return unit({word: total / holders[word] for word, total in sums.items()})


def unit(vector):
    return {word: weight / sqrt(sum(w * w for w in vector.values())) for word, weight in vector.items()}


def members_by_cluster(ix, k=None):
    members = {}
    for document, cluster in ix.clusters.assignments(k):
        members.setdefault(cluster, set()).add(int(document))
    return members


@pytest.mark.parametrize(("seed", "measure"), [(0, "cosine"), (1, "dice"), (2, "jaccard")])
def test_tree_representatives_and_gamma_against_the_printed_model(seed, measure):
    texts = [document["body"] for document in support.documents(36, seed)]
    ix, printed = augmented(texts, theta=3, sigma=0.3, similarity=measure), Printed(texts, 3, measure)
    for clusters in printed.merged():
        assert set(map(frozenset, members_by_cluster(ix, len(clusters)).values())) == clusters

    text = "failure engine engine report rhythm"
    asked, leaves = unit(printed.weighted(Counter(text.split()))), members_by_cluster(ix)
    near = {leaf: printed.similarity(asked, printed.representative(members, 0.3)) for leaf, members in leaves.items()}
    with ix.searcher() as s:
        for gamma in {1} | {value + step for value in near.values() for step in (-1e-4, 1e-4) if value}:
            results = s.search_text(text, gamma=gamma, limit=None)
            assert results.clusters_searched == [c for c in sorted(near, key=near.get)[::-1] if near[c] >= gamma]
            searched = set().union(*map(leaves.get, results.clusters_searched))
            matches = [number for number in searched if asked.keys() & printed.documents[number].keys()]
            assert scores(results) == pytest.approx(
                {number: printed.similarity(asked, printed.vectors[number]) for number in matches}, rel=1e-5
            )
            assert results.share_searched == pytest.approx(len(searched) / 36)


def test_rule_iii_gives_a_document_its_heaviest_word():
    # With sigma = 1, rule (ii) takes nothing, so only the heaviest words can lead a query to a cluster.
    with augmented(["piano violin violin", "engine wheel wheel"], sigma=1).searcher() as s:
        assert support.ids(s.search_text("violin", gamma=0.5)) == [0]
        assert support.ids(s.search_text("piano", gamma=0.01)) == []
