"""Find the regions and cells of a sample of codes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.hashing.cells import Cells
from gistbit.hashing.codes import Codes, signs
from gistbit.hashing.encoder import unit
from gistbit.text.table import Table

DOCUMENTS_PER_CELL = 64  # smaller cells find neighbours among fewer candidates
MIN_CELLS = 256  # a small index may grow
SAMPLED_PER_CELL = 4  # at the least
ITERATIONS = 6


def fit_cells(sample: Codes, corpus_size: int, seed: int) -> Cells:
    rng, vectors = np.random.default_rng(seed), signs(sample)
    count = min(max(corpus_size // DOCUMENTS_PER_CELL, MIN_CELLS), len(sample) / SAMPLED_PER_CELL)
    regions, region_of = _kmeans(vectors, count**0.5 / 2, rng)
    members = (vectors[region_of == region] for region in range(len(regions)))
    centres = [_kmeans(own, count * len(own) / len(sample), rng)[0] for own in members]
    starts = np.cumsum([0, *map(len, centres)], dtype=np.int32)
    cells = Cells(regions, starts, Table.rounded(np.vstack(centres)), np.empty(0, np.float32))
    sizes = np.bincount(cells.assign(sample), minlength=starts[-1])
    return replace(cells, shares=(sizes / len(sample)).astype(np.float32))


def _kmeans(
    vectors: NDArray[np.float32], count: float, rng: np.random.Generator
) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Up to `count` centres of unit length, none without a member, and each vector's."""
    centres = unit(vectors[rng.permutation(len(vectors))[: int(count) + 1]])
    ones = np.ones(len(vectors), np.float32)
    for _ in range(ITERATIONS):
        _, nearest = np.unique((vectors @ centres.T).argmax(axis=1), return_inverse=True)
        centres = unit(sparse.csr_array((ones, (nearest, np.arange(len(vectors))))) @ vectors)
    return centres, nearest
