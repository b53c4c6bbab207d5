"""A teacher in 8 bits on ONNX Runtime: for a fit on the CPU, and for every code of the accurate encoder."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gistbit import settings
from gistbit.files import cache
from gistbit.text.normalize import mend
from gistbit.text.segment import MAX_CHARACTERS

# ONNX Runtime reports its use to its maker, unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

CPU_BATCH = 512  # tokens
CACHE = "teachers"  # a folder of the home

Network: TypeAlias = Callable[[NDArray[np.int64]], NDArray[np.float32]]
"""From rows of token ids, all of one length, to a vector for each row."""


def tokenize(tokenizer: Tokenizer, prompt: str, texts: Sequence[str]) -> list[list[int]]:
    encodings = tokenizer.encode_batch_fast([prompt + mend(text[:MAX_CHARACTERS]) for text in texts])
    return [encoding.ids or [0] for encoding in encodings]


def embed(
    network: Network,
    texts: Sequence[list[int]],
    batch_tokens: int,
    threads: int,
    advance: Callable[[int], None] = lambda _: None,
) -> NDArray[np.float32]:
    """Texts of one length go together, so no time is spent on padding."""
    lengths = np.array(list(map(len, texts)))
    batches = []
    for length in np.unique(lengths).tolist():
        rows, size = np.flatnonzero(lengths == length), max(batch_tokens // length, 1)
        batches += np.split(rows, range(size, len(rows), size))
    pool, vectors = ThreadPoolExecutor(threads), []
    try:
        for found in pool.map(
            lambda rows: network(np.array([texts[row] for row in rows], np.int64)), batches
        ):
            vectors.append(found)
            advance(len(found))
    finally:
        pool.shutdown(cancel_futures=True)
    return np.concatenate(vectors)[np.concatenate(batches).argsort()]


@dataclass(frozen=True)
class Transformer:
    """Empty in a model with the fast encoder."""

    FORMAT: ClassVar[int] = 0  # alone, it is only ever stored in a cache

    tokenizer_json: str
    prompt: str
    onnx: NDArray[np.uint8]

    def __bool__(self) -> bool:
        return bool(len(self.onnx))

    @cached_property
    def network(self) -> Network:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a batch on each core is faster than all cores on each batch
        session = onnxruntime.InferenceSession(self.onnx.tobytes(), options, ["CPUExecutionProvider"])
        return lambda ids: session.run(None, {"ids": ids})[0]

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_str(self.tokenizer_json)

    def encode(self, texts: Sequence[str], batch_tokens: int = 1) -> NDArray[np.float32]:
        """A batch is rounded as a whole, so a text's code would depend on its company."""
        return embed(
            self.network, tokenize(self.tokenizer, self.prompt, texts), batch_tokens, settings.cores()
        )


NO_TRANSFORMER = Transformer("", "", np.empty(0, np.uint8))


def fixed_cache_name(teacher: str) -> str | None:
    """Our two teachers are kept under their names, so later runs need neither the hub nor its libraries."""
    is_ours = teacher in (settings.ENGLISH_TEACHER, settings.MULTILINGUAL_TEACHER)
    return Path(teacher).name if is_ours else None


def kept_copy(cache_name: str | None) -> Transformer | None:
    return cache.recall(Transformer, CACHE, f"{cache_name}.transformer") if cache_name else None


def keep_copy(copy: Transformer, cache_name: str) -> Transformer:
    return cache.keep(copy, CACHE, f"{cache_name}.transformer")


def load_teacher(name: str) -> Callable[[Sequence[str]], NDArray[np.float32]]:
    """From texts to vectors. A kept copy spares the seconds that torch takes to import."""
    if not (copy := kept_copy(fixed_cache_name(name))):
        from gistbit.hashing.teacher import Teacher

        if not fixed_cache_name(name):
            return Teacher(name).encode
        copy = Teacher(name).transformer()
    return partial(copy.encode, batch_tokens=CPU_BATCH)
