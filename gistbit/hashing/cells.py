"""Cells: k-means clusters of the codes. A search scores only the documents of the cells nearest to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.hashing.codes import Codes, signs
from gistbit.hashing.encoder import unit

DOCUMENTS_PER_CELL = 250
MIN_CELLS = 64  # a small index may grow
MAX_CELLS = 4_096  # more cells find neighbours among fewer candidates, and slow every write
ITERATIONS = 8
_BLOCK = 1_024


@dataclass(frozen=True)
class Cells:
    centres: NDArray[np.float16]  # unit length
    shares: NDArray[np.float32]  # of the corpus

    @classmethod
    def fit(cls, sample: Codes, corpus_size: int, seed: int) -> Self:
        distinct = np.unique(sample, axis=0)
        count = min(max(corpus_size // DOCUMENTS_PER_CELL, MIN_CELLS), MAX_CELLS, len(distinct))
        sums = signs(np.random.default_rng(seed).permutation(distinct)[:count])
        vectors, ones = signs(sample), np.ones(len(sample), np.float32)
        for _ in range(ITERATIONS):
            cells = cls(unit(sums).astype(np.float16), np.empty(0, np.float32))
            members = sparse.csr_array(
                (ones, (cells.assign(sample), np.arange(len(sample)))), (count, len(sample))
            )
            sums = members @ vectors + cells.centres  # an empty cell stays where it is
        return cls(cells.centres, members.sum(axis=1) / np.float32(len(sample)))

    @cached_property
    def _axes(self) -> NDArray[np.float32]:
        return self.centres.astype(np.float32).T

    def assign(self, codes: Codes) -> NDArray[np.intp]:
        blocks = np.split(codes, range(_BLOCK, len(codes), _BLOCK))
        return np.concatenate([(signs(block) @ self._axes).argmax(axis=1) for block in blocks])

    def nearest(self, code: Codes, share: float) -> NDArray[np.intp]:
        """The fewest cells, nearest first, that hold this share of the corpus."""
        order = np.argsort(-(signs(code) @ self._axes))
        return order[: np.cumsum(self.shares[order]).searchsorted(share) + 1]
