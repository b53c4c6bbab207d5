"""Pre-train the auto-encoders one by one, fine-tune them as a whole, and export the encoder."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import linalg, sparse
from torch import Tensor, nn
from torch.nn import functional

from gistbit import progress
from gistbit.hashing.autoencoder import Batch, StackedAutoencoder, cosine_loss
from gistbit.hashing.encoder import Encoder
from gistbit.hashing.projections import quantizing_rotation
from gistbit.hashing.targets import Targets

BATCH = 256
PRETRAINING_EPOCHS = 1
EPOCHS = 10
RATE = 3e-3
TABLE_RATE = 1e-2
PRETRAINING_TABLE_RATE = 1e-3
RECONSTRUCTED = 1_024
RECONSTRUCTION_WEIGHT = 0.01
LABEL_WEIGHT = 0.5
UNLABELLED = -1


class _Examples:
    def __init__(self, counts: sparse.csr_array, rng: np.random.Generator) -> None:
        self.counts = counts
        self.frequent = counts[:, np.argsort(-counts.sum(axis=0), kind="stable")[:RECONSTRUCTED]]
        self.rng = rng

    def batch(self, rows: NDArray[np.intp]) -> Batch:
        counts = self.counts[rows]
        features, columns = np.unique(counts.indices, return_inverse=True)
        offsets = counts.indptr[:-1].astype(np.int64)
        arrays = features.astype(np.int64), columns, counts.data, offsets, self.frequent[rows].toarray()
        return Batch(*map(torch.from_numpy, arrays))

    def split(self, rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        return np.array_split(rows, -(-len(rows) // BATCH))

    def shuffled(self) -> Iterator[NDArray[np.intp]]:
        while True:
            yield from self.split(self.rng.permutation(self.counts.shape[0]))


def _optimize(
    description: str,
    loss: Callable[[NDArray[np.intp]], Tensor],
    examples: _Examples,
    steps: int,
    layers: nn.Module,
    table_rate: float = 0,
) -> None:
    tables = [module.weight for module in layers.modules() if isinstance(module, nn.Embedding)]
    dense = [p for module in layers.modules() if isinstance(module, nn.Linear) for p in module.parameters()]
    optimizers: list[torch.optim.Optimizer] = [torch.optim.Adam(dense, RATE, fused=True)]
    if tables:
        optimizers.append(torch.optim.SparseAdam(tables, table_rate))
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min(10 * (step + 1) / steps, 1 - step / steps)
        )
        for optimizer in optimizers
    ]
    with progress.step(description, steps) as advance:
        for rows in islice(examples.shuffled(), steps):
            layers.zero_grad()
            loss(rows).backward()  # type: ignore[no-untyped-call]
            for schedule in schedules:
                schedule.optimizer.step()
                schedule.step()
            advance(1)


def _pretrain(network: StackedAutoencoder, examples: _Examples, steps: int) -> None:
    """Each layer learns to reconstruct what the layers below it, held still, put out."""

    def first_loss(rows: NDArray[np.intp]) -> Tensor:
        batch = examples.batch(rows)
        return network.first.loss(batch, network.first(batch))

    _optimize(
        "Pre-training auto-encoder 1 of 3", first_loss, examples, steps, network.first, PRETRAINING_TABLE_RATE
    )
    first = _outputs(network.first, examples)
    _optimize(
        "Pre-training auto-encoder 2 of 3",
        lambda rows: network.second.loss(first[rows]),
        examples,
        steps,
        network.second,
    )
    below = network.below_code(first).detach()
    _optimize(
        "Pre-training auto-encoder 3 of 3",
        lambda rows: network.third.loss(below[rows], network.third(below[rows])),
        examples,
        steps,
        network.third,
    )


def _fine_tune(
    network: StackedAutoencoder, examples: _Examples, steps: int, targets: Targets, labels: NDArray[np.int64]
) -> None:
    topic, detail, classes = map(torch.from_numpy, (targets.topic, targets.detail, labels))
    topic_bits = topic.shape[1]
    classifier = nn.Linear(topic_bits, max(labels.max() + 1, 1))

    def loss(rows: NDArray[np.intp]) -> Tensor:
        code, reconstruction = network.code_and_loss(examples.batch(rows))
        topic_code, detail_code = code[:, :topic_bits], code[:, topic_bits:]
        total = cosine_loss(topic_code, topic[rows]) + cosine_loss(detail_code, detail[rows])
        if (labels[rows] != UNLABELLED).any():
            logits = classifier(functional.normalize(topic_code) * topic_bits**0.5)
            total += LABEL_WEIGHT * functional.cross_entropy(logits, classes[rows], ignore_index=UNLABELLED)
        return total + RECONSTRUCTION_WEIGHT * reconstruction

    _optimize(
        "Fine-tuning the stack", loss, examples, steps, nn.ModuleList([network, classifier]), TABLE_RATE
    )


@torch.no_grad()
def _outputs(layers: nn.Module, examples: _Examples) -> Tensor:
    layers.eval()
    outputs = [layers(examples.batch(rows)) for rows in examples.split(np.arange(examples.counts.shape[0]))]
    layers.train()
    return torch.cat(outputs)


def _export(network: StackedAutoencoder, examples: _Examples, topic_bits: int) -> Encoder:
    """Fold centring and a rotation into the last layer, so that its sign is the code."""
    codes = _outputs(network, examples).numpy()
    mean = codes.mean(axis=0)
    parts = np.hsplit(codes - mean, [topic_bits])
    rotation = linalg.block_diag(*(quantizing_rotation(part, examples.rng) for part in parts))
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    table = weights["first.table.weight"]
    scales = np.maximum(np.abs(table).max(axis=1), 1e-12) / 127
    return Encoder(
        table=np.rint(table / scales[:, None]).astype(np.int8),
        scales=scales,
        hidden_weights=weights["second.encoder.weight"].T.copy(),
        hidden_bias=weights["second.encoder.bias"],
        code_weights=weights["third.encoder.weight"].T @ rotation,
        code_bias=(weights["third.encoder.bias"] - mean) @ rotation,
    )


def train(
    counts: sparse.csr_array,
    table: NDArray[np.float32],
    targets: Targets,
    labels: NDArray[np.int64],
    seed: int,
) -> Encoder:
    """`table` is the first layer's starting point. `labels` number the classes from 0, or are UNLABELLED."""
    examples = _Examples(counts, np.random.default_rng(seed))
    topic_bits = targets.topic.shape[1]
    steps = EPOCHS * -(-counts.shape[0] // BATCH)
    with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers alone
        torch.manual_seed(seed)
        bits = topic_bits + targets.detail.shape[1]
        network = StackedAutoencoder(torch.tensor(table), examples.frequent.shape[1], bits)
        _pretrain(network, examples, steps * PRETRAINING_EPOCHS // EPOCHS)
        _fine_tune(network, examples, steps, targets, labels)
    return _export(network, examples, topic_bits)
