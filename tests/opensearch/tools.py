import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opensearchpy import OpenSearch, helpers

from tests import support

ENGLISH = {"type": "text", "analyzer": "english"}
PROPERTIES = {"title": ENGLISH, "body": ENGLISH, "year": {"type": "integer"}}
PROPERTIES |= {name: {"type": "keyword"} for name in ("id", "topic", "owner")}
ALICE = {"term": {"owner": "alice"}}


def create(client, name, documents=None, properties=PROPERTIES, mappings=None, **settings):
    settings = {"number_of_shards": 2, "number_of_replicas": 0} | settings
    client.indices.create(
        index=name, body={"settings": settings, "mappings": {"properties": properties, **(mappings or {})}}
    )
    add(client, name, support.documents() if documents is None else documents)


def add(client, name, documents):
    helpers.bulk(client, ({"_index": name, "_id": each["id"], "_source": each} for each in documents))
    client.indices.refresh(index=name)


def delete(client, name, query):
    client.delete_by_query(index=name, body={"query": query}, refresh=True)


def sources(client, name, query=None):
    return {
        hit["_id"]: hit["_source"] for hit in helpers.scan(client, {"query": query or {"match_all": {}}}, index=name)
    }


def matching(client, name, text, *filters):
    """The ids that the server itself finds."""
    words = {"multi_match": {"query": text, "fields": ["title", "body"]}}
    return set(sources(client, name, {"bool": {"must": words, "filter": list(filters)}}))


def everything(remote, text, **options):
    return remote.search(text, limit=5000, **options)


class Proxy:
    """Passes requests on to a test's server, on loopback.

    `meddle(method, path, body, forward)` gives the (status, JSON) to answer with, or None to hang up.
    """

    def __init__(self, url, context=None):
        self.requests, self.meddle, proxy = [], lambda method, path, body, forward: forward(), self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                proxy.requests.append((self.command, self.path, self.headers.get("authorization")))

                def forward(body=body):
                    connection = http.client.HTTPConnection(url.removeprefix("http://"))
                    connection.request(self.command, self.path, body, {"content-type": self.headers["content-type"]})
                    response = connection.getresponse()
                    found = response.status, json.load(response)
                    connection.close()
                    return found

                if answer := proxy.meddle(self.command, self.path, body, forward):
                    data = json.dumps(answer[1]).encode()
                    self.send_response(answer[0])
                    self.send_header("content-type", "application/json")
                    self.send_header("content-length", str(len(data)))
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_DELETE = answer

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *arguments: None  # a client that has timed out has hung up
        if context:
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if context else 'http'}://127.0.0.1:{self._server.server_port}"

    def client(self, **options):
        return OpenSearch(self.url, **{"timeout": 60} | options)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
