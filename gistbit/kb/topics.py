"""The topic model: a direction for each word and sense. Those of one subject point the same way."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gistbit.text.table import Table
from gistbit.text.vocabulary import MISSING


@dataclass(frozen=True)
class Topics:
    table: Table  # of unit vectors. The last is all zeros, so that the row MISSING is no topic.
    of_node: NDArray[np.int32]

    @classmethod
    def build(cls, vectors: NDArray[np.int8], of_node: NDArray[np.int32]) -> Self:
        vectors = np.pad(vectors, ((0, 1), (0, 0)))
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        return cls(Table(vectors, 1 / np.maximum(lengths, 1)), of_node)

    def cosines(self, rows: NDArray[np.integer], others: NDArray[np.integer]) -> NDArray[np.float32]:
        return np.asarray(self.table.dots(rows, self.table.vectors, others) * self.table.scales[others])

    def knows(self, nodes: NDArray[np.integer]) -> NDArray[np.bool_]:
        known: NDArray[np.bool_] = self.of_node[nodes] != MISSING
        return known
