"""A teacher as its makers published it, in torch."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn
from xxhash import xxh3_64

from gistbit import progress
from gistbit.errors import ModelError
from gistbit.hashing import hub
from gistbit.hashing.device import device, on_device

MAX_TOKENS = 128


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


class Original:
    def __init__(self, name: str) -> None:
        with progress.step(f"Loading the teacher, {name}"):
            model = hub.load(name).float()
        self.prompt: str = model.prompts.get(model.default_prompt_name or "") or ""
        self.network = _Network(model, isinstance(model.tokenizer, Tokenizer)).eval()
        self.tokenizer = self._own_tokenizer(name, model)

    def _own_tokenizer(self, name: str, model: Any) -> Tokenizer:
        theirs = getattr(model.tokenizer, "backend_tokenizer", model.tokenizer)
        if not isinstance(theirs, Tokenizer):
            raise ModelError(f"The teacher {name!r} has no sub-word tokenizer. {hub.REMEDY}")
        tokenizer = Tokenizer.from_str(theirs.to_str())
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS))
        if self.network.is_static:
            tokenizer.post_processor = None
        return tokenizer

    @torch.no_grad()
    def run(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        vectors: NDArray[np.float32] = self.network.to(device())(on_device(ids)).numpy(force=True)
        return vectors

    def digest(self) -> str:
        digest = xxh3_64(f"{self.network!r} {self.prompt} {self.tokenizer.to_str()}".encode())
        for weights in self.network.parameters():
            digest.update(weights.numpy(force=True).tobytes())
        return digest.hexdigest()
