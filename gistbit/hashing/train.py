"""Pre-train the auto-encoders one by one, fine-tune them as a whole, and export the encoder."""

from collections.abc import Callable, Iterator
from itertools import count, islice

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from gistbit import progress
from gistbit.hashing.autoencoder import Batch, StackedAutoencoder, cosine_loss
from gistbit.hashing.device import device, on_device
from gistbit.hashing.encoder import Encoder
from gistbit.hashing.targets import UNLABELLED, Targets
from gistbit.text.table import Table

BATCH = 256
PRETRAINING_EPOCHS = 1
EPOCHS = 10
MAX_STEPS = 850  # seven epochs of a full sample
RATE = 3e-3
TABLE_RATE = 5e-3
PRETRAINING_TABLE_RATE = 1e-3
RECONSTRUCTED = 1_024
RECONSTRUCTION_WEIGHT = 0.04
RECONSTRUCTING_EVERY = 4  # steps of the fine-tuning: the decoders cost more than all the rest
LABEL_WEIGHT = 0.5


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
        return Batch(*map(on_device, arrays))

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


def _fine_tune(network: StackedAutoencoder, examples: _Examples, steps: int, targets: Targets) -> None:
    topic, detail, classes = on_device(targets.topic), on_device(targets.detail), on_device(targets.classes)
    topic_size, step = topic.shape[1], count()
    classifier = nn.Linear(topic_size, max(targets.classes.max() + 1, 1)).to(device())

    def loss(rows: NDArray[np.intp]) -> Tensor:
        batch = examples.batch(rows)
        if next(step) % RECONSTRUCTING_EVERY:
            code, reconstruction = network(batch), torch.zeros(())
        else:
            code, reconstruction = network.code_and_loss(batch)
        topic_code, detail_code = code[:, :topic_size], code[:, topic_size:]
        total = cosine_loss(topic_code, topic[rows]) + cosine_loss(detail_code, detail[rows])
        if (targets.classes[rows] != UNLABELLED).any():
            logits = classifier(functional.normalize(topic_code) * topic_size**0.5)
            errors = functional.cross_entropy(
                logits, classes[rows], ignore_index=UNLABELLED, reduction="none"
            )
            total += LABEL_WEIGHT * errors.mean()  # over all rows, or a few labels would outweigh the corpus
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


def _export(network: StackedAutoencoder) -> Encoder:
    weights = {name: tensor.numpy(force=True) for name, tensor in network.state_dict().items()}
    bits = len(weights["third.encoder.bias"])
    return Encoder(
        table=Table.rounded(weights["first.table.weight"]),
        hidden_weights=weights["second.encoder.weight"].T.copy(),
        hidden_bias=weights["second.encoder.bias"],
        code_weights=weights["third.encoder.weight"].T.copy(),
        code_bias=weights["third.encoder.bias"],
        teacher_weights=np.zeros((0, bits), np.float32),
        bit_weights=np.eye(bits, dtype=np.float32),
    )


def train(
    counts: sparse.csr_array, table: NDArray[np.float32], targets: Targets, seed: int
) -> tuple[Encoder, NDArray[np.float32]]:
    """The encoder, and its unrounded code for each row. `table` is the first layer's starting point."""
    examples = _Examples(counts, np.random.default_rng(seed))
    steps = min(EPOCHS * -(-counts.shape[0] // BATCH), MAX_STEPS)
    with torch.random.fork_rng(range(torch.cuda.device_count())):  # leave the caller's random numbers alone
        torch.manual_seed(seed)
        bits = targets.topic.shape[1] + targets.detail.shape[1]
        network = StackedAutoencoder(torch.tensor(table), examples.frequent.shape[1], bits).to(device())
        _pretrain(network, examples, steps * PRETRAINING_EPOCHS // EPOCHS)
        _fine_tune(network, examples, steps, targets)
    return _export(network), _outputs(network, examples).numpy(force=True)
