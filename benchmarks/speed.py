"""Titles encoded a second, the time to encode one query, and the time of a whole search process."""

import compileall
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias
from unittest.mock import patch

from threadpoolctl import threadpool_limits

import gistbit
from benchmarks import peers
from benchmarks.builds import Builds, Size
from benchmarks.phases import GISTBIT as COMMAND
from benchmarks.results import GISTBIT, INT8, MINILM, ONE_CORE, STATIC, Figures
from gistbit.hashing.codes import Codes
from gistbit.ingest.spool import BATCH
from gistbit.model.model import Model
from gistbit.model.parallel import map_batches
from gistbit.text.bags import Bags

Encode: TypeAlias = Callable[[Sequence[str]], Any]
Encoders: TypeAlias = Mapping[str, tuple[Encode, int]]  # each with the titles that it is timed on

FITTED = Size(100_000, 1)
ROUNDS = 3
ROUND = 200_000  # titles
WARM_UP_QUERIES = 5_000  # as a server has seen; gistbit remembers how it split each word
QUERY_ROUNDS = 4
PROCESSES = 10


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def transformers() -> Encoders:
    return {INT8: (peers.minilm_int8(), 10_000), MINILM: (peers.minilm(), 2_000)}


def rates(encoders: Encoders, titles: Sequence[str]) -> dict[str, float]:
    """Medians of rounds in which the encoders take turns, after a warm-up.

    Each round has titles of its own, from the end backwards. A slow encoder gets an even sample of them.
    """
    size = min(ROUND, len(titles) // (ROUNDS + 1))
    *rounds, spare = (
        titles[len(titles) - (n + 1) * size : len(titles) - n * size] for n in range(ROUNDS + 1)
    )
    for encode, count in encoders.values():
        encode(spare[: count // 10])
    measured: dict[str, list[float]] = {name: [] for name in encoders}
    for texts in rounds:
        for name, (encode, count) in encoders.items():
            sample = texts[:: max(size // count, 1)][:count]
            measured[name].append(len(sample) / seconds(encode, sample))
    return {name: median(values) for name, values in measured.items()}


def measure(builds: Builds) -> Figures:
    index, _ = builds.ours(FITTED)
    model, queries = index.model, builds.queries
    unseen = builds.titles[FITTED.titles :] or builds.titles
    encoders = {
        **transformers(),
        STATIC: (peers.static(), ROUND),
        GISTBIT: (partial(_on_all_cores, model), ROUND),
        ONE_CORE: (partial(_on_one_core, model), ROUND // 4),
    }
    one_by_one = {INT8: peers.minilm_int8(), STATIC: peers.static(), GISTBIT: model.encode}
    return {
        "query_ms": {
            name: _query_ms(encode, queries, unseen[:WARM_UP_QUERIES]) for name, encode in one_by_one.items()
        },
        "titles_per_second": rates(encoders, unseen),
        "process_seconds": _processes(index.name, queries[: PROCESSES + 1]),
    }


def _on_all_cores(model: Model, texts: Sequence[str]) -> None:
    """The workers' start is part of the time."""
    batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
    deque(map_batches(_enriched_and_encoded, batches, model, len(texts)), maxlen=0)


def _enriched_and_encoded(texts: Sequence[str], model: Model) -> tuple[Bags, Bags, Codes]:
    encoded = model.encode(texts)
    return encoded.concepts, encoded.related, encoded.codes


def _on_one_core(model: Model, texts: Sequence[str]) -> None:
    # The tokenizer has a pool of its own, which threadpoolctl does not see.
    with threadpool_limits(1), patch.dict(os.environ, TOKENIZERS_PARALLELISM="false"):
        for start in range(0, len(texts), BATCH):
            model.encode(texts[start : start + BATCH])


def _query_ms(encode: Encode, queries: Sequence[str], warm_up: Sequence[str]) -> float:
    """The best median of some rounds, since ONNX Runtime's varies by half from one minute to the next.

    Not in turns: its threads spin after a call, and would slow whoever came next.
    """
    medians = []
    for number in range(QUERY_ROUNDS):
        for text in warm_up[number::QUERY_ROUNDS]:
            encode([text])
        medians.append(median(seconds(encode, [text]) for text in queries[number::QUERY_ROUNDS] or queries))
    return 1_000 * min(medians)


def _processes(name: str, queries: Sequence[str]) -> dict[str, float]:
    """In turns. The first of each only warms the file cache."""
    compileall.compile_dir(Path(gistbit.__file__).parent, quiet=1)  # as pip does, and a clone may lack
    run = partial(subprocess.run, check=True, capture_output=True)
    bare = [sys.executable, "-c", "import opensearchpy"]
    pairs = [(seconds(run, [*COMMAND, "search", name, "--", text]), seconds(run, bare)) for text in queries]
    searches, imports = zip(*pairs[1:], strict=True)
    return {"gistbit search": median(searches), "import opensearchpy": median(imports)}
