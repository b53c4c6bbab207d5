import gzip
import http.client
import socket
import threading
import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import urllib3

from tests.gateway.running import HTTP, clause, mock, serving

MEGABYTE = 2**20


def headers_of(response):
    return {name.lower(): value for name, value in response.headers.items() if name.lower() != "date"}


@pytest.mark.parametrize(
    ("method", "path", "body", "headers"),
    [
        ("GET", "/", None, {}),
        ("HEAD", "/", None, {}),
        ("GET", "/", None, {"Accept-Encoding": "gzip", "X-Opaque-Id": "mine"}),
        ("GET", "/_cat/count/NAME?h=count", None, {"Accept": "text/plain"}),
        ("GET", "/NAME/_doc/config%3A2.13.0%2F%25", None, {}),
        ("HEAD", "/test-absent", None, {}),
        ("PATCH", "/NAME/_search", None, {}),
        ("GET", "/NAME/_search?size=300&filter_path=hits", '{"sort": "id"}', {}),
        ("POST", "/NAME/_search?filter_path=hits", '{"query": {"term": {"gistbit.concepts": "fruit"}}}', {}),
        ("POST", "/NAME/_search", '{"query": {"gistbit": ', {}),
        (
            "POST",
            "/NAME/_count",
            gzip.compress(b'{"query": {"match": {"title": "apple"}}}'),
            {"Content-Encoding": "gzip"},
        ),
        ("POST", "/NAME/_count?format=yaml", "query: {match_all: {}}", {"Content-Type": "application/yaml"}),
    ],
)
def test_what_is_not_ours_is_answered_as_the_node_answers(gateway, node, news, method, path, body, headers):
    through, direct = (
        server.send(method, path.replace("NAME", news.name), body, headers, decode_content=False)
        for server in (gateway, node)
    )
    assert (through.status, headers_of(through), through.data) == (
        direct.status,
        headers_of(direct),
        direct.data,
    )


def test_a_large_body_of_unknown_length_passes(gateway, foreign):
    parts = [b'{"settings": {"index.max_result_window": 77}', b" " * MEGABYTE, b"}"]
    assert gateway.send("PUT", f"/{foreign}/_settings", iter(parts)).json() == {"acknowledged": True}


def test_a_request_that_the_node_cannot_read_does_not_hang_the_next(url):
    with serving(url) as gateway:
        for _ in range(2):
            assert gateway.send("GET", "/", headers={"Cookie": "a" * 20_000}).status >= 400
            assert gateway.send("GET", "/", timeout=10).status == 200
        address = urlsplit(gateway.url)
        with socket.create_connection((address.hostname, address.port)) as connection:
            connection.sendall(b"GET /a b c HTTP/1.1\r\n\r\n")
            assert b" 400 " in connection.recv(20)


@pytest.fixture(scope="module")
def mocked():
    """A gateway with credentials of its own and a limit of 1 MB, before a mock under a path."""
    state = SimpleNamespace(seen=[], answer=None)

    def answer(request):
        state.seen.append(request)
        return state.answer(request)

    options = "--max-body", 1, "--allow-host", "Search.Example", "--allow-origin", "https://app.example"
    with (
        mock(answer) as url,
        serving(url.replace("//", "//own:secret@") + "/under", *options) as state.gateway,
    ):
        yield state


@pytest.fixture
def cluster(mocked):
    mocked.seen, mocked.answer = [], lambda _: (200, [], b"{}")
    return mocked


def test_a_request_arrives_as_it_was_sent_and_with_nothing_of_ours(cluster):
    cookies = [("Set-Cookie", "session=ann"), ("Set-Cookie", "b=2"), ("Location", "/elsewhere")]
    cluster.answer = lambda _: (302, cookies, b"")
    for _ in range(2):
        connection = http.client.HTTPConnection(urlsplit(cluster.gateway.url).netloc)
        connection.request(
            "PUT",
            "/a%2fb//../%3A?q=a+b%20c&q=%zz",
            b"\xff",
            {"X-Mine": "1", "Connection": "x-hop", "X-Hop": "1"},
        )
        response = connection.getresponse()
        assert (response.status, response.headers.get_all("Set-Cookie")) == (302, ["session=ann", "b=2"])
        connection.close()
    _, second = cluster.seen
    assert (second.path, second.body) == ("/under/a%2fb//../%3A?q=a+b%20c&q=%zz", b"\xff")
    assert set(second.headers) == {"Host", "Accept-Encoding", "Content-Length", "X-Mine"}


