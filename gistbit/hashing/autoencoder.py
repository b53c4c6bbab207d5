"""Three stacked auto-encoders: counts → 256 → 512 → code. Each has its own reconstruction loss."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 256
HIDDEN = 512
MASKED = 0.3  # the share of a layer's input that training hides
CODE_NOISE = 0.3


@dataclass(frozen=True)
class Batch:
    """Sparse counts. `columns` index `features`, the distinct features of the batch."""

    features: Tensor
    columns: Tensor
    weights: Tensor
    offsets: Tensor
    frequent: Tensor  # dense counts of the most frequent features, which the first layer reconstructs


class CountAutoencoder(nn.Module):
    """Reconstructs a text's counts, as a softmax, from the part of them that is not masked."""

    def __init__(self, table: Tensor, reconstructed: int) -> None:
        super().__init__()
        self.table = nn.Embedding.from_pretrained(table, freeze=False, sparse=True)  # type: ignore[no-untyped-call]
        self.decoder = nn.Linear(WIDTH, reconstructed)

    def forward(self, batch: Batch) -> Tensor:
        weights = functional.dropout(batch.weights, MASKED, self.training)
        sums = functional.embedding_bag(
            batch.columns, self.table(batch.features), batch.offsets, mode="sum", per_sample_weights=weights
        )
        return functional.normalize(sums, eps=1e-3)

    def loss(self, batch: Batch, hidden: Tensor) -> Tensor:
        shares = functional.normalize(batch.frequent, p=1)
        return functional.cross_entropy(self.decoder(hidden * WIDTH**0.5), shares)


class DenoisingAutoencoder(nn.Module):
    """Reconstructs the first layer's output from a masked copy."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Linear(WIDTH, HIDDEN)
        self.decoder = nn.Linear(HIDDEN, WIDTH)

    def forward(self, first: Tensor) -> Tensor:
        return functional.relu(self.encoder(first))

    def loss(self, first: Tensor) -> Tensor:
        return cosine_loss(self.decoder(self(functional.dropout(first, MASKED))), first.detach())


class BinaryAutoencoder(nn.Module):
    """Reconstructs both layers below it from a noisy code, so that the code survives rounding to bits."""

    def __init__(self, bits: int) -> None:
        super().__init__()
        self.encoder = nn.Linear(WIDTH + HIDDEN, bits)
        self.decoder = nn.Linear(bits, WIDTH + HIDDEN)

    def forward(self, below: Tensor) -> Tensor:
        code: Tensor = self.encoder(below)
        return code

    def loss(self, below: Tensor, code: Tensor) -> Tensor:
        code = functional.normalize(code) * code.shape[1] ** 0.5
        return cosine_loss(self.decoder(code + CODE_NOISE * torch.randn_like(code)), below.detach())


class StackedAutoencoder(nn.Module):
    def __init__(self, table: Tensor, reconstructed: int, bits: int) -> None:
        super().__init__()
        self.first = CountAutoencoder(table, reconstructed)
        self.second = DenoisingAutoencoder()
        self.third = BinaryAutoencoder(bits)

    def below_code(self, first: Tensor) -> Tensor:
        """The third layer sees the first as well as the second: the linear path carries unseen words."""
        return torch.cat([first, self.second(first)], dim=1)

    def forward(self, batch: Batch) -> Tensor:
        code: Tensor = self.third(self.below_code(self.first(batch)))
        return code

    def code_and_loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The unrounded code, and the sum of the three reconstruction losses."""
        first = self.first(batch)
        below = self.below_code(first)
        code = self.third(below)
        return code, self.first.loss(batch, first) + self.second.loss(first) + self.third.loss(below, code)


def cosine_loss(output: Tensor, target: Tensor) -> Tensor:
    return 1 - functional.cosine_similarity(output, target).mean()
