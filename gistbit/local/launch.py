"""Configure the node's folders and start its process."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

from gistbit import settings
from gistbit.local import privileges

SOFTWARE = "software"
INSTALLED = f"{SOFTWARE}/installed"
CONSOLE = "console.log"
OPENSEARCH = "libexec/opensearch"
JDK = "lib/jvm"
_WRITABLE = ("config", "data", "logs", "snapshots", "tmp")
_SETTINGS = {
    "discovery.type": "single-node",
    "network.host": "127.0.0.1",
    "transport.port": "0",
    "node.name": "gistbit",
    # On, and with no origin allowed, it refuses web pages. Off, any page could POST a delete by query.
    "http.cors.enabled": "true",
    # The default turns indexes read-only on a disk that is 95% full, which on a laptop is still gigabytes.
    "cluster.routing.allocation.disk.watermark.low": "1gb",
    "cluster.routing.allocation.disk.watermark.high": "500mb",
    "cluster.routing.allocation.disk.watermark.flood_stage": "200mb",
}


def ensure_installed(folder: Path) -> None:
    software = folder / SOFTWARE
    if (finished := folder / INSTALLED).exists():
        return
    from gistbit.local.install import install_software  # slow to import, and needed once

    # In a thread of its own, because the caller may have an event loop running, as a notebook does.
    with ThreadPoolExecutor() as thread:
        thread.submit(copy_context().run, install_software, software).result()
    (software / OPENSEARCH / "plugins").mkdir(exist_ok=True)
    if settings.is_root():
        privileges.let_everyone_read(software)
    finished.touch()


def _configure(folder: Path) -> None:
    stock, config = folder / SOFTWARE / OPENSEARCH / "config", folder / "config"
    for name in _WRITABLE:
        (folder / name).mkdir(mode=0o700, exist_ok=True)
    if not (config / "opensearch.yml").exists():  # written once, so that the user's edits last
        shutil.copy(stock / "log4j2.properties", config)
        # The stock options write logs and dumps inside the software's folder.
        options = re.sub(r"(?m)^.*(logs/|HeapDump).*\n", "", (stock / "jvm.options").read_text())
        (config / "jvm.options").write_text(options)
        (config / "opensearch.yml").write_text(
            "".join(f"{key}: {value}\n" for key, value in _SETTINGS.items())
        )
    if settings.is_root():
        folder.chmod(0o755)
        for name in _WRITABLE:
            privileges.hand_over(folder / name)


def launch(folder: Path, cluster: str, port: int) -> int:
    """Start the node, to outlive this process, and return its process id."""
    _configure(folder)
    prefix, seen = privileges.as_nobody(folder) if settings.is_root() else ([], folder)
    opensearch = seen / SOFTWARE / OPENSEARCH
    options = {
        "cluster.name": cluster,
        "http.port": port,
        "path.data": seen / "data",
        "path.logs": seen / "logs",
        "path.repo": seen / "snapshots",
    }
    # The node gets none of the caller's environment, which may hold credentials.
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "LC_ALL": "C.UTF-8",
        "OPENSEARCH_JAVA_HOME": str(seen / SOFTWARE / JDK),
        "OPENSEARCH_PATH_CONF": str(seen / "config"),
        # Relative, because the start script splits this one at spaces.
        "OPENSEARCH_TMPDIR": os.path.relpath(seen / "tmp", opensearch),
    }
    command = [
        *prefix,
        str(opensearch / "bin/opensearch"),
        *(f"-E{key}={value}" for key, value in options.items()),
    ]
    with (folder / CONSOLE).open("wb") as console:
        (folder / CONSOLE).chmod(0o600)  # as private as the logs: an error may quote a document
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
            cwd="/",
            env=environment,
            start_new_session=True,
        ).pid
