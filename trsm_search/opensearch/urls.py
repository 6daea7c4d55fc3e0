"""From an index's URL, and the credentials in the environment, to a client."""

import os
from urllib.parse import unquote, urlsplit

from opensearchpy import OpenSearch

from trsm_search.errors import TrsmError

USERNAME, PASSWORD = "OPENSEARCH_USERNAME", "OPENSEARCH_PASSWORD"
TIMEOUT_SECONDS = 60
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def connect(url: str) -> tuple[OpenSearch, str]:
    """A client, and the index's name, for a URL such as https://HOST:9200/INDEX.

    Credentials come from OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD. The server's certificate is verified, against
    the authorities in SSL_CERT_FILE if that is set.
    """
    # No message repeats the URL, which may hold a password.
    if "@" in url:
        raise TrsmError(f"An index's URL must not hold credentials: put them in {USERNAME} and {PASSWORD}.")
    malformed = TrsmError("An index's URL must look like https://HOST:9200/INDEX.")
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise malformed from None
    prefix, _, name = parts.path.rstrip("/").rpartition("/")
    if parts.scheme not in ("http", "https") or not parts.hostname or not name or parts.query or parts.fragment:
        raise malformed
    credentials = tuple(filter(None, map(os.environ.get, (USERNAME, PASSWORD))))
    if len(credentials) == 1:
        raise TrsmError(f"Set both {USERNAME} and {PASSWORD}, or neither.")
    if credentials and parts.scheme == "http" and parts.hostname not in _THIS_MACHINE:
        raise TrsmError(f"The password would cross the network unencrypted: use https, or unset {PASSWORD}.")
    host = {"host": parts.hostname, "port": port, "url_prefix": prefix, "use_ssl": parts.scheme == "https"}
    return OpenSearch([host], http_auth=credentials or None, timeout=TIMEOUT_SECONDS), unquote(name)
