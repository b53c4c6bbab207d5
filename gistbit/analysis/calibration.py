"""Weigh several scores so that the softmax of their sum is right as often as it says."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from gistbit.text.bags import places_in_runs

FOLDS = 5  # at the least
HELD_OUT = 2_000  # examples: enough for a few weights, so a large set needs one fold


@dataclass(frozen=True)
class Calibration:
    weights: NDArray[np.float32]
    accuracy: float  # on the examples that were held out


def folds(classes: NDArray[np.intp]) -> Iterator[NDArray[np.bool_]]:
    """Which examples to hold out in turn. Each class is dealt out evenly, and always keeps an example."""
    count, order = max(FOLDS, len(classes) // HELD_OUT), classes.argsort(kind="stable")
    fold = np.empty(len(classes), np.intp)
    fold[order] = (places_in_runs(classes[order]) + classes[order]) % count
    fold[np.bincount(classes)[classes] == 1] = -1
    for number in range(min(count, -(-HELD_OUT * count // len(classes)))):
        if (is_held := fold == number).any():
            yield is_held


def calibrate(scores: NDArray[np.float32], classes: NDArray[np.intp], doubt: float = 0) -> Calibration:
    """`scores` are of held-out examples, by class and scorer. `doubt` is the least share of errors to expect.

    A few examples may all be right by luck, so they count as one more that is not (Laplace's rule).
    """
    count, size, scorers = scores.shape
    scores = scores - scores.mean(axis=1, keepdims=True)
    spreads = np.maximum(scores.std(axis=(0, 1)), 1e-6)
    scaled, doubt = (scores / spreads).astype(np.float64), max(doubt, 1 / (count + 2))
    wanted = np.full((count, size), doubt / (size - 1))
    wanted[np.arange(count), classes] = 1 - doubt

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logs = log_softmax(scaled @ weights, axis=1)
        slope = np.tensordot(np.exp(logs) - wanted, scaled, 2)
        return weights @ weights / 2 - np.vdot(logs, wanted), slope + weights

    weights = minimize(loss, np.ones(scorers), jac=True, bounds=[(0, None)] * scorers).x
    accuracy = ((scaled @ weights).argmax(axis=1) == classes).mean()
    return Calibration((weights / spreads).astype(np.float32), float(accuracy))
