"""Requests to the cluster. Each gives a whole answer, is tried again, or raises a ServerError."""

import json
import random
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

from opensearchpy import exceptions

from trsm_search.errors import LimitError, OptionError, ServerError

SEARCH_PATIENCE, JOB_PATIENCE = 3.0, 60.0  # the seconds for which a passing failure is tried again
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 4.0
BULK_BYTES, BULK_ACTIONS = 5 << 20, 2000  # http.max_content_length is 100 MB by default
_PASSING = (429, 500, 502, 503, 504)  # a node that leaves the cluster during a request gives 500

Json = dict[str, Any]
Result = TypeVar("Result")


class Action(NamedTuple):
    """One item of a bulk request."""

    kind: str
    target: Json
    body: Json


class Server:
    """The user's client, with one index's name. Every request that we make is safe to repeat."""

    def __init__(self, client: Any, name: str, patience: float = SEARCH_PATIENCE) -> None:
        if not hasattr(client, "transport"):
            raise OptionError("client", "an opensearchpy.OpenSearch", type(client).__name__)
        if not isinstance(name, str) or not name or name[0] in "_-+<" or set(name) & set("*,:/") or name in "..":
            raise OptionError("The index", "the name of one index or alias", name)
        self.client, self.name, self.patience = client, name, patience
        self._path = "/" + quote(name, safe="")

    def patient(self, name: str | None = None) -> "Server":
        """For long work, on this index or another."""
        return Server(self.client, name or self.name, JOB_PATIENCE)

    def call(self, method: str, path: str = "", body: Any = None, **parameters: Any) -> Json:
        return self.retried(lambda: self.once(method, path, body, **parameters))

    def search(self, body: Json, **parameters: Any) -> Json:
        """An answer from every shard that was asked."""
        return self.retried(
            lambda: self._whole(self.once("POST", "/_search", body, allow_partial_search_results="false", **parameters))
        )

    def searches(self, asked: list[tuple[Json, Json]]) -> list[Json]:
        """Several searches in one request, each given by its parameters and its body."""
        if not asked:
            return []
        lines = "".join(f"{self.client.transport.serializer.dumps(part)}\n" for search in asked for part in search)
        return self.retried(lambda: list(map(self._whole, self.once("POST", "/_msearch", lines)["responses"])))

    def count(self, query: Json, **parameters: Any) -> int:
        answer = self.search({"query": query, "size": 0, "track_total_hits": True}, **parameters)
        return int(answer["hits"]["total"]["value"])

    def refresh(self) -> None:
        """Make all that has been written searchable. Replicas that have no node do not count as failed."""

        def attempt() -> None:
            if failed := self.once("POST", "/_refresh")["_shards"]["failed"]:
                raise ServerError(self.name, f"could not refresh {failed} of its shards", 503)

        self.retried(attempt)

    def bulk(self, actions: Iterable[Action], excused: tuple[int, ...] = (), **parameters: Any) -> int:
        """Carry out every action, unless it fails with an excused status. Returns how many changed a document."""
        return sum(self._bulk(batch, excused, parameters) for batch in _batches(actions))

    def retried(self, attempt: Callable[[], Result]) -> Result:
        deadline, pause = time.monotonic() + self.patience, FIRST_PAUSE
        while True:
            try:
                return attempt()
            except ServerError as error:
                if error.status not in _PASSING or time.monotonic() + pause > deadline:
                    raise
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, LONGEST_PAUSE)

    def once(self, method: str, path: str = "", body: Any = None, **parameters: Any) -> Json:
        headers = {"content-type": "application/x-ndjson"} if path in ("/_bulk", "/_msearch") else None
        try:
            answer = self.client.transport.perform_request(method, self._path + path, parameters, body, headers=headers)
        except exceptions.SSLError as error:
            remedy = "if a private authority signed its certificate, name that one's in SSL_CERT_FILE"
            raise ServerError(self.name, f"could not be reached securely ({error.error}); {remedy}") from error
        except exceptions.ConnectionTimeout as error:
            raise ServerError(self.name, "did not answer within the client's timeout", 504) from error
        except exceptions.ConnectionError as error:
            raise ServerError(self.name, f"could not be reached ({error.error})", 503) from error
        except exceptions.TransportError as error:
            cause = error.info.get("error") if isinstance(error.info, dict) else None
            raise self._refusal(int(error.status_code), cause) from error
        except exceptions.SerializationError as error:
            raise ServerError(self.name, "was sent, or answered with, something that is not JSON") from error
        if not isinstance(answer, dict):
            raise ServerError(self.name, "is not on an OpenSearch server: the answer was not JSON")
        return answer

    def _refusal(self, status: int, cause: Any) -> Exception:
        if "maxClauseCount" in str(cause):
            limit = "indices.query.bool.max_clause_count (1,024 by default)"
            return LimitError(f"The query's words times its fields, with the filter, are more than {limit}.")
        known = {
            401: "needs other credentials",
            403: "may not be used so with these credentials",
            413: "was sent a request over http.max_content_length",
            429: "is too busy",
        }
        problem = known.get(status, "does not exist" if "index_not_found" in str(cause) else "refused a request")
        return ServerError(self.name, f"{problem} ({': '.join(filter(None, [str(status), _reason(cause)]))})", status)

    def _whole(self, answer: Json) -> Json:
        if "error" in answer:
            raise self._refusal(answer["status"], answer["error"])
        shards = answer["_shards"]
        if answer["timed_out"]:
            raise ServerError(self.name, "timed out before every shard had answered", 504)
        if shards["failed"] or shards["successful"] < shards["total"]:
            cause = _reason((shards.get("failures") or [{}])[0].get("reason")) or "the others are unavailable"
            raise ServerError(
                self.name, f"answered from {shards['successful']} of {shards['total']} shards ({cause})", 503
            )
        return answer

    def _bulk(self, waiting: list[bytes], excused: tuple[int, ...], parameters: Json) -> int:
        changed = 0

        def attempt() -> None:
            nonlocal waiting, changed
            items = self.once("POST", "/_bulk", b"".join(waiting), **parameters)["items"]
            outcomes = [outcome for item in items for outcome in item.values()]
            changed += sum("error" not in outcome and outcome.get("result") != "noop" for outcome in outcomes)
            failed = [at for at, each in enumerate(outcomes) if "error" in each and each["status"] not in excused]
            waiting = [waiting[at] for at in failed]
            if failed:
                worst = min((outcomes[at] for at in failed), key=lambda outcome: outcome["status"] in _PASSING)
                example = f"{worst['_id']!r} ({worst['status']}: {_reason(worst['error'])})"
                problem = f"refused {len(failed):,} of {len(items):,} documents in a request, such as {example}"
                raise ServerError(self.name, problem, worst["status"])

        self.retried(attempt)
        return changed


def _batches(actions: Iterable[Action]) -> Iterator[list[bytes]]:
    batch, size = list[bytes](), 0
    for kind, target, body in actions:
        lines = f"{json.dumps({kind: target})}\n{json.dumps(body)}\n".encode()
        if batch and (size + len(lines) > BULK_BYTES or len(batch) == BULK_ACTIONS):
            yield batch
            batch, size = [], 0
        batch.append(lines)
        size += len(lines)
    if batch:
        yield batch


def _reason(cause: Any) -> str:
    """The server's own words for the innermost cause of an error."""
    if not isinstance(cause, dict):
        return ""
    inner = next(iter(cause.get("root_cause") or ()), None) or cause.get("caused_by")
    return _reason(inner) or str(cause.get("reason") or cause.get("type") or "")[:300]
