"""Which differences between modes are more than chance."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.stats import ttest_1samp

ALPHA = 0.05


def p_value(differences: NDArray[np.float64]) -> float:
    """Two-sided paired t-test. Differences that never vary give it nothing to go by."""
    if len(differences) < 2 or np.allclose(differences, differences[0]):
        return float(2 * 0.5 ** len(differences)) if abs(differences[0]) > 1e-9 else 1.0  # the sign test
    return float(ttest_1samp(differences, 0).pvalue)


def beats(scores: Mapping[str, NDArray[np.float64]]) -> dict[str, list[str]]:
    """For each mode, the modes that it scores significantly above, with Holm's correction over all pairs."""
    ranked = sorted(scores, key=lambda mode: -scores[mode].mean())
    tests = sorted((p_value(scores[high] - scores[low]), high, low) for high, low in combinations(ranked, 2))
    wins = set()
    for done, (p, high, low) in enumerate(tests):
        if p >= ALPHA / (len(tests) - done):
            break
        wins.add((high, low))
    return {mode: [other for other in scores if (mode, other) in wins] for mode in scores}
