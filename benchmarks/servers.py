"""Solr and OpenSearch, each run on loopback from a temporary folder and stopped afterwards.

`python -m benchmarks.servers PREFIX` runs OpenSearch until it is interrupted, and prints its URL.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

HEAP = "512m"
CLAUSES = 4096  # some of cisi's queries are whole abstracts
START_SECONDS = 300


class Server(NamedTuple):
    url: str
    folder: Path  # where it looks for configuration files

    def call(self, path: str, body: Any = None, *, method: str | None = None, kind: str = "json") -> Any:
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": f"application/{kind}"}, method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            raise RuntimeError(f"{path}: {error.read().decode()[:2000]}") from None


class Process:
    """A server's program, which can be killed and started again on the same data."""

    def __init__(self, command: list[str], prefix: Path, options: dict[str, str], folder: Path, server: Server) -> None:
        self.command, self.folder, self.server, self.log = command, folder, server, folder / "output.log"
        self.environment = {"PATH": f"{prefix / 'bin'}:{os.defpath}", "JAVA_HOME": str(prefix / "lib" / "jvm")}
        self.environment |= options
        self.user = "nobody" if os.geteuid() == 0 else None  # neither engine should be run as root
        self.running: subprocess.Popen[bytes] | None = None
        for path in [folder, *folder.rglob("*")] if self.user else ():
            shutil.chown(path, self.user)

    def start(self) -> None:
        with self.log.open("wb") as output:
            place = {"env": self.environment, "cwd": self.folder, "user": self.user, "start_new_session": True}
            self.running = subprocess.Popen(self.command, stdout=output, stderr=output, **place)

    def wait_for(self, probe: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not _answers(self.server, probe):
            if not self.running or self.running.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{self.command[0]} did not start:\n{self.log.read_text()[-4000:]}")
            time.sleep(0.5)

    def kill(self) -> None:
        if self.running:
            with suppress(ProcessLookupError):
                os.killpg(self.running.pid, signal.SIGKILL)
            self.running.wait()
            self.running = None


@contextmanager
def opensearch(prefix: Path, heap: str = HEAP) -> Iterator[Server]:
    """`prefix` is a conda environment with the package opensearch."""
    with opensearch_nodes(prefix, 1, heap) as (node,):
        yield node.server


@contextmanager
def opensearch_nodes(prefix: Path, count: int, heap: str = HEAP) -> Iterator[list[Process]]:
    """One cluster. Only the first node manages it, so any other may be killed."""
    parent = os.environ.get("TMPDIR", "/tmp")  # the tests' own temporary folder is closed to the user that it runs as
    with ExitStack() as stack:
        nodes, transports = [], [free_port() for _ in range(count)]
        for number, transport in enumerate(transports):
            # It writes logs and looks for plugins beside its own files, so it gets a home of its own.
            folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=parent))), free_port()
            home = shutil.copytree(prefix / "libexec" / "opensearch", folder / "home")
            (home / "plugins").mkdir(exist_ok=True)
            settings = {"network.host": "127.0.0.1", "http.port": port, "transport.port": transport}
            settings |= {"node.name": f"node{number}", "cluster.routing.allocation.disk.threshold_enabled": "false"}
            settings |= {"discovery.seed_hosts": f"127.0.0.1:{transports[0]}"}
            settings |= {"node.roles": "data,ingest"} if number else {"cluster.initial_cluster_manager_nodes": "node0"}
            command = [str(home / "bin" / "opensearch"), *(f"-E{key}={value}" for key, value in settings.items())]
            options = {"OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap}", "OPENSEARCH_TMPDIR": str(folder)}
            nodes.append(Process(command, prefix, options, folder, Server(f"http://127.0.0.1:{port}", home / "config")))
            stack.callback(nodes[-1].kill)
            nodes[-1].start()
        for node in nodes:
            node.wait_for(f"/_cluster/health?wait_for_status=yellow&wait_for_nodes={count}&timeout=5s")
        yield nodes


@contextmanager
def solr(prefix: Path) -> Iterator[Server]:
    """`prefix` is a conda environment with the package apache-solr."""
    with tempfile.TemporaryDirectory() as name:
        installed, home, port = prefix / "libexec" / "apache-solr", Path(name, "home"), free_port()
        home.mkdir()
        shutil.copy(installed / "server" / "solr" / "solr.xml", home)
        command = [str(installed / "bin" / "solr"), "start", "-f", "--user-managed", "--host", "127.0.0.1"]
        command += ["-p", str(port), "-m", HEAP, "--solr-home", str(home)]
        options = {"SOLR_HOST_BIND": "127.0.0.1", "SOLR_LOGS_DIR": f"{name}/logs", "SOLR_PID_DIR": name}
        options |= {"SOLR_OPTS": f"-Dsolr.max.booleanClauses={CLAUSES}"}
        server = Server(f"http://127.0.0.1:{port}/solr", home)
        process = Process(command, prefix, options, Path(name), server)
        try:
            process.start()
            process.wait_for("/admin/cores")
            yield server
        finally:
            process.kill()


def _answers(server: Server, probe: str) -> bool:
    with suppress(OSError, RuntimeError):
        return bool(server.call(probe))
    return False


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the server is stopped then too
    with opensearch(Path(sys.argv[1]).resolve(), "1g") as started, suppress(KeyboardInterrupt):
        print(started.url, flush=True)
        signal.pause()
