"""Random histories with secret documents. After each step, nothing that only they support shows through."""

import random
from pathlib import Path

import pytest
from whoosh import query

import trsm_search
from tests import support
from tests.live import tools

PUBLIC = query.Not(query.Term("owner", "board"))
FIRMS = ["zorgon", "blorp", "quarn", "vexil", "trund", "plim"]


class History:
    """Each secret batch has a code word of its own, and links two firms that public documents name apart."""

    def __init__(self, seed, directory, options):
        self.rng, self.directory, self.made, self.codes = random.Random(seed), directory, 0, []
        self.plain = support.whoosh_index(directory, self.batch(90) + self.secrets() + self.secrets())
        for path in directory.iterdir():
            path.chmod(0o640)
        self.ix = trsm_search.augment(self.plain, fields=["title", "body"], expand=True, **options)

    def batch(self, count):
        docs = support.documents(count, self.rng.randrange(10**6))
        return [doc | {"body": f"{doc['body']} {self.rng.choice(FIRMS + [''] * 12)}"} for doc in docs]

    def secrets(self):
        self.codes.append(f"code{'abcdefghijklmnop'[len(self.codes)]}xq")
        text = " ".join([*self.rng.sample(FIRMS, 2), self.codes[-1]])
        return [{"id": f"{text} {n}", "body": f"{text} w{n}", "owner": "board"} for n in range(self.rng.randint(2, 12))]

    def step(self):
        """Returns whether one of our commits, updates or relearnings came last."""
        rng, kind = self.rng, self.rng.choice(["ours"] * 4 + ["plain"] * 2 + ["update", "relearn", "name"])
        if kind in ("ours", "plain"):
            writer = (self.ix if kind == "ours" else self.plain).writer()
            if rng.random() < 0.6:
                writer.delete_by_term("body", rng.choice(self.codes))
            for doc in rng.choice([self.secrets, list, lambda: self.batch(5)])():
                writer.add_document(**doc)
            writer.commit(optimize=rng.random() < 0.5)
        elif kind == "name":
            with self.ix.searcher() as s:
                for docnum in list(s.docs_for_query(query.Term("owner", "board")))[:1]:
                    self.ix.clusters.rename(self.ix.clusters.of(docnum), f"Name {rng.random()}")
        else:
            self.ix.update() if kind == "update" else trsm_search.augment(self.ix)
        return kind not in ("plain", "name")

    def check_searches(self):
        with self.ix.searcher() as s:
            tools.assert_right(s)
            visible = [doc for doc in s.all_stored_fields() if doc["owner"] != "board"]
            texts = [f"{doc['title']} {doc['body']}".split() for doc in visible]
            for firm in FIRMS:
                results = s.search_text(firm, filter=PUBLIC, limit=None, terms=True)
                supported = {w for text in texts for w in text if sum(w in t and firm in t for t in texts) >= 2}
                assert {added.word for added in results.expansion} <= supported - set(FIRMS)
                assert all({firm, *supported} & {*hit["body"].split(), *hit["title"].split()} for hit in results)
                assert all(hit["owner"] != "board" for hit in results)
            for code in self.codes:
                results = s.search_text(code, filter=PUBLIC)
                assert (len(results), results.expansion) == (0, [])

    def check_files(self, paths):
        with self.plain.reader() as reader:
            gone = [code for code in self.codes if ("body", code) not in reader]
        assert [(path.name, code) for path in paths for code in gone if code.encode() in path.read_bytes()] == []
        assert {path.stat().st_mode & 0o137 for path in paths} == {0}


@pytest.mark.parametrize("seed", range(8))
def test_random_histories(seed, tmp_path):
    options = [{}, {"config": tmp_path / "trsm.toml"}, {"learn_from": PUBLIC}, {"preset": "paper", "theta": 2}][
        seed % 4
    ]
    history = History(seed, tmp_path / "index", options)
    for _ in range(12):
        if history.step():
            history.check_files(list(Path(tmp_path).rglob("trsm.*")))
        history.check_searches()
    assert history.ix.check() == []
