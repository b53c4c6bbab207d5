"""Cells: k-means clusters of the codes. A search scores only the documents of the cells nearest to it.

Cells lie in regions, so that a code is compared with the cells of a few regions and not with all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from gistbit.hashing.codes import Codes, signs
from gistbit.text.table import Table

ASSIGNED_REGIONS = 2  # a third would add a fifth of a point of recall
SEARCHED_REGIONS = 10  # at the least; six lose a point of recall
SEARCHED_SHARE = 8  # times the share of the corpus that is asked for


@dataclass(frozen=True)
class Cells:
    regions: NDArray[np.float32]  # their centres, of unit length
    starts: NDArray[np.int32]  # region i has the cells from `starts[i]` to `starts[i + 1]`
    centres: Table
    shares: NDArray[np.float32]  # of the corpus

    @cached_property
    def _of_region(self) -> Callable[[int], tuple[NDArray[np.intp], NDArray[np.float32]]]:
        """Its cells and their centres, widened at first use: one search needs only a few regions."""

        def widened(region: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
            cells = np.arange(self.starts[region], self.starts[region + 1])
            return cells, self.centres.at(cells)

        return cache(widened)

    @cached_property
    def region_shares(self) -> NDArray[np.float32]:
        return np.add.reduceat(self.shares, self.starts[:-1])

    def assign(self, codes: Codes) -> NDArray[np.intp]:
        vectors = signs(codes)
        chosen = np.argsort(-(vectors @ self.regions.T))[:, :ASSIGNED_REGIONS]
        assigned, best = np.zeros(len(codes), np.intp), np.full(len(codes), -np.inf)
        for region in np.unique(chosen).tolist():
            (cells, centres), rows = self._of_region(region), (chosen == region).nonzero()[0]
            scores = vectors[rows] @ centres.T
            places = scores.argmax(axis=1)
            tops = scores[np.arange(len(rows)), places]
            wins = tops > best[rows]
            assigned[rows[wins]], best[rows[wins]] = cells[places[wins]], tops[wins]
        return assigned

    def spread(self, codes: Codes) -> NDArray[np.float64]:
        """The share of these codes that each region holds."""
        regions = self.starts.searchsorted(self.assign(codes), "right") - 1
        return np.bincount(regions, minlength=len(self.regions)) / len(codes)

    def nearest(self, code: Codes, share: float) -> NDArray[np.intp]:
        """The fewest cells, nearest first, that hold this share of the corpus."""
        vector = signs(code)
        regions = (-(self.regions @ vector)).argsort()
        enough = self.region_shares[regions].cumsum().searchsorted(SEARCHED_SHARE * share) + 1
        parts = list(map(self._of_region, regions[: max(int(enough), SEARCHED_REGIONS)].tolist()))
        scores = np.concatenate([centres @ vector for _, centres in parts])
        cells = np.concatenate([cells for cells, _ in parts])[(-scores).argsort()]
        return cells[: self.shares[cells].cumsum().searchsorted(share) + 1]


NO_CELLS = Cells(
    np.empty((0, 0), np.float32),
    np.zeros(1, np.int32),
    Table(np.empty((0, 0), np.int8), np.empty(0, np.float32)),
    np.empty(0, np.float32),
)
