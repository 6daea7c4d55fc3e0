"""Serve the explorer."""

import ipaddress
import logging
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from trsm_search.errors import MissingExtraError, TrsmError

try:
    import waitress

    from trsm_search.web.app import LOOPBACK_NAMES, create_app, warm_up
except ModuleNotFoundError as error:
    raise MissingExtraError("The explorer", "web") from error

if TYPE_CHECKING:
    from trsm_search import Index


class Listener:
    """A bound port. Taking it before any long work means that a busy port is reported at once."""

    def __init__(self, *, host: str = "127.0.0.1", port: int = 8000) -> None:
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            self.socket = socket.create_server(address[:2], family=family)
        except (OSError, UnicodeError) as error:
            problem = str(getattr(error, "strerror", error)).partition(" (")[0]
            raise TrsmError(f"Cannot listen on {host}:{port}: {problem}; try another --port.") from None
        bound, port = self.socket.getsockname()[:2]
        self.is_loopback = ipaddress.ip_address(bound).is_loopback
        self.name = f"[{host}]" if ":" in host else host
        self.url = f"http://{self.name}:{port}/"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def serve(self, ix: "Index", name: str, *, ready: Callable[[], object]) -> None:
        """Call `ready`, and then answer requests until interrupted."""
        # Another site can point its own name at 127.0.0.1 and then read the pages, unless that name is refused.
        app = create_app(ix, name=name, hosts=[*LOOPBACK_NAMES, self.name] if self.is_loopback else None)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever one request waits for another
        server = waitress.create_server(app, sockets=[self.socket], ident="trsm-search", max_request_body_size=1)
        warm_up(app, ix)
        ready()
        server.run()
