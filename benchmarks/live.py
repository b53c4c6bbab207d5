"""python -m benchmarks.live DATA: attach, sync and refit, beside OpenSearch's own rewrite of the index."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from opensearchpy import OpenSearch, helpers

from benchmarks import phases, tables
from benchmarks.builds import Builds, Size
from gistbit import Index

CHANGES = 1_000
REWRITING = "Reading and updating documents"


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _rewrite(*arguments: str) -> str:
    """From the first document to the command's end. The fit before that reads a sample of a fixed size."""
    lines, samples, seconds = phases.watch(*arguments)
    start = next(at for at, text in lines if text.startswith(REWRITING))
    return f"{seconds - start:.0f} s, {max(size for at, size in samples if at >= start) / 1e9:.2f} GB"


def _update_by_query(client: OpenSearch, name: str) -> None:
    """As a task: a long one's own reply has more headers than Python takes."""
    task = client.update_by_query(index=name, refresh=True, wait_for_completion=False)["task"]
    while not client.tasks.get(task_id=task)["completed"]:
        time.sleep(0.2)


def measure(builds: Builds, titles: int) -> dict[str, str]:
    client, (name, _) = builds.client, builds.plain(Size(titles, 1))
    index, fit = Index(name, client), ("--teacher", "none")
    peer = _seconds(lambda: _update_by_query(client, name))
    figures = {"`_update_by_query`, which changes nothing": f"{peer:.0f} s"}
    try:
        figures["`attach`, after the fit"] = _rewrite("attach", name, *fit)
        index.sync()
        figures["`sync` with nothing new"] = f"{1_000 * _seconds(index.sync):.0f} ms"
        helpers.bulk(client, ({"text": text} for text in builds.queries[:CHANGES]), index=name)
        figures[f"`status` with {CHANGES:,} pending"] = f"{_seconds(index.status):.1f} s"
        figures[f"`sync` of those {CHANGES:,}"] = f"{_seconds(index.sync):.1f} s"
        figures["`refit`, after the fit"] = _rewrite("refit", name, *fit)
    finally:
        figures["`delete`"] = f"{_seconds(index.delete):.0f} s"
    return figures


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    sizes: Annotated[list[int] | None, typer.Option("--titles")] = None,
) -> None:
    with ExitStack() as cleanup:
        builds, columns = Builds(data / "scale", cleanup, keep=False), {}
        for titles in sizes or (100_000, 1_000_000):
            columns[f"{titles:,}"] = measure(builds, titles)
            print(tables.of_columns("Titles", columns), flush=True)


if __name__ == "__main__":
    typer.run(main)
