import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import pytest
from werkzeug.serving import make_server

import trsm_search
from tests import support
from tests.web.samples import MARKUP_DOCUMENTS, catalogue, manual
from trsm_search.web.app import create_app

# Without these, Chromium calls home as it starts.
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="session")
def explored(tmp_path_factory):
    """The directory of an index that also holds markup. No test changes it."""
    directory = tmp_path_factory.mktemp("explored")
    whoosh = support.whoosh_index(directory, support.documents() + MARKUP_DOCUMENTS)
    trsm_search.augment(whoosh, fields=["title", "body"])
    return directory


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """An index of rows with columns. No test changes it."""
    return trsm_search.index(catalogue(), tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="session")
def handbook(tmp_path_factory):
    """An index of long pages with headings. No test changes it."""
    folder = tmp_path_factory.mktemp("pages")
    for name, text in manual().items():
        (folder / name).write_text(text)
    return trsm_search.index(folder, tmp_path_factory.mktemp("handbook"))


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def run(*arguments):
        """The address of a real `trsm-search` process, which must then stop cleanly."""
        command = [sys.executable, "-m", "trsm_search", *map(str, arguments), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield next(word for line in process.stderr for word in line.split() if word.startswith("http://"))
                process.terminate()
                assert (process.communicate(timeout=30)[1], process.returncode) == ("", 0)
            finally:
                process.kill()

    return run


@pytest.fixture(scope="session")
def address(serving, explored):
    with serving("serve", explored) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        (pytest.fail if os.environ.get("TRSM_REQUIRE_BROWSER") else pytest.skip)(
            "The browser tests need chromium on PATH."
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET.split(), "--disable-sync"])


@pytest.fixture
def explore(browser):
    """From an index, which the test may go on changing, to a browser's page on its explorer."""
    with ExitStack() as stack:
        errors = []

        def opened(ix, **options):
            server = make_server("127.0.0.1", 0, create_app(ix), threaded=True)
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            stack.callback(server.shutdown)
            context = stack.enter_context(browser.new_context(base_url=f"http://127.0.0.1:{server.port}", **options))
            page = context.new_page()
            page.on("pageerror", errors.append)
            return page

        yield opened
    assert not errors
