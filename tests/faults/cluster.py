"""Three real nodes on loopback, from the local node's software."""

import os
import shutil
import socket
from contextlib import ExitStack, suppress

import psutil
from opensearchpy import OpenSearch, TransportError

from gistbit.local import launch
from tests.gateway.running import eventually

SETTINGS = """
network.host: 127.0.0.1
node.name: n{number}
transport.port: {port}
discovery.seed_hosts: {seeds}
cluster.initial_cluster_manager_nodes: [n0, n1, n2]
cluster.info.update.interval: 10s
cluster.routing.allocation.disk.watermark: {{low: 3mb, high: 2mb, flood_stage: 1mb}}
"""


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


class Cluster:
    def __init__(self, home):
        self.root, self.processes, ports = home / "three", {}, free_ports(6)
        self.ports, self.url = ports[:3], f"http://127.0.0.1:{ports[0]}"
        self.client = OpenSearch(self.url, timeout=60)
        shutil.rmtree(self.root, ignore_errors=True)
        (home / "node").mkdir(exist_ok=True)
        launch.ensure_installed(home / "node")
        software, seeds = home / "node" / launch.SOFTWARE, [f"127.0.0.1:{port}" for port in ports[3:]]
        for number in range(3):
            folder = self.root / str(number)
            shutil.copytree(software, folder / launch.SOFTWARE, symlinks=True, copy_function=os.link)
            (config := folder / "config").mkdir()
            shutil.copy(software / launch.OPENSEARCH / "config/log4j2.properties", config)
            (config / "jvm.options").write_text("-Xms512m\n-Xmx512m\n" + stock_options(software))
            (config / "opensearch.yml").write_text(
                SETTINGS.format(number=number, port=ports[3 + number], seeds=seeds)
            )

    def make_whole(self):
        for number in set(range(3)) - set(self.processes):
            self.processes[number] = psutil.Process(
                launch.launch(self.root / str(number), "three", self.ports[number])
            )
        eventually(self.is_whole, 300)

    def is_whole(self):
        with suppress(TransportError):
            health = self.client.cluster.health(request_timeout=5)
            return (health["number_of_nodes"], health["status"]) == (3, "green")

    def kill(self, number):
        (process := self.processes.pop(number)).kill()
        process.wait()

    def remove(self):
        for number in list(self.processes):
            self.kill(number)
        shutil.rmtree(self.root)


def stock_options(software):
    lines = (software / launch.OPENSEARCH / "config/jvm.options").read_text().splitlines(keepends=True)
    return "".join(line for line in lines if not any(word in line for word in ("logs/", "HeapDump", "-Xm")))
