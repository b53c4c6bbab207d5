"""What the gateway costs: beside the same requests sent straight to the node, in one run."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from statistics import median
from typing import TypeAlias

import aiohttp
import orjson
import psutil
import urllib3
import uvloop

from benchmarks.results import Figures
from gistbit import Index

CLIENTS = 16
ROUNDS = 5  # in which the two ways take turns
PER_ROUND = 2_000
PASSED = 2_000
SOAK = 100_000
SAMPLES = 10  # of memory
_JSON = {"Content-Type": "application/json"}

Request: TypeAlias = tuple[str, bytes]  # a URL and a body


def measure(index: Index, texts: Sequence[str]) -> Figures:
    """`texts` are many, so that the gateway keeps meeting new words."""
    node = index.client.transport.get_connection().host
    with serving(node) as (gateway, process):
        remaining = cycle(texts)
        rates = _throughput(index, node, gateway, remaining)
        return {
            "documents": index.status().documents,
            "hybrid_per_second": rates,
            "pass_through_ms": _pass_through(index, node, gateway, texts),
            "memory_bytes": _memory(index, gateway, remaining, process),
            "memory_requests": SOAK,
        }


@contextmanager
def serving(node: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "gistbit", "serve", "--port", "0", "--url", node]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), psutil.Process(process.pid)
        finally:
            process.terminate()


def _plain_text(index: Index, gateway: str, text: str) -> Request:
    body = {"query": {"gistbit": {"query": text}}, "_source": {"excludes": ["gistbit"]}}
    return f"{gateway}/{index.name}/_search", orjson.dumps(body)


def _throughput(index: Index, node: str, gateway: str, texts: Iterator[str]) -> dict[str, float]:
    """The first round only warms both up. Who goes first alternates, since the second finds pages cached."""
    rates: dict[str, list[float]] = {"direct": [], "gateway": []}
    for number in range(ROUNDS + 1):
        batch = list(islice(texts, PER_ROUND))
        ways = {
            "direct": [
                (f"{node}/{index.name}/_search/template", orjson.dumps(index.request(t))) for t in batch
            ],
            "gateway": [_plain_text(index, gateway, text) for text in batch],
        }
        for way in sorted(ways, reverse=bool(number % 2)):
            rates[way].append(len(batch) / uvloop.run(_seconds(ways[way])))
    return {way: median(own[1:]) for way, own in rates.items()}


async def _seconds(requests: Sequence[Request]) -> float:
    remaining = iter(requests)

    async def client(session: aiohttp.ClientSession) -> None:
        for url, body in remaining:
            async with session.post(url, data=body, raise_for_status=True) as response:
                await response.read()

    async with aiohttp.ClientSession(headers=_JSON, skip_auto_headers=["Accept-Encoding"]) as session:
        start = time.perf_counter()
        await asyncio.gather(*(client(session) for _ in range(CLIENTS)))
        return time.perf_counter() - start


def _pass_through(index: Index, node: str, gateway: str, texts: Sequence[str]) -> Figures:
    """One client. Each request goes both ways, and who goes first alternates."""
    (field,), http = index.meta.text, urllib3.PoolManager()
    kinds = {
        "GET /": lambda _: ("GET", "/", None),
        "match": lambda text: (
            "POST",
            f"/{index.name}/_search",
            orjson.dumps({"query": {"match": {field: text}}}),
        ),
    }
    figures = {}
    for kind, request in kinds.items():
        times: dict[str, list[float]] = {node: [], gateway: []}
        for number, text in enumerate(islice(cycle(texts), 2 * PASSED)):
            method, path, body = request(text)
            for url in sorted(times, reverse=bool(number % 2)):
                start = time.perf_counter()
                if (status := http.request(method, url + path, body=body, headers=_JSON).status) != 200:
                    raise RuntimeError(f"{url}{path} answered {status}.")
                times[url].append(1_000 * (time.perf_counter() - start))
        figures[kind] = {"direct": median(times[node][PASSED:]), "gateway": median(times[gateway][PASSED:])}
    return figures


def _memory(index: Index, gateway: str, texts: Iterator[str], process: psutil.Process) -> list[int]:
    """Of all its processes: before, and after each tenth of the searches."""

    def resident() -> int:
        return sum(one.memory_info().rss for one in [process, *process.children()])

    sizes = [resident()]
    for _ in range(SAMPLES):
        uvloop.run(_seconds([_plain_text(index, gateway, text) for text in islice(texts, SOAK // SAMPLES)]))
        sizes.append(resident())
    return sizes
