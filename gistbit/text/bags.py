"""Weighted numbers for each text of a batch: what the graph hands to the encoder."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Bags:
    """Text `rows[i]` holds item `ids[i]` with `weights[i]`. Rows ascend, and an item may repeat."""

    rows: NDArray[np.intp]
    ids: NDArray[np.integer]
    weights: NDArray[np.float32]
