"""Look words up by their 64-bit hashes: a whole batch at once, and with no dictionary to build at load."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from gistbit.text.segment import Words

MISSING = -1


def hashes(words: Sequence[str]) -> NDArray[np.uint64]:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64, len(words))


@dataclass(frozen=True)
class Vocabulary:
    keys: NDArray[np.uint64]  # sorted
    numbers: NDArray[np.int32]

    @classmethod
    def build(cls, keys: NDArray[np.uint64], numbers: Sequence[int]) -> Self:
        """Where a key repeats, its first number holds."""
        distinct, first = np.unique(keys, return_index=True)
        return cls(distinct, np.asarray(numbers, np.int32)[first])

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The number of each key, or MISSING."""
        if not len(self):
            return np.full(len(keys), MISSING, np.int32)
        places = np.minimum(self.keys.searchsorted(keys), len(self) - 1)
        return np.where(self.keys[places] == keys, self.numbers[places], MISSING)


def stem_frequencies(words: Words) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """The hash of each stem and the number of texts that hold it, most frequent first."""
    keys, stem_of_word = np.unique(hashes(words.stems), return_inverse=True)
    once_a_text = np.unique(stem_of_word[words.ids] * words.texts + words.rows)
    frequencies = np.bincount(once_a_text // words.texts, minlength=len(keys))
    order = np.argsort(-frequencies, kind="stable")
    return keys[order], frequencies[order]
