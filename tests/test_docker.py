"""What can be said of docker/ without an engine: that it agrees with the code, and exposes nothing."""

import json
import re
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import typer
import yaml

from gistbit.cli import app

ROOT = Path(__file__).parents[1]
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text().replace("\\\n", "")
COMPOSE = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", (ROOT / "docker/compose.yaml").read_text())  # with its defaults
SERVICES = yaml.safe_load(COMPOSE)["services"]


def instructions(name):
    return re.findall(rf"^{name} +(.*)", DOCKERFILE, re.MULTILINE)


def test_only_loopback_is_published_and_the_cluster_is_not():
    hosts = {name: [port.split(":")[0] for port in one.get("ports", [])] for name, one in SERVICES.items()}
    assert hosts == {"opensearch": []} | {
        name: ["127.0.0.1"] for name in ("gateway", "dashboards", "elasticsearch")
    }
    assert [name for name, one in SERVICES.items() if "profiles" in one] == ["elasticsearch"]


def test_versions_agree():
    assert SERVICES["opensearch"]["image"].split(":")[1] == SERVICES["dashboards"]["image"].split(":")[1]
    assert re.findall(r"torch==\S+", DOCKERFILE) == re.findall(r"torch==\S+", (ROOT / "Makefile").read_text())


def test_the_build_gets_what_the_package_needs():
    copied = {path for line in instructions("COPY") if "--from" not in line for path in line.split()[:-1]}
    let_in = set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert copied == let_in >= {"pyproject.toml", project["name"], project["readme"]}


def test_the_commands_parse_and_dashboards_calls_the_gateway_by_an_allowed_name():
    (hosts,) = map(urlsplit, json.loads(SERVICES["dashboards"]["environment"]["OPENSEARCH_HOSTS"]))
    composed = SERVICES[hosts.hostname]["command"]
    assert composed[composed.index("--allow-host") + 1] == hosts.hostname
    for name, *arguments in (json.loads(instructions("CMD")[0]), composed):
        parsed = typer.main.get_command(app).commands[name].make_context(name, arguments).params
        assert parsed["port"] == hosts.port == int(instructions("EXPOSE")[0])


@pytest.mark.parametrize(("status", "exit_code"), [(200, 0), (503, 1)])
def test_the_health_check_follows_the_gateways_answer(status, exit_code):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status if self.path == "/_gistbit/health" else 404)
            self.end_headers()

    _, *arguments = json.loads(instructions("HEALTHCHECK")[0].partition(" CMD ")[2])
    address = f"127.0.0.1:{instructions('EXPOSE')[0]}"
    assert address in arguments[-1]
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        arguments[-1] = arguments[-1].replace(address, f"127.0.0.1:{server.server_port}")
        checked = subprocess.run([sys.executable, *arguments], capture_output=True, timeout=30)
    assert (checked.returncode, checked.stderr) == (exit_code, b"")
