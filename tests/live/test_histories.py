"""Random histories of the application's commits. After each, the next search is right with no call to us."""

import random
import shutil

import pytest
from whoosh import query, writing

import trsm_search
from tests import support
from tests.live import tools
from trsm_search.whoosh import follower


class History:
    def __init__(self, seed, directory):
        self.rng, self.directory = random.Random(seed), directory
        self.plain = support.whoosh_index(directory, support.documents(self.rng.choice([0, 1, 60, 90]), seed))
        self.ix = trsm_search.augment(self.plain, fields=["title", "body"], relearn=seed < 4)
        self.clusters, self.tag = {}, None  # by content, under the model that has this tag
        self.old_searchers = []
        self.made = 0

    def step(self):
        steps = [self.commit] * 10 + [self.ix.update] * 2 + [self.relearn, self.recreate, self.rebuild, self.write]
        self.rng.choice(steps)()

    def commit(self):
        rng = self.rng
        with self.plain.reader() as reader:
            present = [{name: doc[name] for name in support.documents(1)[0]} for doc in reader.all_stored_fields()]
        some = rng.sample(present, min(len(present), rng.choice([0, 3, 12, 12, 1000])))
        deleted, same, changed = some[::3], some[1::3][:8], some[2::3][:8]
        added = support.documents(rng.choice([0, 1, 8, 25]), rng.randrange(10**6))
        added += rng.choices(present, k=rng.choice([0, 4]) if present else 0)  # duplicates
        added += [doc | {"title": "", "body": rng.choice(["", "zeppelin", "the"])} for doc in added[:1]]
        added = [doc | {"id": f"new-{self.made + number}"} for number, doc in enumerate(added)]
        self.made += len(added)
        kind, through = rng.choice(["plain"] * 4 + ["async", "buffered", "procs"]), rng.choice([self.ix, self.plain])
        merging = rng.choice([{}, {}, {"merge": False}, {"optimize": True}])
        compound = rng.random() < 0.8

        def write():
            if kind == "buffered":
                writer = writing.BufferedWriter(through, period=None, limit=1000, commitargs=merging)
            elif kind == "async":
                writer = writing.AsyncWriter(through)
            else:
                writer = through.writer(procs=2 if kind == "procs" else 1, compound=compound)
            for doc in deleted:
                writer.delete_by_term("id", doc["id"])
            for doc in [*same, *(doc | {"body": doc["body"] + " zeppelin"} for doc in changed)]:
                writer.update_document(**doc)
            for doc in added:
                writer.add_document(**doc)
            writer.close() if kind == "buffered" else writer.commit(**merging)

        tools.Child(write).result() if rng.random() < 0.25 else write()

    def relearn(self):
        trsm_search.augment(self.plain)
        self.clusters.clear()

    def recreate(self):
        """`create_in` leaves our files, so the old model meets a new index."""
        self.plain = support.whoosh_index(self.directory, support.documents(30, self.rng.randrange(3)))

    def rebuild(self):
        shutil.rmtree(self.directory)
        self.recreate()
        assert tools.state(self.ix)[0] == "not augmented"
        self.relearn()

    def write(self):
        self.ix.write_cluster_fields()

    def check(self):
        searcher = self.ix.searcher()
        assert not searcher.view.problem
        tools.assert_right(searcher)
        tag, model = self.ix.shared.store.load().model[:2]
        if tag != self.tag:
            self.clusters, self.tag = {}, tag
        if model.fingerprints.copies.sum() < model.rows:
            self.clusters.clear()  # a document whose neighbours have been erased may be placed anew
        hits = searcher.search(query.Every(), limit=None, groupedby="cluster_top")
        assert sum(map(len, hits.groups().values())) == len(hits) == self.plain.doc_count()
        for hit in hits:
            assert self.clusters.setdefault((hit["title"], hit["body"]), hit["cluster"]) == hit["cluster"] != ""
        with self.plain.searcher() as stock:
            self.old_searchers.append((searcher, tools.answers(stock)))
        if len(self.old_searchers) > 2:
            searcher, expected = self.old_searchers.pop(0)
            with searcher:
                # Whoosh itself opens the parts of a loose segment late, when a merge may have deleted them.
                if all(leaf.segment() and leaf.segment().is_compound() for leaf, _ in searcher.reader().leaf_readers()):
                    tools.assert_answers(searcher, expected)


@tools.forks
@pytest.mark.parametrize("seed", range(6))
def test_random_histories(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(follower, "CATCH_UP_DOCUMENTS", 40 if seed % 2 else 20_000)
    monkeypatch.setattr(follower, "DEFERRED_DOCUMENTS", 10)
    history = History(seed, tmp_path / "index")
    for _ in range(9):
        history.step()
        history.check()
    assert history.ix.check() == []
