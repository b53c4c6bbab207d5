"""The sentence-transformers model that a fit learns from. Nothing needs it afterwards."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file, save
from tokenizers import Tokenizer
from xxhash import xxh3_64_hexdigest

from gistbit import progress, settings
from gistbit.errors import ModelError
from gistbit.files.output import replacing

BATCH = 64
MAX_TOKENS = 128


class Teacher:
    def __init__(self, name: str) -> None:
        with progress.step(f"Loading the teacher, {name}"):
            # Seconds of imports, which `--teacher none` is spared.
            from sentence_transformers import SentenceTransformer
            from transformers.utils import logging

            logging.disable_progress_bar()  # type: ignore[no-untyped-call]
            try:
                self._model = SentenceTransformer(name, device="cpu").eval()
            except (OSError, ValueError) as error:
                raise ModelError(
                    f"Cannot load the teacher {name!r}: {str(error).splitlines()[0]} "
                    "Name a sentence-transformers model or folder, or fit without one (--teacher none)."
                ) from error
        self._model.max_seq_length = min(self._model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
        self.tokenizer = Tokenizer.from_str(self._model.tokenizer.backend_tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        order = np.argsort(
            [len(encoding) for encoding in self.tokenizer.encode_batch_fast(list(texts))], kind="stable"
        )
        batches = []
        with progress.step("Reading the sample with the teacher", len(texts)) as advance:
            for start in range(0, len(texts), BATCH):
                batch = [texts[row] for row in order[start : start + BATCH]]
                batches.append(self._model.encode(batch, batch_size=BATCH, show_progress_bar=False))
                advance(len(batch))
        return np.concatenate(batches, dtype=np.float32)[np.argsort(order)]

    def piece_vectors(self) -> NDArray[np.float32]:
        """What the teacher makes of each piece of its vocabulary alone. Kept between fits."""
        path = self._cache_path()
        if not path.exists():
            data = save({"vectors": self._encode_pieces().astype(np.float16)})
            with replacing(path) as file:
                file.write(data)
        return load_file(path)["vectors"].astype(np.float32)

    def _cache_path(self) -> Path:
        """Named for the weights, since a folder or a hub name may come to hold another model."""
        weights = "".join(
            xxh3_64_hexdigest(p.detach().float().numpy().tobytes()) for p in self._model.parameters()
        )
        return settings.private_folder("teachers") / f"{xxh3_64_hexdigest(weights.encode())}.safetensors"

    @torch.no_grad()
    def _encode_pieces(self) -> NDArray[np.float32]:
        frame = self.tokenizer.encode("a")  # one piece, between whatever special tokens this model wants
        size = self.tokenizer.get_vocab_size()
        inputs = torch.tensor(frame.ids).repeat(size, 1)
        inputs[:, frame.special_tokens_mask.index(0)] = torch.arange(size)
        batches = []
        with progress.step("Learning the teacher's vocabulary (once)", size) as advance:
            for ids in torch.split(inputs, 8 * BATCH):
                output = self._model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
                batches.append(output["sentence_embedding"].float().numpy())
                advance(len(ids))
        return np.concatenate(batches)
