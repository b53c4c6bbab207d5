"""Find the rows and the ids that repeat, from their hashes: a set of millions would take too much memory."""

from array import array

import numpy as np
from numpy.typing import NDArray

from gistbit.text.bags import places_in_runs

DIGEST_BYTES = 16


def occurrences(keys: "array[int]") -> NDArray[np.uint32]:
    """For each key, how many equal ones came before it."""
    order = np.argsort(np.frombuffer(keys, np.uint64), kind="stable")
    occurrences = np.empty(len(order), np.uint32)
    occurrences[order] = places_in_runs(np.frombuffer(keys, np.uint64)[order])
    return occurrences


def last_of_each(digests: bytes | bytearray) -> NDArray[np.bool_]:
    """For each 128-bit digest, whether no equal one follows."""
    keys = np.frombuffer(digests, np.uint64).reshape(-1, 2)
    order = np.lexsort(keys.T)
    last = np.ones(len(keys), bool)
    last[order[:-1]] = np.diff(keys[order, 0]).astype(bool) | np.diff(keys[order, 1]).astype(bool)
    return last
