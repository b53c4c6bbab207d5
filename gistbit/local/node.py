"""Start, find and stop the local node. There is one for each GISTBIT_HOME."""

import json
import socket
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import psutil
from opensearchpy import OpenSearch, TransportError
from xxhash import xxh3_64_hexdigest

from gistbit import progress, settings
from gistbit.errors import ClusterError
from gistbit.local.launch import CONSOLE, INSTALLED, ensure_installed, launch

START_SECONDS = 180
STOP_SECONDS = 60
RECOVERY_SECONDS = 60  # after this, an index that is still red no longer holds up the others


@dataclass(frozen=True)
class _Record:
    """What was last started. It outlives the process, so that the next start takes the same port."""

    cluster: str
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def process(self) -> psutil.Process | None:
        """After a reboot the id may be another program's, so the command line must be ours too."""
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if f"-Ecluster.name={self.cluster}" in process.cmdline():
                return process
        return None


def _folder() -> Path:
    return settings.home() / "node"


def _recorded() -> _Record | None:
    try:
        return _Record(**json.loads((_folder() / "node.json").read_text()))
    except (FileNotFoundError, ValueError):  # never started, or a power cut emptied the file
        return None


def _lock() -> AbstractContextManager[object]:
    from filelock import FileLock  # slow to import, and a node that runs needs no lock

    _folder().mkdir(parents=True, exist_ok=True)
    return FileLock(_folder() / "lock")


def has_been_used() -> bool:
    return (_folder() / INSTALLED).exists() or (_folder() / "data").exists()


def running_url() -> str | None:
    record = _recorded()
    return record.url if record and record.process() else None


def start() -> str:
    """The URL of the node, once it serves. It is installed and started if need be."""
    record = _recorded()
    if record and record.process() and _is_ready(record):
        return record.url
    with _lock():
        record = _recorded()
        ensure_installed(_folder())
        with progress.step("Starting the local OpenSearch"):
            if not (record and record.process()):
                record = _launch(record.port if record else 0)
            _wait_until_ready(record)
        return record.url


def stop() -> bool:
    """Stop the node and keep its data. False if it was not running."""
    with _lock():
        record = _recorded()
        if not (record and (process := record.process())):
            return False
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            deadline = time.monotonic() + STOP_SECONDS
            while record.process() and time.monotonic() < deadline:
                time.sleep(0.1)
            process.kill()
        return True


def _free_port(preferred: int) -> int:
    try:
        listener = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])


def _launch(preferred_port: int) -> _Record:
    cluster, port = f"gistbit-{xxh3_64_hexdigest(bytes(_folder()))}", _free_port(preferred_port)
    record = _Record(cluster, port, launch(_folder(), cluster, port))
    (_folder() / "node.json").write_text(json.dumps(asdict(record)))
    return record


def _is_ready(record: _Record) -> bool:
    with suppress(TransportError), OpenSearch(record.url, timeout=5, max_retries=0) as client:
        health, process = client.cluster.health(), record.process()
        if health["cluster_name"] != record.cluster:  # another took the port first, and must get no data
            return False
        is_old = process is not None and time.time() - process.create_time() > RECOVERY_SECONDS
        return health["status"] != "red" or (is_old and _has_given_up(health))
    return False


def _has_given_up(health: dict[str, Any]) -> bool:
    """On a slow machine it is red too before it knows of any shard, and while it looks for them on disk."""
    work = "initializing_shards", "number_of_in_flight_fetch", "number_of_pending_tasks"
    return health["unassigned_shards"] > 0 and not any(health[key] for key in work)


def _wait_until_ready(record: _Record) -> None:
    console, deadline = _folder() / CONSOLE, time.monotonic() + START_SECONDS
    while not _is_ready(record):
        time.sleep(0.2)
        # While the start script hands over to Java, the command line is blank for an instant: look twice.
        if not (record.process() or record.process()):
            lines = console.read_text(errors="replace").splitlines()
            last = " ".join([line for line in lines if line[:1].strip()][-4:])[-500:]  # without stack frames
            raise ClusterError(f"The local OpenSearch did not start: {last} (see {console})")
        if time.monotonic() > deadline:
            raise ClusterError(
                f"The local OpenSearch did not answer in {START_SECONDS} seconds; see {console}"
            )
