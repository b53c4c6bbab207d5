"""The sentence-transformers model that a fit learns from: the original on a GPU, or its copy in 8 bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gistbit import progress, settings
from gistbit.errors import ModelError
from gistbit.files import cache
from gistbit.hashing.device import device
from gistbit.hashing.encoder import unit
from gistbit.hashing.export import to_onnx
from gistbit.hashing.original import Original
from gistbit.hashing.transformer import (
    CACHE,
    CPU_BATCH,
    Transformer,
    embed,
    fixed_cache_name,
    keep_copy,
    kept_copy,
    tokenize,
)

GPU_BATCH = 16_384  # tokens
FAITHFUL = 0.95  # the cosine that the 8-bit copy's vectors need with the teacher's
_PROBES = [
    "cheap flights",
    "The bank refused my card twice, and nobody can tell me why.",
    "Che ora è? 几点了",
]


@dataclass(frozen=True)
class _Pieces:
    FORMAT: ClassVar[int] = 0

    vectors: NDArray[np.float16]


class Teacher:
    def __init__(self, name: str) -> None:
        self.name, self._is_on_cpu = name, device().type == "cpu"
        # Any other teacher is kept under its digest, since a folder or a hub name may come to hold another.
        self._cache_name = fixed_cache_name(name) or self._original.digest()
        self._kept = kept_copy(self._cache_name)
        source = self._kept if self._kept and self._is_on_cpu else self._original
        self.tokenizer: Tokenizer = source.tokenizer
        self._prompt = source.prompt

    @cached_property
    def _original(self) -> Original:
        return Original(self.name)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._embed(
            tokenize(self.tokenizer, self._prompt, texts), "Reading the sample with the teacher"
        )

    def piece_vectors(self, pieces: NDArray[np.int32]) -> NDArray[np.float32]:
        """What the teacher makes of each of these pieces alone. A whole vocabulary is kept between fits."""
        file = f"{self._cache_name}.pieces"
        if len(pieces) < self.tokenizer.get_vocab_size():
            found = self._read_pieces(pieces)
        else:
            found = cache.recall(_Pieces, CACHE, file) or cache.keep(self._read_pieces(pieces), CACHE, file)
        return found.vectors.astype(np.float32)

    def _read_pieces(self, pieces: NDArray[np.int32]) -> _Pieces:
        frame = self.tokenizer.encode("a")  # one piece, between whatever special tokens this model wants
        texts = np.tile(frame.ids, (len(pieces), 1))
        texts[:, frame.special_tokens_mask.index(0)] = pieces
        vectors = self._embed(texts.tolist(), "Learning the teacher's vocabulary")
        return _Pieces(unit(vectors).astype(np.float16))

    def transformer(self) -> Transformer:
        if isinstance(self._copy, str):
            raise ModelError(f"{self.name!r} cannot serve --encoder accurate: {self._copy}")
        return self._copy

    @cached_property
    def _copy(self) -> Transformer | str:
        """The 8-bit copy, or why there is none."""
        if self._kept:
            return self._kept
        with progress.step("Preparing the teacher"):
            probes = tokenize(self.tokenizer, self._prompt, _PROBES)
            try:
                onnx = np.frombuffer(to_onnx(self._original.network.cpu()), np.uint8)
                copy = Transformer(self.tokenizer.to_str(), self._prompt, onnx)
                vectors = embed(copy.network, probes, 1, 1)
            except Exception as error:  # torch and ONNX Runtime share no narrower class
                return f"it does not convert to ONNX ({type(error).__name__}: {str(error)[:200]})."
            cosine = (unit(vectors) * unit(embed(self._original.run, probes, 1, 1))).sum(axis=1).mean()
        if cosine >= FAITHFUL:
            return keep_copy(copy, self._cache_name)
        return f"in 8 bits its vectors keep a cosine of only {cosine:.2f}."

    def _embed(self, texts: list[list[int]], description: str) -> NDArray[np.float32]:
        """On a CPU, the 8-bit copy takes three fifths of torch's time."""
        copy = self._copy if self._is_on_cpu else None
        with progress.step(description, len(texts)) as advance:
            if isinstance(copy, Transformer):
                return embed(copy.network, texts, CPU_BATCH, settings.cores(), advance)
            return embed(self._original.run, texts, CPU_BATCH if self._is_on_cpu else GPU_BATCH, 1, advance)
