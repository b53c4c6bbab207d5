"""Ragged rows of weighted numbers, in flat arrays: a text's concepts, or a sense's related terms."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Weights: TypeAlias = NDArray[np.floating]


@dataclass(slots=True)  # not frozen, which would double the cost of making one
class Bags:
    """Bag `rows[i]` holds item `ids[i]` with `weights[i]`. An item may repeat."""

    rows: NDArray[np.intp]
    ids: NDArray[np.integer]
    weights: Weights

    def __getitem__(self, chosen: NDArray[Any]) -> "Bags":
        return Bags(self.rows[chosen], self.ids[chosen], self.weights[chosen])

    @staticmethod
    def joined(*parts: "Bags") -> "Bags":
        columns = zip(*[(part.rows, part.ids, part.weights) for part in parts], strict=True)
        return Bags(*map(np.concatenate, columns))

    def weighted_by(self, items: "Bags") -> "Bags":
        """From a bag for each of the items to a bag for each of their rows."""
        return Bags(items.rows[self.rows], self.ids, self.weights * items.weights[self.rows])

    def gathered(self, rows: NDArray[np.intp]) -> "Bags":
        """With bag i poured into bag `rows[i]`."""
        return Bags(rows[self.rows], self.ids, self.weights)

    def best(self, count: int) -> "Bags":
        """In order of rows and then of weight, with at most `count` items in each."""
        order = np.lexsort((-self.weights, self.rows))
        return self[order[places_in_runs(self.rows[order]) < count]]

    def merged(self) -> "Bags":
        """With the weights of each repeated item added up."""
        keys, item = np.unique(pair_keys(self.rows, self.ids), return_inverse=True)
        weights = np.bincount(item, self.weights).astype(np.float32)
        return Bags(keys >> 32, (keys & 0xFFFFFFFF).astype(np.int32), weights)


def pair_keys(high: NDArray[np.integer], low: NDArray[np.integer]) -> NDArray[np.int64]:
    """One number for each pair of numbers, none of them negative."""
    return high.astype(np.int64, copy=False) << 32 | low


def run_starts(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each value differs from the one before it."""
    starts = np.empty(len(values), bool)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def places_in_runs(ascending: NDArray[Any]) -> NDArray[np.intp]:
    """For each value, how many equal ones stand before it: [4, 4, 7] gives [0, 1, 0]."""
    places = np.arange(len(ascending))
    return places - np.maximum.accumulate(places * run_starts(ascending))


def spans(
    starts: NDArray[np.integer], ends: NDArray[np.integer]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The number of each span and every place in it: the spans 5-7 and 2-3 give (0 0 1, 5 6 2)."""
    lengths = ends - starts
    owners = np.arange(len(starts)).repeat(lengths)
    return owners, np.arange(len(owners)) + (ends - lengths.cumsum())[owners]


def totals(weights: NDArray[Any], groups: NDArray[np.integer], size: int = 0) -> NDArray[np.float64]:
    return np.bincount(groups, weights, size).astype(np.float64, copy=False)


def shares(weights: NDArray[Any], groups: NDArray[np.integer]) -> NDArray[np.float32]:
    """Each weight as a share of its group's."""
    return np.asarray(weights / (np.bincount(groups, weights)[groups] + 1e-300), np.float32)
