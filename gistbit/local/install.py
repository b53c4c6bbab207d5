"""Install OpenSearch and its JDK from conda-forge."""

import asyncio
import shutil
from pathlib import Path

from rattler import Gateway, VirtualPackage, exceptions, install, solve
from rattler.install import InstallerReporter

from gistbit import progress
from gistbit.errors import ClusterError

PACKAGES = ("opensearch=3.5.0", "openjdk=25")
_FAILURES = (exceptions.GatewayError, exceptions.SolverError, exceptions.InstallerError)


class _Downloads(InstallerReporter):
    """Turns each download's running total into megabytes gained."""

    def __init__(self, advance: progress.Advance) -> None:
        self._advance = advance
        self._received: list[int] = []

    def on_download_start(self, cache_entry: int) -> int:
        self._received.append(0)
        return len(self._received) - 1

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        before = sum(self._received) >> 20
        self._received[download_idx] = progress
        self._advance((sum(self._received) >> 20) - before)


async def _download_and_link(prefix: Path, cache: Path) -> None:
    gateway = Gateway(cache_dir=cache)
    records = await solve(
        ["conda-forge"], PACKAGES, gateway=gateway, virtual_packages=VirtualPackage.detect()
    )
    megabytes = sum(record.size or 0 for record in records) >> 20
    with progress.step(
        f"Installing OpenSearch in {prefix.parent} (once, {megabytes} MB)", megabytes
    ) as advance:
        reporter = _Downloads(advance)  # type: ignore[abstract]  # the other callbacks do nothing
        await install(records, prefix, cache_dir=cache, show_progress=False, reporter=reporter)


def install_software(prefix: Path) -> None:
    """Replaces whatever an install that was cut short left in `prefix`."""
    cache = prefix.with_name("downloads")
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(_download_and_link(prefix, cache))
    except _FAILURES as error:
        raise ClusterError(
            f"Cannot install OpenSearch from conda-forge: {error}. Or name a cluster with --url."
        ) from error
    shutil.rmtree(cache)
