"""One build at scale: what it cost, and its latency and recall beside a full scan of the same codes."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle
from statistics import fmean, median
from typing import Any

import numpy as np

from benchmarks.builds import Builds, Size
from benchmarks.results import INT8, MINILM, Figures
from gistbit import Index

K = 10
MODES = ("bm25", "hash", "rerank", "hybrid")
SCAN = "full scan"
SCANNED_QUERIES = 300
WARM_UP_SECONDS = 20  # the JVM compiles as it goes


def measure(builds: Builds, size: Size, rates: Mapping[str, float]) -> Figures:
    """MiniLM's rates are kept with each build, so that its ratios stay those of one run."""
    plain_name, plain = builds.plain(size)
    index, built = builds.ours(size)
    asked = set(builds.queries)  # the timed queries must meet no cache
    others = [title for title in builds.titles[:: len(builds.titles) // 20_000 + 1] if title not in asked]
    searched = _search(index, plain_name, builds.queries, others)
    builds.discard(size)
    return {
        "titles": builds.capped(size).titles,
        **built,
        **searched,
        "plain": plain,
        "titles_per_second": {name: rates[name] for name in (INT8, MINILM)},
    }


def _full_scan(index: Index, text: str) -> dict[str, int]:
    """The `hash` template with no cells."""
    request = index.request(text, mode="hash", k=K)
    request["params"].pop("probe", None)
    hits = index.client.search_template(index=index.name, body=request)["hits"]["hits"]
    return {hit["_id"]: hit["fields"]["distance"][0] for hit in hits}


def _search(index: Index, plain: str, queries: Sequence[str], warm_up: Sequence[str]) -> Figures:
    """A page of ten through Python, encoding included. The ways take turns."""
    ways: dict[str, Callable[[str], Any]] = {
        "plain match": lambda text: index.client.search(
            index=plain, body={"size": K, "query": {"match": {"text": text}}}
        ),
        **{mode: partial(index.search, k=K, mode=mode) for mode in MODES},
    }
    with_scan = {SCAN: partial(_full_scan, index), **ways}
    deadline = time.perf_counter() + WARM_UP_SECONDS
    for number, text in enumerate(cycle(warm_up)):
        for search in (ways if number % 100 else with_scan).values():
            search(text)
        if time.perf_counter() > deadline:
            break

    times: dict[str, list[float]] = {way: [] for way in with_scan}
    by_id, with_ties = [], []
    for number, text in enumerate(queries):
        found = {}
        for way, search in (with_scan if number < SCANNED_QUERIES else ways).items():
            start = time.perf_counter()
            found[way] = search(text)
            times[way].append(1_000 * (time.perf_counter() - start))
        if exact := found.get(SCAN):
            by_id.append(sum(hit.id in exact for hit in found["hash"]) / len(exact))
            with_ties.append(sum(hit.distance <= max(exact.values()) for hit in found["hash"]) / len(exact))
    return {
        "latency_ms": {
            way: {f"p{percent}": float(np.percentile(values, percent)) for percent in (50, 95)}
            for way, values in times.items()
        },
        "recall_by_id": fmean(by_id),
        "recall_with_ties": fmean(with_ties),
        "scan_over_hash": median(times[SCAN]) / median(times["hash"][:SCANNED_QUERIES]),
    }