def test_a_write_whose_reply_is_lost_is_not_sent_again(cluster):
    cluster.answer = lambda _: None
    assert cluster.gateway.send("PUT", "/_bulk", [{"delete": {"_index": "a", "_id": 1}}]).status == 502
    assert len(cluster.seen) == 1


def test_a_body_that_is_streamed_is_cut_off_at_the_limit(url):
    with serving(url, "--max-body", 1) as small:
        assert "limit of 1 MB" in small.error("/_analyze", iter([b" " * MEGABYTE] * 2), 413)


def test_a_response_is_streamed_and_a_broken_one_is_not_passed_off_as_whole(cluster):
    received = threading.Event()

    def half(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n")
        received.wait(20)

    cluster.answer = half
    response = cluster.gateway.send("GET", "/_cat/indices", preload_content=False, timeout=10)
    assert response.read(5) == b"first"
    received.set()
    with pytest.raises(urllib3.exceptions.ProtocolError):
        response.read()


@pytest.mark.parametrize(
    ("path", "body", "headers"),
    [
        ("/_bulk", b" " * (MEGABYTE + 1), {}),
        ("/_bulk", [b" " * MEGABYTE] * 2, {}),
        ("/a/_search", gzip.compress(b" " * 50 * MEGABYTE), {"Content-Encoding": "gzip"}),
    ],
    ids=["declared", "chunked", "compressed"],
)
def test_a_body_past_the_limit_gets_413(cluster, path, body, headers):
    assert "limit of 1 MB" in cluster.gateway.error(
        path, iter(body) if isinstance(body, list) else body, 413, headers
    )
    assert not cluster.seen


def test_a_caller_who_waits_to_send_is_refused_first(cluster):
    address = urlsplit(cluster.gateway.url)
    for size, status in ((2 * MEGABYTE, b"413"), (2, b"100")):
        with socket.create_connection((address.hostname, address.port)) as connection:
            connection.sendall(
                b"PUT /a HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
                % size
            )
            assert connection.recv(12) == b"HTTP/1.1 " + status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "evil.example:9280"}, 403),
        ({"Host": "127.0.0.1.evil.example"}, 403),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9280", "Origin": "http://localhost:3000"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "localhost:9280", "Origin": "http://localhost:9280"}, 200),
        ({"Host": "[::1]:9280"}, 200),
        ({"Host": "search.example"}, 200),
        ({"Origin": "https://app.example", "Sec-Fetch-Site": "cross-site"}, 200),
    ],
)
def test_foreign_hosts_and_origins_are_refused(cluster, headers, status):
    assert cluster.gateway.send("POST", "/_refresh", headers=headers).status == status
    assert len(cluster.seen) == (status == 200)


def test_a_cluster_that_is_down_gives_a_prompt_error_and_the_gateway_recovers():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with serving(f"http://127.0.0.1:{port}") as gateway:
        assert gateway.send("GET", "/_gistbit/").status == 200
        start = time.monotonic()
        for path, body in (
            ("/_refresh", None),
            ("/a/_search", {"query": clause("dog")}),
            ("/a/_doc", {"a": 1}),
        ):
            assert gateway.error(path, body, 502) == "The cluster did not answer the gateway."
        assert gateway.send("GET", "/_gistbit/health").status == 503
        assert time.monotonic() - start < 20
        with mock(lambda _: (200, [("Content-Type", "application/json")], b"{}"), port):
            assert gateway.post("/a/_doc", {"a": 1}) == {}
            assert HTTP.request("GET", f"{gateway.url}/_gistbit/health").json() == {"status": "ok"}
