"""Weighted links from each node or sense to some nodes, in flat arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gistbit.text.bags import Bags, spans
from gistbit.text.vocabulary import MISSING


@dataclass(frozen=True)
class Links:
    """Row i's links are those from `starts[i]` to `starts[i + 1]`, best first."""

    starts: NDArray[np.int32]
    targets: NDArray[np.int32]
    weights: NDArray[np.float32]

    @classmethod
    def build(cls, ranked: Bags, rows: int) -> Self:
        starts = ranked.rows.searchsorted(np.arange(rows + 1))
        return cls(starts.astype(np.int32), ranked.ids.astype(np.int32), ranked.weights.astype(np.float32))

    def places(self, rows: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        # numpy converts an int32 index at every use, and one query does little else than index.
        return spans(self.starts[rows].astype(np.intp), self.starts[1:][rows].astype(np.intp))

    def of(self, rows: NDArray[np.integer]) -> Bags:
        """A bag for each of these rows."""
        owners, places = self.places(rows)
        return Bags(owners, self.targets[places].astype(np.intp), self.weights[places])

    def sizes(self, rows: NDArray[np.integer]) -> NDArray[np.int32]:
        return np.asarray(self.starts[rows + 1] - self.starts[rows])

    def at(self, row: int) -> list[int]:
        targets: list[int] = self.targets[self.starts[row] : self.starts[row + 1]].tolist()
        return targets

    def all(self) -> Bags:
        return self.of(np.arange(len(self.starts) - 1))

    def first(self) -> NDArray[np.int32]:
        """Each row's best target, or MISSING."""
        firsts = np.append(self.targets, np.int32(MISSING))[self.starts[:-1]]
        return np.where(np.diff(self.starts), firsts, MISSING)
