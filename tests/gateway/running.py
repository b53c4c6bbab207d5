"""Gateways as real processes, and mock clusters, on loopback."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

HTTP = urllib3.PoolManager(retries=False, timeout=30, maxsize=8)


@dataclass
class Server:
    url: str
    process: subprocess.Popen | None = None

    def send(self, method, path, body=None, headers=None, **options):
        if isinstance(body, list):
            body = "".join(json.dumps(line) + "\n" for line in body)
        elif isinstance(body, dict):
            body = json.dumps(body)
        headers = {"Content-Type": "application/json"} | (headers or {})
        return HTTP.request(method, self.url + path, body=body, headers=headers, **options)

    def post(self, path, body=None, headers=None, status=(200, 201)):
        response = self.send("POST", path, body, headers)
        assert response.status in status, response.data
        return response.json()

    def error(self, path, body, status=400, headers=None):
        return self.post(path, body, headers, [status])["error"]["reason"]


@contextmanager
def serving(url, *options):
    with tempfile.TemporaryFile("w+") as log:
        command = [sys.executable, "-m", "gistbit", "serve", "--port", "0", "--url", url, *map(str, options)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process:
            try:
                yield Server(process.stdout.readline().strip(), process)
            finally:
                process.terminate()
        log.seek(0)
        assert "Traceback" not in (text := log.read()), text


@contextmanager
def mock(answer, port=0, tls=None):
    """`answer` takes the handler, with its `body`, and gives (status, headers, body) or writes by itself."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if reply := answer(self):
                status, headers, body = reply
                self.send_response_only(status)
                for name, value in [*headers, ("Content-Length", len(body))]:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = respond

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def forwarded(request, url):
    """For a mock that stands before the real node."""
    headers = {"Content-Type": request.headers.get("Content-Type", "application/json")}
    response = HTTP.request(request.command, url + request.path, body=request.body or None, headers=headers)
    return response.status, [("Content-Type", response.headers["Content-Type"])], response.data


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def found(response):
    assert not response["_shards"]["failed"], response["_shards"]
    return [hit["_id"] for hit in response["hits"]["hits"]]


def scores(response):
    return {hit["_id"]: hit["_score"] for hit in response["hits"]["hits"]}


def clause(query, **more):
    return {"gistbit": {"query": query, **more}}
