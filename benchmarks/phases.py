"""Run `gistbit index`, and divide its time and memory between the fit and the load."""

import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import psutil

from benchmarks.results import Figures

Line: TypeAlias = tuple[float, str]  # of stderr, with the seconds since the start
Sample: TypeAlias = tuple[float, int]  # seconds and bytes

GISTBIT = (sys.executable, "-m", "gistbit")
LOADING = "Encoding and loading"
SAMPLING_SECONDS = 0.25


def index(name: str, file: Path, shards: int) -> Figures:
    return divide(*watch("index", name, str(file), "--replace", "--shards", str(shards)))


def watch(*arguments: str) -> tuple[list[Line], list[Sample], float]:
    """The local node must be up already, or it would count as a child."""
    command = [*GISTBIT, *arguments]
    start = time.perf_counter()
    with (
        ThreadPoolExecutor(1) as sampler,
        subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process,
    ):
        sampling = sampler.submit(_sample, process, start)
        lines = [(time.perf_counter() - start, line.strip()) for line in process.stderr or ()]
        process.wait()
        seconds = time.perf_counter() - start
    if process.returncode:
        raise RuntimeError("\n".join([f"{' '.join(command)} failed:", *(text for _, text in lines)]))
    return lines, sampling.result(), seconds


def divide(lines: Sequence[Line], samples: Sequence[Sample], seconds: float) -> Figures:
    """The fit runs from the step after the file is read until loading starts. All else is the load."""
    steps = [(at, text.removesuffix("...")) for at, text in lines if text.endswith("...")]
    names = [name for _, name in steps]
    reading = next((number for number, name in enumerate(names) if name.startswith("Reading ")), len(names))
    if LOADING not in names[reading:]:
        raise ValueError(f"Expected a step that reads the file, and later {LOADING!r}, among {names}.")
    start, end = steps[reading + 1][0], steps[names.index(LOADING)][0]
    return {
        "fit_seconds": end - start,
        "load_seconds": seconds - (end - start),
        "fit_peak_bytes": max((size for at, size in samples if start <= at < end), default=0),
        "load_peak_bytes": max((size for at, size in samples if not start <= at < end), default=0),
        "steps": [[round(at, 2), name] for at, name in steps],
    }


def _sample(process: "subprocess.Popen[str]", start: float) -> list[Sample]:
    """PSS counts a page that workers share once. Where there is none, RSS counts it for each."""
    samples = []
    while process.returncode is None:
        with suppress(psutil.Error):  # one of them has just ended
            parent = psutil.Process(process.pid)
            sizes = [one.memory_full_info() for one in (parent, *parent.children(recursive=True))]
            total = sum(getattr(size, "pss", size.rss) for size in sizes)
            samples.append((time.perf_counter() - start, total))
        time.sleep(SAMPLING_SECONDS)
    return samples
