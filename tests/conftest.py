import shutil
import tempfile

import pytest

import trsm_search
from tests import support


@pytest.fixture(scope="session", autouse=True)
def _own_temporary_directory(tmp_path_factory):
    """The writers of every RamStorage, in any process, share one scratch folder there."""
    tempfile.tempdir = str(tmp_path_factory.mktemp("scratch"))


@pytest.fixture(scope="session")
def shared_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("shared")
    trsm_search.augment(support.whoosh_index(directory))
    return directory


@pytest.fixture
def directory(shared_directory, tmp_path):
    """The directory of an augmented index of support.documents(), which a test may change."""
    return shutil.copytree(shared_directory, tmp_path / "index")


@pytest.fixture
def ix(directory):
    return trsm_search.open_dir(directory, strict=True, expand=True)


@pytest.fixture
def no_phrases(monkeypatch, ix):
    """Words drawn at random make some phrases by chance. This has `ix` learn again, of words alone."""
    monkeypatch.setattr("trsm_search.thesaurus.learning.whole.find_phrases", lambda prose: [])
    trsm_search.augment(ix)
