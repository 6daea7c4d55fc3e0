import random
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.engine.strings import Library
from trsm_search.search import signals

SUBJECTS = [
    ["kidney", "renal", "dialysis", "nephron", "urine", "transplant"],
    ["engine", "piston", "gearbox", "clutch", "exhaust", "throttle"],
    ["violin", "cello", "sonata", "concerto", "orchestra", "tempo"],
]


def texts():
    rng = random.Random(0)
    return [" ".join(rng.sample(SUBJECTS[number % 3], 4)) + f" report{number}" for number in range(90)]


def use_everything():
    library, medical = Library(texts()), set(SUBJECTS[0])
    assert {word for word, _ in library.thesaurus.related("kidney")} == medical - {"kidney"}
    evidence = library.thesaurus.evidence("kidney", "renal")
    assert evidence.source == "learned" and {p.text for p in evidence.passage if p.kind} == {"kidney", "renal"}

    hits, matches = library.search("kidney"), sum("kidney" in text for text in texts())
    assert ["kidney" in hit for hit in hits] == [True] * matches + [False] * (len(hits) - matches)
    assert len(hits) > matches and all(hit.split()[0] in medical for hit in hits)
    assert "kidney" in library.search("kidney", cluster_share=0.3)[0]

    assert not library.search("fiddle")
    library.thesaurus.add("fiddle", "violin")
    assert sorted(library.search("fiddle")) == sorted(text for text in texts() if "violin" in text)

    subjects = [
        {n for n, words in enumerate(SUBJECTS) if c.label.split(",")[0].split()[0] in words}
        for c in library.clusters.cut(3)
    ]
    assert sorted(map(list, subjects)) == [[0], [1], [2]]
    assert [cluster.size for cluster in library.clusters.cut(3)] == [30, 30, 30]


def test_the_whole_engine_runs_with_whooshs_import_blocked():
    program = f"import sys; sys.modules['whoosh'] = None; from {__name__} import use_everything; use_everything()"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_a_signal_is_one_function_and_one_weight(monkeypatch):
    library = Library(texts())
    before = library.search("kidney", related=0)
    for table in (signals.SIGNALS, signals.WEIGHTS):
        monkeypatch.setitem(table, "favourite", None)  # so that it is removed afterwards

    @signals.signal(weight=50)
    def favourite(head):
        assert head.query.text == "kidney"
        return np.array([head.query.corpus.stored_fields(row)["text"] == before[-1] for row in head.rows], np.float32)

    assert library.search("kidney", related=0)[0] == before[-1]
    assert library.search("kidney", related=0, weights={"favourite": 0}) == before
