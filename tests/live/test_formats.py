"""The stored index of each released format, and the layout that docs/storage.md describes."""

import json
import shutil

import numpy as np
from whoosh import query

import trsm_search
from tests import support
from tests.fixtures import make_format_1
from tests.live import tools


def test_format_1_opens_searches_and_updates(tmp_path):
    ix = trsm_search.open_dir(shutil.copytree(make_format_1.DIRECTORY, tmp_path / "index"), strict=True)
    info = ix.info()
    assert [info[name] for name in ("status", "documents", "learned_from", "unstored")] == ["ready", 48, 48, 0]
    assert ix.check() == []
    assert list(ix.clusters.names.values()) == ["Kidneys"]
    with ix.searcher() as searcher:
        assert {hit["topic"] for hit in searcher.search_text("jalopy")} == {"car"}
        assert searcher.search(query.Term("body", "renal"), expand=True).related_count
        assert support.ids(searcher.search_text("zeppelin")) == ["later"]
    before = tools.state(ix)[1]
    support.add(ix, support.documents(3, seed=1), optimize=True)
    assert tools.state(ix)[1].items() > before.items()


def test_bundles_are_npy_files_without_pickles(directory):
    bundles = list(directory.glob("trsm.*.npy"))
    assert len(bundles) == 2
    for path in bundles:
        contents = json.loads(np.load(path, allow_pickle=False).tobytes().partition(b"\n")[0])
        assert contents["format"] == 1
        assert all(place["offset"] % 64 == 0 and place["dtype"][0] in "<|" for place in contents["arrays"].values())
