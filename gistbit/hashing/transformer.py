"""A teacher in 8 bits on ONNX Runtime: for a fit on the CPU, and for every code of the accurate encoder."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gistbit import settings
from gistbit.files import tensors
from gistbit.files.output import replacing
from gistbit.text.normalize import mend
from gistbit.text.segment import MAX_CHARACTERS

# ONNX Runtime reports its use to its maker, unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

CPU_BATCH = 512  # tokens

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
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_str(self.tokenizer_json)

    def encode(self, texts: Sequence[str], batch_tokens: int = 1) -> NDArray[np.float32]:
        """A batch is rounded as a whole, so a text's code would depend on its company."""
        return embed(
            self.network, tokenize(self._tokenizer, self.prompt, texts), batch_tokens, settings.cores()
        )


NO_TRANSFORMER = Transformer("", "", np.empty(0, np.uint8))


def load_teacher(name: str) -> Callable[[Sequence[str]], NDArray[np.float32]]:
    """Our two teachers are kept whole, which spares later runs the seconds that torch takes to import."""
    is_ours = name in (settings.ENGLISH_TEACHER, settings.MULTILINGUAL_TEACHER)
    file = f"{Path(name).name}.transformer"
    with suppress(OSError):
        if is_ours:
            data = (settings.private_folder("teachers") / file).read_bytes()
            return partial(tensors.loads(Transformer, data).encode, batch_tokens=CPU_BATCH)
    from gistbit.hashing.teacher import Teacher

    teacher = Teacher(name)
    if not is_ours:
        return teacher.encode
    with replacing(settings.private_folder("teachers") / file) as kept:
        kept.write(tensors.dumps(teacher.transformer()))
    return partial(teacher.transformer().encode, batch_tokens=CPU_BATCH)
