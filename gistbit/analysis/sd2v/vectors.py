"""Joint vectors of words and concepts, and the vector of any text among them."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gistbit.analysis.features import Matrix
from gistbit.analysis.sd2v.tokens import Tokens
from gistbit.hashing.encoder import unit
from gistbit.text.stem import stem
from gistbit.text.table import Table
from gistbit.text.vocabulary import MISSING, Vocabulary, hashes

WINDOW = 4  # words on each side
NEGATIVES = 5  # for each item that is predicted, in weight
STEPS = 8
RATE = 0.3


@dataclass(frozen=True)
class Items:
    """Words have the first numbers, and concepts the rest."""

    words: list[str]  # the commonest spelling of each stem
    concepts: NDArray[np.int32]

    @cached_property
    def _numbers(self) -> tuple[Vocabulary, Vocabulary]:
        size = len(self.words)
        return (
            Vocabulary.build(hashes(stem(self.words)), np.arange(size)),
            Vocabulary.build(self.concepts.astype(np.uint64), size + np.arange(len(self.concepts))),
        )

    def of(self, tokens: Tokens) -> NDArray[np.int32]:
        """For each word, its number and its concept's. Either may be MISSING."""
        words, concepts = self._numbers
        own = words.find(hashes(stem(tokens.words.distinct)))[tokens.words.ids]
        return np.column_stack([own, concepts.find(tokens.concepts.astype(np.uint64))])


def neighbours(
    items: NDArray[np.int32], rows: NDArray[np.intp], places: NDArray[np.intp]
) -> NDArray[np.int32]:
    """The words and concepts around each of these places, padded with MISSING."""
    around = places[:, None] + np.delete(np.arange(-WINDOW, WINDOW + 1), WINDOW)
    inside = around.clip(0, len(rows) - 1)
    is_there = (around == inside) & (rows[inside] == rows[places, None])
    return np.where(is_there[:, :, None], items[inside], MISSING).reshape(len(places), 4 * WINDOW)


@dataclass(frozen=True)
class JointVectors:
    FORMAT: ClassVar[int] = 1

    items: Items
    inputs: Table  # the last row is zeros, for MISSING
    outputs: Table
    biases: NDArray[np.float32]
    noise: NDArray[np.int32]  # a fixed draw of negatives, so that a text always has the same vector

    def infer(self, tokens: Tokens) -> Matrix:
        """Gradient steps on each text's vector alone, so that a new document needs no new training."""
        items, rows = self.items.of(tokens), tokens.words.rows
        vectors = np.zeros((tokens.words.texts, self.inputs.vectors.shape[1]), np.float32)
        around = neighbours(items, rows, np.arange(len(rows)))
        contexts = self.inputs.at(around).sum(axis=1) / (around != MISSING).sum(axis=1, keepdims=True).clip(1)
        wanted, noise, is_known = self.outputs.at(items), self.outputs.at(self.noise), items != MISSING
        pushes = is_known.sum(axis=1, keepdims=True) * np.float32(NEGATIVES / len(noise))
        texts, starts, lengths = np.unique(rows, return_index=True, return_counts=True)
        for _ in range(STEPS if len(rows) else 0):
            hidden = contexts.astype(np.float32) + vectors[rows]
            misses = is_known * _sigmoid(-np.vecdot(wanted, hidden[:, None]) - self.biases[items])
            slopes = np.einsum("tk,tkd->td", misses, wanted)
            slopes -= pushes * _sigmoid(hidden @ noise.T + self.biases[self.noise]) @ noise
            vectors[texts] += RATE * np.add.reduceat(slopes, starts) / lengths[:, None]
        return unit(vectors)

    @cached_property
    def directions(self) -> Matrix:
        """Of each item, to compare with a text's vector."""
        return unit(self.outputs.at(np.arange(len(self.biases) - 1)))


def _sigmoid(values: Matrix) -> Matrix:
    return np.asarray((1 + np.tanh(values / 2)) / 2)
