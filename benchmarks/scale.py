"""Recall and latency on a large index, beside a full scan of the same codes.

    gistbit index scale titles.txt.gz
    python benchmarks/scale.py scale queries.txt

The full scan is the `hash` template with no cells. Every time includes encoding the query.
"""

import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
import typer

from gistbit import Index
from gistbit.evaluation import read_questions
from gistbit.search_templates.templates import Mode

WARM_UP = 2_000  # searches in each mode; the JVM compiles as it goes
K = 10


def full_scan(index: Index, text: str) -> dict[str, int]:
    request = index.request(text, mode="hash", k=K)
    request["params"].pop("probe", None)
    hits = index.client.search_template(index=index.name, body=request)["hits"]["hits"]
    return {hit["_id"]: hit["fields"]["distance"][0] for hit in hits}


def main(name: str, queries: Path, limit: int = 1_000) -> None:
    index = Index(name)
    texts = [question.text for question in islice(read_questions(queries), limit)]
    stored = index.client.search(index=name, body={"size": WARM_UP})["hits"]["hits"]
    for number, hit in enumerate(stored):  # not the timed queries, which must meet no cache
        text = hit["_source"][index.meta.text[0]]
        for mode in Mode:
            index.search(text, K, mode)
        if number % 100 == 0:
            full_scan(index, text)

    times, by_distance, by_id = defaultdict(list), [], []
    for text in texts:
        found = {}
        for way in ("full scan", *Mode):
            start = time.perf_counter()
            found[way] = full_scan(index, text) if way == "full scan" else index.search(text, K, way)
            times[way].append(1_000 * (time.perf_counter() - start))
        exact = found["full scan"]
        by_distance.append(sum(hit.distance <= max(exact.values()) for hit in found["hash"]) / K)
        by_id.append(sum(hit.id in exact for hit in found["hash"]) / K)

    status = index.status()
    print(f"{status.documents:,} documents of {status.bytes / status.documents:.0f} bytes")
    print(f"hash recall@{K}: {np.mean(by_id):.3f} by id, {np.mean(by_distance):.3f} counting ties")
    for way, values in times.items():
        p50, p95 = np.percentile(values, [50, 95])
        print(f"{way:10} p50 {p50:6.1f} ms  p95 {p95:6.1f} ms  mean {np.mean(values):6.1f} ms")
    print(f"full scan / hash at p50: {np.median(times['full scan']) / np.median(times['hash']):.1f}")


if __name__ == "__main__":
    typer.run(main)
