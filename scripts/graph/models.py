"""The two pretrained models that the build asks, with their answers kept on disk between builds."""

import pickle
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import track
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForMaskedLM, AutoTokenizer

from gistbit import settings

MASKED_MODEL = "google-bert/bert-base-uncased"
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
GUESSES = 40
BATCH = 256


def _answers(model: str, ask: Callable[[list[str]], Sequence[Any]], questions: Sequence[str]) -> list[Any]:
    path = settings.private_folder("graph-build") / f"{model.partition('/')[2]}.pickle"
    known = pickle.loads(path.read_bytes()) if path.exists() else {}
    if new := sorted(set(questions) - known.keys()):
        lengths = dict(zip(new, map(len, tokenizer()(new).input_ids), strict=True))
        new.sort(key=lengths.__getitem__)
        for start in track(range(0, len(new), BATCH), f"Asking {model} {len(new):,} questions"):
            known.update(zip(new[start : start + BATCH], ask(new[start : start + BATCH]), strict=True))
        path.write_bytes(pickle.dumps(known))
    return [known[question] for question in questions]


@cache
def tokenizer() -> Any:
    return AutoTokenizer.from_pretrained(MASKED_MODEL)


def fill_masks(prompts: Sequence[str]) -> list[dict[str, float]]:
    """For each prompt, the likeliest words in place of its [MASK], with their probabilities."""
    model = AutoModelForMaskedLM.from_pretrained(MASKED_MODEL).eval()

    @torch.no_grad()
    def ask(batch: list[str]) -> list[dict[str, float]]:
        inputs = tokenizer()(batch, padding=True, return_tensors="pt")
        masks = model.bert(**inputs).last_hidden_state[inputs.input_ids == tokenizer().mask_token_id]
        best = model.cls(masks).softmax(-1).topk(GUESSES)
        words = map(tokenizer().convert_ids_to_tokens, best.indices.tolist())
        return [dict(zip(*row, strict=True)) for row in zip(words, best.values.tolist(), strict=True)]

    return _answers(MASKED_MODEL, ask, prompts)


def embed(texts: Sequence[str]) -> NDArray[np.float32]:
    model = SentenceTransformer(SENTENCE_MODEL)
    vectors = _answers(
        SENTENCE_MODEL, lambda batch: model.encode(batch, batch_size=BATCH).astype("f2"), texts
    )
    return np.array(vectors, np.float32)
