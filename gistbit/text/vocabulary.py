"""Look words up by their 64-bit hashes: a whole batch at once, and with no dictionary to build at load."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_64_intdigest

MISSING = -1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def hashes(words: Sequence[str]) -> NDArray[np.uint64]:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64, len(words))


def extended(phrases: NDArray[np.uint64], words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The hash of each phrase with one more word."""
    return phrases * _MULTIPLIER + words


@dataclass(frozen=True)
class Vocabulary:
    """The last key is the greatest that there can be, so that every search ends at some key."""

    keys: NDArray[np.uint64]  # sorted
    numbers: NDArray[np.int32]

    @classmethod
    def build(cls, keys: NDArray[np.uint64], numbers: ArrayLike) -> Self:
        """Where a key repeats, its first number holds."""
        distinct, first = np.unique(np.append(keys, ~np.uint64(0)), return_index=True)
        return cls(distinct, np.append(numbers, MISSING).astype(np.int32)[first])

    def find(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The number of each key, or MISSING."""
        places = self.keys.searchsorted(keys)
        places[self.keys[places] != keys] = -1
        return self.numbers[places]
