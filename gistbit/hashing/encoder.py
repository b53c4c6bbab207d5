"""The encoding halves of the three trained auto-encoders, in numpy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.hashing.codes import Codes


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-12)[:, None], np.float32)


@dataclass(frozen=True)
class Encoder:
    """first = unit(counts · table), second = relu(first · W + b), code = [first, second] · V + c > 0."""

    table: NDArray[np.int8]  # a row for each feature, to be multiplied by its scale
    scales: NDArray[np.float32]
    hidden_weights: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    code_weights: NDArray[np.float32]
    code_bias: NDArray[np.float32]

    @property
    def bits(self) -> int:
        return len(self.code_bias)

    def encode(self, counts: sparse.csr_array) -> Codes:
        first = unit(self._embed(counts))
        second = np.maximum(first @ self.hidden_weights + self.hidden_bias, 0)
        return np.packbits(np.hstack([first, second]) @ self.code_weights + self.code_bias > 0, axis=1)

    def _embed(self, counts: sparse.csr_array) -> NDArray[np.float32]:
        """Widen only the rows that the batch uses: the table stays small, and one query stays cheap."""
        used = np.zeros(len(self.table), bool)
        used[counts.indices] = True
        rows = np.flatnonzero(used)
        places = np.empty(len(self.table), np.int32)
        places[rows] = np.arange(len(rows))
        weights = counts.data * self.scales[counts.indices]
        narrow = sparse.csr_array(
            (weights, places[counts.indices], counts.indptr), (counts.shape[0], len(rows))
        )
        return np.asarray(narrow @ self.table[rows].astype(np.float32))
