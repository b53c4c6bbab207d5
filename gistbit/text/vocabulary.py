"""Look words up by their 64-bit hashes: a whole batch at once, and with no dictionary to build at load."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_64_intdigest

MISSING = -1


def hashes(words: Sequence[str]) -> NDArray[np.uint64]:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64, len(words))


@dataclass(frozen=True)
class Vocabulary:
    keys: NDArray[np.uint64]  # sorted
    numbers: NDArray[np.int32]

    @classmethod
    def build(cls, keys: NDArray[np.uint64], numbers: ArrayLike) -> Self:
        """Where a key repeats, its first number holds."""
        distinct, first = np.unique(keys, return_index=True)
        return cls(distinct, np.asarray(numbers, np.int32)[first])

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _sieve(self) -> NDArray[np.bool_]:
        """Which low bits some key ends in. It spares most absent keys a binary search."""
        sieve = np.zeros(16 << len(self).bit_length(), bool)
        sieve[self.keys & (len(sieve) - 1)] = True
        return sieve

    def find(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The number of each key, or MISSING."""
        numbers = np.full(len(keys), MISSING, np.int32)
        (likely,) = self._sieve[keys & (len(self._sieve) - 1)].nonzero()
        places = np.minimum(self.keys.searchsorted(keys[likely]), len(self) - 1)
        numbers[likely] = np.where(self.keys[places] == keys[likely], self.numbers[places], MISSING)
        return numbers
