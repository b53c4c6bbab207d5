import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import trustme
import urllib3

from tests.gateway.running import clause, eventually, found, mock, serving
from tests.samples import ids


def workers(gateway):
    children = psutil.Process(gateway.process.pid).children()
    return [
        child for child in children if child.status() != "zombie" and "spawn_main" in str(child.cmdline())
    ]


def test_it_listens_on_loopback(gateway):
    listening = [
        one for one in psutil.Process(gateway.process.pid).net_connections() if one.status == "LISTEN"
    ]
    assert [one.laddr.ip for one in listening] == ["127.0.0.1"]


def test_workers_serve_alike_are_restarted_and_end_with_their_parent(url, news):
    with serving(url, "--workers", 2) as gateway, ThreadPoolExecutor(6) as pool:
        pages = pool.map(
            lambda _: found(gateway.post(f"/{news.name}/_search", {"query": clause("dog")})), range(30)
        )
        assert list(pages) == [ids(news.search("dog"))] * 30
        first, second = workers(gateway)
        first.kill()
        first.wait(30)
        eventually(lambda: len(workers(gateway)) == 2)
        running = workers(gateway)
        assert second in running
        gateway.process.kill()
        eventually(lambda: all(not one.is_running() or one.status() == "zombie" for one in running))


def test_a_stop_lets_a_request_finish():
    arrived, stopping = threading.Event(), threading.Event()

    def slow(_):
        arrived.set()
        stopping.wait(30)
        return 200, [], b'{"done": true}'

    with mock(slow) as url, serving(url) as gateway, ThreadPoolExecutor() as pool:
        reply = pool.submit(gateway.post, "/_refresh")
        arrived.wait(30)
        gateway.process.terminate()
        threading.Timer(1, stopping.set).start()
        assert (reply.result(), gateway.process.wait(30)) == ({"done": True}, 0)


def test_tls_on_both_sides(tmp_path):
    authority, behind = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    (certificate := authority.issue_cert("127.0.0.1")).configure_cert(behind)
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    certificate.private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "gateway.pem")
    https = urllib3.PoolManager(ca_certs=ca)
    with mock(lambda _: (200, [], b"{}"), tls=behind) as url:
        for trusted, status in ((["--ca-file", ca], 200), ([], 502)):
            with serving(url, "--tls-cert", pem, *trusted) as gateway:
                assert gateway.url.startswith("https://")
                assert https.request("GET", gateway.url).status == status


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tls-cert", "absent.pem"], "absent.pem"),
        (["--ca-file", __file__], "not a PEM file"),
        (["--tls-key", "key.pem"], "needs its certificate"),
        (["--sign-for-callers"], "needs --aws-region"),
        (["--allow-origin", "app.example"], "An origin looks like"),
    ],
)
def test_bad_options_are_explained(gistbit, options, message):
    assert message in gistbit("serve", "--port", 0, *options).error


def test_a_port_in_use_is_explained(gistbit):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in gistbit("serve", "--port", taken.getsockname()[1]).error
