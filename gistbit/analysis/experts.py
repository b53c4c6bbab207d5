"""Linear classifiers, and their blend. Each is strong where another is weak."""

import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from gistbit.analysis.calibration import Calibration, calibrate, folds
from gistbit.analysis.features import Features, Linear, Matrix
from gistbit.analysis.phrases import TfIdf

SMOOTHING = 0.1
MARGIN_COST = 0.3
RIDGE = 1.5


class Weights(NamedTuple):
    """A column for each class. An expert leaves out the part that it does not read."""

    bias: Matrix
    of_phrases: Matrix | None = None
    of_dense: Matrix | None = None

    def scores(self, phrases: sparse.csr_array, dense: Matrix) -> Matrix:
        scores = np.tile(self.bias, (len(dense), 1))
        for vectors, weights in ((phrases, self.of_phrases), (dense, self.of_dense)):
            if weights is not None:
                scores += vectors @ weights
        return scores


Expert: TypeAlias = Callable[[sparse.csr_array, Matrix, NDArray[np.intp]], Weights]


def prior(_: sparse.csr_array, __: Matrix, classes: NDArray[np.intp]) -> Weights:
    return Weights(np.log(np.bincount(classes), dtype=np.float32))


def bayes(phrases: sparse.csr_array, _: Matrix, classes: NDArray[np.intp]) -> Weights:
    logs = MultinomialNB(alpha=SMOOTHING).fit(phrases, classes).feature_log_prob_.T.astype(np.float32)
    return Weights(np.zeros(logs.shape[1], np.float32), logs - logs.mean(axis=1, keepdims=True))


def margins(phrases: sparse.csr_array, _: Matrix, classes: NDArray[np.intp]) -> Weights:
    """A support vector machine, which finds the one word that decides."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", (ConvergenceWarning, UserWarning))  # of few examples a class
        svm = LinearSVC(C=MARGIN_COST, dual=True, tol=0.1, random_state=0).fit(phrases, classes)
    sides = np.array([-1, 1] if len(svm.classes_) == 2 else [1], np.float32)
    return Weights(svm.intercept_.astype(np.float32) * sides, svm.coef_.T.astype(np.float32) * sides)


def regression(_: sparse.csr_array, dense: Matrix, classes: NDArray[np.intp]) -> Weights:
    """It reads meaning, so it needs the fewest examples."""
    ridge = Ridge(RIDGE).fit(dense, np.eye(classes.max() + 1, dtype=np.float32)[classes])
    return Weights(ridge.intercept_, of_dense=ridge.coef_.T)


def blend(
    features: Features, classes: NDArray[np.intp], experts: Sequence[Expert]
) -> tuple[Linear, Calibration]:
    """The experts' weighted sum, which is linear too. The weights are found on held-out examples."""
    size, dense = classes.max() + 1, features.dense
    tfidf = TfIdf.fit(features.phrases, len(features), size)
    phrases = tfidf.vectors(features.phrases, len(features))
    scores, truth = [], []
    for is_held in folds(classes):
        known = (phrases[~is_held], dense[~is_held], classes[~is_held])
        held = (phrases[is_held], dense[is_held])
        scores.append(np.stack([expert(*known).scores(*held) for expert in experts], axis=-1))
        truth.append(classes[is_held])
    calibration = calibrate(np.concatenate(scores), np.concatenate(truth))
    sums = [np.zeros(shape, np.float32) for shape in (size, (tfidf.size, size), (dense.shape[1], size))]
    for weight, expert in zip(calibration.weights, experts, strict=True):
        for total, part in zip(sums, expert(phrases, dense, classes) if weight else (), strict=False):
            if part is not None:
                total += weight * part
    return Linear(tfidf, *sums), calibration
