"""Weighted numbers for each text of a batch: what the graph hands to the encoder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Bags:
    """Text `rows[i]` holds item `ids[i]` with `weights[i]`. Rows ascend, and an item may repeat."""

    rows: NDArray[np.intp]
    ids: NDArray[np.integer]
    weights: NDArray[np.float32]


def places_in_runs(ascending: NDArray[Any]) -> NDArray[np.intp]:
    """For each value, how many equal ones stand before it: [4, 4, 7] gives [0, 1, 0]."""
    return np.arange(len(ascending)) - ascending.searchsorted(ascending)
