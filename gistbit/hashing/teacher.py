"""The sentence-transformers model that a fit learns from."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load, save
from tokenizers import Tokenizer
from torch import Tensor, nn
from xxhash import xxh3_64

from gistbit import progress, settings
from gistbit.errors import ModelError
from gistbit.files.output import replacing
from gistbit.hashing.device import device, on_device
from gistbit.hashing.encoder import unit
from gistbit.hashing.export import to_onnx
from gistbit.hashing.transformer import CPU_BATCH, Transformer, embed, tokenize

MAX_TOKENS = 128
GPU_BATCH = 16_384  # tokens
FAITHFUL = 0.95  # the cosine that the 8-bit copy's vectors need with the teacher's
_PROBES = [
    "cheap flights",
    "The bank refused my card twice, and nobody can tell me why.",
    "Che ora è? 几点了",
]
_REMEDY = "Name a sentence-transformers model or folder, or fit without one (--teacher none)."


class _Network(nn.Module):
    """From rows of token ids to vectors. A static embedding takes its ids in one long row."""

    def __init__(self, model: nn.Module, is_static: bool) -> None:
        super().__init__()
        self.model, self.is_static = model, is_static

    def forward(self, ids: Tensor) -> Tensor:
        features = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        if self.is_static:
            offsets = torch.arange(ids.shape[0], device=ids.device) * ids.shape[1]
            features = {"input_ids": ids.flatten(), "offsets": offsets}
        vectors: Tensor = self.model(features)["sentence_embedding"]
        return vectors


class Teacher:
    def __init__(self, name: str) -> None:
        with progress.step(f"Loading the teacher, {name}"):
            # Seconds of imports, which `--teacher none` is spared.
            from sentence_transformers import SentenceTransformer
            from transformers.utils import logging

            logging.disable_progress_bar()  # type: ignore[no-untyped-call]
            try:
                model = SentenceTransformer(name, device="cpu").float()
            except (OSError, ValueError) as error:
                raise ModelError(
                    f"Cannot load the teacher {name!r}: {str(error).splitlines()[0]} {_REMEDY}"
                ) from error
        self.name, self._prompt = name, model.prompts.get(model.default_prompt_name or "") or ""
        self._network = _Network(model, isinstance(model.tokenizer, Tokenizer)).eval()
        self.tokenizer = self._own_tokenizer(model)

    def _own_tokenizer(self, model: Any) -> Tokenizer:
        theirs = getattr(model.tokenizer, "backend_tokenizer", model.tokenizer)
        if not isinstance(theirs, Tokenizer):
            raise ModelError(f"The teacher {self.name!r} has no sub-word tokenizer. {_REMEDY}")
        tokenizer = Tokenizer.from_str(theirs.to_str())
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS))
        if self._network.is_static:
            tokenizer.post_processor = None
        return tokenizer

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._embed(
            tokenize(self.tokenizer, self._prompt, texts), "Reading the sample with the teacher"
        )

    def piece_vectors(self, pieces: NDArray[np.int32]) -> NDArray[np.float32]:
        """What the teacher makes of each of these pieces alone. A whole vocabulary is kept between fits."""

        def compute() -> bytes:
            frame = self.tokenizer.encode("a")  # one piece, between whatever special tokens this model wants
            texts = np.tile(frame.ids, (len(pieces), 1))
            texts[:, frame.special_tokens_mask.index(0)] = pieces
            vectors = self._embed(texts.tolist(), "Learning the teacher's vocabulary")
            return save({"vectors": unit(vectors).astype(np.float16)})

        is_whole = len(pieces) == self.tokenizer.get_vocab_size()
        return load(self._kept("safetensors", compute) if is_whole else compute())["vectors"].astype(
            np.float32
        )

    def transformer(self) -> Transformer:
        if isinstance(self._copy, str):
            raise ModelError(f"{self.name!r} cannot serve --encoder accurate: {self._copy}")
        return self._copy

    @cached_property
    def _copy(self) -> Transformer | str:
        """The 8-bit copy, or why there is none."""
        with progress.step("Preparing the teacher"):
            probes = tokenize(self.tokenizer, self._prompt, _PROBES)
            try:
                onnx = self._kept("onnx", lambda: to_onnx(self._network.cpu()))
                copy = Transformer(self.tokenizer.to_str(), self._prompt, np.frombuffer(onnx, np.uint8))
                theirs = embed(copy.network, probes, 1, 1)
            except Exception as error:  # torch and ONNX Runtime share no narrower class
                return f"it does not convert to ONNX ({type(error).__name__}: {str(error)[:200]})."
            cosine = (unit(theirs) * unit(embed(self._in_torch, probes, 1, 1))).sum(axis=1).mean()
        return copy if cosine >= FAITHFUL else f"in 8 bits its vectors keep a cosine of only {cosine:.2f}."

    def _embed(self, texts: list[list[int]], description: str) -> NDArray[np.float32]:
        """On a CPU, the 8-bit copy takes three fifths of torch's time."""
        is_on_cpu = device().type == "cpu"
        copy = self._copy if is_on_cpu else None
        with progress.step(description, len(texts)) as advance:
            if isinstance(copy, Transformer):
                return embed(copy.network, texts, CPU_BATCH, settings.cores(), advance)
            return embed(self._in_torch, texts, CPU_BATCH if is_on_cpu else GPU_BATCH, 1, advance)

    @torch.no_grad()
    def _in_torch(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        vectors: NDArray[np.float32] = self._network.to(device())(on_device(ids)).numpy(force=True)
        return vectors

    def _kept(self, suffix: str, compute: Callable[[], bytes]) -> bytes:
        """The file is named for the model itself, since a folder or a hub name may come to hold another."""
        digest = xxh3_64(repr(self._network).encode())
        for weights in self._network.parameters():
            digest.update(weights.numpy(force=True).tobytes())
        path = settings.private_folder("teachers") / f"{digest.hexdigest()}.{suffix}"
        if not path.exists():
            data = compute()
            with replacing(path) as file:
                file.write(data)
        return path.read_bytes()
