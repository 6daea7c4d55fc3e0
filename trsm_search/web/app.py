"""The WSGI application: routes, headers, and a helpful page for whatever goes wrong."""

import re
import secrets
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import flask
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException, NotFound

from trsm_search.corpus.excerpts import unmarked
from trsm_search.errors import StoredFileError, TrsmError, UnknownClusterError
from trsm_search.web import clusters, documents, links, search, words
from trsm_search.whoosh.previews import counted

if TYPE_CHECKING:
    from trsm_search import Index

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'nonce-{}'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
}
# Each page is a template, and a function from the index, a searcher and the visitor's search to that template's values.
Page = Callable[["Index", Any, links.State], dict[str, Any]]
_PAGES: dict[str, tuple[str, Page]] = {
    "search": ("/", search.page),
    "clusters": ("/clusters", clusters.page),
    "words": ("/words", words.page),
    "document": ("/document", documents.page),
}


def create_app(ix: "Index", *, name: str = "", hosts: Sequence[str] | None = LOOPBACK_NAMES) -> flask.Flask:
    """The explorer of an index, for any WSGI server. It shows every stored field of every document to every visitor.

    Args:
        name: What the pages call the index.
        hosts: The names that a request's Host header may have. None allows any.
    """
    app = flask.Flask(__name__)
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(index_name=name, counted=counted, nonce=_nonce)
    app.jinja_env.globals.update(link=links.link)
    app.jinja_env.filters.update(number="{:,}".format, quoted=shlex.quote, unmarked=unmarked)

    def show() -> bytes:
        endpoint, state = str(flask.request.endpoint), links.State.asked()
        with ix.searcher() as searcher:
            values = {"state": state} | _PAGES[endpoint][1](ix, searcher, state)
            return _rendered(f"{endpoint}.html", status=searcher.status, **values)

    @app.get("/complete")
    def complete() -> list[str]:
        with ix.searcher() as searcher:
            return search.completions(ix, searcher, links.State.asked())

    @app.before_request
    def refuse_other_hosts() -> flask.Response | None:
        host = re.sub(r":\d+$", "", flask.request.headers.get("Host", "")).lower()
        if hosts is None or host in map(str.lower, hosts):
            return None
        return flask.Response("The explorer does not answer to this host name.\n", 400, mimetype="text/plain")

    for endpoint, (path, _) in _PAGES.items():
        app.add_url_rule(path, endpoint, show)
    app.register_error_handler(TrsmError, _explain)
    app.register_error_handler(HTTPException, _explain)
    app.after_request(_with_headers)
    return app


def warm_up(app: flask.Flask, ix: "Index") -> None:
    """Draw a page of each kind, so that no visitor waits for compiled loops, templates, columns or the top's labels."""
    with ix.searcher() as searcher:
        tops = ix.clusters.root.children if searcher.status.has_model else []
    text = tops[0].label.replace(",", "") if tops else "*"
    word = text.split()[0]
    asked = {"q": f"{text} {word}x", "share": search.SHARES[-1], "word": word, "n": 0}
    for path in ("/", "/clusters", "/words", "/document", "/complete"):
        with app.test_request_context(path, query_string=asked), suppress(TrsmError, HTTPException):
            app.dispatch_request()


def _rendered(template: str, **values: Any) -> bytes:
    return flask.render_template(template, **values).encode(errors="replace")  # Whoosh stores lone surrogates


def _nonce() -> str:
    """What lets this request's own style element through the policy."""
    return str(flask.g.setdefault("nonce", secrets.token_urlsafe()))


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS | {"Content-Security-Policy": _POLICY.format(_nonce())})
    return response


def _explain(error: Exception) -> Any:
    headers, message = [], str(error)
    if isinstance(error, HTTPException):
        code, heading, headers = error.code, error.name.capitalize(), error.get_headers()
        message = "There is no such page." if error.description is NotFound.description else str(error.description)
    elif isinstance(error, UnknownClusterError):
        code, heading = 404, "No such cluster"
    elif isinstance(error, StoredFileError):
        code, heading = 503, "No thesaurus or clusters"
    else:
        code, heading = 400, "That cannot be searched"
    # The query may be the mistake, so it goes back into the box and not into the links.
    values = {"state": flask.g.get("kept", links.State()).changed(q=""), "typed": flask.request.args.get("q", "")}
    return _rendered("problem.html", heading=heading, message=message, status="ready", **values), code, headers
