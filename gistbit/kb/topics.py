"""The topic model: a direction for each word and sense. Those of one subject point the same way."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.text.bags import Bags
from gistbit.text.vocabulary import MISSING

_BLOCK = 50_000


@dataclass(frozen=True)
class Topics:
    """The last row is all zeros, so that the row MISSING is no topic."""

    vectors: NDArray[np.int8]
    scales: NDArray[np.float32]  # to unit length
    of_node: NDArray[np.int32]

    @classmethod
    def build(cls, vectors: NDArray[np.int8], of_node: NDArray[np.int32]) -> Self:
        vectors = np.pad(vectors, ((0, 1), (0, 0)))
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        return cls(vectors, 1 / np.maximum(lengths, 1), of_node)

    def at(self, rows: NDArray[np.integer]) -> NDArray[np.float32]:
        return np.asarray(self.vectors[rows] * self.scales[rows, None])

    def sums(self, rows: Bags, bags: int) -> NDArray[np.float32]:
        """For each bag, in order, the weighted sum of the topics in it."""
        starts = rows.rows.searchsorted(np.arange(bags + 1))
        members = rows.weights * self.scales[rows.ids], np.arange(len(rows.ids)), starts
        return np.asarray(
            sparse.csr_array(members, (bags, len(rows.ids))) @ self.vectors[rows.ids].astype(np.float32)
        )

    def cosines(self, rows: NDArray[np.integer], others: NDArray[np.integer]) -> NDArray[np.float32]:
        dots = [
            np.einsum(
                "ij,ij->i",
                self.vectors[rows[start:][:_BLOCK]],
                self.vectors[others[start:][:_BLOCK]],
                dtype=np.float32,
            )
            for start in range(0, len(rows) + 1, _BLOCK)
        ]
        return np.asarray(np.concatenate(dots) * self.scales[rows] * self.scales[others])

    def knows(self, nodes: NDArray[np.integer]) -> NDArray[np.bool_]:
        known: NDArray[np.bool_] = self.of_node[nodes] != MISSING
        return known
