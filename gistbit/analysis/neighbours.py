"""Classify a text by the labels of the nearest codes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gistbit.analysis.features import Matrix
from gistbit.hashing.codes import Codes, signs
from gistbit.text.bags import totals

NEIGHBOURS = 15
SHARPNESS = 12.0  # a vote falls by e for each twelfth of cosine that it is behind the nearest
_LEAST_SHARE = 0.01
_BLOCK = 2**23  # distances at a time


@dataclass(frozen=True)
class Neighbours:
    codes: Codes
    classes: NDArray[np.intp]

    def votes(self, codes: Codes) -> Matrix:
        """For each code and class, two forms of its share of the votes."""
        theirs, size = signs(self.codes).T, self.classes.max() + 1
        count, rows = min(NEIGHBOURS, len(self.codes)), max(_BLOCK // len(self.codes), 1)
        blocks = []
        for start in range(0, len(codes), rows):
            dots = signs(codes[start : start + rows]) @ theirs
            nearest = dots.argpartition(-count, axis=1)[:, -count:]
            cosines = np.take_along_axis(dots, nearest, axis=1) / len(theirs)
            votes = np.exp(SHARPNESS * (cosines - cosines.max(axis=1, keepdims=True)))
            ballots = np.arange(len(dots))[:, None] * size + self.classes[nearest]
            blocks.append(totals(votes.ravel(), ballots.ravel(), len(dots) * size).reshape(-1, size))
        shares = np.vstack(blocks)
        shares /= shares.sum(axis=1, keepdims=True)
        return np.stack([shares, np.log(shares + _LEAST_SHARE)], axis=-1, dtype=np.float32)
