"""The stored index of each released format, and the layout that docs/architecture.md describes."""

import json
import shutil
from typing import NamedTuple

import numpy as np
import pytest
from whoosh import query

import trsm_search
from tests import support
from tests.fixtures import make_format_1, make_format_2
from tests.live import tools
from trsm_search.storage import formats
from trsm_search.storage.layout import Part

RELEASED = pytest.mark.parametrize(("made", "count"), [(make_format_1, 48), (make_format_2, 50)], ids=["1", "2"])


def opened(made, tmp_path):
    return trsm_search.open_dir(shutil.copytree(made.DIRECTORY, tmp_path / "index"), strict=True)


@RELEASED
def test_a_released_format_opens_searches_and_updates(made, count, tmp_path):
    ix = opened(made, tmp_path)
    info = ix.info()
    assert [info[name] for name in ("status", "documents", "learned_from", "unstored")] == ["ready", count, count, 0]
    assert ix.check() == []
    assert list(ix.clusters.names.values()) == ["Kidneys"]
    with ix.searcher() as searcher:
        assert {hit["topic"] for hit in searcher.search_text("jalopy")} == {"car"}
        assert searcher.search(query.Term("body", "renal"), expand=True).related_count
        assert support.ids(searcher.search_text("zeppelin")) == ["later"]
    before = tools.state(ix)[1]
    support.add(ix, support.documents(3, seed=1), optimize=True)
    assert tools.state(ix)[1].items() > before.items()


@RELEASED
def test_the_cluster_ids_of_a_released_format_last(made, count, tmp_path):
    ix = opened(made, tmp_path)
    before, names = tools.state(ix)[1], ix.clusters.names
    support.add(ix, support.documents(2, seed=1))
    assert tools.state(trsm_search.augment(ix))[1].items() > before.items() and ix.clusters.names == names


def test_format_2_opens_with_every_part(tmp_path):
    ix = opened(make_format_2, tmp_path)
    model = ix.shared.store.load().model
    assert model.links.targets.size and model.base.positions and model.lineage.ids.size and model.relation.passages
    assert ix.thesaurus.evidence("GFR", "glomerular filtration rate").kind == "acronym"
    assert "short" in [row["id"] for row in ix.search("glomerular filtration rate")]
    assert "top" in [row["anchor"] for row in ix.search("kidny")]


def test_bundles_are_npy_files_without_pickles(directory):
    bundles = list(directory.glob("trsm.*.npy"))
    assert len(bundles) == 2
    for path in bundles:
        contents = json.loads(np.load(path, allow_pickle=False).tobytes().partition(b"\n")[0])
        assert contents["format"] == 2
        assert all(place["offset"] % 64 == 0 and place["dtype"][0] in "<|" for place in contents["arrays"].values())


class Earlier(NamedTuple):
    rows: np.ndarray


class Later(NamedTuple):
    renamed: np.ndarray
    added: Earlier | None = None


EARLIER = {"rows": Part("rows", "<i4")}
LATER = {"rows": Part("renamed", "<i4"), "added.rows": Part("added.rows", "<i4")}


def reread(record, layout, kind, its_layout):
    return formats.unbundled(kind, its_layout, b"".join(formats.bundled(record, layout)), "file")


def test_stored_names_outlast_pythons_and_a_part_may_be_optional():
    old, new = Earlier(np.arange(3)), Later(np.arange(2), Earlier(np.arange(5)))
    read = reread(old, EARLIER, Later, LATER)
    assert read.renamed.tolist() == [0, 1, 2] and read.added is None
    assert reread(new, LATER, Later, LATER).added.rows.tolist() == [0, 1, 2, 3, 4]
    assert reread(new, LATER, Earlier, EARLIER).rows.tolist() == [0, 1]
    with pytest.raises(trsm_search.DamagedError, match="lacks"):
        reread(old, {}, Later, LATER)
