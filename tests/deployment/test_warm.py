"""After `trsm-search warm`, nothing that a user does is compiled."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import trsm_search
from tests import support
from tests.live import tools

ROOT = Path(support.__file__).parents[1]

UNREACHED = """
import importlib, pkgutil, trsm_search
from numba.core.dispatcher import Dispatcher
from trsm_search.numerics.fingerprints import functions_used
from trsm_search.whoosh.warming import warm

warm()
names = [found.name for found in pkgutil.walk_packages(trsm_search.__path__, "trsm_search.")]
modules = [importlib.import_module(name) for name in names if not name.endswith(("__main__", "haystack"))]
kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}
reached = {function for kernel in kernels if kernel.signatures for function in functions_used(kernel)}
print(len(kernels) > 20, sorted(kernel.__name__ for kernel in kernels if kernel.py_func not in reached))
"""
USE = """
import json, sys, trsm_search
from numba.core import event
from tests import support
from tests.live import tools

tools.obey_permissions()
with event.install_recorder("numba:compile") as compiled:
    ix = trsm_search.open_dir(sys.argv[1], strict=True)
    found = [tools.state(ix)]
    support.add(ix, support.documents(60, seed=1), optimize=True)
    with trsm_search.augment(ix).searcher() as searcher:
        tools.assert_right(searcher)
        found += [searcher.search_text("kidny failure", cluster_share=0.2).top_n, searcher.complete("renal fa")]
print(json.dumps([trsm_search.__file__, [str(each.data["dispatcher"]) for _, each in compiled.buffer], found]))
"""


def run(*arguments, cwd=ROOT, **variables):
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name} | variables
    environment["PYTHONPATH"] = os.pathsep.join([os.environ.get("PYTHONPATH", ""), str(ROOT)]).strip(os.pathsep)
    command = [sys.executable, "-B", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def test_warm_reaches_every_kernel():
    done = run("-c", UNREACHED)
    assert done.stdout == "True []\n", f"warming.py must use the features that call these. {done.stderr}"


@pytest.mark.skipif(sys.platform != "linux", reason="drops capabilities")
def test_a_warmed_installation_compiles_nothing_though_it_is_moved_and_read_only(directory, tmp_path):
    built, site = tmp_path / "built", tmp_path / "site"
    shutil.copytree(Path(trsm_search.__file__).parent, built / "trsm_search")
    warmed = run("-m", "trsm_search", "warm", cwd=built, HOME=str(built))
    assert (warmed.returncode, warmed.stderr) == (0, "") and f"are ready in {built}" in warmed.stdout
    tools.make_read_only(built.rename(site))
    done = run("-c", USE, directory, cwd=site, HOME=str(site))
    assert done.stderr == ""
    assert json.loads(done.stdout)[:2] == [f"{site}/trsm_search/__init__.py", []]


def test_everything_runs_uncompiled_under_a_coverage_tool(directory, tmp_path):
    copy = shutil.copytree(directory, tmp_path / "copy")
    slow, fast = run("-W", "error", "-c", USE, copy, NUMBA_DISABLE_JIT="1"), run("-c", USE, directory)
    assert slow.stderr == ""
    (state, clusters, hits), _, completions = json.loads(slow.stdout)[2]
    expected = json.loads(fast.stdout)[2]
    assert [state, clusters, completions] == [*expected[0][:2], expected[2]]
    assert {docnum: score for score, docnum in hits} == pytest.approx({n: score for score, n in expected[0][2]}, 1e-4)
    refused = run("-W", "error", "-m", "trsm_search", "warm", NUMBA_DISABLE_JIT="1")
    assert refused.stderr == "Error: Nothing was compiled, because NUMBA_DISABLE_JIT is set.\n"
