"""A fork at an awkward moment leaves the child able to search and to write."""

import importlib
import signal
import sys
import threading
import time

import pytest
from numba.core.compiler_lock import global_compiler_lock

import trsm_search
from tests import support
from tests.live import tools

pytestmark = [tools.forks, pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")]


def forked_during(work, started, in_child):
    """What a child returns that is forked once another thread's work has started. One that hangs is killed."""

    def child():
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(120)
        return in_child()

    thread = threading.Thread(target=work)
    thread.start()
    assert started.wait(120)
    forked = tools.Child(child)
    thread.join()
    return forked.result()


def test_while_another_thread_compiles():
    def compile_slowly():
        with global_compiler_lock:
            started.set()
            time.sleep(0.2)

    def compile_in_a_new_thread():
        thread = threading.Thread(target=global_compiler_lock(lambda: None))
        thread.start(), thread.join()
        with global_compiler_lock:
            return True

    started = threading.Event()
    assert forked_during(compile_slowly, started, compile_in_a_new_thread)


def test_while_another_thread_imports_for_us(ix, tmp_path, monkeypatch):
    started = threading.Event()
    (tmp_path / "slow_module.py").write_text("import sys, time\nsys.started.set()\ntime.sleep(0.2)\nWHOLE = True\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "started", started, raising=False)

    def load(*_):
        return importlib.import_module("slow_module").WHOLE

    assert forked_during(lambda: ix.check(progress=load), started, load)


@pytest.mark.parametrize("in_memory", [False, True])
def test_while_another_thread_learns(ix, in_memory):
    ix, started = trsm_search.augment(support.whoosh_index()) if in_memory else ix, threading.Event()

    def pause(*_):
        if not started.is_set():
            started.set()
            time.sleep(0.5)
            with ix.follower.locked(wait=False) as had:
                taken_twice.append(had)

    def learn_too():
        return tools.state(trsm_search.augment(ix))[0]

    taken_twice = []
    assert forked_during(lambda: trsm_search.augment(ix, progress=pause), started, learn_too) == "ready"
    assert (taken_twice, ix.check()) == ([False], [])
