import base64
import json
import socket
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from gistbit import Index, connect
from gistbit.errors import ClusterError, InputError

NO_INDEX = json.dumps({"error": {"type": "index_not_found_exception"}})


@contextmanager
def server(status=404, body=NO_INDEX, content_type="application/json", tls=None):
    """Gives one answer to every request. Yields its URL and the requests that it saw."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self)
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        if tls:
            running.socket = tls.wrap_socket(running.socket, server_side=True)
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{running.server_port}", seen
        finally:
            running.shutdown()


def test_a_user_and_password_come_from_the_url_the_arguments_or_the_environment(monkeypatch):
    with server() as (url, seen):
        assert not Index("a", connect(url.replace("//", "//ann:p%40ss%3A@") + "/behind/proxy/")).exists()
        assert not Index("a", connect(url, user="ann", password="p@ss:")).exists()
        for variable, value in {"URL": url, "USER": "ann", "PASSWORD": "p@ss:"}.items():
            monkeypatch.setenv(f"GISTBIT_{variable}", value)
        assert not Index("a").exists()
    assert [request.headers["Authorization"] for request in seen] == [
        f"Basic {base64.b64encode(b'ann:p@ss:').decode()}"
    ] * 6  # the name, and the list of attachments
    assert seen[0].path == "/behind/proxy/a/_mapping"


@pytest.mark.parametrize("password", ["pässe", "密码"])
def test_a_password_is_sent_in_utf_8(password):
    with server() as (url, seen):
        Index("a", connect(url, user="ann", password=password)).exists()
    assert base64.b64decode(seen[0].headers["Authorization"].split()[1]).decode() == f"ann:{password}"


def test_a_slash_after_the_host_is_not_doubled():
    with server() as (url, seen):
        Index("a", connect(f"{url}/")).exists()
    assert seen[0].requestline == "GET /a/_mapping HTTP/1.1"


def test_an_api_key_is_sent():
    with server() as (url, seen):
        Index("a", connect(url, api_key="a2V5")).exists()
    assert seen[0].headers["Authorization"] == "ApiKey a2V5"


def test_sigv4_signs(dummy_aws_keys):
    with server() as (url, seen):
        Index("a", connect(url, aws_region="eu-west-1")).exists()
    assert seen[0].headers["Authorization"].startswith("AWS4-HMAC-SHA256 Credential=DUMMY/")
    assert "/eu-west-1/es/aws4_request" in seen[0].headers["Authorization"]


def test_a_private_authority_is_trusted_only_when_named(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with server(tls=tls) as (url, _):
        assert not Index("a", connect(url, ca_file=tmp_path / "ca.pem")).exists()
        with pytest.raises(ClusterError, match="--ca-file"):
            Index("a", connect(url)).exists()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, "Unauthorized"), "check the user and password"),
        ((403, '{"error": {"reason": "no permissions for [x]"}}'), r"403: no permissions for \[x\]"),
        ((200, "<html></html>", "text/html"), "does not answer like OpenSearch"),
        ((200, '{"hello": 1}'), "does not answer like OpenSearch"),
    ],
)
def test_a_refusal_names_its_cause_and_never_the_password(answer, message):
    with server(*answer) as (url, _), pytest.raises(ClusterError, match=message) as raised:
        Index("a", connect(url.replace("//", "//ann:s3cret@"))).search("x")
    assert "s3cret" not in str(raised.value)


def test_no_cluster():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match=r"Cannot connect to http://127\.0\.0\.1:\d+: .*refused"):
            Index("a", connect(f"http://127.0.0.1:{unused.getsockname()[1]}")).search("x")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"url": "localhost:9200"}, "must look like"),
        ({"url": "http://ann:s3/cret@localhost"}, "must look like"),
        ({"url": "http://ann:12#cret@localhost"}, "must look like"),
        ({"url": "http://localhost", "user": "ann:cret"}, "needs a password"),
        ({"url": "http://cret@localhost"}, "needs a password"),
        ({"url": "http://localhost", "api_key": "se\ncret"}, "line break"),
        ({"url": "http://ann:cret@localhost", "api_key": "k"}, "one way"),
        ({"url": "https://localhost", "ca_file": "absent.pem"}, "no CA file"),
        ({"api_key": "cret"}, "no cluster"),
    ],
)
def test_bad_settings_are_refused_before_any_request(arguments, message):
    with pytest.raises(InputError, match=message) as raised:
        connect(**arguments)
    assert "cret" not in str(raised.value)
