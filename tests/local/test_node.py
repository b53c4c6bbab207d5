import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from gistbit import connect
from gistbit.errors import ClusterError
from gistbit.local import launch, node, privileges
from gistbit.settings import is_root
from tests.faults.proxy import JSON
from tests.gateway.running import HTTP, mock, serving


@pytest.fixture
def other_home(home, monkeypatch):
    """A home with the software and nothing else, in a closed folder with a space in its name."""
    launch.ensure_installed(home / "node")
    with tempfile.TemporaryDirectory(prefix="other home ", dir=home.parent) as folder:
        software = Path(folder, "node", launch.SOFTWARE)
        shutil.copytree(home / "node" / launch.SOFTWARE, software, symlinks=True, copy_function=os.link)
        monkeypatch.setenv("GISTBIT_HOME", folder)
        yield Path(folder)
        node.stop()


def record(home):
    return json.loads((home / "node/node.json").read_text())


def test_the_life_of_a_node(other_home):
    assert node.running_url() is None
    command = [sys.executable, "-m", "gistbit", "local", "start"]
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    (url,) = {racer.communicate()[0].strip() for racer in racers}
    assert url == node.running_url()

    process = psutil.Process(record(other_home)["pid"])
    listening = {
        c.laddr.ip.removeprefix("::ffff:") for c in process.net_connections() if c.status == "LISTEN"
    }
    assert listening == {"127.0.0.1"}
    assert process.uids().effective != 0
    private = ("config", "data", "logs", "snapshots", "tmp", launch.CONSOLE)
    assert {(other_home / "node" / name).stat().st_mode & 0o077 for name in private} == {0}
    connect().index(index="kept", id="1", body={"text": "through a crash"})

    deletion = f"{url}/kept/_delete_by_query?q=*"  # it has no body, so a browser sends it unasked
    assert HTTP.request("POST", deletion, headers={"Origin": "https://site.example"}).status == 403
    with serving(url) as gateway:
        assert gateway.send("POST", "/kept/_count", headers={"Origin": gateway.url}).status == 200

    process.kill()
    psutil.wait_procs([process], timeout=2)
    assert node.running_url() is None
    with socket.create_server(("127.0.0.1", urlsplit(url).port)):  # another program has taken its port
        assert connect().get(index="kept", id="1")["_source"] == {"text": "through a crash"}
    assert node.running_url() not in (None, url)

    assert node.stop()
    assert (node.running_url(), node.stop()) == (None, False)


def test_after_a_reboot_a_stranger_with_the_old_process_id_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("GISTBIT_HOME", str(tmp_path))
    (tmp_path / "node").mkdir()
    (tmp_path / "node/node.json").write_text(
        json.dumps({"cluster": "gistbit-0", "port": 1, "pid": os.getpid()})
    )
    assert (node.running_url(), node.stop()) == (None, False)


def test_another_cluster_on_the_nodes_port_is_not_taken_for_it():
    with mock(lambda _: (200, JSON, b'{"cluster_name": "theirs", "status": "green"}')) as other:
        port = urlsplit(other).port
        assert [node._is_ready(node._Record(name, port, 0)) for name in ("ours", "theirs")] == [False, True]


def test_a_node_that_cannot_start_says_why(other_home):
    launch._configure(other_home / "node")
    (other_home / "node/config/jvm.options").write_text("-XX:+NoSuchOption\n")
    with pytest.raises(ClusterError, match=r"did not start: .*NoSuchOption.*console\.log"):
        node.start()


@pytest.mark.skipif(not is_root(), reason="only root can become another user")
def test_nobody_reads_a_folder_inside_a_closed_one_without_it_being_opened(tmp_path):
    (folder := tmp_path / "closed/node").mkdir(parents=True)
    (folder / "file").write_text("seen")
    folder.parent.chmod(0o700)
    prefix, seen = privileges.as_nobody(folder)
    assert (
        subprocess.check_output([*prefix, "sh", "-c", f"id -u; cat {seen}/file"], text=True) == "65534\nseen"
    )
    assert folder.parent.stat().st_mode & 0o777 == 0o700
    assert not (seen / "file").exists()


@pytest.mark.parametrize(
    ("state", "is_ready"),
    [({"unassigned_shards": 0}, False), ({"number_of_in_flight_fetch": 1}, False), ({}, True)],
)
def test_a_red_node_serves_only_once_it_has_stopped_looking_for_its_shards(monkeypatch, state, is_ready):
    idle = dict.fromkeys(["initializing_shards", "number_of_in_flight_fetch", "number_of_pending_tasks"], 0)
    health = {"cluster_name": "ours", "status": "red", "unassigned_shards": 1} | idle | state
    monkeypatch.setattr(node, "RECOVERY_SECONDS", -1)
    monkeypatch.setattr(node._Record, "process", lambda _: psutil.Process())
    with mock(lambda _: (200, JSON, json.dumps(health).encode())) as url:
        assert node._is_ready(node._Record("ours", urlsplit(url).port, 0)) == is_ready
