"""Keep a linear classifier on disk beside its model, since learning takes far longer than using it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest

from gistbit.analysis.features import Linear
from gistbit.files import cache
from gistbit.store import models


@dataclass(frozen=True)
class _Learned:
    FORMAT: ClassVar[int] = 0  # it is only ever stored in a cache

    linear: Linear
    accuracy: NDArray[np.float64]
    examples: str  # a digest


def remembered(
    learn: Callable[[], tuple[Linear, float]],
    model: str,
    method: str,
    texts: Sequence[str],
    labels: Sequence[str],
) -> tuple[Linear, float]:
    """One file serves each method and number of classes, so that a changing index piles none up."""
    place = models.CACHE, models.cache_name(model, f"{method}-{len(set(labels))}")
    examples = xxh3_128_hexdigest(ascii((version("gistbit"), texts, labels)).encode())
    kept = cache.recall(_Learned, *place)
    if not kept or kept.examples != examples:
        linear, accuracy = learn()
        kept = cache.keep(_Learned(linear, np.array(accuracy), examples), *place)
    return kept.linear, float(kept.accuracy)
