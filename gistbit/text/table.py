"""A table of vectors in 8 bits, and weighted sums of its rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gistbit.text.bags import Bags

_BLOCK = 256  # rows, which stay in the processor's cache


@dataclass(frozen=True)
class Table:
    """Row i is `vectors[i] * scales[i]`."""

    vectors: NDArray[np.int8]
    scales: NDArray[np.float32]

    @classmethod
    def rounded(cls, rows: NDArray[np.float32]) -> Self:
        scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / 127
        return cls(np.rint(rows / scales[:, None]).astype(np.int8), scales)

    def at(self, rows: NDArray[np.integer]) -> NDArray[np.float32]:
        return np.asarray(self.vectors[rows] * self.scales[rows, None])

    def dots(
        self, rows: NDArray[np.integer], vectors: NDArray[np.number], places: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        """Of row `rows[i]` with `vectors[places[i]]`."""
        dots = self.scales.take(rows)
        for start in range(0, len(rows), _BLOCK):
            block = slice(start, start + _BLOCK)
            ours = self.vectors.take(rows[block], axis=0).astype(np.float32)
            dots[block] *= np.vecdot(ours, vectors.take(places[block], axis=0))
        return dots

    def sums(self, bags: Bags, count: int) -> NDArray[np.float32]:
        """For each of `count` bags, the weighted sum of the rows in it."""
        weights = (bags.weights * self.scales.take(bags.ids)).astype(np.float32, copy=False)
        if count == 1:  # scipy takes a tenth of a second to import, and longer to make a matrix than this
            return np.asarray(weights[None] @ self.vectors.take(bags.ids, axis=0).astype(np.float32))
        from scipy import sparse

        is_used = np.zeros(len(self.vectors), bool)
        is_used[bags.ids] = True
        used = self.vectors.compress(is_used, axis=0).astype(np.float32)
        places = is_used.cumsum()[bags.ids] - 1
        return np.asarray(sparse.coo_array((weights, (bags.rows, places)), (count, len(used))) @ used)
