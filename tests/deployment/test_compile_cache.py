"""Machine code on disk: it is used wherever it can be read, and only if it is whole and current."""

import importlib
import os
import sys

import pytest
from numba.core import config

from tests.live import tools
from trsm_search.numerics import compile_cache

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks and drops capabilities")

HELPERS = """
from typing import NamedTuple
from numba.extending import register_jitable

STEP, SCALE = 1, 10

class Pair(NamedTuple):
    first: int
    second: int

@register_jitable
def stepped(number):
    return number + STEP
"""
LOOPS = """
from trsm_search.numerics.compiled import kernel
from toy import helpers
from toy.helpers import stepped

@kernel
def answer(pair):
    return stepped(pair.first) * helpers.SCALE

@kernel
def other(number):
    return -number
"""


class Toy:
    """A package with two kernels, which each run imports afresh in a process of its own."""

    def __init__(self, root):
        self.root, self.cache = root / "toy", root / "beside"
        self.root.mkdir()
        (self.root / "helpers.py").write_text(HELPERS)
        (self.root / "loops.py").write_text(LOOPS)

    def run(self, prepare=lambda: None):
        """The answer, and the names of the kernels that had to be compiled."""

        def child():
            prepare()
            loops = importlib.import_module("toy.loops")
            assert loops.other(1) == -1
            answer = loops.answer(loops.helpers.Pair(first=1, second=5))
            return answer, [name for name in ("answer", "other") if getattr(loops, name).stats.cache_misses]

        return tools.Child(child).result()

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def file(self, name):
        (path,) = self.cache.glob(f"*.{name}.*")
        return path


@pytest.fixture
def toy(tmp_path, monkeypatch, ix):
    toy = Toy(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(compile_cache, "BESIDE_PACKAGE", toy.cache)
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    assert toy.run() == (20, ["answer", "other"])
    return toy


def test_a_cache_that_cannot_be_written_is_still_read(toy, tmp_path):
    toy.cache.chmod(0o555)
    assert toy.run(tools.obey_permissions) == (20, [])
    toy.edit("helpers.py", "1, 10", "2, 10")
    assert [toy.run(tools.obey_permissions) for _ in range(2)] == [(30, ["answer"]), (30, [])]
    assert len(list((tmp_path / "home").rglob("*.kernel"))) == 1


def test_other_users_can_read_what_a_private_umask_wrote(toy):
    toy.edit("helpers.py", "1, 10", "2, 10")
    toy.run(lambda: os.umask(0o077))
    assert toy.file("answer").stat().st_mode & 0o044 == os.stat(compile_cache.__file__).st_mode & 0o044  # noqa: PTH116


def test_a_damaged_file_is_compiled_again_and_replaced(toy):
    whole, middle = toy.file("answer").read_bytes(), toy.file("answer").stat().st_size // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for content in (b"", whole[:middle], flipped, toy.file("other").read_bytes()):
        toy.file("answer").write_bytes(content)
        assert toy.run() == (20, ["answer"])
    assert toy.run() == (20, [])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("number + STEP", "number - STEP", (0, ["answer"])),
        ("1, 10", "1, 100", (200, ["answer"])),
        ("first: int\n    second: int", "second: int\n    first: int", (20, ["answer"])),
        ("@register_jitable", "# A comment moves every line.\n@register_jitable", (20, [])),
    ],
)
def test_a_change_in_another_file_recompiles_just_the_kernels_that_it_affects(toy, old, new, expected):
    toy.edit("helpers.py", old, new)
    assert toy.run() == expected


def test_old_code_is_not_run_when_the_new_could_not_be_saved(toy):
    def fill_disk():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    toy.edit("helpers.py", "1, 10", "2, 10")
    assert [toy.run(fill_disk), toy.run()] == [(30, ["answer"])] * 2
    assert len(list(toy.cache.iterdir())) == 2


def test_an_upgrade_under_a_running_process_does_not_mislabel_its_code(toy):
    def upgrade_after_import():
        importlib.import_module("toy.loops")
        toy.edit("helpers.py", "1, 10", "2, 10")

    toy.file("answer").unlink()
    assert [toy.run(upgrade_after_import), toy.run()] == [(20, ["answer"]), (30, ["answer"])]
