"""The encoders that gistbit is measured against. Each is loaded at first use, and gives unit vectors."""

import io
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest

from gistbit.files.output import replacing
from gistbit.hashing.projections import main_axes, quantizing_rotation
from gistbit.settings import cores, private_folder

Vectors: TypeAlias = NDArray[np.float32]
Encode: TypeAlias = Callable[[Sequence[str]], Vectors]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_ONNX = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256  # MiniLM's own limit
BATCH = 64
BITS = 256


@cache
def minilm(name: str = MINILM) -> Encode:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, device="cpu")
    return partial(model.encode, batch_size=BATCH, normalize_embeddings=True, show_progress_bar=False)


def cached_minilm(texts: Sequence[str]) -> Vectors:
    """For quality only: nothing that is timed may read this cache."""
    path = private_folder("benchmarks") / f"minilm-{xxh3_128_hexdigest(orjson.dumps(texts))}.npy"
    if not path.exists():
        np.save(data := io.BytesIO(), minilm()(texts))
        with replacing(path) as file:
            file.write(data.getvalue())
    return np.load(path)


@cache
def minilm_int8() -> Encode:
    """On every core, in batches sorted by length so that next to nothing is padding."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM_ONNX, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    # Its own default counts the host's cores, not those that this process may use.
    options.intra_op_num_threads = cores()
    runtime = onnxruntime.InferenceSession(
        hf_hub_download(MINILM_ONNX, "onnx/model_quantized.onnx"), options, ["CPUExecutionProvider"]
    )

    def encode_batch(pieces: list[list[int]]) -> Vectors:
        lengths = np.array([len(row) for row in pieces])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(pieces)
        inputs = {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": 0 * ids}
        sums = (mask[:, None].astype(np.float32) @ runtime.run(None, inputs)[0])[:, 0]
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def encode(texts: Sequence[str]) -> Vectors:
        pieces = [encoding.ids for encoding in tokenizer.encode_batch_fast(list(texts))]
        order = np.argsort([len(row) for row in pieces], kind="stable")
        batches = (order[start : start + BATCH] for start in range(0, len(order), BATCH))
        vectors = np.concatenate([encode_batch([pieces[row] for row in batch]) for batch in batches])
        return vectors[np.argsort(order)]

    return encode


@cache
def static() -> Encode:
    """MiniLM distilled by model2vec, with its defaults: a 256-d vector for each piece, and their mean."""
    from model2vec import StaticModel

    folder = private_folder("benchmarks") / "model2vec-minilm"
    if not folder.exists():
        from model2vec.distill import distill

        with TemporaryDirectory(dir=folder.parent) as scratch:
            distill(MINILM, device="cpu").save_pretrained(made := Path(scratch, "model"))
            if not folder.exists():  # a run beside this one may have been faster
                made.rename(folder)
    return StaticModel.from_pretrained(folder, normalize=True).encode


def binarised(corpus: Vectors, queries: Vectors) -> tuple[Vectors, Vectors]:
    """±1 after centring, PCA and an ITQ rotation, fitted to the corpus. A dot product is BITS − 2 Hamming."""
    centre, rng = corpus.mean(axis=0), np.random.default_rng(0)
    axes = main_axes(corpus - centre, BITS)
    axes = axes @ quantizing_rotation(rng.permutation((corpus - centre) @ axes), rng)
    return np.sign((corpus - centre) @ axes), np.sign((queries - centre) @ axes)
