"""An index that root has worked on stays its owner's."""

import os

import pytest

import trsm_search
from tests import support

pytestmark = pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give files away")


def test_the_lock_file_that_root_makes_goes_to_the_owner(tmp_path):
    plain = support.whoosh_index(tmp_path / "index", support.documents(20))
    for path in tmp_path.rglob("*"):
        os.chown(path, 65534, 65534)
    trsm_search.augment(plain)
    assert {path.stat().st_uid for path in tmp_path.rglob("*")} == {65534}


def test_a_lock_file_that_cannot_be_opened_is_named(ix, directory):
    (directory / "MAIN_TRSM").unlink()
    (directory / "MAIN_TRSM").mkdir()
    with pytest.raises(trsm_search.WriteError, match="MAIN_TRSM"):
        ix.update()
